/* Work that is too large for a GPU goes pass by pass, slice by slice, and then in tiles, which are
 * halved until they fit. Each tile reads the margin that it needs, so there are no seams. */
#include "execute/executor.h"

#include "base/numbers.h"

#include <inttypes.h>

enum { MOST_TILES_A_SIDE = 256, SMALL_TILE_SIDE = 16 };

static tl_status execute_any(tl_executor *executor, const tl_work *work, double share) {
    if (!tl_count_fitting(executor, work, 1))
        return tl_run_split(executor, work, share);
    TL_TRY(tl_monitor_poll(executor->monitor));
    TL_TRY(tl_run_together(executor, work, 1, share));
    return tl_gpu_wait(executor->session);
}

/* Waits first after a failure, because queued work may still use what is about to be freed. */
static tl_status settled(tl_executor *executor, tl_status status) {
    if (status != TL_OK)
        tl_gpu_abandon(executor->session);
    return status;
}

/* ---- Passes and slices ---------------------------------------------------------------------- */

static tl_status execute_part(tl_executor *executor, tl_work part, size_t first, size_t end,
                              double share) {
    const double fraction = (double)(end - first) / (double)part.plan->count;
    TL_TRY(tl_plan_part(part.plan, first, end - first, &part.plan));
    const tl_status status = settled(executor, execute_any(executor, &part, share * fraction));
    tl_plan_release(part.plan);
    return status;
}

static tl_status execute_halves_of_passes(tl_executor *executor, const tl_work *work,
                                          double share) {
    tl_plan *plan = work->plan;
    const size_t half = plan->count / 2;
    int64_t slices;
    const tl_frame frame = tl_pass_result(&plan->passes[half - 1], &slices);
    tl_view between;
    TL_TRY(tl_view_allocate(frame, slices, &between));
    tl_status status =
        execute_part(executor, (tl_work){plan, .from = work->from, between}, 0, half, share);
    if (status == TL_OK)
        status = execute_part(executor, (tl_work){plan, .from = between, work->to}, half,
                              plan->count, share);
    tl_free(between.base);
    return status;
}

static tl_status execute_halves_of_slices(tl_executor *executor, const tl_work *work,
                                          double share) {
    const int64_t all = work->from.slices, half = all / 2;
    for (int i = 0; i < 2; i++) {
        const int64_t first = i * half, count = i ? all - half : half;
        const tl_work some = {work->plan, .from = tl_view_slices(&work->from, first, count),
                              tl_view_slices(&work->to, first, count)};
        TL_TRY(execute_any(executor, &some, share * (double)count / (double)all));
    }
    return TL_OK;
}

/* ---- What no tile can hold ------------------------------------------------------------------ */

static tl_status stand_in(const tl_view *view, tl_view *host) {
    *host = *view;
    return tl_view_on_host(view)
               ? TL_OK
               : tl_view_allocate((tl_frame){view->width, view->height, view->pixel}, view->slices,
                                  host);
}

static tl_status run_on_host(tl_executor *executor, const tl_work *work, const tl_work *host,
                             double share) {
    if (!tl_view_on_host(&work->from))
        TL_TRY(tl_gpu_copy(executor->session, &work->from, &host->from));
    TL_TRY(tl_gpu_wait(executor->session));
    tl_executor cpu = {executor->context, .monitor = executor->monitor};
    TL_TRY(tl_run_together(&cpu, host, 1, share));
    if (!tl_view_on_host(&work->to))
        TL_TRY(tl_gpu_copy(executor->session, &host->to, &work->to));
    return tl_gpu_wait(executor->session);
}

static tl_status execute_on_host(tl_executor *executor, const tl_work *work, double share) {
    tl_monitor_warn(executor->monitor,
                    "%s needs more pixels at once than fit on %s: the CPU does that part",
                    work->plan->passes->stages->name, tl_gpu_info(executor->gpu)->name);
    tl_work host = *work;
    tl_status status = stand_in(&work->from, &host.from);
    if (status == TL_OK)
        status = stand_in(&work->to, &host.to);
    if (status == TL_OK)
        status = settled(executor, run_on_host(executor, work, &host, share));
    if (host.from.base != work->from.base)
        tl_free(host.from.base);
    if (host.to.base != work->to.base)
        tl_free(host.to.base);
    return status;
}

/* ---- Tiles ---------------------------------------------------------------------------------- */

static int64_t area(tl_rect rect) {
    return rect.width * rect.height;
}

static void halve(tl_rect rect, bool across, tl_rect halves[2]) {
    halves[0] = halves[1] = rect;
    if (across) {
        halves[1].x += halves[0].width = rect.width / 2;
        halves[1].width -= halves[0].width;
    } else {
        halves[1].y += halves[0].height = rect.height / 2;
        halves[1].height -= halves[0].height;
    }
}

