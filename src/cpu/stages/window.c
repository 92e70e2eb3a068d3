#include "cpu/stages/window.h"

/* Both ends grow a pixel at a time, so that a pad longer than the row reads the pads so far. */
INLINE void pad_pixels(uint8_t *row, int64_t width, int64_t radius, tl_edge edge,
                       const uint8_t *zero, int64_t bytes) {
    uint8_t *const first = row, *const last = row + (width - 1) * bytes;
    const uint8_t *left = zero, *right = zero;
    if (edge == TL_EDGE_MIRROR || edge == TL_EDGE_CLAMP)
        left = first, right = last;
    else if (edge == TL_EDGE_WRAP)
        left = last, right = first;
    const int64_t step = edge == TL_EDGE_MIRROR ? bytes : edge == TL_EDGE_WRAP ? -bytes : 0;
    for (int64_t i = 0; i < radius; i++) {
        memcpy(first - (i + 1) * bytes, left + i * step, (size_t)bytes);
        memcpy(last + (i + 1) * bytes, right - i * step, (size_t)bytes);
    }
}

void tl_pad_row(void *row, int64_t width, int64_t radius, int sample_bytes, int channels,
                tl_edge edge, uint32_t zero) {
    _Alignas(uint64_t) uint8_t pixel[TL_MOST_BANDS * sizeof(uint32_t)] = {0};
    for (int c = 0; zero && c < channels; c++)
        tl_set_word(pixel, (tl_sample)sample_bytes, c, zero);
    const int bytes = sample_bytes * channels;
    switch (bytes) { /* a constant size makes each copy a move or two */
    case 1: pad_pixels(row, width, radius, edge, pixel, 1); break;
    case 2: pad_pixels(row, width, radius, edge, pixel, 2); break;
    case 3: pad_pixels(row, width, radius, edge, pixel, 3); break;
    case 4: pad_pixels(row, width, radius, edge, pixel, 4); break;
    case 6: pad_pixels(row, width, radius, edge, pixel, 6); break;
    case 8: pad_pixels(row, width, radius, edge, pixel, 8); break;
    case 12: pad_pixels(row, width, radius, edge, pixel, 12); break;
    case 16: pad_pixels(row, width, radius, edge, pixel, 16); break;
    case 24: pad_pixels(row, width, radius, edge, pixel, 24); break;
    default: pad_pixels(row, width, radius, edge, pixel, bytes);
    }
}

void tl_hold_rows(tl_cpu_setup *setup, int64_t rows) {
    const tl_stage *stage = setup->stage;
    const bool reads_middle = stage->window.alpha == TL_ALPHA_KEPT ||
                              (stage->kind == TL_STAGE_SEPARABLE && stage->separable.sharpens);
    if (reads_middle)
        rows += stage->window.radius_y + setup->batch_rows;
    setup->held_rows = tl_min(rows, stage->in.height);
    setup->wants_whole = tl_stage_needs_whole_input(stage);
}

static void clear_pixels(const tl_stage *stage, uint8_t *row, int64_t first, int64_t count) {
    const tl_pixel pixel = stage->in.pixel;
    uint8_t *const start = row + first * tl_pixel_bytes(pixel);
    if (!stage->window.zero)
        memset(start, 0, (size_t)(count * tl_pixel_bytes(pixel)));
    for (int64_t i = 0; stage->window.zero && i < count * pixel.channels; i++)
        tl_set_word(start, pixel.sample, i, stage->window.zero);
}

void tl_finish_row(tl_cpu_band *band, const tl_filter_kernels *kernels, int64_t y, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const tl_window *window = &stage->window;
    const int64_t width = stage->in.width;
    if (window->edge == TL_EDGE_BLANK) {
        const bool fits = y >= window->radius_y && y < stage->in.height - window->radius_y;
        const int64_t margin = fits ? tl_min(window->radius_x, width) : width;
        clear_pixels(stage, out, 0, margin);
        clear_pixels(stage, out, width - margin, margin);
    }
    if (window->alpha == TL_ALPHA_KEPT)
        kernels->copy_alpha(tl_cpu_input_row(band, y), stage->in.pixel, out, width);
}

static bool reads_zero_rows(const tl_stage *stage) {
    return tl_edge_index(-1, 1, stage->window.edge) < 0;
}

size_t tl_reserve_zero_row(tl_cpu_setup *setup) {
    return tl_cpu_reserve(setup, (size_t)tl_frame_row_bytes(&setup->stage->in), 1);
}

void tl_clear_zero_row(tl_cpu_band *band, size_t zero_row) {
    clear_pixels(band->stage, band->scratch + zero_row, 0, band->stage->in.width);
}

