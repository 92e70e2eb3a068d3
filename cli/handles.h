/* The library's handles, made as the command line says. A path of "-" is standard input or output.
 * Functions that return an int have reported their failure, and give the exit status. */
#ifndef CLI_HANDLES_H
#define CLI_HANDLES_H

#include "options.h"

#include <string.h>

static inline bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

int open_context(const command_line *line, tl_context **context);
/* For reading headers: it starts no GPU, and refuses no size unless --max-pixels is given. */
int open_header_context(const command_line *line, tl_context **context);

/* The caller frees the handle after a failure too. */
tl_status open_source(const command_line *line, const char *path, tl_source **source);
tl_status open_sink(const command_line *line, const char *path, tl_sink **sink);
/* Tries the values of the options that sources and sinks take. */
int check_file_options(const command_line *line);

/* A whole file's pixels, in host memory. */
int read_image(const command_line *line, tl_context *context, const char *path, tl_image **image);

/* The format's name as "ORDER:TYPE". */
typedef struct format_name {
    char text[32];
} format_name;
format_name name_format(tl_format format);

#endif
