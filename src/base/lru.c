#include "base/lru.h"

#include "base/text.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <string.h>

typedef struct entry {
    struct entry *in_bucket, *newer, *older;
    uint64_t hash;
    tl_bytes key; /* which follows the entry */
    void *value;
    size_t bytes;
} entry;

typedef struct bucket {
    entry *first;
    _Atomic uint32_t offered[2]; /* the hashes of the last keys that were not kept */
} bucket;

struct tl_lru {
    tl_lru_rules rules;
    entry ends; /* of a ring: its `older` is the newest entry, and its `newer` the oldest */
    _Atomic size_t count;
    size_t bytes;
    bucket buckets[];
};

tl_status tl_lru_create(const tl_lru_rules *rules, tl_lru **cache) {
    if (!(*cache = tl_allocate(1, sizeof **cache + rules->most_entries * sizeof(bucket))))
        return TL_ERROR_MEMORY;
    (*cache)->rules = *rules;
    (*cache)->ends.newer = (*cache)->ends.older = &(*cache)->ends;
    return TL_OK;
}

static void leave_ring(entry *item) {
    item->newer->older = item->older;
    item->older->newer = item->newer;
}

static void become_newest(tl_lru *cache, entry *item) {
    item->newer = &cache->ends;
    item->older = cache->ends.older;
    item->older->newer = cache->ends.older = item;
}

static bucket *bucket_of(tl_lru *cache, uint64_t hash) {
    return &cache->buckets[hash % cache->rules.most_entries];
}

static entry **find(tl_lru *cache, uint64_t hash, tl_bytes key) {
    entry **link = &bucket_of(cache, hash)->first;
    while (*link && ((*link)->hash != hash || (*link)->key.size != key.size ||
                     memcmp((*link)->key.data, key.data, key.size) != 0))
        link = &(*link)->in_bucket;
    return link;
}

/* Returns the entries that had to go, chained by `in_bucket`. */
static entry *trim(tl_lru *cache, size_t most) {
    entry *dropped = NULL;
    while (cache->count > most || (cache->count > 1 && cache->bytes > cache->rules.most_bytes)) {
        entry *oldest = cache->ends.newer;
        *find(cache, oldest->hash, oldest->key) = oldest->in_bucket;
        leave_ring(oldest);
        cache->count--;
        cache->bytes -= oldest->bytes;
        oldest->in_bucket = dropped;
        dropped = oldest;
    }
    return dropped;
}

static void destroy(const tl_lru *cache, entry *item) {
    for (entry *next; item; item = next) {
        next = item->in_bucket;
        cache->rules.release(item->value);
        tl_free(item);
    }
}

void *tl_lru_find(tl_lru *cache, tl_bytes key) {
    const uint64_t hash = tl_hash(key.data, key.size, 0);
    tl_lock_caches();
    entry *item = *find(cache, hash, key);
    void *value = item ? item->value : NULL;
    if (item) {
        leave_ring(item);
        become_newest(cache, item);
        cache->rules.retain(value);
    }
    tl_unlock_caches();
    return value;
}

static bool admits(tl_lru *cache, uint64_t hash) {
    _Atomic uint32_t *offered = bucket_of(cache, hash)->offered;
    const uint32_t mark = (uint32_t)(hash >> 32);
    if (cache->count < cache->rules.eager_entries || offered[0] == mark || offered[1] == mark)
        return true;
    offered[1] = atomic_exchange(&offered[0], mark);
    return false;
}

void tl_lru_offer(tl_lru *cache, tl_bytes key, void *value, size_t bytes) {
    const uint64_t hash = tl_hash(key.data, key.size, 0);
    entry *item = admits(cache, hash) ? tl_allocate(1, sizeof *item + key.size) : NULL;
    if (!item)
        return;
    *item = (entry){.hash = hash,
                    .key = {memcpy(item + 1, key.data, key.size), key.size},
                    .value = value,
                    .bytes = bytes + key.size};
    cache->rules.retain(value);
    entry *dropped = item;
    tl_lock_caches();
    entry **place = find(cache, hash, key);
    if (!*place) { /* another thread may have been first */
        *place = item;
        become_newest(cache, item);
        cache->count++;
        cache->bytes += item->bytes;
        dropped = trim(cache, cache->rules.most_entries);
    }
    tl_unlock_caches();
    destroy(cache, dropped);
}

void tl_lru_free(tl_lru *cache) {
    if (cache)
        destroy(cache, trim(cache, 0));
    tl_free(cache);
}
