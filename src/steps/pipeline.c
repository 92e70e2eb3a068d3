/* Making pipelines, step by step. */
#include "steps/pipeline_parts.h"

tl_status tl_pipeline_create(tl_pipeline **pipeline) {
    if (!pipeline)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_create: the out-pointer is NULL");
    *pipeline = TL_NEW(tl_pipeline);
    return *pipeline ? TL_OK : TL_ERROR_MEMORY;
}

static tl_addition *addition_at(const tl_pipeline *pipeline, size_t index) {
    return pipeline && index < pipeline->additions.count
               ? ((tl_addition **)pipeline->additions.items)[index]
               : NULL;
}

static void release(tl_addition *added) {
    if (--added->references == 0) {
        tl_arena_free(&added->arena);
        tl_free(added);
    }
}

void tl_pipeline_truncate(tl_pipeline *pipeline, size_t count) {
    for (; pipeline->additions.count > count; pipeline->additions.count--)
        release(addition_at(pipeline, pipeline->additions.count - 1));
}

void tl_pipeline_free(tl_pipeline *pipeline) {
    if (!pipeline)
        return;
    tl_pipeline_truncate(pipeline, 0);
    tl_free(pipeline->additions.items);
    tl_free(pipeline);
}

size_t tl_pipeline_entries(const tl_pipeline *pipeline) {
    const tl_addition *added;
    for (size_t index = 0; (added = addition_at(pipeline, index)); index++)
        if (added->entries)
            return added->entries;
    return 0;
}

tl_status tl_pipeline_check_count(const tl_pipeline *pipeline, uint64_t count) {
    const size_t entries = tl_pipeline_entries(pipeline);
    if (!entries || entries == count)
        return TL_OK;
    return TL_FAIL(TL_ERROR_ARGUMENT, "the steps have values for %zu images, but got %llu", entries,
                   (unsigned long long)count);
}

const tl_step *tl_next_step(const tl_plan_request *request, size_t *place) {
    for (const tl_addition *added; (added = addition_at(request->pipeline, (*place)++));) {
        const tl_step *step = added->steps + (added->entries ? request->entry : 0);
        const bool is_skipped = step->type == &tl_step_crop
                                    ? request->skips_own_crop && added->entries && !step->outline
                                    : step->type == &tl_step_resize && request->skips_resize;
        if (step->type && !is_skipped)
            return step;
    }
    return NULL;
}

bool tl_request_has_step(const tl_plan_request *request, const char *name) {
    const tl_step *step;
    for (size_t place = 0; (step = tl_next_step(request, &place));)
        if (strcmp(step->type->info.name, name) == 0)
            return true;
    return false;
}

uint64_t tl_request_outline(const tl_plan_request *request) {
    const uint32_t facts[] = {request->input.format, request->input.meaning, request->store_format,
                              (uint32_t)request->orientation,
                              request->input.premultiplied | request->to_srgb << 1};
    uint64_t hash = tl_hash(facts, sizeof facts, 0);
    const tl_step *step;
    for (size_t place = 0; (step = tl_next_step(request, &place));) {
        const uint64_t own = addition_at(request->pipeline, place - 1)->outline + step->outline;
        hash = own ? tl_hash(&own, sizeof own, hash) : hash;
    }
    return hash;
}

const char *const *tl_pipeline_step_at(const tl_pipeline *pipeline, size_t index) {
    const tl_addition *added = addition_at(pipeline, index);
    return added ? added->words : NULL;
}

