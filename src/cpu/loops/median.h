/* TL_STAGE_MEDIAN. Small windows of bytes go through comparisons that neighbours share. */
#ifndef TL_CPU_LOOPS_MEDIAN_H
#define TL_CPU_LOOPS_MEDIAN_H

#include "cpu/loops/common.h"

typedef uint8_t tl_rank;
#include "image/median_networks.h"

/* Four rows give two medians, which have the sorted triples of two rows in common. */
INLINE void medians_of_3x3(const uint8_t *const *rows, int64_t left, int64_t at, int64_t right,
                           uint8_t *restrict upper, uint8_t *restrict lower) {
    tl_rank ranked[3][4];
#pragma GCC unroll 4
    for (int j = 0; j < 4; j++) {
        ranked[0][j] = rows[j][left], ranked[1][j] = rows[j][at], ranked[2][j] = rows[j][right];
        TL_SORT3(ranked[0][j], ranked[1][j], ranked[2][j])
    }
#pragma GCC unroll 2
    for (int j = 0; j <= 3; j += 3) {
        tl_rank window[3][3];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            window[k][0] = ranked[k][1], window[k][1] = ranked[k][2], window[k][2] = ranked[k][j];
        TL_MEDIAN3(window)
        (j ? lower : upper)[at] = window[1][1];
    }
}

INLINE void span_of_3x3(const uint8_t *const *rows, int64_t channels, int64_t first, int64_t count,
                        uint8_t *restrict upper, uint8_t *restrict lower) {
    INDEPENDENT
    for (int64_t i = first; i < first + count; i++)
        medians_of_3x3(rows, i - channels, i, i + channels, upper, lower);
}

static void median_3x3(int channels, const uint8_t *const *given, uint8_t *upper, uint8_t *lower,
                       int64_t samples, tl_cpu_ahead ahead) {
    enum { WRITTEN_AHEAD = 1024 };
    const uint8_t *const rows[] = {given[0], given[1], given[2], given[3]};
    const int64_t lines = tl_lines_per_round(ahead, samples, TL_MEDIAN_VECTOR);
    if (samples < TL_MEDIAN_VECTOR)
        span_of_3x3(rows, channels, 0, samples, upper, lower);
    /* The first and last vectors overlap others, so that those are aligned in the upper row. */
    for (int64_t done = -(int64_t)((uintptr_t)upper % TL_MEDIAN_VECTOR);
         done < samples && samples >= TL_MEDIAN_VECTOR; done += TL_MEDIAN_VECTOR) {
        tl_fetch_lines(&ahead, lines);
        __builtin_prefetch((const void *)((uintptr_t)upper + (uintptr_t)(done + WRITTEN_AHEAD)), 1);
        __builtin_prefetch((const void *)((uintptr_t)lower + (uintptr_t)(done + WRITTEN_AHEAD)), 1);
        span_of_3x3(rows, channels, tl_clamp(done, 0, samples - TL_MEDIAN_VECTOR), TL_MEDIAN_VECTOR,
                    upper, lower);
    }
    const int64_t inwards = samples > channels ? channels : 0;
    for (int64_t first = 0, last = samples - 1; first < channels; first++, last--) {
        medians_of_3x3(rows, first, first, first + inwards, upper, lower);
        medians_of_3x3(rows, last - inwards, last, last, upper, lower);
    }
}

/* Batcher's merge of two sorted runs of `half`. A compiler drops the comparisons with padding, and
 * those whose results are not used. */
INLINE void merge_runs(int half, tl_rank *runs) {
#pragma GCC unroll 5
    for (int round = 0; round < 5; round++) {
        const int gap = half >> round;
#pragma GCC unroll 32
        for (int i = 0; i < 32; i++)
            if (gap && i + gap < 2 * half && (i / gap % 2 == 1) == (gap < half))
                TL_ORDER(runs[i], runs[i + gap])
    }
}

