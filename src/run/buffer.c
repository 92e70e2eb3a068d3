#include "run/buffer.h"

#include "base/numbers.h"

enum { LARGEST_KEPT = 16 << 20, LARGEST_PINNED = 256 << 20 /* which cannot be paged out */ };

void tl_buffer_free(tl_buffer *buffer) {
    if (buffer->pinned_by)
        tl_gpu_give_pinned(buffer->pinned_by, buffer->size, buffer->base);
    else
        tl_free(buffer->base);
    *buffer = (tl_buffer){0};
}

void tl_buffer_trim(tl_buffer *buffer) {
    if (buffer->size > LARGEST_KEPT)
        tl_buffer_free(buffer);
}

tl_status tl_buffer_reserve(tl_buffer *buffer, tl_gpu *gpu, size_t bytes) {
    if (buffer->size >= bytes && (!gpu || buffer->pinned_by == gpu))
        return TL_OK;
    tl_buffer_free(buffer);
    void *base;
    /* Where pinning fails, plain memory is only slower. */
    if (gpu && bytes <= LARGEST_PINNED && tl_gpu_take_pinned(gpu, &bytes, &base) == TL_OK) {
        *buffer = (tl_buffer){base, bytes, gpu};
        return TL_OK;
    }
    base = tl_allocate_aligned(bytes, 1);
    if (!base)
        return TL_ERROR_MEMORY;
    *buffer = (tl_buffer){base, bytes, NULL};
    return TL_OK;
}

tl_status tl_buffer_view(tl_buffer *buffer, tl_gpu *gpu, tl_frame frame, int64_t slices,
                         tl_view *view) {
    const int64_t slice_bytes = frame.width * frame.height * tl_pixel_bytes(frame.pixel);
    TL_TRY(tl_buffer_reserve(buffer, gpu, tl_size_product((size_t)slice_bytes, (size_t)slices)));
    *view = tl_view_of_rows(tl_buffer_memory(buffer), buffer->base, frame.pixel, frame.width,
                            frame.height, slices, 0);
    return TL_OK;
}

static void visit_each(tl_buffers *buffers, void (*visit)(tl_buffer *buffer)) {
    for (size_t i = 0; i < TL_COUNT(buffers->in); i++) {
        visit(&buffers->in[i]);
        visit(&buffers->out[i]);
    }
}

static size_t size_of(const tl_buffers *buffers) {
    return buffers->in[0].size + buffers->in[1].size + buffers->out[0].size + buffers->out[1].size;
}

bool tl_worker_try(tl_worker_memory *memory, uint64_t bytes) {
    if (bytes <= memory->for_job)
        return true;
    const uint64_t wanted = tl_size_sum(bytes, size_of(&memory->buffers));
    if (wanted > memory->reserved) {
        if (!tl_budget_try(memory->budget, wanted - memory->reserved))
            return false;
        memory->reserved = wanted;
    }
    memory->for_job = bytes;
    return true;
}

tl_status tl_worker_reserve(tl_worker_memory *memory, uint64_t bytes, tl_monitor *monitor) {
    if (tl_worker_try(memory, bytes))
        return TL_OK;
    tl_worker_empty(memory);
    TL_TRY(tl_budget_take(memory->budget, bytes, monitor));
    memory->reserved = memory->for_job = bytes;
    return TL_OK;
}

void tl_worker_trim(tl_worker_memory *memory) {
    visit_each(&memory->buffers, tl_buffer_trim);
    if (size_of(&memory->buffers) > memory->reserved)
        visit_each(&memory->buffers, tl_buffer_free);
    const uint64_t kept = size_of(&memory->buffers);
    tl_budget_give(memory->budget, memory->reserved - kept);
    memory->reserved = kept;
    memory->for_job = 0;
}

void tl_worker_empty(tl_worker_memory *memory) {
    visit_each(&memory->buffers, tl_buffer_free);
    tl_worker_trim(memory);
}
