/* Prints trilobe(1). */
#include "options.h"

#include <stdio.h>
#include <string.h>

static void print_escaped(const char *words) {
    for (; *words; words++)
        switch (*words) {
        case '-': fputs("\\-", stdout); break;
        case '\\': fputs("\\e", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        case '|': fputs("|\\:", stdout); break; /* a line may break here */
        default: putchar(*words);
        }
}

/* One line of an entry's heading: a bold name, then its value. */
static void print_term(const char *dashes, const char *name, const char *before, const char *value,
                       const char *after) {
    fputs(".TP\n\\fB", stdout);
    print_escaped(dashes);
    print_escaped(name);
    printf("\\fR%s\\fI", before);
    print_escaped(value ? value : "");
    printf("\\fR%s\n", after);
}

static void print_sentence(const char *opening, const char *words) {
    printf("\\&%s", opening);
    print_escaped(words);
    puts(words[strlen(words) - 1] == '.' ? "" : ".");
}

static void print_synopsis(void) {
    puts(".SH SYNOPSIS\n.nf");
    for (int id = 0; id < SUBCOMMAND_COUNT; id++) {
        printf("\\fBtrilobe%s%s\\fR ", id == RUN ? "" : " ", id == RUN ? "" : SUBCOMMANDS[id].name);
        print_escaped(SUBCOMMANDS[id].arguments);
        puts(*SUBCOMMANDS[id].arguments ? " [OPTION...]" : "[OPTION...]");
    }
    puts(".fi");
}

static void print_step(size_t index) {
    const tl_step_info *step = tl_step_at(index);
    print_term("--", step->name, step->value_is_optional ? "[=" : " ", step->value,
               step->value_is_optional ? "]" : "");
    print_sentence("", step->help);
    if (step->example)
        print_sentence("Example: ", step->example);
    puts(".RS");
    for (size_t i = 0; i < step->key_count; i++) {
        const tl_key_info *key = tl_step_key_at(index, i);
        print_term("", key->name, "=", key->values, "");
        print_sentence("", key->help);
        if (key->fallback)
            print_sentence("Default: ", key->fallback);
    }
    puts(".RE");
}

static void print_options(void) {
    puts(".SH OPTIONS");
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_COUNT; entry++) {
        const char both[] = {'-', entry->letter, ',', ' ', '-', '-', '\0'};
        if (entry->heading)
            printf(".SS %s\n", entry->heading);
        print_term(entry->letter ? both : "--", entry->name, " ", entry->value, "");
        print_sentence("", entry->help);
    }
}

int main(void) {
    printf(".TH TRILOBE 1 \"\" \"Trilobe %s\"\n.ad l\n.nh\n.SH NAME\n"
           "trilobe \\- resize, rotate, filter and threshold images\n",
           tl_version());
    print_synopsis();
    puts(".SH DESCRIPTION\n"
         "Trilobe reads each input, runs the steps in the order written, and writes the result.\n"
         "With no steps the file is only converted.\n"
         "The result is the same on the CPU, CUDA and OpenCL,\n"
         "and an output file appears whole or not at all.\n"
         "A file named \\- is standard input or output.\n"
         ".SH STEPS\n"
         "A step's value may go on with\n.BI , key = value\npairs.");
    for (size_t index = 0; tl_step_at(index); index++)
        print_step(index);
    print_options();
    puts(".SH SUBCOMMANDS");
    for (int id = RUN + 1; id < SUBCOMMAND_COUNT; id++) {
        print_term("", SUBCOMMANDS[id].name, " ", SUBCOMMANDS[id].arguments, "");
        print_sentence("", SUBCOMMANDS[id].help);
    }
    puts(".SH EXIT STATUS\n"
         "0 for success, 1 if a file or device failed, 2 for wrong usage.\n"
         ".SH ENVIRONMENT");
    print_term("", "TRILOBE_DEVICE", "", NULL, "");
    print_sentence("", "The default of --device");
    print_term("", "TRILOBE_CPU", "=", "c|avx2|avx512|neon", "");
    print_sentence("", "The newest instruction set to use");
    print_term("", "TRILOBE_CACHE_DIR", "", NULL, "");
    print_sentence("", "Where compiled GPU kernels are kept");
    print_sentence("Default: ", "$XDG_CACHE_HOME/trilobe, else ~/.cache/trilobe");
    puts(".SH EXAMPLES\n.nf");
    print_escaped(EXAMPLES);
    puts(".fi");
    return fflush(stdout) != 0;
}
