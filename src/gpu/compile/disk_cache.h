/* Compiled programs on disk: in $TRILOBE_CACHE_DIR, else in trilobe/ under $XDG_CACHE_HOME or
 * ~/.cache. A cache that cannot be read or written only costs time. */
#ifndef TL_GPU_COMPILE_DISK_CACHE_H
#define TL_GPU_COMPILE_DISK_CACHE_H

#include "base/memory.h"
#include "base/text.h"

typedef struct tl_cache_key {
    uint64_t hash[2];
} tl_cache_key;

/* Of all that the binary depends on; the list ends with NULL. */
tl_cache_key tl_cache_key_of(const char *const *facts);
/* False if there is no sound entry. `binary` points into `file`, which the caller frees. */
bool tl_cache_read(tl_cache_key key, tl_text *file, tl_bytes *binary);
void tl_cache_write(tl_cache_key key, tl_bytes binary);

#endif
