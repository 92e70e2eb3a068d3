/* What a run says of each file, and at its end: for people, and as JSON. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "batch/outputs.h"
#include "batch/progress.h"

#include <stdatomic.h>

typedef enum outcome { WRITTEN, SKIPPED, FAILED, PLANNED, OUTCOMES } outcome;

typedef struct session {
    const command_line *line;
    output_names names;
    input_list inputs;
    tl_context *context;
    const input **jobs;
    size_t job_count;

    progress_bar bar;
    size_t outcomes[OUTCOMES];
    uint64_t replaced;
    atomic_size_t jobs_ended;
    int exit_status;
    bool has_timings;
} session;

/* `words` are the cause of a failure, or a plan. `sink` is that of a file that was written. */
void record(session *run, const input *file, outcome result, const char *words,
            const tl_sink *sink);
void record_errno(session *run, const input *file, const char *name, int error);
void record_failure(session *run, const input *file, tl_status status, const char *message);
void record_guarded(session *run, const input *file);
/* Files that are no inputs after all count as ignored. */
void report_passed_over(session *run);
void print_summary(const session *run);

#endif
