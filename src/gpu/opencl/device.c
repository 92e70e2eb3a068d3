/* OpenCL devices, numbered through all platforms; their contexts and queues. */
#include "base/numbers.h"
#include "base/signals.h"
#include "gpu/opencl/opencl.h"

#include <stdio.h>

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 64,
    /* Kernel arguments take some local memory on some devices. */
    RESERVED_SHARED_BYTES = 256,
    /* Larger groups are allowed only for kernels that happen to use few registers. */
    MAX_THREADS = 256,
    MIN_THREADS = 32
};

typedef struct device_list {
    void *devices[MAX_DEVICES];
    int count;
} device_list;

static tl_status find_devices(device_list *list) {
    TL_TRY(tl_cl_start());
    const uint64_t types =
        TL_CL_DEVICE_TYPE_CPU | TL_CL_DEVICE_TYPE_GPU | TL_CL_DEVICE_TYPE_ACCELERATOR;
    void *platforms[MAX_PLATFORMS];
    uint32_t count = 0, found;
    tl_signals signals;
    tl_signals_save(&signals);
    if (tl_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &count) != 0)
        count = 0;
    list->count = 0;
    for (uint32_t i = 0; i < count && i < MAX_PLATFORMS && list->count < MAX_DEVICES; i++)
        if (tl_cl.GetDeviceIDs(platforms[i], types, (uint32_t)(MAX_DEVICES - list->count),
                               list->devices + list->count, &found) == 0)
            list->count = (int)tl_min(list->count + (int64_t)found, MAX_DEVICES);
    tl_signals_restore(&signals);
    if (list->count)
        return TL_OK;
    if (count)
        return TL_FAIL(TL_ERROR_DEVICE,
                       "OpenCL's drivers have no device. Mesa's shows none without "
                       "RUSTICL_ENABLE=radeonsi, or iris for Intel's cards");
    return tl_cl_explain_no_driver();
}

/* A property of 32 or 64 bits, or 0. Only little-endian hosts run Trilobe. */
static uint64_t number(void *device, uint32_t name) {
    size_t size = 0;
    uint64_t value = 0;
    if (tl_cl.GetDeviceInfo(device, name, 0, NULL, &size) != 0 || size > sizeof value ||
        tl_cl.GetDeviceInfo(device, name, size, &value, NULL) != 0)
        return 0;
    return value;
}

typedef struct property_text {
    char text[256];
} property_text;

static property_text text_of(int (*query)(void *, TL_CL_QUERY), void *object, uint32_t name) {
    property_text value = {""};
    if (query(object, name, sizeof value.text - 1, value.text, NULL) != 0)
        snprintf(value.text, sizeof value.text, "unknown");
    return value;
}

static bool has_extension(void *device, const char *name) {
    char all[16384] = "";
    tl_cl.GetDeviceInfo(device, TL_CL_DEVICE_EXTENSIONS, sizeof all - 1, all, NULL);
    return strstr(all, name) != NULL;
}

static bool is_gpu(void *device) {
    const uint64_t type = number(device, TL_CL_DEVICE_TYPE);
    return type & TL_CL_DEVICE_TYPE_GPU;
}

static void *platform_of(void *device) {
    return (void *)(uintptr_t)number(device, TL_CL_DEVICE_PLATFORM);
}

static int largest_group(void *device) {
    int threads = MAX_THREADS;
    while ((uint64_t)threads > number(device, TL_CL_DEVICE_MAX_WORK_GROUP_SIZE))
        threads /= 2;
    return threads;
}

