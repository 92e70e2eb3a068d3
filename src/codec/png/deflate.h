/* One zlib stream, deflated in pieces on the pool. Its bytes do not depend on the threads. */
#ifndef TL_CODEC_PNG_DEFLATE_H
#define TL_CODEC_PNG_DEFLATE_H

#include "base/memory.h"
#include "base/pool.h"

typedef struct tl_deflater tl_deflater;
/* Takes the stream's next part, on the thread that calls the deflater. */
typedef tl_status (*tl_deflated)(void *user, tl_bytes bytes);

/* Exactly `total` bytes must be written; the last of them ends the stream. */
tl_status tl_deflater_create(uint64_t total, tl_pool *pool, tl_deflated take, void *user,
                             tl_deflater **deflater);
tl_status tl_deflater_write(tl_deflater *deflater, const uint8_t *bytes, size_t size);
void tl_deflater_free(tl_deflater *deflater);

#endif
