#include "batch/inputs.h"

#include "batch/list_file.h"
#include "handles.h"
#include "report.h"

#include <search.h>
#include <stdlib.h>
#include <strings.h>

typedef struct walk {
    const command_line *line;
    input_list *inputs;
    file_identity output_folder;

    /* Of the folder that is being walked. Links are followed, and may lead to one folder in many
     * ways. They wait until the end, so that a folder goes by its own name if it has one here. */
    size_t root_length;
    void *entered; /* a tree of identities */
    name_list links;
} walk;

bool is_on_disk(const input *file) {
    return file->identity.inode && !is_standard_stream(file->path);
}

int compare_identities(const void *a, const void *b) {
    const file_identity *one = a, *other = b;
    if (one->inode != other->inode)
        return one->inode < other->inode ? -1 : 1;
    return (one->device > other->device) - (one->device < other->device);
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *folder_of(const char *path) {
    return format_text("%.*s.", (int)(last_part(path) - path), path);
}

const char *extension_of(const char *path) {
    const char *name = last_part(path), *dot = strrchr(name, '.');
    return dot && dot != name && dot[1] ? dot + 1 : name + strlen(name);
}

const tl_file_format_info *find_file_format(const char *name) {
    for (size_t index = 0; tl_file_format_at(index); index++) {
        const tl_file_format_info *format = tl_file_format_at(index);
        if (same_name(name, format->name))
            return format;
        for (const char *word = format->extensions; *word; word += strspn(word, " ")) {
            const size_t length = strcspn(word, " ");
            if (strncasecmp(word, name, length) == 0 && !name[length])
                return format;
            word += length;
        }
    }
    return NULL;
}

header read_header(const command_line *line, const input_list *inputs, const char *path) {
    header found = {NULL, 1, 1};
    tl_source *source = NULL;
    const tl_source_info *info;
    if (open_source(line, path, &source) == TL_OK &&
        tl_source_inspect(inputs->headers, source, &info) == TL_OK)
        found =
            (header){find_file_format(info->file_format)->name, info->pages, info->image->slices};
    tl_source_free(source);
    return found;
}

static void add_input(input_list *inputs, const char *path, size_t relative, file_identity identity,
                      int error) {
    inputs->items = grow(inputs->items, inputs->count, sizeof *inputs->items);
    char *copy = format_text("%s", path);
    inputs->items[inputs->count++] =
        (input){.path = copy, .relative = copy + relative, .identity = identity, .error = error};
}

/* A file that is named like an image is taken, so that a damaged one is reported. Of the others,
 * the content decides. Bare pixels have no content to tell them by. */
static bool is_image(const walk *search, const char *path, bool can_be_read) {
    const bool is_named_raw = same_name(extension_of(path), "raw");
    if (search->line->options[OPTION_RAW])
        return is_named_raw;
    if (!is_named_raw && find_file_format(extension_of(path)))
        return true;
    return can_be_read && read_header(search->line, search->inputs, path).file_format;
}

static bool enter_once(walk *search, file_identity identity) {
    if (tfind(&identity, &search->entered, compare_identities))
        return false;
    file_identity *kept = grow(NULL, 0, sizeof *kept);
    *kept = identity;
    return tsearch(kept, &search->entered, compare_identities) != NULL;
}

static void walk_folder(walk *search, const char *folder);

static void forget_entered(walk *search) {
    while (search->entered) {
        file_identity *root = *(file_identity **)search->entered;
        tdelete(root, &search->entered, compare_identities);
        free(root);
    }
}

static void visit(walk *search, const char *path, bool follows_link) {
    file_facts facts;
    const int error = find_facts(path, &facts);
    const bool is_folder =
        facts.is_folder && compare_identities(&search->output_folder, &facts.identity) != 0;
    if (is_folder && !follows_link && is_link(path)) {
        add_name(&search->links, path);
    } else if (is_folder && enter_once(search, facts.identity)) {
        char *inside = format_text("%s/", path);
        walk_folder(search, inside);
        free(inside);
    } else if ((error || facts.is_regular) && is_image(search, path, !error)) {
        add_input(search->inputs, path, search->root_length, facts.identity, error);
    } else {
        search->inputs->ignored++;
    }
}

/* `folder` ends in a slash. */
static void walk_folder(walk *search, const char *folder) {
    name_list names = {0};
    const int error = list_folder(folder, add_name, &names);
    if (error)
        add_input(search->inputs, folder, search->root_length, (file_identity){0}, error);
    sort_names(&names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        char *path = format_text("%s%s", folder, name);
        if (name[0] != '.' && !is_hidden(path))
            visit(search, path, false);
        else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            search->inputs->ignored++;
        free(path);
    }
    free_names(&names);
}

static void add_folder(walk search, const char *path, file_identity identity) {
    search.inputs->is_batch = true;
    char *inside = format_text("%s%s", path, *last_part(path) ? "/" : "");
    search.root_length = strlen(inside);
    enter_once(&search, identity);
    walk_folder(&search, inside);
    for (size_t i = 0; i < search.links.count; i++)
        visit(&search, search.links.items[i], true);
    free_names(&search.links);
    forget_entered(&search);
    free(inside);
}

static void add_path(void *user, const char *typed) {
    const walk *search = user;
    char *path = plain_path(typed);
    file_facts facts;
    const int error = find_facts(path, &facts);
    if (facts.is_folder)
        add_folder(*search, path, facts.identity);
    else
        add_input(search->inputs, path, (size_t)(last_part(path) - path), facts.identity, error);
    free(path);
}

int gather_inputs(const command_line *line, const char *output_folder, input_list *inputs) {
    const char *list = line->options[OPTION_FILES_FROM];
    *inputs = (input_list){.is_batch = list || line->files.count > 1};
    TRY(open_header_context(line, &inputs->headers));
    walk search = {.line = line, .inputs = inputs};
    file_facts facts;
    if (output_folder && find_facts(output_folder, &facts) == 0)
        search.output_folder = facts.identity;
    for (size_t i = 0; i < line->files.count; i++) {
        if (!is_standard_stream(line->files.items[i]))
            add_path(&search, line->files.items[i]);
        else if (inputs->is_batch)
            return WRONG_USAGE("-: standard input cannot be one of several inputs");
        else
            add_input(inputs, "-", 0, identify_standard_input(), 0);
    }
    return list ? read_list_file(list, add_path, &search) : 0;
}

void free_inputs(input_list *inputs) {
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->items[i].path);
    free(inputs->items);
    tl_context_free(inputs->headers);
}
