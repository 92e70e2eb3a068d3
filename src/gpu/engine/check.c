#include "gpu/engine/check.h"

#include "base/system.h"
#include "gpu/compile/program.h"
#include "gpu/engine/reference.h"

/* A few of every kernel's tiles, so that some lie inside the image, and no whole number of them. */
enum { CASE_WIDTH = 397, CASE_HEIGHT = 131, GROWTH = 4 };

static tl_status refuse_as_wrong(tl_gpu_session *session, const char *work) {
    const tl_gpu_description *about = &session->gpu->about;
    session->obstacle = TL_IS_REFUSED;
    return TL_FAIL(
        TL_ERROR_DEVICE,
        "the driver %s gives wrong pixels for %s on %s: update it, or use another device",
        about->driver, work, about->model);
}

tl_status tl_gpu_admit(tl_gpu_session *session, tl_gpu_kernel *kernel, bool is_batch, void **code) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_variant own = {.is_batch = is_batch};
    TL_TRY(tl_gpu_program_of(gpu, kernel, &own.program));
    const tl_status status = tl_gpu_code_of(gpu, own.program, is_batch, session->monitor, code);
    if (status == TL_ERROR_DEVICE)
        session->obstacle = TL_IS_REFUSED;
    if (status != TL_OK || gpu->is_tested || kernel->spec.needs_no_check)
        return status;
    const tl_verdict verdict = tl_gpu_verdict_of(own.program, is_batch);
    if (verdict != TL_UNCHECKED)
        return verdict == TL_RIGHT ? TL_OK : refuse_as_wrong(session, kernel->ready->name);
    if (session->on_trial)
        return tl_array_append(session->on_trial, &own, sizeof own);
    session->obstacle = TL_NEEDS_CHECK;
    return TL_FAIL(TL_ERROR_DEVICE, "%s could not be checked", kernel->spec.name);
}

static tl_status run_case(tl_gpu_session *aside, const tl_gpu_case *known) {
    const tl_gpu_ready_pass *units;
    tl_view from, to;
    tl_yuv frame;
    TL_TRY(tl_gpu_ready_pass_of(aside->gpu, known->plan->passes, &units));
    TL_TRY(tl_gpu_upload_case(aside, known, &frame, &from, &to));
    tl_view current = from;
    for (const tl_gpu_ready_unit *ready = units->first; ready; ready = ready->next) {
        tl_view next = to;
        if (ready->next)
            TL_TRY(tl_gpu_scratch(aside, ready->unit.to, 1, &next));
        TL_TRY(ready->family->run(aside, &ready->unit, &current, &next));
        current = next;
    }
    return tl_gpu_download_case(aside, known, &to);
}

/* It has a queue of its own, because the caller's may hold work that must not be waited for. */
static tl_status try_case(tl_gpu_session *session, const tl_gpu_case *known, const char *work) {
    tl_gpu_session *aside;
    tl_array on_trial = {0};
    TL_TRY(tl_gpu_begin_aside(session->gpu, session->pool, &aside));
    aside->on_trial = &on_trial;
    aside->batch_size = session->batch_size;
    tl_status status = run_case(aside, known);
    status = tl_gpu_end(aside, status);
    const bool is_right = status == TL_OK && tl_gpu_case_is_right(known);
    const tl_gpu_variant *tried = on_trial.items;
    for (size_t i = 0; status == TL_OK && i < on_trial.count; i++)
        tl_gpu_keep_verdict(tried[i].program, tried[i].is_batch, is_right ? TL_RIGHT : TL_WRONG);
    tl_free(on_trial.items);
    if (status == TL_ERROR_DEVICE)
        session->obstacle = TL_IS_REFUSED;
    return status != TL_OK || is_right ? status : refuse_as_wrong(session, work);
}

static tl_status check(tl_gpu_session *session, const tl_gpu_ready_unit *ready, const tl_view *from,
                       const tl_view *to, int64_t scale, bool *is_whole) {
    const double start = tl_seconds();
    tl_gpu_case known;
    tl_status status = tl_gpu_make_case(&ready->unit, from, to, CASE_WIDTH * scale,
                                        CASE_HEIGHT * scale, session->pool, &known);
    *is_whole = known.to.width >= to->width && known.to.height >= to->height;
    if (status == TL_OK)
        status = try_case(session, &known, ready->name);
    tl_gpu_free_case(&known);
    tl_monitor_time(session->monitor, "compile", tl_seconds() - start, 0);
    return status;
}

static tl_status go_on_without(tl_gpu_session *session, const tl_gpu_ready_unit *ready,
                               const tl_view *from, const tl_view *to, tl_status refusal) {
    const bool was_distrusted = tl_gpu_distrust(session->gpu);
    if (!session->allows_cpu)
        return refusal;
    if (!was_distrusted)
        tl_monitor_warn(session->monitor, "the CPU is used, because %.300s", tl_error_message());
    session->obstacle = TL_NO_OBSTACLE;
    return tl_gpu_run_on_cpu(session, &ready->unit, from, to);
}

/* A unit writes `to` in its last launch, so it can start again. A small case nearly always takes
 * the same programs as the real one; if not, the case grows until it does. */
tl_status tl_gpu_run_checked(tl_gpu_session *session, const tl_gpu_ready_unit *ready,
                             const tl_view *from, const tl_view *to) {
    bool was_whole = false;
    for (int64_t scale = 1;; scale *= GROWTH) {
        session->obstacle = TL_NO_OBSTACLE;
        tl_status status = ready->family->run(session, &ready->unit, from, to);
        if (session->obstacle == TL_NEEDS_CHECK && !was_whole &&
            (status = check(session, ready, from, to, scale, &was_whole)) == TL_OK)
            continue;
        if (session->obstacle == TL_IS_REFUSED)
            status = go_on_without(session, ready, from, to, status);
        session->obstacle = TL_NO_OBSTACLE; /* it is none of a unit that called this one */
        return status;
    }
}
