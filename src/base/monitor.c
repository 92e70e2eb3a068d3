#include "base/monitor.h"

#include "base/memory.h"
#include "base/sized.h"
#include "base/system.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const double PROGRESS_INTERVAL = 0.05;

typedef struct tl_report {
    struct tl_report *next;
    double seconds;
    uint64_t bytes;
    char text[];
} tl_report;

tl_status tl_monitor_start(tl_monitor *monitor, const tl_run_options *options) {
    *monitor = (tl_monitor){.owner = tl_thread_self(), .lock = TL_MUTEX_INIT};
    TL_TRY(TL_SIZED_READ(&monitor->options, options));
    if (monitor->options.flags & ~(uint32_t)TL_RUN_ON_QUEUE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_run_options has a flag that this version lacks");
    if (monitor->options.progress)
        monitor->next_progress = tl_seconds() + PROGRESS_INTERVAL;
    return TL_OK;
}

/* The entry with that text, added at the end if it is new. A report that finds no memory is
 * dropped: the run matters more. */
static tl_report *find_report(tl_report **list, const char *text) {
    while (*list && strcmp((*list)->text, text) != 0)
        list = &(*list)->next;
    const size_t size = strlen(text) + 1;
    if (!*list && (*list = tl_allocate(1, sizeof **list + size)))
        memcpy((*list)->text, text, size);
    return *list;
}

static void deliver_warnings(tl_monitor *monitor) {
    tl_lock(&monitor->lock);
    tl_report *warning = monitor->warnings;
    monitor->warnings = NULL;
    tl_unlock(&monitor->lock);
    for (tl_report *next; warning; warning = next) {
        next = warning->next;
        monitor->options.warning(monitor->options.user, warning->text);
        tl_free(warning);
    }
}

tl_status tl_monitor_finish(tl_monitor *monitor, tl_status status) {
    if (!monitor->warnings && !monitor->timings)
        return status;
    char message[TL_MESSAGE_BYTES]; /* a callback may call the library */
    snprintf(message, sizeof message, "%s", tl_error_message());
    deliver_warnings(monitor);
    for (tl_report *timing = monitor->timings, *next; timing; timing = next) {
        next = timing->next;
        monitor->options.timing(monitor->options.user, timing->text, timing->seconds,
                                timing->bytes);
        tl_free(timing);
    }
    monitor->timings = NULL;
    return TL_FAIL(status, "%s", message);
}

tl_status tl_monitor_poll(tl_monitor *monitor) {
    if (!monitor)
        return TL_OK;
    const tl_run_options *options = &monitor->options;
    if (options->warning && tl_thread_is_self(monitor->owner))
        deliver_warnings(monitor);
    if (options->progress && !monitor->cancelled && tl_thread_is_self(monitor->owner) &&
        tl_seconds() >= monitor->next_progress) {
        const double done = monitor->done;
        if (options->progress(options->user, done < 1 ? done : 1))
            monitor->cancelled = true;
        monitor->next_progress = tl_seconds() + PROGRESS_INTERVAL;
    }
    return monitor->cancelled ? TL_FAIL(TL_ERROR_CANCELLED, "cancelled") : TL_OK;
}

void tl_monitor_advance(tl_monitor *monitor, double share) {
    if (!monitor || !monitor->options.progress)
        return;
    tl_lock(&monitor->lock);
    monitor->done = monitor->done + share;
    tl_unlock(&monitor->lock);
}

void tl_monitor_warn(tl_monitor *monitor, const char *format, ...) {
    if (!monitor || !monitor->options.warning)
        return;
    char text[TL_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tl_lock(&monitor->lock);
    find_report(&monitor->warnings, text);
    tl_unlock(&monitor->lock);
}

void tl_monitor_time(tl_monitor *monitor, const char *stage, double seconds, uint64_t bytes) {
    if (!tl_monitor_wants_timings(monitor))
        return;
    tl_lock(&monitor->lock);
    tl_report *timing = find_report(&monitor->timings, stage);
    if (timing) {
        timing->seconds += seconds;
        timing->bytes += bytes;
    }
    tl_unlock(&monitor->lock);
}
