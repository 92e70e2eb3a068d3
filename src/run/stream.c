/* Bands move in rounds: while one is decoded, the one before it goes through the steps and the one
 * before that is encoded. No task of a round waits for another, so a thread that has finished its
 * own helps with the steps, or with an encoder that works in parallel. */
#include "run/stream.h"

#include "base/numbers.h"
#include "execute/execute.h"

#include <string.h>

/* A segment that is being run. */
typedef struct segment_run {
    const tl_stream *stream;
    const tl_segment *segment;
    tl_view from, to; /* the whole images, at the ends that do not stream */
    double share;

    int64_t round;
    struct {
        tl_view rows; /* the input's, from `top` on */
        int64_t top;
    } in[2];
    tl_view out[2];
} segment_run;

static tl_status execute(const tl_stream *stream, const tl_work *work, double share) {
    return tl_source_blame(stream->reader->source,
                           tl_execute(stream->context, stream->gpu, work, stream->monitor, share));
}

static tl_view rows_of(const tl_view *view, int64_t first, int64_t count) {
    return tl_view_crop(view, (tl_rect){0, first, view->width, count});
}

static tl_status input_buffer(const tl_stream *stream, int index, int64_t rows, tl_view *view) {
    const tl_shape *shape = &stream->reader->page.shape;
    const tl_frame frame = {shape->width, rows, tl_format_pixel(shape->format)};
    return tl_source_blame(
        stream->reader->source,
        tl_buffer_view(&stream->buffers->in[index], stream->gpu, frame, shape->slices, view));
}

static tl_status output_buffer(const segment_run *run, tl_buffer *buffer, int64_t rows,
                               tl_view *view) {
    int64_t slices;
    tl_frame frame = tl_segment_result(run->segment, &slices);
    frame.height = rows ? rows : frame.height;
    return tl_source_blame(run->stream->reader->source,
                           tl_buffer_view(buffer, run->stream->gpu, frame, slices, view));
}

/* ---- In bands ----------------------------------------------------------------------------- */

static tl_status decode_band(segment_run *run, int64_t band) {
    const tl_rect window =
        tl_plan_tile_window(run->segment->plan, tl_segment_band(run->segment, band));
    tl_view *rows = &run->in[band % 2].rows;
    const tl_view *earlier = &run->in[!(band % 2)].rows;
    const int64_t earlier_top = run->in[!(band % 2)].top;
    const int64_t shared = band > 0 ? tl_max(earlier_top + earlier->height - window.y, 0) : 0;
    if (shared > 0)
        memcpy(tl_view_row(rows, 0, 0), tl_view_row(earlier, window.y - earlier_top, 0),
               (size_t)(shared * rows->y_stride));
    run->in[band % 2].top = window.y;
    rows->height = tl_max(window.height, shared);
    const tl_view fresh = rows_of(rows, shared, rows->height - shared);
    return tl_reader_read(run->stream->reader, window.y + shared, &fresh);
}

static tl_status make_band(const segment_run *run, int64_t band) {
    const tl_rect rect = tl_segment_band(run->segment, band);
    tl_work work = {0};
    TL_TRY(tl_source_blame(run->stream->reader->source,
                           tl_plan_tile(run->segment->plan, rect, &work.plan)));
    tl_rect window = work.plan->window;
    if (run->segment->from_decoder)
        window.y -= run->in[band % 2].top;
    work.from =
        tl_view_crop(run->segment->from_decoder ? &run->in[band % 2].rows : &run->from, window);
    work.to = run->segment->to_encoder ? rows_of(&run->out[band % 2], 0, rect.height)
                                       : tl_view_crop(&run->to, rect);
    const tl_status status =
        execute(run->stream, &work, run->share / (double)tl_segment_bands(run->segment));
    tl_plan_release(work.plan);
    return status;
}

static tl_status encode_band(const segment_run *run, int64_t band) {
    const tl_view rows =
        rows_of(&run->out[band % 2], 0, tl_segment_band(run->segment, band).height);
    return tl_writer_write(run->stream->writer, &rows);
}

/* The codecs start first: the steps can be shared out among whichever threads are left. */
enum { DECODE, ENCODE, MAKE, TASKS };

static tl_status do_task(void *argument, size_t task) {
    segment_run *run = argument;
    const int64_t band = run->round - (task == DECODE ? 0 : task == MAKE ? 1 : 2);
    if (band < 0 || band >= tl_segment_bands(run->segment))
        return TL_OK;
    if (task == DECODE)
        return run->segment->from_decoder ? decode_band(run, band) : TL_OK;
    if (task == ENCODE)
        return run->segment->to_encoder ? encode_band(run, band) : TL_OK;
    return make_band(run, band);
}

