/* Each thread runs whole jobs, one after another, with buffers of its own. On a GPU each has its
 * own queue too, so one job's transfers and kernels overlap the others' decoding. When the jobs
 * run out, idle threads help with the bands of those that are left. */
#include "base/file.h"
#include "base/numbers.h"
#include "base/sized.h"
#include "run/job.h"

#include <stdio.h>

typedef struct batch_run {
    tl_batch batch;
    tl_lane lane; /* the pattern of each thread's */
    tl_mutex callbacks;
    uint64_t next;
} batch_run;

typedef struct batch_job {
    uint64_t index;
    tl_source *source;
    tl_sink *sink;
    tl_status status;
} batch_job;

static bool begin_job(batch_run *run, batch_job *job) {
    tl_lock(&run->callbacks);
    const bool found = run->next < run->batch.count && !run->lane.monitor->cancelled;
    if (found) {
        *job = (batch_job){.index = run->next++};
        tl_message_set("the job could not be started");
        job->status = run->batch.begin(run->batch.user, job->index, &job->source, &job->sink);
    }
    tl_unlock(&run->callbacks);
    return found;
}

static void end_job(batch_run *run, const batch_job *job) {
    char message[TL_MESSAGE_BYTES]; /* the callback may call the library */
    snprintf(message, sizeof message, "%s", job->status == TL_OK ? "" : tl_error_message());
    tl_lock(&run->callbacks);
    if (run->batch.end(run->batch.user, job->index, job->source, job->sink, job->status, message))
        run->lane.monitor->cancelled = true;
    tl_unlock(&run->callbacks);
}

static tl_status run_lane(void *argument, size_t index) {
    (void)index;
    batch_run *run = argument;
    tl_lane lane = run->lane;
    batch_job job;
    while (tl_monitor_poll(lane.monitor) == TL_OK && begin_job(run, &job)) {
        if (job.status == TL_OK && (job.source || job.sink))
            job.status = tl_lane_run(&lane, job.source, job.sink);
        else
            tl_monitor_advance(lane.monitor, 1 / (double)lane.jobs);
        end_job(run, &job);
    }
    tl_lane_empty(&lane);
    return lane.monitor->cancelled ? TL_FAIL(TL_ERROR_CANCELLED, "cancelled") : TL_OK;
}

/* A job has its input and output open, and at times a folder, a library or a spool. */
static size_t count_lanes(const tl_context *context, uint64_t jobs) {
    enum { DESCRIPTORS_A_JOB = 3, SHARED_DESCRIPTORS = 2 };
    const int threads = tl_pool_threads(context->pool);
    const int wanted = jobs < (uint64_t)threads ? (int)jobs : threads;
    if (wanted < 2)
        return (size_t)wanted;
    const int spare = tl_spare_descriptors(wanted * DESCRIPTORS_A_JOB + SHARED_DESCRIPTORS);
    return (size_t)tl_clamp((spare - SHARED_DESCRIPTORS) / DESCRIPTORS_A_JOB, 1, wanted);
}

tl_status tl_run_batch(tl_context *context, const tl_pipeline *pipeline, const tl_batch *batch,
                       const tl_run_options *options) {
    batch_run run = {.callbacks = TL_MUTEX_INIT};
    TL_TRY(TL_SIZED_READ(&run.batch, batch));
    if (!context || !run.batch.begin || !run.batch.end)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the context, the batch or one of its callbacks is NULL");
    if (run.batch.flags)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_batch has a flag that this version lacks");
    tl_monitor monitor;
    TL_TRY(tl_monitor_start(&monitor, options));
    tl_budget budget;
    tl_budget_start(&budget, run.batch.max_memory);
    run.lane = (tl_lane){.context = context,
                         .pipeline = pipeline,
                         .monitor = &monitor,
                         .jobs = run.batch.count,
                         .budget = &budget};
    const size_t lanes = count_lanes(context, run.batch.count);
    return tl_monitor_finish(&monitor, tl_parallel(context->pool, &monitor, lanes, run_lane, &run));
}
