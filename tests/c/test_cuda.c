/* Trilobe inside a CUDA program: its context, its streams and its graphs. */
#include "base/numbers.h"
#include "gpu/cuda/api.h"
#include "support/trial.h"

#include <stdatomic.h>
#include <unistd.h>

/* What only these tests call. */
#define FUNCTIONS(X)                                                                               \
    X(int, CtxCreate, "cuCtxCreate_v2", (void **, unsigned, int))                                  \
    X(int, CtxDestroy, "cuCtxDestroy_v2", (void *))                                                \
    X(int, CtxGetCurrent, "cuCtxGetCurrent", (void **))                                            \
    X(int, GraphGetNodes, "cuGraphGetNodes", (void *, void **, size_t *))                          \
    X(int, LaunchHostFunc, "cuLaunchHostFunc", (void *, void (*)(void *), void *))
static struct { FUNCTIONS(TL_FUNCTION_MEMBER) } more;

enum { BATCH = 24, CAPTURE_GLOBAL = 0 };
#define WITH_TABLES "--resize 50x30,filter=nearest --normalize clip"

typedef struct batch {
    trial trials[BATCH];
    const tl_image *from[BATCH];
    tl_image *to[BATCH];
} batch;

static void create_batch(batch *all, tl_context *context, const tl_pipeline *pipeline) {
    for (int i = 0; i < BATCH; i++) {
        all->trials[i] = trial_create(pipeline, desc_of("rgb:unorm8", 200 + 7 * i, 300 - 5 * i, 1),
                                      context, NULL);
        all->from[i] = all->trials[i].from.image;
        all->to[i] = all->trials[i].to.image;
    }
}

static void enqueue(tl_context *context, const tl_pipeline *pipeline, batch *all, size_t count,
                    void *stream) {
    const tl_run_options options = {sizeof options, TL_RUN_ON_QUEUE, .queue = stream};
    CHECK_OK(tl_run_images(context, pipeline, all->from, all->to, count, &options));
}

static void check_results(batch *all, size_t count, void *stream) {
    CHECK_OK(TL_CU(StreamSynchronize, stream));
    for (size_t i = 0; i < count; i++)
        trial_check(&all->trials[i]);
}

static void free_batch(batch *all) {
    for (int i = 0; i < BATCH; i++)
        trial_free(&all->trials[i]);
}

/* Pushes plans out of the context's cache, with their tables. */
static void use_many_plans(tl_context *context, const tl_pipeline *pipeline, batch *all,
                           void *stream, int count) {
    const tl_run_options options = {sizeof options, TL_RUN_ON_QUEUE, .queue = stream};
    for (int i = 0; i < count; i++) {
        tl_image *part;
        const tl_region region = {.width = 60 + i % 100, .height = 40 + i / 100, .slices = 1};
        CHECK_OK(tl_image_view(all->trials[0].from.image, &region, &part));
        CHECK_OK(tl_run_images(context, pipeline, (const tl_image *[]){part}, &all->to[BATCH - 1],
                               1, &options));
        tl_image_free(part);
    }
}

typedef enum gate { CLOSED, OPEN, TIMED_OUT } gate;

static void hold_stream(void *argument) {
    _Atomic gate *state = argument;
    for (int i = 0; i < 5000 && *state == CLOSED; i++)
        usleep(1000);
    gate closed = CLOSED;
    atomic_compare_exchange_strong(state, &closed, TIMED_OUT);
}

/* The stream is held up until after the calls, so one that waited for it would time out. */
static void check_calls_only_enqueue(const char *device, void *stream) {
    tl_context *context = open_context(device), *passing = open_context(device);
    tl_pipeline *pipeline = pipeline_of(WITH_TABLES);
    batch all;
    create_batch(&all, context, pipeline);
    enqueue(context, pipeline, &all, 1, stream);
    enqueue(context, pipeline, &all, BATCH, stream);
    check_results(&all, BATCH, stream);

    _Atomic gate state = CLOSED;
    CHECK(more.LaunchHostFunc(stream, hold_stream, (void *)&state) == 0);
    enqueue(passing, pipeline, &all, BATCH - 1, stream);
    tl_context_free(passing); /* its tables must outlive it, and not be used again meanwhile */
    use_many_plans(context, pipeline, &all, stream, 100);
    CHECK(atomic_exchange(&state, OPEN) == CLOSED);
    check_results(&all, BATCH - 1, stream);
    free_batch(&all);
    tl_pipeline_free(pipeline);
    tl_context_free(context);
}

