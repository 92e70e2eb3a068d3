/* Otsu's threshold, without a word to the host: find the range (of floats), count, pick, apply.
 * call->extra holds each slice's TL_OTSU_* words, and starts as zeros. */
#include "gpu/stages/window/window.clh"

enum { RUN = TL_OTSU_RUN };

TL_FUNCTION TL_GLOBAL uint32_t *state_of(const tl_call *call) {
    return (TL_GLOBAL uint32_t *)call->extra.base;
}

#ifdef TL_KERNEL_otsu_pick

enum { SHARE = BINS / TL_THREADS }; /* bins a thread */

TL_FUNCTION tl_otsu_class add_class(tl_otsu_class a, tl_otsu_class b) {
    a.count += b.count;
    a.sum += b.sum;
    return a;
}

TL_FUNCTION tl_otsu_class class_of_bin(const tl_call *call, int32_t bin) {
    const uint2 words = tl_read((TL_GLOBAL const uint2 *)(state_of(call) + TL_OTSU_COUNTS) + bin);
    tl_otsu_class pixels;
    pixels.count = (uint64_t)words.y << 32 | words.x;
    pixels.sum = pixels.count * bin;
    return pixels;
}

/* The criterion in floats: surely under the true one for a `side` of -1, and over it for 1. */
TL_FUNCTION float rough_score(tl_otsu_class below, tl_otsu_class all, float side) {
    const float low = (float)below.count, high = (float)(all.count - below.count);
    const float gap = (float)(all.sum - below.sum) / high - (float)below.sum / low;
    const float bound = gap + side * BINS * 2e-6f;
    return bound * bound * low * high;
}

/* The exact comparison is slow, so floats first rule out all splits but a few. */
TL_KERNEL(otsu_pick, tl_no_parameters) {
    TL_LOCAL tl_otsu_class *classes = (TL_LOCAL tl_otsu_class *)call->shared;
    TL_LOCAL uint32_t *thresholds = (TL_LOCAL uint32_t *)(classes + TL_THREADS);
    TL_LOCAL uint32_t *surely_reached = thresholds + TL_THREADS;
    const int32_t thread = call->thread, first = thread * SHARE;

    tl_otsu_class none, own;
    none.count = none.sum = 0;
    own = none;
    for (int32_t bin = first; bin < first + SHARE; bin++)
        own = add_class(own, class_of_bin(call, bin));
    classes[thread] = own;
    if (thread == 0)
        *surely_reached = 0;
    tl_barrier();
    NO_UNROLL
    for (int32_t step = 1; step < TL_THREADS; step *= 2) {
        if (thread >= step)
            own = add_class(own, classes[thread - step]);
        tl_barrier();
        classes[thread] = own;
        tl_barrier();
    }
    const tl_otsu_class all = classes[TL_THREADS - 1];
    const tl_otsu_class earlier = thread > 0 ? classes[thread - 1] : none;

    /* The lowest threshold that gives a split is the one just above a bin that has pixels. */
    float reached = 0.0f;
    tl_otsu_class below = earlier;
    for (int32_t bin = first; bin < first + SHARE; bin++) {
        below = add_class(below, class_of_bin(call, bin));
        if (below.count > 0 && below.count < all.count)
            reached = fmax(reached, rough_score(below, all, -1.0f));
    }
    tl_atomic_max(surely_reached, tl_bits_of(reached));
    tl_barrier();

    uint32_t threshold = 0;
    tl_otsu_class best = none;
    below = earlier;
    NO_UNROLL
    for (int32_t bin = first; bin < first + SHARE; bin++) {
        const tl_otsu_class pixels = class_of_bin(call, bin);
        below = add_class(below, pixels);
        if (pixels.count > 0 && below.count < all.count &&
            rough_score(below, all, 1.0f) >= tl_float_of(*surely_reached) &&
            (threshold == 0 || tl_otsu_beats(below, best, all)))
            best = below, threshold = bin + 1;
    }
    classes[thread] = best;
    thresholds[thread] = threshold;
    NO_UNROLL
    for (int32_t step = 1; step < TL_THREADS; step *= 2) {
        tl_barrier();
        const int32_t rival = thread + step;
        if (thread % (2 * step) == 0 && thresholds[rival] != 0 &&
            (threshold == 0 || tl_otsu_beats(classes[rival], best, all))) {
            classes[thread] = best = classes[rival];
            thresholds[thread] = threshold = thresholds[rival];
        }
    }
    if (thread == 0)
        state_of(call)[TL_OTSU_THRESHOLD] = threshold;
}

