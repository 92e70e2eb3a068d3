/* Bands move in rounds: while one is decoded, the one before it goes through the steps and the one
 * before that is encoded. No task of a round waits for another, so a thread that has finished its
 * own helps with the steps, or with an encoder that works in parallel. */
#include "run/transit.h"

#include "base/numbers.h"
#include "run/execute.h"

#include <string.h>

/* A leg that is being run. */
typedef struct passage {
    const tl_transit *transit;
    const tl_leg *leg;
    tl_view from, to; /* the whole images, at the ends that do not stream */
    double share;

    int64_t round;
    struct {
        tl_view rows; /* the input's, from `top` on */
        int64_t top;
    } in[2];
    tl_view out[2];
} passage;

static tl_status execute(const tl_transit *transit, const tl_work *work, double share) {
    return tl_source_blame(transit->reader->source, tl_execute(transit->context, transit->gpu, work,
                                                               1, transit->monitor, share));
}

static tl_view rows_of(const tl_view *view, int64_t first, int64_t count) {
    return tl_view_crop(view, (tl_rect){0, first, view->width, count});
}

static tl_status input_buffer(const tl_transit *transit, int index, int64_t rows, tl_view *view) {
    const tl_shape *shape = &transit->reader->page.shape;
    const tl_frame frame = {shape->width, rows, tl_format_pixel(shape->format)};
    return tl_source_blame(
        transit->reader->source,
        tl_buffer_view(&transit->buffers->in[index], transit->gpu, frame, shape->slices, view));
}

static tl_status output_buffer(const passage *run, tl_buffer *buffer, int64_t rows, tl_view *view) {
    int64_t slices;
    tl_frame frame = tl_leg_result(run->leg, &slices);
    frame.height = rows ? rows : frame.height;
    return tl_source_blame(run->transit->reader->source,
                           tl_buffer_view(buffer, run->transit->gpu, frame, slices, view));
}

/* ---- In bands ----------------------------------------------------------------------------- */

static tl_status decode_band(passage *run, int64_t band) {
    const tl_rect window = tl_plan_tile_window(run->leg->plan, tl_leg_band(run->leg, band));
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
    return tl_reader_read(run->transit->reader, window.y + shared, &fresh);
}

static tl_status make_band(const passage *run, int64_t band) {
    const tl_rect rect = tl_leg_band(run->leg, band);
    tl_work work;
    TL_TRY(tl_source_blame(run->transit->reader->source,
                           tl_plan_tile(run->leg->plan, rect, &work.plan)));
    tl_rect window = work.plan->window;
    if (run->leg->from_decoder)
        window.y -= run->in[band % 2].top;
    work.from = tl_view_crop(run->leg->from_decoder ? &run->in[band % 2].rows : &run->from, window);
    work.to = run->leg->to_encoder ? rows_of(&run->out[band % 2], 0, rect.height)
                                   : tl_view_crop(&run->to, rect);
    const tl_status status =
        execute(run->transit, &work, run->share / (double)tl_leg_bands(run->leg));
    tl_plan_release(work.plan);
    return status;
}

static tl_status encode_band(const passage *run, int64_t band) {
    const tl_view rows = rows_of(&run->out[band % 2], 0, tl_leg_band(run->leg, band).height);
    return tl_writer_write(run->transit->writer, &rows);
}

/* The codecs start first: the steps can be shared out among whichever threads are left. */
enum { DECODE, ENCODE, MAKE, TASKS };

static tl_status do_task(void *argument, size_t task) {
    passage *run = argument;
    const int64_t band = run->round - (task == DECODE ? 0 : task == MAKE ? 1 : 2);
    if (band < 0 || band >= tl_leg_bands(run->leg))
        return TL_OK;
    if (task == DECODE)
        return run->leg->from_decoder ? decode_band(run, band) : TL_OK;
    if (task == ENCODE)
        return run->leg->to_encoder ? encode_band(run, band) : TL_OK;
    return make_band(run, band);
}

static tl_status run_in_bands(passage *run) {
    const tl_transit *transit = run->transit;
    for (int i = 0; i < 2; i++) {
        if (run->leg->from_decoder)
            TL_TRY(input_buffer(transit, i, run->leg->window_rows, &run->in[i].rows));
        if (run->leg->to_encoder)
            TL_TRY(
                output_buffer(run, &transit->buffers->out[i], run->leg->band_rows, &run->out[i]));
    }
    for (run->round = 0; run->round < tl_leg_bands(run->leg) + 2; run->round++)
        TL_TRY(tl_parallel(transit->context->pool, transit->monitor, TASKS, do_task, run));
    return TL_OK;
}

/* ---- Row by row --------------------------------------------------------------------------- */

