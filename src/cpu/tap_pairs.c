#include "cpu/tap_pairs.h"

#include <stdlib.h>

enum { MOST_TAPS = 1 << 15 };
/* Weights of one sign that add up to no more than this keep every sum inside its elements. */
enum { LARGEST_WEIGHT_SUM = 126 << 16 };

/* The input pairs that an output reads. */
typedef struct pair_range {
    int32_t first, count, hop;
    int32_t pad; /* 1 if the first pair starts before the first tap */
} pair_range;

static pair_range range_of(const tl_axis *axis, const tl_paired_axis *paired, int64_t output) {
    const int32_t start = (int32_t)(axis->first[output] - paired->origin);
    if (paired->spacing == 1)
        return (pair_range){start, (axis->count[output] + 1) / 2, 2, 0};
    return (pair_range){start / 2, (axis->count[output] + start % 2 + 1) / 2, 1, start % 2};
}

static int32_t range_end(pair_range range) {
    return range.first + (range.count - 1) * range.hop + 1;
}

/* Also sets the stride. */
static double work_of(const tl_resampler *self, tl_pair_ring ring, tl_paired_axis *paired) {
    int64_t multiplied = 0;
    for (int64_t i = 0; i < self->outputs; i++) {
        const int32_t count = range_of(self->axis, paired, i).count;
        multiplied += count;
        paired->stride = count > paired->stride ? count : paired->stride;
    }
    if (paired->stride <= TL_SHORT_STRIDE)
        multiplied = paired->stride * self->outputs;
    const int32_t entered = range_end(range_of(self->axis, paired, self->outputs - 1));
    return (double)multiplied + ring.effort * entered;
}

/* The origin and spacing that take the least work. */
static tl_paired_axis choose_pairing(const tl_resampler *self, tl_pair_ring ring) {
    const int64_t start = self->axis->first[0];
    tl_paired_axis choices[] = {{.origin = start, .spacing = 2},
                                {.origin = start - 1, .spacing = 2},
                                {.origin = start, .spacing = 1}};
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < TL_COUNT(choices); i++) {
        const double work = work_of(self, ring, &choices[i]);
        best = work < least ? i : best;
        least = fmin(work, least);
    }
    return choices[best];
}

bool tl_taps_fold(const tl_axis *axis, int64_t output) {
    const int32_t *weights = axis->fixed + output * axis->taps, taps = axis->count[output];
    for (int32_t j = 0; j < taps / 2; j++)
        if (weights[j] != weights[taps - 1 - j])
            return false;
    return taps % 4 == 0;
}

static bool is_symmetric(const tl_axis *axis, const tl_paired_axis *paired, int64_t output) {
    return paired->spacing == 2 && !range_of(axis, paired, output).pad &&
           tl_taps_fold(axis, output);
}

/* Two neighbours in the middle speak for all. The edges must be a small part. */
static bool pays_to_fold(const tl_resampler *self, const tl_paired_axis *paired) {
    enum { FEWEST_OUTPUTS = 16 };
    return self->outputs >= FEWEST_OUTPUTS && is_symmetric(self->axis, paired, self->outputs / 2) &&
           is_symmetric(self->axis, paired, self->outputs / 2 + 1);
}

/* With a spacing of 1, an output can end one pair before the output ahead of it does. */
static int64_t pairs_for_run(const tl_resampler *self, const tl_paired_axis *paired, int run,
                             int step) {
    int64_t most = 1;
    for (int64_t i = 0; i < self->outputs; i += run) {
        const int64_t last = tl_min(i + run, self->outputs) - 1;
        most = tl_max(most, range_end(range_of(self->axis, paired, last)) + 1 -
                                range_of(self->axis, paired, i).first);
    }
    return tl_round_up(most + step - 1, step);
}

static void size_ring(const tl_resampler *self, tl_pair_ring ring, tl_paired_axis *paired) {
    ring.pair_bytes *= paired->is_folded ? 2 : 1;
    for (paired->run = ring.longest_run;; paired->run /= 2) {
        paired->ring_pairs = pairs_for_run(self, paired, paired->run, ring.step);
        const int64_t fitting = ring.cached_bytes / (paired->ring_pairs * ring.pair_bytes);
        paired->pair_bytes = tl_clamp(fitting, 1, ring.most_multiple) * ring.pair_bytes;
        if (fitting > 0 || paired->run == 1)
            return;
    }
}

static int32_t high_limb(int32_t weight) {
    return (int32_t)((uint32_t)weight + 0x8000) >> 16;
}

