/* CUDA's streams, events, programs and graphs; and its table. */
#include "gpu/cuda/cuda.h"
#include "gpu/cuda/nvrtc.h"

#include "gpu/kernels/launch.h"

typedef struct cuda_code {
    void *module, *function;
} cuda_code;

static tl_status default_index(int *index) {
    *index = 0;
    return TL_OK;
}

static tl_status create_queue(tl_gpu *gpu, tl_queue_kind kind, void **queue) {
    (void)gpu;
    return TL_CU(StreamCreateWithPriority, queue,
                 kind == TL_QUEUE_INDEPENDENT ? TL_CU_STREAM_NON_BLOCKING : 0, 0);
}

static void destroy_queue(tl_gpu *gpu, void *queue) {
    (void)gpu;
    tl_cu.StreamDestroy(queue);
}

static tl_status adopt_queue(tl_gpu *gpu, void *queue, bool *is_capturing) {
    (void)gpu;
    int state = 0;
    TL_TRY(TL_CU(StreamIsCapturing, queue, &state));
    *is_capturing = state != 0;
    return TL_OK;
}

static tl_status submit(tl_gpu *gpu, void *queue) {
    (void)gpu, (void)queue;
    return TL_OK;
}

static tl_status finish(tl_gpu *gpu, void *queue) {
    (void)gpu;
    return TL_CU(StreamSynchronize, queue);
}

static void forget(tl_gpu *gpu, void *event) {
    (void)gpu;
    tl_cu.EventDestroy(event);
}

static tl_status mark(tl_gpu *gpu, void *queue, bool timed, void **marked) {
    void *event = *marked;
    if (!event)
        TL_TRY(TL_CU(EventCreate, &event, timed ? 0 : TL_CU_EVENT_UNTIMED));
    const tl_status status = TL_CU(EventRecord, event, queue);
    if (status == TL_OK)
        *marked = event;
    else if (!*marked)
        forget(gpu, event);
    return status;
}

static bool has_passed(tl_gpu *gpu, void *event) {
    (void)gpu;
    return tl_cu.EventQuery(event) == 0;
}

static tl_status await(tl_gpu *gpu, void *event) {
    (void)gpu;
    return TL_CU(EventSynchronize, event);
}

static tl_status follow(tl_gpu *gpu, void *queue, void *event) {
    (void)gpu;
    return TL_CU(StreamWaitEvent, queue, event, 0);
}

static tl_status seconds_between(tl_gpu *gpu, void *start, void *stop, double *seconds) {
    (void)gpu;
    float milliseconds;
    TL_TRY(TL_CU(EventElapsedTime, &milliseconds, start, stop));
    *seconds = 1e-3 * milliseconds;
    return TL_OK;
}

static void unload(tl_gpu *gpu, void *loaded) {
    (void)gpu;
    cuda_code *code = loaded;
    if (code->module)
        tl_cu.ModuleUnload(code->module);
    tl_free(code);
}

static tl_status load(tl_gpu *gpu, tl_bytes binary, const tl_gpu_entry *entry, void **loaded) {
    cuda_code *code = TL_NEW(cuda_code);
    if (!code)
        return TL_ERROR_MEMORY;
    tl_status status = TL_CU(ModuleLoadData, &code->module, binary.data);
    if (status == TL_OK)
        status = TL_CU(ModuleGetFunction, &code->function, code->module, entry->name);
    if (status == TL_OK)
        status = TL_CU(FuncSetAttribute, code->function, TL_CU_FUNCTION_MAX_SHARED_BYTES,
                       (int)gpu->about.facts.max_shared_bytes);
    if (status == TL_OK && entry->prefers_shared)
        status = TL_CU(FuncSetAttribute, code->function, TL_CU_FUNCTION_SHARED_PERCENT, 100);
    if (status == TL_OK)
        *loaded = code;
    else
        unload(gpu, code);
    return status;
}

static tl_status compile(tl_gpu *gpu, const char *source, const tl_gpu_entry *entry,
                         tl_text *binary, void **code) {
    TL_TRY(tl_nvrtc_compile(source, tl_cuda_of(gpu)->capability, binary));
    return load(gpu, (tl_bytes){(const uint8_t *)binary->data, binary->length}, entry, code);
}

