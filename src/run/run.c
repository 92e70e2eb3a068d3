/* The one run of items, and the public calls over it. Each thread takes items from the feed, reads
 * their headers and plans them. It adds them to groups, or else runs them itself, with buffers and
 * a queue of its own. When the items run out, idle threads help with the bands of those left. */
#include "api/image.h"
#include "base/file.h"
#include "base/numbers.h"
#include "base/sized.h"
#include "run/groups.h"

#include <stdio.h>

/* Making a plan takes about as long as waking a thread, and finding one far less. */
enum { IMAGES_AT_ONCE = 16 };
/* Later turns are shorter, so that the threads end together. */
enum { IMAGES_A_TURN = 4 };

typedef struct run {
    tl_feed *feed;
    tl_groups groups;
    atomic_int deciding; /* threads whose items may still join a group */
    atomic_int running_alone;
    tl_item first[IMAGES_AT_ONCE];
    size_t first_count;
} run;

/* The last groups go when nothing more can join them. If the run is about to end, those of images
 * are left to the caller: its core's cache still has the session and the driver from the last run.
 */
static void stop_deciding(run *all) {
    if (--all->deciding == 0 && tl_feed_is_exhausted(all->feed) &&
        (all->running_alone || !all->feed->has_only_images))
        tl_groups_close(&all->groups);
}

static void empty_groups(run *all) {
    tl_groups_close(&all->groups);
    tl_groups_land(&all->groups);
}

static void run_alone(run *all, tl_item *item, tl_worker_memory *memory) {
    const tl_job *job = item->job;
    all->running_alone++;
    stop_deciding(all);
    tl_item_foresee(all->feed, item, false);
    /* Groups must not hold the memory that it may have to wait for. */
    if (job && (job->reader.count > 1 || !tl_worker_try(memory, job->page.memory)))
        empty_groups(all);
    const tl_status status = tl_item_run_alone(all->feed, item, memory);
    tl_item_end(all->feed, item, status);
    tl_worker_trim(memory);
    all->running_alone--;
    all->deciding++;
}

static void take_on(run *all, tl_item *item, tl_worker_memory *memory) {
    tl_feed *feed = all->feed;
    tl_status status = item->status;
    if (status == TL_OK && !item->source && !item->sink && !item->from && !item->to) {
        tl_monitor_advance(&feed->monitor, 1 / (double)feed->count);
        tl_item_end(feed, item, TL_OK);
        return;
    }
    if (status == TL_OK && (status = tl_monitor_poll(&feed->monitor)) == TL_OK)
        status = tl_item_open(feed, item);
    if (status != TL_OK) {
        tl_item_end(feed, item, status);
        return;
    }
    const uint64_t bytes = item->job ? item->job->page.memory : 0;
    if (tl_suits_group(feed, item) && (!bytes || tl_budget_try(&feed->budget, bytes))) {
        item->reserved = bytes;
        tl_item_foresee(feed, item, true);
        if (tl_groups_add(&all->groups, item))
            return;
        tl_budget_give(&feed->budget, bytes);
        item->reserved = 0;
    }
    run_alone(all, item, memory);
}

/* The last may have failed to begin, and its message is still the thread's. */
static void take_on_all(run *all, tl_item *items, size_t count, tl_worker_memory *memory) {
    if (count && items[count - 1].status != TL_OK)
        take_on(all, &items[--count], memory);
    for (size_t i = 0; i < count; i++)
        take_on(all, &items[i], memory);
}

static tl_status work(void *argument, size_t index) {
    run *all = argument;
    tl_worker_memory memory = {.budget = &all->feed->budget};
    if (index == 0) {
        const size_t count = all->first_count;
        all->first_count = 0;
        take_on_all(all, all->first, count, &memory);
        stop_deciding(all);
    }
    tl_item items[IMAGES_AT_ONCE];
    for (size_t count = 1; count;) {
        tl_groups_tend(&all->groups);
        all->deciding++;
        count = tl_feed_take(all->feed, items, IMAGES_A_TURN);
        take_on_all(all, items, count, &memory);
        stop_deciding(all);
    }
    tl_worker_empty(&memory);
    tl_groups_land(&all->groups);
    return TL_OK;
}

