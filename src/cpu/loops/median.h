/* TL_STAGE_MEDIAN of bytes. Neighbours share their columns, so those are sorted once for a strip.
 */
#ifndef TL_CPU_LOOPS_MEDIAN_H
#define TL_CPU_LOOPS_MEDIAN_H

#include "cpu/ahead.h"
#include "cpu/loops/common.h"

typedef uint8_t tl_rank;
#include "image/median_networks.h"

enum { MEDIAN_STRIP = 1024, MEDIAN_MARGIN = 64, MEDIAN_VECTOR = 32 };
enum { MEDIAN_PITCH = MEDIAN_STRIP + 3 * MEDIAN_MARGIN };

INLINE void sort_columns(int side, const uint8_t *const *rows, int64_t first, int64_t count,
                         uint8_t *restrict sorted) {
    const uint8_t *own[5];
    for (int j = 0; j < side; j++)
        own[j] = rows[j] + first;
    for (int64_t i = 0; i < count; i++) {
        tl_rank column[5] = {0};
#pragma GCC unroll 5
        for (int j = 0; j < side; j++)
            column[j] = own[j][i];
        if (side == 3)
            TL_SORT3(column[0], column[1], column[2])
        else
            TL_SORT_ROW(column)
#pragma GCC unroll 5
        for (int j = 0; j < side; j++)
            sorted[(int64_t)j * MEDIAN_PITCH + i] = column[j];
    }
}

INLINE void select_medians(int64_t channels, int side, const uint8_t *sorted, uint8_t *restrict out,
                           int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        tl_rank window[5][5];
#pragma GCC unroll 25
        for (int k = 0; k < side * side; k++)
            window[k / side][k % side] =
                sorted[(int64_t)(k / side) * MEDIAN_PITCH + i + (k % side - side / 2) * channels];
        if (side == 3)
            TL_MEDIAN3(window)
        else
            TL_MEDIAN5(window)
        out[i] = window[side / 2][side / 2];
    }
}

/* Strips are whole vectors, of which the last overlaps the one before it. */
INLINE void median_of(int64_t channels, int side, const uint8_t *const *rows, uint8_t *out,
                      int64_t samples) {
    _Alignas(MEDIAN_MARGIN) uint8_t room[5 * MEDIAN_PITCH];
    uint8_t *sorted = room + MEDIAN_MARGIN;
    const int64_t reach = side / 2 * channels,
                  next_row = (int64_t)((uintptr_t)rows[side - 1] - (uintptr_t)rows[side - 2]);
    for (int64_t done = 0, first, count; done < samples; done = first + count) {
        first = tl_max(tl_min(done, samples - MEDIAN_VECTOR), 0);
        count = samples < MEDIAN_VECTOR ? samples
                                        : tl_min(MEDIAN_STRIP, (samples - first) & -MEDIAN_VECTOR);
        sort_columns(side, rows, first - MEDIAN_VECTOR,
                     tl_round_up(count + reach, MEDIAN_VECTOR) + MEDIAN_VECTOR,
                     sorted - MEDIAN_VECTOR);
        for (int64_t j = 0; j < side; j++) {
            uint8_t *row = sorted + j * MEDIAN_PITCH;
            for (int64_t i = -first - 1; i >= -reach; i--)
                row[i] = row[i + channels];
            for (int64_t i = samples - first; i < count + reach; i++)
                row[i] = row[i - channels];
        }
        tl_fetch_all((tl_cpu_ahead){(uintptr_t)rows[side - 1] + (uintptr_t)(next_row + first),
                                    count / TL_ALIGNMENT});
        select_medians(channels, side, sorted, out + first, count);
    }
}

static void small_median(int radius, int channels, const uint8_t *const *rows, uint8_t *out,
                         int64_t samples) {
    if (radius == 1)
        WITH_CONSTANT(median_of, channels, 3, rows, out, samples);
    else
        WITH_CONSTANT(median_of, channels, 5, rows, out, samples);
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
