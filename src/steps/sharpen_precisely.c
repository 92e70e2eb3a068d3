#include "steps/sharpen_precisely.h"

#include <stdlib.h>

enum { ROWS_A_TASK = 16 };

typedef struct sharpening {
    tl_gaussian gaussian;
    int radius;
    bool keeps_alpha;
    double weights[];
} sharpening;

typedef struct slice_work {
    const sharpening *mask;
    const tl_view *from;
    uint8_t *result;
} slice_work;

static double sample_at(const uint8_t *row, tl_sample sample, int64_t index) {
    return sample == TL_U16 ? (double)((const uint16_t *)row)[index]
                            : (double)((const float *)row)[index];
}

static void blur_down(const slice_work *work, int64_t y, double *sums) {
    const sharpening *mask = work->mask;
    const tl_view *from = work->from;
    const int64_t samples = from->width * from->pixel.channels;
    memset(sums, 0, (size_t)samples * sizeof *sums);
    for (int d = -mask->radius; d <= mask->radius; d++) {
        const int32_t v = tl_edge_index((int32_t)y + d, (int32_t)from->height, mask->gaussian.edge);
        for (int64_t i = 0; v >= 0 && i < samples; i++)
            sums[i] +=
                mask->weights[abs(d)] * sample_at(tl_view_row(from, v, 0), from->pixel.sample, i);
    }
}

static double sharpened(const slice_work *work, const double *sums, int64_t x, int64_t y, int c) {
    const sharpening *mask = work->mask;
    const tl_view *from = work->from;
    const int channels = from->pixel.channels;
    const double value = sample_at(tl_view_row(from, y, 0), from->pixel.sample, x * channels + c);
    if (mask->keeps_alpha && c == channels - 1)
        return value;
    const int64_t margin = tl_min(tl_min(x, from->width - 1 - x), tl_min(y, from->height - 1 - y));
    if (mask->gaussian.edge == TL_EDGE_BLANK && margin < mask->radius)
        return 0;
    double blurred = 0;
    for (int d = -mask->radius; d <= mask->radius; d++) {
        const int64_t u = tl_edge_index((int32_t)x + d, (int32_t)from->width, mask->gaussian.edge);
        blurred += u >= 0 ? mask->weights[abs(d)] * sums[u * channels + c] : 0;
    }
    const double detail = value - blurred;
    return fabs(detail) < mask->gaussian.threshold ? value : value + mask->gaussian.amount * detail;
}

static tl_status sharpen_rows(void *argument, size_t task) {
    const slice_work *work = argument;
    const tl_view *from = work->from;
    const int channels = from->pixel.channels;
    const int64_t top = (int64_t)task * ROWS_A_TASK, samples = from->width * channels;
    double *sums = tl_allocate((size_t)samples, sizeof *sums);
    if (!sums)
        return TL_ERROR_MEMORY;
    for (int64_t y = top; y < tl_min(top + ROWS_A_TASK, from->height); y++) {
        uint8_t *row = work->result + y * tl_view_row_bytes(from);
        blur_down(work, y, sums);
        for (int64_t i = 0; i < samples; i++) {
            const float value = (float)sharpened(work, sums, i / channels, y, (int)(i % channels));
            const uint32_t word = tl_store(value, from->pixel.sample);
            memcpy(row + i * from->pixel.sample, &word, from->pixel.sample);
        }
    }
    tl_free(sums);
    return TL_OK;
}

static tl_status sharpen_slice(const void *state, const tl_view *whole, tl_pool *pool,
                               tl_monitor *monitor, void *found) {
    slice_work work = {state, whole, found};
    return tl_parallel(pool, monitor, (size_t)tl_divide_up(whole->height, ROWS_A_TASK),
                       sharpen_rows, &work);
}

static void copy_row(const void *state, const tl_view *whole, const void *found, int64_t y,
                     uint8_t *row) {
    (void)state;
    const int64_t bytes = tl_view_row_bytes(whole);
    memcpy(row, (const uint8_t *)found + y * bytes, (size_t)bytes);
}

tl_status tl_add_precise_sharpening(tl_builder *builder, const tl_gaussian *gaussian,
                                    const double *weights, int radius, tl_alpha_rule alpha) {
    const size_t weight_bytes = ((size_t)radius + 1) * sizeof *weights;
    sharpening *mask = tl_builder_table(builder, 1, sizeof *mask + weight_bytes);
    if (!mask)
        return TL_ERROR_MEMORY;
    *mask = (sharpening){*gaussian, radius, alpha == TL_ALPHA_KEPT};
    memcpy(mask->weights, weights, weight_bytes);
    const tl_frame frame = builder->frame;
    const size_t bytes = (size_t)(frame.width * frame.height * tl_pixel_bytes(frame.pixel));
    tl_add_stage(builder, (tl_stage){.kind = TL_STAGE_SURVEY,
                                     .survey = {sharpen_slice, copy_row, bytes, mask}});
    return TL_OK;
}
