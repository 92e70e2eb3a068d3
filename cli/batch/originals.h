/* Keeps a run from replacing its originals, or doing one twice. */
#ifndef CLI_ORIGINALS_H
#define CLI_ORIGINALS_H

#include "batch/outputs.h"

/* Sets each input's fate by what exists already. Returns the exit status. */
int guard_originals(const command_line *line, const output_names *names, input_list *inputs);

/* After a file was replaced in place, makes another of its names lead to the new one: a hard link
 * would not. Returns errno or 0. */
int link_again(const input *file, const input *other_name);

#endif
