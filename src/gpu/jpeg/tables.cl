/* Fills the lookup tables: a group for each. */
#include "gpu/jpeg/huffman.clh"

/* 0 if the symbol's code is longer than the index. */
TL_FUNCTION uint32_t make_entry(TL_GLOBAL const tl_jpeg_code *codes, int table, uint32_t index) {
    const bool is_short = index < TL_JPEG_SHORT_ENTRIES;
    const uint32_t known = is_short ? TL_JPEG_SHORT_BITS : 16;
    const uint32_t bits = is_short ? index << (32 - TL_JPEG_SHORT_BITS)
                                   : (index - TL_JPEG_SHORT_ENTRIES + TL_JPEG_LONG_CODES) << 16;
    const uint32_t first = search(codes + table, table % 2 == 0, bits);
    if (length_of(first) - value_length_of(first) > known)
        return 0;
    uint32_t stride = first & STEP_MASK;
    NO_UNROLL
    while (length_of(stride) < known && !(stride & BLOCK_END)) {
        const uint32_t next = search(codes + (table | 1), false, bits << length_of(stride));
        if (next & IS_INVALID || (stride + next) & BLOCK_FULL ||
            length_of(stride) + length_of(next) - value_length_of(next) > known)
            break;
        stride += next & STEP_MASK;
    }
    return stride << STRIDE_AT | (first & ((1 << STRIDE_AT) - 1));
}

TL_KERNEL(jpeg_tables, tl_jpeg_parameters) {
    TL_GLOBAL const tl_jpeg_file *file = file_of(call, parameters);
    const int32_t table = call->group_x;
    if (table >= 2 * file->sets)
        return;
    TL_GLOBAL const tl_jpeg_code *codes = UPLOADED(call, const tl_jpeg_code, file->coding);
    TL_GLOBAL uint32_t *entries = MADE(call, uint32_t, file->tables + table * TABLE_BYTES);
    NO_UNROLL
    for (uint32_t index = call->thread; index < TL_JPEG_ENTRIES; index += TL_THREADS)
        entries[index] = make_entry(codes, table, index);
}