static tl_status keep_words(tl_addition *added, const tl_step_type *type,
                            const tl_arguments *arguments) {
    const size_t count = 2 + 2 * arguments->count;
    const char **words = tl_arena_allocate(&added->arena, count + 1, sizeof *words);
    for (size_t i = 0; words && i < count; i++) {
        const tl_pair main = {type->info.name, arguments->value};
        const tl_pair *pair = i < 2 ? &main : &arguments->pairs[i / 2 - 1];
        const char *word = i % 2 ? pair->value : pair->key;
        word = word ? word : "";
        if (!(words[i] = tl_arena_duplicate(&added->arena, word, strlen(word) + 1)))
            return TL_ERROR_MEMORY;
        if (i != 1 || !tl_is_size_syntax(type->info.value))
            added->outline = tl_hash(word, strlen(word), added->outline);
    }
    added->words = words;
    return words ? TL_OK : TL_ERROR_MEMORY;
}

static void identify_text(tl_text *identity, const char *text) {
    tl_text_append(identity, text ? text : "", text ? strlen(text) + 1 : 1);
}

static void identify(tl_text *identity, const tl_step_type *type, const tl_arguments *arguments) {
    identity->length = 0;
    identify_text(identity, type->info.name);
    identify_text(identity, arguments->value);
    identify_text(identity, arguments->source);
    tl_text_append(identity, &arguments->count, sizeof arguments->count);
    for (size_t i = 0; i < arguments->count; i++) {
        identify_text(identity, arguments->pairs[i].key);
        identify_text(identity, arguments->pairs[i].value);
    }
}

static tl_status check_value(const tl_step_type *type, const char *value) {
    const tl_step_info *info = &type->info;
    if (value && !info->value)
        return TL_FAIL(TL_ERROR_ARGUMENT, "it takes no value, but got '%s'", value);
    if (!value && info->value && !info->value_is_optional && !type->value_may_be_keys)
        return TL_FAIL(TL_ERROR_ARGUMENT, "it needs a value: %s", info->value);
    return TL_OK;
}

tl_status tl_parse_step(const tl_step_type *type, tl_arguments arguments, tl_text *identity,
                        tl_step *step) {
    arguments.keys = type->keys;
    arguments.key_count = type->info.key_count;
    arguments.identity = identity;
    if (arguments.value && !*arguments.value)
        arguments.value = NULL;
    TL_TRY(check_value(type, arguments.value));
    if (!type->takes_any_key)
        TL_TRY(tl_arguments_check_keys(&arguments));
    void *settings = tl_arena_allocate(arguments.arena, 1, type->settings_size);
    if (!settings)
        return TL_ERROR_MEMORY;
    identify(identity, type, &arguments);
    if (type->parse)
        TL_TRY(type->parse(&arguments, settings));
    TL_TRY(arguments.status);
    TL_TRY(tl_text_status(identity));
    *step = (tl_step){
        type,
        settings,
        {tl_arena_duplicate(arguments.arena, identity->data, identity->length), identity->length},
        0};
    return step->identity.data ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_take_keys(tl_arguments *arguments, const char *const *keys, size_t spare) {
    size_t count = 0;
    for (; keys && keys[2 * count]; count++)
        if (!keys[2 * count + 1])
            return TL_FAIL(TL_ERROR_ARGUMENT, "the key '%s' has no value", keys[2 * count]);
    arguments->pairs = tl_arena_allocate(arguments->arena, count + spare, sizeof(tl_pair));
    for (; arguments->pairs && arguments->count < count; arguments->count++, keys += 2)
        arguments->pairs[arguments->count] = (tl_pair){keys[0], keys[1]};
    return arguments->pairs ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_fail_on_unknown_step(const char *name) {
    tl_text known = {0};
    for (size_t i = 0; tl_step_at(i); i++)
        tl_text_print(&known, "%s%s", i ? ", " : ": the steps are ", tl_step_at(i)->name);
    const tl_status status =
        TL_FAIL(TL_ERROR_ARGUMENT, "there is no step '%s'%s", name, known.failed ? "" : known.data);
    tl_free(known.data);
    return status;
}

static tl_status share(tl_pipeline *pipeline, tl_addition *added) {
    const size_t entries = tl_pipeline_entries(pipeline);
    if (entries && added->entries && entries != added->entries)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "it has values for %zu images, and an earlier step for %zu", added->entries,
                       entries);
    TL_TRY(tl_array_append(&pipeline->additions, (const void *)&added, sizeof(tl_addition *)));
    added->references++;
    return TL_OK;
}

tl_status tl_pipeline_append(tl_pipeline *pipeline, const tl_pipeline *more) {
    if (!pipeline || !more)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_append: a pipeline is NULL");
    const size_t own = pipeline->additions.count, count = more->additions.count;
    for (size_t index = 0; index < count; index++) {
        tl_addition *added = addition_at(more, index);
        const tl_status status = share(pipeline, added);
        if (status != TL_OK) {
            tl_pipeline_truncate(pipeline, own);
            return TL_FAIL_IN(status, "--%s", added->words[0]);
        }
    }
    return TL_OK;
}

tl_status tl_pipeline_add_blank(tl_pipeline *pipeline, size_t entries) {
    static const char *const NO_WORDS[] = {"", "", NULL};
    tl_addition *added = TL_NEW(tl_addition);
    if (!added)
        return TL_ERROR_MEMORY;
    added->references = 1;
    added->entries = entries;
    added->words = NO_WORDS;
    added->steps = tl_arena_allocate(&added->arena, entries, sizeof *added->steps);
    const tl_status status = added->steps ? share(pipeline, added) : TL_ERROR_MEMORY;
    release(added);
    return status;
}

tl_status tl_pipeline_add_with(tl_pipeline *pipeline, const char *name, tl_arguments arguments,
                               tl_addition_parser parse, const void *user) {
    if (!pipeline || !name)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the pipeline or the step's name is NULL");
    const tl_step_type *type = tl_step_type_find(name);
    if (!type)
        return tl_fail_on_unknown_step(name);
    tl_addition *added = TL_NEW(tl_addition);
    if (!added)
        return TL_ERROR_MEMORY;
    added->references = 1;
    arguments.arena = &added->arena;
    tl_status status = parse(added, type, &arguments, user);
    if (status == TL_OK)
        status = keep_words(added, type, &arguments);
    if (status == TL_OK)
        status = share(pipeline, added);
    release(added);
    return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "--%s", type->info.name);
}

