#include "report.h"

#include "system.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char CLEAR_LINE[] = "\r\033[K";

static bool has_status_line; /* under the lock of stderr */

void report_lines(const char *message) {
    lock_standard_error();
    fprintf(stderr, "%strilobe: %s\n", has_status_line ? CLEAR_LINE : "", message);
    has_status_line = false;
    unlock_standard_error();
}

void report(const char *format, ...) {
    char message[16384];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char *line = printable(message);
    report_lines(line);
    free(line);
}

int exit_status_of(tl_status status) {
    return status == TL_OK ? EXIT_SUCCESS : status == TL_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}

int check(tl_status status) {
    if (status != TL_OK)
        report("%s", tl_error_message());
    return exit_status_of(status);
}

void report_warning(void *user, const char *message) {
    (void)user;
    report("warning: %s", message);
}

void show_status_line(const char *line) {
    lock_standard_error();
    if (line || has_status_line)
        fprintf(stderr, "%s%s", CLEAR_LINE, line ? line : "");
    has_status_line = line != NULL;
    unlock_standard_error();
}
