/* Runs plans on views, on the CPU or a GPU. */
#ifndef TL_RUN_EXECUTE_H
#define TL_RUN_EXECUTE_H

#include "api/context.h"

/* `from` is the plan's window of the input, and `to` all of its output. */
typedef struct tl_work {
    tl_plan *plan;
    tl_view from, to;
} tl_work;

/* `gpu` is NULL for the CPU, which takes host views only. A GPU takes any: it copies those that
 * are not in its buffers, in tiles if they do not fit. The monitor, which may be NULL, advances by
 * `share`. */
tl_status tl_execute(tl_context *context, tl_gpu *gpu, const tl_work *work, size_t count,
                     tl_monitor *monitor, double share);

/* Appends the lines of --explain for a plan: device, passes, stages, whole images and scratch. */
tl_status tl_explain_plan(tl_context *context, tl_gpu *gpu, const tl_plan *plan, tl_text *text);

/* ---- For the two executors ---------------------------------------------------------------- */

/* What differs between devices in running the passes of plans in turn. */
typedef struct tl_pass_runner {
    /* An image between two passes. It lasts until the pass that reads it has run, at least. */
    tl_status (*intermediate)(void *self, tl_frame frame, int64_t slices, tl_view *view);
    /* `share` is these jobs' part of all the passes. */
    tl_status (*run)(void *self, const tl_pass_job *jobs, size_t count, double share);
    void *self;
    /* Optional. Whether it runs a job that tl_pass_needs_groups as it is. */
    bool (*takes_bands)(const tl_pass_job *job);
} tl_pass_runner;

/* Runs every plan's first pass together, then every second pass, and so on. */
tl_status tl_run_passes(const tl_pass_runner *runner, const tl_work *work, size_t count);

tl_status tl_execute_on_cpu(tl_context *context, const tl_work *work, size_t count,
                            tl_monitor *monitor, double share);
tl_status tl_execute_on_gpu(tl_context *context, tl_gpu *gpu, const tl_work *work, size_t count,
                            tl_monitor *monitor, double share);

#endif
