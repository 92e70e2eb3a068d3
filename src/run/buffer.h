/* Host pixels on their way between a codec and the steps. A batch's thread keeps its buffers from
 * job to job, because fresh pages, and pinned ones above all, are slow to get. */
#ifndef TL_RUN_BUFFER_H
#define TL_RUN_BUFFER_H

#include "gpu/gpu.h"

/* Zero it to start. */
typedef struct tl_buffer {
    void *base;
    size_t size;
    tl_gpu *pinned_by; /* NULL for plain memory */
} tl_buffer;

/* A tight image in the buffer, whose old content is lost. It is pinned for `gpu`, if that is not
 * NULL and the size is moderate. */
tl_status tl_buffer_view(tl_buffer *buffer, tl_gpu *gpu, tl_frame frame, int64_t slices,
                         tl_view *view);
void tl_buffer_free(tl_buffer *buffer);
/* Frees it if it is too large to be kept for the next job. */
void tl_buffer_trim(tl_buffer *buffer);

/* While a codec works on one of a pair, the steps work on the other. */
typedef struct tl_buffers {
    tl_buffer in[2], out[2];
} tl_buffers;

void tl_buffers_each(tl_buffers *buffers, void (*visit)(tl_buffer *buffer));
size_t tl_buffers_size(const tl_buffers *buffers);

#endif
