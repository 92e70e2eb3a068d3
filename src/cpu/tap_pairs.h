/* An axis of 8-bit weights, in the form that vector kernels multiply: two taps at a time.
 *
 * A weight is high * 2^16 + low, with a signed 8-bit and a signed 16-bit limb. Products of low
 * limbs are summed in 32 bits and those of high limbs in 16; the top half of the first sum plus the
 * second is exactly the top half of the whole. Small weights have no high limb, and cost less.
 *
 * Input pair p is inputs origin + p * spacing and the next. A kernel puts pairs into a ring in
 * order, just before an output needs them. */
#ifndef TL_CPU_TAP_PAIRS_H
#define TL_CPU_TAP_PAIRS_H

#include "cpu/resample.h"

/* The fraction that is left in the top half of a sum. */
enum { TL_HIGH_LIMB_BITS = TL_WEIGHT_BITS - 16, TL_HIGH_LIMB_HALF = 1 << (TL_HIGH_LIMB_BITS - 1) };

typedef struct tl_tap_pair {
    uint32_t low;   /* two limbs */
    uint32_t high;  /* two limbs, twice */
    uint32_t place; /* of its inputs in the ring, in bytes */
} tl_tap_pair;

typedef struct tl_pair_span {
    int32_t end; /* the input pairs before this one must have entered the ring */
    uint16_t full,
        count; /* of its `count` pairs, the first `full` (one at least) have high limbs */
} tl_pair_span;

typedef struct tl_paired_axis {
    int64_t origin;
    int spacing; /* 2; or 1, where making twice the pairs pays by never padding a span */
    int64_t ring_pairs;
    int64_t stride; /* from an output's pairs to the next one's */
    const tl_pair_span *spans;
    const tl_tap_pair *pairs;
} tl_paired_axis;

/* How a kernel fills its ring. */
typedef struct tl_pair_ring {
    int pair_bytes;
    int step;      /* pairs enter this many at a time */
    double effort; /* of entering a pair, against that of multiplying one */
} tl_pair_ring;

/* Sets the resampler's `weights` and reserves its scratch for the ring. It leaves them NULL if the
 * weights are too large for the limbs, or too many for a ring. */
tl_status tl_pair_taps(tl_cpu_setup *setup, tl_resampler *self, tl_pair_ring ring);

#endif
