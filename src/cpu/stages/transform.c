/* TL_STAGE_TRANSFORM and TL_STAGE_GATHER, which may read anywhere. */
#include "cpu/matched_kernels.h"
#include "cpu/stages/kinds.h"
#include "cpu/words.h"
#include "plan/bands.h"

#include <string.h>

static tl_status prepare(tl_cpu_setup *setup) {
    setup->tables = tl_matched_kernels_for(setup->isa);
    setup->skips = setup->wants_whole = true;
    return TL_OK;
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_matched_kernels *kernels = band->tables;
    for (int i = 0; i < count; i++)
        kernels->transform(band->stage, band->whole, y + i, rows[i]);
}

const tl_cpu_kind tl_cpu_transform = {.prepare = prepare, .make = make};

/* Neighbours that stay so go as one run. */
static void gather_row(const tl_stage *stage, const uint8_t *in, uint8_t *out) {
    const int32_t *columns = stage->remap.x.index;
    const tl_pixel pixel = stage->in.pixel;
    const int64_t bytes = tl_pixel_bytes(pixel);
    for (int64_t x = 0, end; x < stage->out.width; x = end) {
        end = x + 1;
        if (!in || columns[x] < 0) {
            for (int c = 0; c < pixel.channels; c++)
                tl_set_word(out + x * bytes, pixel.sample, c,
                            tl_fill_word(stage, stage->remap.fill, c));
            continue;
        }
        while (end < stage->out.width && columns[end] == columns[end - 1] + 1)
            end++;
        memcpy(out + x * bytes, in + columns[x] * bytes, (size_t)((end - x) * bytes));
    }
}

static void gather(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    for (int i = 0; i < count; i++) {
        const int32_t row = band->stage->remap.y.index[y + i];
        gather_row(band->stage, row < 0 ? NULL : tl_view_row(band->whole, row, 0), rows[i]);
    }
}

const tl_cpu_kind tl_cpu_gather = {.prepare = prepare, .make = gather};
