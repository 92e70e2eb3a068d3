/* Device images that last for part of a session. */
#include "base/numbers.h"
#include "gpu/device/session.h"

enum { PIECE_ALIGNMENT = 256, LEAST_KEPT = 1 << 20, MOST_KEPT = 128 << 20 };

typedef struct piece {
    void *borrowed; /* NULL if it lies in the block */
    size_t bytes;
} piece;

static int64_t pitch_of(tl_frame frame) {
    return tl_round_up(frame.width * tl_pixel_bytes(frame.pixel), TL_GPU_ROW_ALIGNMENT);
}

size_t tl_gpu_image_bytes(tl_frame frame, int64_t slices) {
    const size_t rows = tl_size_product((size_t)frame.height, (size_t)slices);
    return tl_size_product((size_t)pitch_of(frame), rows);
}

/* OpenCL's driver keeps whole buffers instead, and a graph must have memory of its own. */
static bool may_use_block(const tl_gpu_session *session) {
    return session->scratch.is_kept && !session->is_capturing &&
           tl_gpu_api_of(session->gpu) == TL_GPU_CUDA;
}

static tl_status push(tl_gpu_session *session, size_t bytes, void **base) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_scratch_stack *stack = &session->scratch;
    TL_TRY(tl_gpu_check_allocation(gpu, bytes));
    piece *top = tl_array_add(&stack->pieces, sizeof *top);
    if (!top)
        return TL_ERROR_MEMORY;
    *top = (piece){NULL, (size_t)tl_round_up((int64_t)bytes, PIECE_ALIGNMENT)};
    if (may_use_block(session) && stack->depth + top->bytes <= stack->capacity) {
        *base = stack->block + stack->depth;
        session->uses_own_memory = true;
    } else {
        const tl_status status = gpu->driver->borrow(gpu, session->queue, top->bytes = bytes, base);
        stack->pieces.count -= status != TL_OK;
        if (status != TL_OK)
            return TL_FAIL_IN(status, "allocating %zu bytes", bytes);
        top->borrowed = *base;
    }
    stack->depth += (size_t)tl_round_up((int64_t)bytes, PIECE_ALIGNMENT);
    stack->greatest_depth = (size_t)tl_max((int64_t)stack->greatest_depth, (int64_t)stack->depth);
    return TL_OK;
}

tl_status tl_gpu_scratch(tl_gpu_session *session, tl_frame frame, int64_t slices, tl_view *view) {
    void *base = NULL;
    if (!session->rehearsed && !session->recording)
        TL_TRY(push(session, tl_gpu_image_bytes(frame, slices), &base));
    *view = tl_view_of_rows(TL_MEMORY_DEVICE, base, frame.pixel, frame.width, frame.height, slices,
                            pitch_of(frame));
    view->is_pointer = tl_gpu_api_of(session->gpu) == TL_GPU_CUDA;
    if (session->recording) {
        view->offset = (int64_t)session->scratch.depth;
        session->scratch.depth =
            tl_size_sum(session->scratch.depth, tl_gpu_image_bytes(frame, slices));
    }
    return TL_OK;
}

tl_status tl_gpu_tight_scratch(tl_gpu_session *session, tl_frame frame, int64_t slices,
                               tl_view *view) {
    const tl_frame row = {frame.width * frame.height * slices, 1, frame.pixel};
    TL_TRY(tl_gpu_scratch(session, row, 1, view));
    view->width = frame.width;
    view->height = frame.height;
    view->slices = slices;
    view->y_stride = tl_view_row_bytes(view);
    view->slice_stride = view->y_stride * frame.height;
    return TL_OK;
}

tl_status tl_gpu_scratch_like(tl_gpu_session *session, const tl_view *like, bool is_tight,
                              tl_view *view) {
    const int planes = tl_gpu_is_planar(like) ? like->pixel.channels : 1;
    tl_frame frame = tl_gpu_frame_of(like);
    frame.pixel.channels /= planes;
    TL_TRY((is_tight ? tl_gpu_tight_scratch : tl_gpu_scratch)(session, frame, like->slices * planes,
                                                              view));
    if (planes > 1) {
        view->pixel = like->pixel;
        view->slices = like->slices;
        view->channel_stride = view->slice_stride;
        view->slice_stride *= planes;
    }
    return TL_OK;
}

size_t tl_gpu_scratch_mark(const tl_gpu_session *session) {
    return session->scratch.pieces.count;
}

void tl_gpu_release_scratch(tl_gpu_session *session, size_t mark) {
    tl_gpu_scratch_stack *stack = &session->scratch;
    while (stack->pieces.count > mark) {
        const piece *top = (const piece *)stack->pieces.items + --stack->pieces.count;
        stack->depth -= (size_t)tl_round_up((int64_t)top->bytes, PIECE_ALIGNMENT);
        if (top->borrowed)
            session->gpu->driver->give_back(session->gpu, session->queue, top->bytes,
                                            top->borrowed);
    }
}

void tl_gpu_keep_scratch(tl_gpu_session *session) {
    session->scratch.is_kept = true;
}

/* It leaves room to spare, because the next run's sizes are others. */
void tl_gpu_grow_scratch(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_scratch_stack *stack = &session->scratch;
    const int64_t most = tl_min(MOST_KEPT, (int64_t)gpu->about.info.memory / 64);
    const size_t wanted = (size_t)tl_clamp(4 * (int64_t)stack->greatest_depth, LEAST_KEPT, most);
    void *block;
    if (!may_use_block(session) || 2 * stack->greatest_depth <= stack->capacity ||
        wanted <= stack->capacity ||
        gpu->driver->borrow(gpu, session->queue, wanted, &block) != TL_OK)
        return;
    if (stack->block)
        gpu->driver->give_back(gpu, session->queue, stack->capacity, stack->block);
    stack->block = block;
    stack->capacity = wanted;
    session->uses_own_memory = true;
}

uint64_t tl_gpu_free_memory(tl_gpu_session *session) {
    return session->gpu->driver->free_memory(session->gpu);
}
