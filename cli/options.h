/* The tables of subcommands and options, from which both the parser and the help are made. Steps
 * come from the library's table. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "text.h"

#include <trilobe/trilobe.h>

typedef enum subcommand_id {
    RUN, /* no subcommand */
    DEVICES,
    FORMATS,
    INFO,
    COMPARE,
    BENCH,
    SUBCOMMAND_COUNT
} subcommand_id;

typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_FORMAT,
    OPTION_QUALITY,
    OPTION_PROGRESSIVE,
    OPTION_LOSSLESS,
    OPTION_METADATA,
    OPTION_DPI,
    OPTION_IN_PLACE,
    OPTION_ALLOW_LOSS,
    OPTION_OVERWRITE,
    OPTION_DIFF,
    OPTION_PAGE,
    OPTION_NO_AUTO_ORIENT,
    OPTION_RAW,
    OPTION_YUV,
    OPTION_LAYOUT,
    OPTION_ORDER,
    OPTION_PALETTE,
    OPTION_MAX_PIXELS,
    OPTION_FILES_FROM,
    OPTION_SKIP_EXISTING,
    OPTION_SHARD,
    OPTION_DEVICE,
    OPTION_THREADS,
    OPTION_DECODE,
    OPTION_NO_FUSE,
    OPTION_EXPLAIN,
    OPTION_TIMINGS,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} option_id;

typedef struct command_line {
    subcommand_id subcommand;
    const char *options[OPTION_COUNT]; /* the value, "" for a flag, or NULL if it is not given */
    name_list files;
    tl_pipeline *pipeline;
} command_line;

typedef struct subcommand {
    const char *name, *arguments, *help;
    size_t fewest_files, most_files;
    bool takes_steps;
    int (*run)(const command_line *line);
} subcommand;

typedef struct option {
    const char *heading; /* in the help, of this option and those after it */
    const char *name;
    char letter;
    const char *value; /* its syntax, or NULL for a flag */
    const char *help;
    unsigned subcommands; /* a bit for each that takes it */
    /* The key that it sets on every source or sink; a flag sets it to `flag_value`. */
    const char *source_key, *sink_key, *flag_value;
} option;

extern const subcommand SUBCOMMANDS[SUBCOMMAND_COUNT];
extern const option OPTIONS[OPTION_COUNT];
extern const char EXAMPLES[]; /* command lines, for the help and the manual page */

/* Each of these takes a name in any case, without dashes, and gives -1 if there is none. */
int find_subcommand(const char *name);
int find_option(const char *name);
int find_step(const char *name);

static inline bool takes_option(subcommand_id id, option_id which) {
    return OPTIONS[which].subcommands >> id & 1;
}

/* Each returns the exit status. */
int run_files(const command_line *line);
int show_devices(const command_line *line);
int show_formats(const command_line *line);
int show_info(const command_line *line);
int compare_files(const command_line *line);
int bench_steps(const command_line *line);
int show_help(const command_line *line);

#endif
