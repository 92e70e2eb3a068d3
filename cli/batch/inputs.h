/* The files that a run reads: those named, those listed and those found in folders. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "options.h"
#include "system.h"

typedef enum input_fate {
    TO_DO,
    OUTPUT_EXISTS,
    OUTPUT_IS_GUARDED, /* it exists beside the inputs, so it may be an original */
    IS_AN_OUTPUT,      /* of another input */
    IS_ANOTHER_NAME    /* of a file that is done in place */
} input_fate;

typedef struct input {
    char *path;
    const char *relative; /* the end of `path`: below the walked folder, else the last part */
    file_identity identity;
    int error; /* errno, if it is already known that it cannot be read */
    input_fate fate;
    bool is_in_other_shard, is_in_place;
    int64_t guarded_page;
    const struct input *cause; /* whose output or other name it is */
    struct input *next_name;   /* of the same file, if that is done in place */
} input;

typedef struct input_list {
    input *items;
    size_t count;
    size_t ignored; /* by the walks */
    bool is_batch;  /* whatever `count` is: there was a folder, a list or several names */
    tl_context *headers;
} input_list;

/* A walk keeps out of `output_folder`, which may be NULL. Returns the exit status. Free the list
 * after a failure too. */
int gather_inputs(const command_line *line, const char *output_folder, input_list *inputs);
void free_inputs(input_list *inputs);

/* What a file's header says: its format's name (NULL if it is no image) and its pages, counting
 * the slices of an array. */
typedef struct header {
    const char *file_format;
    int64_t pages, slices;
} header;
header read_header(const command_line *line, const input_list *inputs, const char *path);

/* Whether it can be opened, and again. */
bool is_on_disk(const input *file);
int compare_identities(const void *a, const void *b);

/* For free(). */
char *folder_of(const char *path);
/* What follows the last part's last dot, or the path's end; a leading dot starts no extension. */
const char *extension_of(const char *path);
/* The file format with that name or extension, or NULL. */
const tl_file_format_info *find_file_format(const char *name);

#endif
