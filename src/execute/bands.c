/* Bands that a back end cannot take together go in groups, as jobs of their own. A GPU is slow at
 * a few channels of wide pixels, so there they are first sorted into planes. */
#include "plan/bands.h"

#include "execute/executor.h"

static bool has_stacked_planes(const tl_view *view) {
    return tl_gpu_is_planar(view) && !view->patches &&
           (view->slices == 1 || view->slice_stride == view->pixel.channels * view->channel_stride);
}

/* Resizing planes of bytes to planes: as grey slices, they have longer rows in each tile. */
static bool goes_by_plane(const tl_pass_job *job) {
    const tl_pass *pass = job->pass;
    for (size_t i = 0; i < pass->count; i++)
        if (pass->stages[i].kind != TL_STAGE_RESAMPLE)
            return false;
    return pass->in.pixel.sample == TL_U8 && has_stacked_planes(&job->from) &&
           has_stacked_planes(&job->to);
}

static tl_view planes_as_slices(const tl_view *view) {
    tl_view slices = tl_view_channels(view, 0, 1);
    slices.slices *= view->pixel.channels;
    slices.slice_stride = view->channel_stride;
    return slices;
}

static tl_status run_plainly(tl_executor *executor, const tl_pass_job *jobs, size_t count,
                             double share) {
    if (!executor->gpu)
        return tl_cpu_run(executor->context->cpu, jobs, count, executor->monitor, share);
    TL_TRY(tl_gpu_run(executor->session, jobs, count, executor->is_batch));
    tl_monitor_advance(executor->monitor, share);
    return TL_OK;
}

static bool is_sorted(const tl_executor *executor, const tl_view *view) {
    return executor->gpu && tl_view_has_packed_rows(view);
}

/* Where the groups of a view's bands are to lie. */
static tl_status lay_out(const tl_executor *executor, const tl_view *view, tl_view *planes) {
    *planes = *view;
    if (!is_sorted(executor, view))
        return TL_OK;
    tl_view like = *view;
    like.x_stride = like.pixel.sample;
    like.channel_stride = 0;
    return tl_gpu_scratch_like(executor->session, &like, false, planes);
}

static tl_status run_groups(tl_executor *executor, const tl_pass_job *job, tl_pass_job *parts,
                            double share) {
    const size_t count = tl_pass_group_count(job->pass);
    tl_pass_job sorted = *job;
    TL_TRY(lay_out(executor, &job->from, &sorted.from));
    TL_TRY(lay_out(executor, &job->to, &sorted.to));
    for (size_t i = 0; i < count; i++)
        TL_TRY(tl_job_of_group(&sorted, i, &parts[i]));
    if (is_sorted(executor, &job->from))
        TL_TRY(tl_gpu_copy(executor->session, &job->from, &sorted.from));
    TL_TRY(run_plainly(executor, parts, count, share));
    return is_sorted(executor, &job->to) ? tl_gpu_copy(executor->session, &sorted.to, &job->to)
                                         : TL_OK;
}

static bool is_whole(const tl_executor *executor, const tl_pass_job *job) {
    return !tl_pass_needs_groups(job->pass) ||
           (executor->gpu ? tl_gpu_takes_bands(executor->gpu, job) : tl_cpu_takes_bands(job));
}

tl_status tl_run_jobs(tl_executor *executor, const tl_pass_job *jobs, size_t count, double share) {
    if (executor->gpu && count == 1 && !executor->is_batch && goes_by_plane(jobs)) {
        tl_pass_job sliced = {NULL, planes_as_slices(&jobs->from), planes_as_slices(&jobs->to)};
        TL_TRY(tl_pass_of_plane(jobs->pass, &sliced.pass));
        return run_plainly(executor, &sliced, 1, share);
    }
    share /= (double)count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && is_whole(executor, &jobs[end]))
            end++;
        if (end > first) {
            TL_TRY(run_plainly(executor, jobs + first, end - first, share * (double)(end - first)));
            continue;
        }
        tl_pass_job *parts = tl_allocate(tl_pass_group_count(jobs[end++].pass), sizeof *parts);
        const tl_status status =
            parts ? run_groups(executor, &jobs[first], parts, share) : TL_ERROR_MEMORY;
        tl_free(parts);
        TL_TRY(status);
    }
    return TL_OK;
}
