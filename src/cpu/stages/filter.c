/* TL_STAGE_FILTER: brings the kernels their taps. */
#include "cpu/matched_kernels.h"
#include "cpu/stages/kinds.h"

#include <string.h>

typedef struct tables {
    const tl_matched_kernels *kernels;
    size_t taps, padded, ring, next; /* in scratch */
    size_t slot_bytes;
} tables;

static int64_t side_of(int32_t radius) {
    return 2 * (int64_t)radius + 1;
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    const int64_t columns = side_of(stage->window.radius_x), rows = side_of(stage->window.radius_y);
    const size_t samples = (size_t)((stage->in.width + columns) * stage->in.pixel.channels);
    const bool has_ring = stage->filter.rule == TL_OUTER_PRODUCT;
    tables *own = tl_arena_allocate(setup->arena, 1, sizeof *own);
    if (!own)
        return TL_ERROR_MEMORY;
    own->kernels = tl_matched_kernels_for(setup->isa);
    own->taps = tl_cpu_reserve(setup, (size_t)(has_ring ? rows : rows * columns), sizeof(void *));
    own->padded = tl_cpu_reserve(setup, samples, 1);
    own->slot_bytes = (samples + TL_OUTER_BLOCK) * sizeof(float);
    own->ring = tl_cpu_reserve(setup, has_ring ? (size_t)rows : 0, own->slot_bytes);
    own->next = tl_cpu_reserve(setup, 1, sizeof(int64_t));
    setup->held_rows = has_ring ? 1 : rows;
    setup->tables = own;
    return TL_OK;
}

static const uint8_t *padded_row(tl_cpu_band *band, int64_t y) {
    const tl_stage *stage = band->stage;
    const int32_t radius = stage->window.radius_x, width = (int32_t)stage->in.width;
    const int64_t channels = stage->in.pixel.channels;
    uint8_t *padded = band->scratch + ((const tables *)band->tables)->padded;
    const uint8_t *row = tl_cpu_input_row(band, y);
    memcpy(padded + radius * channels, row, (size_t)(width * channels));
    for (int32_t i = 0; i < 2 * radius; i++) {
        const int32_t x = i < radius ? i - radius : width + i - radius;
        const int32_t inside = stage->filter.rule == TL_OUTER_PRODUCT
                                   ? tl_reflected(x, width)
                                   : tl_edge_index(x, width, TL_EDGE_CLAMP);
        memcpy(padded + (x + radius) * channels, row + inside * channels, (size_t)channels);
    }
    return padded;
}

static void start(tl_cpu_band *band) {
    *(int64_t *)(band->scratch + ((const tables *)band->tables)->next) = band->input_top;
}

static void make_outer_product(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const tables *own = band->tables;
    const int32_t radius = stage->window.radius_y, height = (int32_t)stage->in.height;
    const int64_t samples =
        (stage->in.width + 2 * (int64_t)stage->window.radius_x) * stage->in.pixel.channels;
    const float **rows = (const float **)(band->scratch + own->taps);
    uint8_t *ring = band->scratch + own->ring;
    for (int64_t *next = (int64_t *)(band->scratch + own->next);
         *next <= tl_min(y + radius, height - 1); ++*next) {
        float *slot = (float *)(ring + (size_t)(*next % side_of(radius)) * own->slot_bytes);
        own->kernels->to_floats(padded_row(band, *next), slot, samples);
        memset(slot + samples, 0, TL_OUTER_BLOCK * sizeof *slot); /* denormals would be slow */
    }
    for (int32_t j = -radius; j <= radius; j++) {
        const int64_t slot = tl_reflected((int32_t)y + j, height) % side_of(radius);
        rows[j + radius] = (const float *)(ring + (size_t)slot * own->slot_bytes);
    }
    own->kernels->outer_product(stage, rows, out);
}

/* A row of a horizontal box is padded. Sharpness reads past its ends, whose pixels it then keeps.
 */
static void make_from_taps(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const tables *own = band->tables;
    const tl_window *window = &stage->window;
    const int64_t channels = stage->in.pixel.channels, samples = stage->in.width * channels;
    const uint8_t **taps = (const uint8_t **)(band->scratch + own->taps), **tap = taps;
    for (int64_t j = -window->radius_y; j <= window->radius_y; j++) {
        const uint8_t *row = window->radius_y
                                 ? tl_cpu_input_row(band, tl_clamp(y + j, 0, stage->in.height - 1))
                                 : padded_row(band, y) + window->radius_x * channels;
        for (int64_t i = -window->radius_x; i <= window->radius_x; i++)
            *tap++ = row + i * channels;
    }
    own->kernels->filter(stage, taps, out, samples);
    if (stage->filter.rule != TL_SHARPNESS)
        return;
    const uint8_t *in = taps[4];
    memcpy(out, in, (size_t)(y == 0 || y == stage->in.height - 1 ? samples : channels));
    memcpy(out + samples - channels, in + samples - channels, (size_t)channels);
    for (int64_t i = channels - 1; window->alpha == TL_ALPHA_KEPT && i < samples; i += channels)
        out[i] = in[i];
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    for (int i = 0; i < count; i++)
        (band->stage->filter.rule == TL_OUTER_PRODUCT ? make_outer_product
                                                      : make_from_taps)(band, y + i, rows[i]);
}

const tl_cpu_kind tl_cpu_filter = {.prepare = prepare, .start = start, .make = make};
