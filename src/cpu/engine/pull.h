/* Makes one band of a pass's output on this thread, by pulling rows through its chain. */
#ifndef TL_CPU_ENGINE_PULL_H
#define TL_CPU_ENGINE_PULL_H

#include "cpu/cpu.h"
#include "cpu/engine/claims.h"
#include "cpu/engine/workspace.h"

/* One slice of a job. */
typedef struct tl_slice_work {
    const tl_chain *chain;
    const tl_view *from, *to;    /* of one slice; `from` has plain rows if a link `wants_whole` */
    const tl_row_stream *stream; /* instead of the views */
    const void *survey;
    tl_workspaces *workspaces;
    tl_monitor *monitor;
    double share; /* of the run, for all of its rows */
} tl_slice_work;

/* Given `open`, which starts as `rows`, it makes only those that it can claim. */
tl_status tl_pull_band(const tl_slice_work *work, tl_row_range rows, tl_open_rows *open);

/* The most memory that a band takes, if its input has plain rows. */
size_t tl_band_bytes(const tl_chain *chain);

#endif
