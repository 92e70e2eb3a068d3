/* A launch that is described, but not yet made. */
#ifndef TL_GPU_ENGINE_PENDING_H
#define TL_GPU_ENGINE_PENDING_H

#include "base/numbers.h"
#include "gpu/engine/check.h"

#include "gpu/kernels/launch.h"

enum {
    TL_GPU_MAX_RECORD_BYTES = sizeof(tl_launch_head) + TL_GPU_MAX_PARAMETER_BYTES +
                              TL_GPU_MAX_OPERAND_WORDS * sizeof(uint32_t) + sizeof(tl_launch_yuv) +
                              sizeof(tl_launch_patches)
};

typedef struct tl_gpu_pending {
    tl_gpu_ready_unit *ready;
    void *code;
    bool is_joined;
    uint32_t round;
    int64_t slices;
    tl_gpu_grid grid; /* without its groups and arguments */
    union {
        tl_launch_head head;
        int64_t words[TL_GPU_MAX_RECORD_BYTES / sizeof(int64_t)];
        uint8_t bytes[TL_GPU_MAX_RECORD_BYTES];
    } record;
} tl_gpu_pending;

static inline size_t tl_gpu_groups_of(const tl_gpu_pending *one) {
    const tl_launch_head *head = &one->record.head;
    return tl_size_product((size_t)head->groups_x * (size_t)head->groups_y, (size_t)one->slices);
}

static inline size_t tl_gpu_bytes_in_use(const tl_gpu_pending *one) {
    return offsetof(tl_gpu_pending, record) + one->grid.record_bytes;
}

/* Gives it its tables, and then launches or defers it. */
tl_status tl_gpu_submit(tl_gpu_session *session, tl_gpu_pending *next);
/* Adds it to the session's recording instead. */
tl_status tl_gpu_add_to_recording(tl_gpu_session *session, tl_gpu_kernel *kernel,
                                  tl_gpu_pending *next);

#endif
