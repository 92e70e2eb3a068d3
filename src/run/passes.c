/* Takes plans through their passes, on whichever device. */
#include "run/execute.h"

#include "plan/bands.h"

static double cost_of(const tl_pass *pass) {
    return tl_pass_cost(pass) * (double)pass->slices;
}

/* The job of a plan's pass; `current` is the image so far, and becomes this pass's result. */
static tl_status make_job(const tl_pass_runner *runner, const tl_work *work, size_t index,
                          tl_view *current, tl_pass_job *job) {
    const tl_pass *pass = &work->plan->passes[index];
    *job = (tl_pass_job){pass, index == 0 ? work->from : *current, work->to};
    job->from.pixel.channels = pass->in.pixel.channels; /* a picture may be all that is needed */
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

static size_t count_parts(const tl_pass_runner *runner, const tl_pass_job *job) {
    const bool is_whole =
        !tl_pass_needs_groups(job->pass) || (runner->takes_bands && runner->takes_bands(job));
    return is_whole ? 1 : tl_pass_group_count(job->pass);
}

static tl_status split_jobs(const tl_pass_runner *runner, const tl_pass_job *jobs, size_t count,
                            tl_pass_job *parts) {
    for (const tl_pass_job *job = jobs; job < jobs + count; job++)
        for (size_t i = 0, groups = count_parts(runner, job); i < groups; i++) {
            tl_band_group group;
            *parts = *job;
            if (groups > 1) {
                TL_TRY(tl_pass_group(job->pass, i, &group));
                *parts = (tl_pass_job){group.pass,
                                       tl_view_channels(&job->from, group.first, group.count),
                                       tl_view_channels(&job->to, group.first, group.count)};
            }
            parts++;
        }
    return TL_OK;
}

/* Bands that the back end cannot take together become jobs of their own. */
static tl_status run_jobs(const tl_pass_runner *runner, const tl_pass_job *jobs, size_t count,
                          double share) {
    size_t part_count = 0;
    for (size_t i = 0; i < count; i++)
        part_count += count_parts(runner, &jobs[i]);
    if (part_count == count)
        return runner->run(runner->self, jobs, count, share);
    tl_pass_job *parts = tl_allocate(part_count, sizeof *parts);
    tl_status status = parts ? split_jobs(runner, jobs, count, parts) : TL_ERROR_MEMORY;
    if (status == TL_OK)
        status = runner->run(runner->self, parts, part_count, share);
    tl_free(parts);
    return status;
}

static tl_status run_rounds(const tl_pass_runner *runner, const tl_work *work, size_t count,
                            tl_pass_job *jobs, tl_view *current) {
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
        TL_TRY(run_jobs(runner, jobs, made, cost / total));
    }
}

tl_status tl_run_passes(const tl_pass_runner *runner, const tl_work *work, size_t count) {
    if (count == 1) {
        tl_pass_job job;
        tl_view current;
        return run_rounds(runner, work, 1, &job, &current);
    }
    tl_pass_job *jobs = tl_allocate(count, sizeof *jobs);
    tl_view *current = tl_allocate(count, sizeof *current);
    const tl_status status =
        jobs && current ? run_rounds(runner, work, count, jobs, current) : TL_ERROR_MEMORY;
    tl_free(jobs);
    tl_free(current);
    return status;
}

tl_status tl_execute(tl_context *context, tl_gpu *gpu, const tl_work *work, size_t count,
                     tl_monitor *monitor, double share) {
    return gpu ? tl_execute_on_gpu(context, gpu, work, count, monitor, share)
               : tl_execute_on_cpu(context, work, count, monitor, share);
}