static int64_t pixels_read(const tl_plan *plan, const tl_rect halves[2]) {
    return area(tl_plan_tile_window(plan, halves[0])) + area(tl_plan_tile_window(plan, halves[1]));
}

/* Whole rows copy fastest, so they stay unless cutting them reads an eighth less. */
static void choose_halves(const tl_plan *plan, tl_rect rect, tl_rect halves[2]) {
    tl_rect beside[2];
    halve(rect, rect.height == 1, halves);
    if (rect.height == 1 || rect.width == 1)
        return;
    halve(rect, true, beside);
    if (pixels_read(plan, beside) < pixels_read(plan, halves) / 8 * 7)
        halve(rect, true, halves);
}

static tl_status make_tile(const tl_work *whole, tl_rect rect, tl_work *tile) {
    *tile = (tl_work){0};
    TL_TRY(tl_plan_tile(whole->plan, rect, &tile->plan));
    tl_rect window = tile->plan->window;
    window.x -= whole->plan->window.x;
    window.y -= whole->plan->window.y;
    tile->from = tl_view_crop(&whole->from, window);
    tile->to = tl_view_crop(&whole->to, rect);
    return TL_OK;
}

/* Near a mirrored edge even one pixel may need the whole input. */
static bool is_worth_halving(const tl_plan *plan, tl_rect rect, const tl_rect halves[2]) {
    return area(rect) > SMALL_TILE_SIDE * SMALL_TILE_SIDE ||
           (area(rect) > 1 &&
            pixels_read(plan, halves) < 2 * area(tl_plan_tile_window(plan, rect)));
}

static tl_status execute_rect(tl_executor *executor, const tl_work *whole, tl_rect rect,
                              double share_of_pixel) {
    tl_work tile;
    tl_rect halves[2];
    TL_TRY(make_tile(whole, rect, &tile));
    choose_halves(whole->plan, rect, halves);
    const double share = share_of_pixel * (double)area(rect);
    const bool fits = tl_count_fitting(executor, &tile, 1);
    const bool is_halved = !fits && is_worth_halving(whole->plan, rect, halves);
    tl_status status = TL_OK;
    if (!is_halved)
        status = fits ? settled(executor, execute_any(executor, &tile, share))
                      : execute_on_host(executor, &tile, share);
    tl_plan_release(tile.plan);
    if (!is_halved)
        return status;
    TL_TRY(execute_rect(executor, whole, halves[0], share_of_pixel));
    return execute_rect(executor, whole, halves[1], share_of_pixel);
}

/* Otsu's threshold depends on every pixel, and so does a corner where edges wrap. A margin may
 * also be so wide that tiles would be too many. */
static tl_status try_small_tiles(tl_executor *executor, const tl_work *work, bool *do_fit) {
    const int64_t width = tl_clamp(work->to.width / MOST_TILES_A_SIDE, 1, SMALL_TILE_SIDE);
    const int64_t height = tl_clamp(work->to.height / MOST_TILES_A_SIDE, 1, SMALL_TILE_SIDE);
    *do_fit = true;
    for (int halves = 0; halves <= 2 && *do_fit; halves++) { /* along the diagonal */
        const tl_rect rect = {(work->to.width - width) * halves / 2,
                              (work->to.height - height) * halves / 2, width, height};
        tl_work tile;
        TL_TRY(make_tile(work, rect, &tile));
        *do_fit = tl_count_fitting(executor, &tile, 1);
        tl_plan_release(tile.plan);
    }
    return TL_OK;
}

tl_status tl_run_split(tl_executor *executor, const tl_work *work, double share) {
    if (work->plan->count > 1 && !(tl_plan_user_kernels(work->plan) & TL_SHARES_BUFFERS))
        return execute_halves_of_passes(executor, work, share);
    if (tl_plan_has(work->plan, TL_STAGE_USER))
        return TL_FAIL(
            TL_ERROR_MEMORY,
            "--kernel needs all %" PRId64 "x%" PRId64 " pixels at once, and they do not fit in %s",
            work->from.width, work->from.height,
            executor->context->max_device_memory ? "max_device_memory" : "the device's memory");
    if (work->from.slices > 1 && !work->plan->passes->along_depth)
        return execute_halves_of_slices(executor, work, share);
    bool do_tiles_fit;
    TL_TRY(try_small_tiles(executor, work, &do_tiles_fit));
    if (!do_tiles_fit)
        return execute_on_host(executor, work, share);
    const tl_rect all = {0, 0, work->to.width, work->to.height};
    return execute_rect(executor, work, all, share / (double)area(all));
}
