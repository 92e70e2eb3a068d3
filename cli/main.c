#include "interrupt.h"
#include "parse.h"
#include "report.h"
#include "system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int carry_out(const command_line *line) {
    if (line->options[OPTION_HELP])
        return show_help(line);
    if (!line->options[OPTION_VERSION])
        return SUBCOMMANDS[line->subcommand].run(line);
    printf("trilobe %s\n", tl_version());
    return EXIT_SUCCESS;
}

int main(int count, char **arguments) {
    command_line line;
    int status = parse_command_line(start_program(count, arguments), &line);
    if (status == EXIT_SUCCESS)
        status = carry_out(&line);
    /* To cmp, and so to "compare", 1 means that the files differ. */
    const int trouble = line.subcommand == COMPARE ? EXIT_USAGE : EXIT_FAILURE;
    free_command_line(&line);
    errno = EIO;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report("standard output: %s", strerror(errno));
        status = trouble;
    }
    die_if_interrupted();
    return status;
}
