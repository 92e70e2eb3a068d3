/* What all kernels that read a neighbourhood share: edges, alpha and the contract's float sums. */
#ifndef TL_GPU_KERNELS_FILTERS_WINDOW_H
#define TL_GPU_KERNELS_FILTERS_WINDOW_H

#include "gpu/kernels/dots.h"
#include "gpu/kernels/filters/parameters.h"

#ifndef KEEPS_ALPHA
#define KEEPS_ALPHA 0
#endif
#ifndef WEIGHS_ALPHA
#define WEIGHS_ALPHA 0
#endif

#define SAMPLE ((tl_sample)TL_IN_SAMPLE)
enum {
    ALPHA = TL_IN_CHANNELS - 1,
    FILTERED = TL_IN_CHANNELS - KEEPS_ALPHA, /* channels */
    LARGEST = TL_IN_SAMPLE == 1 ? 0xFF : 0xFFFF
};

TL_FUNCTION tl_words all_words(uint32_t word) {
    tl_words words;
    UNROLL
    for (int c = 0; c < 4; c++)
        words.c[c] = word;
    return words;
}

/* tl_take_sample, in one instruction where NVIDIA's compilers would spend two. */
TL_FUNCTION uint32_t take_sample(const uint32_t *raw, int index, int sample) {
    return TL_PTX != 0 && sample == 1 ? tl_permute(raw[index / 4], 0, 0x4440 + index % 4)
                                      : tl_take_sample(raw, index, sample);
}

/* Sample `index` as a float. Put under the exponent of 2^23, it needs no slow conversion. */
TL_FUNCTION float take_real(const uint32_t *raw, int index) {
    const uint32_t two_to_23 = 0x4B000000;
    if (TL_IN_SAMPLE == 4 || TL_PTX == 0)
        return tl_load(tl_take_sample(raw, index, TL_IN_SAMPLE), SAMPLE);
    const uint32_t selector = TL_IN_SAMPLE == 1 ? 0x7440 + index % 4 : 0x7410 + index % 2 * 0x22;
    return tl_float_of(tl_permute(raw[index * TL_IN_SAMPLE / 4], two_to_23, selector)) -
           tl_float_of(two_to_23);
}

TL_FUNCTION uint32_t quotient_of(uint32_t dividend, tl_divisor divisor) {
    return tl_multiply_high(2 * dividend, divisor.factor) >> divisor.shift;
}

/* ---- Rows of samples in shared memory: `column` and `count` are multiples of four ----------- */

/* The samples stay packed. */
TL_FUNCTION void get_quads(TL_LOCAL const uint32_t *row, uint32_t column, int count, int sample,
                           uint32_t *raw) {
    row += column / TL_QUAD * sample;
    GPU_UNROLL
    for (int at = 0; at < count / TL_QUAD * sample; at += sample) {
        if (sample == 4) {
            const uint4 four = *(TL_LOCAL const uint4 *)(row + at);
            raw[at] = four.x, raw[at + 1] = four.y, raw[at + 2] = four.z, raw[at + 3] = four.w;
        } else if (sample == 2) {
            const uint2 two = *(TL_LOCAL const uint2 *)(row + at);
            raw[at] = two.x, raw[at + 1] = two.y;
        } else {
            raw[at] = row[at];
        }
    }
}

/* Two 16-bit samples, and four of 8 bits, as one word. */
TL_FUNCTION uint32_t pack_pair(uint32_t a, uint32_t b) {
    return TL_PTX != 0 ? tl_permute(a, b, 0x5410) : a | b << 16;
}

TL_FUNCTION uint32_t pack_quad(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return TL_PTX != 0 ? tl_pack_bytes(a, b, c, d, 0) : a | b << 8 | c << 16 | d << 24;
}

/* From a word for each sample. */
TL_FUNCTION void set_quads(TL_LOCAL uint32_t *row, uint32_t column, int count, int sample,
                           const uint32_t *words) {
    row += column / TL_QUAD * sample;
    GPU_UNROLL
    for (int i = 0; i < count; i += TL_QUAD, row += sample) {
        const uint32_t a = words[i], b = words[i + 1], c = words[i + 2], d = words[i + 3];
        if (sample == 4)
            *(TL_LOCAL uint4 *)row = make_uint4(a, b, c, d);
        else if (sample == 2)
            *(TL_LOCAL uint2 *)row = make_uint2(pack_pair(a, b), pack_pair(c, d));
        else
            *row = pack_quad(a, b, c, d);
    }
}

/* ---- Edges and sums ------------------------------------------------------------------------- */

/* (u, v) came from tl_edge_index. The load does not wait for a branch. */
TL_FUNCTION tl_words fetch_or(const tl_call *call, int32_t u, int32_t v, tl_words outside) {
    const tl_words words = tl_fetch(call, max(u, 0), max(v, 0));
    UNROLL
    for (int c = 0; c < 4; c++)
        outside.c[c] = (u | v) < 0 ? outside.c[c] : words.c[c];
    return outside;
}

TL_FUNCTION bool is_blank(const tl_call *call, tl_window_parameters window, int32_t x, int32_t y) {
    return window.edge == TL_EDGE_BLANK &&
           (x < window.radius_x || x >= call->to.width - window.radius_x || y < window.radius_y ||
            y >= call->to.height - window.radius_y);
}

/* Delivers a pixel inside the image, with its kept alpha and its blank edge. */
TL_FUNCTION void deliver_filtered(const tl_call *call, tl_window_parameters window, int32_t x,
                                  int32_t y, tl_words words) {
    if (is_blank(call, window, x, y))
        words = all_words(window.zero);
    if (KEEPS_ALPHA)
        words.c[ALPHA] = tl_fetch(call, x, y).c[ALPHA];
    tl_deliver(call, x, y, words);
}

/* What channel `c` adds to a float sum. */
TL_FUNCTION float real_term(tl_words words, int c) {
    const float value = tl_load(words.c[c], SAMPLE);
    return WEIGHS_ALPHA && c != ALPHA ? value * tl_load(words.c[ALPHA], SAMPLE) : value;
}

TL_FUNCTION tl_sum empty_sum(void) {
    tl_sum sum;
    sum.total = sum.excess = 0.0f;
    return sum;
}

/* SUM of plan/stage.h. A count of taps is odd, so the last block is never a full one. */
typedef struct blocked_sum {
    float block;
    tl_sum blocks;
} blocked_sum;

TL_FUNCTION blocked_sum empty_blocked_sum(void) {
    blocked_sum sum;
    sum.block = 0.0f;
    sum.blocks = empty_sum();
    return sum;
}

TL_FUNCTION bool ends_block(int32_t tap) {
    return (tap & (TL_SUM_BLOCK - 1)) == TL_SUM_BLOCK - 1;
}

TL_FUNCTION blocked_sum end_block(blocked_sum sum) {
    sum.blocks = tl_sum_add(sum.blocks, sum.block);
    sum.block = 0.0f;
    return sum;
}

TL_FUNCTION float blocked_total(blocked_sum sum, bool has_blocks) {
    return has_blocks ? end_block(sum).blocks.total : sum.block;
}

#endif