typedef struct trickle {
    passage *run;
    int64_t held, written; /* the input row in the buffer; how many rows have left */
    bool codec_failed;     /* the message has a name already */
} trickle;

static tl_status read_row(void *user, int64_t y, const uint8_t **row) {
    trickle *rows = user;
    const tl_view *buffer = &rows->run->in[0].rows;
    const tl_rect window = rows->run->leg->plan->window;
    *row = tl_view_row(buffer, 0, 0) + window.x * buffer->x_stride;
    if (y == rows->held)
        return TL_OK;
    rows->held = y;
    const tl_status status = tl_reader_read(rows->run->transit->reader, window.y + y, buffer);
    rows->codec_failed = status != TL_OK;
    return status;
}

static tl_status write_row(void *user, const uint8_t *row) {
    trickle *rows = user;
    const passage *run = rows->run;
    const tl_frame frame = run->leg->plan->passes[0].out;
    const tl_view made =
        tl_view_of_rows(TL_MEMORY_HOST, (void *)row, frame.pixel, frame.width, 1, 1, 0);
    tl_monitor_advance(run->transit->monitor, run->share / (double)frame.height);
    if (!run->leg->to_encoder) {
        const tl_view place = rows_of(&run->to, rows->written++, 1);
        tl_view_copy(&made, &place);
        return TL_OK;
    }
    const tl_status status = tl_writer_write(run->transit->writer, &made);
    rows->codec_failed = status != TL_OK;
    return status;
}

static tl_status run_row_by_row(passage *run) {
    const tl_transit *transit = run->transit;
    TL_TRY(input_buffer(transit, 0, 1, &run->in[0].rows));
    trickle rows = {.run = run, .held = -1};
    const tl_row_stream stream = {read_row, write_row, &rows};
    const tl_status status =
        tl_cpu_stream(transit->context->cpu, run->leg->plan->passes, &stream, transit->monitor);
    return rows.codec_failed ? status : tl_source_blame(transit->reader->source, status);
}

/* ---- From leg to leg ---------------------------------------------------------------------- */

static tl_status run_leg(passage *run) {
    if (run->leg->band_rows > 0)
        return run_in_bands(run);
    if (run->leg->from_decoder)
        return run_row_by_row(run);
    tl_plan *plan = run->leg->plan;
    const tl_work work = {plan, tl_view_crop(&run->from, plan->window), run->to};
    return execute(run->transit, &work, run->share);
}

/* A view of the whole input, of which only the rows of `window` are there. */
static tl_status read_whole(const tl_transit *transit, tl_rect window, tl_view *whole) {
    const int64_t height = transit->reader->page.shape.height;
    TL_TRY(input_buffer(transit, 0, window.height, whole));
    for (int64_t slice = 0; slice < whole->slices; slice++) {
        const tl_view rows = tl_view_slices(whole, slice, 1);
        TL_TRY(tl_reader_read(transit->reader, slice * height + window.y, &rows));
    }
    whole->offset -= window.y * whole->y_stride;
    return tl_reader_drain(transit->reader);
}

static tl_status run_legs(const tl_transit *transit, const tl_route *route, tl_buffer *between) {
    tl_view from = {0};
    if (transit->reader->image)
        from = tl_reader_view(transit->reader, transit->context);
    else if (!route->legs[0].from_decoder)
        TL_TRY(read_whole(transit, route->legs[0].plan->window, &from));
    for (size_t i = 0; i < route->count; i++) {
        passage run = {.transit = transit,
                       .leg = &route->legs[i],
                       .from = from,
                       .share = transit->share / (double)route->count};
        const bool is_last = i + 1 == route->count;
        const bool encodes_whole = is_last && transit->writer->codec && !run.leg->to_encoder;
        if (!is_last || encodes_whole)
            TL_TRY(
                output_buffer(&run, is_last ? &transit->buffers->out[0] : &between[i], 0, &run.to));
        else if (!transit->writer->codec)
            run.to = tl_writer_view(transit->writer);
        TL_TRY(run_leg(&run));
        TL_TRY(tl_reader_drain(transit->reader));
        tl_buffer_trim(i == 0 ? &transit->buffers->in[0] : &between[i - 1]);
        if (encodes_whole)
            TL_TRY(tl_writer_write(transit->writer, &run.to));
        from = run.to;
    }
    return TL_OK;
}

tl_status tl_transit_run(const tl_transit *transit, const tl_route *route) {
    tl_buffer between[TL_MAX_LEGS] = {0};
    const tl_status status = run_legs(transit, route, between);
    for (size_t i = 0; i < TL_COUNT(between); i++)
        tl_buffer_free(&between[i]);
    return status;
}
