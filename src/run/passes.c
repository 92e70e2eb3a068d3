/* Takes plans through their passes, on whichever device. */
#include "run/execute.h"

static double cost_of(const tl_pass *pass) {
    return tl_pass_cost(pass) * (double)pass->slices;
}

/* The job of a plan's pass; `current` is the image so far, and becomes this pass's result. */
static tl_status make_job(const tl_pass_runner *runner, const tl_work *work, size_t index,
                          tl_view *current, tl_job *job) {
    const tl_pass *pass = &work->plan->passes[index];
    *job = (tl_job){pass, index == 0 ? work->from : *current, work->to};
    if (index + 1 < work->plan->count) {
        int64_t slices;
        const tl_frame frame = tl_pass_result(pass, &slices);
        /* Unless the depth is resampled, the caller may have taken only some of the slices. */
        TL_TRY(runner->intermediate(runner->self, frame,
                                    pass->along_depth ? slices : job->from.slices, &job->to));
    }
    *current = job->to;
    if (pass->along_depth) {
        job->from = tl_view_swap_y_and_slices(&job->from);
        job->to = tl_view_swap_y_and_slices(&job->to);
    }
    return TL_OK;
}

static tl_status run_rounds(const tl_pass_runner *runner, const tl_work *work, size_t count,
                            tl_job *jobs, tl_view *current) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t index = 0; index < work[i].plan->count; index++)
            total += cost_of(&work[i].plan->passes[index]);
    for (size_t index = 0;; index++) {
        size_t made = 0;
        double cost = 0;
        for (size_t i = 0; i < count; i++)
            if (index < work[i].plan->count) {
                TL_TRY(make_job(runner, &work[i], index, &current[i], &jobs[made]));
                cost += cost_of(jobs[made++].pass);
            }
        if (made == 0)
            return TL_OK;
        TL_TRY(runner->run(runner->self, jobs, made, cost / total));
    }
}

tl_status tl_run_passes(const tl_pass_runner *runner, const tl_work *work, size_t count) {
    if (count == 1) {
        tl_job job;
        tl_view current;
        return run_rounds(runner, work, 1, &job, &current);
    }
    tl_job *jobs = tl_allocate(count, sizeof *jobs);
    tl_view *current = tl_allocate(count, sizeof *current);
    const tl_status status =
        jobs && current ? run_rounds(runner, work, count, jobs, current) : TL_ERROR_MEMORY;
    tl_free(jobs);
    tl_free(current);
    return status;
}

static tl_status execute_on(tl_context *context, tl_gpu *gpu, const tl_work *work, size_t count,
                            tl_monitor *monitor, double share) {
    return gpu ? tl_execute_on_gpu(context, gpu, work, count, monitor, share)
               : tl_execute_on_cpu(context, work, count, monitor, share);
}

static int channels_taken(const tl_work *work) {
    return work->plan->passes->in.pixel.channels;
}

/* Each band becomes work of its own, and a picture is parted from the bands that follow it. */
static tl_work part_of(const tl_work *work, int band) {
    return (tl_work){work->plan, tl_view_channels(&work->from, band, channels_taken(work)),
                     work->plan->bands > 1 ? tl_view_channels(&work->to, band, 1) : work->to};
}

tl_status tl_execute(tl_context *context, tl_gpu *gpu, const tl_work *work, size_t count,
                     tl_monitor *monitor, double share) {
    size_t part_count = 0;
    bool has_bands = false;
    for (size_t i = 0; i < count; i++) {
        part_count += (size_t)work[i].plan->bands;
        has_bands |= work[i].from.pixel.channels != channels_taken(&work[i]);
    }
    if (!has_bands)
        return execute_on(context, gpu, work, count, monitor, share);
    tl_work *parts = tl_allocate(part_count, sizeof *parts), *next = parts;
    if (!parts)
        return TL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        for (int band = 0; band < work[i].plan->bands; band++)
            *next++ = part_of(&work[i], band);
    const tl_status status = execute_on(context, gpu, parts, part_count, monitor, share);
    tl_free(parts);
    return status;
}
