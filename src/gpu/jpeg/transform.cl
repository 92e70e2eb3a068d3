/* A thread decodes a block and transforms it, so coefficients never leave the chip. Shared memory
 * has each thread's coefficients in zigzag order, then the quantizers, then the tables for AC. */
#include "gpu/jpeg/huffman.clh"
#include "gpu/kernels/dots.h"

enum {
    QUANTIZERS_AT = 64 * 2 * TL_THREADS,
    TABLES_AT = QUANTIZERS_AT + 3 * 64 * 2,
    /* Up to this norm nothing overflows in libjpeg-turbo's vector code; beyond it, that and its
     * plain C disagree. Real pixels give at most 1024, before they are quantized. */
    LARGEST_NORM = 2040
};

TL_FUNCTION int zigzag_index(int row, int column) {
    const int diagonal = row + column, along = diagonal % 2 ? row : column;
    return diagonal < 8 ? diagonal * (diagonal + 1) / 2 + along
                        : 56 - (14 - diagonal) * (15 - diagonal) / 2 + along;
}

/* libjpeg's "islow" rounds only at the end of each pass, so it is this integer matrix. */
TL_FUNCTION void transform_line(int32_t *line, int step, int shift, int32_t level) {
    const int32_t a = line[step], b = line[3 * step], c = line[5 * step], d = line[7 * step];
    const int32_t mean = line[0] * 8192 + (level << shift) + (1 << (shift - 1));
    const int32_t outer = mean + line[4 * step] * 8192, inner = mean - line[4 * step] * 8192;
    const int32_t slow = line[2 * step] * 10703 + line[6 * step] * 4433,
                  fast = line[2 * step] * 4433 - line[6 * step] * 10704;
    const int32_t even[4] = {outer + slow, inner + fast, inner - fast, outer - slow};
    const int32_t odd[4] = {
        a * 11363 + b * 9633 + c * 6437 + d * 2260, a * 9633 - b * 2259 - c * 11362 - d * 6436,
        a * 6437 - b * 11362 + c * 2261 + d * 9633, a * 2260 - b * 6436 + c * 9633 - d * 11363};
    UNROLL
    for (int i = 0; i < 4; i++) {
        line[i * step] = (even[i] + odd[i]) >> shift;
        line[(7 - i) * step] = (even[i] - odd[i]) >> shift;
    }
}

/* Eight coefficients of a thread lie together. */
TL_FUNCTION TL_LOCAL int16_t *coefficient(const tl_call *call, uint32_t index) {
    return (TL_LOCAL int16_t *)call->shared + (index / 8 * TL_THREADS + call->thread) * 8 +
           index % 8;
}

TL_FUNCTION void clear_coefficients(const tl_call *call) {
    UNROLL
    for (int i = 0; i < 64; i += 8)
        *(TL_LOCAL uint4 *)coefficient(call, i) = make_uint4(0, 0, 0, 0);
}

/* Gives the sum of their squares; more than any if a value lies past the block's end. */
TL_FUNCTION float read_ac(const tl_call *call, TL_GLOBAL const tl_jpeg_file *file, uint32_t set,
                          TL_LOCAL const uint16_t *quantizers, uint32_t bit) {
    TL_LOCAL const uint32_t *table =
        (TL_LOCAL const uint32_t *)(call->shared + TABLES_AT + set * TABLE_BYTES);
    TL_GLOBAL const tl_jpeg_code *code =
        UPLOADED(call, const tl_jpeg_code, file->coding) + 2 * set + 1;
    TL_GLOBAL const uint32_t *words = UPLOADED(call, const uint32_t, file->scan) + bit / 32;
    uint32_t high = big_endian(tl_read(words)), low = big_endian(tl_read(words + 1));
    uint32_t index = 0, entry;
    float energy = 0.0f;
    bit %= 32;
    NO_UNROLL
    do {
        const uint32_t bits = tl_funnel_left(high, low, bit);
        entry = table[index_of(bits)];
        if (!entry)
            entry = search(code, false, bits);
        bit += length_of(entry);
        if (bit >= 32) {
            bit -= 32;
            high = low;
            low = big_endian(tl_read(++words + 1));
        }
        index += entry & 255;
        const uint32_t kept = min(index, 63u);
        const int32_t value = value_of(bits, entry) * quantizers[kept];
        *coefficient(call, kept) = (int16_t)value;
        energy = tl_fma((float)value, (float)value, energy);
    } while (index < 63);
    return index > 63 && value_length_of(entry) ? 1e30f : energy;
}

