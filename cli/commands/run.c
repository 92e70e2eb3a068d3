/* The command without a subcommand: inputs through the steps into outputs. One file is a batch of
 * one, which differs in how it reports. */
#include "batch/originals.h"
#include "batch/results.h"
#include "handles.h"
#include "hints.h"
#include "interrupt.h"
#include "json.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

/* Where {ext} gives an extension that names no format, the output is of its input's format. */
static tl_status open_output(const session *run, const input *file, tl_sink **sink) {
    char *path = name_output(&run->names, file, EVERY_PAGE);
    tl_status status = open_sink(run->line, path, sink);
    if (status == TL_OK && run->names.has_extension && !run->line->options[OPTION_FORMAT] &&
        !find_file_format(extension_of(path)) && is_on_disk(file) && !file->is_in_place) {
        const char *format = read_header(run->line, &run->inputs, file->path).file_format;
        if (format)
            status = tl_sink_set(*sink, "format", format);
    }
    if (status == TL_OK && file->is_in_place && is_standard_stream(file->path))
        status = tl_sink_set(*sink, "in-place", "yes");
    free(path);
    return status;
}

/* Returns false, having recorded the failure, if a folder could not be made. */
static bool make_folders(session *run, const input *file) {
    if (!run->names.has_name && !run->names.has_page)
        return true;
    int64_t first, end;
    find_output_pages(run->line, &run->names, &run->inputs, file, &first, &end);
    int error = 0;
    for (int64_t page = first; page < end && !error; page++) {
        char *path = name_output(&run->names, file, page);
        error = make_folders_for(path);
        if (error)
            record_errno(run, file, path, error);
        free(path);
    }
    return !error;
}

static tl_status begin_job(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    session *run = user;
    const input *file = run->jobs[index];
    if (is_interrupted())
        return TL_ERROR_CANCELLED;
    if (!make_folders(run, file))
        return TL_OK;
    const tl_status status = open_source(run->line, file->path, source);
    return status == TL_OK ? open_output(run, file, sink) : status;
}

static void record_written(session *run, const input *file, const tl_sink *sink) {
    record(run, file, WRITTEN, NULL, sink);
    for (const input *name = file->next_name; name; name = name->next_name) {
        const int error = link_again(file, name);
        if (error)
            record_errno(run, name, name->path, error);
    }
}

static int end_job(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                   const char *message) {
    session *run = user;
    if (status == TL_OK && source)
        record_written(run, run->jobs[index], sink);
    else if (status != TL_OK && status != TL_ERROR_CANCELLED)
        record_failure(run, run->jobs[index], status, message);
    tl_source_free(source);
    tl_sink_free(sink);
    run->jobs_ended++;
    return is_interrupted();
}

static int on_progress(void *user, double share) {
    session *run = user;
    /* A job that fails adds less than its share. */
    const size_t ended = run->jobs_ended;
    const double by_count = (double)ended / (double)run->job_count;
    draw_progress(&run->bar, ended, share > by_count ? share : by_count);
    return is_interrupted();
}

static void on_timing(void *user, const char *stage, double seconds, uint64_t bytes) {
    session *run = user;
    show_status_line(NULL);
    if (!run->has_timings)
        fprintf(stderr, "%-40s %12s %14s %8s\n", "stage", "ms", "bytes", "GB/s");
    run->has_timings = true;
    fprintf(stderr, "%-40s %12.3f %14llu %8.2f\n", stage, seconds * 1e3, (unsigned long long)bytes,
            seconds > 0 ? (double)bytes / seconds * 1e-9 : 0);
}

static void run_jobs(session *run) {
    const tl_batch batch = {.struct_size = sizeof batch,
                            .count = run->job_count,
                            .user = run,
                            .begin = begin_job,
                            .end = end_job};
    const tl_run_options options = {.struct_size = sizeof options,
                                    .user = run,
                                    .progress = on_progress,
                                    .timing = run->line->options[OPTION_TIMINGS] ? on_timing : NULL,
                                    .warning = report_warning};
    /* Once it has freed so large a block, glibc stops shrinking the heap after every small file. */
    void *volatile block = malloc(1 << 20);
    free(block);
    catch_interrupts(); /* after the context is made: some OpenCL drivers replace the handlers */
    const tl_status status = tl_run_batch(run->context, run->line->pipeline, &batch, &options);
    show_status_line(NULL);
    if (status != TL_OK && status != TL_ERROR_CANCELLED)
        run->exit_status = check(status);
}

