/* An executor runs plans on views, on the CPU or in one session of a GPU. */
#ifndef TL_EXECUTE_EXECUTOR_H
#define TL_EXECUTE_EXECUTOR_H

#include "api/context.h"

/* `from` is the plan's window of the input, and `to` all of its output. */
typedef struct tl_work {
    tl_plan *plan;
    tl_view from, to;
    tl_gpu_recording *recording; /* of its launches in a batch; may be NULL */
} tl_work;

typedef struct tl_executor {
    tl_context *context;
    tl_gpu *gpu;         /* NULL for the CPU, which takes host views only */
    tl_monitor *monitor; /* may be NULL */
    bool is_batch;       /* work shares launches */
    uint64_t most_bytes; /* for all that runs together, if that is less than usual; or 0 */
    size_t held;         /* of max_device_memory, by the owner's own scratch images */

    tl_gpu_session *session;
    size_t free_bytes; /* on the device; 0 until that matters */
} tl_executor;

/* ---- room.c --------------------------------------------------------------------------------- */

/* How many of the first run together; 0 if not even one fits on the device. */
size_t tl_count_fitting(tl_executor *executor, const tl_work *work, size_t count);
/* Does ahead, on any thread, what a GPU would do at its first sight of the plan. */
void tl_prepare_work(tl_gpu *gpu, const tl_work *work);
/* Of the images between the passes, if they are in host memory. */
size_t tl_intermediate_bytes(const tl_plan *plan);

/* ---- passes.c ------------------------------------------------------------------------------- */

/* Runs work that fits together: every plan's first pass, then every second pass, and so on. A GPU
 * first uploads what is not in its buffers, and downloads at the end. */
tl_status tl_run_together(tl_executor *executor, const tl_work *work, size_t count, double share);

/* Gives work that is wholly on a GPU its recording, if the executor, which need not have begun,
 * would join its launches with those of so many others. */
void tl_record_work(tl_executor executor, tl_work *work, size_t batch_size);

/* ---- bands.c -------------------------------------------------------------------------------- */

/* Runs jobs, of which some may have more bands than the back end takes at once. */
tl_status tl_run_jobs(tl_executor *executor, const tl_pass_job *jobs, size_t count, double share);

/* ---- split.c -------------------------------------------------------------------------------- */

/* Runs work that does not fit on a GPU, in parts that do, and waits for it. */
tl_status tl_run_split(tl_executor *executor, const tl_work *work, double share);

#endif
