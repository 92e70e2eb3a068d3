/* TL_STAGE_POINT: takes a row through all the operations, a chunk at a time, inside the L1 cache.
 */
#include "cpu/point.h"

#include "cpu/kinds.h"

enum { CHUNK_PIXELS = 256, CHUNK_BYTES = CHUNK_PIXELS * TL_MAX_CHANNELS * TL_F32 };

typedef struct point_tables {
    int group;
    size_t count;
    size_t between[2]; /* in scratch: operations write to each in turn */
    tl_point_step steps[];
} point_tables;

/* The widest that fit the row. AVX-512 has AVX2 to fall back on. */
const tl_pixel_kernels *tl_pixel_kernels_for(tl_isa isa, int64_t width) {
    const tl_pixel_kernels *kernels = TL_FOR_ISA(isa, tl_pixel_kernels);
    if (isa == TL_ISA_AVX512 && kernels && width < kernels->group)
        kernels = TL_FOR_ISA(TL_ISA_AVX2, tl_pixel_kernels);
    return kernels && width >= kernels->group ? kernels : NULL;
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_points *points = &setup->stage->points;
    point_tables *tables =
        tl_arena_allocate(setup->arena, 1, sizeof *tables + points->count * sizeof(tl_point_step));
    if (!tables)
        return TL_ERROR_MEMORY;
    const tl_pixel_kernels *kernels = tl_pixel_kernels_for(setup->isa, setup->stage->in.width);
    tables->group = kernels ? kernels->group : 1;
    for (size_t i = 0; i < points->count;) {
        tl_point_step *step = &tables->steps[tables->count++];
        step->op = &points->ops[i];
        step->op_count = 1;
        step->kernel =
            kernels ? kernels->kernel_for(step, points->ops + points->count) : tl_point_in_c;
        i += (size_t)step->op_count;
    }
    for (size_t i = 0; i < TL_COUNT(tables->between) && tables->count > 1; i++)
        tables->between[i] = tl_cpu_reserve(setup, CHUNK_BYTES, 1);
    setup->tables = tables;
    setup->skips = true;
    return TL_OK;
}

static void run_chunk(const tl_cpu_band *band, const uint8_t *in, uint8_t *out, int64_t pixels) {
    const point_tables *tables = band->tables;
    const size_t count = tables->count;
    for (size_t i = 0; i < count; i++) {
        uint8_t *result = i + 1 == count ? out : band->scratch + tables->between[i % 2];
        tables->steps[i].kernel(&tables->steps[i], in, result, pixels);
        in = result;
    }
}

static void run_row(const tl_cpu_band *band, const uint8_t *in, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const int64_t width = stage->in.width;
    const int64_t in_bytes = tl_pixel_bytes(stage->in.pixel);
    const int64_t out_bytes = tl_pixel_bytes(stage->out.pixel);
    const point_tables *tables = band->tables;
    const int64_t group = tables->group, grouped = width & -group;
    const int64_t chunk = tables->count > 1 ? CHUNK_PIXELS : grouped;
    for (int64_t x = 0; x < grouped; x += chunk)
        run_chunk(band, in + x * in_bytes, out + x * out_bytes, tl_min(chunk, grouped - x));
    if (grouped < width) /* a last group, which overlaps the one before it */
        run_chunk(band, in + (width - group) * in_bytes, out + (width - group) * out_bytes, group);
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    for (int i = 0; i < count; i++) {
        const uint8_t *in = tl_cpu_input_row(band, y + i);
        if (band->stage->points.count == 0)
            memcpy(rows[i], in, (size_t)tl_frame_row_bytes(&band->stage->in));
        else
            run_row(band, in, rows[i]);
    }
}

const tl_cpu_kind tl_cpu_point = {.prepare = prepare, .make = make};
