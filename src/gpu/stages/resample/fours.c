#include "gpu/stages/resample/fours.h"

#include "base/numbers.h"

int32_t tl_fours_size(const tl_gpu_axis *axis) {
    return 1 + (int32_t)tl_round_up(tl_axis_widest(axis, TL_FOUR, 1), TL_FOUR_INPUTS);
}

/* Whether an operation gives numbers that no sum can overflow from, if it is given such. */
static bool keeps_numbers_small(const tl_point *op) {
    if (op->out.sample != TL_F32)
        return true;
    if (op->kind == TL_POINT_DECODE)
        return op->in.sample != TL_F32 && op->encoding != TL_ENCODING_HALF &&
               op->encoding != TL_ENCODING_BFLOAT16;
    return op->kind == TL_POINT_LOOKUP ? tl_has_small_levels(op) : op->kind == TL_POINT_PREMULTIPLY;
}

bool tl_reads_finite_numbers(const tl_gpu_unit *unit) {
    for (size_t i = 0; i < unit->before.count; i++)
        for (size_t op = 0; op < unit->before.first[i].points.count; op++)
            if (!keeps_numbers_small(&unit->before.first[i].points.ops[op]))
                return false;
    return unit->from.pixel.sample != TL_F32;
}

static bool treats_three_alike(const tl_point *op) {
    switch (op->kind) {
    case TL_POINT_ENCODE: return !tl_is_packed(op->encoding);
    case TL_POINT_CURVE: return op->curve.colours == 3;
    case TL_POINT_ADD:
    case TL_POINT_MULTIPLY:
    case TL_POINT_DIVIDE:
        return tl_bits_of(op->operand[0]) == tl_bits_of(op->operand[1]) &&
               tl_bits_of(op->operand[0]) == tl_bits_of(op->operand[2]);
    default: return false;
    }
}

bool tl_stores_three_alike(const tl_gpu_unit *unit) {
    for (size_t i = 0; i < unit->after.count; i++)
        for (size_t op = 0; op < unit->after.first[i].points.count; op++)
            if (!treats_three_alike(&unit->after.first[i].points.ops[op]))
                return false;
    return unit->own.first->in.pixel.channels == 3 && unit->to.pixel.channels == 3;
}

static uint32_t weight_of(const tl_gpu_axis *axis, bool is_float, int32_t output, int32_t tap) {
    if (!is_float)
        return (uint32_t)tl_axis_fixed(axis, output)[tap];
    const int64_t taps = axis->taps->taps;
    return tl_bits_of(taps ? axis->taps->real[output * taps + tap] : 1.0f);
}

static void write_fours(const tl_axis_table *fours, uint32_t *table) {
    const tl_gpu_axis *axis = &fours->axis;
    const bool is_float = fours->layout != TL_WEIGHTS_IN_FOURS;
    const size_t stride = (size_t)fours->size * TL_FOUR;
    for (size_t i = 0; fours->layout == TL_WEIGHTS_IN_GUARDED_FOURS && i < fours->words; i++)
        table[i] = TL_NO_TAP;
    for (int32_t i = 0; i < axis->outputs; i++) {
        const int32_t lead = tl_axis_first(axis, i) - tl_axis_first(axis, i - i % TL_FOUR);
        uint32_t *header = table + (size_t)(i / TL_FOUR) * stride;
        uint32_t *weights = header + TL_FOUR + i % TL_FOUR;
        header[0] = (uint32_t)(tl_axis_first(axis, i) - lead);
        header[1] = (uint32_t)tl_axis_end(axis, i);
        for (int32_t tap = 0; tap < tl_axis_count(axis, i); tap++)
            weights[(size_t)(lead + tap) * TL_FOUR] = weight_of(axis, is_float, i, tap);
    }
}

tl_status tl_fours_share(tl_gpu_unit *unit, const tl_gpu_axis *axis, bool is_finite,
                         const void *parameters, tl_axis_tables *tables) {
    const bool is_float = unit->own.first->in.pixel.sample == TL_F32;
    const tl_weight_layout layout = !is_float   ? TL_WEIGHTS_IN_FOURS
                                    : is_finite ? TL_WEIGHTS_IN_FLOAT_FOURS
                                                : TL_WEIGHTS_IN_GUARDED_FOURS;
    const size_t words = (size_t)tl_round_up(axis->outputs, TL_FOUR) * (size_t)tables->size;
    /* An axis that is only copied must keep the sign of a zero. */
    tables->initial = is_float ? tl_bits_of(axis->taps->taps ? 0.0f : -0.0f) : TL_FIXED_HALF;
    return tl_axis_share(unit, (tl_axis_table){*axis, layout, tables->size, words, write_fours},
                         parameters, tables);
}
