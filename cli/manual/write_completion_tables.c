/* Prints the tables that completion.bash works from. */
#include "options.h"

#include <stdio.h>
#include <string.h>

/* Of a syntax such as "T | N% | otsu" or "cpu|cuda[:N]", the words that stand for themselves. */
static void print_choices(const char *syntax) {
    while (*syntax) {
        syntax += strspn(syntax, " |");
        const size_t length = strspn(syntax, "abcdefghijklmnopqrstuvwxyz0123456789");
        if (length && strchr(" |[", syntax[length]))
            printf(" %.*s", (int)length, syntax);
        syntax += strcspn(syntax, "|");
    }
}

static void print_flags(void) {
    puts("declare -gA _trilobe_flags=(");
    for (int id = 0; id < SUBCOMMAND_COUNT; id++) {
        printf("    [%s]='", id == RUN ? "-" : SUBCOMMANDS[id].name);
        for (size_t step = 0; SUBCOMMANDS[id].takes_steps && tl_step_at(step); step++)
            printf(" --%s", tl_step_at(step)->name);
        for (int which = 0; which < OPTION_COUNT; which++) {
            if (!takes_option((subcommand_id)id, (option_id)which))
                continue;
            printf(" --%s", OPTIONS[which].name);
            if (OPTIONS[which].letter)
                printf(" -%c", OPTIONS[which].letter);
        }
        puts("'");
    }
    puts(")");
}

static void print_values_of(const char *flag, const char *joint, const char *key,
                            const char *syntax) {
    printf("    [--%s%s%s]='", flag, joint, key);
    print_choices(syntax);
    for (size_t i = 0; strcmp(flag, "format") == 0 && tl_file_format_at(i); i++)
        if (tl_file_format_at(i)->can_write)
            printf(" %s", tl_file_format_at(i)->name);
    puts("'");
}

static void print_values(void) {
    puts("declare -gA _trilobe_values=(");
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_COUNT; entry++)
        if (entry->value)
            print_values_of(entry->name, "", "", entry->value);
    for (size_t index = 0; tl_step_at(index); index++) {
        const tl_step_info *step = tl_step_at(index);
        if (step->value)
            print_values_of(step->name, step->value_is_optional ? "=" : "", "", step->value);
        printf("    [--%s,]='", step->name);
        for (size_t i = 0; i < step->key_count; i++)
            printf(" %s=", tl_step_key_at(index, i)->name);
        puts("'");
        for (size_t i = 0; i < step->key_count; i++)
            print_values_of(step->name, ",", tl_step_key_at(index, i)->name,
                            tl_step_key_at(index, i)->values);
    }
    puts(")");
}

int main(void) {
    puts("# Completion of trilobe for bash.");
    print_flags();
    print_values();
    return fflush(stdout) != 0;
}
