#include "gpu/stages/resample/axis.h"

#include "base/numbers.h"

_Static_assert((int)TL_FIXED_BITS == (int)TL_WEIGHT_BITS, "kernels and plan agree on weights");

tl_gpu_axis tl_gpu_axis_of(const tl_stage *stage, bool vertical) {
    if (vertical)
        return (tl_gpu_axis){&stage->resample.y, (int32_t)stage->in.height,
                             (int32_t)stage->out.height};
    return (tl_gpu_axis){&stage->resample.x, (int32_t)stage->in.width, (int32_t)stage->out.width};
}

const int32_t *tl_axis_fixed(const tl_gpu_axis *axis, int64_t output) {
    static const int32_t ONE = 1 << TL_FIXED_BITS;
    return axis->taps->taps ? axis->taps->fixed + output * axis->taps->taps : &ONE;
}

bool tl_axis_fits_limbs(const tl_gpu_axis *axis) {
    return !axis->taps->taps || axis->taps->largest <= INT8_MAX << 16;
}

int32_t tl_axis_widest(const tl_gpu_axis *axis, int32_t outputs, int32_t alignment) {
    int64_t widest = 0;
    if (!axis->taps->taps && outputs % alignment == 0)
        return (int32_t)tl_min(outputs, axis->outputs);
    for (int64_t i = 0; i < axis->outputs; i += outputs) {
        const int32_t end = tl_axis_end(axis, tl_min(i + outputs, axis->outputs) - 1);
        widest = tl_max(widest, end - (tl_axis_first(axis, i) & -alignment));
    }
    return (int32_t)widest;
}

void tl_axis_write_spans(const tl_gpu_axis *axis, int32_t (*spans)[2]) {
    for (int32_t i = 0; i < axis->outputs; i++) {
        spans[i][0] = tl_axis_first(axis, i);
        spans[i][1] = tl_axis_end(axis, i);
    }
}

static int64_t span_bytes(const tl_gpu_axis *axis) {
    enum { ALIGNMENT = 128 };
    return tl_round_up(axis->outputs * (int64_t)sizeof(int32_t[2]), ALIGNMENT);
}

static void write_table(const void *source, void *zeros) {
    const tl_axis_table *table = source;
    tl_axis_write_spans(&table->axis, zeros);
    table->write(table, (uint32_t *)((uint8_t *)zeros + span_bytes(&table->axis)));
}

tl_status tl_axis_share(tl_gpu_unit *unit, tl_axis_table table, const void *parameters,
                        tl_axis_tables *tables) {
    enum { LAYOUT_BITS = 4 };
    const struct tl_axis_origin *origin = &table.axis.taps->origin;
    tables->spans = 0;
    tables->weights = span_bytes(&table.axis);
    const tl_gpu_shared_table shared = {
        {origin->serial, (uint64_t)origin->lost_outputs << 32 | (uint64_t)origin->lost_inputs,
         (uint64_t)table.axis.outputs << 32 | (uint32_t)table.size << LAYOUT_BITS | table.layout},
        (size_t)tables->weights + table.words * sizeof(uint32_t),
        write_table,
        tl_arena_duplicate(unit->arena, &table, sizeof table),
        .offsets_at = (size_t)((const char *)&tables->spans - (const char *)parameters),
        .offset_count = 2};
    tl_gpu_share_table(unit, &shared);
    return shared.source ? TL_OK : TL_ERROR_MEMORY;
}