/* A job has its input and output open, and at times a folder, a library or a spool. */
static size_t count_workers(const run *all) {
    enum { DESCRIPTORS_A_JOB = 3, SHARED_DESCRIPTORS = 2 };
    const tl_feed *feed = all->feed;
    const tl_item *last = &all->first[all->first_count - !!all->first_count];
    const tl_run_options *options = &feed->monitor.options;
    const bool has_images = all->first_count && last->from;
    const uint64_t shares = has_images ? (feed->count - 1) / all->first_count + 1 : feed->count;
    const int threads = tl_pool_threads(feed->context->pool);
    const int wanted = shares < (uint64_t)threads ? (int)shares : threads;
    if (wanted < 2 || (options->flags & TL_RUN_ON_QUEUE && tl_gpu_is_thread_queue(options->queue)))
        return 1;
    if (has_images)
        return (size_t)wanted;
    const int spare = tl_spare_descriptors(wanted * DESCRIPTORS_A_JOB + SHARED_DESCRIPTORS);
    return (size_t)tl_clamp((spare - SHARED_DESCRIPTORS) / DESCRIPTORS_A_JOB, 1, wanted);
}

static tl_status run_items(tl_feed *feed) {
    run all;
    all.feed = feed;
    all.groups = (tl_groups){feed, .lock = TL_MUTEX_INIT};
    all.deciding = 1;
    all.running_alone = 0;
    all.first_count = tl_feed_take(feed, all.first, IMAGES_AT_ONCE);
    if (all.first_count && all.first[all.first_count - 1].status != TL_OK)
        take_on(&all, &all.first[--all.first_count], NULL);
    tl_parallel(feed->context->pool, &feed->monitor, count_workers(&all), work, &all);
    /* If it was cancelled, some threads never began. */
    take_on_all(&all, all.first, all.first_count, NULL);
    empty_groups(&all);
    return feed->monitor.cancelled ? TL_FAIL(TL_ERROR_CANCELLED, "cancelled") : TL_OK;
}

static tl_status run_feed(tl_feed *feed, const tl_run_options *options) {
    TL_TRY(tl_pipeline_check_count(feed->pipeline, feed->count));
    TL_TRY(tl_monitor_start(&feed->monitor, options));
    if (feed->monitor.options.flags & TL_RUN_ON_QUEUE && !feed->context->gpu)
        return TL_FAIL(TL_ERROR_ARGUMENT, "TL_RUN_ON_QUEUE needs a context on a GPU, not on %s",
                       feed->context->device);
    tl_budget_start(&feed->budget, feed->max_memory);
    feed->lock = TL_MUTEX_INIT;
    return tl_monitor_finish(&feed->monitor, feed->count ? run_items(feed) : TL_OK);
}

/* ---- tl_run_batch --------------------------------------------------------------------------- */

static tl_status begin_job(void *user, tl_item *item) {
    const tl_batch *batch = user;
    if (!batch->begin) {
        item->from = batch->from[batch->flags & TL_BATCH_FROM_SLICES ? 0 : item->index];
        item->to = !(batch->flags & TL_BATCH_TO_SLICES) ? batch->to[item->index]
                   : item->from                         ? *batch->to
                                                        : NULL;
        return TL_OK;
    }
    tl_message_set("the job could not be started");
    return batch->begin(batch->user, item->index, &item->source, &item->sink);
}

static int end_job(void *user, const tl_item *item, tl_status status, const char *message) {
    const tl_batch *batch = user;
    return batch->end(batch->user, item->index, item->source, item->sink, status, message);
}

static tl_status check_slices(const tl_image *const *list, uint64_t count) {
    if (!list || !*list || (uint64_t)(*list)->desc.slices != count)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a batch's image needs a slice for each job");
    return TL_OK;
}

