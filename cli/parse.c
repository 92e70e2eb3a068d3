#include "parse.h"

#include "handles.h"
#include "hints.h"
#include "report.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* "--name", "--name=value" or "-o". */
typedef struct flag {
    char name[64];
    const char *value;
    int option, step;
} flag;

static bool is_flag(const char *argument) {
    return argument[0] == '-' && argument[1];
}

static flag read_flag(const char *argument) {
    flag found = {.option = -1, .step = -1};
    const bool is_long = starts_with(argument, "--");
    const char *name = argument + 1 + is_long, *equals = strchr(name, '=');
    snprintf(found.name, sizeof found.name, "%.*s", (int)strcspn(name, "="), name);
    found.value = equals ? equals + 1 : NULL;
    if (is_long) {
        found.option = find_option(found.name);
        found.step = find_step(found.name);
    }
    for (int id = 0; id < OPTION_COUNT && !is_long; id++)
        if (found.name[0] && found.name[0] == OPTIONS[id].letter && !found.name[1])
            found.option = id;
    return found;
}

static int refuse_unknown(const char *argument, const flag *found) {
    const char *near = nearest_flag(found->name);
    if (exists(argument))
        return WRONG_USAGE("%s: unknown option; for the file, write ./%s or put -- before it",
                           argument, argument);
    if (near)
        return WRONG_USAGE("%s: unknown option; did you mean --%s?", argument, near);
    return WRONG_USAGE("%s: unknown option; 'trilobe --help' lists the options and steps",
                       argument);
}

/* The next argument is the value, unless it is plainly another flag: "-1.5" is a value. */
static int take_value(char ***rest, flag *found, const char *name, const char *syntax) {
    if (!found->value && **rest && !starts_with(**rest, "--") &&
        !(is_flag(**rest) && read_flag(**rest).option >= 0))
        found->value = *(*rest)++;
    if (!found->value || !*found->value)
        return WRONG_USAGE("--%s needs a value: %s", name, syntax);
    return 0;
}

static int refuse_here(const command_line *line, const char *name) {
    if (line->subcommand == RUN)
        return WRONG_USAGE("--%s belongs to a subcommand; see 'trilobe --help'", name);
    const char *where = SUBCOMMANDS[line->subcommand].name;
    return WRONG_USAGE("'%s' does not take --%s; see 'trilobe %s --help'", where, name, where);
}

static int add_option(command_line *line, char ***rest, flag *found) {
    const option *entry = &OPTIONS[found->option];
    if (!takes_option(line->subcommand, (option_id)found->option))
        return refuse_here(line, entry->name);
    if (entry->value)
        TRY(take_value(rest, found, entry->name, entry->value));
    else if (found->value)
        return WRONG_USAGE("--%s takes no value", entry->name);
    /* Otherwise the last one counts, which for these would drop files in silence. */
    if (line->options[found->option] &&
        (found->option == OPTION_OUTPUT || found->option == OPTION_FILES_FROM))
        return WRONG_USAGE("--%s can be given only once", entry->name);
    line->options[found->option] = entry->value ? found->value : "";
    return 0;
}

/* Whether `word`, after a step whose value is optional, was meant as that value. */
static bool looks_like_value(const char *step, const char *word) {
    tl_pipeline *trial;
    if (!word || word[0] == '-' || exists(word) || tl_pipeline_create(&trial) != TL_OK)
        return false;
    const bool is_valid = tl_pipeline_add(trial, step, word) == TL_OK;
    tl_pipeline_free(trial);
    return is_valid;
}

static int add_step(command_line *line, char ***rest, flag *found) {
    const tl_step_info *step = tl_step_at((size_t)found->step);
    if (!SUBCOMMANDS[line->subcommand].takes_steps)
        return refuse_here(line, step->name);
    if (step->value && !step->value_is_optional)
        TRY(take_value(rest, found, step->name, step->value));
    else if (!found->value && step->value && looks_like_value(step->name, **rest))
        return WRONG_USAGE("--%s %s: an optional value needs '=': write --%s=%s", step->name,
                           **rest, step->name, **rest);
    return check(tl_pipeline_add(line->pipeline, step->name, found->value));
}

/* Help is given whatever else is wrong. Its topic follows it, or is the step just before it. */
static bool asks_for_help(char **arguments, command_line *line) {
    for (char **at = arguments; *at && strcmp(*at, "--") != 0; at++) {
        if (!is_flag(*at) || read_flag(*at).option != OPTION_HELP)
            continue;
        const char *topic = read_flag(*at).value;
        if (!topic && at[1] && (at == arguments || find_step(at[1] + strspn(at[1], "-")) >= 0))
            topic = at[1];
        if (!topic && at > arguments && is_flag(at[-1]) && read_flag(at[-1]).step >= 0)
            topic = tl_step_at((size_t)read_flag(at[-1]).step)->name;
        line->options[OPTION_HELP] = topic ? topic + strspn(topic, "-") : "";
        return true;
    }
    return false;
}

static int check_file_count(const command_line *line) {
    const subcommand *entry = &SUBCOMMANDS[line->subcommand];
    if (line->files.count >= entry->fewest_files && line->files.count <= entry->most_files)
        return 0;
    if (line->files.count > entry->most_files)
        return WRONG_USAGE("%s: one argument too many; usage: trilobe %s %s",
                           line->files.items[entry->most_files], entry->name, entry->arguments);
    return WRONG_USAGE("a file is missing; usage: trilobe %s %s", entry->name, entry->arguments);
}

int parse_command_line(char **arguments, command_line *line) {
    *line = (command_line){0};
    if (*arguments && find_subcommand(*arguments) >= 0)
        line->subcommand = (subcommand_id)find_subcommand(*arguments++);
    if (asks_for_help(arguments, line))
        return 0;
    TRY(check(tl_pipeline_create(&line->pipeline)));
    bool only_files = false;
    while (*arguments) {
        const char *argument = *arguments++;
        if (only_files || !is_flag(argument)) {
            expand_pattern(argument, add_name, &line->files);
        } else if (strcmp(argument, "--") == 0) {
            only_files = true;
        } else {
            flag found = read_flag(argument);
            TRY(found.option >= 0 ? add_option(line, &arguments, &found)
                : found.step >= 0 ? add_step(line, &arguments, &found)
                                  : refuse_unknown(argument, &found));
        }
    }
    if (line->options[OPTION_VERSION])
        return 0;
    TRY(check_file_count(line));
    return check_file_options(line);
}

void free_command_line(command_line *line) {
    tl_pipeline_free(line->pipeline);
    free_names(&line->files);
}