#else

/* A float's place among all floats, as an unsigned number. */
TL_FUNCTION uint32_t rank_of(uint32_t bits) {
    return bits >> 31 ? ~bits : bits | 0x80000000u;
}

TL_FUNCTION float float_of_rank(uint32_t rank) {
    return tl_float_of(rank >> 31 ? rank & 0x7FFFFFFFu : ~rank);
}

typedef struct binning {
    float least, scale;
} binning;

/* With no finite sample both ends are NaN, and so the scale is 0. */
TL_FUNCTION binning binning_of(const tl_call *call) {
    binning bins;
    bins.least = bins.scale = 0.0f;
    if (SAMPLE == TL_F32) {
        bins.least = float_of_rank(~state_of(call)[TL_OTSU_LEAST]);
        bins.scale = tl_otsu_scale(bins.least, float_of_rank(state_of(call)[TL_OTSU_GREATEST]));
    }
    return bins;
}

TL_FUNCTION uint32_t bin_of(binning bins, uint32_t word) {
    return SAMPLE == TL_F32 ? tl_otsu_bin(tl_float_of(word), bins.least, bins.scale) : word;
}

/* A thread has a run of each of TL_OTSU_ROWS rows. */
typedef struct block {
    int32_t x, y;
    int32_t width, height; /* what of it lies in the image */
    tl_words pixel[TL_OTSU_ROWS][RUN];
} block;

TL_FUNCTION void fetch_block(const tl_call *call, block *own) {
    own->x = (call->group_x * TL_FILTER_LANES + call->thread % TL_FILTER_LANES) * RUN;
    own->y = (call->group_y * (TL_THREADS / TL_FILTER_LANES) + call->thread / TL_FILTER_LANES) *
             TL_OTSU_ROWS;
    own->width = tl_clamp(call->from.width - own->x, 0, RUN);
    own->height = own->width ? tl_clamp(call->from.height - own->y, 0, TL_OTSU_ROWS) : 0;
    if (own->width == RUN && own->height == TL_OTSU_ROWS &&
        tl_has_runs(&call->from, TL_LAYOUT_PACKED, RUN, TL_FROM_SAMPLE, TL_FROM_CHANNELS)) {
        GPU_UNROLL
        for (int j = 0; j < TL_OTSU_ROWS; j++)
            tl_read_run_as(&call->from, TL_LAYOUT_PACKED, own->x, own->y + j, RUN, TL_FROM_SAMPLE,
                           TL_FROM_CHANNELS, own->pixel[j]);
    } else {
        GPU_UNROLL
        for (int i = 0; i < TL_OTSU_ROWS * RUN; i++)
            tl_read_run_as(&call->from, TL_LAYOUT_STRIDED,
                           min(own->x + i % RUN, call->from.width - 1),
                           min(own->y + i / RUN, call->from.height - 1), 1, TL_FROM_SAMPLE,
                           TL_FROM_CHANNELS, &own->pixel[i / RUN][i % RUN]);
    }
    GPU_UNROLL
    for (int i = 0; i < TL_OTSU_ROWS * RUN; i++)
        own->pixel[i / RUN][i % RUN] = tl_before(call, own->pixel[i / RUN][i % RUN]);
}

/* The least is kept inverted, so that both ends grow from 0. Pixels past the image repeat others.
 */
