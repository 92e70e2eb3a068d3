/* Pinned memory is slow to get, and freeing it waits for the whole device; so blocks are kept. */
#include "base/numbers.h"
#include "base/system.h"
#include "gpu/device/session.h"

enum { LEAST_BYTES = 1 << 20, LARGEST_KEPT = 64 << 20, MOST_KEPT = 512 << 20, SHARE_OF_HOST = 32 };

/* Lies in the block itself. */
typedef struct tl_gpu_spare_block {
    struct tl_gpu_spare_block *next;
    size_t bytes;
} tl_gpu_spare_block;

tl_status tl_gpu_take_pinned(tl_gpu *gpu, size_t *bytes, void **base) {
    size_t rounded = LEAST_BYTES;
    while (rounded < *bytes && rounded < LARGEST_KEPT)
        rounded *= 2;
    *bytes = rounded < *bytes ? *bytes : rounded;
    tl_lock(&gpu->lock);
    tl_gpu_spare_block **link = &gpu->spare_blocks;
    while (*link && (*link)->bytes != *bytes)
        link = &(*link)->next;
    if ((*base = *link)) {
        *link = (*link)->next;
        gpu->spare_bytes -= *bytes;
    }
    tl_unlock(&gpu->lock);
    return *base ? TL_OK : tl_gpu_allocate(gpu, TL_MEMORY_PINNED, *bytes, base);
}

void tl_gpu_give_pinned(tl_gpu *gpu, size_t bytes, void *base) {
    const size_t most = (size_t)tl_min(MOST_KEPT, (int64_t)(tl_usable_memory() / SHARE_OF_HOST));
    tl_gpu_spare_block *block = base;
    tl_lock(&gpu->lock);
    const bool is_kept = bytes <= LARGEST_KEPT && gpu->spare_bytes + bytes <= most;
    if (is_kept) {
        *block = (tl_gpu_spare_block){gpu->spare_blocks, bytes};
        gpu->spare_blocks = block;
        gpu->spare_bytes += bytes;
    }
    tl_unlock(&gpu->lock);
    if (!is_kept)
        tl_gpu_deallocate(gpu, TL_MEMORY_PINNED, base);
}

void tl_gpu_free_spare_blocks(tl_gpu *gpu) {
    for (tl_gpu_spare_block *block; (block = gpu->spare_blocks);) {
        gpu->spare_blocks = block->next;
        gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, block);
    }
}
