/* Takes plans through their passes, on whichever device. */
#include "execute/executor.h"
#include "image/yuv.h"

/* A plan on its way. */
typedef struct progress {
    tl_view current, end; /* the image so far, and where the last pass writes */
    void *read, *written; /* host memory of the pass in hand */
    tl_yuv *frame;        /* if its planes are staged */
} progress;

static double cost_of(const tl_pass *pass) {
    return tl_pass_cost(pass) * (double)pass->slices;
}

static tl_status stage(const tl_executor *executor, const tl_view *view, bool is_read,
                       tl_view *staged) {
    *staged = *view;
    if (!executor->gpu || view->memory == TL_MEMORY_DEVICE)
        return TL_OK;
    TL_TRY(tl_gpu_scratch_like(executor->session, view, false, staged));
    return is_read ? tl_gpu_copy(executor->session, view, staged) : TL_OK;
}

static tl_status stage_input(const tl_executor *executor, const tl_view *view, progress *way) {
    if (!view->yuv)
        return stage(executor, view, true, &way->current);
    way->current = *view;
    if (!executor->gpu || tl_gpu_can_read_yuv(view))
        return TL_OK;
    way->frame = TL_NEW(tl_yuv);
    return way->frame ? tl_gpu_stage_yuv(executor->session, &way->current, way->frame)
                      : TL_ERROR_MEMORY;
}

static tl_status make_intermediate(const tl_executor *executor, const tl_pass *pass, progress *way,
                                   tl_view *view) {
    int64_t slices;
    const tl_frame frame = tl_pass_result(pass, &slices);
    /* Unless the depth is resampled, the caller may have taken only some of the slices. */
    slices = pass->along_depth ? slices : way->current.slices;
    if (executor->gpu)
        return tl_gpu_scratch(executor->session, frame, slices, view);
    const tl_status status = tl_view_allocate(frame, slices, view);
    way->written = view->base;
    return status;
}

static tl_status make_job(const tl_executor *executor, const tl_plan *plan, size_t index,
                          progress *way, tl_pass_job *job) {
    const tl_pass *pass = &plan->passes[index];
    *job = (tl_pass_job){pass, way->current, way->end};
    job->from.pixel.channels = pass->in.pixel.channels; /* a picture may be all that is needed */
    tl_free(way->read);
    way->read = way->written;
    way->written = NULL;
    if (index + 1 < plan->count)
        TL_TRY(make_intermediate(executor, pass, way, &job->to));
    way->current = job->to;
    if (pass->along_depth) {
        job->from = tl_view_swap_y_and_slices(&job->from);
        job->to = tl_view_swap_y_and_slices(&job->to);
    }
    return TL_OK;
}

static tl_status run_rounds(tl_executor *executor, const tl_work *work, size_t count,
                            progress *ways, tl_pass_job *jobs, double share) {
    size_t rounds = 0;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        TL_TRY(stage_input(executor, &work[i].from, &ways[i]));
        TL_TRY(stage(executor, &work[i].to, false, &ways[i].end));
        rounds = work[i].plan->count > rounds ? work[i].plan->count : rounds;
    }
    for (size_t i = 0; rounds > 1 && i < count; i++)
        for (size_t index = 0; index < work[i].plan->count; index++)
            total += cost_of(&work[i].plan->passes[index]);
    for (size_t index = 0; index < rounds; index++) {
        size_t made = 0;
        double cost = 0;
        for (size_t i = 0; i < count; i++)
            if (index < work[i].plan->count) {
                TL_TRY(make_job(executor, work[i].plan, index, &ways[i], &jobs[made++]));
                cost += total ? cost_of(jobs[made - 1].pass) : 0;
            }
        TL_TRY(tl_run_jobs(executor, jobs, made, total ? share * cost / total : share));
    }
    for (size_t i = 0; executor->gpu && i < count; i++)
        if (work[i].to.memory != TL_MEMORY_DEVICE)
            TL_TRY(tl_gpu_copy(executor->session, &ways[i].end, &work[i].to));
    return TL_OK;
}

static bool are_recorded(const tl_work *work, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!work[i].recording)
            return false;
    return true;
}

static tl_status play(tl_executor *executor, const tl_work *work, size_t count, double share) {
    const tl_gpu_recording **recordings =
        (const tl_gpu_recording **)tl_allocate(count, sizeof(void *));
    for (size_t i = 0; recordings && i < count; i++)
        recordings[i] = work[i].recording;
    const tl_status status =
        recordings ? tl_gpu_play(executor->session, recordings, count) : TL_ERROR_MEMORY;
    tl_free((void *)recordings);
    tl_monitor_advance(executor->monitor, share);
    return status;
}

tl_status tl_run_together(tl_executor *executor, const tl_work *work, size_t count, double share) {
    if (executor->is_batch && are_recorded(work, count))
        return play(executor, work, count, share);
    progress only_way = {0}, *ways = count == 1 ? &only_way : tl_allocate(count, sizeof *ways);
    tl_pass_job only_job, *jobs = count == 1 ? &only_job : tl_reallocate(NULL, count, sizeof *jobs);
    const size_t mark = executor->gpu ? tl_gpu_scratch_mark(executor->session) : 0;
    const tl_status status =
        ways && jobs ? run_rounds(executor, work, count, ways, jobs, share) : TL_ERROR_MEMORY;
    if (executor->gpu) {
        tl_gpu_release_named_buffers(executor->session);
        tl_gpu_release_scratch(executor->session, mark);
    }
    for (size_t i = 0; ways && i < count; i++) {
        tl_free(ways[i].read);
        tl_free(ways[i].written);
        tl_free(ways[i].frame);
    }
    if (count > 1) {
        tl_free(ways);
        tl_free(jobs);
    }
    return status;
}

struct recorded {
    tl_executor *executor;
    const tl_work *work;
};

static tl_status run_for_recording(tl_gpu_session *session, void *user) {
    const struct recorded *all = user;
    all->executor->session = session;
    return tl_run_together(all->executor, all->work, 1, 0);
}

void tl_record_work(tl_executor executor, tl_work *work, size_t batch_size) {
    if (!executor.is_batch || tl_monitor_wants_timings(executor.monitor) ||
        work->from.memory != TL_MEMORY_DEVICE || work->to.memory != TL_MEMORY_DEVICE ||
        tl_plan_needs_host(work->plan) || tl_plan_user_kernels(work->plan))
        return;
    executor.monitor = NULL;
    work->recording = tl_gpu_record(executor.gpu, batch_size, run_for_recording,
                                    &(struct recorded){&executor, work});
}