TL_KERNEL(otsu_range, tl_no_parameters) {
    TL_LOCAL uint32_t *ends = (TL_LOCAL uint32_t *)call->shared;
    if (call->thread <= TL_OTSU_GREATEST)
        ends[call->thread] = 0;
    tl_barrier();
    block own;
    fetch_block(call, &own);
    uint32_t least = 0, greatest = 0;
    GPU_UNROLL
    for (int i = 0; i < TL_OTSU_ROWS * RUN; i++) {
        const uint32_t bits = own.pixel[i / RUN][i % RUN].c[0];
        if ((bits & 0x7FFFFFFFu) < 0x7F800000u)
            least = max(least, ~rank_of(bits)), greatest = max(greatest, rank_of(bits));
    }
    tl_atomic_max(ends + TL_OTSU_LEAST, least);
    tl_atomic_max(ends + TL_OTSU_GREATEST, greatest);
    tl_barrier();
    if (call->thread <= TL_OTSU_GREATEST)
        tl_atomic_max(state_of(call) + call->thread, ends[call->thread]);
}

TL_FUNCTION void count_pixels(const tl_call *call, uint32_t bin, uint32_t count) {
    TL_GLOBAL uint32_t *words = state_of(call) + TL_OTSU_COUNTS + 2 * bin;
    if (count == 0)
        return;
    /* Only a slice of 2^32 pixels can carry, and the others need not wait to hear of it. */
    if ((int64_t)call->from.width * call->from.height >> 32 == 0)
        tl_atomic_add(words, count);
    else if (tl_atomic_add(words, count) > ~count)
        tl_atomic_add(words + 1, 1u);
}

/* A group counts 256 bins in shared memory. More go straight to device memory, equal neighbours
 * together, so that a flat image does not queue at one word for every pixel. */
TL_KERNEL(otsu_count, tl_no_parameters) {
    block own;
#if BINS == 256
    TL_LOCAL uint32_t *counts = (TL_LOCAL uint32_t *)call->shared;
    for (int32_t bin = call->thread; bin < BINS; bin += TL_THREADS)
        counts[bin] = 0;
    tl_barrier();
    fetch_block(call, &own);
    GPU_UNROLL
    for (int i = 0; i < TL_OTSU_ROWS * RUN; i++)
        if (i % RUN < own.width && i / RUN < own.height)
            tl_atomic_add(counts + own.pixel[i / RUN][i % RUN].c[0], 1u);
    tl_barrier();
    for (int32_t bin = call->thread; bin < BINS; bin += TL_THREADS)
        count_pixels(call, bin, counts[bin]);
#else
    fetch_block(call, &own);
    const binning bins = binning_of(call);
    uint32_t last = 0, count = 0;
    GPU_UNROLL
    for (int i = 0; i < TL_OTSU_ROWS * RUN; i++) {
        const uint32_t bin = bin_of(bins, own.pixel[i / RUN][i % RUN].c[0]);
        if (bin != last) {
            count_pixels(call, last, count);
            last = bin, count = 0;
        }
        count += i % RUN < own.width && i / RUN < own.height;
    }
    count_pixels(call, last, count);
#endif
}

#ifdef TL_KERNEL_otsu_apply
TL_KERNEL(otsu_apply, tl_otsu_parameters) {
    const uint32_t threshold = state_of(call)[TL_OTSU_THRESHOLD];
    const binning bins = binning_of(call);
    block own;
    fetch_block(call, &own);
    GPU_UNROLL
    for (int j = 0; j < TL_OTSU_ROWS; j++) {
        if (j >= own.height)
            break;
        GPU_UNROLL
        for (int i = 0; i < RUN; i++) {
            const uint32_t word = own.pixel[j][i].c[0];
            const bool is_below = threshold ? bin_of(bins, word) < threshold
                                            : tl_load(word, SAMPLE) < parameters->middle;
            own.pixel[j][i].c[0] = is_below ? parameters->below : parameters->above;
        }
        tl_deliver_run(call, own.x, own.y + j, RUN, own.pixel[j]);
    }
}
#endif

#endif
