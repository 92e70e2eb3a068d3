/* TL_STAGE_POINT: takes a row through all the operations, a chunk at a time, inside the L1 cache.
 */
#include "cpu/point.h"

#include "cpu/stages/kinds.h"
#include "cpu/words.h"
#include "plan/bands.h"

enum { CHUNK_PIXELS = 256, CHUNK_BYTES = CHUNK_PIXELS * TL_MAX_CHANNELS * TL_F32 };
/* Short rows are taken several at a time, and as one row where they touch. */
enum { BATCH_BYTES = 32 << 10, BATCH_ROWS = 32 };

typedef struct point_tables {
    const tl_pixel_kernels *kernels;
    size_t count;
    int64_t width, in_bytes, out_bytes; /* of a row and its pixels, as the kernels see them */
    size_t between[2];                  /* in scratch: operations write to each in turn */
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
    tl_stage stage = *setup->stage;
    if (stage.in.pixel.channels > TL_MAX_CHANNELS) { /* a row of bands is a longer row of one */
        stage.in.width *= stage.in.pixel.channels;
        if (!tl_stage_take_bands(setup->arena, &stage, 0, 1))
            return TL_ERROR_MEMORY;
    }
    const tl_points *points = &stage.points;
    point_tables *tables =
        tl_arena_allocate(setup->arena, 1, sizeof *tables + points->count * sizeof(tl_point_step));
    if (!tables)
        return TL_ERROR_MEMORY;
    const tl_pixel_kernels *kernels = tl_pixel_kernels_for(setup->isa, stage.in.width);
    tables->kernels = kernels;
    tables->width = stage.in.width;
    tables->in_bytes = tl_pixel_bytes(stage.in.pixel);
    tables->out_bytes = tl_pixel_bytes(stage.out.pixel);
    for (size_t i = 0; i < points->count;) {
        tl_point_step *step = &tables->steps[tables->count++];
        step->op = &points->ops[i];
        step->op_count = 1;
        step->kernel =
            kernels ? kernels->kernel_for(step, points->ops + points->count) : tl_point_in_c;
        i += (size_t)step->op_count;
    }
    for (size_t i = 0; i < TL_COUNT(tables->between); i++)
        tables->between[i] = tl_cpu_reserve(setup, CHUNK_BYTES, 1);
    setup->tables = tables;
    setup->batch_rows =
        (int)tl_clamp(BATCH_BYTES / tl_frame_row_bytes(&setup->stage->out), 1, BATCH_ROWS);
    const tl_point *only = points->count == 1 ? points->ops : NULL;
    setup->writes_planes = only && only->kind == TL_POINT_LOOKUP && only->in.channels == 3 &&
                           only->out.sample != TL_U8;
    setup->skips = true;
    return TL_OK;
}

static void run_chunk(const tl_cpu_band *band, const uint8_t *in, uint8_t *out, int64_t pixels,
                      bool is_far) {
    const point_tables *tables = band->tables;
    const tl_point_step *last = &tables->steps[tables->count - 1];
    for (const tl_point_step *step = tables->steps; step < last; step++) {
        uint8_t *result = band->scratch + tables->between[(step - tables->steps) % 2];
        step->kernel(step, in, result, pixels);
        in = result;
    }
    (is_far ? last->far_kernel : last->kernel)(last, in, out, pixels);
}

/* At least a group of pixels. A last group overlaps the one before it. */
static void run_pixels(const tl_cpu_band *band, const uint8_t *in, uint8_t *out, int64_t pixels,
                       bool is_far) {
    const point_tables *tables = band->tables;
    const int64_t in_bytes = tables->in_bytes, out_bytes = tables->out_bytes;
    const int64_t group = tables->kernels ? tables->kernels->group : 1, grouped = pixels & -group;
    const int64_t chunk = tables->count > 1 ? CHUNK_PIXELS : grouped, last = pixels - group;
    for (int64_t x = 0; x < grouped; x += chunk)
        run_chunk(band, in + x * in_bytes, out + x * out_bytes, tl_min(chunk, grouped - x), is_far);
    if (grouped < pixels)
        run_chunk(band, in + last * in_bytes, out + last * out_bytes, group, false);
}

