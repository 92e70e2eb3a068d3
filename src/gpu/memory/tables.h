/* The tables that a session's launches read. They lie in one block of device memory, which is
 * filled from its start in the queue's order, and forgotten when it is full. So a table that is
 * still there costs nothing, and new ones need no allocation and no wait: they are written to
 * pinned memory, on all threads, and go up together. */
#ifndef TL_GPU_MEMORY_TABLES_H
#define TL_GPU_MEMORY_TABLES_H

#include "gpu/device/session.h"

enum { TL_GPU_TABLE_ALIGNMENT = 128 };

/* Where the device has a table: an offset into a buffer, or from a pointer. */
typedef struct tl_gpu_place {
    void *base;
    int64_t offset;
} tl_gpu_place;

typedef struct tl_gpu_table_use {
    tl_gpu_shared_table table;
    _Atomic(void *) in_graphs; /* a copy of its own, once a graph has needed one */
} tl_gpu_table_use;

/* Finds room for a launch's tables, all in one buffer, and sets aside `more_bytes` for
 * tl_gpu_place_bytes. It may first launch what is deferred. Tables of no bytes are passed over. */
tl_status tl_gpu_place_tables(tl_gpu_session *session, tl_gpu_table_use *uses, size_t count,
                              size_t more_bytes, tl_gpu_place *places);
/* Copies bytes that only the next launches read. */
tl_status tl_gpu_place_bytes(tl_gpu_session *session, tl_bytes bytes, tl_gpu_place *place);
/* Enqueues the upload of all that was placed. Until then, the tables' sources must last. */
tl_status tl_gpu_send_tables(tl_gpu_session *session);
/* After a failure, which may have left some unsent. */
void tl_gpu_forget_tables(tl_gpu_session *session);
void tl_gpu_free_tables(tl_gpu_session *session);

#endif
