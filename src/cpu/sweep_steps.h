/* An axis of float weights, in the order that a sweep multiplies them: input by input.
 *
 * However strong a shrink is, an input counts for only a few outputs: 6 with Lanczos3. A sweep
 * holds so many sums open, and a step adds one input to all of them. When the oldest output ends,
 * a new one opens. If that needs inputs that have gone by, steps go back for them. */
#ifndef TL_CPU_SWEEP_STEPS_H
#define TL_CPU_SWEEP_STEPS_H

#include "plan/stage.h"

enum { TL_MOST_OPEN_SUMS = 6 };
enum { TL_STEP_ENDS_OUTPUT = 1, TL_STEP_IS_LAST = 2 };

typedef struct tl_sweep_step {
    float weights[TL_MOST_OPEN_SUMS]; /* oldest first; minus zero where there is no tap */
    uint32_t place;                   /* of the input, in bytes */
    uint32_t events;
} tl_sweep_step;

static inline bool tl_is_tap(float weight) {
    return tl_bits_of(weight) != tl_bits_of(-0.0f);
}

/* Where a sweep has got to. */
typedef struct tl_sweep_cursor {
    const tl_axis *axis;
    int open;
    int64_t output, end; /* the oldest of those to make */
    int64_t input;       /* of the next step */
    int64_t reached;     /* all but the newest sum have had the inputs before this one */
} tl_sweep_cursor;

/* How many sums to hold open: 2, 4 or 6. It is 0 if a sweep would not pay. */
int tl_sums_to_open(const tl_axis *axis, int64_t outputs);
tl_sweep_cursor tl_start_sweep(const tl_axis *axis, int open, int64_t first, int64_t end);
/* The next step, but for its place. */
tl_sweep_step tl_take_step(tl_sweep_cursor *cursor);
/* Passes over the rest of the oldest output's steps, and counts them. */
int64_t tl_skip_output(tl_sweep_cursor *cursor);
int64_t tl_steps_left(tl_sweep_cursor cursor);

#endif
