/* Runs the units of passes in turn, and tells what that will take. */
#include "gpu/compile/program.h"
#include "gpu/engine/check.h"

static bool has_aligned_samples(const tl_view *view) {
    return tl_gpu_alignment(view) >= (int)view->pixel.sample;
}

static bool ends_in_patches(const tl_gpu_ready_pass *units) {
    const tl_gpu_ready_unit *last = units->first;
    while (last->next)
        last = last->next;
    return last->family->takes_patches;
}

static tl_status run_job(tl_gpu_session *session, const tl_pass_job *job) {
    const tl_gpu_ready_pass *units;
    TL_TRY(tl_gpu_ready_pass_of(session->gpu, job->pass, &units));
    const bool writes_directly =
        job->to.patches ? ends_in_patches(units) : has_aligned_samples(&job->to);
    tl_view from = job->from;
    if (from.yuv ? !units->first->family->takes_yuv : !has_aligned_samples(&from)) {
        TL_TRY(tl_gpu_scratch(session, tl_gpu_frame_of(&job->from), job->from.slices, &from));
        TL_TRY(tl_gpu_copy(session, &job->from, &from));
    }
    for (const tl_gpu_ready_unit *ready = units->first; ready; ready = ready->next) {
        tl_view to = job->to;
        if (ready->next || !writes_directly)
            TL_TRY(tl_gpu_scratch(session, ready->unit.to, from.slices, &to));
        session->stage = ready->name;
        session->stage_bytes = tl_gpu_bytes_of(&from) + tl_gpu_bytes_of(&to);
        const tl_status status = tl_gpu_run_checked(session, ready, &from, &to);
        session->stage = NULL;
        TL_TRY(status);
        from = to;
    }
    return writes_directly ? TL_OK : tl_gpu_copy(session, &from, &job->to);
}

tl_status tl_gpu_run(tl_gpu_session *session, const tl_pass_job *jobs, size_t count,
                     bool is_batch) {
    /* OpenCL 1.2 cannot hand a kernel a list of buffers, and timings need each launch alone. */
    for (size_t i = 0; i < count; i++)
        is_batch &= jobs[i].pass->stages->kind != TL_STAGE_USER; /* which cannot be deferred */
    const bool joins = is_batch && tl_gpu_api_of(session->gpu) == TL_GPU_CUDA &&
                       !tl_monitor_wants_timings(session->monitor);
    const size_t mark = tl_gpu_scratch_mark(session);
    tl_status status = TL_OK;
    const size_t outer_size = session->batch_size;
    if (!session->recording)
        session->batch_size = joins ? count + (count == 1) : 1;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        session->round = 0;
        if ((status = tl_monitor_poll(session->monitor)) == TL_OK)
            status = run_job(session, &jobs[i]);
        if (!joins)
            tl_gpu_release_scratch(session, mark);
    }
    if (status == TL_OK)
        status = tl_gpu_flush(session);
    else
        tl_gpu_forget_tables(session);
    session->batch_size = outer_size;
    tl_gpu_release_scratch(session, mark);
    return status;
}

void tl_gpu_scratch_bytes(tl_gpu *gpu, const tl_pass *pass, size_t *total, size_t *largest) {
    const tl_gpu_ready_pass *units;
    /* A pass that cannot be cut takes nothing: running it gives the error. */
    const bool is_cut = tl_gpu_ready_pass_of(gpu, pass, &units) == TL_OK;
    tl_gpu_program *program;
    for (const tl_gpu_ready_unit *ready = is_cut ? units->first : NULL; ready; ready = ready->next)
        for (tl_gpu_kernel *kernel = ready->kernels; kernel; kernel = kernel->next)
            tl_gpu_program_of(gpu, kernel, &program);
    *total = is_cut ? units->scratch_bytes : 0;
    *largest = is_cut ? units->largest_scratch : 0;
}

bool tl_gpu_fuses_yuv(tl_gpu *gpu, const tl_pass *pass) {
    const tl_gpu_ready_pass *units;
    return tl_gpu_ready_pass_of(gpu, pass, &units) == TL_OK && units->first->family->takes_yuv;
}

bool tl_gpu_fuses_patches(tl_gpu *gpu, const tl_pass *pass) {
    const tl_gpu_ready_pass *units;
    return tl_gpu_ready_pass_of(gpu, pass, &units) == TL_OK && ends_in_patches(units);
}

tl_status tl_gpu_explain(tl_gpu *gpu, const tl_pass *pass, tl_text *text) {
    const tl_gpu_ready_pass *units;
    TL_TRY(tl_gpu_ready_pass_of(gpu, pass, &units));
    for (const tl_gpu_ready_unit *ready = units->first; ready; ready = ready->next) {
        const tl_gpu_unit *unit = &ready->unit;
        const bool is_host = tl_type_of(unit->own.first)->needs_host;
        tl_text_print(text, "  %s: %s", is_host ? "on the host" : "kernel", ready->name);
        tl_text_print(text, unit->method ? " (%s)\n" : "\n", unit->method);
    }
    tl_text_print(text, "  scratch: %zu bytes\n", units->scratch_bytes);
    return tl_text_status(text);
}