static const char *problem_of(void *device) {
    const property_text version = text_of(tl_cl.GetDeviceInfo, device, TL_CL_DEVICE_VERSION);
    if (strncmp(version.text, "OpenCL 1.0", 10) == 0 ||
        strncmp(version.text, "OpenCL 1.1", 10) == 0)
        return "it has a version of OpenCL older than 1.2";
    if (!number(device, TL_CL_DEVICE_AVAILABLE))
        return "its driver says that it is not available";
    if (!number(device, TL_CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (largest_group(device) < MIN_THREADS)
        return "its work-groups hold fewer than 32 work-items";
    return number(device, TL_CL_DEVICE_ENDIAN_LITTLE) ? NULL : "it is big-endian";
}

/* OpenCL tells only what one group may take. */
static size_t nvidia_unit_shared_bytes(int capability) {
    const size_t kibibytes = capability == 80                                ? 164
                             : capability / 10 == 9 || capability / 10 == 10 ? 228
                                                                             : 100;
    return kibibytes << 10;
}

static void describe(void *device, int index, tl_gpu_description *about) {
    snprintf(about->model, sizeof about->model, "%s",
             text_of(tl_cl.GetDeviceInfo, device, TL_CL_DEVICE_NAME).text);
    snprintf(about->driver, sizeof about->driver, "%s %s",
             text_of(tl_cl.GetPlatformInfo, platform_of(device), TL_CL_PLATFORM_NAME).text,
             text_of(tl_cl.GetDeviceInfo, device, TL_CL_DRIVER_VERSION).text);
    about->info =
        (tl_device_info){.problem = problem_of(device),
                         .memory = number(device, TL_CL_DEVICE_GLOBAL_MEM_SIZE),
                         .largest_allocation = number(device, TL_CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                         .largest_image_side = number(device, TL_CL_DEVICE_IMAGE_SUPPORT)
                                                   ? number(device, TL_CL_DEVICE_IMAGE2D_MAX_WIDTH)
                                                   : 0};
    const size_t shared = (size_t)number(device, TL_CL_DEVICE_LOCAL_MEM_SIZE);
    about->facts = (tl_gpu_facts){
        .api = TL_GPU_OPENCL,
        .is_gpu = is_gpu(device),
        .is_mesa =
            strstr(text_of(tl_cl.GetPlatformInfo, platform_of(device), TL_CL_PLATFORM_VENDOR).text,
                   "Mesa") != NULL,
        .has_integer_dot = has_extension(device, "cl_khr_integer_dot_product"),
        .has_doubles = has_extension(device, "cl_khr_fp64"),
        .compute_units = (int)number(device, TL_CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_threads = largest_group(device),
        .max_shared_bytes = shared > RESERVED_SHARED_BYTES ? shared - RESERVED_SHARED_BYTES : 0,
        .unit_shared_bytes = shared,
        .cache_bytes = (size_t)number(device, TL_CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)};
    /* Other drivers for NVIDIA's cards copy this extension, but take no PTX. */
    if (strncmp(about->driver, "NVIDIA", 6) == 0 &&
        has_extension(device, "cl_nv_device_attribute_query"))
        about->facts.ptx = (int)(10 * number(device, TL_CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                                 number(device, TL_CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    if (about->facts.ptx >= 80)
        about->facts.unit_shared_bytes = nvidia_unit_shared_bytes(about->facts.ptx);
    tl_gpu_describe(about, "opencl", index);
}

tl_status tl_opencl_list(tl_gpu_visitor visit, void *user) {
    device_list list;
    TL_TRY(find_devices(&list));
    for (int i = 0; i < list.count; i++) {
        tl_gpu_description about;
        describe(list.devices[i], i, &about);
        TL_TRY(visit(user, &about.info));
    }
    return TL_OK;
}

tl_status tl_opencl_default_index(int *index) {
    device_list list;
    TL_TRY(find_devices(&list));
    *index = 0;
    for (int i = list.count - 1; i >= 0; i--)
        if (is_gpu(list.devices[i]) && !problem_of(list.devices[i]))
            *index = i;
    return TL_OK;
}

tl_status tl_opencl_create_queue(tl_gpu *gpu, tl_queue_kind kind, void **queue) {
    const tl_opencl *opencl = tl_opencl_of(gpu);
    if ((*queue = opencl->only_queue))
        return TL_CL(RetainCommandQueue, *queue);
    int result;
    *queue = tl_cl.CreateCommandQueue(opencl->context, opencl->device,
                                      kind == TL_QUEUE_TIMED ? TL_CL_QUEUE_PROFILING_ENABLE : 0,
                                      &result);
    return tl_cl_check(result, "clCreateCommandQueue");
}

static tl_status inspect_queue(void *queue, void **context, void **device) {
    uint64_t properties;
    if (!queue ||
        TL_CL_GET(GetCommandQueueInfo, queue, TL_CL_QUEUE_PROPERTIES, &properties) != TL_OK)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the queue is no cl_command_queue");
    if (properties & TL_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the queue runs out of order: give an in-order one");
    TL_TRY(TL_CL_GET(GetCommandQueueInfo, queue, TL_CL_QUEUE_DEVICE, device));
    return TL_CL_GET(GetCommandQueueInfo, queue, TL_CL_QUEUE_CONTEXT, context);
}

tl_status tl_opencl_adopt_queue(tl_gpu *gpu, void *queue, bool *is_capturing) {
    void *context, *device;
    *is_capturing = false;
    TL_TRY(inspect_queue(queue, &context, &device));
    if (context != tl_opencl_of(gpu)->context || device != tl_opencl_of(gpu)->device)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the queue belongs to another OpenCL context or device: "
                                          "set tl_context_options.opencl_queue");
    return TL_OK;
}

static tl_status share_context(tl_gpu *gpu, void *queue, const device_list *list) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    void *context;
    TL_TRY(inspect_queue(queue, &context, &opencl->device));
    tl_cl.RetainContext(opencl->context = context);
    tl_cl.RetainCommandQueue(gpu->shared_queue = queue);
    int index = list->count - 1; /* a sub-device is in no list */
    while (index > 0 && list->devices[index] != opencl->device)
        index--;
    describe(opencl->device, index, &gpu->about);
    return TL_OK;
}

static tl_status create_context(tl_gpu *gpu, int index, const device_list *list) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    if (index >= list->count)
        return TL_FAIL(TL_ERROR_DEVICE, "there is no opencl:%d: the last is opencl:%d", index,
                       list->count - 1);
    describe(opencl->device = list->devices[index], index, &gpu->about);
    const intptr_t properties[] = {TL_CL_CONTEXT_PLATFORM, (intptr_t)platform_of(opencl->device),
                                   0};
    int result;
    tl_signals signals;
    tl_signals_save(&signals);
    opencl->context = tl_cl.CreateContext(properties, 1, &opencl->device, NULL, NULL, &result);
    tl_signals_restore(&signals);
    return tl_cl_check(result, "clCreateContext");
}

tl_status tl_opencl_open(tl_gpu *gpu, const tl_gpu_request *request) {
    device_list list;
    TL_TRY(find_devices(&list));
    tl_opencl *opencl = gpu->native = TL_NEW(tl_opencl);
    if (!opencl)
        return TL_ERROR_MEMORY;
    opencl->lock = TL_MUTEX_INIT;
    TL_TRY(request->handle ? share_context(gpu, request->handle, &list)
                           : create_context(gpu, request->index, &list));
    if (gpu->about.info.problem)
        return TL_FAIL(TL_ERROR_DEVICE, "%s cannot be used: %s", gpu->about.name,
                       gpu->about.info.problem);
    gpu->has_exact_divide = number(opencl->device, TL_CL_DEVICE_SINGLE_FP_CONFIG) &
                            TL_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    opencl->is_pocl = strstr(gpu->about.driver, "Portable Computing Language") != NULL;
    snprintf(gpu->compiler, sizeof gpu->compiler, "%s",
             text_of(tl_cl.GetDeviceInfo, opencl->device, TL_CL_DEVICE_VERSION).text);
    return opencl->is_pocl ? tl_opencl_create_queue(gpu, TL_QUEUE_TIMED, &opencl->only_queue)
                           : TL_OK;
}

void tl_opencl_close(tl_gpu *gpu) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    tl_opencl_close_memory(gpu);
    if (opencl->only_queue)
        tl_cl.ReleaseCommandQueue(opencl->only_queue);
    if (gpu->shared_queue)
        tl_cl.ReleaseCommandQueue(gpu->shared_queue);
    if (opencl->context)
        tl_cl.ReleaseContext(opencl->context);
    tl_free(opencl);
}
