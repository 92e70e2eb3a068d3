/* What a run tells its caller: progress, timings and warnings; and whether to stop. Any thread
 * may report, and the callbacks run on the thread that started the monitor. */
#ifndef TL_BASE_MONITOR_H
#define TL_BASE_MONITOR_H

#include "base/error.h"
#include "base/thread.h"

#include <stdatomic.h>

typedef struct tl_monitor {
    tl_run_options options;
    tl_thread owner;
    double next_progress;
    atomic_bool cancelled;
    _Atomic double done;
    tl_mutex lock;
    struct tl_report *timings, *warnings;
} tl_monitor;

/* `options` is the caller's, of any release, or NULL. */
tl_status tl_monitor_start(tl_monitor *monitor, const tl_run_options *options);
/* Delivers what is left, and gives `status` back with its message intact. */
tl_status tl_monitor_finish(tl_monitor *monitor, tl_status status);

/* All of these take a NULL monitor. */

/* TL_ERROR_CANCELLED once the caller has asked to stop. Call it every few milliseconds. */
tl_status tl_monitor_poll(tl_monitor *monitor);
/* Adds to the share of the run that is done. */
void tl_monitor_advance(tl_monitor *monitor, double share);
void tl_monitor_warn(tl_monitor *monitor, const char *format, ...) TL_PRINTF(2, 3);
/* Adds to the totals of the stage with that name. */
void tl_monitor_time(tl_monitor *monitor, const char *stage, double seconds, uint64_t bytes);

static inline bool tl_monitor_wants_timings(const tl_monitor *monitor) {
    return monitor && monitor->options.timing;
}

#endif
