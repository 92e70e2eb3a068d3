/* Guesses what a mistyped word was meant to be. */
#ifndef CLI_HINTS_H
#define CLI_HINTS_H

/* The name of the option or step, or of the subcommand, that is near `name`; else NULL. */
const char *nearest_flag(const char *name);
const char *nearest_subcommand(const char *name);

#endif
