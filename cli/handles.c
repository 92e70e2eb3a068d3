#include "handles.h"

#include "report.h"
#include "system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024 };

static int read_count(const command_line *line, option_id id, uint64_t most, uint64_t *count) {
    const char *value = line->options[id], *cursor = value;
    if (value && (!scan_count(&cursor, count) || *cursor || *count < 1 || *count > most))
        return WRONG_USAGE("--%s: '%s' is not a whole number from 1 to %" PRIu64, OPTIONS[id].name,
                           value, most);
    return 0;
}

static int create_context(const command_line *line, tl_context_options options,
                          tl_context **context) {
    *context = NULL;
    options.struct_size = sizeof options;
    TRY(read_count(line, OPTION_THREADS, MAX_THREADS, &options.threads));
    TRY(read_count(line, OPTION_MAX_PIXELS, UINT64_MAX, &options.max_pixels));
    return check(tl_context_create(&options, context));
}

int open_context(const command_line *line, tl_context **context) {
    const bool has_device = takes_option(line->subcommand, OPTION_DEVICE);
    const tl_context_options options = {
        .flags = line->options[OPTION_NO_FUSE] ? TL_CONTEXT_NO_FUSE : 0,
        .device = has_device ? line->options[OPTION_DEVICE] : "cpu"};
    return create_context(line, options, context);
}

int open_header_context(const command_line *line, tl_context **context) {
    const tl_context_options options = {.threads = 1, .max_pixels = UINT64_MAX, .device = "cpu"};
    return create_context(line, options, context);
}

static const char *value_of(const command_line *line, int id) {
    return line->options[id] && OPTIONS[id].flag_value ? OPTIONS[id].flag_value : line->options[id];
}

tl_status open_source(const command_line *line, const char *path, tl_source **source) {
    const bool is_stream = is_standard_stream(path);
    tl_status status = is_stream ? tl_source_from_callback(read_standard_input, NULL, source)
                                 : tl_source_from_path(path, source);
    char *name = printable(is_stream ? "standard input" : path);
    if (status == TL_OK)
        status = tl_source_set(*source, "name", name);
    free(name);
    for (int id = 0; id < OPTION_COUNT && status == TL_OK; id++)
        if (OPTIONS[id].source_key && line->options[id])
            status = tl_source_set(*source, OPTIONS[id].source_key, value_of(line, id));
    return status;
}

tl_status open_sink(const command_line *line, const char *path, tl_sink **sink) {
    const bool is_stream = is_standard_stream(path);
    tl_status status = is_stream ? tl_sink_to_callback(write_standard_output, NULL, sink)
                                 : tl_sink_to_path(path, sink);
    char *name = printable(is_stream ? "standard output" : path);
    if (status == TL_OK)
        status = tl_sink_set(*sink, "name", name);
    free(name);
    for (int id = 0; id < OPTION_COUNT && status == TL_OK; id++)
        if (OPTIONS[id].sink_key && line->options[id])
            status = tl_sink_set(*sink, OPTIONS[id].sink_key, value_of(line, id));
    return status;
}

int check_file_options(const command_line *line) {
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    int status = check(open_source(line, "-", &source));
    if (status == 0)
        status = check(open_sink(line, "-", &sink));
    tl_source_free(source);
    tl_sink_free(sink);
    return status;
}

int read_image(const command_line *line, tl_context *context, const char *path, tl_image **image) {
    const tl_run_options options = {.struct_size = sizeof options, .warning = report_warning};
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    *image = NULL;
    tl_status status = open_source(line, path, &source);
    if (status == TL_OK)
        status = tl_sink_to_new_image(TL_MEMORY_HOST, &sink);
    if (status == TL_OK)
        status = tl_sink_set(sink, "name", path);
    if (status == TL_OK)
        status = tl_run(context, NULL, source, sink, &options);
    if (status == TL_OK)
        status = tl_sink_take_image(sink, image);
    const int exit_status = check(status);
    tl_source_free(source);
    tl_sink_free(sink);
    return exit_status;
}

format_name name_format(tl_format format) {
    format_name name;
    char bands[8] = "";
    if (TL_FORMAT_BANDS(format))
        snprintf(bands, sizeof bands, "+%" PRIu32, TL_FORMAT_BANDS(format));
    snprintf(name.text, sizeof name.text, "%s%s:%s",
             tl_order_name(TL_FORMAT_ORDER(TL_FORMAT_PICTURE(format))), bands,
             tl_type_name(TL_FORMAT_TYPE(format)));
    return name;
}
