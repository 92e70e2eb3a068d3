/* Making pipelines, step by step. */
#include "steps/pipeline.h"

#include "steps/pipeline_parts.h"

tl_status tl_pipeline_create(tl_pipeline **pipeline) {
    if (!pipeline)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_create: the out-pointer is NULL");
    *pipeline = TL_NEW(tl_pipeline);
    return *pipeline ? TL_OK : TL_ERROR_MEMORY;
}

void tl_pipeline_free(tl_pipeline *pipeline) {
    if (!pipeline)
        return;
    tl_free(pipeline->identity.data);
    tl_arena_free(&pipeline->arena);
    tl_free(pipeline);
}

void tl_pipeline_truncate(tl_pipeline *pipeline, tl_step *last, size_t length) {
    *(last ? &last->next : &pipeline->first) = NULL;
    pipeline->last = last;
    pipeline->identity.length = length;
    pipeline->identity.failed = false;
}

bool tl_pipeline_has_step(const tl_pipeline *pipeline, const char *name) {
    for (const tl_step *step = pipeline ? pipeline->first : NULL; step; step = step->next)
        if (strcmp(step->type->info.name, name) == 0)
            return true;
    return false;
}

const char *const *tl_pipeline_step_at(const tl_pipeline *pipeline, size_t index) {
    const tl_step *step = pipeline ? pipeline->first : NULL;
    for (; step && index; index--)
        step = step->next;
    return step ? step->words : NULL;
}

static const char *const *copy_words(tl_arena *arena, const tl_step_type *type,
                                     const tl_arguments *arguments) {
    const size_t count = 2 + 2 * arguments->count;
    const char **words = tl_arena_allocate(arena, count + 1, sizeof *words);
    for (size_t i = 0; words && i < count; i++) {
        const tl_pair main = {type->info.name, arguments->value};
        const tl_pair *pair = i < 2 ? &main : &arguments->pairs[i / 2 - 1];
        const char *word = i % 2 ? pair->value : pair->key;
        word = word ? word : "";
        if (!(words[i] = tl_arena_duplicate(arena, word, strlen(word) + 1)))
            return NULL;
    }
    return words;
}

static void identify_text(tl_text *identity, const char *text) {
    tl_text_append(identity, text ? text : "", text ? strlen(text) + 1 : 1);
}

static void identify(tl_text *identity, const tl_step_type *type, const tl_arguments *arguments) {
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

static tl_status append(tl_pipeline *pipeline, const tl_step_type *type, tl_arguments *arguments) {
    arguments->keys = type->keys;
    arguments->key_count = type->info.key_count;
    arguments->identity = &pipeline->identity;
    if (arguments->value && !*arguments->value)
        arguments->value = NULL;
    TL_TRY(check_value(type, arguments->value));
    if (!type->takes_any_key)
        TL_TRY(tl_arguments_check_keys(arguments));

    tl_step *step = tl_arena_allocate(&pipeline->arena, 1, TL_ALIGNMENT + type->settings_size);
    if (!step)
        return TL_ERROR_MEMORY;
    void *settings = (char *)step + TL_ALIGNMENT;
    identify(&pipeline->identity, type, arguments);
    if (type->parse)
        TL_TRY(type->parse(arguments, settings));
    TL_TRY(arguments->status);
    TL_TRY(tl_text_status(&pipeline->identity));
    *step = (tl_step){
        .type = type, .settings = settings, .words = copy_words(&pipeline->arena, type, arguments)};
    if (!step->words)
        return TL_ERROR_MEMORY;
    *(pipeline->last ? &pipeline->last->next : &pipeline->first) = step;
    pipeline->last = step;
    return TL_OK;
}

static tl_status take_keys(tl_arguments *arguments, const char *const *keys) {
    size_t count = 0;
    for (; keys && keys[2 * count]; count++)
        if (!keys[2 * count + 1])
            return TL_FAIL(TL_ERROR_ARGUMENT, "the key '%s' has no value", keys[2 * count]);
    tl_pair *pairs = count ? tl_arena_allocate(arguments->arena, count, sizeof *pairs) : NULL;
    if (count && !pairs)
        return TL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        pairs[i] = (tl_pair){keys[2 * i], keys[2 * i + 1]};
    arguments->pairs = pairs;
    arguments->count = count;
    return TL_OK;
}

static tl_status fail_on_unknown_step(const char *name) {
    tl_text known = {0};
    for (size_t i = 0; tl_step_at(i); i++)
        tl_text_print(&known, "%s%s", i ? ", " : ": the steps are ", tl_step_at(i)->name);
    const tl_status status =
        TL_FAIL(TL_ERROR_ARGUMENT, "there is no step '%s'%s", name, known.failed ? "" : known.data);
    tl_free(known.data);
    return status;
}

/* The step's value and keys are in `text`, or else in `arguments` and `keys`. */
static tl_status add(tl_pipeline *pipeline, const char *name, tl_arguments arguments,
                     const char *text, const char *const *keys) {
    if (!pipeline || !name)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the pipeline or the step's name is NULL");
    const tl_step_type *type = tl_step_type_find(name);
    if (!type)
        return fail_on_unknown_step(name);
    const size_t length = pipeline->identity.length;
    arguments.arena = &pipeline->arena;
    tl_status status = text ? tl_arguments_split(&arguments, text) : take_keys(&arguments, keys);
    if (status == TL_OK)
        status = append(pipeline, type, &arguments);
    if (status == TL_OK)
        return TL_OK;
    tl_pipeline_truncate(pipeline, pipeline->last, length);
    return TL_FAIL_IN(status, "--%s", type->info.name);
}

tl_status tl_pipeline_add(tl_pipeline *pipeline, const char *step, const char *value) {
    return add(pipeline, step, (tl_arguments){0}, value, NULL);
}

tl_status tl_pipeline_add_keys(tl_pipeline *pipeline, const char *step, const char *value,
                               const char *const *keys) {
    return add(pipeline, step, (tl_arguments){.value = value}, NULL, keys);
}

tl_status tl_pipeline_add_kernel(tl_pipeline *pipeline, const char *source, const char *value) {
    if (!source)
        return TL_FAIL(TL_ERROR_ARGUMENT, "--kernel: the source is NULL");
    return add(pipeline, "kernel", (tl_arguments){.source = source}, value, NULL);
}
