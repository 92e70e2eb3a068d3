/* TL_STAGE_REMAP: each output row is fill, pixels from one input row, and fill again. */
#include "cpu/point.h"
#include "cpu/stages/kinds.h"
#include "cpu/words.h"
#include "plan/bands.h"

enum { REPEATED_ROWS = 16 };

typedef struct remap_tables {
    int64_t begin, end; /* the output columns that come from inside the input */
    uint8_t fill[TL_MOST_BANDS * TL_F32];
    const tl_pixel_kernels *kernels; /* NULL with an index, or in plain C */
    tl_shuffle shuffle;              /* a reversal, or a copy */
} remap_tables;

/* The first step reads the 16 bytes that end with the first pixel. */
static tl_shuffle plan_reversal(int size) {
    tl_shuffle plan = {0};
    const int bytes = (int)sizeof plan.order, pixels = tl_shuffled_pixels(size);
    for (int i = 0; i < pixels * size; i++)
        plan.order[i] = (uint8_t)(bytes - (i / size + 1) * size + i % size);
    plan.out_step = pixels * size;
    plan.in_step = -plan.out_step;
    return plan;
}

static tl_shuffle plan_copy(void) {
    tl_shuffle plan = {.in_step = sizeof plan.order, .out_step = sizeof plan.order};
    for (size_t i = 0; i < sizeof plan.order; i++)
        plan.order[i] = (uint8_t)i;
    return plan;
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    const tl_remap_axis *x = &stage->remap.x;
    remap_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    tables->end = stage->out.width;
    if (!x->index) {
        const int64_t begin = x->step > 0 ? -x->origin : x->origin - (stage->in.width - 1);
        tables->begin = tl_clamp(begin, 0, stage->out.width);
        tables->end = tl_clamp(begin + stage->in.width, 0, stage->out.width);
    }
    const bool has_bands = stage->out.pixel.channels > TL_MAX_CHANNELS;
    for (int c = 0; c < stage->out.pixel.channels; c++)
        tl_set_word(tables->fill, stage->out.pixel.sample, c,
                    tl_fill_word(stage, stage->remap.fill, c));
    if (!x->index && !has_bands) {
        tables->kernels = tl_pixel_kernels_for(setup->isa, stage->out.width);
        tables->shuffle =
            x->step < 0 ? plan_reversal(tl_pixel_bytes(stage->out.pixel)) : plan_copy();
    }
    setup->tables = tables;
    setup->skips = true;
    if (stage->remap.y.index && stage->out.height > stage->in.height)
        setup->batch_rows = REPEATED_ROWS;
    return TL_OK;
}

/* Doubles what it has filled until that is all. */
static void fill_pixels(uint8_t *out, const uint8_t *pixel, int64_t size, int64_t count) {
    if (count > 0)
        memcpy(out, pixel, (size_t)size);
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(out + done * size, out, (size_t)(tl_min(done, count - done) * size));
}

/* Moves `moved` bytes for each pixel but the last: one move, where its own size would take two. */
static inline void move_each(tl_remap_axis x, const uint8_t *in, uint8_t *out, int64_t begin,
                             int64_t end, int64_t size, size_t moved) {
    for (int64_t i = begin; i < end - 1; i++)
        memcpy(out + i * size, in + tl_remap_source(&x, i) * size, moved);
    memcpy(out + (end - 1) * size, in + tl_remap_source(&x, end - 1) * size, (size_t)size);
}

static void move_pixels(const tl_remap_axis *x, const uint8_t *in, uint8_t *out, int64_t begin,
                        int64_t end, int64_t size) {
    if (size == 1)
        move_each(*x, in, out, begin, end, 1, 1);
    else if (size == 2)
        move_each(*x, in, out, begin, end, 2, 2);
    else if (size == 3)
        move_each(*x, in, out, begin, end, 3, 4);
    else if (size == 4)
        move_each(*x, in, out, begin, end, 4, 4);
    else if (size <= 8)
        move_each(*x, in, out, begin, end, size, 8);
    else if (size <= 16)
        move_each(*x, in, out, begin, end, size, 16);
    else if (size <= 32)
        move_each(*x, in, out, begin, end, size, 32);
    else if (size <= 64)
        move_each(*x, in, out, begin, end, size, 64);
    else
        move_each(*x, in, out, begin, end, size, (size_t)size);
}

/* `count` pixels, forwards or backwards, for the tables' shuffle. */
typedef struct pixel_run {
    const uint8_t *in;
    uint8_t *out;
    int64_t size, step, count;
} pixel_run;

static void move_part(const remap_tables *tables, pixel_run run, int64_t first, int64_t count) {
    const uint8_t *in = run.in + first * run.step;
    uint8_t *out = run.out + first * run.size;
    if (run.step > 0)
        memcpy(out, in, (size_t)(count * run.size));
    else
        tables->kernels->shuffle(&tables->shuffle, in, out, count * run.size);
}

/* The hardware does not foresee a flip's next row, so the kernel asks for it. */
static void move_run(const tl_cpu_band *band, const uint8_t *row, uint8_t *out) {
    const remap_tables *tables = band->tables;
    const tl_remap *remap = &band->stage->remap;
    const int64_t size = tl_pixel_bytes(band->stage->out.pixel),
                  count = tables->end - tables->begin;
    const uint8_t *first = row + tl_remap_source(&remap->x, tables->begin) * size;
    const bool reverses = remap->x.step < 0;
    const pixel_run run = {reverses ? first + size - sizeof tables->shuffle.order : first, out,
                           size, remap->x.step * size, count};
    tl_far_part far = {0, 0};
    if (band->writes_far && !remap->y.index)
        far = tl_far_part_of(out, size, count);
    if (far.count) {
        move_part(tables, run, 0, far.first);
        tables->kernels->shuffle_far(&tables->shuffle, run.in + far.first * run.step,
                                     band->input_stride * remap->y.step, out + far.first * size,
                                     far.count * size);
    }
    const int64_t done = far.count ? far.first + far.count : 0;
    move_part(tables, run, done, count - done);
}

static void make_row(tl_cpu_band *band, int64_t source_y, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const remap_tables *tables = band->tables;
    const tl_remap_axis *x = &stage->remap.x;
    const int64_t size = tl_pixel_bytes(stage->out.pixel), begin = tables->begin, end = tables->end;
    if (source_y < 0 || source_y >= stage->in.height || begin == end) {
        fill_pixels(out, tables->fill, size, stage->out.width);
        return;
    }
    const uint8_t *in = tl_cpu_input_row(band, source_y);
    fill_pixels(out, tables->fill, size, begin);
    if (tables->kernels)
        move_run(band, in, out + begin * size);
    else if (!x->index && x->step > 0)
        memcpy(out + begin * size, in + (x->origin + begin) * size, (size_t)((end - begin) * size));
    else
        move_pixels(x, in, out, begin, end, size);
    fill_pixels(out + end * size, tables->fill, size, stage->out.width - end);
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_remap_axis *axis = &band->stage->remap.y;
    for (int i = 0; i < count; i++) {
        const int64_t source_y = tl_remap_source(axis, y + i);
        if (i > 0 && source_y == tl_remap_source(axis, y + i - 1))
            memcpy(rows[i], rows[i - 1], (size_t)tl_frame_row_bytes(&band->stage->out));
        else
            make_row(band, source_y, rows[i]);
    }
}

const tl_cpu_kind tl_cpu_remap = {.prepare = prepare, .make = make};
