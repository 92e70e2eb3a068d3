/* An axis of 8-bit weights, in the form that vector kernels multiply: two taps at a time.
 *
 * A weight is high * 2^16 + low, with a signed 8-bit and a signed 16-bit limb. Products of low
 * limbs are summed in 32 bits and those of high limbs in 16; the top half of the first sum plus the
 * second is exactly the top half of the whole. Small weights have no high limb, and cost less.
 *
 * Input pair p is inputs origin + p * spacing and the next. A kernel puts pairs into a ring in
 * order, just before a run of outputs needs them.
 *
 * Shrinking by an even whole number gives symmetric weights, and the axis is then folded: a pair
 * and its mirror image are added before they are multiplied. One of the two always has an odd
 * number, so odd pairs enter the ring swapped. Where the image's edge spoils the symmetry, a
 * pair's partner is a pair of zeros that follows the ring. */
#ifndef TL_CPU_TAP_PAIRS_H
#define TL_CPU_TAP_PAIRS_H

#include "cpu/resample.h"

#include <string.h>

/* The fraction that is left in the top half of a sum. */
enum { TL_HIGH_LIMB_BITS = TL_WEIGHT_BITS - 16 };
/* Kernels are unrolled for up to this many pairs. */
enum { TL_SHORT_STRIDE = 6 };

typedef struct tl_tap_pair {
    uint32_t low;   /* two limbs */
    uint32_t high;  /* two limbs, twice; folded, once and in 16 bits each */
    uint32_t place; /* of its inputs in the ring, in bytes; folded, the top half is its partner's */
} tl_tap_pair;

typedef struct tl_pair_span {
    int32_t end; /* the input pairs before this one must have entered the ring */
    /* Of its `count` pairs, the first `full` (one at least) have high limbs. */
    uint16_t full, count;
} tl_pair_span;

typedef struct tl_paired_axis {
    int64_t origin;
    int spacing; /* 2; or 1, where making twice the pairs pays by never padding a span */
    /* The most pairs that an output has. Every output has room for as many; the rest weigh 0. */
    int stride;
    bool is_folded; /* which makes its pairs twice as large in the ring */
    int run;        /* the ring holds the inputs of this many outputs: a power of two */
    int64_t ring_pairs, pair_bytes;
    const tl_pair_span *spans;
    const tl_tap_pair *pairs;
} tl_paired_axis;

static inline bool tl_pair_is_swapped(const tl_paired_axis *axis, int64_t pair) {
    return axis->is_folded && pair & 1;
}

/* Whether the output's weights are symmetric, in whole pairs. */
bool tl_taps_fold(const tl_axis *axis, int64_t output);
tl_tap_pair tl_limbs_of(int32_t a, int32_t b, bool is_folded);

/* Returns its end. */
static inline uint8_t *tl_start_ring(const tl_paired_axis *axis, uint8_t *ring) {
    uint8_t *end = ring + axis->ring_pairs * axis->pair_bytes;
    if (axis->is_folded)
        memset(end, 0, (size_t)axis->pair_bytes);
    return end;
}

/* How a kernel fills its ring. The ring is made as large as `cached_bytes` allows, by a longer run
 * or by a multiple of `pair_bytes`. */
typedef struct tl_pair_ring {
    int pair_bytes, most_multiple;
    int longest_run;
    int cached_bytes;
    int step;      /* pairs enter this many at a time */
    double effort; /* of entering a pair, against that of multiplying one */
} tl_pair_ring;

/* Sets the resampler's `weights` and reserves its scratch for the ring. It leaves them NULL if the
 * weights are too large for the limbs, or too many for a ring. */
tl_status tl_pair_taps(tl_cpu_setup *setup, tl_resampler *self, tl_pair_ring ring);

#endif
