/* TL_STAGE_FILTER. */
#ifndef TL_CPU_LOOPS_FILTER_H
#define TL_CPU_LOOPS_FILTER_H

#include "cpu/loops/common.h"

static void sharpness(float factor, const uint8_t *const *restrict taps, uint8_t *restrict out,
                      int64_t samples) {
    const uint8_t *own[9];
    memcpy((void *)own, (const void *)taps, sizeof own);
    for (int64_t i = 0; i < samples; i++) {
        uint16_t nine = 0;
        for (int tap = 0; tap < 9; tap++)
            nine += own[tap][i];
        out[i] = (uint8_t)tl_enhance(tl_smooth(own[4][i], nine), own[4][i], factor);
    }
}

static void extended_box(const tl_matched_filter *box, int32_t radius, const uint8_t *const *taps,
                         uint8_t *restrict out, int64_t samples) {
    enum { STRIP = 1024, SHORT_TAPS = 257 }; /* so many bytes have a sum of 16 bits */
    const uint32_t weight = box->weight, end_weight = box->end_weight;
    for (int64_t first = 0; first < samples; first += STRIP) {
        const int64_t count = tl_min(STRIP, samples - first);
        uint32_t earlier[STRIP];
        uint16_t sums[STRIP];
        memset(earlier, 0, (size_t)count * sizeof *earlier);
        memset(sums, 0, (size_t)count * sizeof *sums);
        for (int32_t tap = 1; tap < 2 * radius; tap++) {
            const uint8_t *row = taps[tap] + first;
            for (int64_t i = 0; i < count; i++)
                sums[i] += row[i];
            for (int64_t i = 0; tap % SHORT_TAPS == 0 && i < count; i++)
                earlier[i] += sums[i], sums[i] = 0;
        }
        const uint8_t *before = taps[0] + first, *after = taps[2 * radius] + first;
        for (int64_t i = 0; i < count; i++)
            out[first + i] = (uint8_t)tl_extended_box(earlier[i] + sums[i], before[i] + after[i],
                                                      weight, end_weight);
    }
}

static void filter(const tl_stage *stage, const uint8_t *const *taps, uint8_t *out,
                   int64_t samples) {
    if (stage->filter.rule == TL_SHARPNESS)
        sharpness(stage->filter.factor, taps, out, samples);
    else
        extended_box(&stage->filter, stage->window.radius_x + stage->window.radius_y, taps, out,
                     samples);
}

static void to_floats(const uint8_t *restrict in, float *restrict out, int64_t samples) {
    for (int64_t i = 0; i < samples; i++)
        out[i] = in[i];
}

/* Each sum is one long chain, so a block has enough of them to keep the multipliers busy. */
static void outer_product(const tl_stage *stage, const float *const *rows, uint8_t *out) {
    enum { BLOCK = TL_OUTER_BLOCK };
    const int64_t channels = stage->in.pixel.channels, samples = stage->in.width * channels;
    const float *across = stage->filter.across, *down = stage->filter.down;
    for (int64_t first = 0; first < samples; first += BLOCK) {
        float sums[BLOCK] = {0};
        uint8_t bytes[BLOCK];
        for (int32_t j = 0; j <= 2 * stage->window.radius_y; j++)
            for (int32_t i = 0; i <= 2 * stage->window.radius_x; i++) {
                const float weight = down[j] * across[i], *tap = rows[j] + first + i * channels;
#pragma GCC unroll 64
                for (int k = 0; k < BLOCK; k++)
                    sums[k] = tl_fma(weight, tap[k], sums[k]);
            }
        for (int k = 0; k < BLOCK; k++)
            bytes[k] = (uint8_t)tl_store(sums[k], TL_U8);
        memcpy(out + first, bytes, (size_t)tl_min(BLOCK, samples - first));
    }
}

#endif
