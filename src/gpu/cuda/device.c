/* CUDA devices and contexts. */
#include "gpu/cuda/cuda.h"
#include "gpu/cuda/nvrtc.h"

#include <stdio.h>

static int attribute(int device, int which) {
    int value = 0;
    tl_cu.DeviceGetAttribute(&value, which, device);
    return value;
}

static int driver_version(void) {
    int version = 0;
    tl_cu.DriverGetVersion(&version);
    return version;
}

static tl_status describe(int device, tl_gpu_description *about) {
    size_t memory;
    TL_TRY(TL_CU(DeviceGetName, about->model, sizeof about->model, device));
    TL_TRY(TL_CU(DeviceTotalMem, &memory, device));
    snprintf(about->driver, sizeof about->driver, "CUDA %d.%d", driver_version() / 1000,
             driver_version() % 1000 / 10);
    about->info = (tl_device_info){.memory = memory, .largest_allocation = memory};
    about->facts =
        (tl_gpu_facts){.api = TL_GPU_CUDA,
                       .is_gpu = true,
                       .has_doubles = true,
                       .ptx = 10 * attribute(device, TL_CU_CAPABILITY_MAJOR) +
                              attribute(device, TL_CU_CAPABILITY_MINOR),
                       .compute_units = attribute(device, TL_CU_MULTIPROCESSORS),
                       .max_threads = attribute(device, TL_CU_MAX_THREADS),
                       .max_shared_bytes = (size_t)attribute(device, TL_CU_MAX_SHARED_BYTES),
                       .unit_shared_bytes = (size_t)attribute(device, TL_CU_UNIT_SHARED_BYTES),
                       .cache_bytes = (size_t)attribute(device, TL_CU_L2_BYTES)};
    tl_gpu_describe(about, "cuda", device);
    return TL_OK;
}

static tl_status count_devices(int *count) {
    TL_TRY(tl_cu_start());
    TL_TRY(TL_CU(DeviceGetCount, count));
    return *count ? TL_OK : TL_FAIL(TL_ERROR_DEVICE, "the NVIDIA driver sees no GPU");
}

tl_status tl_cuda_list(tl_gpu_visitor visit, void *user) {
    int count, device;
    TL_TRY(count_devices(&count));
    for (int i = 0; i < count; i++) {
        char compiler[128], problem[512];
        tl_gpu_description about;
        TL_TRY(TL_CU(DeviceGet, &device, i));
        TL_TRY(describe(device, &about));
        if (tl_nvrtc_start(driver_version() / 1000, compiler, sizeof compiler) != TL_OK ||
            tl_nvrtc_check_target(about.facts.ptx) != TL_OK) {
            snprintf(problem, sizeof problem, "%s", tl_error_message());
            about.info.problem = problem;
        }
        TL_TRY(visit(user, &about.info));
    }
    return TL_OK;
}

/* Another thread may be capturing a graph, which by default forbids every thread to allocate or
 * wait. What Trilobe does of that kind is on its own streams, so it relaxes the rule meanwhile. */
static _Thread_local int depth, capture_mode;

tl_status tl_cuda_enter(tl_gpu *gpu) {
    TL_TRY(TL_CU(CtxPushCurrent, tl_cuda_of(gpu)->context));
    if (depth++ == 0) {
        capture_mode = TL_CU_CAPTURE_RELAXED;
        tl_cu.ThreadExchangeStreamCaptureMode(&capture_mode);
    }
    return TL_OK;
}

void tl_cuda_leave(tl_gpu *gpu) {
    void *ours = tl_cuda_of(gpu)->context;
    if (--depth == 0)
        tl_cu.ThreadExchangeStreamCaptureMode(&capture_mode);
    tl_cu.CtxPopCurrent(&ours);
}

static tl_status open_entered(tl_gpu *gpu) {
    tl_cuda *cuda = tl_cuda_of(gpu);
    TL_TRY(TL_CU(CtxGetDevice, &cuda->device));
    TL_TRY(describe(cuda->device, &gpu->about));
    cuda->capability = gpu->about.facts.ptx;
    TL_TRY(tl_nvrtc_check_target(cuda->capability));
    gpu->is_tested = tl_nvrtc_is_tested_on(cuda->capability);
    cuda->can_start_early = tl_cu_launch_configured &&
                            driver_version() >= TL_CU_FIRST_EARLY_DRIVER &&
                            tl_nvrtc_knows(TL_CU_FIRST_EARLY_CAPABILITY);
    gpu->has_exact_divide = true;
    gpu->has_tensor_maps = tl_cu_encode_map != NULL;
    return tl_cuda_open_memory(gpu);
}

tl_status tl_cuda_open(tl_gpu *gpu, const tl_gpu_request *request) {
    int count;
    TL_TRY(count_devices(&count));
    if (request->index >= count)
        return TL_FAIL(TL_ERROR_DEVICE, "there is no cuda:%d: the last is cuda:%d", request->index,
                       count - 1);
    TL_TRY(tl_nvrtc_start(driver_version() / 1000, gpu->compiler, sizeof gpu->compiler));
    tl_cuda *cuda = gpu->native = TL_NEW(tl_cuda);
    if (!cuda)
        return TL_ERROR_MEMORY;
    *cuda = (tl_cuda){.context = request->handle, .lock = TL_MUTEX_INIT};
    if (!request->handle) {
        TL_TRY(TL_CU(DeviceGet, &cuda->device, request->index));
        TL_TRY(TL_CU(DevicePrimaryCtxRetain, &cuda->context, cuda->device));
        cuda->is_primary = true;
    }
    TL_TRY(tl_cuda_enter(gpu));
    const tl_status status = open_entered(gpu);
    tl_cuda_leave(gpu);
    return status;
}

void tl_cuda_close(tl_gpu *gpu) {
    tl_cuda *cuda = tl_cuda_of(gpu);
    if (cuda->service && tl_cuda_enter(gpu) == TL_OK) {
        tl_cuda_close_memory(gpu);
        tl_cuda_leave(gpu);
    }
    if (cuda->is_primary)
        tl_cu.DevicePrimaryCtxRelease(cuda->device);
    tl_free(cuda);
}
