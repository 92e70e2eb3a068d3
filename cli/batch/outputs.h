/* The names that a run writes, and the checks on them that come before any work. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "batch/inputs.h"

typedef struct output_names {
    char *pattern; /* with {name}, {ext} and {page}; NULL if there is no -o */
    char *folder;  /* the part of it that every output shares */
    bool has_name, has_extension, has_page;
} output_names;

/* Functions that return an int give the exit status. Free the names after a failure too. */
int read_output_names(const command_line *line, output_names *names);
/* For a batch: a new name without an extension can only mean a folder. */
void take_output_for_folder(const command_line *line, output_names *names);
void free_output_names(output_names *names);

enum { EVERY_PAGE = -1 };
/* The output of that page, or for EVERY_PAGE the path as a sink takes it; for free(). */
char *name_output(const output_names *names, const input *file, int64_t page);
/* The input's outputs have the page numbers from *first to before *end. */
void find_output_pages(const command_line *line, const output_names *names,
                       const input_list *inputs, const input *file, int64_t *first, int64_t *end);

/* Refuses outputs that clash with each other, and sets each input's fate. */
int check_outputs(const command_line *line, const output_names *names, input_list *inputs);

/* Makes the folders above a file, and returns errno or 0. */
int make_folders_for(const char *path);

#endif
