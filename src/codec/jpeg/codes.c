#include "codec/jpeg/codes.h"

#include <stdlib.h>

enum { LONGEST_CODE = 16, SIXTEEN_ZEROS = 0xF0, NO_SYMBOL = -1 };

static const uint8_t ZIGZAG[DCTSIZE2] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

static bool has_run_out(const tl_jpeg_codes *codes) {
    return codes->at > 8 * codes->bytes.size;
}

static unsigned read_bit(tl_jpeg_codes *codes) {
    const size_t at = codes->at++;
    const unsigned byte = at / 8 < codes->bytes.size ? codes->bytes.data[at / 8] : 0;
    if (byte == UINT8_MAX && at % 8 == 7)
        codes->at += 8;
    return byte >> (7 - at % 8) & 1;
}

static int read_bits(tl_jpeg_codes *codes, int count) {
    unsigned bits = 0;
    while (count-- > 0)
        bits = bits << 1 | read_bit(codes);
    return (int)bits;
}

/* Those that start with a 0 are negative. */
static int read_value(tl_jpeg_codes *codes, int size) {
    const int bits = read_bits(codes, size);
    return 2 * bits < 1 << size ? bits + 1 - (1 << size) : bits;
}

static int read_symbol(tl_jpeg_codes *codes, const JHUFF_TBL *table) {
    unsigned code = 0, first_code = 0, first_index = 0;
    for (int length = 1; table && length <= LONGEST_CODE; length++) {
        code = code << 1 | read_bit(codes);
        if (code - first_code < table->bits[length])
            return table->huffval[(first_index + code - first_code) & UINT8_MAX];
        first_index += table->bits[length];
        first_code = (first_code + table->bits[length]) << 1;
    }
    return NO_SYMBOL;
}

/* The least square that a coefficient can have had before it was quantized. */
static double least_energy(const jpeg_component_info *component, int place, int64_t value) {
    const double least =
        (double)(llabs(value) - 1) * component->quant_table->quantval[ZIGZAG[place]];
    return value ? least * least : 0;
}

static bool read_mean(tl_jpeg_codes *codes, int index, double *energy) {
    j_decompress_ptr jpeg = codes->jpeg;
    const jpeg_component_info *component = jpeg->cur_comp_info[index];
    if (jpeg->progressive_mode && jpeg->Ah) {
        read_bit(codes);
        return true;
    }
    const int size =
        read_symbol(codes, jpeg->dc_huff_tbl_ptrs[component->dc_tbl_no % NUM_HUFF_TBLS]);
    if (size == NO_SYMBOL)
        return false;
    codes->means[index] += read_value(codes, size & 15);
    *energy += codes->is_from_start ? least_energy(component, 0, codes->means[index]) : 0;
    return true;
}

/* Moves past `zeros` coefficients that earlier scans left at 0, and on to the next such one. Each
 * other on the way has a bit. */
static int pass_zeros(tl_jpeg_codes *codes, const JCOEF *refined, int place, int zeros) {
    if (!refined)
        return place + zeros;
    for (; place <= codes->jpeg->Se; place++)
        if (abs(refined[ZIGZAG[place]]) >> codes->jpeg->Ah)
            read_bit(codes);
        else if (zeros-- == 0)
            break;
    return place;
}

/* No encoder runs past the last coefficient. */
static bool read_detail(tl_jpeg_codes *codes, const jpeg_component_info *component,
                        const JCOEF *refined, double *energy) {
    j_decompress_ptr jpeg = codes->jpeg;
    const JHUFF_TBL *table = jpeg->ac_huff_tbl_ptrs[component->ac_tbl_no % NUM_HUFF_TBLS];
    const bool is_progressive = jpeg->progressive_mode;
    const int last = is_progressive ? jpeg->Se : DCTSIZE2 - 1;
    int place = is_progressive ? jpeg->Ss : 1;
    while (place <= last && !codes->empty_blocks) {
        const int symbol = read_symbol(codes, table), zeros = symbol >> 4, size = symbol & 15;
        if (symbol == NO_SYMBOL)
            return false;
        if (!size && symbol != SIXTEEN_ZEROS) {
            codes->empty_blocks = is_progressive ? (1 << zeros) + read_bits(codes, zeros) : 1;
            break;
        }
        const int value = read_value(codes, size);
        if ((place = pass_zeros(codes, refined, place, zeros)) > last)
            return false;
        *energy += least_energy(component, place++, value);
    }
    if (codes->empty_blocks) {
        pass_zeros(codes, refined, place, DCTSIZE2);
        codes->empty_blocks--;
    }
    return true;
}

bool tl_jpeg_read_unit(tl_jpeg_codes *codes, const JCOEF *coefficients) {
    /* The transform keeps the sum of squares. mozjpeg lets white overshoot by up to 31 levels. */
    const double MOST_ENERGY = DCTSIZE2 * 160.0 * 160.0;
    j_decompress_ptr jpeg = codes->jpeg;
    const bool has_mean = !jpeg->progressive_mode || !jpeg->Ss;
    const bool has_detail = !jpeg->progressive_mode || jpeg->Ss;
    for (int block = 0; block < jpeg->blocks_in_MCU; block++) {
        const int index = jpeg->MCU_membership[block];
        double energy = 0;
        if ((has_mean && !read_mean(codes, index, &energy)) ||
            (has_detail &&
             !read_detail(codes, jpeg->cur_comp_info[index], coefficients, &energy)) ||
            energy > MOST_ENERGY)
            return false;
    }
    return !has_run_out(codes);
}

bool tl_jpeg_read_padding(tl_jpeg_codes *codes) {
    const int count = (int)(-codes->at % 8);
    return read_bits(codes, count) == (1 << count) - 1;
}
