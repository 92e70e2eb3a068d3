#include "run/item.h"

#include "api/image_checks.h"
#include "run/choose.h"

static tl_plan_request request_of(const tl_feed *feed, const tl_item *item) {
    if (item->job)
        return item->job->page.request;
    tl_image_desc desc = item->from->desc;
    desc.slices = feed->sliced_from ? 1 : desc.slices;
    return (tl_plan_request){
        .pipeline = feed->pipeline, .entry = item->index, .input = tl_shape_of_desc(&desc)};
}

static tl_status blame_sink(const tl_sink *sink, tl_status status) {
    return sink && status != TL_OK && *tl_sink_name(sink)
               ? TL_FAIL_IN(status, "%s", tl_sink_name(sink))
               : status;
}

static tl_status plan_images(tl_feed *feed, tl_item *item, const tl_image *from,
                             const tl_image *to) {
    tl_context *context = feed->context;
    tl_work *work = &item->work;
    const tl_plan_request request = request_of(feed, item);
    TL_TRY(
        tl_source_blame(item->source, tl_plan_and_choose(context, &request, from,
                                                         (tl_errand){.times = (double)feed->count},
                                                         &work->plan, &item->gpu)));
    TL_TRY(blame_sink(item->sink, tl_check_destination(context, to, &work->plan->output)));
    TL_TRY(tl_source_blame(item->source, tl_check_overlap(work->plan, from, to)));
    const tl_view whole = tl_image_view_for(context, from);
    work->from = tl_view_crop(&whole, work->plan->window);
    work->to = tl_image_view_for(context, to);
    return item->gpu
               ? TL_OK
               : tl_source_blame(item->source, tl_check_memory(tl_intermediate_bytes(work->plan)));
}

static tl_status open_images(tl_feed *feed, tl_item *item) {
    if (!item->from || !item->to)
        return TL_FAIL(TL_ERROR_ARGUMENT, "an image is NULL");
    tl_image from, to;
    if (feed->sliced_from)
        from = tl_image_slice(item->from, (int64_t)item->index);
    if (feed->sliced_to)
        to = tl_image_slice(item->to, (int64_t)item->index);
    return plan_images(feed, item, feed->sliced_from ? &from : item->from,
                       feed->sliced_to ? &to : item->to);
}

tl_status tl_item_open(tl_feed *feed, tl_item *item) {
    if (feed->sliced_to && item->sink)
        return TL_FAIL(TL_ERROR_ARGUMENT, "with TL_BATCH_TO_SLICES, a job has no sink");
    if (!feed->sliced_to && !item->source != !item->sink)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the source or the sink is NULL");
    if (item->sink && item->sink->is_spent)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a sink serves one run");
    if (item->sink)
        item->sink->is_spent = true;
    if (item->from || !item->source)
        return open_images(feed, item);
    TL_TRY(tl_job_open(feed, item, &item->job));
    item->gpu = item->job->page.gpu;
    item->work = tl_job_work(item->job);
    return TL_OK;
}

void tl_item_foresee(tl_feed *feed, const tl_item *item, bool is_grouped) {
    if (!item->gpu)
        return;
    const tl_plan_request request = request_of(feed, item);
    tl_foresee_sizes(tl_feed_executor(feed, item->gpu, is_grouped), &request, &item->work);
}

tl_status tl_item_run_alone(tl_feed *feed, tl_item *item, tl_worker_memory *memory) {
    if (item->job)
        return tl_job_run(item->job, memory);
    return tl_source_blame(item->source, tl_execute(feed->context, item->gpu, &item->work,
                                                    &feed->monitor, 1 / (double)feed->count));
}

static void close_item(tl_item *item) {
    if (item->job)
        tl_job_close(item->job);
    else
        tl_plan_release(item->work.plan);
    tl_free(item->work.recording);
}

void tl_item_end(tl_feed *feed, tl_item *item, tl_status status) {
    close_item(item);
    tl_budget_give(&feed->budget, item->reserved);
    tl_feed_report(feed, item, status);
}

void tl_items_succeed(tl_feed *feed, tl_item *items, size_t count) {
    uint64_t reserved = 0;
    for (size_t i = 0; i < count; i++) {
        close_item(&items[i]);
        reserved += items[i].reserved;
    }
    tl_budget_give(&feed->budget, reserved);
    tl_feed_report_all(feed, items, count);
}
