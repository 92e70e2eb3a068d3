#include "steps/wide_gaussian.h"

#include "plan/weights.h"

#include <stdlib.h>

enum { LEAST_STEP = 4, LEAST_SIDE = 32 }; /* a thinner image would be smaller than its tables */

/* The coarse grid aliases by 2 exp(-(pi sigma / step)^2 / 2) of the range, and each bell is cut at
 * `reach` of its own sigmas. Together they cost under a fifth of a level. */
typedef struct precision {
    double sigma_a_step, reach;
} precision;

static precision precision_of(tl_sample sample) {
    return sample == TL_U8 ? (precision){1.35, 4} : (precision){1.75, 5.2};
}

/* Coarse sample j lies at pixel j * step - margin. */
typedef struct grid {
    int64_t step, radius, margin;
    tl_edge edge;
    const double *bell; /* at distances up to the radius; both sides sum to 1 */
} grid;

typedef struct table {
    tl_axis axis;
    int32_t *first, *count;
    float *weights;
} table;

bool tl_is_wide_gaussian(const tl_builder *builder, const tl_gaussian *gaussian) {
    const tl_frame frame = builder->frame;
    return !gaussian->sharpens && frame.pixel.sample != TL_F32 &&
           gaussian->sigma >= LEAST_STEP * precision_of(frame.pixel.sample).sigma_a_step &&
           gaussian->edge != TL_EDGE_WRAP && gaussian->edge != TL_EDGE_BLANK &&
           tl_min(frame.width, frame.height) >= LEAST_SIDE;
}

static int64_t coarse_count(const grid *coarse, int64_t side) {
    return (side - 1 + coarse->radius + coarse->margin) / coarse->step + 1;
}

static table start_table(tl_builder *builder, int64_t outputs) {
    int32_t *first = tl_builder_table(builder, (size_t)outputs, sizeof *first);
    int32_t *count = tl_builder_table(builder, (size_t)outputs, sizeof *count);
    return (table){{.first = first, .count = count, .origin.serial = tl_new_axis_serial()},
                   first,
                   count,
                   NULL};
}

static bool add_weights(tl_builder *builder, int64_t outputs, table *made) {
    for (int64_t i = 0; i < outputs; i++)
        made->axis.taps = (int32_t)tl_max(made->axis.taps, made->count[i]);
    made->axis.real = made->weights =
        tl_builder_table(builder, (size_t)outputs * (size_t)made->axis.taps, sizeof(float));
    return made->weights != NULL;
}

static int32_t pixel_at(const grid *coarse, int64_t j, int64_t distance, int64_t side) {
    return tl_edge_index((int32_t)(j * coarse->step - coarse->margin + distance), (int32_t)side,
                         coarse->edge);
}

/* A span beyond a mirrored edge reaches further in than the next. Since no end may move back, such
 * spans are widened. */
static void find_shrinking_spans(const grid *coarse, int64_t side, table *made) {
    const int64_t outputs = coarse_count(coarse, side);
    for (int64_t j = 0, end = 1; j < outputs; j++) {
        int64_t first = side - 1;
        for (int64_t distance = -coarse->radius; distance <= coarse->radius; distance++) {
            const int32_t pixel = pixel_at(coarse, j, distance, side);
            first = pixel < 0 ? first : tl_min(first, pixel);
            end = tl_max(end, pixel + 1);
        }
        made->first[j] = (int32_t)tl_min(first, end - 1);
        made->count[j] = (int32_t)end;
    }
    for (int64_t j = outputs - 1; j >= 0; j--) {
        made->first[j] =
            (int32_t)tl_min(made->first[j], j + 1 < outputs ? made->first[j + 1] : side);
        made->count[j] -= made->first[j];
    }
}

