#include "gpu/stages/resample/sweep_steps.h"

#include "base/numbers.h"

/* The input that ends an output, given the one that ended the output before. No input ends two, so
 * at the image's edge some end late. */
static int32_t ending_of(const tl_gpu_axis *axis, int32_t output, int32_t before) {
    return (int32_t)tl_max(tl_axis_end(axis, output) - 1, before + 1);
}

int32_t tl_steps_size(const tl_gpu_axis *axis) {
    int64_t open = 1;
    for (int32_t i = 0, ending = -1, opened = 0; i < axis->outputs && open <= TL_MOST_OPEN; i++) {
        ending = ending_of(axis, i, ending);
        while (opened < axis->outputs && tl_axis_first(axis, opened) <= ending)
            opened++;
        /* One output may open with the input that ends another, and take its place. */
        open = tl_max(open, opened - i - (tl_axis_first(axis, opened - 1) == ending));
    }
    return (int32_t)tl_round_up(open, 2);
}

int32_t tl_outputs_in_steps(const tl_gpu_axis *axis, int64_t steps) {
    /* One step may be lost to their start, and one to a late ending. */
    const int64_t inputs = (steps - 2) * TL_STEP_INPUTS;
    int64_t longest = axis->outputs;
    for (int64_t i = 0; i < axis->outputs; i++)
        while (longest &&
               tl_axis_end(axis, i) - tl_axis_first(axis, tl_max(i + 1 - longest, 0)) > inputs)
            longest = tl_min(longest - 1, i);
    return (int32_t)longest;
}

static uint32_t weight_of(const tl_axis_table *steps, int64_t output, int32_t input) {
    const tl_axis *taps = steps->axis.taps;
    const int32_t tap = output < steps->axis.outputs ? input - taps->first[output] : -1;
    if (tap >= 0 && tap < taps->count[output])
        return tl_bits_of(taps->real[output * taps->taps + tap]);
    return steps->layout == TL_WEIGHTS_IN_GUARDED_STEPS ? TL_NO_TAP : 0;
}

static void write_closings(const tl_axis_table *steps, uint32_t *table) {
    const tl_gpu_axis *axis = &steps->axis;
    for (int32_t i = 0, oldest = 0, ending = ending_of(axis, 0, -1); i < axis->outputs; i++) {
        if (tl_axis_count(axis, i) <= TL_SUM_BLOCK)
            continue;
        const int32_t input = tl_axis_first(axis, i) + TL_SUM_BLOCK - 1,
                      place = input % TL_STEP_INPUTS;
        while (oldest < i && ending <= input)
            ending = ending_of(axis, ++oldest, ending);
        uint32_t *step =
            table + (size_t)(input / TL_STEP_INPUTS) * (size_t)TL_STEP_WORDS(steps->size);
        step[TL_STEP_CLOSINGS + place / 4] |= 1u << (i - oldest) << place % 4 * 8;
    }
}

static void write_steps(const tl_axis_table *steps, uint32_t *table) {
    const tl_gpu_axis *axis = &steps->axis;
    const int32_t open = steps->size;
    int32_t oldest = 0, ending = ending_of(axis, 0, -1), input = 0;
    for (uint32_t *step = table; step < table + steps->words; step += TL_STEP_WORDS(open)) {
        uint32_t *weight = step + TL_STEP_HEADER_WORDS;
        step[TL_STEP_ENDED] = (uint32_t)oldest;
        for (int i = 0; i < TL_STEP_INPUTS; i++, input++) {
            for (int64_t k = 0; k < open; k++)
                *weight++ = weight_of(steps, oldest + k, input);
            if (input != ending)
                continue;
            const bool has_two = tl_axis_count(axis, oldest) > TL_SUM_BLOCK;
            step[TL_STEP_ENDINGS] |= (1u | (uint32_t)has_two << TL_STEP_HAS_TWO_BIT) << i;
            step[TL_STEP_NEWEST + i] = weight_of(steps, (int64_t)oldest + open, input);
            if (++oldest < axis->outputs)
                ending = ending_of(axis, oldest, ending);
        }
        const uint32_t count = (uint32_t)oldest - step[TL_STEP_ENDED];
        step[TL_STEP_ENDINGS] |= count << TL_STEP_COUNT_BIT;
        if (step > table)
            step[TL_STEP_ENDINGS - TL_STEP_WORDS(open)] |= count << TL_STEP_COMING_BIT;
    }
    if (axis->taps->taps > TL_SUM_BLOCK)
        write_closings(steps, table);
}

tl_status tl_steps_share(tl_gpu_unit *unit, const tl_gpu_axis *axis, bool is_finite,
                         const void *parameters, tl_axis_tables *tables) {
    const size_t steps = TL_STEPS_FOR(tl_axis_end(axis, axis->outputs - 1));
    const tl_axis_table table = {
        *axis, is_finite ? TL_WEIGHTS_IN_STEPS : TL_WEIGHTS_IN_GUARDED_STEPS, tables->size,
        steps * (size_t)TL_STEP_WORDS(tables->size), write_steps};
    return tl_axis_share(unit, table, parameters, tables);
}