static tl_status parse_for_all(tl_addition *added, const tl_step_type *type,
                               const tl_arguments *arguments) {
    if (!(added->steps = tl_arena_allocate(&added->arena, 1, sizeof *added->steps)))
        return TL_ERROR_MEMORY;
    tl_text identity = {0};
    const tl_status status = tl_parse_step(type, *arguments, &identity, added->steps);
    tl_free(identity.data);
    return status;
}

static tl_status parse_text(tl_addition *added, const tl_step_type *type, tl_arguments *arguments,
                            const void *text) {
    if (text)
        TL_TRY(tl_arguments_split(arguments, text));
    return parse_for_all(added, type, arguments);
}

static tl_status parse_keys(tl_addition *added, const tl_step_type *type, tl_arguments *arguments,
                            const void *keys) {
    TL_TRY(tl_take_keys(arguments, (const char *const *)keys, 0));
    return parse_for_all(added, type, arguments);
}

tl_status tl_pipeline_add(tl_pipeline *pipeline, const char *step, const char *value) {
    return tl_pipeline_add_with(pipeline, step, (tl_arguments){0}, parse_text, value);
}

tl_status tl_pipeline_add_keys(tl_pipeline *pipeline, const char *step, const char *value,
                               const char *const *keys) {
    return tl_pipeline_add_with(pipeline, step, (tl_arguments){.value = value}, parse_keys,
                                (const void *)keys);
}

tl_status tl_pipeline_add_kernel(tl_pipeline *pipeline, const char *source, const char *value) {
    if (!source)
        return TL_FAIL(TL_ERROR_ARGUMENT, "--kernel: the source is NULL");
    return tl_pipeline_add_with(pipeline, "kernel", (tl_arguments){.source = source}, parse_text,
                                value);
}
