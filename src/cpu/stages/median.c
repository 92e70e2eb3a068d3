/* TL_STAGE_MEDIAN. A ring holds the rows, padded; samples wider than bytes are there as ranks. */
#include "cpu/matched_kernels.h"
#include "cpu/stages/kinds.h"
#include "cpu/stages/window.h"
#include "cpu/words.h"
#include "image/median_networks.h"

typedef struct tables {
    const tl_matched_kernels *kernels;
    size_t rows, ring, ranks, kept, next; /* in scratch */
    size_t slot_bytes;
} tables;

static bool is_small(const tl_stage *stage) {
    return stage->in.pixel.sample == TL_U8 && stage->window.radius_x <= 2;
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    const size_t side = 2 * (size_t)stage->window.radius_x + 1;
    const size_t samples =
        ((size_t)stage->in.width + side) * (size_t)stage->in.pixel.channels + TL_MEDIAN_BLOCK;
    tables *own = tl_arena_allocate(setup->arena, 1, sizeof *own);
    if (!own)
        return TL_ERROR_MEMORY;
    own->kernels = tl_matched_kernels_for(setup->isa);
    own->slot_bytes = samples * (stage->in.pixel.sample == TL_U8 ? 1 : sizeof(uint32_t));
    own->rows = tl_cpu_reserve(setup, side, sizeof(void *));
    setup->held_rows = is_small(stage) ? (int64_t)side + 1 : 1;
    setup->batch_rows = is_small(stage) ? 2 : 1;
    own->ring = tl_cpu_reserve(setup, is_small(stage) ? 2 : side, own->slot_bytes);
    own->kept =
        tl_cpu_reserve(setup, is_small(stage) && side == 5 ? samples / TL_MEDIAN_VECTOR + 1 : 0,
                       sizeof(tl_median_rows));
    own->ranks = tl_cpu_reserve(setup, 1, own->slot_bytes);
    own->next = tl_cpu_reserve(setup, 1, sizeof(int64_t));
    setup->tables = own;
    return TL_OK;
}

static void start(tl_cpu_band *band) {
    *(int64_t *)(band->scratch + ((const tables *)band->tables)->next) =
        is_small(band->stage) ? -1 : band->input_top;
}

static void fill_slot(const tl_stage *stage, const uint8_t *row, uint8_t *slot) {
    const tl_sample sample = stage->in.pixel.sample;
    const int64_t channels = stage->in.pixel.channels, radius = stage->window.radius_x;
    const int64_t samples = stage->in.width * channels;
    const int rank_bytes = sample == TL_U8 ? 1 : sizeof(uint32_t);
    uint8_t *first = slot + radius * channels * rank_bytes;
    if (sample == TL_U8)
        memcpy(first, row, (size_t)samples);
    for (int64_t i = 0; sample != TL_U8 && i < samples; i++) {
        const uint32_t word = tl_word_at(row, sample, i);
        ((uint32_t *)first)[i] = sample == TL_F32 ? TL_RANK_OF_FLOAT(word) : word;
    }
    tl_pad_row(first, stage->in.width, radius, rank_bytes, (int)channels, TL_EDGE_CLAMP, 0);
}

/* Huang's: the window's histogram slides along the row, and its median moves only a little. */
static void slide_histogram(const tl_stage *stage, const uint8_t *const *rows, int channel,
                            uint8_t *out) {
    const int64_t channels = stage->in.pixel.channels;
    const int32_t side = 2 * stage->window.radius_x + 1, half = side * side / 2;
    int32_t counts[TL_LEVELS] = {0}, below = 0, median = 0;
    for (int64_t x = 1 - side; x < stage->in.width; x++) {
        for (int32_t j = 0; j < side; j++) {
            const uint8_t level = rows[j][(x + side - 1) * channels + channel];
            counts[level]++, below += level < median;
        }
        if (x < 0)
            continue;
        while (below > half)
            below -= counts[--median];
        while (below + counts[median] <= half)
            below += counts[median++];
        out[x * channels + channel] = (uint8_t)median;
        for (int32_t j = 0; j < side; j++) {
            const uint8_t level = rows[j][x * channels + channel];
            counts[level]--, below -= level < median;
        }
    }
}

static void make_row(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const tables *own = band->tables;
    const tl_pixel pixel = stage->in.pixel;
    const int32_t radius = stage->window.radius_x, side = 2 * radius + 1;
    const int64_t last = stage->in.height - 1, samples = stage->in.width * pixel.channels;
    uint8_t *ring = band->scratch + own->ring;
    void *pointers = band->scratch + own->rows;
    for (int64_t *next = (int64_t *)(band->scratch + own->next); *next <= tl_min(y + radius, last);
         ++*next)
        fill_slot(stage, tl_cpu_input_row(band, *next),
                  ring + (size_t)(*next % side) * own->slot_bytes);
    for (int32_t j = 0; j < side; j++) {
        const void *slot =
            ring + (size_t)(tl_clamp(y + j - radius, 0, last) % side) * own->slot_bytes;
        memcpy((uint8_t *)pointers + (size_t)j * sizeof slot, (const void *)&slot, sizeof slot);
    }
    if (pixel.sample != TL_U8) {
        uint32_t *ranks = (uint32_t *)(band->scratch + own->ranks);
        own->kernels->median_of_ranks(radius, pixel.channels, 8 * (int)pixel.sample,
                                      (const uint32_t *const *)pointers, ranks, samples);
        for (int64_t i = 0; i < samples; i++)
            tl_set_word(out, pixel.sample, i,
                        pixel.sample == TL_F32 ? TL_FLOAT_OF_RANK(ranks[i]) : ranks[i]);
    } else {
        for (int c = 0; c < pixel.channels; c++)
            slide_histogram(stage, (const uint8_t *const *)pointers, c, out);
    }
}

static void make_small(tl_cpu_band *band, int64_t y, int count, uint8_t *const *out) {
    const tl_stage *stage = band->stage;
    const tables *own = band->tables;
    const int32_t radius = stage->window.radius_x, channels = stage->in.pixel.channels;
    const int64_t samples = tl_frame_row_bytes(&stage->out);
    const int64_t last = tl_min(y + count + radius, stage->in.height) - 1;
    uint8_t *lower = count > 1 ? out[1] : band->scratch + own->ranks;
    const uint8_t *rows[6];
    for (int32_t j = 0; j < (radius == 1 ? 4 : 6); j++)
        rows[j] = tl_cpu_input_row(band, tl_clamp(y + j - radius, 0, last));
    if (radius == 1) {
        own->kernels->median_3x3(channels, rows, out[0], lower, samples,
                                 tl_cpu_read_ahead(band, count, 1));
        return;
    }
    int64_t *next = (int64_t *)(band->scratch + own->next);
    uint8_t *fifth = band->scratch + own->ring, *sixth = fifth + own->slot_bytes;
    /* Unless the last call left off here, two rounds first fill what is kept. */
    for (int32_t j = *next == y ? 4 : 0; j <= 4; j += 2) {
        fill_slot(stage, rows[j], fifth);
        fill_slot(stage, rows[j + 1], sixth);
        own->kernels->median_5x5(channels, fifth, sixth,
                                 (tl_median_rows *)(band->scratch + own->kept), out[0], lower,
                                 samples, tl_cpu_read_ahead(band, count, 1));
    }
    *next = y + 2;
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    if (is_small(band->stage))
        make_small(band, y, count, rows);
    else
        make_row(band, y, rows[0]);
}

const tl_cpu_kind tl_cpu_median = {.prepare = prepare, .start = start, .make = make};
