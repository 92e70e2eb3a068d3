/* Opening and closing GPUs. Contexts that name the same device share one, with its programs. */
#include "base/system.h"
#include "gpu/compile/program.h"
#include "gpu/device/session.h"
#include "gpu/jpeg/decoder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const tl_gpu_driver *const DRIVERS[TL_GPU_APIS] = {
    [TL_GPU_CUDA] = &tl_cuda_driver, [TL_GPU_OPENCL] = &tl_opencl_driver};

/* The fork generation that first used each API, plus 1. A child never gets as far as its lock. */
static atomic_uint started[TL_GPU_APIS];
static tl_mutex open_locks[TL_GPU_APIS] = {TL_STATIC_MUTEX, TL_STATIC_MUTEX};
static tl_gpu *open_gpus[TL_GPU_APIS];

static tl_status fail_forked(void) {
    return TL_FAIL(TL_ERROR_DEVICE, "the parent process started this GPU before fork(): start "
                                    "workers with spawn, or use the CPU in them");
}

static tl_status start(tl_gpu_api api) {
    const unsigned now = tl_fork_generation() + 1;
    unsigned first = 0;
    return atomic_compare_exchange_strong(&started[api], &first, now) || first == now
               ? TL_OK
               : fail_forked();
}

void tl_gpu_describe(tl_gpu_description *about, const char *api, int index) {
    snprintf(about->name, sizeof about->name, "%s:%d", api, index);
    about->info.name = about->name;
    about->info.model = about->model;
    about->info.driver = about->driver;
    about->info.compute_units = (uint32_t)about->facts.compute_units;
    about->info.is_gpu = about->facts.is_gpu;
}

typedef struct listing {
    tl_gpu_visitor visit;
    void *user;
    bool any;
} listing;

static tl_status note_visit(void *user, const tl_device_info *device) {
    listing *list = user;
    list->any = true;
    return list->visit(list->user, device);
}

tl_status tl_gpu_list(tl_gpu_api api, tl_status (*visit)(void *user, const tl_device_info *device),
                      void *user) {
    listing list = {visit, user, false};
    tl_status status = start(api);
    if (status == TL_OK) {
        tl_lock(&open_locks[api]);
        status = DRIVERS[api]->list(note_visit, &list);
        tl_unlock(&open_locks[api]);
    }
    if (list.any || status != TL_ERROR_DEVICE)
        return status;
    char problem[1024];
    snprintf(problem, sizeof problem, "%s", tl_error_message());
    const tl_device_info absent = {DRIVERS[api]->name, "", "", .problem = problem};
    return visit(user, &absent);
}

static void destroy(tl_gpu *gpu) {
    if ((gpu->programs || gpu->idle_sessions || gpu->copiers || gpu->spare_blocks ||
         gpu->user_programs) &&
        tl_gpu_enter_to_free(gpu)) {
        tl_gpu_free_sessions(gpu);
        tl_gpu_free_spare_blocks(gpu);
        tl_gpu_free_copiers(gpu);
        tl_gpu_free_user_programs(gpu);
        tl_gpu_free_programs(gpu);
        gpu->driver->leave(gpu);
    }
    tl_gpu_jpeg_free(gpu);
    if (gpu->native)
        gpu->driver->close(gpu);
    tl_free(gpu);
}

/* $TRILOBE_GPU_PORTABLE: "ptx" leaves out the tensor cores, and "1" all that is optional. */
static int newest_allowed_ptx(void) {
    enum { BEFORE_TENSOR_CORES = 75 };
    const char *portable = getenv("TRILOBE_GPU_PORTABLE");
    if (!portable || !*portable || *portable == '0')
        return INT32_MAX;
    return strcmp(portable, "ptx") == 0 ? BEFORE_TENSOR_CORES : 0;
}