/* Its ends are made in scratch memory, so that ordinary stores touch none of the far lines. */
static void run_far(const tl_cpu_band *band, const uint8_t *in, uint8_t *out, int64_t pixels,
                    tl_far_part far) {
    const point_tables *tables = band->tables;
    const int64_t in_bytes = tables->in_bytes, out_bytes = tables->out_bytes;
    const int64_t done = far.first + far.count, last = pixels - TL_FAR_PIXELS;
    uint8_t *end = band->scratch + tables->between[(tables->count - 1) % 2];
    __builtin_prefetch(out + pixels * out_bytes - 1);
    run_chunk(band, in, end, TL_FAR_PIXELS, false);
    memcpy(out, end, (size_t)(far.first * out_bytes));
    run_pixels(band, in + far.first * in_bytes, out + far.first * out_bytes, far.count, true);
    run_chunk(band, in + last * in_bytes, end, TL_FAR_PIXELS, false);
    memcpy(out + done * out_bytes, end + (done - last) * out_bytes,
           (size_t)((pixels - done) * out_bytes));
}

static void run_row(const tl_cpu_band *band, const uint8_t *in, uint8_t *out, int64_t pixels) {
    const point_tables *tables = band->tables;
    const int64_t out_bytes = tables->out_bytes;
    if (tables->count == 0) {
        memcpy(out, in, (size_t)(pixels * out_bytes));
        return;
    }
    tl_far_part far = {0, 0};
    if (band->writes_far && tables->steps[tables->count - 1].far_kernel)
        far = tl_far_part_of(out, out_bytes, pixels);
    if (far.count)
        run_far(band, in, out, pixels, far);
    else
        run_pixels(band, in, out, pixels, false);
}

/* A model's input: looking up is a store for each sample anyway, so it splits the planes for free.
 */
INLINE void look_up_planes(const uint8_t *restrict table, const uint8_t *restrict in, uint8_t *out,
                           int64_t stride, int64_t pixels, tl_sample sample) {
    for (int64_t c = 0; c < 3; c++) {
        uint8_t *restrict plane = out + c * stride;
#pragma GCC unroll 8
        for (int64_t x = 0; x < pixels; x++)
            tl_set_word(plane, sample, x,
                        tl_word_at(table + c * 256 * sample, sample, in[3 * x + c]));
    }
}

static void make_planes(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_point *op = band->stage->points.ops;
    const uint8_t *in = tl_cpu_input_row(band, y);
    if (op->out.sample == TL_F32)
        look_up_planes(op->table, in, out, band->plane_stride, band->stage->in.width, TL_F32);
    else
        look_up_planes(op->table, in, out, band->plane_stride, band->stage->in.width, TL_U16);
}

/* The image's first and last rows are copies, which lie elsewhere. */
static bool rows_touch(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const int64_t in_bytes = tl_frame_row_bytes(&band->stage->in), last = count - 1;
    const int64_t margin = tl_divide_up(TL_ROW_SLACK, in_bytes);
    return band->input_stride == in_bytes && y >= margin &&
           y + count + margin <= band->stage->in.height &&
           (uintptr_t)rows[last] - (uintptr_t)rows[0] ==
               (uintptr_t)(last * tl_frame_row_bytes(&band->stage->out));
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    if (band->plane_stride) {
        for (int i = 0; i < count; i++)
            make_planes(band, y + i, rows[i]);
        return;
    }
    const point_tables *tables = band->tables;
    const int together = count > 1 && rows_touch(band, y, count, rows) ? count : 1;
    for (int i = 0; i < count; i += together)
        run_row(band, tl_cpu_input_row(band, y + i), rows[i], together * tables->width);
}

const tl_cpu_kind tl_cpu_point = {.prepare = prepare, .make = make};