static tl_status take_slices(const tl_batch *jobs, tl_feed *feed) {
    if (jobs->flags & TL_BATCH_FROM_SLICES) {
        if (jobs->begin)
            return TL_FAIL(TL_ERROR_ARGUMENT, "TL_BATCH_FROM_SLICES takes the place of begin");
        TL_TRY(check_slices(jobs->from, jobs->count));
        feed->sliced_from = *jobs->from;
    }
    if (jobs->flags & TL_BATCH_TO_SLICES) {
        TL_TRY(check_slices((const tl_image *const *)jobs->to, jobs->count));
        feed->sliced_to = *jobs->to;
    }
    return TL_OK;
}

tl_status tl_run_batch(tl_context *context, const tl_pipeline *pipeline, const tl_batch *batch,
                       const tl_run_options *options) {
    tl_batch jobs;
    TL_TRY(TL_SIZED_READ(&jobs, batch));
    if (!context || !(jobs.begin || (jobs.from && jobs.to)) || !jobs.end)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the context, the batch or one of its callbacks is NULL");
    if (jobs.flags & ~(uint32_t)(TL_BATCH_FROM_SLICES | TL_BATCH_TO_SLICES))
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_batch has a flag that this version lacks");
    tl_feed feed = {context,   pipeline, jobs.count,    jobs.max_memory,
                    begin_job, end_job,  .user = &jobs, .has_only_images = !jobs.begin};
    TL_TRY(take_slices(&jobs, &feed));
    return run_feed(&feed, options);
}

/* ---- tl_run and tl_run_images --------------------------------------------------------------- */

/* Their ends, and the failure with the lowest index. */
typedef struct listed {
    tl_source *source;
    tl_sink *sink;
    const tl_image *const *from;
    tl_image *const *to;
    bool has_succeeded;
    tl_status status;
    uint64_t index;
    char *message;
} listed;

static tl_status begin_listed(void *user, tl_item *item) {
    const listed *list = user;
    item->source = list->source;
    item->sink = list->sink;
    item->from = list->from ? list->from[item->index] : NULL;
    item->to = list->to ? list->to[item->index] : NULL;
    return item->source || item->from ? TL_OK : TL_FAIL(TL_ERROR_ARGUMENT, "an image is NULL");
}

static int end_listed(void *user, const tl_item *item, tl_status status, const char *message) {
    listed *list = user;
    list->has_succeeded = status == TL_OK;
    if (status != TL_OK && (list->status == TL_OK || item->index < list->index)) {
        tl_free(list->message);
        list->status = status;
        list->index = item->index;
        list->message = tl_duplicate_text(message);
    }
    return 0;
}

static tl_status run_listed(tl_context *context, const tl_pipeline *pipeline, listed *list,
                            size_t count, const tl_run_options *options) {
    tl_feed feed = {context,      pipeline,   count,        0,
                    begin_listed, end_listed, .user = list, .has_only_images = list->from != NULL};
    tl_status status = run_feed(&feed, options);
    if (count == 1 && list->has_succeeded) /* too late to cancel */
        return TL_OK;
    if (status == TL_OK && (status = list->status) != TL_OK) {
        tl_message_set("%s", list->message ? list->message : "out of memory");
        if (count > 1)
            tl_message_prefix("image %zu", (size_t)list->index);
    }
    tl_free(list->message);
    return status;
}

tl_status tl_run(tl_context *context, const tl_pipeline *pipeline, tl_source *source, tl_sink *sink,
                 const tl_run_options *options) {
    if (!context || !source || !sink)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the context, the source or the sink is NULL");
    return run_listed(context, pipeline, &(listed){source, .sink = sink}, 1, options);
}

tl_status tl_run_images(tl_context *context, const tl_pipeline *pipeline,
                        const tl_image *const *from, tl_image *const *to, size_t count,
                        const tl_run_options *options) {
    if (!context || (count && (!from || !to)))
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_run_images: the context or a list is NULL");
    return run_listed(context, pipeline, &(listed){.from = from, .to = to}, count, options);
}
