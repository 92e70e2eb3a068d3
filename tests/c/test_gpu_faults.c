/* Makes each call of a run into the driver fail in turn: once, as when memory runs out, and for
 * good, as when the device is lost. The run gives an error with the cause, or the right pixels, and
 * in the end all that the driver gave has gone back to it. */
#include "api/context.h"
#include "base/numbers.h"
#include "gpu/cuda/api.h"
#include "gpu/opencl/api.h"
#include "support/trial.h"

#include <unistd.h>

enum { CL_OUT_OF_RESOURCES = -5, CUDA_ILLEGAL_ADDRESS = 700 };

static tl_cl_api real_cl;
static tl_cu_api real_cu;
static atomic_long calls_left = -1, alive;
static bool stays_lost;
static atomic_bool has_failed;

static int fault(int out_of_memory, int lost) {
    if (calls_left-- != 0 && !(has_failed && stays_lost))
        return 0;
    has_failed = true;
    return stays_lost ? lost : out_of_memory;
}

static int cl_fault(void) {
    return fault(TL_CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES);
}

static int cu_fault(void) {
    return fault(TL_CU_OUT_OF_MEMORY, CUDA_ILLEGAL_ADDRESS);
}

/* Stand-ins, as X(api, how, member, parameters, arguments, change in the objects alive). One that
 * waits does so before it fails, because a lost device touches no more memory. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FAILS(api, member, parameters, arguments, made)                                            \
    static int api##_##member parameters {                                                         \
        int result = api##_fault();                                                                \
        if (result == 0 && (result = real_##api.member arguments) == 0)                            \
            alive += made;                                                                         \
        return result;                                                                             \
    }
#define WAITS(api, member, parameters, arguments, made)                                            \
    static int api##_##member parameters {                                                         \
        const int result = real_##api.member arguments;                                            \
        return result ? result : api##_fault();                                                    \
    }
#define COUNTS(api, member, parameters, arguments, made)                                           \
    static int api##_##member parameters {                                                         \
        alive += made;                                                                             \
        return real_##api.member arguments;                                                        \
    }
#define CREATES(api, member, parameters, arguments, made)                                          \
    static void *api##_##member parameters {                                                       \
        void *object = (*result = api##_fault()) ? NULL : real_##api.member arguments;             \
        alive += object ? made : 0;                                                                \
        return object;                                                                             \
    }
#define DEFINE(api, how, member, ...) how(api, member, __VA_ARGS__)
#define INSTALL(api, how, member, ...) tl_##api.member = api##_##member;
/* NOLINTEND(bugprone-macro-parentheses) */

#define EVENTS uint32_t waits, void *const *list, void **event
#define TRANSFER                                                                                   \
    (void *q, void *mem, uint32_t blocks, size_t at, size_t size, void *host, EVENTS),             \
        (q, mem, blocks, at, size, host, waits, list, event)
#define RECT                                                                                       \
    (void *q, void *mem, uint32_t blocks, const size_t *at, const size_t *host_at,                 \
     const size_t *size, size_t a, size_t b, size_t c, size_t d, void *host, EVENTS),              \
        (q, mem, blocks, at, host_at, size, a, b, c, d, host, waits, list, event)
#define HANDLE (void *handle), (handle)

