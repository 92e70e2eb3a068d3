#include "run/stream_plan.h"

#include "base/numbers.h"
#include "execute/executor.h"

#include <inttypes.h>

enum {
    MIB = 1 << 20,
    /* A band is worth a thread's wake-up and a plan of its own, and has work for every thread. */
    SMALLEST_BAND = MIB,
    BAND_PER_THREAD = MIB / 2,
    /* It grows up to this, so that the rows it shares with its neighbours are a small part. */
    LARGEST_BAND_PER_THREAD = 6 * MIB,
    GPU_BAND = 32 * MIB,
    GPU_LARGEST_BAND = 512 * MIB,
    /* A page up to these, input and output together, goes in one piece with the cached plan. */
    BANDS_IN_ONE_PIECE = 3,
    BATCH_PIECE = 12 * MIB,
    GPU_PIECE = 128 * MIB
};

/* The work of all bands over that of one piece. */
static const double SMALL_WASTE = 1.2, TOO_MUCH_WASTE = 2;

tl_frame tl_segment_result(const tl_segment *segment, int64_t *slices) {
    return tl_pass_result(&segment->plan->passes[segment->plan->count - 1], slices);
}

static tl_frame result_of(const tl_segment *segment) {
    int64_t slices;
    return tl_segment_result(segment, &slices);
}

int64_t tl_segment_bands(const tl_segment *segment) {
    return tl_divide_up(result_of(segment).height, segment->band_rows);
}

tl_rect tl_segment_band(const tl_segment *segment, int64_t index) {
    const tl_frame result = result_of(segment);
    const int64_t y = index * segment->band_rows;
    return (tl_rect){0, y, result.width, tl_min(segment->band_rows, result.height - y)};
}

static int64_t input_row_bytes(const tl_stream_request *request) {
    return request->plan->input.width * tl_format_bytes(request->plan->input.format);
}

static int64_t row_bytes(tl_frame frame) {
    return frame.width * tl_pixel_bytes(frame.pixel);
}

static size_t result_bytes(const tl_plan *plan) {
    return tl_pass_result_bytes(&plan->passes[plan->count - 1]);
}

static size_t window_bytes(const tl_stream_request *request) {
    const tl_plan *plan = request->plan;
    return tl_size_product((size_t)(input_row_bytes(request) * plan->window.height),
                           (size_t)plan->input_slices);
}

static int64_t band_bytes(const tl_stream_request *request) {
    if (request->on_gpu)
        return GPU_BAND;
    return request->in_batch ? 2 * SMALLEST_BAND
                             : tl_max(SMALLEST_BAND, (int64_t)request->threads * BAND_PER_THREAD);
}

static int64_t largest_band_bytes(const tl_stream_request *request) {
    if (request->on_gpu)
        return GPU_LARGEST_BAND;
    return LARGEST_BAND_PER_THREAD * (request->in_batch ? 2 : tl_max(request->threads, 2));
}

static bool goes_in_one_piece(const tl_stream_request *request) {
    const tl_plan *plan = request->plan;
    /* A GPU keeps the images between its passes to itself. */
    if (plan->input_slices > 1 || plan->output_slices > 1 || (request->on_gpu && plan->count > 1))
        return true;
    const size_t bytes = tl_size_sum(request->decodes ? window_bytes(request) : 0,
                                     request->encodes ? result_bytes(plan) : 0);
    return bytes <= (size_t)(request->on_gpu     ? GPU_PIECE
                             : request->in_batch ? BATCH_PIECE
                                                 : BANDS_IN_ONE_PIECE * band_bytes(request));
}

/* Whether a band of its result can be made without making all of it. */
static bool can_be_cut(const tl_pass *pass) {
    return !pass->along_depth && tl_type_of(pass->stages)->reach < TL_REACH_ALL_INPUT;
}

/* The most rows that a band's input holds; 0 if the bands do not move down the input. */
static int64_t count_window_rows(const tl_segment *segment) {
    int64_t most = 1, top = 0, end = 0;
    for (int64_t index = 0; index < tl_segment_bands(segment); index++) {
        const tl_rect window = tl_plan_tile_window(segment->plan, tl_segment_band(segment, index));
        if (window.y < top)
            return 0;
        top = window.y;
        end = tl_max(end, window.y + window.height);
        most = tl_max(most, end - top);
    }
    return most;
}

static tl_status measure_waste(const tl_segment *segment, double *waste) {
    const tl_rect middle = tl_segment_band(segment, (tl_segment_bands(segment) - 1) / 2);
    tl_plan *tile;
    TL_TRY(tl_plan_tile(segment->plan, middle, &tile));
    const double whole = tl_pass_cost(segment->plan->passes);
    const double bands = (double)result_of(segment).height / (double)middle.height;
    *waste = whole > 0 ? tl_pass_cost(tile->passes) * bands / whole : 1;
    tl_plan_release(tile);
    return TL_OK;
}

static int64_t bytes_of_a_band(const tl_stream_request *request, const tl_segment *segment) {
    return tl_max(segment->from_decoder ? segment->window_rows * input_row_bytes(request) : 0,
                  segment->to_encoder ? segment->band_rows * row_bytes(result_of(segment)) : 0);
}

