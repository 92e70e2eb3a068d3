/* The checks on a run's outputs: their names, and each other. */
#include "batch/originals.h"
#include "handles.h"
#include "report.h"

#include <stdlib.h>

/* An output by its hash, so that a large batch need not hold every name. */
typedef struct planned_output {
    uint64_t hash;
    uint32_t input;
    int32_t page;
} planned_output;

typedef struct survey {
    const command_line *line;
    const output_names *names;
    input_list *inputs;
    planned_output *outputs;
    size_t output_count;
} survey;

/* Plans one pixel, to learn whether the format can be written as the options ask. */
static int try_format(const command_line *line, const output_names *names, tl_context *context) {
    const tl_image_desc desc = {.struct_size = sizeof desc,
                                .format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8),
                                .width = 1,
                                .height = 1};
    tl_image *pixel = NULL;
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    char *plan = NULL;
    tl_status status = tl_image_create(NULL, &desc, TL_MEMORY_HOST, &pixel);
    if (status == TL_OK)
        status = tl_source_from_image(pixel, &source);
    if (status == TL_OK)
        status = open_sink(line, names->pattern, &sink);
    if (status == TL_OK)
        status = tl_explain(context, NULL, source, sink, &plan);
    const int exit_status = check(status);
    tl_free(plan);
    tl_sink_free(sink);
    tl_source_free(source);
    tl_image_free(pixel);
    return exit_status;
}

static int check_pattern(const command_line *line, const output_names *names,
                         const input_list *inputs) {
    const char *output = line->options[OPTION_OUTPUT], *extension = extension_of(names->pattern);
    if (inputs->is_batch && !names->has_name)
        return WRONG_USAGE("-o %s: several inputs need a folder (end it with /) or a name that "
                           "holds {name}",
                           output);
    if ((names->has_name || names->has_extension) && inputs->count == 1 &&
        is_standard_stream(inputs->items[0].path))
        return WRONG_USAGE("-o %s: standard input has no name; give the output a file's name",
                           output);
    /* The library says the same of one file; a batch would say it of each. */
    const bool has_one_format = line->options[OPTION_FORMAT] || find_file_format(extension);
    if (inputs->is_batch && has_one_format)
        return try_format(line, names, inputs->headers);
    if (inputs->is_batch && !names->has_extension)
        return WRONG_USAGE("-o %s: no extension tells the file format; end it with one such as "
                           ".png or .{ext}, or add --format",
                           output);
    return 0;
}

static int choose_shard(const char *value, input_list *inputs) {
    const char *cursor = value;
    uint64_t shard, shards;
    if (!scan_count(&cursor, &shard) || *cursor++ != '/' || !scan_count(&cursor, &shards) ||
        *cursor || shard >= shards)
        return WRONG_USAGE("--shard: '%s' is not I/N, with I from 0 to N - 1", value);
    for (size_t i = 0; i < inputs->count; i++) {
        /* FNV's low bits depend on too little of the name. */
        const uint64_t hash = hash_text(inputs->items[i].relative);
        inputs->items[i].is_in_other_shard = (hash ^ hash >> 32) % shards != shard;
    }
    return 0;
}

static void list_outputs(survey *all, size_t index) {
    const input *file = &all->inputs->items[index];
    if (file->error || file->fate == IS_AN_OUTPUT || file->fate == IS_ANOTHER_NAME)
        return;
    int64_t first, end;
    find_output_pages(all->line, all->names, all->inputs, file, &first, &end);
    for (int64_t page = first; page < end; page++) {
        char *output = fold_case(name_output(all->names, file, page));
        all->outputs = grow(all->outputs, all->output_count, sizeof *all->outputs);
        all->outputs[all->output_count++] =
            (planned_output){hash_text(output), (uint32_t)index, (int32_t)page};
        free(output);
    }
}

static int compare_outputs(const void *a, const void *b) {
    const planned_output *one = a, *other = b;
    if (one->hash != other->hash)
        return one->hash < other->hash ? -1 : 1;
    return (one->input > other->input) - (one->input < other->input);
}

static int check_pair(const survey *all, const planned_output *one, const planned_output *other) {
    const input *first = &all->inputs->items[one->input];
    const input *second = &all->inputs->items[other->input];
    char *output = name_output(all->names, first, one->page);
    char *folded = fold_case(name_output(all->names, first, one->page));
    char *rival = fold_case(name_output(all->names, second, other->page));
    int status = 0;
    if (compare_identities(&first->identity, &second->identity) == 0 && !strcmp(folded, rival))
        status =
            WRONG_USAGE("%s: it is given twice, and both would write %s", second->path, output);
    else if (strcmp(folded, rival) == 0)
        status = WRONG_USAGE("%s and %s would both write %s; %s", first->path, second->path, output,
                             strcmp(first->relative, second->relative) != 0
                                 ? "put {ext} in the output's name"
                                 : "name a folder that holds both, so that their paths are kept");
    free(output);
    free(folded);
    free(rival);
    return status;
}

/* All shards look at all inputs, so that they refuse alike. */
static int survey_all(survey *all) {
    for (size_t i = 0; i < all->inputs->count; i++)
        list_outputs(all, i);
    if (!all->outputs)
        return 0;
    qsort(all->outputs, all->output_count, sizeof *all->outputs, compare_outputs);
    for (size_t i = 0; i < all->output_count; i++)
        for (size_t j = i + 1;
             j < all->output_count && all->outputs[j].hash == all->outputs[i].hash; j++)
            TRY(check_pair(all, &all->outputs[i], &all->outputs[j]));
    return 0;
}

int check_outputs(const command_line *line, const output_names *names, input_list *inputs) {
    if (line->options[OPTION_SHARD])
        TRY(choose_shard(line->options[OPTION_SHARD], inputs));
    if (!names->pattern)
        return 0;
    TRY(check_pattern(line, names, inputs));
    TRY(guard_originals(line, names, inputs));
    survey all = {.line = line, .names = names, .inputs = inputs};
    const int status = survey_all(&all);
    free(all.outputs);
    return status;
}