static int32_t row_index(const tl_stage *stage, int64_t y) {
    return tl_edge_index((int32_t)y, (int32_t)stage->in.height, stage->window.edge);
}

const uint8_t *tl_edge_row(tl_cpu_band *band, size_t zero_row, int64_t y) {
    const int32_t index = row_index(band->stage, y);
    return index < 0 ? band->scratch + zero_row : tl_cpu_input_row(band, index);
}

void tl_start_by_method(tl_cpu_band *band) {
    ((const tl_method *)band->tables)->start(band);
}

void tl_make_by_method(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    ((const tl_method *)band->tables)->make(band, y, count, rows);
}

static bool wraps(const tl_stage *stage) {
    return stage->window.edge == TL_EDGE_WRAP && stage->window.radius_y > 0;
}

/* A ring holds a run of the image's rows, and the rows outside point into that. Only a wrapping
 * window reaches rows far away: unless they all fit, the run then goes on past the image. */
static bool runs_past_image(const tl_stage *stage, const tl_ring *ring) {
    return wraps(stage) && ring->count < stage->in.height;
}

static uint8_t *slot_of(const tl_cpu_band *band, const tl_ring *ring, int64_t index) {
    return band->scratch + ring->slots + (size_t)index * ring->stride;
}

static int64_t index_of(const tl_ring *ring, int64_t y) {
    return (y + ring->count) % ring->count;
}

void tl_ring_reserve(tl_cpu_setup *setup, tl_ring *ring, int64_t slot_bytes) {
    const tl_stage *stage = setup->stage;
    const int64_t span = 2 * (int64_t)stage->window.radius_y + setup->batch_rows;
    const bool has_zero_row = reads_zero_rows(stage);
    ring->count = tl_min(span + ring->group - 1, stage->in.height);
    ring->stride = tl_row_stride(slot_bytes);
    ring->slots = tl_cpu_reserve(setup, (size_t)ring->count + has_zero_row, ring->stride);
    ring->pointers = tl_cpu_reserve(setup, (size_t)span, sizeof(uint8_t *));
    ring->next = tl_cpu_reserve(setup, 1, sizeof(int64_t));
    ring->zero_row = has_zero_row ? tl_reserve_zero_row(setup) : 0;
    tl_hold_rows(setup, ring->group);
}

void tl_ring_start(tl_cpu_band *band, const tl_ring *ring) {
    const tl_stage *stage = band->stage;
    int64_t *next = (int64_t *)(band->scratch + ring->next);
    *next = band->top - stage->window.radius_y;
    if (!runs_past_image(stage, ring))
        *next = wraps(stage) ? 0 : tl_max(*next, 0);
    if (reads_zero_rows(stage)) {
        const uint8_t *zeros = band->scratch + ring->zero_row;
        uint8_t *slot = slot_of(band, ring, ring->count);
        tl_clear_zero_row(band, ring->zero_row);
        ring->fill(band, &zeros, &slot, 1);
    }
}

/* Fills the slots of the rows before `end`, and perhaps of the rest of their group. */
static void fill_up_to(tl_cpu_band *band, const tl_ring *ring, int64_t end) {
    const tl_stage *stage = band->stage;
    int64_t *next = (int64_t *)(band->scratch + ring->next);
    int64_t limit = band->bottom + stage->window.radius_y;
    if (!runs_past_image(stage, ring)) {
        if (wraps(stage))
            end = limit = stage->in.height;
        limit = tl_min(limit, stage->in.height);
    }
    while (*next < tl_min(end, limit)) {
        const uint8_t *inputs[TL_MAX_RING_GROUP];
        uint8_t *slots[TL_MAX_RING_GROUP];
        const int count = (int)tl_min(ring->group, limit - *next);
        for (int i = 0; i < count; i++, ++*next) {
            inputs[i] = tl_cpu_input_row(band, row_index(stage, *next));
            slots[i] = slot_of(band, ring, index_of(ring, *next));
        }
        ring->fill(band, inputs, slots, count);
    }
}

const uint8_t *const *tl_ring_window(tl_cpu_band *band, const tl_ring *ring, int64_t y, int count) {
    const tl_stage *stage = band->stage;
    const int64_t first = y - stage->window.radius_y, end = y + count + stage->window.radius_y;
    fill_up_to(band, ring, end);
    const uint8_t **pointers = (const uint8_t **)(band->scratch + ring->pointers);
    const bool runs_past = runs_past_image(stage, ring);
    for (int64_t row = first; row < end; row++) {
        const int64_t held = runs_past ? row : row_index(stage, row);
        const bool is_zero = !runs_past && held < 0;
        pointers[row - first] = slot_of(band, ring, is_zero ? ring->count : index_of(ring, held));
    }
    return pointers;
}
