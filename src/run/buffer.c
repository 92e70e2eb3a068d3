#include "run/buffer.h"

#include "base/numbers.h"

enum {
    LARGEST_KEPT = 16 << 20,
    LARGEST_PINNED = 256 << 20, /* pinned memory cannot be paged out */
    PINNED_STEP = 1 << 20
};

void tl_buffer_free(tl_buffer *buffer) {
    if (buffer->pinned_by)
        tl_gpu_deallocate(buffer->pinned_by, TL_MEMORY_PINNED, buffer->base);
    else
        tl_free(buffer->base);
    *buffer = (tl_buffer){0};
}

void tl_buffer_trim(tl_buffer *buffer) {
    if (buffer->size > LARGEST_KEPT)
        tl_buffer_free(buffer);
}

/* Powers of two, so that files of mixed sizes seldom pin again. */
static size_t pinned_size(size_t bytes) {
    size_t size = PINNED_STEP;
    while (size < bytes && size < LARGEST_KEPT)
        size *= 2;
    return size < bytes ? bytes : size;
}

static tl_status reserve(tl_buffer *buffer, tl_gpu *gpu, size_t bytes) {
    if (buffer->size >= bytes && (!gpu || buffer->pinned_by == gpu))
        return TL_OK;
    tl_buffer_free(buffer);
    void *base;
    /* Where pinning fails, plain memory is only slower. */
    if (gpu && bytes <= LARGEST_PINNED &&
        tl_gpu_allocate(gpu, TL_MEMORY_PINNED, pinned_size(bytes), &base) == TL_OK) {
        *buffer = (tl_buffer){base, pinned_size(bytes), gpu};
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
    TL_TRY(reserve(buffer, gpu, tl_size_product((size_t)slice_bytes, (size_t)slices)));
    *view = tl_view_of_rows(buffer->pinned_by ? TL_MEMORY_PINNED : TL_MEMORY_HOST, buffer->base,
                            frame.pixel, frame.width, frame.height, slices, 0);
    return TL_OK;
}

void tl_buffers_each(tl_buffers *buffers, void (*visit)(tl_buffer *buffer)) {
    for (size_t i = 0; i < TL_COUNT(buffers->in); i++) {
        visit(&buffers->in[i]);
        visit(&buffers->out[i]);
    }
}

size_t tl_buffers_size(const tl_buffers *buffers) {
    return buffers->in[0].size + buffers->in[1].size + buffers->out[0].size + buffers->out[1].size;
}
