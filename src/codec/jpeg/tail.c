#include "codec/jpeg/tail.h"

#include "codec/bytes.h"

#include <string.h>

enum { LONGEST_CODE = 16, END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xF0, NO_SYMBOL = -1 };

typedef struct bit_string {
    uint8_t bytes[TL_JPEG_TAIL_BYTES];
    size_t size; /* in bits */
} bit_string;

/* Moves past a code and the bits of value that its symbol announces. */
static int read_symbol(const bit_string *bits, const JHUFF_TBL *table, size_t *at) {
    unsigned code = 0, first_code = 0, first_index = 0;
    for (int length = 1; length <= LONGEST_CODE && *at < bits->size; length++) {
        code = code << 1 | tl_packed_sample(bits->bytes, (*at)++, 1);
        if (code - first_code < table->bits[length]) {
            const int symbol = table->huffval[(first_index + code - first_code) & UINT8_MAX];
            *at += symbol & 15;
            return *at <= bits->size ? symbol : NO_SYMBOL;
        }
        first_index += table->bits[length];
        first_code = (first_code + table->bits[length]) << 1;
    }
    return NO_SYMBOL;
}

/* Stricter than a decoder: no encoder runs past the last coefficient, or ends a block on zeros. */
static bool read_block(const bit_string *bits, const JHUFF_TBL *dc, const JHUFF_TBL *ac,
                       size_t *at) {
    if (read_symbol(bits, dc, at) == NO_SYMBOL)
        return false;
    int place = 1, symbol = 0;
    for (int previous = 0; place < DCTSIZE2; previous = symbol, place += 1 + (symbol >> 4)) {
        symbol = read_symbol(bits, ac, at);
        if (symbol == NO_SYMBOL || symbol == END_OF_BLOCK)
            return symbol == END_OF_BLOCK && previous != SIXTEEN_ZEROS;
    }
    return place == DCTSIZE2 && symbol != SIXTEEN_ZEROS;
}

static bool read_unit(j_decompress_ptr jpeg, const bit_string *bits, size_t *at) {
    for (int block = 0; block < jpeg->blocks_in_MCU; block++) {
        const jpeg_component_info *component = jpeg->cur_comp_info[jpeg->MCU_membership[block]];
        const JHUFF_TBL *dc = jpeg->dc_huff_tbl_ptrs[component->dc_tbl_no % NUM_HUFF_TBLS];
        const JHUFF_TBL *ac = jpeg->ac_huff_tbl_ptrs[component->ac_tbl_no % NUM_HUFF_TBLS];
        if (!dc || !ac || !read_block(bits, dc, ac, at))
            return false;
    }
    return true;
}

/* An encoder fills its last byte with ones. */
static bool is_padded_end(const bit_string *bits, size_t at) {
    const size_t spare = bits->size - at;
    return spare < 8 && (~bits->bytes[bits->size / 8 - 1] & ((1U << spare) - 1)) == 0;
}

/* Whether whole units lead from somewhere in the first half exactly to the end, or else into the
 * last `slack` bits. */
static bool holds_last_units(j_decompress_ptr jpeg, const bit_string *bits, size_t slack) {
    bool was_tried[8 * TL_JPEG_TAIL_BYTES + 1] = {0};
    for (size_t start = 0; start < bits->size / 2; start++)
        for (size_t at = start; !was_tried[at];) {
            was_tried[at] = true;
            const bool is_whole = read_unit(jpeg, bits, &at);
            if (slack ? at + slack >= bits->size : is_whole && is_padded_end(bits, at))
                return true;
            if (!is_whole)
                break;
        }
    return false;
}

/* Only what follows the last marker counts. */
static void unstuff(tl_bytes bytes, bit_string *bits) {
    bits->size = 0;
    for (size_t at = 0; at < bytes.size; at++) {
        bits->bytes[bits->size / 8] = bytes.data[at];
        bits->size += 8;
        if (bytes.data[at] == UINT8_MAX && ++at < bytes.size && bytes.data[at])
            bits->size = 0;
    }
}

bool tl_jpeg_is_tail_of_scan(j_decompress_ptr jpeg, tl_bytes left) {
    bit_string bits = {.size = 0};
    unstuff(left, &bits);
    /* Other scans cannot be followed from their middle. Only a scan stuffs a zero behind an FF. */
    if (jpeg->progressive_mode || jpeg->arith_code)
        return tl_find_bytes(left.data, left.size, "\xFF", 2) != NULL;
    return holds_last_units(jpeg, &bits, 0);
}

bool tl_jpeg_is_foreign(j_decompress_ptr jpeg, tl_bytes read) {
    enum { READ_AHEAD_BITS = 128 };
    bit_string bits = {.size = 0};
    unstuff(read, &bits);
    return !jpeg->progressive_mode && !jpeg->arith_code && bits.size > 2 * READ_AHEAD_BITS &&
           !holds_last_units(jpeg, &bits, READ_AHEAD_BITS);
}