static size_t check_graph(const char *device, const char *steps, size_t count, void *stream) {
    tl_context *context = open_context(device), *passing = open_context(device);
    tl_pipeline *pipeline = pipeline_of(steps), *other = pipeline_of(WITH_TABLES);
    batch all, unrelated;
    void *graph, *runnable;
    size_t nodes;
    create_batch(&all, context, pipeline);
    create_batch(&unrelated, context, other);
    enqueue(passing, pipeline, &all, count, stream);
    check_results(&all, count, stream);

    CHECK_OK(TL_CU(StreamBeginCapture, stream, CAPTURE_GLOBAL));
    enqueue(passing, pipeline, &all, count, stream);
    CHECK_OK(TL_CU(StreamEndCapture, stream, &graph));
    CHECK(more.GraphGetNodes(graph, NULL, &nodes) == 0);
    CHECK_OK(TL_CU(GraphInstantiate, &runnable, graph, 0));
    tl_context_free(passing);
    for (int replay = 0; replay < 2; replay++) {
        use_many_plans(context, other, &unrelated, stream, 100);
        CHECK_OK(TL_CU(GraphLaunch, runnable, stream));
        check_results(&all, count, stream);
    }
    tl_cu.GraphExecDestroy(runnable);
    tl_cu.GraphDestroy(graph);
    free_batch(&all);
    free_batch(&unrelated);
    tl_pipeline_free(pipeline);
    tl_pipeline_free(other);
    tl_context_free(context);
    return nodes;
}

static void check_host_memory_is_not_captured(const char *device, void *stream) {
    tl_context *context = open_context(device);
    trial one = trial_create(NULL, desc_of("gray:unorm8", 8, 8, 1), NULL, NULL);
    const tl_run_options options = {sizeof options, TL_RUN_ON_QUEUE, .queue = stream};
    void *graph;
    CHECK_OK(TL_CU(StreamBeginCapture, stream, CAPTURE_GLOBAL));
    CHECK_FAILS(trial_run(context, NULL, &one, &options), TL_ERROR_ARGUMENT, "no graph");
    CHECK_OK(TL_CU(StreamEndCapture, stream, &graph));
    tl_cu.GraphDestroy(graph);
    trial_free(&one);
    tl_context_free(context);
}

static void check_wrong_pointers(const char *device) {
    static uint8_t host[64];
    tl_context *context = open_context(device);
    tl_image_desc desc = desc_of("gray:unorm8", 8, 8, 1);
    tl_image *owner, *image;
    CHECK_FAILS(tl_image_wrap_cuda(context, &desc, host, &image), TL_ERROR_ARGUMENT, "CUDA memory");
    CHECK_OK(tl_image_create(context, &desc, TL_MEMORY_DEVICE, &owner));
    desc.y_stride = (int64_t)1 << 36;
    CHECK_FAILS(tl_image_wrap_cuda(context, &desc, tl_image_handle(owner, NULL), &image),
                TL_ERROR_ARGUMENT, "CUDA memory");
    tl_image_free(owner);
    tl_context_free(context);
}

static void check_contexts(const char *device) {
    void *theirs, *current;
    tl_context *primary = open_context(device), *shared;
    check_steps(primary, "--gray", desc_of("rgb:unorm8", 40, 30, 1));
    CHECK(more.CtxGetCurrent(&current) == 0 && current == NULL);

    CHECK(more.CtxCreate(&theirs, 0, 0) == 0);
    const tl_context_options options = {sizeof options, .cuda_context = theirs};
    CHECK_OK(tl_context_create(&options, &shared));
    check_steps(primary, "--gray", desc_of("rgb:unorm8", 40, 30, 1));
    check_steps(shared, WITH_TABLES, desc_of("rgb:unorm8", 40, 30, 1));
    tl_context_free(primary);
    tl_context_free(shared);
    CHECK(more.CtxGetCurrent(&current) == 0 && current == theirs);
    CHECK(more.CtxDestroy(theirs) == 0);
}

int main(void) {
    static const char *const SYMBOLS[] = {FUNCTIONS(TL_FUNCTION_SYMBOL)};
    const char *device = test_gpu("cuda", 0);
    tl_context *context = open_context(device);
    CHECK(tl_find_functions(tl_library_open("libcuda.so.1"), SYMBOLS, TL_COUNT(SYMBOLS), &more));
    check_contexts(device);
    check_wrong_pointers(device);

    void *primary, *stream;
    const int index = (int)strtol(tl_context_device(context) + strlen("cuda:"), NULL, 10);
    CHECK_OK(TL_CU(DevicePrimaryCtxRetain, &primary, index));
    CHECK_OK(TL_CU(CtxPushCurrent, primary));
    CHECK_OK(TL_CU(StreamCreateWithPriority, &stream, TL_CU_STREAM_NON_BLOCKING, 0));
    check_calls_only_enqueue(device, stream);
    check_host_memory_is_not_captured(device, stream);
    CHECK(check_graph(device, WITH_TABLES, 1, stream) == 1);
    CHECK(check_graph(device, WITH_TABLES, BATCH, stream) == 1);
    check_graph(device, "--gray --flip vertical --crop 90x90 --flip horizontal", BATCH, stream);
    tl_cu.StreamDestroy(stream);
    tl_context_free(context);
    return 0;
}