#define CL_CALLS(X)                                                                                \
    X(cl, CREATES, CreateBuffer,                                                                   \
      (void *context, uint64_t flags, size_t size, void *host, int *result),                       \
      (context, flags, size, host, result), 1)                                                     \
    X(cl, CREATES, CreateImage,                                                                    \
      (void *context, uint64_t flags, const tl_cl_image_format *format,                            \
       const tl_cl_image_desc *desc, void *host, int *result),                                     \
      (context, flags, format, desc, host, result), 1)                                             \
    X(cl, CREATES, CreateCommandQueue, (void *context, void *device, uint64_t flags, int *result), \
      (context, device, flags, result), 1)                                                         \
    X(cl, CREATES, CreateKernel, (void *program, const char *name, int *result),                   \
      (program, name, result), 1)                                                                  \
    X(cl, FAILS, EnqueueMarkerWithWaitList, (void *q, EVENTS), (q, waits, list, event), 1)         \
    X(cl, FAILS, EnqueueWriteBuffer, TRANSFER, 0)                                                  \
    X(cl, FAILS, EnqueueReadBuffer, TRANSFER, 0)                                                   \
    X(cl, FAILS, EnqueueWriteBufferRect, RECT, 0)                                                  \
    X(cl, FAILS, EnqueueReadBufferRect, RECT, 0)                                                   \
    X(cl, FAILS, EnqueueNDRangeKernel,                                                             \
      (void *q, void *kernel, uint32_t axes, const size_t *at, const size_t *items,                \
       const size_t *group, EVENTS),                                                               \
      (q, kernel, axes, at, items, group, waits, list, event), 0)                                  \
    X(cl, WAITS, Finish, HANDLE, 0)                                                                \
    X(cl, WAITS, WaitForEvents, (uint32_t waits, void *const *list), (waits, list), 0)             \
    X(cl, COUNTS, RetainMemObject, HANDLE, 1)                                                      \
    X(cl, COUNTS, RetainCommandQueue, HANDLE, 1)                                                   \
    X(cl, COUNTS, ReleaseMemObject, HANDLE, -1)                                                    \
    X(cl, COUNTS, ReleaseCommandQueue, HANDLE, -1)                                                 \
    X(cl, COUNTS, ReleaseKernel, HANDLE, -1)                                                       \
    X(cl, COUNTS, ReleaseEvent, HANDLE, -1)

#define CU_CALLS(X)                                                                                \
    X(cu, FAILS, MemAlloc, (void **base, size_t size), (base, size), 1)                            \
    X(cu, FAILS, MemHostAlloc, (void **base, size_t size, unsigned flags), (base, size, flags), 1) \
    X(cu, FAILS, MemAllocFromPoolAsync, (void **base, size_t size, void *pool, void *q),           \
      (base, size, pool, q), 1)                                                                    \
    X(cu, FAILS, StreamCreateWithPriority, (void **q, unsigned flags, int priority),               \
      (q, flags, priority), 1)                                                                     \
    X(cu, FAILS, EventCreate, (void **event, unsigned flags), (event, flags), 1)                   \
    X(cu, FAILS, ModuleLoadData, (void **module, const void *binary), (module, binary), 1)         \
    X(cu, FAILS, EventRecord, (void *event, void *q), (event, q), 0)                               \
    X(cu, FAILS, MemcpyHtoDAsync, (void *to, const void *from, size_t size, void *q),              \
      (to, from, size, q), 0)                                                                      \
    X(cu, FAILS, MemcpyDtoHAsync, (void *to, void *from, size_t size, void *q),                    \
      (to, from, size, q), 0)                                                                      \
    X(cu, FAILS, Memcpy2DAsync, (const tl_cu_copy *copy, void *q), (copy, q), 0)                   \
    X(cu, FAILS, LaunchKernel,                                                                     \
      (void *kernel, unsigned x, unsigned y, unsigned z, unsigned a, unsigned b, unsigned c,       \
       unsigned shared, void *q, void **values, void **extra),                                     \
      (kernel, x, y, z, a, b, c, shared, q, values, extra), 0)                                     \
    X(cu, WAITS, StreamSynchronize, HANDLE, 0)                                                     \
    X(cu, WAITS, EventSynchronize, HANDLE, 0)                                                      \
    X(cu, COUNTS, MemFreeAsync, (void *base, void *q), (base, q), -1)                              \
    X(cu, COUNTS, MemFree, HANDLE, -1)                                                             \
    X(cu, COUNTS, MemFreeHost, HANDLE, -1)                                                         \
    X(cu, COUNTS, StreamDestroy, HANDLE, -1)                                                       \
    X(cu, COUNTS, EventDestroy, HANDLE, -1)                                                        \
    X(cu, COUNTS, ModuleUnload, HANDLE, -1)

CL_CALLS(DEFINE)
CU_CALLS(DEFINE)

enum { IMAGES = 3 };

typedef struct scene {
    const char *steps;
    int64_t width, height;
    size_t count;
    uint64_t max_device_memory;
    bool is_timed, needs_opencl;
} scene;

static void ignore_timing(void *user, const char *stage, double seconds, uint64_t bytes) {
    (void)user, (void)stage, (void)seconds, (void)bytes;
}