static bool sums_fit(const tl_axis *axis, int64_t output) {
    const int32_t *weights = axis->fixed + output * axis->taps;
    int64_t sum = 0, magnitudes = 0;
    for (int32_t j = 0; j < axis->count[output]; j++) {
        sum += weights[j];
        magnitudes += llabs(weights[j]);
    }
    return (magnitudes + llabs(sum)) / 2 <= LARGEST_WEIGHT_SUM;
}

tl_tap_pair tl_limbs_of(int32_t a, int32_t b, bool is_folded) {
    const uint32_t high_a = (uint32_t)high_limb(a), high_b = (uint32_t)high_limb(b);
    return (tl_tap_pair){.low = (uint16_t)a | (uint32_t)b << 16,
                         .high = is_folded ? (uint16_t)high_a | high_b << 16
                                           : ((uint8_t)high_a | (uint8_t)high_b << 8) * 0x10001u};
}

static tl_pair_span pair_output(const tl_axis *axis, int64_t output, const tl_paired_axis *paired,
                                tl_tap_pair *pairs) {
    const int32_t *weights = axis->fixed + output * axis->taps, taps = axis->count[output];
    const pair_range range = range_of(axis, paired, output);
    const bool is_folded = paired->is_folded,
               halves = is_folded && is_symmetric(axis, paired, output);
    const int32_t count = halves ? range.count / 2 : range.count;
    const uint32_t slots = (uint32_t)paired->ring_pairs, bytes = (uint32_t)paired->pair_bytes;
    uint32_t slot = (uint32_t)range.first % slots;
    uint32_t partner = halves ? (uint32_t)(range_end(range) - 1) % slots : slots;
    int32_t full = 0, small = count;
    for (int32_t i = 0, j = -range.pad; i < count; i++, j += 2) {
        const int32_t a = j >= 0 ? weights[j] : 0, b = j + 1 < taps ? weights[j + 1] : 0;
        tl_tap_pair pair = tl_pair_is_swapped(paired, range.first + i)
                               ? tl_limbs_of(b, a, true)
                               : tl_limbs_of(a, b, is_folded);
        pair.place = slot * bytes | (is_folded ? partner * bytes << 16 : 0);
        pairs[pair.high ? full : small - 1] = pair;
        full += pair.high != 0;
        small -= pair.high == 0;
        slot += (uint32_t)range.hop;
        slot -= slot >= slots ? slots : 0;
        if (halves)
            partner = (partner ? partner : slots) - 1;
    }
    return (tl_pair_span){range_end(range), (uint16_t)(full ? full : 1), (uint16_t)count};
}

static tl_paired_axis plan_axis(const tl_resampler *self, tl_pair_ring ring) {
    tl_paired_axis paired = choose_pairing(self, ring);
    paired.is_folded = pays_to_fold(self, &paired);
    size_ring(self, ring, &paired);
    if (paired.is_folded && paired.ring_pairs * paired.pair_bytes > UINT16_MAX) {
        paired.is_folded = false;
        size_ring(self, ring, &paired);
    }
    return paired;
}

tl_status tl_pair_taps(tl_cpu_setup *setup, tl_resampler *self, tl_pair_ring ring) {
    if (self->axis->taps > MOST_TAPS)
        return TL_OK;
    const tl_paired_axis planned = plan_axis(self, ring);
    const size_t outputs = (size_t)self->outputs, stride = (size_t)planned.stride;
    tl_paired_axis *paired = tl_arena_allocate(
        setup->arena, 1,
        sizeof *paired + outputs * (sizeof(tl_pair_span) + stride * sizeof(tl_tap_pair)));
    if (!paired)
        return TL_ERROR_MEMORY;
    tl_pair_span *spans = (tl_pair_span *)(paired + 1);
    tl_tap_pair *pairs = (tl_tap_pair *)(spans + outputs);
    for (size_t i = 0; i < outputs; i++) {
        if (!sums_fit(self->axis, (int64_t)i))
            return TL_OK;
        spans[i] = pair_output(self->axis, (int64_t)i, &planned, pairs + i * stride);
        if (i > 0 && spans[i].end < spans[i - 1].end)
            spans[i].end = spans[i - 1].end;
    }
    *paired = planned;
    paired->spans = spans;
    paired->pairs = pairs;
    self->weights = paired;
    self->scratch = tl_cpu_reserve(setup, (size_t)paired->ring_pairs + paired->is_folded,
                                   (size_t)paired->pair_bytes);
    return TL_OK;
}
