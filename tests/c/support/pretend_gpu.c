#include "support/pretend_gpu.h"

#include "api/context.h"
#include "api/image.h"
#include "base/system.h"
#include "gpu/compile/program.h"
#include "gpu/device/session.h"
#include "gpu/jpeg/decoder.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

pretend_counts pretend;

static void *new_address(size_t bytes) {
    static _Atomic uintptr_t next = (uintptr_t)1 << 40;
    return (void *)atomic_fetch_add(&next, (bytes + 512) & ~(uintptr_t)511);
}

static tl_status enter(tl_gpu *gpu) {
    return TL_OK;
}

static void leave(tl_gpu *gpu) {
}

static tl_status allocate(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base) {
    pretend.allocations++;
    *base = memory == TL_MEMORY_PINNED ? tl_allocate_aligned(bytes, 1) : new_address(bytes);
    pretend.alive += *base != NULL;
    return *base ? TL_OK : TL_ERROR_MEMORY;
}

static void deallocate(tl_gpu *gpu, tl_memory memory, void *base) {
    pretend.alive--;
    tl_free(memory == TL_MEMORY_PINNED ? base : NULL);
}

static tl_status borrow(tl_gpu *gpu, void *queue, size_t bytes, void **base) {
    return allocate(gpu, TL_MEMORY_DEVICE, bytes, base);
}

static void give_back(tl_gpu *gpu, void *queue, size_t bytes, void *base) {
    pretend.alive--;
}

static uint64_t free_memory(tl_gpu *gpu) {
    return gpu->about.info.memory;
}

static tl_status make_handle(void **handle) {
    *handle = new_address(1);
    return TL_OK;
}

static tl_status create_queue(tl_gpu *gpu, tl_queue_kind kind, void **queue) {
    return make_handle(queue);
}

static tl_status follow(tl_gpu *gpu, void *queue, void *event) {
    return TL_OK;
}

static void drop_handle(tl_gpu *gpu, void *handle) {
}

static tl_status adopt_queue(tl_gpu *gpu, void *queue, bool *is_capturing) {
    *is_capturing = false;
    return TL_OK;
}

static tl_status submit(tl_gpu *gpu, void *queue) {
    return TL_OK;
}

static tl_status wait_for(tl_gpu *gpu, void *handle) {
    pretend.waits++;
    return TL_OK;
}

static tl_status transfer(tl_gpu *gpu, void *queue, const tl_view *from, const tl_view *to) {
    return TL_OK;
}

static tl_status mark(tl_gpu *gpu, void *queue, bool timed, void **event) {
    return make_handle(event);
}

static bool has_passed(tl_gpu *gpu, void *event) {
    return true;
}

static tl_status compile(tl_gpu *gpu, const char *source, const tl_gpu_entry *entry,
                         tl_text *binary, void **code) {
    pretend.compiles++;
    return make_handle(code);
}

static tl_status launch(tl_gpu *gpu, void *queue, void *code, const tl_gpu_grid *grid) {
    pretend.launches++;
    return TL_OK;
}

static const tl_gpu_driver DRIVER = {.name = "pretend",
                                     .enter = enter,
                                     .leave = leave,
                                     .allocate = allocate,
                                     .deallocate = deallocate,
                                     .borrow = borrow,
                                     .give_back = give_back,
                                     .free_memory = free_memory,
                                     .create_queue = create_queue,
                                     .destroy_queue = drop_handle,
                                     .adopt_queue = adopt_queue,
                                     .submit = submit,
                                     .finish = wait_for,
                                     .transfer = transfer,
                                     .mark = mark,
                                     .has_passed = has_passed,
                                     .await = wait_for,
                                     .follow = follow,
                                     .forget = drop_handle,
                                     .compile = compile,
                                     .unload = drop_handle,
                                     .launch = launch};

tl_context *open_pretend_context(uint64_t threads) {
    const tl_context_options options = {sizeof options, .threads = threads, .device = "cpu"};
    tl_context *context;
    CHECK_OK(tl_context_create(&options, &context));
    tl_gpu *gpu = context->gpu = TL_NEW(tl_gpu);
    CHECK(gpu);
    *gpu = (tl_gpu){.driver = &DRIVER,
                    .about = {.info = {.memory = 80ull << 30, .largest_allocation = 80ull << 30},
                              .facts = {TL_GPU_CUDA, .is_gpu = true, .ptx = 90, .has_doubles = true,
                                        .compute_units = 132, .max_threads = 1024,
                                        .max_shared_bytes = 227 << 10,
                                        .unit_shared_bytes = 228 << 10, .cache_bytes = 50 << 20}},
                    .has_exact_divide = true,
                    .has_tensor_maps = true,
                    .is_tested = true,
                    .references = 2, /* it is in no list of open ones */
                    .fork_generation = tl_fork_generation(),
                    .lock = TL_MUTEX_INIT,
                    .user_lock = TL_MUTEX_INIT};
    tl_gpu_describe(&gpu->about, "pretend", 0);
    return context;
}

void close_pretend_context(tl_context *context) {
    tl_gpu *gpu = context->gpu;
    tl_context_free(context);
    tl_gpu_free_sessions(gpu);
    tl_gpu_free_spare_blocks(gpu);
    tl_gpu_free_copiers(gpu);
    tl_gpu_free_user_programs(gpu);
    tl_gpu_free_programs(gpu);
    tl_gpu_jpeg_free(gpu);
    tl_free(gpu);
}

tl_image *pretend_image(tl_context *context, const tl_image_desc *given) {
    tl_image_desc desc;
    tl_image *image;
    CHECK_OK(tl_desc_read(given, &desc));
    void *base = new_address((size_t)(desc.width * desc.height * desc.slices) *
                             tl_format_bytes(desc.format));
    CHECK_OK(tl_image_new(&desc, context->gpu, TL_MEMORY_DEVICE, base, 0, &image));
    return image;
}