/* Neighbouring boxes share lines of the cache, so memory should give each line once, and whole. */
static tl_status encode_map(const tl_view *view, tl_gpu_box box, void *map) {
    const int64_t slice_stride =
        view->slices > 1 ? view->slice_stride : view->y_stride * view->height;
    const uint64_t sizes[] = {(uint64_t)tl_view_row_bytes(view) / TL_MAP_ELEMENT_BYTES,
                              (uint64_t)view->height, (uint64_t)view->slices};
    const uint64_t strides[] = {(uint64_t)view->y_stride, (uint64_t)slice_stride};
    const uint32_t extents[] = {(uint32_t)box.bytes / TL_MAP_ELEMENT_BYTES, (uint32_t)box.rows, 1};
    const uint32_t steps[] = {1, (uint32_t)box.row_step, 1};
    return tl_cu_check(tl_cu_encode_map(map, TL_CU_MAP_OF_UINT64, 3,
                                        (uint8_t *)view->base + view->offset, sizes, strides,
                                        extents, steps, 0, 0, TL_CU_MAP_WHOLE_LINES, 0),
                       "cuTensorMapEncodeTiled");
}

static tl_status launch(tl_gpu *gpu, void *queue, void *code, const tl_gpu_grid *grid) {
    void *function = ((cuda_code *)code)->function, **arguments = (void **)grid->arguments;
    _Alignas(64) uint8_t map[TL_MAP_BYTES] = {0};
    void *with_map[] = {arguments[0], map};
    if (grid->takes_map)
        arguments = with_map;
    if (grid->mapped)
        TL_TRY(encode_map(grid->mapped, grid->box, map));
    const tl_cu_launch_attribute early = {.id = TL_CU_LAUNCH_STARTS_EARLY, .value.flag = 1};
    const tl_cu_launch_config config = {
        {(unsigned)grid->groups[0], (unsigned)grid->groups[1], (unsigned)grid->groups[2]},
        {(unsigned)grid->threads, 1, 1},
        (unsigned)grid->shared_bytes,
        queue,
        &early,
        1};
    if (grid->starts_early && tl_cuda_of(gpu)->can_start_early &&
        gpu->about.facts.ptx >= TL_CU_FIRST_EARLY_CAPABILITY)
        return tl_cu_check(tl_cu_launch_configured(&config, function, arguments, NULL),
                           "cuLaunchKernelEx");
    return TL_CU(LaunchKernel, function, config.grid[0], config.grid[1], config.grid[2],
                 config.block[0], 1, 1, config.shared_bytes, queue, arguments, NULL);
}

static tl_status begin_graph(tl_gpu *gpu, void *queue) {
    (void)gpu;
    return TL_CU(StreamBeginCapture, queue, TL_CU_CAPTURE_RELAXED);
}

static tl_status end_graph(tl_gpu *gpu, void *queue, void **runnable) {
    (void)gpu;
    void *graph;
    TL_TRY(TL_CU(StreamEndCapture, queue, &graph));
    const tl_status status = TL_CU(GraphInstantiate, runnable, graph, 0);
    tl_cu.GraphDestroy(graph);
    return status;
}

static tl_status replay_graph(tl_gpu *gpu, void *queue, void *graph) {
    (void)gpu;
    return TL_CU(GraphLaunch, graph, queue);
}

static void destroy_graph(tl_gpu *gpu, void *graph) {
    (void)gpu;
    tl_cu.GraphExecDestroy(graph);
}

const tl_gpu_driver tl_cuda_driver = {
    .name = "cuda",
    .list = tl_cuda_list,
    .default_index = default_index,
    .open = tl_cuda_open,
    .close = tl_cuda_close,
    .enter = tl_cuda_enter,
    .leave = tl_cuda_leave,
    .allocate = tl_cuda_allocate,
    .deallocate = tl_cuda_deallocate,
    .borrow = tl_cuda_borrow,
    .give_back = tl_cuda_give_back,
    .free_memory = tl_cuda_free_memory,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .adopt_queue = adopt_queue,
    .submit = submit,
    .finish = finish,
    .transfer = tl_cuda_transfer,
    .mark = mark,
    .has_passed = has_passed,
    .await = await,
    .follow = follow,
    .seconds_between = seconds_between,
    .forget = forget,
    .compile = compile,
    .load = load,
    .unload = unload,
    .launch = launch,
    .keep_for_graph = tl_cuda_keep_for_graph,
    .begin_graph = begin_graph,
    .end_graph = end_graph,
    .replay_graph = replay_graph,
    .destroy_graph = destroy_graph,
};
