/* trilobe bench */
#include "handles.h"
#include "json.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>

static void print_json(const tl_bench_result *result) {
    json_open(NULL, '{');
    json_text("device", result->device);
    json_number("best_seconds", result->best_seconds);
    json_number("median_seconds", result->median_seconds);
    json_number("copy_seconds", result->copy_seconds);
    json_count("bytes", result->bytes);
    json_count("repeats", result->repeats);
    json_close();
}

static void print_time(const char *label, double seconds, uint64_t bytes) {
    const bool is_short = seconds < 1e-3;
    printf("%-7s %10.3f %s %9.1f GB/s\n", label, seconds * (is_short ? 1e6 : 1e3),
           is_short ? "us" : "ms", seconds > 0 ? (double)bytes / seconds * 1e-9 : 0);
}

static void print_text(const tl_bench_result *result) {
    printf("%s, %" PRIu32 " repeats, %" PRIu64 " bytes read and written\n", result->device,
           result->repeats, result->bytes);
    print_time("best", result->best_seconds, result->bytes);
    print_time("median", result->median_seconds, result->bytes);
    print_time("copy", result->copy_seconds, result->bytes);
}

int bench_steps(const command_line *line) {
    tl_context *context;
    TRY(open_context(line, &context));
    tl_image *image;
    tl_bench_result result = {.struct_size = sizeof result};
    int status = read_image(line, context, line->files.items[0], &image);
    if (status == 0) {
        const tl_status timed = tl_bench(context, line->pipeline, image, &result);
        if (timed != TL_OK)
            report_lines(tl_error_message());
        status = exit_status_of(timed);
    }
    if (status == 0)
        (line->options[OPTION_JSON] ? print_json : print_text)(&result);
    tl_image_free(image);
    tl_context_free(context);
    return status;
}
