/* Bands that a back end cannot take together go in groups, as jobs of their own. A GPU is slow at
 * a few channels of wide pixels, so there each row is first sorted into its groups. */
#include "plan/bands.h"

#include "base/numbers.h"
#include "execute/executor.h"
#include "plan/builder.h"

enum { MOST_SORTED_SAMPLES = 1 << 22 }; /* in a row; each has an entry in a table */

static tl_status run_plainly(tl_executor *executor, const tl_pass_job *jobs, size_t count,
                             double share) {
    if (!executor->gpu)
        return tl_cpu_run(executor->context->cpu, jobs, count, executor->monitor, share);
    TL_TRY(tl_gpu_run(executor->session, jobs, count, executor->is_batch));
    tl_monitor_advance(executor->monitor, share);
    return TL_OK;
}

/* A view's bands, where the groups of them lie. */
typedef struct side {
    tl_view wide, sorted; /* the second has no width if they are left as they are */
    int together;
} side;

static int64_t padded_width(const side *bands) {
    return bands->sorted.width / bands->wide.pixel.channels;
}

static tl_view group_of(const side *bands, tl_band_group group) {
    if (!bands->sorted.width)
        return tl_view_channels(&bands->wide, group.first, group.count);
    tl_view view = bands->sorted;
    view.offset += group.first * padded_width(bands) * view.pixel.sample;
    view.width = bands->wide.width;
    view.pixel.channels = group.count;
    view.x_stride = tl_pixel_bytes(view.pixel);
    return view;
}

static void fill_index(const side *bands, bool is_input, int32_t *index) {
    const int channels = bands->wide.pixel.channels;
    for (int band = 0; band < channels; band++) {
        const int first = band - band % bands->together;
        const int64_t count = tl_min(bands->together, channels - first);
        for (int64_t x = 0; x < bands->wide.width; x++) {
            const int64_t wide = x * channels + band,
                          sorted = first * padded_width(bands) + x * count + band - first;
            index[is_input ? sorted : wide] = (int32_t)(is_input ? wide : sorted);
        }
    }
}

/* Sorts an input, or puts an output back: that only moves the samples of a grey row. */
static tl_status shuffle(tl_executor *executor, const side *bands, bool is_input) {
    static const tl_type TYPES[] = {
        [TL_U8] = TL_TYPE_UINT8, [TL_U16] = TL_TYPE_UINT16, [TL_F32] = TL_TYPE_UINT32};
    if (!bands->sorted.width)
        return TL_OK;
    tl_view row = bands->wide;
    row.width *= row.pixel.channels;
    row.pixel.channels = 1;
    row.x_stride = row.pixel.sample;
    tl_pass_job job = {NULL, is_input ? row : bands->sorted, is_input ? bands->sorted : row};
    const tl_shape shape = {.width = job.from.width,
                            .height = row.height,
                            .slices = row.slices,
                            .format = TL_FORMAT(TL_ORDER_GRAY, TYPES[row.pixel.sample])};
    tl_builder builder;
    tl_plan *plan;
    TL_TRY(tl_builder_start(&builder, &shape, false));
    tl_builder_begin_step(&builder, "bands");
    int32_t *index = tl_builder_table(&builder, (size_t)job.to.width, sizeof *index);
    if (index) {
        fill_index(bands, is_input, index);
        tl_add_stage(&builder,
                     (tl_stage){.kind = TL_STAGE_REMAP,
                                .out.width = job.to.width,
                                .remap = {.x = {index, .is_shuffled = true}, .y.step = 1}});
    }
    TL_TRY(tl_builder_finish(&builder, index ? TL_OK : TL_ERROR_MEMORY, &plan));
    job.pass = plan->passes;
    job.from = tl_view_crop(&job.from, plan->window);
    const tl_status status = tl_gpu_run(executor->session, &job, 1, false);
    tl_plan_release(plan);
    return status;
}

static tl_status lay_out(const tl_executor *executor, const tl_view *view, int together,
                         side *bands) {
    const tl_frame row = tl_regrouped_frame((tl_frame){view->width, view->height, view->pixel});
    *bands = (side){*view, .together = together};
    if (!executor->gpu || !tl_view_has_packed_rows(view) || row.width > MOST_SORTED_SAMPLES)
        return TL_OK;
    return tl_gpu_scratch(executor->session, row, view->slices, &bands->sorted);
}

static tl_status run_groups(tl_executor *executor, const tl_pass_job *job, tl_pass_job *parts,
                            double share) {
    const size_t count = tl_pass_group_count(job->pass);
    tl_band_group group;
    side from, to;
    TL_TRY(tl_pass_group(job->pass, 0, &group));
    TL_TRY(lay_out(executor, &job->from, group.count, &from));
    TL_TRY(lay_out(executor, &job->to, group.count, &to));
    for (size_t i = 0; i < count; i++) {
        TL_TRY(tl_pass_group(job->pass, i, &group));
        parts[i] = (tl_pass_job){group.pass, group_of(&from, group), group_of(&to, group)};
    }
    TL_TRY(shuffle(executor, &from, true));
    TL_TRY(run_plainly(executor, parts, count, share));
    return shuffle(executor, &to, false);
}

static bool is_whole(const tl_executor *executor, const tl_pass_job *job) {
    return !tl_pass_needs_groups(job->pass) || (!executor->gpu && tl_cpu_takes_bands(job));
}

tl_status tl_run_jobs(tl_executor *executor, const tl_pass_job *jobs, size_t count, double share) {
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
