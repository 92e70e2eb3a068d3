#include "cpu/sweep_steps.h"

#include "base/numbers.h"

tl_sweep_cursor tl_start_sweep(const tl_axis *axis, int open, int64_t first, int64_t end) {
    return (tl_sweep_cursor){axis, open, first, end, .input = axis->first[first]};
}

int64_t tl_skip_output(tl_sweep_cursor *cursor) {
    const tl_axis *axis = cursor->axis;
    const int64_t reached = cursor->reached = tl_span_end(axis, cursor->output++);
    const int64_t steps = reached - cursor->input;
    const int64_t oldest = cursor->output, newest = oldest + cursor->open - 1;
    if (oldest == cursor->end)
        return steps;
    const int64_t wanted = newest < cursor->end ? tl_min(reached, axis->first[newest]) : reached;
    /* An output needs a step to end it, even if it has had all its inputs. */
    cursor->input = tl_clamp(wanted, axis->first[oldest], tl_span_end(axis, oldest) - 1);
    return steps;
}

int64_t tl_steps_left(tl_sweep_cursor cursor) {
    int64_t steps = 0;
    while (cursor.output < cursor.end)
        steps += tl_skip_output(&cursor);
    return steps;
}

tl_sweep_step tl_take_step(tl_sweep_cursor *cursor) {
    const tl_axis *axis = cursor->axis;
    const int64_t oldest = cursor->output, newest = oldest + cursor->open - 1;
    const int64_t input = cursor->input++, last = tl_min(newest, cursor->end - 1);
    tl_sweep_step step = {{-0.0f, -0.0f, -0.0f, -0.0f, -0.0f, -0.0f}, 0, 0};
    for (int64_t i = input < cursor->reached ? newest : oldest;
         i <= last && axis->first[i] <= input; i++) {
        const float weight = axis->real[i * axis->taps + input - axis->first[i]];
        step.weights[i - oldest] = tl_is_tap(weight) ? weight : 0.0f;
    }
    if (cursor->input == tl_span_end(axis, oldest)) {
        tl_skip_output(cursor);
        step.events = TL_STEP_ENDS_OUTPUT;
    }
    return step;
}

int tl_sums_to_open(const tl_axis *axis, int64_t outputs) {
    if (axis->taps <= TL_MOST_OPEN_SUMS || axis->taps > TL_SUM_BLOCK)
        return 0;
    /* Summing an output at a time takes a load for each product, and longer to start. */
    int64_t least = 3 * outputs * axis->taps / 2;
    int best = 0;
    for (int open = 2; open <= TL_MOST_OPEN_SUMS; open += 2) {
        /* Two sums take longer than their products do, since each waits for the one before. */
        const int64_t work =
            tl_steps_left(tl_start_sweep(axis, open, 0, outputs)) * tl_max(open, 3);
        if (work < least)
            least = work, best = open;
    }
    return best;
}
