/* What the command says on standard error: messages, and a status line that they push aside. Any
 * thread may call these. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "text.h"

#include <trilobe/trilobe.h>

enum { EXIT_USAGE = 2 };

/* One line, whatever its arguments hold. */
void report(const char *format, ...) PRINTF(1);
/* Reports, and gives EXIT_USAGE. */
#define WRONG_USAGE(...) (report(__VA_ARGS__), EXIT_USAGE)

/* A message of the library, whose own line breaks are kept: it may hold a compiler's log. */
void report_lines(const char *message);
int exit_status_of(tl_status status);
/* Reports the library's last failure, if `status` is one, and gives the exit status for it. */
int check(tl_status status);
/* For tl_run_options.warning. */
void report_warning(void *user, const char *message);

/* Replaces the status line; NULL removes it. */
void show_status_line(const char *line);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const int exit_status_ = (call);                                                           \
        if (exit_status_ != 0)                                                                     \
            return exit_status_;                                                                   \
    } while (0)

#endif
