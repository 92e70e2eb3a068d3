/* A separable stage of any radius, in two launches: across into call->extra, and down from there.
 * A thread makes a run of outputs along the axis, and slides its inputs past them, so that it reads
 * one pixel a tap. */
#include "gpu/kernels/filters/taps.h"

enum { RUN = TL_SEPARABLE_RUN, BETWEEN_SAMPLE = IS_FIXED ? 2 : 4 };

/* The words that pixel `index` of a line adds to a sum. */
TL_FUNCTION tl_words read_terms(const tl_call *call, tl_window_parameters window, bool goes_down,
                                int32_t line, int32_t index) {
    const int32_t at = tl_edge_index(index, goes_down ? call->from.height : call->from.width,
                                     (tl_edge)window.edge);
    const tl_words pixel =
        goes_down ? tl_read_pixel(&call->extra, line, max(at, 0), BETWEEN_SAMPLE, TL_IN_CHANNELS)
                  : tl_fetch(call, max(at, 0), line);
    /* Going down, a row that is not there is what a row of zeros became. */
    tl_words terms = all_words(IS_FIXED && goes_down ? first_fixed_sum(window) : 0);
    UNROLL
    for (int c = 0; c < FILTERED; c++) {
        const uint32_t term = goes_down  ? pixel.c[c]
                              : IS_FIXED ? pixel.c[c] << TL_LEVEL_BITS
                                         : tl_bits_of(real_term(pixel, c));
        terms.c[c] = at < 0 ? terms.c[c] : term;
    }
    return terms;
}

TL_FUNCTION void slide_forward(tl_words *run, tl_words next) {
    UNROLL
    for (int i = 0; i < RUN; i++)
        run[i] = i + 1 < RUN ? run[i + 1] : next;
}

#if IS_FIXED

/* Two runs of inputs move apart, from the middle tap outwards. */
TL_FUNCTION void sum_run(const tl_call *call, const tl_separable_parameters *parameters,
                         bool goes_down, int32_t line, int32_t first, tl_words *sums) {
    const tl_window_parameters window = parameters->window;
    tl_words ahead[RUN], behind[RUN]; /* `behind` is in reverse order */
    GPU_UNROLL
    for (int i = 0; i < RUN; i++) {
        behind[RUN - 1 - i] = ahead[i] = read_terms(call, window, goes_down, line, first + i);
        sums[i] = all_words(first_fixed_sum(window));
    }
    NO_UNROLL
    for (int32_t distance = 0; distance <= window.radius_x; distance++) {
        const float share = tl_read(TL_TABLE(call, float, parameters->taps_x) + distance);
        UNROLL
        for (int i = 0; i < RUN; i++) {
            UNROLL
            for (int c = 0; c < FILTERED; c++)
                sums[i].c[c] =
                    add_share(sums[i].c[c], ahead[i].c[c], behind[RUN - 1 - i].c[c], share);
        }
        slide_forward(ahead, read_terms(call, window, goes_down, line, first + RUN + distance));
        slide_forward(behind, read_terms(call, window, goes_down, line, first - 1 - distance));
    }
}

#else

TL_FUNCTION void sum_run(const tl_call *call, const tl_separable_parameters *parameters,
                         bool goes_down, int32_t line, int32_t first, tl_words *sums) {
    const tl_window_parameters window = parameters->window;
    const int32_t radius = goes_down ? window.radius_y : window.radius_x;
    TL_GLOBAL const float *taps =
        TL_TABLE(call, float, goes_down ? parameters->taps_y : parameters->taps_x);
    tl_words inputs[RUN];
    blocked_sum blocked[RUN * 4];
    UNROLL
    for (int i = 0; i < RUN * 4; i++) {
        inputs[i / 4].c[i % 4] = 0;
        blocked[i] = empty_blocked_sum();
    }
    NO_UNROLL
    for (int32_t tap = 1 - RUN; tap <= 2 * radius; tap++) {
        slide_forward(inputs,
                      read_terms(call, window, goes_down, line, first - radius + tap + RUN - 1));
        if (tap < 0)
            continue;
        const float weight = tl_read(taps + tap);
        UNROLL
        for (int i = 0; i < RUN * 4; i++)
            if (i % 4 < FILTERED)
                blocked[i].block =
                    tl_fma(weight, tl_float_of(inputs[i / 4].c[i % 4]), blocked[i].block);
        if (!ends_block(tap))
            continue;
        UNROLL
        for (int i = 0; i < RUN * 4; i++)
            if (i % 4 < FILTERED)
                blocked[i] = end_block(blocked[i]);
    }
    UNROLL
    for (int i = 0; i < RUN * 4; i++)
        sums[i / 4].c[i % 4] = tl_bits_of(blocked_total(blocked[i], 2 * radius >= TL_SUM_BLOCK));
}

#endif

TL_FUNCTION void deliver_sums(const tl_call *call, const tl_separable_parameters *parameters,
                              int32_t x, int32_t y, tl_words sums) {
    tl_words words = SHARPENS ? tl_fetch(call, x, y) : all_words(0);
    UNROLL
    for (int c = 0; c < FILTERED; c++)
        words.c[c] = IS_FIXED ? fixed_result(parameters, sums.c[c], words.c[c])
                              : real_result(parameters, c, tl_float_of(sums.c[c]),
                                            tl_float_of(sums.c[ALPHA]), words.c[c]);
    deliver_filtered(call, parameters->window, x, y, words);
}

TL_KERNEL(separable, tl_separable_parameters) {
    const int32_t column = call->group_x * TL_FILTER_LANES + call->thread % TL_FILTER_LANES;
    const int32_t row =
        call->group_y * (TL_THREADS / TL_FILTER_LANES) + call->thread / TL_FILTER_LANES;
    const int32_t x = parameters->goes_down ? column : column * RUN;
    const int32_t y = parameters->goes_down ? row * RUN : row;
    if (x >= call->from.width || y >= call->from.height)
        return;
    tl_words sums[RUN];
    if (parameters->goes_down) {
        sum_run(call, parameters, true, x, y, sums);
        GPU_UNROLL
        for (int i = 0; i < RUN; i++)
            if (y + i < call->from.height)
                deliver_sums(call, parameters, x, y + i, sums[i]);
    } else {
        sum_run(call, parameters, false, y, x, sums);
        /* The temporary's rows are padded to whole runs. */
        tl_write_run_as(&call->extra, TL_LAYOUT_PACKED, x, y, RUN, BETWEEN_SAMPLE, TL_IN_CHANNELS,
                        sums);
    }
}