/* Doubles the bands until they repeat little of each other's work. */
static tl_status size_bands(const tl_stream_request *request, tl_segment *segment) {
    const tl_frame result = result_of(segment);
    const int64_t bytes_a_row =
        tl_max(row_bytes(result),
               segment->from_decoder ? (int64_t)window_bytes(request) / result.height : 0);
    double waste = TOO_MUCH_WASTE + 1;
    tl_segment trial = *segment;
    trial.band_rows = tl_clamp(band_bytes(request) / tl_max(bytes_a_row, 1), 1, result.height);
    for (; waste > SMALL_WASTE; trial.band_rows = tl_min(trial.band_rows * 2, result.height)) {
        trial.window_rows = segment->from_decoder ? count_window_rows(&trial) : 1;
        if (!trial.window_rows || bytes_of_a_band(request, &trial) > largest_band_bytes(request))
            break;
        TL_TRY(measure_waste(&trial, &waste));
        *segment = trial;
        if (trial.band_rows == result.height)
            break;
    }
    if (waste <= TOO_MUCH_WASTE)
        return TL_OK;
    segment->band_rows = 0;
    if (request->on_gpu || TL_FORMAT_BANDS(request->plan->input.format) ||
        !tl_pass_streams(segment->plan->passes))
        segment->from_decoder = segment->to_encoder = false;
    /* With the whole input at hand, all threads on one piece beat one thread on rows. */
    segment->to_encoder = segment->to_encoder && segment->from_decoder;
    return TL_OK;
}

static tl_status add_segment(const tl_stream_request *request, tl_stream_plan *streaming,
                             size_t first, size_t end, tl_segment ends) {
    if (first >= end)
        return TL_OK;
    if (end - first == request->plan->count)
        ends.plan = tl_plan_retain(request->plan);
    else
        TL_TRY(tl_plan_part(request->plan, first, end - first, &ends.plan));
    tl_segment *segment = &streaming->segments[streaming->count++];
    *segment = ends;
    return segment->from_decoder || segment->to_encoder ? size_bands(request, segment) : TL_OK;
}

static size_t count_memory(const tl_stream_request *request, const tl_stream_plan *streaming) {
    const tl_plan *plan = request->plan;
    const tl_segment *first = &streaming->segments[0],
                     *last = &streaming->segments[streaming->count - 1];
    size_t bytes = 0;
    if (request->decodes)
        bytes = first->from_decoder ? (size_t)(2 * first->window_rows * input_row_bytes(request))
                                    : window_bytes(request);
    if (request->encodes)
        bytes = tl_size_sum(bytes, last->to_encoder
                                       ? (size_t)(2 * last->band_rows * row_bytes(result_of(last)))
                                       : result_bytes(plan));
    return tl_size_sum(bytes, request->on_gpu ? 0 : tl_intermediate_bytes(plan));
}

tl_status tl_stream_plan_make(const tl_stream_request *request, tl_stream_plan *streaming) {
    *streaming = (tl_stream_plan){0};
    const tl_pass *passes = request->plan->passes;
    const size_t count = request->plan->count;
    const bool cut = !goes_in_one_piece(request);
    const bool head = cut && request->decodes && tl_pass_streams(passes) && can_be_cut(passes);
    const bool tail = cut && request->encodes && can_be_cut(&passes[count - 1]);
    if (count == 1) {
        TL_TRY(add_segment(request, streaming, 0, 1,
                           (tl_segment){.from_decoder = head, .to_encoder = tail}));
    } else {
        TL_TRY(add_segment(request, streaming, 0, head, (tl_segment){.from_decoder = true}));
        TL_TRY(add_segment(request, streaming, head, count - tail, (tl_segment){0}));
        TL_TRY(
            add_segment(request, streaming, count - tail, count, (tl_segment){.to_encoder = true}));
    }
    streaming->memory = count_memory(request, streaming);
    return TL_OK;
}

void tl_stream_plan_free(tl_stream_plan *streaming) {
    for (size_t i = 0; i < streaming->count; i++)
        tl_plan_release(streaming->segments[i].plan);
    streaming->count = 0;
}

static void explain_end(const char *verb, const tl_segment *segment, bool streams, int64_t rows,
                        tl_text *text) {
    if (!streams)
        tl_text_print(text, "%s: in one piece\n", verb);
    else if (segment->band_rows == 0)
        tl_text_print(text, "%s: streamed, row by row\n", verb);
    else
        tl_text_print(text, "%s: streamed, in %" PRId64 " bands of up to %" PRId64 " rows\n", verb,
                      tl_segment_bands(segment), rows);
}

void tl_stream_plan_explain(const tl_stream_plan *streaming, const tl_stream_request *request,
                            tl_text *text) {
    const tl_segment *first = &streaming->segments[0],
                     *last = &streaming->segments[streaming->count - 1];
    if (request->decodes)
        explain_end("decode", first, first->from_decoder, first->window_rows, text);
    if (request->encodes)
        explain_end("encode", last, last->to_encoder, last->band_rows, text);
}
