#include "api/plan_cache.h"

#include "base/thread.h"

/* Room for a large batch of mixed sizes. Back ends keep about as many bytes again. */
enum { BUCKETS = 1024, MAX_PLANS = 1024, MAX_BYTES = 48 << 20 };

typedef struct entry {
    struct entry *in_bucket, *newer, *older;
    uint64_t hash;
    tl_text key;
    tl_plan *plan;
} entry;

struct tl_plan_cache {
    entry *buckets[BUCKETS];
    entry ends; /* of a ring: its `older` is the newest entry, and its `newer` the oldest */
    size_t count, bytes;
};

tl_status tl_plan_cache_create(tl_plan_cache **cache) {
    if (!(*cache = TL_NEW(tl_plan_cache)))
        return TL_ERROR_MEMORY;
    (*cache)->ends.newer = (*cache)->ends.older = &(*cache)->ends;
    return TL_OK;
}

static size_t bytes_of(const entry *item) {
    return item->plan->arena.bytes + item->key.capacity;
}

static void leave_ring(entry *item) {
    item->newer->older = item->older;
    item->older->newer = item->newer;
}

static void become_newest(tl_plan_cache *cache, entry *item) {
    item->newer = &cache->ends;
    item->older = cache->ends.older;
    item->older->newer = cache->ends.older = item;
}

static entry **find(tl_plan_cache *cache, uint64_t hash, const tl_text *key) {
    entry **link = &cache->buckets[hash % BUCKETS];
    while (*link && ((*link)->hash != hash || (*link)->key.length != key->length ||
                     memcmp((*link)->key.data, key->data, key->length) != 0))
        link = &(*link)->in_bucket;
    return link;
}

/* Returns the entries that had to go, chained by `in_bucket`. */
static entry *trim(tl_plan_cache *cache, size_t max_plans) {
    entry *dropped = NULL;
    while (cache->count > max_plans || (cache->count > 1 && cache->bytes > MAX_BYTES)) {
        entry *oldest = cache->ends.newer;
        *find(cache, oldest->hash, &oldest->key) = oldest->in_bucket;
        leave_ring(oldest);
        cache->count--;
        cache->bytes -= bytes_of(oldest);
        oldest->in_bucket = dropped;
        dropped = oldest;
    }
    return dropped;
}

/* Outside the lock: a plan may free device memory. */
static void destroy(entry *item) {
    for (entry *next; item; item = next) {
        next = item->in_bucket;
        tl_plan_release(item->plan);
        tl_free(item->key.data);
        tl_free(item);
    }
}

static tl_plan *look_up(tl_plan_cache *cache, uint64_t hash, const tl_text *key) {
    tl_lock_caches();
    entry *item = *find(cache, hash, key);
    if (item) {
        leave_ring(item);
        become_newest(cache, item);
    }
    tl_plan *plan = item ? tl_plan_retain(item->plan) : NULL;
    tl_unlock_caches();
    return plan;
}

/* Takes the key. A plan that cannot be kept still serves its run. */
static void keep(tl_plan_cache *cache, uint64_t hash, tl_text *key, tl_plan *plan) {
    entry *item = TL_NEW(entry), *dropped = item;
    if (!item)
        return;
    *item = (entry){.hash = hash, .key = *key, .plan = tl_plan_retain(plan)};
    *key = (tl_text){0};
    tl_lock_caches();
    entry **place = find(cache, hash, &item->key);
    if (!*place) { /* another thread may have been first */
        *place = item;
        become_newest(cache, item);
        cache->count++;
        cache->bytes += bytes_of(item);
        dropped = trim(cache, MAX_PLANS);
    }
    tl_unlock_caches();
    destroy(dropped);
}

tl_status tl_plan_cache_get(tl_plan_cache *cache, const tl_plan_request *request, tl_plan **plan) {
    tl_text key = {0};
    *plan = NULL;
    tl_plan_request_key(request, &key);
    tl_status status = tl_text_status(&key);
    const uint64_t hash = tl_hash(key.data, key.length, 0);
    if (status == TL_OK && !(*plan = look_up(cache, hash, &key))) {
        status = tl_pipeline_plan(request, plan);
        if (status == TL_OK)
            keep(cache, hash, &key, *plan);
    }
    tl_free(key.data);
    return status;
}

void tl_plan_cache_free(tl_plan_cache *cache) {
    if (cache)
        destroy(trim(cache, 0));
    tl_free(cache);
}
