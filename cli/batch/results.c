#include "batch/results.h"

#include "interrupt.h"
#include "json.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const OUTCOME_NAMES[OUTCOMES] = {"written", "skipped", "failed", "planned"};

/* The output as people know it: with {page} left in, and nothing escaped. */
static char *output_for_people(const session *run, const input *file) {
    if (!run->names.pattern || file->error)
        return NULL;
    return name_output(&run->names, file, run->names.has_page ? EVERY_PAGE : 0);
}

static void json_list(const char *key, const tl_sink *sink,
                      const char *(*item_at)(const tl_sink *, size_t)) {
    json_open(key, '[');
    for (size_t index = 0; item_at(sink, index); index++)
        json_text(NULL, item_at(sink, index));
    json_close();
}

static void json_skews(const tl_sink *sink) {
    double degrees;
    if (!tl_sink_skew_at(sink, 0, &degrees))
        return;
    json_open("skew", '[');
    for (size_t page = 0; tl_sink_skew_at(sink, page, &degrees); page++)
        json_number(NULL, degrees);
    json_close();
}

void record(session *run, const input *file, outcome result, const char *words,
            const tl_sink *sink) {
    run->outcomes[result]++;
    run->replaced += tl_sink_replaced(sink);
    if (result == FAILED) {
        report_lines(words);
        run->exit_status = EXIT_FAILURE;
    }
    if (!run->line->options[OPTION_JSON])
        return;
    char *output = output_for_people(run, file);
    json_open(NULL, '{');
    json_path("input", file->path);
    json_path("output", output);
    json_text("status", OUTCOME_NAMES[result]);
    if (words)
        json_text(result == FAILED ? "error" : "plan", words);
    if (sink) {
        json_list("warnings", sink, tl_sink_warning_at);
        json_list("lost", sink, tl_sink_loss_at);
        json_skews(sink);
    }
    json_close();
    free(output);
}

void record_errno(session *run, const input *file, const char *name, int error) {
    char *cause = format_text("%s: %s", name, strerror(error)), *line = printable(cause);
    record(run, file, FAILED, line, NULL);
    free(cause);
    free(line);
}

void record_failure(session *run, const input *file, tl_status status, const char *message) {
    record(run, file, FAILED, message, NULL);
    if (!run->inputs.is_batch)
        run->exit_status = exit_status_of(status);
}

void record_guarded(session *run, const input *file) {
    char *output = name_output(&run->names, file, file->guarded_page);
    char *cause = format_text("%s: it exists beside the inputs, and may be an original: replace it "
                              "with --overwrite, or leave it with --skip-existing",
                              output);
    char *line = printable(cause);
    record(run, file, FAILED, line, NULL);
    free(line);
    free(cause);
    free(output);
}

void report_passed_over(session *run) {
    enum { MOST_NAMED = 20 };
    const bool as_json = run->line->options[OPTION_JSON];
    size_t count = 0;
    if (as_json)
        json_open("warnings", '[');
    for (size_t i = 0; i < run->inputs.count; i++) {
        const input *file = &run->inputs.items[i];
        if (!file->cause || file->is_in_other_shard)
            continue;
        char *words = format_text(file->fate == IS_AN_OUTPUT
                                      ? "%s: it is the output of %s, so it is not an input"
                                      : "%s: it is the same file as %s, which is done once",
                                  file->path, file->cause->path);
        if (count++ < MOST_NAMED)
            report_warning(NULL, words);
        if (as_json)
            json_text(NULL, words);
        free(words);
    }
    if (as_json)
        json_close();
    if (count > MOST_NAMED)
        report("warning: and %zu more like those", count - MOST_NAMED);
    run->inputs.ignored += count;
}

void print_summary(const session *run) {
    const double seconds = seconds_since_start(&run->bar);
    const size_t *counts = run->outcomes;
    if (run->line->options[OPTION_JSON]) {
        json_close();
        for (outcome result = WRITTEN; result < PLANNED; result++)
            json_count(OUTCOME_NAMES[result], counts[result]);
        json_count("ignored", run->inputs.ignored);
        json_count("replaced", run->replaced);
        json_number("seconds", seconds);
        json_flag("interrupted", is_interrupted());
        json_close();
    }
    char replaced[48] = "";
    if (run->replaced)
        snprintf(replaced, sizeof replaced, ", %llu replaced", (unsigned long long)run->replaced);
    if (run->inputs.is_batch && !run->line->options[OPTION_EXPLAIN])
        fprintf(stderr,
                "%s%zu written, %zu skipped, %zu failed, %zu ignored%s in %.2f s (%.1f files/s)\n",
                is_interrupted() ? "interrupted: " : "", counts[WRITTEN], counts[SKIPPED],
                counts[FAILED], run->inputs.ignored, replaced, seconds,
                (double)counts[WRITTEN] / seconds);
    else if (is_interrupted())
        report("interrupted");
}
