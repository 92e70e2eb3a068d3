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
    bool was_found; /* since it became the newest */
} entry;

typedef struct bucket {
    entry *first;
    _Atomic uint32_t offered[2]; /* the hashes of the last keys that were not kept */
} bucket;

/* Keys are dealt to stripes, each with its own lock and its own order of age. */
struct tl_lru {
    tl_lru_rules rules;
    entry ends[TL_CACHE_STRIPES]; /* of rings: `older` is the newest entry, `newer` the oldest */
    _Atomic size_t count, bytes, trimmed;
    bucket buckets[];
};

tl_status tl_lru_create(const tl_lru_rules *rules, tl_lru **cache) {
    if (!(*cache = tl_allocate(1, sizeof **cache + rules->most_entries * sizeof(bucket))))
        return TL_ERROR_MEMORY;
    (*cache)->rules = *rules;
    for (entry *ends = (*cache)->ends; ends < (*cache)->ends + TL_CACHE_STRIPES; ends++)
        ends->newer = ends->older = ends;
    return TL_OK;
}

static bucket *bucket_of(tl_lru *cache, uint64_t hash) {
    return &cache->buckets[hash % cache->rules.most_entries];
}

static size_t stripe_of(const tl_lru *cache, uint64_t hash) {
    return hash % cache->rules.most_entries % TL_CACHE_STRIPES;
}

static void leave_ring(entry *item) {
    item->newer->older = item->older;
    item->older->newer = item->newer;
}

static void become_newest(entry *ends, entry *item) {
    item->newer = ends;
    item->older = ends->older;
    item->older->newer = ends->older = item;
}

static entry **find(tl_lru *cache, uint64_t hash, tl_bytes key) {
    entry **link = &bucket_of(cache, hash)->first;
    while (*link && ((*link)->hash != hash || (*link)->key.size != key.size ||
                     memcmp((*link)->key.data, key.data, key.size) != 0))
        link = &(*link)->in_bucket;
    return link;
}

static void destroy(const tl_lru *cache, entry *item) {
    cache->rules.release(item->value);
    tl_free(item);
}

/* Finding an entry only marks it. It becomes the newest when it would otherwise go. */
static entry *find_oldest(entry *ends) {
    for (entry *oldest; (oldest = ends->newer)->was_found;) {
        oldest->was_found = false;
        leave_ring(oldest);
        become_newest(ends, oldest);
    }
    return ends->newer;
}

/* Takes the oldest of each stripe in turn, but never the entry at the address `spared`. */
static void trim(tl_lru *cache, size_t most, uintptr_t spared) {
    while (cache->count > most || (cache->count > 1 && cache->bytes > cache->rules.most_bytes)) {
        const size_t stripe = cache->trimmed++ % TL_CACHE_STRIPES;
        tl_lock_caches(stripe);
        entry *oldest = find_oldest(&cache->ends[stripe]);
        if (spared && (uintptr_t)oldest == spared)
            oldest = oldest->newer;
        const bool goes = oldest != &cache->ends[stripe];
        if (goes) {
            *find(cache, oldest->hash, oldest->key) = oldest->in_bucket;
            leave_ring(oldest);
            cache->count--;
            cache->bytes -= oldest->bytes;
        }
        tl_unlock_caches(stripe);
        if (goes)
            destroy(cache, oldest);
    }
}

void *tl_lru_find(tl_lru *cache, tl_bytes key) {
    const uint64_t hash = tl_hash(key.data, key.size, 0);
    const size_t stripe = stripe_of(cache, hash);
    tl_lock_caches(stripe);
    entry *item = *find(cache, hash, key);
    void *value = item ? item->value : NULL;
    if (item) {
        if (!item->was_found) /* a write would take the entry from the other cores' caches */
            item->was_found = true;
        cache->rules.retain(value);
    }
    tl_unlock_caches(stripe);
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
    const size_t stripe = stripe_of(cache, hash);
    tl_lock_caches(stripe);
    entry **place = find(cache, hash, key);
    const bool is_new = !*place; /* another thread may have been first */
    if (is_new) {
        *place = item;
        become_newest(&cache->ends[stripe], item);
        cache->count++;
        cache->bytes += item->bytes;
    }
    tl_unlock_caches(stripe);
    if (is_new)
        trim(cache, cache->rules.most_entries, (uintptr_t)item);
    else
        destroy(cache, item);
}

void tl_lru_free(tl_lru *cache) {
    if (cache)
        trim(cache, 0, 0);
    tl_free(cache);
}
