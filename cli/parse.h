/* Reads the arguments. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include "options.h"

/* `arguments` leaves out the program's name, and ends in NULL. Returns the exit status, having
 * reported what is wrong. Free the line after a failure too. */
int parse_command_line(char **arguments, command_line *line);
void free_command_line(command_line *line);

#endif