/* The context is new, so that its plans' tables are made again. */
static tl_status play(const char *device, const scene *played, const tl_pipeline *pipeline,
                      const trial *trials) {
    const tl_context_options wanted = {sizeof wanted, .threads = 2, .device = device,
                                       .max_device_memory = played->max_device_memory};
    const tl_run_options options = {sizeof options,
                                    .timing = played->is_timed ? ignore_timing : NULL};
    const tl_image *from[IMAGES];
    tl_image *to[IMAGES], *made[2] = {NULL, NULL};
    tl_context *context;
    TL_TRY(tl_context_create(&wanted, &context));
    tl_status status = TL_OK;
    for (size_t i = 0; i < TL_COUNT(made) && status == TL_OK; i++)
        status = tl_image_create(context, tl_image_describe(trials->to.image),
                                 i ? TL_MEMORY_PINNED : TL_MEMORY_DEVICE, &made[i]);
    for (size_t i = 0; i < played->count; i++)
        from[i] = trials[i].from.image, to[i] = trials[i].to.image;
    if (status == TL_OK)
        status = tl_run_images(context, pipeline, from, to, played->count, &options);
    tl_image_free(made[0]);
    tl_image_free(made[1]);
    tl_context_free(context);
    return status;
}

static long check_scene(const char *device, const scene *played) {
    tl_pipeline *pipeline = pipeline_of(played->steps);
    tl_pipeline *same = pipeline_of(played->needs_opencl ? "" : played->steps);
    trial trials[IMAGES];
    long errors = 0;
    for (size_t i = 0; i < played->count; i++)
        trials[i] = trial_create(
            same, desc_of("rgb:unorm8", played->width + (int64_t)i, played->height, 1), NULL, NULL);
    for (long attempt = 0; attempt == 0 || has_failed; attempt++) {
        has_failed = false;
        stays_lost = attempt % 2;
        calls_left = attempt / 2;
        const tl_status status = play(device, played, pipeline, trials);
        CHECK(status == TL_OK || has_failed);
        if (status != TL_OK) {
            CHECK(status == (stays_lost ? TL_ERROR_DEVICE : TL_ERROR_MEMORY));
            CHECK(message_has("CUDA error") || message_has("OpenCL error"));
            errors++;
        }
        for (size_t i = 0; i < played->count && status == TL_OK; i++)
            trial_check(&trials[i]);
    }
    calls_left = -1;
    for (size_t i = 0; i < played->count; i++)
        trial_free(&trials[i]);
    tl_pipeline_free(pipeline);
    tl_pipeline_free(same);
    CHECK(errors > 0);
    return errors;
}

static void check_real_shortage(tl_context *context) {
    const tl_image_desc desc = desc_of("rgba:float", 1 << 20, 1 << 20, 1);
    tl_image *image;
    context->max_pixels = UINT64_MAX;
    CHECK_FAILS(tl_image_create(context, &desc, TL_MEMORY_DEVICE, &image), TL_ERROR_MEMORY,
                tl_context_device(context));
    check_steps(context, "--gray", desc_of("rgb:unorm8", 40, 30, 1));
}

int main(int count, char **arguments) {
    static const scene SCENES[] = {
        {"--resize 20x9,filter=nearest", 40, 30, IMAGES, .is_timed = false},
        {"--resize 20x9,filter=nearest", 40, 30, 1, .is_timed = true},
        {"--resize 20x9,filter=nearest", 200, 100, 1, .max_device_memory = 40000},
        {"--gray", 1200, 700, 1, .is_timed = false},
        {"--kernel copy.cl:copy", 31, 17, 1, .needs_opencl = true}};
    CHECK(chdir(count > 1 ? arguments[1] : TRILOBE_SOURCE_FOLDER "/examples/kernels") == 0);
    test_gpu("", 0);
    tl_cl_start();
    tl_cu_start();
    real_cl = tl_cl;
    real_cu = tl_cu;
    CL_CALLS(INSTALL)
    CU_CALLS(INSTALL)
    for (size_t i = 0; test_gpu("", i); i++) {
        const char *device = test_gpu("", i);
        tl_context *keeps_it_open = open_context(device);
        long errors = 0;
        for (size_t s = 0; s < TL_COUNT(SCENES); s++)
            if (!SCENES[s].needs_opencl || tl_gpu_api_of(keeps_it_open->gpu) == TL_GPU_OPENCL)
                errors += check_scene(device, &SCENES[s]);
        check_real_shortage(keeps_it_open);
        CHECK(alive > 0);
        tl_context_free(keeps_it_open);
        printf("%s: %ld errors, %ld objects left\n", device, errors, (long)alive);
        CHECK(alive == 0);
    }
    return 0;
}
