/* One set of worker threads for bands, codecs and files. */
#ifndef TL_BASE_POOL_H
#define TL_BASE_POOL_H

#include "base/monitor.h"

typedef struct tl_pool tl_pool;

/* `threads` counts the caller. Workers start on first need, and again in a forked child. */
tl_status tl_pool_create(int threads, tl_pool **pool);
/* 1 for a NULL pool. */
int tl_pool_threads(const tl_pool *pool);
void tl_pool_free(tl_pool *pool);

typedef tl_status (*tl_task)(void *argument, size_t index);

/* Starts task(argument, 0 .. count - 1) in that order, on this thread and any idle workers, and
 * waits. Tasks may call it again, and must not wait for a later task. The first failure stops
 * new tasks, and comes back with its message. `pool` and `monitor` may be NULL. */
tl_status tl_parallel(tl_pool *pool, tl_monitor *monitor, size_t count, tl_task task,
                      void *argument);

#endif
