#include "plan/opencv.h"

#include "base/numbers.h"

#include <float.h>

enum { MOST_BLOCK_PIXELS = INT32_MAX / 255 };

/* An axis while it is filled. */
typedef struct tables {
    int32_t taps, *first, *count;
    float *weights;
} tables;

static double scale_of(const tl_sampling *axis) {
    return 1 / ((double)axis->outputs / (double)axis->inputs);
}

/* Where it enlarges, INTER_AREA blends only the outputs that straddle two inputs. Across, a tap
 * outside gives its weight away; down, it is clamped, and so rounded apart. */
static void weigh_linear(const tl_sampling *axis, bool joins_edges, int64_t output, int64_t i,
                         tables *made) {
    const double scale = scale_of(axis), inverse = (double)axis->outputs / (double)axis->inputs;
    const float centre = (float)(((double)output + 0.5) * scale - 0.5);
    int64_t before = (int64_t)floorf(centre);
    float part = centre - (float)before;
    if (axis->filter == TL_FILTER_BOX) {
        before = (int64_t)floor((double)output * scale);
        part = (float)((double)(output + 1) - (double)(before + 1) * inverse);
        part = part <= 0 ? 0 : part - floorf(part);
    }
    const bool is_inside = before >= 0 && before < axis->inputs - 1;
    part = is_inside || !joins_edges ? part : 0;
    made->first[i] = (int32_t)tl_clamp(before, 0, axis->inputs - 1);
    made->count[i] = 1 + is_inside;
    made->weights[2 * i] = 1 - part;
    made->weights[2 * i + 1] = part;
}

static void weigh_area(const tl_sampling *axis, int64_t output, int64_t i, tables *made) {
    const double scale = scale_of(axis), least = 1e-3;
    const double start = (double)output * scale, end = start + scale;
    const double width = fmin(scale, (double)axis->inputs - start);
    const double last = fmin(floor(end), (double)axis->inputs - 1), whole = fmin(ceil(start), last);
    float *const weights = made->weights + i * made->taps, *weight = weights;
    if (whole - start > least)
        *weight++ = (float)((whole - start) / width);
    made->first[i] = (int32_t)whole - (int32_t)(weight - weights);
    for (int64_t left = (int64_t)(last - whole); left > 0; left--)
        *weight++ = (float)(1 / width);
    if (end - last > least)
        *weight++ = (float)(fmin(fmin(end - last, 1), width) / width);
    made->count[i] = (int32_t)(weight - weights);
}

static tl_status make_axis(tl_builder *builder, const tl_sampling *axis, tl_opencv_rule rule,
                           bool is_across, tl_axis *filled) {
    const bool is_bytes = builder->frame.pixel.sample == TL_U8;
    const size_t outputs = (size_t)axis->count;
    const int32_t block = (int32_t)(axis->inputs / axis->outputs);
    tables made = {.taps = rule == TL_OPENCV_LINEAR ? 2
                           : rule == TL_OPENCV_AREA ? block + 2
                                                    : block};
    made.first = tl_builder_table(builder, 2 * outputs, sizeof *made.first);
    made.weights = rule == TL_OPENCV_BLOCKS ? NULL
                                            : tl_builder_table(builder, outputs * (size_t)made.taps,
                                                               sizeof *made.weights);
    if (!made.first || (!made.weights && rule != TL_OPENCV_BLOCKS))
        return TL_ERROR_MEMORY;
    made.count = made.first + outputs;
    for (int64_t i = 0; i < axis->count; i++)
        if (rule == TL_OPENCV_LINEAR)
            weigh_linear(axis, is_across || !is_bytes, axis->first + i, i, &made);
        else if (rule == TL_OPENCV_AREA)
            weigh_area(axis, axis->first + i, i, &made);
        else
            made.first[i] = (int32_t)(axis->first + i) * block, made.count[i] = block;
    *filled = (tl_axis){made.taps, .first = made.first, made.count, .real = made.weights,
                        .origin.serial = tl_new_axis_serial()};
    if (rule != TL_OPENCV_LINEAR || !is_bytes)
        return TL_OK;
    int32_t *fixed = tl_builder_table(builder, 2 * outputs, sizeof *fixed);
    for (size_t i = 0; fixed && i < 2 * outputs; i++)
        fixed[i] = (int32_t)tl_round_between(made.weights[i] * (1 << TL_OPENCV_WEIGHT_BITS), 0,
                                             1 << TL_OPENCV_WEIGHT_BITS);
    filled->real = NULL;
    return (filled->fixed = fixed) ? TL_OK : TL_ERROR_MEMORY;
}

static bool has_blocks(const tl_sampling *axis) {
    return fabs(scale_of(axis) - rint(scale_of(axis))) < DBL_EPSILON;
}

tl_status tl_add_opencv_resize(tl_builder *builder, const tl_sampling *x, const tl_sampling *y,
                               int channels) {
    const bool is_bytes = builder->frame.pixel.sample == TL_U8;
    const double block = rint(scale_of(x)) * rint(scale_of(y));
    const bool halves = x->inputs == 2 * x->outputs && y->inputs == 2 * y->outputs;
    tl_opencv how = {.rule = TL_OPENCV_LINEAR};
    if (halves ||
        (x->filter == TL_FILTER_BOX && x->inputs >= x->outputs && y->inputs >= y->outputs))
        how.rule = is_bytes && has_blocks(x) && has_blocks(y) && block <= MOST_BLOCK_PIXELS
                       ? TL_OPENCV_BLOCKS
                       : TL_OPENCV_AREA;
    if (how.rule == TL_OPENCV_BLOCKS && (!halves || channels == 2 || channels > 4))
        how.block_scale = 1 / (float)block;
    tl_stage stage = {.kind = is_bytes ? TL_STAGE_OPENCV : TL_STAGE_RESAMPLE,
                      .out = {.width = x->count, .height = y->count},
                      .resample.opencv = how};
    TL_TRY(make_axis(builder, x, how.rule, true, &stage.resample.x));
    TL_TRY(make_axis(builder, y, how.rule, false, &stage.resample.y));
    tl_add_stage(builder, stage);
    return TL_OK;
}
