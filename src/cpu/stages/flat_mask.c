/* Each column's sum slides down the image, and a few of those are added along the row. */
#include "cpu/stages/flat_mask.h"

#include "cpu/stages/window.h"

/* The cost grows with the mask's width. Finishing lags by more than half of the widest. */
enum { WIDEST = 31, LAG_SAMPLES = TL_WHOLE_ROUND_BYTES };

typedef struct flat_tables {
    tl_method method;
    const tl_filter_kernels *kernels;
    tl_flat_mask mask;
    size_t columns, zero_row; /* in scratch; the first is aligned, and has its pad before it */
} flat_tables;

static uint16_t *columns_of(const tl_cpu_band *band) {
    return (uint16_t *)(band->scratch + ((const flat_tables *)band->tables)->columns);
}

/* Sums all rows of the first window but its last. */
static void start(tl_cpu_band *band) {
    const flat_tables *tables = band->tables;
    const int64_t radius = band->stage->window.radius_y;
    const int64_t samples = tl_frame_row_samples(&band->stage->in);
    memset(columns_of(band), 0, (size_t)samples * sizeof(uint16_t));
    tl_clear_zero_row(band, tables->zero_row);
    for (int64_t y = band->top - radius; y < band->top + radius; y++)
        tables->kernels->slide_bytes(tl_edge_row(band, tables->zero_row, y),
                                     band->scratch + tables->zero_row, columns_of(band), samples);
}

/* Sliding and finishing take turns in strips, so that reading and writing memory overlap. A wrapped
 * pad needs the row's other end, and so has the row for a strip. */
static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    (void)count;
    const flat_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const tl_window *window = &stage->window;
    const int channels = stage->in.pixel.channels;
    const uint8_t *entering = tl_edge_row(band, tables->zero_row, y + window->radius_y);
    const uint8_t *leaving = y > band->top
                                 ? tl_edge_row(band, tables->zero_row, y - window->radius_y - 1)
                                 : band->scratch + tables->zero_row;
    const uint8_t *middle = tl_cpu_input_row(band, y);
    const int64_t samples = tl_frame_row_samples(&stage->in);
    const int64_t strip = window->edge == TL_EDGE_WRAP ? samples : TL_STRIP_SAMPLES;
    uint16_t *columns = columns_of(band);
    for (int64_t slid = 0, done = 0; done < samples;) {
        const int64_t length = tl_min(strip, samples - slid);
        tables->kernels->slide_bytes(entering + slid, leaving + slid, columns + slid, length);
        slid += length;
        if (done == 0 || slid == samples)
            tl_pad_row(columns, stage->in.width, window->radius_x, TL_U16, channels, window->edge,
                       0);
        const int64_t ready = slid == samples ? samples : slid - LAG_SAMPLES;
        tables->kernels->finish_flat(
            &tables->mask, columns + done - (int64_t)window->radius_x * channels, middle + done,
            tl_cpu_read_ahead(band, length, samples), rows[0] + done, ready - done);
        done = ready;
    }
    tl_finish_row(band, tables->kernels, y, rows[0]);
}

/* False if its sums do not fit. */
static bool plan_mask(const tl_stage *stage, const tl_stencil *mask, tl_flat_mask *plan) {
    const int64_t ring = (int64_t)mask->flat * (tl_window_pixels(&stage->window) - 1) * UINT8_MAX;
    const int64_t centre = ((int64_t)mask->flat + mask->middle) * UINT8_MAX;
    const int64_t lowest = mask->bias + tl_min(ring, 0) + tl_min(centre, 0);
    const int64_t highest = mask->bias + tl_max(ring, 0) + tl_max(centre, 0);
    if (tl_max(highest, 0) - tl_min(lowest, 0) >= UINT16_MAX)
        return false;
    *plan =
        (tl_flat_mask){.kind = TL_FLAT_ANY,
                       .side = (int)tl_window_side(stage->window.radius_x),
                       .channels = stage->in.pixel.channels,
                       .flat = (uint16_t)mask->flat,
                       .middle = (uint16_t)mask->middle,
                       .bias = (uint16_t)mask->bias,
                       .quotient = tl_quotient_for(mask->bias, mask->divisor, lowest, 16, TL_U8)};
    if (mask->divisor == 1 && lowest >= INT16_MIN && highest <= INT16_MAX)
        plan->kind = TL_FLAT_UNDIVIDED;
    else if (mask->flat == 1 && mask->middle == 0 && lowest >= 0 && mask->divisor > 1)
        plan->kind = TL_FLAT_MEAN;
    return true;
}

tl_status tl_flat_mask_prepare(tl_cpu_setup *setup, const tl_stencil *mask) {
    const tl_stage *stage = setup->stage;
    const tl_window *window = &stage->window;
    flat_tables made = {.method = {start, make}, .kernels = tl_filter_kernels_for(setup->isa)};
    if (!mask->is_flat || stage->in.pixel.sample != TL_U8 || window->zero ||
        tl_window_side(window->radius_x) > WIDEST || !made.kernels->slide_bytes ||
        !plan_mask(stage, mask, &made.mask))
        return TL_OK;
    const size_t pad =
        (size_t)tl_round_up(2 * (int64_t)window->radius_x * made.mask.channels, TL_ALIGNMENT);
    made.columns =
        pad +
        tl_cpu_reserve(
            setup, 2 * (pad + (size_t)tl_frame_row_samples(&stage->in) + TL_WHOLE_ROUND_BYTES), 1);
    made.zero_row = tl_reserve_zero_row(setup);
    tl_hold_rows(setup, tl_window_side(window->radius_y) + 1);
    setup->method = "16-bit sums that slide down the columns";
    setup->tables = tl_arena_duplicate(setup->arena, &made, sizeof made);
    return setup->tables ? TL_OK : TL_ERROR_MEMORY;
}
