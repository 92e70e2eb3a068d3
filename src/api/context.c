#include "api/context.h"

#include "base/numbers.h"
#include "base/sized.h"
#include "base/system.h"
#include "plan/weights.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 4096, MAX_DEVICE_INDEX = 9999 };

static void retain_plan(void *plan) {
    tl_plan_retain(plan);
}

static void release_plan(void *plan) {
    tl_plan_release(plan);
}

/* Room for a large batch of mixed sizes. Back ends keep about as many bytes again. */
static const tl_lru_rules PLAN_CACHE = {1024, 32 << 20, 32, retain_plan, release_plan};

#define TEXT_OF(number) #number
#define VERSION_OF(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *tl_version(void) {
    return VERSION_OF(TL_VERSION_MAJOR, TL_VERSION_MINOR, TL_VERSION_PATCH);
}

static bool parse_gpu_name(const char *name, tl_gpu_request *request) {
    const size_t length = strcspn(name, ":");
    const bool is_cuda = tl_same_name_n(name, length, "cuda");
    int64_t index = -1;
    const char *cursor = name + length;
    if (*cursor == ':' &&
        (cursor++, !tl_scan_integer(&cursor, &index) || index < 0 || index > MAX_DEVICE_INDEX))
        return false;
    *request = (tl_gpu_request){.api = is_cuda ? TL_GPU_CUDA : TL_GPU_OPENCL, .index = (int)index};
    return !*cursor && (is_cuda || tl_same_name_n(name, length, "opencl"));
}

static tl_status open_gpu(tl_context *context, const tl_gpu_request *request) {
    TL_TRY(tl_gpu_open(request, &context->gpu));
    snprintf(context->device, sizeof context->device, "%s", tl_gpu_info(context->gpu)->name);
    return TL_OK;
}

static tl_status open_device(tl_context *context, const tl_context_options *options) {
    if (!!options->device + !!options->opencl_queue + !!options->cuda_context > 1)
        return TL_FAIL(TL_ERROR_ARGUMENT, "give only one of device, opencl_queue and cuda_context");
    if (options->opencl_queue)
        return open_gpu(context, &(tl_gpu_request){TL_GPU_OPENCL, -1, options->opencl_queue});
    if (options->cuda_context)
        return open_gpu(context, &(tl_gpu_request){TL_GPU_CUDA, -1, options->cuda_context});

    const char *name = options->device ? options->device : getenv("TRILOBE_DEVICE");
    context->is_auto = !name || (!options->device && !*name) || tl_same_name(name, "auto");
    if (context->is_auto || tl_same_name(name, "cpu")) {
        snprintf(context->device, sizeof context->device, context->is_auto ? "auto" : "cpu");
        return TL_OK;
    }
    tl_gpu_request request;
    if (!parse_gpu_name(name, &request))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "%s'%s' is no device: use auto, cpu, cuda[:N] or opencl[:N]",
                       options->device ? "" : "TRILOBE_DEVICE: ", name);
    return open_gpu(context, &request);
}

static tl_status start(tl_context *context, const tl_context_options *theirs) {
    tl_context_options options;
    TL_TRY(TL_SIZED_READ(&options, theirs));
    if (options.flags & ~(uint32_t)TL_CONTEXT_NO_FUSE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_context_options has a flag that this version lacks");
    if (options.threads > MAX_THREADS)
        return TL_FAIL(TL_ERROR_ARGUMENT, "%" PRIu64 " threads are too many: the most is %d",
                       options.threads, MAX_THREADS);
    context->fork_generation = tl_fork_generation();
    context->no_fuse = options.flags & TL_CONTEXT_NO_FUSE;
    context->max_pixels = options.max_pixels ? options.max_pixels : TL_DEFAULT_MAX_PIXELS;
    context->max_device_memory = options.max_device_memory;
    TL_TRY(
        tl_pool_create(options.threads ? (int)options.threads : tl_usable_cpus(), &context->pool));
    TL_TRY(tl_cpu_create(context->pool, &context->cpu));
    TL_TRY(tl_lru_create(&PLAN_CACHE, &context->plans));
    TL_TRY(tl_lru_create(&tl_weight_cache, &context->weights));
    return open_device(context, &options);
}

tl_status tl_context_create(const tl_context_options *options, tl_context **context) {
    if (!context)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_context_create: the out-pointer is NULL");
    if (!(*context = TL_NEW(tl_context)))
        return TL_ERROR_MEMORY;
    const tl_status status = start(*context, options);
    if (status != TL_OK) {
        tl_context_free(*context);
        *context = NULL;
    }
    return status;
}

const char *tl_context_device(const tl_context *context) {
    return context ? context->device : NULL;
}

void tl_context_free(tl_context *context) {
    if (!context)
        return;
    tl_lru_free(context->plans);
    tl_lru_free(context->weights);
    tl_gpu *const gpus[] = {context->gpu, context->for_speed, context->for_kernels[TL_GPU_CUDA],
                            context->for_kernels[TL_GPU_OPENCL]};
    for (size_t i = 0; i < TL_COUNT(gpus); i++)
        if (gpus[i])
            tl_gpu_release(gpus[i]);
    if (context->cpu)
        tl_cpu_free(context->cpu);
    tl_pool_free(context->pool);
    tl_free(context);
    tl_free_spare_blocks();
}

tl_status tl_context_plan(tl_context *context, const tl_plan_request *request, tl_plan **plan) {
    tl_plan_request complete = *request;
    complete.no_fuse = context->no_fuse;
    complete.max_pixels = context->max_pixels;
    complete.weights = context->weights;
    tl_text key = {0};
    tl_plan_request_key(&complete, &key);
    tl_status status = tl_text_status(&key);
    *plan = status == TL_OK ? tl_lru_find(context->plans, tl_text_bytes(&key)) : NULL;
    if (status == TL_OK && !*plan && (status = tl_pipeline_plan(&complete, plan)) == TL_OK &&
        !tl_plan_has(*plan, TL_STAGE_DESKEW))
        tl_lru_offer(context->plans, tl_text_bytes(&key), *plan,
                     (*plan)->arena.bytes + (*plan)->shared_bytes);
    tl_free(key.data);
    return status;
}
