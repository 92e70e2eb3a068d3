#include "plan/thin.h"

#include "base/numbers.h"

enum { LARGE_TABLE_BYTES = 32 << 20, PIECE_WEIGHTS = 1 << 18, PIECES_AT_ONCE = 4 };

typedef struct thin_axis {
    tl_sampling sampling;
    bool is_vertical;
    tl_frame out;
} thin_axis;

typedef struct thin_work {
    const thin_axis *thin;
    tl_view from, to; /* with the resampled axis as their x */
    int64_t piece_outputs;
    tl_monitor *monitor;
    _Atomic int64_t next;
} thin_work;

bool tl_is_thin(const tl_builder *builder, const tl_sampling *sampling, bool is_vertical) {
    const tl_frame in = builder->frame;
    const double table = tl_sampling_taps(sampling) * (double)sampling->count * sizeof(float);
    const double images = (double)(sampling->inputs + sampling->count) *
                          (double)(is_vertical ? in.width : in.height) * (double)builder->slices *
                          tl_pixel_bytes(in.pixel);
    /* torchvision's precision depends on the largest weight of all. */
    return table > LARGE_TABLE_BYTES && table > images && !builder->along_depth &&
           sampling->form != TL_WEIGHTS_TORCHVISION;
}

static void resample(const tl_axis *axis, int64_t output, const tl_view *from, const uint8_t *in,
                     uint8_t *out) {
    const int64_t taps = axis->count[output], step = from->x_stride;
    in += axis->first[output] * step;
    if (axis->real) {
        *(float *)out = tl_weighted_sum(axis->real + output * axis->taps, (const float *)in, taps,
                                        step / TL_F32);
        return;
    }
    uint32_t sum = 0;
    for (int64_t j = 0; j < taps; j++)
        sum += (uint32_t)axis->fixed[output * axis->taps + j] * in[j * step];
    *out = tl_resampled_byte(sum);
}

static tl_status resample_piece(const thin_work *work, int64_t first) {
    tl_sampling piece = work->thin->sampling;
    piece.first += first;
    piece.count = tl_min(work->piece_outputs, piece.count - first);
    tl_weights *weights;
    TL_TRY(tl_monitor_poll(work->monitor));
    TL_TRY(tl_make_weights(&piece, &weights));
    const int64_t sample = work->to.pixel.sample;
    for (int64_t y = 0; y < work->to.height; y++)
        for (int64_t x = 0; x < piece.count; x++)
            for (int64_t c = 0; c < work->to.pixel.channels; c++)
                resample(
                    &weights->axis, x, &work->from, tl_view_row(&work->from, y, 0) + c * sample,
                    tl_view_row(&work->to, y, 0) + (first + x) * work->to.x_stride + c * sample);
    tl_weights_release(weights);
    return TL_OK;
}

static tl_status resample_pieces(void *argument, size_t index) {
    (void)index;
    thin_work *work = argument;
    tl_status status = TL_OK;
    for (int64_t first; status == TL_OK &&
                        (first = work->next++ * work->piece_outputs) < work->thin->sampling.count;)
        status = resample_piece(work, first);
    return status;
}

static tl_view along_x(tl_view view, bool is_vertical) {
    const tl_view given = view;
    if (is_vertical) {
        view.width = given.height, view.x_stride = given.y_stride;
        view.height = given.width, view.y_stride = given.x_stride;
    }
    return view;
}

static tl_status make_whole(const void *state, const tl_view *whole, tl_pool *pool,
                            tl_monitor *monitor, void *found) {
    const thin_axis *thin = state;
    const tl_view result = tl_view_of_rows(TL_MEMORY_HOST, found, thin->out.pixel, thin->out.width,
                                           thin->out.height, 1, 0);
    thin_work work = {.thin = thin,
                      .from = along_x(*whole, thin->is_vertical),
                      .to = along_x(result, thin->is_vertical),
                      .piece_outputs =
                          1 + PIECE_WEIGHTS / (int64_t)tl_sampling_taps(&thin->sampling),
                      .monitor = monitor};
    return tl_parallel(pool, monitor, PIECES_AT_ONCE, resample_pieces, &work);
}

static size_t row_bytes(const thin_axis *thin) {
    return (size_t)(thin->out.width * tl_pixel_bytes(thin->out.pixel));
}

static void copy_row(const void *state, const tl_view *whole, const void *found, int64_t y,
                     uint8_t *row) {
    (void)whole;
    memcpy(row, (const uint8_t *)found + (size_t)y * row_bytes(state), row_bytes(state));
}

tl_status tl_add_thin_resample(tl_builder *builder, const tl_sampling *sampling, bool is_vertical) {
    thin_axis *thin = tl_builder_table(builder, 1, sizeof *thin);
    if (!thin)
        return TL_ERROR_MEMORY;
    *thin = (thin_axis){*sampling, is_vertical, builder->frame};
    *(is_vertical ? &thin->out.height : &thin->out.width) = sampling->count;
    const size_t bytes = row_bytes(thin) * (size_t)thin->out.height;
    tl_add_stage(builder, (tl_stage){.kind = TL_STAGE_SURVEY,
                                     .out = thin->out,
                                     .survey = {make_whole, copy_row, bytes, thin}});
    return TL_OK;
}