static tl_status open_locked(tl_gpu_request request, tl_gpu **opened) {
    const tl_gpu_driver *driver = DRIVERS[request.api];
    const int newest_ptx = newest_allowed_ptx();
    if (request.handle)
        request.index = -1;
    else if (request.index < 0)
        TL_TRY(driver->default_index(&request.index));
    for (tl_gpu *gpu = open_gpus[request.api]; gpu && !request.handle; gpu = gpu->next)
        if (gpu->index == request.index && gpu->newest_ptx == newest_ptx) {
            *opened = tl_gpu_retain(gpu);
            return TL_OK;
        }

    tl_gpu *gpu = TL_NEW(tl_gpu);
    if (!gpu)
        return TL_ERROR_MEMORY;
    *gpu = (tl_gpu){.driver = driver,
                    .references = 1,
                    .fork_generation = tl_fork_generation(),
                    .index = request.index,
                    .newest_ptx = newest_ptx,
                    .next = open_gpus[request.api],
                    .lock = TL_MUTEX_INIT,
                    .user_lock = TL_MUTEX_INIT};
    const tl_status status = driver->open(gpu, &request);
    if (status != TL_OK) {
        destroy(gpu);
        return status;
    }
    if (gpu->about.facts.ptx > newest_ptx)
        gpu->about.facts.ptx = newest_ptx;
    if (!newest_ptx)
        gpu->about.facts.has_integer_dot = gpu->has_exact_divide = false;
    *opened = open_gpus[request.api] = gpu;
    return TL_OK;
}

tl_status tl_gpu_open(const tl_gpu_request *request, tl_gpu **gpu) {
    *gpu = NULL;
    TL_TRY(start(request->api));
    tl_lock(&open_locks[request->api]);
    const tl_status status = open_locked(*request, gpu);
    tl_unlock(&open_locks[request->api]);
    return status;
}

tl_gpu *tl_gpu_retain(tl_gpu *gpu) {
    if (gpu)
        gpu->references++;
    return gpu;
}

void tl_gpu_release(tl_gpu *gpu) {
    if (!gpu || gpu->fork_generation != tl_fork_generation())
        return;
    /* Only the last reference needs the lock, which keeps tl_gpu_open from reviving it. */
    for (int count = gpu->references; count > 1;)
        if (atomic_compare_exchange_weak(&gpu->references, &count, count - 1))
            return;
    const tl_gpu_api api = tl_gpu_api_of(gpu);
    tl_lock(&open_locks[api]);
    const bool is_last = --gpu->references == 0;
    if (is_last) {
        tl_gpu **link = &open_gpus[api];
        while (*link != gpu)
            link = &(*link)->next;
        *link = gpu->next;
    }
    tl_unlock(&open_locks[api]);
    if (is_last)
        destroy(gpu);
}

tl_gpu_api tl_gpu_api_of(const tl_gpu *gpu) {
    return gpu->about.facts.api;
}

const tl_device_info *tl_gpu_info(const tl_gpu *gpu) {
    return &gpu->about.info;
}

bool tl_gpu_is_distrusted(const tl_gpu *gpu) {
    return gpu->is_distrusted;
}

bool tl_gpu_distrust(tl_gpu *gpu) {
    return atomic_exchange(&gpu->is_distrusted, true);
}

tl_status tl_gpu_enter(tl_gpu *gpu) {
    return gpu->fork_generation == tl_fork_generation() ? gpu->driver->enter(gpu) : fail_forked();
}

bool tl_gpu_enter_to_free(tl_gpu *gpu) {
    return gpu->fork_generation == tl_fork_generation() && gpu->driver->enter(gpu) == TL_OK;
}

tl_status tl_gpu_check_allocation(const tl_gpu *gpu, size_t bytes) {
    if (bytes <= gpu->about.info.largest_allocation)
        return TL_OK;
    return TL_FAIL(TL_ERROR_MEMORY, "%zu bytes are more than %s can allocate at once (%llu)", bytes,
                   gpu->about.name, (unsigned long long)gpu->about.info.largest_allocation);
}

tl_status tl_gpu_allocate(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base) {
    *base = NULL;
    if (memory == TL_MEMORY_DEVICE)
        TL_TRY(tl_gpu_check_allocation(gpu, bytes));
    TL_TRY(tl_gpu_enter(gpu));
    const tl_status status = gpu->driver->allocate(gpu, memory, bytes ? bytes : 1, base);
    gpu->driver->leave(gpu);
    return status == TL_OK ? TL_OK
                           : TL_FAIL_IN(status, "%s: allocating %zu bytes", gpu->about.name, bytes);
}

void tl_gpu_deallocate(tl_gpu *gpu, tl_memory memory, void *base) {
    if (!base || !tl_gpu_enter_to_free(gpu))
        return;
    gpu->driver->deallocate(gpu, memory, base);
    gpu->driver->leave(gpu);
}