TL_FUNCTION void write_samples(const tl_call *call, int32_t dc, TL_GLOBAL uint8_t *corner,
                               int32_t pitch) {
    uint32_t pairs[32];
    int32_t block[64];
    UNROLL
    for (int i = 0; i < 8; i++) {
        const uint4 eight = *(TL_LOCAL const uint4 *)coefficient(call, 8 * i);
        pairs[4 * i] = eight.x, pairs[4 * i + 1] = eight.y;
        pairs[4 * i + 2] = eight.z, pairs[4 * i + 3] = eight.w;
    }
    UNROLL
    for (int i = 0; i < 64; i++) {
        const int index = zigzag_index(i / 8, i % 8);
        block[i] = index % 2 ? (int32_t)pairs[index / 2] >> 16 : (int16_t)pairs[index / 2];
    }
    block[0] = dc;
    UNROLL
    for (int x = 0; x < 8; x++)
        transform_line(block + x, 8, 11, 0);
    UNROLL
    for (int y = 0; y < 8; y++) {
        int32_t *row = block + 8 * y;
        transform_line(row, 1, 18, 128);
        *(TL_GLOBAL uint2 *)(corner + y * pitch) =
            make_uint2(tl_pack_clamped(row[0], row[1], row[2], row[3]),
                       tl_pack_clamped(row[4], row[5], row[6], row[7]));
    }
}

/* `index` counts a plane's blocks row by row. False if libjpeg might make something else of it. */
TL_FUNCTION bool make_block(const tl_call *call, TL_GLOBAL const tl_jpeg_file *file, int component,
                            uint32_t index) {
    const uint32_t across = component ? 0 : file->across_shift,
                   down = component ? 0 : file->down_shift;
    const uint32_t columns = file->columns << across, y = index / columns, x = index - y * columns;
    const uint32_t phase = component ? (uint32_t)(file->mcu_blocks - 3 + component)
                                     : (y & down) << across | (x & across);
    const uint32_t mcu = (y >> down) * file->mcus_across + file->left + (x >> across);
    const uint2 found = MADE(call, const uint2, file->blocks)[mcu * file->mcu_blocks + phase];
    const uint32_t start = UPLOADED(call, const tl_jpeg_piece, file->pieces)[found.x].start;
    const int32_t before = MADE(call, const tl_jpeg_finding, file->findings)[found.x].dc[component];
    TL_LOCAL const uint16_t *quantizers =
        (TL_LOCAL const uint16_t *)(call->shared + QUANTIZERS_AT) + 64 * component;

    clear_coefficients(call);
    tl_order_own_accesses();
    const float energy = read_ac(call, file, file->sets_of_blocks >> 2 * phase & 3, quantizers,
                                 start + (found.y >> 16));
    tl_order_own_accesses();
    const int32_t dc = (int16_t)(found.y + before) * quantizers[0];
    if (tl_fma((float)dc, (float)dc, energy) > (float)(LARGEST_NORM * LARGEST_NORM))
        return false;
    write_samples(call, dc,
                  MADE(call, uint8_t, file->planes[component]) + 8 * (y * 8 * columns + x),
                  8 * columns);
    return true;
}

TL_KERNEL(jpeg_transform, tl_jpeg_parameters) {
    TL_GLOBAL tl_jpeg_file *file = file_of(call, parameters);
    const uint32_t mcus = file->columns * file->rows;
    const uint32_t count = was_refused(file, TL_JPEG_TRANSFORM) ? 0 : mcus * file->mcu_blocks;
    const uint32_t luma = mcus << (file->across_shift + file->down_shift);
    const bool is_used = call->group_x * TL_THREADS < count;
    TL_GLOBAL const tl_jpeg_coding *coding = UPLOADED(call, const tl_jpeg_coding, file->coding);
    for (int32_t i = call->thread; is_used && i < 3 * 64; i += TL_THREADS)
        ((TL_LOCAL uint16_t *)(call->shared + QUANTIZERS_AT))[i] =
            coding->quantizers[i / 64][i % 64];
    for (int32_t set = 0; is_used && set < file->sets; set++)
        stage_table(call, file, 2 * set + 1, TABLES_AT + set * TABLE_BYTES);
    tl_barrier();
    NO_UNROLL
    for (uint32_t index = call->group_x * TL_THREADS + call->thread; index < count;
         index += call->groups_x * TL_THREADS) {
        const int component = (index >= luma) + (index >= luma + mcus);
        if (!make_block(call, file, component,
                        component ? index - luma - (component - 1) * mcus : index))
            refuse(file, TL_JPEG_TRANSFORM);
    }
}