static bool make_shrinking(tl_builder *builder, const grid *coarse, int64_t side, tl_axis *axis) {
    const int64_t outputs = coarse_count(coarse, side);
    table made = start_table(builder, outputs);
    if (!made.first || !made.count)
        return false;
    find_shrinking_spans(coarse, side, &made);
    double *sums = add_weights(builder, outputs, &made)
                       ? tl_builder_table(builder, (size_t)made.axis.taps, sizeof *sums)
                       : NULL;
    for (int64_t j = 0; sums && j < outputs; j++) {
        for (int64_t distance = -coarse->radius; distance <= coarse->radius; distance++) {
            const int32_t pixel = pixel_at(coarse, j, distance, side);
            if (pixel >= 0)
                sums[pixel - made.first[j]] += coarse->bell[llabs(distance)];
        }
        for (int32_t tap = 0; tap < made.count[j]; sums[tap++] = 0)
            made.weights[j * made.axis.taps + tap] = (float)sums[tap];
    }
    *axis = made.axis;
    return sums != NULL;
}

static bool make_enlarging(tl_builder *builder, const grid *coarse, int64_t side, tl_axis *axis) {
    table made = start_table(builder, side);
    if (!made.first || !made.count)
        return false;
    for (int64_t x = 0; x < side; x++) {
        made.first[x] =
            (int32_t)tl_divide_up(tl_max(x + coarse->margin - coarse->radius, 0), coarse->step);
        made.count[x] =
            (int32_t)((x + coarse->margin + coarse->radius) / coarse->step) + 1 - made.first[x];
    }
    if (!add_weights(builder, side, &made))
        return false;
    for (int64_t x = 0; x < side; x++) {
        const int64_t start = made.first[x] * coarse->step - coarse->margin - x;
        double sum = 0;
        for (int32_t tap = 0; tap < made.count[x]; tap++)
            sum += coarse->bell[llabs(start + tap * coarse->step)];
        for (int32_t tap = 0; tap < made.count[x]; tap++)
            made.weights[x * made.axis.taps + tap] =
                (float)(coarse->bell[llabs(start + tap * coarse->step)] / sum);
    }
    *axis = made.axis;
    return true;
}

static bool make_grid(tl_builder *builder, const tl_gaussian *gaussian, grid *coarse) {
    const precision needed = precision_of(builder->frame.pixel.sample);
    const double sigma = gaussian->sigma * M_SQRT1_2;
    const int64_t step = (int64_t)(gaussian->sigma / needed.sigma_a_step);
    const int64_t radius = (int64_t)ceil(needed.reach * sigma);
    double *bell = tl_builder_table(builder, (size_t)radius + 1, sizeof *bell), sum = -1;
    for (int64_t d = 0; bell && d <= radius; d++)
        sum += 2 * (bell[d] = exp(-0.5 * pow((double)d / sigma, 2)));
    for (int64_t d = 0; bell && d <= radius; d++)
        bell[d] /= sum;
    *coarse = (grid){step, radius, radius / step * step, gaussian->edge, bell};
    return bell != NULL;
}

tl_status tl_add_wide_gaussian(tl_builder *builder, const tl_gaussian *gaussian) {
    const tl_frame frame = builder->frame;
    const tl_encoding encoding = frame.pixel.sample == TL_U8 ? TL_ENCODING_U8 : TL_ENCODING_U16;
    tl_resample shrink = {0}, enlarge = {0};
    grid coarse;
    if (!make_grid(builder, gaussian, &coarse) ||
        !make_shrinking(builder, &coarse, frame.width, &shrink.x) ||
        !make_shrinking(builder, &coarse, frame.height, &shrink.y) ||
        !make_enlarging(builder, &coarse, frame.width, &enlarge.x) ||
        !make_enlarging(builder, &coarse, frame.height, &enlarge.y))
        return TL_ERROR_MEMORY;
    const tl_frame small = {coarse_count(&coarse, frame.width),
                            .height = coarse_count(&coarse, frame.height)};
    tl_add_point(builder, (tl_point){TL_POINT_DECODE, .out.sample = TL_F32, .encoding = encoding});
    tl_add_stage(builder, (tl_stage){TL_STAGE_RESAMPLE, .out = small, .resample = shrink});
    tl_add_stage(builder,
                 (tl_stage){TL_STAGE_RESAMPLE, .out = {frame.width, .height = frame.height},
                            .resample = enlarge});
    tl_add_point(builder, (tl_point){TL_POINT_ENCODE, .out.sample = frame.pixel.sample,
                                     .encoding = encoding});
    return TL_OK;
}
