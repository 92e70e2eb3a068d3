#include "run/job.h"

#include "run/execute.h"
#include "run/gpu_decoding.h"
#include "run/page.h"
#include "run/transit.h"

#include <inttypes.h>

static tl_status move_pixels(tl_lane *lane, const tl_page_plan *page, tl_reader *reader,
                             tl_writer *writer) {
    /* Decoding, the steps and encoding count alike towards the progress. */
    const int parts = 1 + page->ends.decodes + page->ends.encodes;
    const double share = 1 / ((double)lane->jobs * (double)reader->count * parts);
    reader->share = writer->share = share;
    const tl_transit transit = {.context = lane->context,
                                .gpu = page->gpu,
                                .monitor = lane->monitor,
                                .reader = reader,
                                .writer = writer,
                                .buffers = &lane->buffers,
                                .share = share};
    TL_TRY(tl_writer_begin(writer, &page->result));
    TL_TRY(tl_transit_run(&transit, &page->route));
    return tl_writer_end(writer);
}

static tl_status run_page(tl_lane *lane, tl_reader *reader, tl_writer *writer) {
    tl_page_plan page;
    tl_status status =
        tl_page_plan_make(&page, lane->context, lane->pipeline, reader, writer, lane->jobs);
    if (status == TL_OK)
        status = tl_source_blame(reader->source, tl_check_memory(page.memory));
    if (status == TL_OK)
        status = tl_budget_take(lane->budget, page.memory, lane->monitor);
    if (status == TL_OK) {
        status = move_pixels(lane, &page, reader, writer);
        tl_buffers_each(&lane->buffers, tl_buffer_trim);
        tl_budget_give(lane->budget, page.memory);
    }
    tl_page_plan_free(&page);
    return status;
}

static tl_status run_pages(tl_lane *lane, tl_reader *reader, tl_writer *writer, tl_sink *sink) {
    TL_TRY(
        tl_writer_open(writer, lane->context, sink, reader->first, reader->count, lane->monitor));
    for (int64_t index = 0; index < reader->count; index++) {
        TL_TRY(tl_reader_select(reader, index));
        TL_TRY(run_page(lane, reader, writer));
    }
    return tl_writer_finish(writer, sink);
}

tl_status tl_lane_run(tl_lane *lane, tl_source *source, tl_sink *sink) {
    if (!source || !sink)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the source or the sink is NULL");
    if (sink->is_spent)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a sink serves one run");
    sink->is_spent = true;
    tl_reader reader;
    tl_writer writer = {0};
    tl_gpu_decoding decoding = {0};
    tl_status status = tl_reader_open(&reader, lane->context, source, lane->monitor);
    if (status == TL_OK)
        status = tl_gpu_decoding_begin(&decoding, lane->context, &reader);
    if (status == TL_OK)
        status = run_pages(lane, &reader, &writer, sink);
    status = tl_gpu_decoding_end(&decoding, status);
    tl_writer_close(&writer);
    tl_reader_close(&reader);
    return status;
}

tl_status tl_run(tl_context *context, const tl_pipeline *pipeline, tl_source *source, tl_sink *sink,
                 const tl_run_options *options) {
    if (!context)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the context is NULL");
    tl_monitor monitor;
    TL_TRY(tl_monitor_start(&monitor, options));
    tl_lane lane = {.context = context, .pipeline = pipeline, .monitor = &monitor, .jobs = 1};
    const tl_status status = tl_lane_run(&lane, source, sink);
    tl_buffers_each(&lane.buffers, tl_buffer_free);
    return tl_monitor_finish(&monitor, status);
}

static void explain_input(const tl_reader *reader, const tl_page_plan *page, tl_text *text) {
    if (!reader->decoder)
        return;
    tl_text_print(text, "read: %s", tl_codec_info(tl_decoder_codec(reader->decoder))->name);
    if (reader->image)
        tl_text_print(text, ", by nvJPEG");
    if (page->request.shrink > 1)
        tl_text_print(text, ", shrunk by %d in the decoder from %" PRId64 "x%" PRId64,
                      page->request.shrink, page->request.full_width, page->request.full_height);
    if (reader->count > 1)
        tl_text_print(text, ", %" PRId64 " pages, of which this is the first", reader->count);
    tl_text_print(text, "\n");
}

static tl_status explain_page(tl_context *context, const tl_pipeline *pipeline, tl_reader *reader,
                              tl_writer *writer, tl_text *text) {
    tl_page_plan page;
    tl_status status = tl_page_plan_make(&page, context, pipeline, reader, writer, 1);
    if (status == TL_OK)
        status =
            tl_source_blame(reader->source, tl_explain_plan(context, page.gpu, page.plan, text));
    if (status == TL_OK) {
        explain_input(reader, &page, text);
        if (writer && writer->codec)
            tl_text_print(text, "write: %s\n", tl_codec_info(writer->codec)->name);
        tl_route_explain(&page.route, &page.ends, text);
        tl_text_print(text, "host memory for pixels: %.1f MiB\n", (double)page.memory / (1 << 20));
        status = tl_text_status(text);
    }
    tl_page_plan_free(&page);
    return status;
}

tl_status tl_explain(tl_context *context, const tl_pipeline *pipeline, tl_source *source,
                     const tl_sink *sink, char **text) {
    if (text)
        *text = NULL;
    if (!context || !source || !text)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the context, the source or the out-pointer is NULL");
    tl_reader reader;
    tl_writer writer = {0};
    tl_text lines = {0};
    tl_gpu_decoding decoding = {0};
    tl_status status = tl_reader_open(&reader, context, source, NULL);
    if (status == TL_OK) /* only trying tells whether nvJPEG takes the file */
        status = tl_gpu_decoding_begin(&decoding, context, &reader);
    if (status == TL_OK && sink)
        status = tl_writer_open(&writer, context, sink, reader.first, reader.count, NULL);
    if (status == TL_OK)
        status = explain_page(context, pipeline, &reader, sink ? &writer : NULL, &lines);
    status = tl_gpu_decoding_end(&decoding, status);
    tl_writer_close(&writer);
    tl_reader_close(&reader);
    if (status == TL_OK)
        *text = lines.data;
    else
        tl_free(lines.data);
    return status;
}
