#include "hints.h"
#include "options.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 80, HELP_COLUMN = 28 };

const char EXAMPLES[] =
    "  trilobe photo.jpg -o big.png --resize 1920x1080\n"
    "  trilobe scan.tif -o page.png --rotate -1.5,edge=clamp --threshold sauvola\n"
    "  trilobe photos/ -o 'thumbs/{name}.webp' --thumbnail 512x512\n"
    "  trilobe in.bmp -o edges.bmp --gray=average --convolve highpass5 --device opencl\n"
    "  trilobe - -o - --format png --flip horizontal <in.jpg >out.png\n";

/* Prints the words from `column` on, in lines that start at `indent`. */
static void print_wrapped(const char *words, int column, int indent) {
    for (bool is_first = true; *words; is_first = false) {
        const int length = (int)strcspn(words, " ");
        if (!is_first && column + 1 + length > WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
        } else if (!is_first) {
            column += printf(" ");
        }
        column += printf("%.*s", length, words);
        words += length + strspn(words + length, " ");
    }
    putchar('\n');
}

/* Frees `term`. */
static void print_entry(char *term, const char *help) {
    const int column = printf("  %s", term);
    if (column + 2 > HELP_COLUMN)
        printf("\n%*s", HELP_COLUMN, "");
    else
        printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(help, HELP_COLUMN, HELP_COLUMN);
    free(term);
}

static char *step_syntax(const tl_step_info *step) {
    if (!step->value)
        return format_text("--%s", step->name);
    return format_text(step->value_is_optional ? "--%s[=%s]" : "--%s %s", step->name, step->value);
}

static void print_option(const option *entry) {
    const char letter[] = {'-', entry->letter, ',', ' ', '\0'};
    print_entry(format_text("%s--%s%s%s", entry->letter ? letter : "", entry->name,
                            entry->value ? " " : "", entry->value ? entry->value : ""),
                entry->help);
}

static void print_options(subcommand_id id) {
    const char *heading = NULL;
    for (int which = 0; which < OPTION_COUNT; which++) {
        heading = OPTIONS[which].heading ? OPTIONS[which].heading : heading;
        if (!takes_option(id, (option_id)which))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        print_option(&OPTIONS[which]);
    }
}

static void print_overview(void) {
    printf("Trilobe resizes, rotates, filters and thresholds images.\n\n"
           "Usage: trilobe %s [OPTION...]\n\nExamples:\n%s\n"
           "Steps run in the order written. A value may go on with ,key=value pairs, which\n"
           "'trilobe --help STEP' lists:\n",
           SUBCOMMANDS[RUN].arguments, EXAMPLES);
    for (size_t index = 0; tl_step_at(index); index++)
        print_entry(step_syntax(tl_step_at(index)), tl_step_at(index)->help);
    print_options(RUN);
    printf("\nSubcommands, each with --json and --help:\n");
    for (int id = RUN + 1; id < SUBCOMMAND_COUNT; id++)
        print_entry(format_text("%s %s", SUBCOMMANDS[id].name, SUBCOMMANDS[id].arguments),
                    SUBCOMMANDS[id].help);
    printf("\nExit status: 0 for success, 1 if a file or device failed, 2 for wrong usage.\n");
}

static void print_subcommand(subcommand_id id) {
    printf("Usage: trilobe %s %s\n\n", SUBCOMMANDS[id].name, SUBCOMMANDS[id].arguments);
    print_wrapped(SUBCOMMANDS[id].help, 0, 0);
    print_options(id);
}

static void print_step(size_t index) {
    const tl_step_info *step = tl_step_at(index);
    char *syntax = step_syntax(step);
    printf("Usage: %s%s\n\n", syntax, step->key_count ? "[,key=value...]" : "");
    free(syntax);
    print_wrapped(step->help, 0, 0);
    if (step->key_count)
        printf("\nKeys:\n");
    for (size_t i = 0; tl_step_key_at(index, i); i++) {
        const tl_key_info *key = tl_step_key_at(index, i);
        char *help = key->fallback ? format_text("%s Default: %s.", key->help, key->fallback)
                                   : format_text("%s", key->help);
        print_entry(format_text("%s=%s", key->name, key->values), help);
        free(help);
    }
    if (!step->example)
        return;
    const char *quote = strpbrk(step->example, " ;$#*|<>()") ? "'" : "";
    printf("\nExample:\n  trilobe in.png -o out.%s --%s%c%s%s%s\n",
           same_name(step->name, "normalize") ? "npy" : "png", step->name,
           step->value_is_optional ? '=' : ' ', quote, step->example, quote);
}

int show_help(const command_line *line) {
    const char *topic = line->options[OPTION_HELP];
    if (!*topic && line->subcommand == RUN)
        print_overview();
    else if (!*topic)
        print_subcommand(line->subcommand);
    else if (find_step(topic) >= 0)
        print_step((size_t)find_step(topic));
    else if (find_subcommand(topic) >= 0)
        print_subcommand((subcommand_id)find_subcommand(topic));
    else if (find_option(topic) >= 0)
        print_option(&OPTIONS[find_option(topic)]);
    else if (nearest_flag(topic))
        return WRONG_USAGE("--help: there is no step '%s'; did you mean %s?", topic,
                           nearest_flag(topic));
    else
        return WRONG_USAGE("--help: there is no step '%s'; 'trilobe --help' lists them", topic);
    return EXIT_SUCCESS;
}
