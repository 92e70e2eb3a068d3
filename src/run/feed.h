/* What the threads of a run have in common, and where its items come from. */
#ifndef TL_RUN_FEED_H
#define TL_RUN_FEED_H

#include "api/sink.h"
#include "api/source.h"
#include "execute/execute.h"
#include "run/budget.h"

/* A source, its entry in the steps' values, and a sink. */
typedef struct tl_item {
    uint64_t index;
    tl_source *source; /* tl_run_images has neither */
    tl_sink *sink;
    const tl_image *from; /* these two are set if it only goes from image to image */
    tl_image *to;
    tl_status status; /* of its begin */

    struct tl_job *job; /* for any other */
    tl_gpu *gpu;        /* NULL for the CPU */
    tl_work work;
    uint64_t reserved; /* of the budget, while it is in a group */
} tl_item;

typedef struct tl_feed {
    tl_context *context;
    const tl_pipeline *pipeline;
    uint64_t count, max_memory;
    /* These two come one at a time, and `end` once for each `begin`. Nonzero from it cancels. */
    tl_status (*begin)(void *user, tl_item *item);
    int (*end)(void *user, const tl_item *item, tl_status status, const char *message);
    void *user;
    /* If one is set, it is that end of every item, which takes the slice of its index. */
    const tl_image *sliced_from;
    tl_image *sliced_to;
    bool has_only_images;

    tl_monitor monitor;
    /* Each of these has a cache line to itself, apart from what all threads only read. */
    _Alignas(TL_ALIGNMENT) tl_budget budget;
    _Alignas(TL_ALIGNMENT) tl_mutex lock;
    _Atomic uint64_t next;
} tl_feed;

/* A caller may make each item's images as it begins, so those in flight must be bounded. This is
 * an item's share of what one thread or group may hold. */
double tl_weight_of(const tl_feed *feed, const tl_item *item);

/* Begins up to `most` items. Only the last may be anything but from image to image. */
size_t tl_feed_take(tl_feed *feed, tl_item *items, size_t most);
bool tl_feed_is_exhausted(const tl_feed *feed);
/* Reports an item's outcome. The message is that of the thread's last failure. */
void tl_feed_report(tl_feed *feed, const tl_item *item, tl_status status);
/* Reports that all of these succeeded. */
void tl_feed_report_all(tl_feed *feed, const tl_item *items, size_t count);
/* One that is not yet begun, for work of this run. */
tl_executor tl_feed_executor(tl_feed *feed, tl_gpu *gpu, bool is_grouped);

#endif
