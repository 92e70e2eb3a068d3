#include "batch/outputs.h"

#include "handles.h"
#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef enum field { NAME, EXTENSION, PAGE, NO_FIELD } field;

static const char *const FIELDS[] = {"{name}", "{ext}", "{page}"};

static field field_at(const char *pattern) {
    field found = NAME;
    while (found < NO_FIELD && strncasecmp(pattern, FIELDS[found], strlen(FIELDS[found])) != 0)
        found++;
    return found;
}

/* The next piece of a pattern: a field, or plain text. "{{name}}" is the plain text "{name}". */
typedef struct piece {
    field kind;
    const char *start;
    size_t length;
} piece;

static piece next_piece(const char **pattern) {
    const char *start = *pattern;
    const field kind = field_at(start), inner = *start == '{' ? field_at(start + 1) : NO_FIELD;
    if (inner != NO_FIELD && start[1 + strlen(FIELDS[inner])] == '}') {
        *pattern += strlen(FIELDS[inner]) + 2;
        return (piece){NO_FIELD, start + 1, strlen(FIELDS[inner])};
    }
    const size_t length = kind != NO_FIELD ? strlen(FIELDS[kind]) : 1 + strcspn(start + 1, "{");
    *pattern += length;
    return (piece){kind, start, length};
}

/* Appends plain text, doubling the braces of what would be read as a field from `first` on. */
static void append_escaped(text *to, const char *words, field first) {
    while (*words) {
        const field kind = field_at(words);
        const bool is_escaped = kind != NO_FIELD && kind >= first &&
                                (first == NAME || starts_with(words, FIELDS[kind]));
        const size_t length = is_escaped ? strlen(FIELDS[kind]) : 1;
        append(to, is_escaped ? "{" : "");
        append_bytes(to, words, length);
        append(to, is_escaped ? "}" : "");
        words += length;
    }
}

char *name_output(const output_names *names, const input *file, int64_t page) {
    const char *extension = extension_of(file->relative);
    text path = {0}, plain = {0};
    append(&path, "");
    append(&plain, "");
    for (const char *pattern = names->pattern;;) {
        const bool is_end = !*pattern;
        const piece next = is_end ? (piece){PAGE, NULL, 0} : next_piece(&pattern);
        if (next.kind == NO_FIELD) {
            append_bytes(&plain, next.start, next.length);
        } else if (next.kind == NAME) {
            append_bytes(&plain, file->relative,
                         (size_t)(extension - file->relative) - (*extension != '\0'));
        } else if (next.kind == EXTENSION) {
            plain.length -= !*extension && plain.length > 0 && plain.data[plain.length - 1] == '.';
            append(&plain, extension);
        } else {
            char number[24];
            snprintf(number, sizeof number, "%" PRId64, page);
            append_escaped(&path, plain.data, page == EVERY_PAGE ? PAGE : NO_FIELD);
            plain.data[plain.length = 0] = '\0';
            if (is_end)
                break;
            append(&path, page == EVERY_PAGE ? FIELDS[PAGE] : number);
        }
    }
    free(plain.data);
    return path.data;
}

static void find_fields(output_names *names) {
    text folder = {0};
    append(&folder, "");
    for (const char *pattern = names->pattern; *pattern;) {
        const piece next = next_piece(&pattern);
        names->has_name |= next.kind == NAME;
        names->has_extension |= next.kind == EXTENSION;
        names->has_page |= next.kind == PAGE;
        if (!names->has_name && !names->has_extension && !names->has_page)
            append_bytes(&folder, next.start, next.length);
    }
    names->folder = folder_of(folder.data);
    free(folder.data);
}

/* A folder stands for FOLDER/{name}.{ext}, or with --format for that format's extension. */
static char *pattern_in_folder(const command_line *line, const char *folder) {
    const char *format = line->options[OPTION_FORMAT];
    const tl_file_format_info *info = format ? find_file_format(format) : NULL;
    text pattern = {0};
    append_escaped(&pattern, folder, NAME);
    append(&pattern, folder[strlen(folder) - 1] == '/' ? "{name}." : "/{name}.");
    if (!info)
        append(&pattern, FIELDS[EXTENSION]);
    else if (same_name(format, info->name))
        append_bytes(&pattern, info->extensions, strcspn(info->extensions, " "));
    else
        append(&pattern, format);
    return pattern.data;
}

static int check_standard_output(const command_line *line) {
    if (!line->options[OPTION_FORMAT])
        return WRONG_USAGE("-o -: standard output has no extension; add --format, such as "
                           "--format png");
    if (line->options[OPTION_EXPLAIN])
        return 0;
    if (line->options[OPTION_JSON])
        return WRONG_USAGE("--json and -o - would both write to standard output");
    if (is_terminal(stdout))
        return WRONG_USAGE("-o -: standard output is a terminal; send it to a file or a pipe");
    return 0;
}

int read_output_names(const command_line *line, output_names *names) {
    *names = (output_names){0};
    if (!line->options[OPTION_OUTPUT])
        return 0;
    file_facts facts;
    char *output = plain_path(line->options[OPTION_OUTPUT]);
    const bool is_stream = is_standard_stream(output);
    const bool is_folder = output[strlen(output) - 1] == '/' ||
                           (!is_stream && find_facts(output, &facts) == 0 && facts.is_folder);
    names->pattern = is_folder ? pattern_in_folder(line, output) : format_text("%s", output);
    free(output);
    find_fields(names);
    return is_stream ? check_standard_output(line) : 0;
}

void take_output_for_folder(const command_line *line, output_names *names) {
    const char *output = names->pattern;
    if (!output || is_standard_stream(output) || strchr(output, '{') || *extension_of(output) ||
        exists(output))
        return;
    char *pattern = pattern_in_folder(line, output);
    free_output_names(names);
    *names = (output_names){.pattern = pattern};
    find_fields(names);
}

void free_output_names(output_names *names) {
    free(names->pattern);
    free(names->folder);
}

void find_output_pages(const command_line *line, const output_names *names,
                       const input_list *inputs, const input *file, int64_t *first, int64_t *end) {
    const char *page = line->options[OPTION_PAGE];
    *first = page ? strtoll(page, NULL, 10) : 0;
    *end = *first + 1;
    if (names->has_page && is_on_disk(file)) {
        const header found = read_header(line, inputs, file->path);
        *end = *first + found.slices * (!page || same_name(page, "all") ? found.pages : 1);
    }
}

int make_folders_for(const char *path) {
    char *folder = format_text("%s", path), *slash = strrchr(folder, '/');
    int error = 0;
    if (slash && slash != folder) {
        *slash = '\0';
        if (!exists(folder) && (error = make_folders_for(folder)) == 0)
            error = make_folder(folder);
    }
    free(folder);
    return error == EEXIST ? 0 : error;
}
