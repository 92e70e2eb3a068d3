#include "batch/originals.h"

#include "handles.h"
#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Sorted by identity, and then in the inputs' order. */
typedef struct known_file {
    file_identity identity;
    input *file;
} known_file;

typedef struct survey {
    const command_line *line;
    const output_names *names;
    input_list *inputs;
    known_file *files;
    size_t file_count;
    file_identity *folders; /* that hold inputs: sorted, and found on first need */
    size_t folder_count;
} survey;

static int compare_files_in_order(const void *a, const void *b) {
    const known_file *one = a, *other = b;
    const int order = compare_identities(a, b);
    return order ? order : (one->file > other->file) - (one->file < other->file);
}

static bool are_one(const file_identity *a, const file_identity *b) {
    return compare_identities(a, b) == 0;
}

static void list_files(survey *all) {
    for (size_t i = 0; i < all->inputs->count; i++) {
        input *file = &all->inputs->items[i];
        if (!file->identity.inode)
            continue;
        all->files = grow(all->files, all->file_count, sizeof *all->files);
        all->files[all->file_count++] = (known_file){file->identity, file};
    }
    if (all->files)
        qsort(all->files, all->file_count, sizeof *all->files, compare_files_in_order);
}

/* The first name of that file among the inputs, or NULL. */
static known_file *find_file(const survey *all, file_identity identity) {
    known_file *found = all->files ? bsearch(&identity, all->files, all->file_count, sizeof *found,
                                             compare_identities)
                                   : NULL;
    while (found && found > all->files && are_one(&found[-1].identity, &identity))
        found--;
    return found;
}

/* The folder of a name, and that of the file which it leads to. */
static void find_folders_of(const char *path, file_identity folders[2]) {
    char *real = is_link(path) ? real_path(path) : NULL;
    const char *names[] = {path, real};
    for (int i = 0; i < 2; i++) {
        file_facts facts = {0};
        char *folder = names[i] ? folder_of(names[i]) : NULL;
        if (folder)
            find_facts(folder, &facts);
        folders[i] = facts.identity;
        free(folder);
    }
    free(real);
}

static void list_folders(survey *all) {
    for (size_t i = 0; i < all->inputs->count; i++) {
        file_identity found[2] = {0};
        if (is_on_disk(&all->inputs->items[i]))
            find_folders_of(all->inputs->items[i].path, found);
        for (int j = 0; j < 2; j++)
            if (found[j].inode &&
                (!all->folders || !are_one(&all->folders[all->folder_count - 1], &found[j]))) {
                all->folders = grow(all->folders, all->folder_count, sizeof *all->folders);
                all->folders[all->folder_count++] = found[j];
            }
    }
    if (all->folders)
        qsort(all->folders, all->folder_count, sizeof *all->folders, compare_identities);
}

static bool lies_beside_inputs(survey *all, const char *output) {
    if (!all->folders)
        list_folders(all);
    file_identity folders[2];
    find_folders_of(output, folders);
    for (int i = 0; i < 2 && all->folders; i++)
        if (bsearch(&folders[i], all->folders, all->folder_count, sizeof *folders,
                    compare_identities))
            return true;
    return false;
}

static bool may_guard(const survey *all) {
    const output_names *names = all->names;
    return (names->has_name || names->has_extension || names->has_page) &&
           !all->line->options[OPTION_OVERWRITE] && !all->line->options[OPTION_SKIP_EXISTING];
}

/* Tells whether the output is done. An empty file is not: a power failure leaves such. */
static bool survey_output(survey *all, input *file, int64_t page, const char *output) {
    file_facts facts;
    if (is_standard_stream(output) || find_facts(output, &facts) != 0)
        return false;
    const file_identity identity = facts.identity;
    if (identity.inode && are_one(&identity, &file->identity)) {
        file->is_in_place = true;
        return true;
    }
    if (!facts.is_regular)
        return true;
    known_file *same = find_file(all, identity);
    const bool is_an_input = same != NULL;
    for (; same && same < all->files + all->file_count && are_one(&same->identity, &identity);
         same++) {
        same->file->fate = IS_AN_OUTPUT;
        same->file->cause = file;
    }
    if (!facts.is_empty && file->fate == TO_DO && may_guard(all) &&
        (is_an_input || lies_beside_inputs(all, output))) {
        file->fate = OUTPUT_IS_GUARDED;
        file->guarded_page = page;
    }
    return !facts.is_empty;
}

static void survey_input(survey *all, input *file) {
    int64_t first, end;
    find_output_pages(all->line, all->names, all->inputs, file, &first, &end);
    bool is_done = is_on_disk(file) || !all->names->has_page; /* a pipe's pages are not known */
    for (int64_t page = first; page < end; page++) {
        char *output = name_output(all->names, file, page);
        is_done &= survey_output(all, file, page, output);
        free(output);
    }
    if (is_done && file->fate == TO_DO && all->line->options[OPTION_SKIP_EXISTING])
        file->fate = OUTPUT_EXISTS;
}

static int check_in_place(const survey *all, const input *file) {
    if (all->line->options[OPTION_IN_PLACE] || is_standard_stream(file->path))
        return 0;
    return WRONG_USAGE("%s: the output is also an input; add --in-place to replace it", file->path);
}

/* Of a file's names, one is done: if it can be, one that is no symbolic link. */
static int do_once(const survey *all, const known_file *names, size_t count) {
    input *chosen = NULL;
    for (size_t i = 0; i < count; i++) {
        input *file = names[i].file;
        if (file->is_in_place && file->fate == TO_DO &&
            (!chosen || (is_link(chosen->path) && !is_link(file->path))))
            chosen = file;
    }
    for (size_t i = 0; i < count && chosen; i++) {
        input *file = names[i].file;
        if (file == chosen)
            continue;
        file->fate = IS_ANOTHER_NAME;
        file->cause = chosen;
        file->next_name = file->is_in_place ? chosen->next_name : NULL;
        chosen->next_name = file->is_in_place ? file : chosen->next_name;
    }
    return chosen ? check_in_place(all, chosen) : 0;
}

int guard_originals(const command_line *line, const output_names *names, input_list *inputs) {
    survey all = {.line = line, .names = names, .inputs = inputs};
    list_files(&all);
    for (size_t i = 0; i < inputs->count; i++)
        if (!inputs->items[i].error)
            survey_input(&all, &inputs->items[i]);
    int status = 0;
    for (size_t first = 0, end = 0; first < all.file_count && status == 0; first = end) {
        while (end < all.file_count &&
               are_one(&all.files[end].identity, &all.files[first].identity))
            end++;
        status = do_once(&all, &all.files[first], end - first);
    }
    free(all.files);
    free(all.folders);
    return status;
}

int link_again(const input *file, const input *other_name) {
    file_facts facts;
    if (find_facts(other_name->path, &facts) != 0 || !are_one(&facts.identity, &file->identity))
        return 0;
    char *from = real_path(file->path), *to = from ? real_path(other_name->path) : NULL;
    int error = to ? 0 : errno;
    if (to && strcmp(from, to) != 0) {
        char *spare = format_text("%.*s/.trilobe-link-%d", (int)(strrchr(to, '/') - to), to,
                                  process_number());
        error = replace_by_link(from, to, spare);
        free(spare);
    }
    free(from);
    free(to);
    return error;
}