static tl_status run_in_bands(segment_run *run) {
    const tl_stream *stream = run->stream;
    for (int i = 0; i < 2; i++) {
        if (run->segment->from_decoder)
            TL_TRY(input_buffer(stream, i, run->segment->window_rows, &run->in[i].rows));
        if (run->segment->to_encoder)
            TL_TRY(output_buffer(run, &stream->buffers->out[i], run->segment->band_rows,
                                 &run->out[i]));
    }
    for (run->round = 0; run->round < tl_segment_bands(run->segment) + 2; run->round++)
        TL_TRY(tl_parallel(stream->context->pool, stream->monitor, TASKS, do_task, run));
    return TL_OK;
}

/* ---- Row by row --------------------------------------------------------------------------- */

typedef struct row_cursor {
    segment_run *run;
    int64_t held, written; /* the input row in the buffer; how many rows have left */
    bool codec_failed;     /* the message has a name already */
} row_cursor;

static tl_status read_row(void *user, int64_t y, const uint8_t **row) {
    row_cursor *rows = user;
    const tl_view *buffer = &rows->run->in[0].rows;
    const tl_rect window = rows->run->segment->plan->window;
    *row = tl_view_row(buffer, 0, 0) + window.x * buffer->x_stride;
    if (y == rows->held)
        return TL_OK;
    rows->held = y;
    const tl_status status = tl_reader_read(rows->run->stream->reader, window.y + y, buffer);
    rows->codec_failed = status != TL_OK;
    return status;
}

static tl_status write_row(void *user, const uint8_t *row) {
    row_cursor *rows = user;
    const segment_run *run = rows->run;
    const tl_frame frame = run->segment->plan->passes[0].out;
    const tl_view made =
        tl_view_of_rows(TL_MEMORY_HOST, (void *)row, frame.pixel, frame.width, 1, 1, 0);
    tl_monitor_advance(run->stream->monitor, run->share / (double)frame.height);
    if (!run->segment->to_encoder) {
        const tl_view place = rows_of(&run->to, rows->written++, 1);
        tl_view_copy(&made, &place);
        return TL_OK;
    }
    const tl_status status = tl_writer_write(run->stream->writer, &made);
    rows->codec_failed = status != TL_OK;
    return status;
}

static tl_status run_row_by_row(segment_run *run) {
    const tl_stream *stream = run->stream;
    TL_TRY(input_buffer(stream, 0, 1, &run->in[0].rows));
    row_cursor rows = {.run = run, .held = -1};
    const tl_row_stream ends = {read_row, write_row, &rows};
    const tl_status status =
        tl_cpu_stream(stream->context->cpu, run->segment->plan->passes, &ends, stream->monitor);
    return rows.codec_failed ? status : tl_source_blame(stream->reader->source, status);
}

/* ---- From segment to segment
 * ---------------------------------------------------------------------- */

static tl_status run_segment(segment_run *run) {
    if (run->segment->band_rows > 0)
        return run_in_bands(run);
    if (run->segment->from_decoder)
        return run_row_by_row(run);
    tl_plan *plan = run->segment->plan;
    const tl_work work = {plan, .from = tl_view_crop(&run->from, plan->window), run->to};
    return execute(run->stream, &work, run->share);
}

/* A view of the whole input, of which only the rows of `window` are there. */
static tl_status read_whole(const tl_stream *stream, tl_rect window, tl_view *whole) {
    TL_TRY(input_buffer(stream, 0, window.height, whole));
    TL_TRY(tl_reader_read_window(stream->reader, window, whole));
    whole->offset -= window.y * whole->y_stride;
    return TL_OK;
}

static tl_status run_segments(const tl_stream *stream, const tl_stream_plan *streaming,
                              tl_buffer *between) {
    tl_view from = {0};
    if (stream->reader->image)
        from = tl_reader_view(stream->reader, stream->context);
    else if (!streaming->segments[0].from_decoder)
        TL_TRY(read_whole(stream, streaming->segments[0].plan->window, &from));
    for (size_t i = 0; i < streaming->count; i++) {
        segment_run run = {.stream = stream,
                           .segment = &streaming->segments[i],
                           .from = from,
                           .share = stream->share / (double)streaming->count};
        const bool is_last = i + 1 == streaming->count;
        const bool encodes_whole = is_last && stream->writer->codec && !run.segment->to_encoder;
        if (!is_last || encodes_whole)
            TL_TRY(
                output_buffer(&run, is_last ? &stream->buffers->out[0] : &between[i], 0, &run.to));
        else if (!stream->writer->codec)
            run.to = tl_writer_view(stream->writer);
        TL_TRY(run_segment(&run));
        TL_TRY(tl_reader_drain(stream->reader));
        tl_buffer_trim(i == 0 ? &stream->buffers->in[0] : &between[i - 1]);
        if (encodes_whole)
            TL_TRY(tl_writer_write(stream->writer, &run.to));
        from = run.to;
    }
    return TL_OK;
}

tl_status tl_stream_run(const tl_stream *stream, const tl_stream_plan *streaming) {
    tl_buffer between[TL_MAX_SEGMENTS] = {0};
    const tl_status status = run_segments(stream, streaming, between);
    for (size_t i = 0; i < TL_COUNT(between); i++)
        tl_buffer_free(&between[i]);
    return status;
}
