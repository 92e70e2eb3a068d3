/* TL_STAGE_MEDIAN. A thread makes a run of a row, a channel at a time. With a SIDE of 3 or 5, the
 * run's columns are sorted once, in registers. With 0, any radius is searched bit by bit. */
#include "gpu/stages/median/parameters.h"

typedef uint32_t tl_rank;
#include "image/median_networks.h"

enum { RUN = TL_MEDIAN_RUN };

TL_FUNCTION tl_rank rank_at(const tl_call *call, int32_t x, int32_t y, int channel) {
    const tl_pixels *from = &call->from;
    const uint32_t word = tl_read_sample(tl_row(from, tl_clamp(y, 0, from->height - 1)) +
                                             tl_clamp(x, 0, from->width - 1) * from->x_stride +
                                             channel * from->channel_stride,
                                         TL_FROM_SAMPLE);
    return TL_FROM_SAMPLE == 4 ? TL_RANK_OF_FLOAT(word) : word;
}

#if SIDE

TL_FUNCTION void find_medians(const tl_call *call, int32_t x, int32_t y, int channel,
                              int32_t radius, tl_rank *medians) {
    tl_rank columns[RUN + SIDE - 1][5];
    UNROLL
    for (int i = 0; i < RUN + SIDE - 1; i++) {
        UNROLL
        for (int j = 0; j < SIDE; j++)
            columns[i][j] = rank_at(call, x + i - SIDE / 2, y + j - SIDE / 2, channel);
        if (SIDE == 3)
            TL_SORT3(columns[i][0], columns[i][1], columns[i][2])
        else
            TL_SORT_ROW(columns[i])
    }
    UNROLL
    for (int i = 0; i < RUN; i++) {
        tl_rank window[5][5];
        UNROLL
        for (int k = 0; k < SIDE * SIDE; k++)
            window[k / SIDE][k % SIDE] = columns[i + k % SIDE][k / SIDE];
        if (SIDE == 3)
            TL_MEDIAN3(window)
        else
            TL_MEDIAN5(window)
        medians[i] = window[SIDE / 2][SIDE / 2];
    }
}

#else

/* The median is the greatest number with at most half of the taps below it. */
TL_FUNCTION void find_medians(const tl_call *call, int32_t x, int32_t y, int channel,
                              int32_t radius, tl_rank *medians) {
    UNROLL
    for (int i = 0; i < RUN; i++)
        medians[i] = 0;
    for (uint32_t bit = 1u << (8 * TL_FROM_SAMPLE - 1); bit; bit >>= 1) {
        int32_t below[RUN] = {0, 0, 0, 0};
        for (int32_t j = -radius; j <= radius; j++)
            for (int32_t tap = -radius; tap < radius + RUN; tap++) {
                const tl_rank rank = rank_at(call, x + tap, y + j, channel);
                UNROLL
                for (int i = 0; i < RUN; i++)
                    below[i] +=
                        tap - i >= -radius && tap - i <= radius && rank < (medians[i] | bit);
            }
        UNROLL
        for (int i = 0; i < RUN; i++)
            medians[i] |= below[i] <= 2 * radius * (radius + 1) ? bit : 0;
    }
}

#endif

TL_KERNEL(median, tl_median_parameters) {
    const int32_t x = (call->group_x * TL_MEDIAN_LANES + call->thread % TL_MEDIAN_LANES) * RUN;
    const int32_t y =
        call->group_y * (TL_THREADS / TL_MEDIAN_LANES) + call->thread / TL_MEDIAN_LANES;
    if (x >= call->to.width || y >= call->to.height)
        return;
    tl_words run[RUN];
    UNROLL
    for (int c = 0; c < 4; c++) {
        tl_rank medians[RUN] = {0, 0, 0, 0};
        if (c < TL_FROM_CHANNELS)
            find_medians(call, x, y, c, parameters->radius, medians);
        UNROLL
        for (int i = 0; i < RUN; i++)
            run[i].c[c] = TL_FROM_SAMPLE == 4 && c < TL_FROM_CHANNELS ? TL_FLOAT_OF_RANK(medians[i])
                                                                      : medians[i];
    }
    tl_deliver_run(call, x, y, RUN, run);
}
