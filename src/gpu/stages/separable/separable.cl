/* A separable stage of any radius, in two launches: across into call->extra, and down from there.
 * That holds row y of channel c as its row y * FILTERED + c, and then a row of zeros.
 *
 * Each channel has LANES threads of its own. A thread makes RUN outputs along the axis, and takes
 * taps and inputs RUN at a time, so nearly all that it does is multiply and add. Positions along a
 * line count from parameters->lead before the group's first output. */
#include "gpu/stages/separable/taps.clh"

enum {
    RUN = TL_SEPARABLE_RUN,
    BETWEEN_SAMPLE = IS_FIXED ? 2 : 4,
    PADDED_RUN = TL_SEPARABLE_PADDED_RUN
};

/* Where a thread's inputs are. */
typedef struct line {
#ifdef TL_KERNEL_separable_across
    TL_LOCAL const uint32_t *staged;
#else
    TL_GLOBAL const uint8_t *column;
    TL_GLOBAL const uint8_t *rows; /* of call->extra, for each position */
    uint32_t stride;
#endif
} line;

/* The inputs from position `run` * RUN on. */
TL_FUNCTION void read_inputs(line from, int32_t run, uint32_t *inputs) {
#ifdef TL_KERNEL_separable_across
    get_quads(from.staged + run * PADDED_RUN, 0, RUN, 4, inputs);
#else
    uint32_t rows[RUN];
    tl_read_bytes(from.rows + run * (4 * RUN), 4 * RUN, rows);
    GPU_UNROLL
    for (int i = 0; i < RUN; i++)
        inputs[i] = tl_read_sample(from.column + (uint64_t)rows[i] * from.stride, BETWEEN_SAMPLE);
#endif
}

/* Both forms add taps `first` to `end` - 1, from a line whose position 0 belongs to `first`. */

#if IS_FIXED

typedef uint32_t tap_sum;

TL_FUNCTION tap_sum first_sum(const tl_separable_parameters *parameters) {
    return FIRST_FIXED_SUM;
}

TL_FUNCTION uint32_t total_of(tap_sum sum) {
    return sum >> FIXED_BITS;
}

/* All the taps are one segment. Two windows move apart, from the middle outwards. */
TL_FUNCTION void add_taps(const tl_separable_parameters *parameters, TL_GLOBAL const uint8_t *taps,
                          line from, int32_t first, int32_t end, tap_sum *sums) {
    const int32_t middle = parameters->lead / RUN, radius = parameters->window.radius_x;
    uint32_t ahead[2 * RUN], behind[2 * RUN], weights[RUN];
    read_inputs(from, middle, ahead + RUN);
    GPU_UNROLL
    for (int i = 0; i < RUN; i++)
        behind[i] = ahead[RUN + i];
    NO_UNROLL
    for (int32_t run = 0; run * RUN <= radius; run++) {
        GPU_UNROLL
        for (int i = 0; i < RUN; i++)
            ahead[i] = ahead[RUN + i], behind[RUN + i] = behind[i];
        read_inputs(from, middle + run + 1, ahead + RUN);
        read_inputs(from, middle - run - 1, behind);
        tl_read_bytes(taps + run * (4 * RUN), 4 * RUN, weights);
        GPU_UNROLL
        for (int d = 0; d < RUN; d++) {
            if (d % 2 == 0 && run * RUN + d > radius) /* the table goes on with zeros */
                break;
            GPU_UNROLL
            for (int i = 0; i < RUN; i++)
                sums[i] = add_pair(sums[i], ahead[i + d], behind[RUN + i - d], weights[d]);
        }
    }
}

#else

typedef blocked_sum tap_sum;

TL_FUNCTION tap_sum first_sum(const tl_separable_parameters *parameters) {
    return empty_blocked_sum();
}

TL_FUNCTION uint32_t total_of(tap_sum sum) {
    return tl_bits_of(blocked_total(sum, HAS_BLOCKS));
}

TL_FUNCTION void add_taps(const tl_separable_parameters *parameters, TL_GLOBAL const uint8_t *taps,
                          line from, int32_t first, int32_t end, tap_sum *sums) {
    uint32_t inputs[2 * RUN], weights[RUN];
    read_inputs(from, 0, inputs + RUN);
    NO_UNROLL
    for (int32_t tap = first, run = 1; tap < end; tap += RUN, run++) {
        GPU_UNROLL
        for (int i = 0; i < RUN; i++)
            inputs[i] = inputs[RUN + i];
        read_inputs(from, run, inputs + RUN);
        tl_read_bytes(taps + 4 * tap, 4 * RUN, weights);
        GPU_UNROLL
        for (int t = 0; t < RUN; t++) {
            if (t % 2 == 1 && tap + t == end) /* a count of taps is odd */
                return;
            GPU_UNROLL
            for (int i = 0; i < RUN; i++)
                sums[i].block =
                    tl_fma(tl_float_of(weights[t]), tl_float_of(inputs[i + t]), sums[i].block);
        }
        if (HAS_BLOCKS && ends_block(tap + RUN - 1)) {
            GPU_UNROLL
            for (int i = 0; i < RUN; i++)
                sums[i] = end_block(sums[i]);
        }
    }
}

#endif

#ifdef TL_KERNEL_separable_across

enum { WIDTH = LANES * RUN, READS = 4 /* pixels in flight */ };

