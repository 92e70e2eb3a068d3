/* A resize has a few programs, by its ratios and the alignment of its rows. Met one at a time, each
 * would stall a request for a second; so they are found by planning for sizes that span them all.
 */
#include "base/numbers.h"
#include "execute/execute.h"
#include "image/yuv.h"

#include <math.h>

/* Each is tried with each; and with both axes alike, all in steps of RATIO_STEP. */
static const double RATIOS[] = {0.5, 1, 1.5, 3, 7, 20}, RATIO_STEP = 1.12;
/* With the vertical pass first, one kernel makes both only in a narrow range. */
static const double FINE_RATIO_STEP = 1.05, MOST_FUSED_RATIO = 7;
/* At the extreme ratio, a window outgrows the tiles of the fastest family. */
enum { EXTREME_RATIO = 96, LONGEST_SIDE = 65536, ALIGNED_WIDTH = 16 };
enum { FORESEEN = 1 }; /* in place of a first size */

typedef struct rehearsal {
    tl_executor executor;
    tl_plan_request request;
    const tl_work *like;
    tl_frame resized;
} rehearsal;

static tl_sighting *sighting_of(const tl_context *context, uint64_t outline) {
    return (tl_sighting *)&context->sightings[outline % TL_COUNT(context->sightings)];
}

bool tl_is_familiar(const tl_context *context, const tl_plan *plan) {
    return sighting_of(context, plan->outline)->outline == plan->outline;
}

/* Threads that race may both be told so, which costs only time. */
static bool is_second_size(tl_context *context, uint64_t outline, uint64_t size) {
    tl_sighting *seen = sighting_of(context, outline);
    if (seen->outline != outline) {
        seen->first_size = size;
        seen->outline = outline;
    }
    const uint64_t first = seen->first_size;
    return first != size && first != FORESEEN &&
           atomic_exchange(&seen->first_size, FORESEEN) != FORESEEN;
}

static tl_view pretend_view(const tl_view *like, const tl_shape *shape) {
    tl_shape laid_out = *shape;
    laid_out.planar = tl_gpu_is_planar(like);
    const tl_image_desc desc = tl_desc_of_shape(&laid_out);
    return tl_view_of_desc(&desc, TL_MEMORY_DEVICE, NULL, 0);
}

static void rehearse_size(rehearsal *all, int64_t width, int64_t height) {
    tl_work work = {0};
    all->request.input.width = tl_clamp(width, 1, LONGEST_SIDE);
    all->request.input.height = tl_clamp(height, 1, LONGEST_SIDE);
    if (tl_pipeline_plan(&all->request, &work.plan) != TL_OK)
        return;
    work.from = pretend_view(&all->like->from, &work.plan->input);
    tl_yuv frame;
    if (all->like->from.yuv) {
        frame = tl_yuv_of(all->like->from.yuv->format, work.from.width, work.from.height,
                          work.from.slices);
        tl_yuv_lay_out(&frame, 0, &work.from);
        work.from = tl_yuv_view(&frame);
    }
    work.from = tl_view_crop(&work.from, work.plan->window);
    work.to = pretend_view(&all->like->to, &work.plan->output);
    if (all->like->to.memory == TL_MEMORY_DEVICE && (work.to.patches = all->like->to.patches))
        work.to.x_stride = work.to.y_stride = work.to.channel_stride = 0;
    tl_run_together(&all->executor, &work, 1, 0);
    tl_plan_release(work.plan);
}

static void rehearse_ratios(rehearsal *all, double across, double down) {
    const int64_t width = (int64_t)(across * (double)all->resized.width),
                  height = (int64_t)(down * (double)all->resized.height);
    rehearse_size(all, tl_round_up(width, ALIGNED_WIDTH), height);
    rehearse_size(all, width | 1, height);
}

static void rehearse(void *argument) {
    rehearsal *all = argument;
    for (size_t i = 0; i < TL_COUNT(RATIOS) * TL_COUNT(RATIOS); i++)
        rehearse_ratios(all, RATIOS[i % TL_COUNT(RATIOS)], RATIOS[i / TL_COUNT(RATIOS)]);
    for (int i = 0; pow(RATIO_STEP, i) < RATIOS[TL_COUNT(RATIOS) - 1]; i++)
        rehearse_ratios(all, pow(RATIO_STEP, i), pow(RATIO_STEP, i));
    /* The vertical pass comes first where it removes twice as many pixels: for a fixed size from
     * the first of these on, and for a fixed aspect in the second. */
    const double aspect = (double)all->resized.width / (double)all->resized.height;
    for (int i = 0; pow(FINE_RATIO_STEP, i) < MOST_FUSED_RATIO; i++) {
        const double ratio = pow(FINE_RATIO_STEP, i);
        rehearse_ratios(all, ratio, FINE_RATIO_STEP * (1 + 2 * (ratio - 1) * aspect));
        rehearse_ratios(all, ratio, 3 * ratio * aspect);
    }
    rehearse_ratios(all, EXTREME_RATIO, 1.5);
    all->request.skips_resize = true;
    rehearse_ratios(all, 2, 2);
}

static tl_frame first_resized(const tl_plan *plan) {
    for (const tl_pass *pass = plan->passes; pass < plan->passes + plan->count; pass++)
        for (size_t i = 0; i < pass->count; i++)
            if (pass->stages[i].kind == TL_STAGE_RESAMPLE &&
                (i + 1 == pass->count || pass->stages[i + 1].kind != TL_STAGE_RESAMPLE))
                return pass->stages[i].out;
    return (tl_frame){0};
}

void tl_foresee_sizes(tl_executor executor, const tl_plan_request *request, const tl_work *work) {
    tl_context *context = executor.context;
    const tl_plan *plan = work->plan;
    const int64_t sides[] = {work->from.width, work->from.height, work->to.width, work->to.height};
    const bool traits[] = {executor.is_batch, tl_gpu_is_planar(&work->from),
                           tl_gpu_is_planar(&work->to), work->from.yuv != NULL,
                           work->to.patches != NULL};
    const tl_frame resized = first_resized(plan);
    is_second_size(context, plan->outline, FORESEEN);
    /* A processor compiles slowly, and on the threads that would do the work. */
    if (!resized.width || !tl_gpu_info(executor.gpu)->is_gpu ||
        !is_second_size(context, tl_hash(traits, sizeof traits, plan->outline),
                        tl_hash(sides, sizeof sides, 0)) ||
        tl_plan_needs_host(plan) || tl_plan_has(plan, TL_STAGE_USER))
        return;
    rehearsal all = {executor, *request, work, resized};
    if (request->orientation >= TL_FIRST_TRANSPOSING_ORIENTATION)
        all.resized = (tl_frame){resized.height, resized.width, resized.pixel};
    all.executor.monitor = NULL;
    all.request.skips_own_crop = true;
    all.request.shrink = 0;
    all.request.weights = context->weights;
    all.request.no_fuse = context->no_fuse;
    if (tl_gpu_begin_aside(executor.gpu, context->pool, &all.executor.session) != TL_OK)
        return;
    tl_gpu_rehearse(all.executor.session, executor.monitor, rehearse, &all);
    tl_gpu_end(all.executor.session, TL_OK);
}