/* The middle of 25, from the 8th to 13th of 20 of them and the 5 others in order. */
INLINE tl_rank middle_of(const tl_rank *twenty, const tl_rank *five) {
    tl_rank median = twenty[12];
#pragma GCC unroll 5
    for (int k = 0; k < 5; k++) {
        const tl_rank greater = TL_GREATER(twenty[11 - k], five[k]);
        median = TL_LESSER(median, greater);
    }
    return median;
}

/* Six rows give two medians, which have four rows in common (Adams, 2021). Each row's five samples
 * are sorted once, and each pair of rows is merged once: `kept` has that for the first four. */
INLINE void span_of_5x5(const uint8_t *fifth, const uint8_t *sixth, int64_t channels,
                        tl_median_rows *kept, uint8_t *upper, uint8_t *lower) {
    INDEPENDENT
    for (int64_t i = 0; i < TL_MEDIAN_VECTOR; i++) {
        tl_rank first[5], last[5], pair[16], common[32];
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            pair[k] = k < 5 ? kept->fourth[k][i] : UINT8_MAX;
            pair[8 + k] = k < 5 ? fifth[i + k * channels] : UINT8_MAX;
        }
        TL_SORT_ROW(pair + 8)
#pragma GCC unroll 5
        for (int k = 0; k < 5; k++) {
            first[k] = kept->first[k][i];
            kept->first[k][i] = kept->third[k][i];
            kept->third[k][i] = pair[8 + k];
        }
        merge_runs(8, pair);
#pragma GCC unroll 16
        for (int k = 0; k < 16; k++) {
            common[k] = k < 10 ? kept->second_and_third[k][i] : UINT8_MAX;
            common[16 + k] = pair[k];
            if (k < 10)
                kept->second_and_third[k][i] = pair[k];
        }
        merge_runs(16, common);
        upper[i] = middle_of(common, first);
#pragma GCC unroll 5
        for (int k = 0; k < 5; k++)
            last[k] = sixth[i + k * channels];
        TL_SORT_ROW(last)
#pragma GCC unroll 5
        for (int k = 0; k < 5; k++)
            kept->fourth[k][i] = last[k];
        lower[i] = middle_of(common, last);
    }
}

static void median_5x5(int channels, const uint8_t *fifth, const uint8_t *sixth,
                       tl_median_rows *kept, uint8_t *upper, uint8_t *lower, int64_t samples,
                       tl_cpu_ahead ahead) {
    const int64_t lines = tl_lines_per_round(ahead, samples, TL_MEDIAN_VECTOR);
    for (int64_t done = 0; done < samples; done += TL_MEDIAN_VECTOR, kept++) {
        tl_fetch_lines(&ahead, lines);
        uint8_t spare[2][TL_MEDIAN_VECTOR];
        const bool is_whole = done + TL_MEDIAN_VECTOR <= samples;
        span_of_5x5(fifth + done, sixth + done, channels, kept, is_whole ? upper + done : spare[0],
                    is_whole ? lower + done : spare[1]);
        if (!is_whole) {
            memcpy(upper + done, spare[0], (size_t)(samples - done));
            memcpy(lower + done, spare[1], (size_t)(samples - done));
        }
    }
}

/* The median is the greatest number with at most half of the taps below it, found bit by bit. */
static void median_of_ranks(int radius, int channels, int bits, const uint32_t *const *rows,
                            uint32_t *out, int64_t samples) {
    enum { BLOCK = TL_MEDIAN_BLOCK };
    const int side = 2 * radius + 1;
    for (int64_t first = 0; first < samples; first += BLOCK) {
        uint32_t found[BLOCK] = {0};
        for (int bit = bits - 1; bit >= 0; bit--) {
            int32_t below[BLOCK] = {0};
            for (int j = 0; j < side; j++)
                for (const uint32_t *tap = rows[j] + first; tap < rows[j] + first + side * channels;
                     tap += channels)
                    for (int i = 0; i < BLOCK; i++)
                        below[i] += tap[i] < (found[i] | 1U << bit);
            for (int i = 0; i < BLOCK; i++)
                found[i] |= (uint32_t)(below[i] <= side * side / 2) << bit;
        }
        memcpy(out + first, found, sizeof found);
    }
}

#endif
