/* "auto" decides before any driver is loaded. */
#include "run/choose.h"

#include "api/image_checks.h"
#include "base/system.h"
#include "execute/execute.h"

#include <math.h>

/* A GPU job on host pixels pays for these; the kernels themselves are next to nothing. They are
 * from bench/gpu_costs.c. Whether a kernel is in the cache is not known without the driver. */
static const double START_SECONDS = 0.35, COMPILE_SECONDS = 1.5;
static const double CALL_SECONDS = 130e-6, BYTES_PER_SECOND = 16e9;
static const double GPU_SPEEDUP = 300;    /* over one CPU thread */
static const double THREAD_SCALING = 0.8; /* n threads are this power of n faster than one */
/* From bench/jpeg.py: libjpeg's time, and the host's for a file that a GPU decodes. */
static const double JPEG_SECONDS_A_BYTE = 7e-9, JPEG_SECONDS_A_SAMPLE = 0.4e-9;
static const double JPEG_CALL_SECONDS = 400e-6, FILE_SECONDS = 30e-6, LOADED_A_SECOND = 4e9;
static const double OPENCL_FILE_SECONDS = 400e-6; /* there each file has launches of its own */

static double frame_bytes(tl_frame frame, int64_t slices) {
    return (double)frame.width * (double)frame.height * (double)slices *
           tl_pixel_bytes(frame.pixel);
}

/* `gpu` is NULL until one has been started. */
static double seconds_saved_by_gpu(const tl_context *context, const tl_gpu *gpu,
                                   const tl_plan *plan, tl_errand errand) {
    const tl_pass *first = plan->passes, *last = first + plan->count - 1;
    const double threads = pow(tl_pool_threads(context->pool), THREAD_SCALING);
    double work = 0, bytes = frame_bytes(last->out, last->slices), on_host = CALL_SECONDS;
    for (const tl_pass *pass = first; pass <= last; pass++)
        work += tl_pass_cost(pass) * (double)pass->slices;
    double on_cpu = work / threads;
    if (errand.jpeg_bytes) {
        /* A file is decoded by one thread; and files share launches. */
        const double decoders = fmin(threads, errand.times), file = (double)errand.jpeg_bytes;
        const double decoding =
            file * JPEG_SECONDS_A_BYTE + frame_bytes(first->in, 1) * JPEG_SECONDS_A_SAMPLE;
        on_cpu += decoding / decoders;
        on_host =
            JPEG_CALL_SECONDS / errand.times + (FILE_SECONDS + file / LOADED_A_SECOND) / decoders;
        if (gpu && tl_gpu_api_of(gpu) == TL_GPU_OPENCL)
            on_host += OPENCL_FILE_SECONDS;
        work += decoding;
        bytes += file;
    } else {
        bytes += frame_bytes(first->in, first->slices);
    }
    return on_cpu - (on_host + bytes / BYTES_PER_SECOND + work / GPU_SPEEDUP);
}

/* Stores `opened`, unless another thread was first. */
static tl_gpu *adopt(_Atomic(tl_gpu *) *place, tl_gpu *opened) {
    tl_gpu *earlier = NULL;
    if (atomic_compare_exchange_strong(place, &earlier, opened))
        return opened;
    tl_gpu_release(opened);
    return earlier;
}

static tl_gpu *start_real_gpu(tl_context *context) {
    for (int api = 0; api < TL_GPU_APIS; api++) {
        tl_gpu *gpu;
        if (tl_gpu_open(&(tl_gpu_request){.api = (tl_gpu_api)api, .index = -1}, &gpu) != TL_OK)
            continue;
        if (tl_gpu_info(gpu)->is_gpu && !tl_gpu_info(gpu)->problem)
            return adopt(&context->for_speed, gpu);
        tl_gpu_release(gpu);
    }
    context->no_gpu_found = true;
    return NULL;
}

static tl_status choose_api(tl_context *context, tl_gpu_api api, const char *need, tl_gpu **gpu) {
    if ((*gpu = context->for_kernels[api]))
        return TL_OK;
    const tl_status status = tl_gpu_open(&(tl_gpu_request){.api = api, .index = -1}, gpu);
    if (status != TL_OK)
        return TL_FAIL_IN(status, "%s", need);
    *gpu = adopt(&context->for_kernels[api], *gpu);
    return TL_OK;
}

static tl_status choose_for_kernels(tl_context *context, unsigned kernels, tl_gpu **gpu) {
    const bool is_cuda = kernels & TL_HAS_CUDA_KERNEL;
    const tl_gpu_api api = is_cuda ? TL_GPU_CUDA : TL_GPU_OPENCL;
    if (is_cuda && kernels & TL_HAS_OPENCL_KERNEL)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "--kernel: one run cannot have both OpenCL and CUDA kernels");
    if (context->is_auto)
        return choose_api(context, api, "--kernel", gpu);
    if (*gpu && tl_gpu_api_of(*gpu) == api)
        return TL_OK;
    return TL_FAIL(TL_ERROR_ARGUMENT, "this --kernel runs on %s, not on %s: use --device %s",
                   is_cuda ? "CUDA" : "OpenCL", context->device, is_cuda ? "cuda" : "opencl");
}

tl_status tl_choose_device(tl_context *context, const tl_plan *plan, tl_errand errand,
                           tl_gpu **gpu) {
    const unsigned kernels = tl_plan_user_kernels(plan);
    *gpu = context->gpu;
    if (kernels)
        return choose_for_kernels(context, kernels, gpu);
    if (errand.needs_gpu && context->is_auto) {
        if (!(*gpu = context->for_speed) && !context->no_gpu_found)
            *gpu = start_real_gpu(context);
        return *gpu ? TL_OK
                    : choose_api(context, TL_GPU_OPENCL, "--decode gpu found no NVIDIA GPU", gpu);
    }
    if (!context->is_auto || context->no_gpu_found || tl_plan_needs_host(plan) ||
        context->fork_generation != tl_fork_generation())
        return TL_OK;
    tl_gpu *started = context->for_speed;
    if (started && tl_gpu_is_distrusted(started))
        return TL_OK;
    const double saved = seconds_saved_by_gpu(context, started, plan, errand) * errand.times;
    if (started && (saved > COMPILE_SECONDS || (saved > 0 && tl_is_familiar(context, plan))))
        *gpu = started;
    if (!started && saved > COMPILE_SECONDS + START_SECONDS && start_real_gpu(context))
        return tl_choose_device(context, plan, errand, gpu);
    return TL_OK;
}

tl_status tl_plan_and_choose(tl_context *context, const tl_plan_request *request,
                             const tl_image *from, tl_errand errand, tl_plan **plan, tl_gpu **gpu) {
    *plan = NULL;
    if (from) {
        TL_TRY(tl_check_image_device(context, from));
        TL_TRY(tl_check_readable(from));
    }
    TL_TRY(tl_context_plan(context, request, plan));
    return tl_choose_device(context, *plan, errand, gpu);
}
