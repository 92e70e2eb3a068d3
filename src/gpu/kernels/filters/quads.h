/* Reads the source four pixels at a time, in whole words wherever they start. Reading and unpacking
 * are apart, so that a thread can have many reads in flight. ACCESS is a TL_ACCESS_*. */
#ifndef TL_GPU_KERNELS_FILTERS_QUADS_H
#define TL_GPU_KERNELS_FILTERS_QUADS_H

#include "gpu/kernels/filters/window.h"

/* Samples as they lie in memory: pixel after pixel, or for planes channel after channel. */
typedef struct raw_quad {
    uint32_t word[TL_FROM_BYTES];
} raw_quad;

/* Shifted reads touch a word on either side, which must belong to the row. */
enum { QUAD_MARGIN = ACCESS == TL_ACCESS_ALIGNED ? 0 : TL_QUAD };

TL_FUNCTION int place_in_quad(int pixel, int c) {
    return ACCESS == TL_ACCESS_PLANES ? c * TL_QUAD + pixel : pixel * TL_FROM_CHANNELS + c;
}

/* Whether the quad's bytes only need sorting: there are no point stages to apply. */
enum { MOVES_BYTES = TL_FROM_SAMPLE == 1 ? !TL_HAS_BEFORE : 0 };

/* Four bytes of an array, at constant places. */
TL_FUNCTION uint32_t pick_bytes(const uint32_t *words, int a, int b, int c, int d) {
    const int low = a / 4, high = d / 4;
    if ((b / 4 == low || b / 4 == high) && (c / 4 == low || c / 4 == high))
        return tl_permute(words[low], words[high],
                          a % 4 | (b % 4 + (b / 4 == low ? 0 : 4)) << 4 |
                              (c % 4 + (c / 4 == low ? 0 : 4)) << 8 | (d % 4 + 4) << 12);
    return tl_permute(tl_permute(words[low], words[b / 4], a % 4 | (b % 4 + 4) << 4),
                      tl_permute(words[c / 4], words[high], c % 4 | (d % 4 + 4) << 4), 0x5410);
}

/* Whether read_quad can read `count` pixels from column x on. */
TL_FUNCTION bool has_quads(const tl_call *call, int32_t x, int32_t count) {
    return (ACCESS != TL_ACCESS_PLANES || call->from.layout == TL_LAYOUT_PLANAR) &&
           x >= QUAD_MARGIN && x + count + QUAD_MARGIN <= call->from.width;
}

TL_FUNCTION void read_shifted(TL_GLOBAL const uint8_t *place, int count,
                              TL_MEMBER uint32_t *words) {
    const uint32_t skew = TL_FROM_SAMPLE == 4 ? 0 : (uint32_t)(size_t)place % 4;
    TL_GLOBAL const uint32_t *aligned = (TL_GLOBAL const uint32_t *)(place - skew);
    uint32_t low = tl_read(aligned);
    UNROLL
    for (int i = 0; i < count; i++) {
        const uint32_t high = tl_read(aligned + i + 1);
        words[i] = tl_funnel(low, high, 8 * skew);
        low = high;
    }
}

/* For TL_ACCESS_ALIGNED, x is a multiple of four. */
TL_FUNCTION TL_GLOBAL const uint8_t *quad_at(const tl_call *call, int32_t x, int32_t y) {
    return tl_row(&call->from, y) +
           x * (ACCESS == TL_ACCESS_PLANES ? TL_FROM_SAMPLE : TL_FROM_BYTES);
}

TL_FUNCTION raw_quad read_quad(const tl_call *call, TL_GLOBAL const uint8_t *place) {
    raw_quad raw;
    if (ACCESS == TL_ACCESS_ALIGNED) {
        tl_read_bytes(place, TL_QUAD * TL_FROM_BYTES, raw.word);
    } else if (ACCESS == TL_ACCESS_SHIFTED) {
        read_shifted(place, TL_FROM_BYTES, raw.word);
    } else {
        UNROLL
        for (int c = 0; c < TL_FROM_CHANNELS; c++)
            read_shifted(place + c * call->from.channel_stride, TL_FROM_SAMPLE,
                         raw.word + c * TL_FROM_SAMPLE);
    }
    return raw;
}

/* The same from any four columns of any view. */
TL_FUNCTION raw_quad gather_quad(const tl_call *call, const int32_t *columns, int32_t y) {
    tl_words pixels[TL_QUAD];
    GPU_UNROLL
    for (int i = 0; i < TL_QUAD; i++)
        tl_read_run_as(&call->from, TL_LAYOUT_STRIDED, columns[i], y, 1, TL_FROM_SAMPLE,
                       TL_FROM_CHANNELS, pixels + i);
    raw_quad raw;
    UNROLL
    for (int at = 0; at < TL_QUAD * TL_FROM_CHANNELS; at++)
        tl_put_sample(raw.word, at, TL_FROM_SAMPLE,
                      ACCESS == TL_ACCESS_PLANES
                          ? pixels[at % TL_QUAD].c[at / TL_QUAD]
                          : pixels[at / TL_FROM_CHANNELS].c[at % TL_FROM_CHANNELS]);
    return raw;
}

/* Four pixels, through the point stages before. */
TL_FUNCTION void unpack_quad(const tl_call *call, raw_quad raw, tl_words *quad) {
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        tl_words words = all_words(0);
        UNROLL
        for (int c = 0; c < TL_FROM_CHANNELS; c++)
            words.c[c] = take_sample(raw.word, place_in_quad(i, c), TL_FROM_SAMPLE);
        quad[i] = tl_before(call, words);
    }
}

#endif
