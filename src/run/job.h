/* One source through the steps into one sink, page by page. */
#ifndef TL_RUN_JOB_H
#define TL_RUN_JOB_H

#include "api/context.h"
#include "run/budget.h"
#include "run/buffer.h"

/* What the jobs that one thread runs in turn have in common. */
typedef struct tl_lane {
    tl_context *context;
    const tl_pipeline *pipeline;
    tl_monitor *monitor;
    uint64_t jobs;     /* in the whole run */
    tl_budget *budget; /* NULL outside a batch */
    uint64_t reserved; /* of the budget */
    tl_buffers buffers;
} tl_lane;

tl_status tl_lane_run(tl_lane *lane, tl_source *source, tl_sink *sink);
/* Frees what it keeps between jobs. Its owner calls this last. */
void tl_lane_empty(tl_lane *lane);

#endif