TL_FUNCTION TL_LOCAL uint32_t *staged_at(const tl_call *call,
                                         const tl_separable_parameters *parameters, int32_t c,
                                         uint32_t position) {
    return (TL_LOCAL uint32_t *)call->shared + c * parameters->staged_runs * PADDED_RUN + position +
           position / RUN * (PADDED_RUN - RUN);
}

/* Brings the terms of row `y`, from column `left` on, into shared memory. */
TL_FUNCTION void stage_row(const tl_call *call, const tl_separable_parameters *parameters,
                           int32_t left, int32_t y) {
    const int32_t count = parameters->staged_runs * RUN;
    NO_UNROLL
    for (int32_t first = call->thread; first < count; first += READS * TL_THREADS) {
        int32_t columns[READS];
        tl_words pixels[READS];
        GPU_UNROLL
        for (int i = 0; i < READS; i++)
            columns[i] = tl_edge_index(left + first + i * TL_THREADS, call->from.width,
                                       (tl_edge)parameters->window.edge);
        GPU_UNROLL
        for (int i = 0; i < READS; i++)
            pixels[i] = fetch_or(call, columns[i], y, all_words(0));
        GPU_UNROLL
        for (int i = 0; i < READS; i++) {
            UNROLL
            for (int c = 0; c < FILTERED; c++)
                if (first + i * TL_THREADS < count)
                    *staged_at(call, parameters, c, first + i * TL_THREADS) =
                        IS_FIXED ? pixels[i].c[c] << TL_LEVEL_BITS
                                 : tl_bits_of(real_term(pixels[i], c));
        }
    }
}

TL_KERNEL(separable_across, tl_separable_parameters) {
    const int32_t lane = call->thread % LANES, c = call->thread / LANES;
    const int32_t left = call->group_x * WIDTH, y = call->group_y;
    const int32_t taps = 2 * parameters->window.radius_x + 1;
    TL_LOCAL uint32_t *own = staged_at(call, parameters, c, lane * RUN);
    line from;
    from.staged = own;
    tap_sum sums[RUN];
    GPU_UNROLL
    for (int i = 0; i < RUN; i++)
        sums[i] = first_sum(parameters);
    NO_UNROLL
    for (int32_t first = 0; first < taps; first += TL_SEPARABLE_SEGMENT) {
        stage_row(call, parameters, left - parameters->lead + first,
                  y < call->from.height ? y : -1);
        tl_barrier();
        add_taps(parameters, TL_TABLE(call, uint8_t, parameters->taps_x), from, first,
                 min(first + TL_SEPARABLE_SEGMENT, taps), sums);
        tl_barrier();
    }

    /* The results change hands, so that neighbouring threads write neighbouring quads. */
    uint32_t totals[RUN];
    GPU_UNROLL
    for (int i = 0; i < RUN; i++)
        totals[i] = total_of(sums[i]);
    set_quads(own, 0, RUN, 4, totals);
    tl_barrier();
    GPU_UNROLL
    for (int done = 0; done < WIDTH; done += LANES * TL_QUAD) {
        const int32_t column = done + lane * TL_QUAD;
        uint32_t words[TL_QUAD], raw[BETWEEN_SAMPLE];
        get_quads(staged_at(call, parameters, c, column), 0, TL_QUAD, 4, words);
        UNROLL
        for (int i = 0; i < TL_QUAD; i++)
            tl_put_sample(raw, i, BETWEEN_SAMPLE, words[i]);
        if (left + column < call->extra.width)
            tl_write_bytes(tl_row(&call->extra, y * FILTERED + c) +
                               (left + column) * BETWEEN_SAMPLE,
                           TL_QUAD * BETWEEN_SAMPLE, raw);
    }
}

#else

enum { HEIGHT = TL_THREADS / LANES / FILTERED * RUN };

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

TL_KERNEL(separable_down, tl_separable_parameters) {
    const int32_t lane = call->thread % LANES, team = call->thread / LANES;
    const int32_t channel = team % FILTERED, first_row = team / FILTERED * RUN;
    const int32_t x = call->group_x * LANES + lane, top = call->group_y * HEIGHT;
    line from;
    from.column = tl_row(&call->extra, channel) + x * BETWEEN_SAMPLE;
    from.rows = TL_TABLE(call, uint8_t, parameters->rows) + 4 * (top + first_row);
    from.stride = (uint32_t)call->extra.y_stride;
    tap_sum sums[RUN];
    GPU_UNROLL
    for (int i = 0; i < RUN; i++)
        sums[i] = first_sum(parameters);
    add_taps(parameters, TL_TABLE(call, uint8_t, parameters->taps_y), from, 0,
             2 * parameters->window.radius_y + 1, sums);

    /* A pixel's channels meet in shared memory. */
    TL_LOCAL uint32_t *totals = (TL_LOCAL uint32_t *)call->shared + lane;
    GPU_UNROLL
    for (int i = 0; i < RUN; i++)
        totals[(channel * HEIGHT + first_row + i) * LANES] = total_of(sums[i]);
    tl_barrier();
    const int32_t rows = x < call->to.width ? min((int32_t)HEIGHT, call->to.height - top) : 0;
    NO_UNROLL
    for (int32_t row = team; row < rows; row += TL_THREADS / LANES) {
        tl_words pixel = all_words(0);
        UNROLL
        for (int c = 0; c < FILTERED; c++)
            pixel.c[c] = totals[(c * HEIGHT + row) * LANES];
        deliver_sums(call, parameters, x, top + row, pixel);
    }
}

#endif
