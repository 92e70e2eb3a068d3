/* A bounded cache of shared values, which forgets those unused for longest. Threads may share one.
 */
#ifndef TL_BASE_LRU_H
#define TL_BASE_LRU_H

#include "base/memory.h"

typedef struct tl_lru_rules {
    size_t most_entries, most_bytes;
    /* Beyond so many entries it keeps only what is offered twice, so that keys which never come
     * again cost nothing and push nothing out. */
    size_t eager_entries;
    void (*retain)(void *value);
    void (*release)(void *value);
} tl_lru_rules;

typedef struct tl_lru tl_lru;

tl_status tl_lru_create(const tl_lru_rules *rules, tl_lru **cache);
/* The value, retained; or NULL. */
void *tl_lru_find(tl_lru *cache, tl_bytes key);
/* It retains the value if it keeps it. */
void tl_lru_offer(tl_lru *cache, tl_bytes key, void *value, size_t bytes);
void tl_lru_free(tl_lru *cache);

#endif
