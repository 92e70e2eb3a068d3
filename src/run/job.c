#include "run/job.h"

#include "api/image_checks.h"
#include "run/stream.h"

static tl_status check_losses(tl_job *job) {
    return tl_losses_check(&job->losses, &job->page, &job->reader, &job->writer);
}

static tl_status plan_page(tl_job *job) {
    tl_feed *feed = job->feed;
    const tl_page_plan *page = &job->page;
    tl_page_plan_free(&job->page);
    TL_TRY(tl_page_plan_make(&job->page, feed->context, feed->pipeline, job->entry, &job->reader,
                             &job->writer, feed->count));
    /* Decoding, the steps and encoding count alike towards the progress. */
    const int parts = 1 + page->ends.decodes + page->ends.encodes;
    job->reader.share = job->writer.share =
        1 / ((double)feed->count * (double)job->reader.count * parts);
    return tl_source_blame(job->reader.source, tl_check_memory(page->memory));
}

tl_status tl_job_open(tl_feed *feed, const tl_item *item, tl_job **opened) {
    tl_job *job = *opened = TL_NEW(tl_job);
    if (!job)
        return TL_ERROR_MEMORY;
    job->feed = feed;
    job->sink = item->sink;
    job->entry = item->index;
    if (feed->sliced_to) {
        job->slice = tl_image_slice(feed->sliced_to, (int64_t)item->index);
        job->own_sink = (tl_sink){TL_SINK_IMAGE, .is_nameless = true, .keep = TL_KEEP_UNSET,
                                  .image = &job->slice};
        job->sink = &job->own_sink;
    }
    TL_TRY(tl_reader_open(&job->reader, feed->context, item->source, tl_sink_page_need(job->sink),
                          &feed->monitor));
    TL_TRY(tl_writer_open(&job->writer, feed->context, job->sink, &job->reader));
    return plan_page(job);
}

void tl_job_close(tl_job *job) {
    tl_writer_close(&job->writer);
    tl_page_plan_free(&job->page);
    tl_reader_close(&job->reader);
    tl_sink_empty(&job->own_sink);
    tl_free(job);
}

static tl_status begin_page(tl_job *job) {
    TL_TRY(tl_writer_begin(&job->writer, &job->page.result));
    return check_losses(job);
}

static tl_status note_skew(const tl_job *job) {
    const tl_plan *plan = job->page.plan;
    if (!tl_plan_has(plan, TL_STAGE_DESKEW) || plan->input.slices > 1)
        return TL_OK;
    double degrees = 0;
    for (const tl_pass *pass = plan->passes; pass < plan->passes + plan->count; pass++)
        degrees += pass->stages->kind == TL_STAGE_DESKEW ? *pass->stages->deskew.found : 0;
    tl_text_append(&job->sink->skews, &degrees, sizeof degrees);
    return tl_text_status(&job->sink->skews);
}

static tl_status end_page(tl_job *job) {
    TL_TRY(note_skew(job));
    TL_TRY(check_losses(job));
    return tl_writer_end(&job->writer);
}

static tl_status finish(tl_job *job) {
    tl_reader_let_go(&job->reader); /* Windows replaces no file that is open */
    TL_TRY(tl_writer_finish(&job->writer, job->sink));
    return tl_losses_report(&job->losses, &job->reader, job->sink);
}

tl_status tl_job_run(tl_job *job, tl_worker_memory *memory) {
    tl_feed *feed = job->feed;
    tl_reader *reader = &job->reader;
    for (int64_t index = 0; index < reader->count; index++) {
        if (index > 0)
            TL_TRY(tl_reader_select(reader, index));
        if (index > 0 && tl_reader_is_animation(reader)) /* its frames differ only in this */
            job->page.result.metadata.delay_ms = reader->page.metadata.delay_ms;
        else if (index > 0)
            TL_TRY(plan_page(job));
        TL_TRY(tl_worker_reserve(memory, job->page.memory, &feed->monitor));
        const tl_stream stream = {.context = feed->context,
                                  .gpu = job->page.gpu,
                                  .monitor = &feed->monitor,
                                  .reader = reader,
                                  .writer = &job->writer,
                                  .buffers = &memory->buffers,
                                  .share = reader->share};
        TL_TRY(begin_page(job));
        TL_TRY(tl_stream_run(&stream, &job->page.streaming));
        TL_TRY(end_page(job));
    }
    return finish(job);
}

bool tl_job_is_one_piece(const tl_job *job) {
    return job->reader.count == 1 && tl_goes_in_one_piece(&job->page.streaming);
}

static tl_view view_of_shape(const tl_shape *shape) {
    return tl_view_of_rows(TL_MEMORY_HOST, NULL, tl_format_pixel(shape->format), shape->width,
                           shape->height, shape->slices, 0);
}

tl_work tl_job_work(const tl_job *job) {
    const tl_context *context = job->feed->context;
    tl_plan *plan = job->page.plan;
    const tl_view whole = job->reader.image ? tl_reader_view(&job->reader, context)
                                            : view_of_shape(&job->reader.page.shape);
    return (tl_work){plan, .from = tl_view_crop(&whole, plan->window),
                     job->sink->kind == TL_SINK_IMAGE ? tl_image_view_for(context, job->sink->image)
                                                      : view_of_shape(&job->page.result.shape)};
}

tl_status tl_job_begin_image(tl_job *job, tl_view *to) {
    TL_TRY(begin_page(job));
    *to = tl_writer_view(&job->writer);
    return TL_OK;
}

tl_status tl_job_deliver(tl_job *job, const tl_view *result) {
    if (job->page.jpeg) {
        TL_TRY(tl_source_blame(
            job->reader.source,
            tl_decoder_end_scan(job->reader.decoder, job->page.jpeg->layout.scan_bytes)));
        tl_monitor_advance(&job->feed->monitor, job->reader.share);
        job->reader.next_row = job->reader.rows;
        TL_TRY(tl_reader_drain(&job->reader));
    }
    if (job->writer.codec) {
        TL_TRY(begin_page(job));
        TL_TRY(tl_writer_write(&job->writer, result));
    }
    TL_TRY(end_page(job));
    return finish(job);
}