static void explain_job(session *run, const input *file) {
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    char *plan = NULL;
    tl_status status = open_source(run->line, file->path, &source);
    if (status == TL_OK && run->names.pattern)
        status = open_output(run, file, &sink);
    if (status == TL_OK)
        status = tl_explain(run->context, run->line->pipeline, source, sink, &plan);
    if (status == TL_OK)
        record(run, file, PLANNED, plan, NULL);
    else
        record_failure(run, file, status, tl_error_message());
    if (plan && !run->line->options[OPTION_JSON]) {
        char *name = printable(file->path);
        if (run->inputs.is_batch)
            printf("%s%s:\n", run->outcomes[PLANNED] > 1 ? "\n" : "", name);
        fputs(plan, stdout);
        free(name);
    }
    tl_free(plan);
    tl_source_free(source);
    tl_sink_free(sink);
}

static void list_jobs(session *run) {
    for (size_t i = 0; i < run->inputs.count; i++) {
        const input *file = &run->inputs.items[i];
        if (file->is_in_other_shard)
            continue;
        if (file->fate == OUTPUT_IS_GUARDED) {
            record_guarded(run, file);
        } else if (file->fate == OUTPUT_EXISTS) {
            record(run, file, SKIPPED, NULL, NULL);
        } else if (file->fate == TO_DO && file->error) {
            record_errno(run, file, file->path, file->error);
        } else if (file->fate == TO_DO) {
            run->jobs = grow(run->jobs, run->job_count, sizeof *run->jobs);
            run->jobs[run->job_count++] = file;
        }
    }
}

static int check_arguments(const command_line *line) {
    if (!line->files.count && !line->options[OPTION_FILES_FROM])
        return WRONG_USAGE("no input; usage: trilobe %s, or see 'trilobe --help'",
                           SUBCOMMANDS[RUN].arguments);
    if (line->options[OPTION_OUTPUT] || line->options[OPTION_EXPLAIN])
        return 0;
    const char *first = line->files.count ? line->files.items[0] : "";
    if (nearest_subcommand(first) && !exists(first))
        return WRONG_USAGE("%s: no such subcommand; did you mean '%s'?", first,
                           nearest_subcommand(first));
    const char *last = line->files.count > 1 ? line->files.items[line->files.count - 1] : NULL;
    if (last && !exists(last))
        return WRONG_USAGE("no output; if that is %s, write -o %s", last, last);
    return WRONG_USAGE("no output; name it with -o, as in 'trilobe in.jpg -o out.png'");
}

static int carry_out(session *run) {
    const command_line *line = run->line;
    TRY(check_arguments(line));
    TRY(read_output_names(line, &run->names));
    TRY(gather_inputs(line, run->names.folder, &run->inputs));
    if (run->inputs.is_batch)
        take_output_for_folder(line, &run->names);
    TRY(check_outputs(line, &run->names, &run->inputs));
    TRY(open_context(line, &run->context));
    if (line->options[OPTION_JSON])
        json_open(NULL, '{');
    report_passed_over(run);
    if (line->options[OPTION_JSON])
        json_open("results", '[');
    list_jobs(run);
    run->bar = start_progress(run->job_count);
    if (!line->options[OPTION_EXPLAIN])
        run_jobs(run);
    for (size_t i = 0; i < run->job_count && line->options[OPTION_EXPLAIN]; i++)
        explain_job(run, run->jobs[i]);
    print_summary(run);
    return run->exit_status;
}

int run_files(const command_line *line) {
    session run = {.line = line};
    const int status = carry_out(&run);
    tl_context_free(run.context);
    free(run.jobs);
    free_inputs(&run.inputs);
    free_output_names(&run.names);
    return status;
}
