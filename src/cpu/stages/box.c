/* The mean of a square. Integers go through running sums. Floats cannot be taken out of a sum
 * again, so their windows are tails and heads of blocks, as plan/stage.h says. */
#include "cpu/stages/flat_mask.h"
#include "cpu/stages/kinds.h"
#include "cpu/stages/running_sums.h"
#include "cpu/stages/window.h"

typedef struct box_tables {
    tl_method method;
    const tl_filter_kernels *kernels;
    tl_ring ring; /* of sums along x */
    size_t padded_stride, tail_stride;
    size_t padded, workspace, tails, head, excess; /* in scratch */
    int64_t tail_rows;
} box_tables;

static void sum_along_x(tl_cpu_band *band, const uint8_t *const *inputs, uint8_t *const *slots,
                        int count) {
    const box_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const tl_window *window = &stage->window;
    const uint8_t *padded[TL_MAX_RING_GROUP];
    for (int i = 0; i < count; i++) {
        uint8_t *row = band->scratch + tables->padded + (size_t)i * tables->padded_stride;
        uint8_t *middle = row + window->radius_x * tl_pixel_bytes(stage->in.pixel);
        memcpy(middle, inputs[i], (size_t)tl_frame_row_bytes(&stage->in));
        tl_pad_row(middle, stage->in.width, window->radius_x, TL_F32, stage->in.pixel.channels,
                   window->edge, 0);
        padded[i] = row;
    }
    tables->kernels->sum_windows(stage, stage->box.anchor_x % tl_window_side(window->radius_x),
                                 padded, slots, count,
                                 (float *)(band->scratch + tables->workspace));
}

static void start(tl_cpu_band *band) {
    tl_ring_start(band, &((const box_tables *)band->tables)->ring);
}

static float *tail_of(const tl_cpu_band *band, int64_t y) {
    const box_tables *tables = band->tables;
    return (float *)(band->scratch + tables->tails +
                     (size_t)(y % tables->tail_rows) * tables->tail_stride);
}

/* Sums the tails of all rows from y to the end of its block, and leaves the head empty.
 * `window` is that of row y, and its first `length` rows are in the block. */
static void start_block(tl_cpu_band *band, const uint8_t *const *window, int64_t y,
                        int64_t length) {
    const box_tables *tables = band->tables;
    const size_t row_bytes = (size_t)tl_frame_row_bytes(&band->stage->in);
    float *head = (float *)(band->scratch + tables->head);
    float *excess = (float *)(band->scratch + tables->excess);
    const float *before = memset(head, 0, row_bytes);
    memset(excess, 0, row_bytes);
    for (int64_t k = length - 1; k >= 0; k--) {
        float *after = tail_of(band, tl_min(y + k, band->bottom - 1));
        tables->kernels->add_floats((const float *)window[k], before, after, excess,
                                    tl_frame_row_samples(&band->stage->in));
        before = after;
    }
    memset(excess, 0, row_bytes);
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const box_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const int64_t side = tl_window_side(stage->window.radius_y);
    const int64_t phase = (stage->box.anchor_y + y) % side;
    const int64_t samples = tl_frame_row_samples(&stage->in);
    const uint8_t *const *window = tl_ring_window(band, &tables->ring, y, count);
    float *head = (float *)(band->scratch + tables->head);
    float *excess = (float *)(band->scratch + tables->excess);
    const bool is_new = phase == 0 || y == band->top;
    if (is_new)
        start_block(band, window, y, side - phase);
    for (int64_t k = is_new ? side - phase : side - 1; k < side; k++)
        tables->kernels->add_floats((const float *)window[k], head, head, excess, samples);
    const double pixels = (double)tl_window_pixels(&stage->window);
    tables->kernels->mean_floats(tail_of(band, y), head, (float)(1.0 / pixels), rows[0], samples);
    tl_finish_row(band, tables->kernels, y, rows[0]);
}

static tl_status prepare_floats(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    box_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    const int64_t row_bytes = tl_frame_row_bytes(&stage->in);
    const int64_t pad_bytes = 2 * (int64_t)stage->window.radius_x * tl_pixel_bytes(stage->in.pixel);
    tables->method = (tl_method){start, make};
    tables->kernels = tl_filter_kernels_for(setup->isa);
    tables->ring = (tl_ring){.fill = sum_along_x, .group = tables->kernels->window_rows};
    tl_ring_reserve(setup, &tables->ring, row_bytes);
    tables->padded_stride = tl_row_stride(row_bytes + pad_bytes);
    tables->tail_stride = tl_row_stride(row_bytes);
    tables->padded = tl_cpu_reserve(setup, (size_t)tables->ring.group, tables->padded_stride);
    tables->workspace =
        tl_cpu_reserve(setup, 2 * (size_t)tables->ring.group, tables->padded_stride);
    tables->tail_rows = tl_min(tl_window_side(stage->window.radius_y), stage->in.height);
    tables->tails = tl_cpu_reserve(setup, (size_t)tables->tail_rows, tables->tail_stride);
    tables->head = tl_cpu_reserve(setup, (size_t)row_bytes, 1);
    tables->excess = tl_cpu_reserve(setup, (size_t)row_bytes, 1);
    setup->tables = tables;
    setup->method = "float sums in blocks";
    return TL_OK;
}

/* A small box is quicker as a flat mask. */
static tl_status prepare_as_mask(tl_cpu_setup *setup) {
    const int64_t n = tl_window_pixels(&setup->stage->window);
    const tl_stencil mask = {.bias = n / 2, .divisor = n, .is_flat = true, .flat = 1};
    return tl_flat_mask_prepare(setup, &mask);
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    if (stage->in.pixel.sample == TL_F32)
        return prepare_floats(setup);
    if (stage->window.alpha != TL_ALPHA_WEIGHTED)
        TL_TRY(prepare_as_mask(setup));
    return setup->tables ? TL_OK : tl_running_sums_prepare(setup);
}

const tl_cpu_kind tl_cpu_box = {
    .prepare = prepare, .start = tl_start_by_method, .make = tl_make_by_method};
