#include "gpu/stages/resample/dot_weights.h"

#include "base/numbers.h"

bool tl_dots_suit(const tl_gpu_facts *facts, const tl_stage *stage) {
    enum { FIRST_PTX = 61 };
    const tl_gpu_axis x = tl_gpu_axis_of(stage, false), y = tl_gpu_axis_of(stage, true);
    return (facts->ptx ? facts->ptx >= FIRST_PTX : facts->has_integer_dot) &&
           stage->in.pixel.sample == TL_U8 && tl_axis_fits_limbs(&x) && tl_axis_fits_limbs(&y);
}

/* It is odd, so that neighbouring outputs' weights lie in different banks. */
int32_t tl_dot_size(const tl_gpu_axis *axis) {
    return (int32_t)tl_divide_up(tl_axis_widest(axis, 1, TL_QUAD), TL_QUAD) | 1;
}

static void write_quads(const tl_axis_table *table, uint32_t *words, bool in_halves) {
    const tl_gpu_axis *axis = &table->axis;
    for (int32_t i = 0; table->size && i < axis->outputs; i++) {
        const int32_t *weights = tl_axis_fixed(axis, i), first = tl_axis_first(axis, i);
        const bool is_shifted = table->layout == TL_WEIGHTS_IN_SHIFTED_QUADS;
        const int32_t lead = is_shifted ? 0 : first % TL_QUAD;
        for (int32_t tap = 0; tap < tl_axis_count(axis, i); tap++) {
            const int32_t place = lead + tap;
            uint32_t *quad = words + place / TL_QUAD * TL_QUAD;
            if (!in_halves) {
                tl_put_limbs((uint8_t *)quad + place % TL_QUAD, sizeof *words, weights[tap]);
                continue;
            }
            const uint32_t weight = (uint32_t)weights[tap], rest = (weight + 0x80) >> 8 & 0xFFFF;
            quad[0] |= (weight & 0xFF) << (place % TL_QUAD * 8);
            quad[1 + place % TL_QUAD / 2] |= rest << (place % 2 * 16);
        }
        words[TL_LIMBS] = (uint32_t)(is_shifted ? first : first / TL_QUAD);
        if (!is_shifted)
            words[((lead + tl_axis_count(axis, i) - 1) & -TL_QUAD) + TL_LIMBS] |= TL_LAST_QUAD;
        words += (size_t)table->size * TL_QUAD;
    }
}

static void write_in_bytes(const tl_axis_table *table, uint32_t *words) {
    write_quads(table, words, false);
}

static void write_in_halves(const tl_axis_table *table, uint32_t *words) {
    write_quads(table, words, true);
}

tl_axis_table tl_dot_weights(const tl_gpu_facts *facts, const tl_gpu_axis *axis, int32_t size,
                             bool is_shifted) {
    const tl_weight_layout layout = !size        ? TL_WEIGHTS_LEFT_OUT
                                    : is_shifted ? TL_WEIGHTS_IN_SHIFTED_QUADS
                                                 : TL_WEIGHTS_IN_QUADS;
    return (tl_axis_table){*axis, layout, size, (size_t)axis->outputs * (size_t)size * TL_QUAD,
                           facts->ptx ? write_in_halves : write_in_bytes};
}
