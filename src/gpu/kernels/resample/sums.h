/* The float sum of a pixel's taps, in the order that every device follows. Add a block of at most
 * TL_SUM_BLOCK taps, close it, and go on with the next. */

typedef struct pixel_sum {
    float block[4];
    tl_sum blocks[4];
} pixel_sum;

TL_FUNCTION pixel_sum start_sum(void) {
    pixel_sum sum;
    UNROLL
    for (int c = 0; c < 4; c++)
        sum.block[c] = sum.blocks[c].total = sum.blocks[c].excess = 0.0f;
    return sum;
}

TL_FUNCTION void add_tap(pixel_sum *sum, float weight, tl_words pixel) {
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++)
        sum->block[c] = tl_fma(weight, tl_float_of(pixel.c[c]), sum->block[c]);
}

TL_FUNCTION void close_block(pixel_sum *sum) {
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++) {
        sum->blocks[c] = tl_sum_add(sum->blocks[c], sum->block[c]);
        sum->block[c] = 0.0f;
    }
}

/* A lone block is not closed. */
TL_FUNCTION tl_words sum_of(const pixel_sum *sum, bool is_lone) {
    tl_words pixel;
    UNROLL
    for (int c = 0; c < 4; c++)
        pixel.c[c] = tl_bits_of(is_lone ? sum->block[c] : sum->blocks[c].total);
    return pixel;
}
