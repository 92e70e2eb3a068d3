/* Changes each pixel's colour by a rule that is chosen at run time, so that one program serves a
 * whole batch of augmentations. A histogram's rules come in three launches: count, tabulate, tone.
 */
#include "gpu/stages/tone/parameters.h"

enum { COLOURS = TL_FROM_CHANNELS < 3 ? 1 : 3, ROWS = TL_THREADS / TL_TONE_LANES };

/* Past the end of the row, its last pixel repeats. */
TL_FUNCTION void read_run(const tl_call *call, int32_t x, int32_t y, tl_words *run) {
    if (x + TL_TONE_RUN <= call->from.width) {
        tl_read_run(&call->from, x, y, TL_TONE_RUN, 1, TL_FROM_CHANNELS, run);
        return;
    }
    UNROLL
    for (int i = 0; i < TL_TONE_RUN; i++)
        tl_read_run_as(&call->from, TL_LAYOUT_STRIDED, min(x + i, call->from.width - 1), y, 1, 1,
                       TL_FROM_CHANNELS, run + i);
}

TL_FUNCTION bool counts_luma(const tl_tone_parameters *p) {
    return COLOURS == 1 || p->rule == TL_TONE_CONTRAST;
}

TL_KERNEL(tone_count, tl_tone_parameters) {
    TL_LOCAL uint32_t *counts = (TL_LOCAL uint32_t *)call->shared;
    for (int32_t i = call->thread; i < TL_TONE_COUNTS; i += TL_THREADS)
        counts[i] = 0;
    tl_barrier();
    for (int32_t y = call->group_y * ROWS + call->thread / TL_TONE_LANES; y < call->from.height;
         y += call->groups_y * ROWS)
        for (int32_t x = call->thread % TL_TONE_LANES * TL_TONE_RUN; x < call->from.width;
             x += TL_TONE_LANES * TL_TONE_RUN) {
            tl_words run[TL_TONE_RUN];
            read_run(call, x, y, run);
            UNROLL
            for (int i = 0; i < TL_TONE_RUN; i++) {
                if (COLOURS == 3 && counts_luma(parameters))
                    run[i].c[0] = tl_luma(run[i].c[0], run[i].c[1], run[i].c[2]);
                UNROLL
                for (int c = 0; c < COLOURS; c++)
                    if (x + i < call->from.width && (c == 0 || !counts_luma(parameters)))
                        tl_atomic_add(&counts[c * TL_LEVELS + run[i].c[c]], 1u);
            }
        }
    tl_barrier();
    for (int32_t i = call->thread; i < TL_TONE_COUNTS; i += TL_THREADS)
        ((TL_GLOBAL uint32_t *)tl_row(&call->extra, 1 + call->group_y))[i] = counts[i];
}

/* A group for each colour. Every thread summarizes all levels, which needs no further barrier. */
TL_KERNEL(tone_tabulate, tl_tone_parameters) {
    TL_LOCAL uint32_t *counts = (TL_LOCAL uint32_t *)call->shared;
    const int32_t first = counts_luma(parameters) ? 0 : call->group_x * TL_LEVELS;
    for (int32_t level = call->thread; level < TL_LEVELS; level += TL_THREADS) {
        uint32_t count = 0;
        for (int32_t part = 1; part < call->extra.height; part++)
            count += ((TL_GLOBAL const uint32_t *)tl_row(&call->extra, part))[first + level];
        counts[level] = count;
    }
    tl_barrier();
    for (int32_t own = call->thread; own < TL_LEVELS; own += TL_THREADS) {
        tl_histogram_summary all = {0, 0, 0, 0, 0};
        uint32_t below = 0;
        for (int32_t level = 0; level < TL_LEVELS; level++) {
            below = level == own ? all.count : below;
            all = tl_summarize_level(all, level, counts[level]);
        }
        call->extra.base[call->group_x * TL_LEVELS + own] = (uint8_t)tl_surveyed_level(
            (tl_tone_rule)parameters->rule, all, own, below, parameters->factor);
    }
}

TL_KERNEL(tone, tl_tone_parameters) {
    const int32_t x = (call->group_x * TL_TONE_LANES + call->thread % TL_TONE_LANES) * TL_TONE_RUN;
    const int32_t y = call->group_y * ROWS + call->thread / TL_TONE_LANES;
    if (x >= call->to.width || y >= call->to.height)
        return;
    TL_GLOBAL const uint8_t *table = parameters->rule == TL_TONE_TABLE
                                         ? TL_TABLE(call, uint8_t, parameters->table)
                                         : (TL_GLOBAL const uint8_t *)call->extra.base;
    tl_words run[TL_TONE_RUN];
    read_run(call, x, y, run);
    UNROLL
    for (int i = 0; i < TL_TONE_RUN; i++) {
        const int32_t red = run[i].c[0], green = run[i].c[1], blue = run[i].c[2];
        const uint32_t turned = COLOURS == 3 && parameters->rule == TL_TONE_HUE
                                    ? tl_turn_hue(red, green, blue, parameters->hue_shift)
                                    : 0;
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            if (COLOURS == 3 && parameters->rule == TL_TONE_HUE)
                run[i].c[c] = turned >> 8 * c & 255;
            else if (COLOURS == 3 && parameters->rule == TL_TONE_SATURATION)
                run[i].c[c] =
                    tl_enhance(tl_luma(red, green, blue), run[i].c[c], parameters->factor);
            else
                run[i].c[c] = tl_read(table + c * TL_LEVELS + run[i].c[c]);
    }
    tl_deliver_run(call, x, y, TL_TONE_RUN, run);
}
