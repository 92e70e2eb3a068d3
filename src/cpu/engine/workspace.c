#include "cpu/engine/workspace.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/thread.h"

/* A larger block serves work that dwarfs its allocation. */
enum { LARGEST_KEPT = 32 << 20 };

struct tl_workspace {
    _Alignas(TL_ALIGNMENT) struct tl_workspace *next;
    size_t bytes;
};

/* The latest to come back that fits, which is the likeliest to be in a cache. If none does, one
 * is taken to be replaced, so that there are never more blocks than borrowers. */
static struct tl_workspace *take_idle(tl_workspaces *pool, size_t bytes) {
    tl_lock_caches(0);
    struct tl_workspace **link = &pool->idle;
    while (*link && (*link)->bytes < bytes && (*link)->next)
        link = &(*link)->next;
    struct tl_workspace *block = *link;
    if (block)
        *link = block->next;
    tl_unlock_caches(0);
    return block;
}

void *tl_workspace_borrow(tl_workspaces *pool, size_t bytes) {
    struct tl_workspace *block = bytes <= LARGEST_KEPT ? take_idle(pool, bytes) : NULL;
    if (block && block->bytes >= bytes)
        return block + 1;
    tl_free(block);
    block = tl_allocate_aligned(tl_size_sum(bytes, sizeof *block), 1);
    if (!block)
        return NULL;
    block->bytes = bytes;
    return block + 1;
}

void tl_workspace_return(tl_workspaces *pool, void *memory) {
    if (!memory)
        return;
    struct tl_workspace *block = (struct tl_workspace *)memory - 1;
    if (block->bytes > LARGEST_KEPT) {
        tl_free(block);
        return;
    }
    tl_lock_caches(0);
    block->next = pool->idle;
    pool->idle = block;
    tl_unlock_caches(0);
}

void tl_workspaces_free(tl_workspaces *pool) {
    while (pool->idle) {
        struct tl_workspace *block = pool->idle;
        pool->idle = block->next;
        tl_free(block);
    }
}
