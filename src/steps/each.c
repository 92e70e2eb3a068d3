/* Steps whose value or keys differ from image to image. Each image's are spelled as the command
 * would take them and parsed like any others, so that every step has this, with the same checks. */
#include "base/sized.h"
#include "steps/pipeline_parts.h"

#include <math.h>

enum { MOST_LISTS = 64 };

typedef struct varying {
    const char *const *keys;
    tl_each lists[MOST_LISTS];
    bool are_sizes[MOST_LISTS];
    size_t count;
} varying;

static void spell_number(tl_text *text, double number) {
    if (!(fabs(number) < 1e15) || number != (double)(int64_t)number) {
        tl_text_print(text, "%.17g", number);
        return;
    }
    /* Most are whole, and printf would take longer than all the rest. */
    char digits[20], *first = digits + sizeof digits;
    uint64_t rest = (uint64_t)fabs(number);
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    tl_text_append(text, first, (size_t)(digits + sizeof digits - first));
}

static bool is_a_size(const tl_step_type *type, const char *key) {
    const char *syntax = key ? NULL : type->info.value;
    for (size_t i = 0; key && i < type->info.key_count; i++)
        if (tl_same_name(key, type->keys[i].name))
            syntax = type->keys[i].values;
    return tl_is_size_syntax(syntax);
}

static bool has_entry(const tl_each *list, size_t entry) {
    if (list->texts)
        return list->texts[entry] != NULL;
    for (size_t i = 0; i < list->width; i++)
        if (!isnan(list->numbers[entry * list->width + i]))
            return true;
    return false;
}

/* Appends it with its NUL. */
static void spell(const tl_each *list, bool is_size, size_t entry, tl_text *text) {
    if (list->texts)
        tl_text_append(text, list->texts[entry], strlen(list->texts[entry]));
    for (size_t i = 0; !list->texts && i < list->width; i++) {
        const double number = list->numbers[entry * list->width + i];
        if (i > 0)
            tl_text_append(text, is_size ? "x" : ":", 1);
        if (!is_size || !isnan(number))
            spell_number(text, number);
    }
    tl_text_append(text, "", 1);
}

static tl_status parse_entry(const tl_step_type *type, tl_arguments arguments, const varying *all,
                             size_t entry, tl_text scratch[2], tl_step *step) {
    const tl_each *const end = all->lists + all->count;
    scratch->length = 0;
    for (const tl_each *list = all->lists; list < end; list++)
        if (has_entry(list, entry))
            spell(list, all->are_sizes[list - all->lists], entry, scratch);
        else if (!list->key)
            return TL_OK;
    TL_TRY(tl_text_status(scratch));
    const char *text = scratch->data;
    for (const tl_each *list = all->lists; list < end; list++) {
        if (!has_entry(list, entry))
            continue;
        if (list->key)
            arguments.pairs[arguments.count++] = (tl_pair){list->key, text};
        else
            arguments.value = text;
        text += strlen(text) + 1;
    }
    return tl_parse_step(type, arguments, &scratch[1], step);
}

/* Where entries are a few words, such as a flip's, one of the last has the same. Else `entry`. */
static size_t find_twin(const varying *all, size_t entry) {
    enum { LOOK_BACK = 8 };
    const char *const *texts = all->count == 1 ? all->lists->texts : NULL;
    for (size_t back = 1; texts && back <= LOOK_BACK && back <= entry; back++)
        if (texts[entry - back] == texts[entry])
            return entry - back;
    return entry;
}

static void take_source(tl_arguments *arguments) {
    size_t kept = 0;
    for (size_t i = 0; i < arguments->count; i++)
        if (strcmp(arguments->pairs[i].key, "source") == 0)
            arguments->source = arguments->pairs[i].value;
        else
            arguments->pairs[kept++] = arguments->pairs[i];
    arguments->count = kept;
}

static tl_status parse_each(tl_addition *added, const tl_step_type *type, tl_arguments *arguments,
                            const void *user) {
    varying *all = (varying *)user;
    for (size_t i = 0; i < all->count; i++)
        all->are_sizes[i] = is_a_size(type, all->lists[i].key);
    TL_TRY(tl_take_keys(arguments, all->keys, all->count));
    if (type == &tl_step_kernel)
        take_source(arguments);
    added->entries = all->lists->count;
    if (!(added->steps = tl_arena_allocate(&added->arena, added->entries, sizeof *added->steps)))
        return TL_ERROR_MEMORY;
    tl_text scratch[2] = {{0}};
    tl_status status = TL_OK;
    for (size_t entry = 0; entry < added->entries && status == TL_OK; entry++) {
        const size_t twin = find_twin(all, entry);
        if (twin < entry)
            added->steps[entry] = added->steps[twin];
        else if ((status =
                      parse_entry(type, *arguments, all, entry, scratch, &added->steps[entry])))
            status = TL_FAIL_IN(status, "for image %zu", entry);
    }
    tl_free(scratch[0].data);
    tl_free(scratch[1].data);
    return status;
}

static tl_status take_list(varying *all, const tl_each *theirs, bool *has_value) {
    if (all->count == MOST_LISTS)
        return TL_FAIL(TL_ERROR_ARGUMENT, "at most %d keys may differ by image", MOST_LISTS);
    tl_each *list = &all->lists[all->count++];
    TL_TRY(TL_SIZED_READ(list, theirs));
    list->width += !list->width;
    if (!list->count || !list->texts == !list->numbers)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a tl_each needs a count, and either texts or numbers");
    if (list->count != all->lists->count)
        return TL_FAIL(TL_ERROR_ARGUMENT, "it has values for %zu images, and others for %zu",
                       all->lists->count, list->count);
    if (!list->key && *has_value)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the value is given twice");
    *has_value |= !list->key;
    return TL_OK;
}

tl_status tl_pipeline_add_each(tl_pipeline *pipeline, const char *step, const char *value,
                               const char *const *keys, const tl_each *const *lists) {
    if (!lists || !*lists)
        return tl_pipeline_add_keys(pipeline, step, value, keys);
    varying all = {keys, .count = 0};
    for (bool has_value = value && *value; *lists; lists++) {
        const tl_status status = take_list(&all, *lists, &has_value);
        if (status != TL_OK)
            return TL_FAIL_IN(status, "--%s", step ? step : "");
    }
    return tl_pipeline_add_with(pipeline, step, (tl_arguments){.value = value}, parse_each, &all);
}
