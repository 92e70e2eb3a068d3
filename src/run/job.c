#include "run/job.h"

#include "base/numbers.h"
#include "run/gpu_decoding.h"
#include "run/loss.h"
#include "run/stream.h"

typedef struct file_job {
    tl_lane *lane;
    tl_reader reader;
    tl_writer writer;
    tl_page_plan page;
    tl_losses losses;
} file_job;

static tl_status check_losses(file_job *job) {
    return tl_losses_check(&job->losses, &job->page, &job->reader, &job->writer);
}

static tl_status move_pixels(file_job *job) {
    tl_lane *lane = job->lane;
    const tl_page_plan *page = &job->page;
    tl_reader *reader = &job->reader;
    tl_writer *writer = &job->writer;
    /* Decoding, the steps and encoding count alike towards the progress. */
    const int parts = 1 + page->ends.decodes + page->ends.encodes;
    const double share = 1 / ((double)lane->jobs * (double)reader->count * parts);
    reader->share = writer->share = share;
    const tl_stream stream = {.context = lane->context,
                              .gpu = page->gpu,
                              .monitor = lane->monitor,
                              .reader = reader,
                              .writer = writer,
                              .buffers = &lane->buffers,
                              .share = share};
    TL_TRY(tl_writer_begin(writer, &page->result));
    TL_TRY(check_losses(job));
    TL_TRY(tl_stream_run(&stream, &page->streaming));
    TL_TRY(check_losses(job));
    return tl_writer_end(writer);
}

/* A lane that must wait holds nothing meanwhile, so lanes never wait for each other. */
static tl_status reserve(tl_lane *lane, uint64_t bytes) {
    const uint64_t wanted = tl_size_sum(bytes, tl_buffers_size(&lane->buffers));
    if (wanted <= lane->reserved)
        return TL_OK;
    if (tl_budget_try(lane->budget, wanted - lane->reserved)) {
        lane->reserved = wanted;
        return TL_OK;
    }
    tl_lane_empty(lane);
    TL_TRY(tl_budget_take(lane->budget, bytes, lane->monitor));
    lane->reserved = bytes;
    return TL_OK;
}

/* Between jobs, only the buffers that are kept count. */
static void release(tl_lane *lane) {
    tl_buffers_each(&lane->buffers, tl_buffer_trim);
    if (tl_buffers_size(&lane->buffers) > lane->reserved)
        tl_buffers_each(&lane->buffers, tl_buffer_free);
    const uint64_t kept = tl_buffers_size(&lane->buffers);
    tl_budget_give(lane->budget, lane->reserved - kept);
    lane->reserved = kept;
}

void tl_lane_empty(tl_lane *lane) {
    tl_buffers_each(&lane->buffers, tl_buffer_free);
    release(lane);
}

static tl_status plan_page(file_job *job) {
    tl_lane *lane = job->lane;
    tl_page_plan_free(&job->page);
    TL_TRY(tl_page_plan_make(&job->page, lane->context, lane->pipeline, &job->reader, &job->writer,
                             lane->jobs));
    TL_TRY(tl_source_blame(job->reader.source, tl_check_memory(job->page.memory)));
    return reserve(lane, job->page.memory);
}

static tl_status run_pages(file_job *job, tl_sink *sink) {
    tl_reader *reader = &job->reader;
    TL_TRY(tl_writer_open(&job->writer, job->lane->context, sink, reader));
    for (int64_t index = 0; index < reader->count; index++) {
        TL_TRY(tl_reader_select(reader, index));
        if (index > 0 && tl_reader_is_animation(reader)) /* its frames differ only in this */
            job->page.result.metadata.delay_ms = reader->page.metadata.delay_ms;
        else
            TL_TRY(plan_page(job));
        TL_TRY(move_pixels(job));
    }
    TL_TRY(tl_writer_finish(&job->writer, sink));
    return tl_losses_report(&job->losses, reader, sink);
}

tl_status tl_lane_run(tl_lane *lane, tl_source *source, tl_sink *sink) {
    if (!source || !sink)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the source or the sink is NULL");
    if (sink->is_spent)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a sink serves one run");
    sink->is_spent = true;
    file_job job = {.lane = lane};
    tl_gpu_decoding decoding = {0};
    tl_status status = tl_reader_open(&job.reader, lane->context, source,
                                      tl_sink_may_take_all(sink), lane->monitor);
    if (status == TL_OK)
        status = tl_gpu_decoding_begin(&decoding, lane->context, &job.reader);
    if (status == TL_OK)
        status = run_pages(&job, sink);
    status = tl_gpu_decoding_end(&decoding, status);
    tl_writer_close(&job.writer);
    tl_page_plan_free(&job.page);
    tl_reader_close(&job.reader);
    release(lane);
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
    tl_lane_empty(&lane);
    return tl_monitor_finish(&monitor, status);
}
