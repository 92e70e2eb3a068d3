/* Steps from one line of text, as a shell would split it. Nothing is expanded. */
#include "steps/pipeline_parts.h"

static const char SPACES[] = " \t\r\n";

static const char *skip_spaces(const char *text) {
    for (text += strspn(text, SPACES); text[0] == '\\' && text[1] == '\n';)
        text += 2 + strspn(text + 2, SPACES);
    return text;
}

/* Copies the next word to `word` without its quotes, and moves past it and the spaces after. */
static tl_status next_word(const char **cursor, char *word) {
    const char *in = *cursor;
    char quote = 0;
    for (; *in && (quote || *in > ' ' || !strchr(SPACES, *in)); in++) {
        if (*in == quote)
            quote = 0;
        else if (!quote && (*in == '\'' || *in == '"'))
            quote = *in;
        else if (*in == '\\' && in[1] && (!quote || (quote == '"' && strchr("\"\\$", in[1]))))
            *word++ = *++in;
        else
            *word++ = *in;
    }
    *word = '\0';
    *cursor = skip_spaces(in);
    return quote ? TL_FAIL(TL_ERROR_ARGUMENT, "a %c quote is not closed", quote) : TL_OK;
}

static bool starts_flag(const char *text) {
    return strncmp(text, "--", 2) == 0;
}

/* Gives the step's name as the key. Both texts may lie in `word`. */
static tl_status next_step(const char **cursor, char *word, tl_pair *step) {
    TL_TRY(next_word(cursor, word));
    if (!starts_flag(word))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is no step: steps start with --", word);
    char *value = strchr(word, '=');
    if (value)
        *value++ = '\0';
    *step = (tl_pair){word + 2, value};
    const tl_step_type *type = tl_step_type_find(step->key);
    if (!type || value || !type->info.value || !**cursor || starts_flag(*cursor))
        return TL_OK;
    *step = (tl_pair){type->info.name, word};
    TL_TRY(next_word(cursor, word));
    if (type->info.value_is_optional)
        return TL_FAIL(TL_ERROR_ARGUMENT, "an optional value needs its '=': write --%s=%s",
                       step->key, word);
    return TL_OK;
}

tl_status tl_pipeline_parse(tl_pipeline *pipeline, const char *steps) {
    if (!pipeline || !steps)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_parse: an argument is NULL");
    char *word = tl_allocate(strlen(steps) + 1, 1);
    if (!word)
        return TL_ERROR_MEMORY;
    const size_t own = pipeline->additions.count;
    tl_status status = TL_OK;
    tl_pair step;
    for (const char *cursor = skip_spaces(steps); status == TL_OK && *cursor;)
        if ((status = next_step(&cursor, word, &step)) == TL_OK)
            status = tl_pipeline_add(pipeline, step.key, step.value);
    if (status != TL_OK)
        tl_pipeline_truncate(pipeline, own);
    tl_free(word);
    return status;
}

/* ---- A line for each image: its first steps are one addition, its second ones the next. ----- */

typedef struct lines {
    tl_pipeline *pipeline;
    size_t first, count; /* the first of their additions; and how many they are */
    tl_text word, identity;
} lines;

static tl_status parse_own_step(lines *all, tl_pair text, tl_addition *added, tl_step *step) {
    const tl_step_type *type = tl_step_type_find(text.key);
    tl_arguments arguments = {.arena = &added->arena};
    if (!type)
        return tl_fail_on_unknown_step(text.key);
    tl_status status = text.value ? tl_arguments_split(&arguments, text.value) : TL_OK;
    if (status == TL_OK)
        status = tl_parse_step(type, arguments, &all->identity, step);
    const bool has_outline = type == &tl_step_resize || (type == &tl_step_crop && arguments.count);
    for (size_t i = 0; status == TL_OK && has_outline && i <= arguments.count; i++) {
        const char *word = i ? arguments.pairs[i - 1].value : type->info.name;
        step->outline = tl_hash(word, strlen(word), step->outline);
    }
    return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "--%s", type->info.name);
}

/* Lines differ in countless ways. An outline has only what decides a resize's programs: its keys,
 * and whether a step stands between it and what follows the line. A crop that cannot pad is none.
 */
static tl_status parse_line(lines *all, size_t entry, const char *line) {
    all->word.length = 0;
    tl_text_append(&all->word, line, strlen(line) + 1);
    TL_TRY(tl_text_status(&all->word));
    bool follows_resize = false;
    size_t place = all->first;
    for (const char *cursor = skip_spaces(line); *cursor; place++) {
        tl_pair text;
        TL_TRY(next_step(&cursor, all->word.data, &text));
        if (place == all->pipeline->additions.count)
            TL_TRY(tl_pipeline_add_blank(all->pipeline, all->count));
        tl_addition *added = ((tl_addition **)all->pipeline->additions.items)[place];
        tl_step *step = &added->steps[entry];
        TL_TRY(parse_own_step(all, text, added, step));
        if (step->type == &tl_step_crop && !step->outline)
            continue;
        step->outline += follows_resize;
        follows_resize = step->type == &tl_step_resize;
    }
    return TL_OK;
}

tl_status tl_pipeline_parse_each(tl_pipeline *pipeline, const char *const *steps, size_t count) {
    if (!pipeline || !steps || !count)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_parse_each: an argument is NULL or 0");
    lines all = {pipeline, pipeline->additions.count, .count = count};
    tl_status status = tl_pipeline_add_blank(pipeline, count);
    for (size_t entry = 0; entry < count && status == TL_OK; entry++)
        if (steps[entry] && (status = parse_line(&all, entry, steps[entry])) != TL_OK)
            status = TL_FAIL_IN(status, "for image %zu", entry);
    if (status != TL_OK)
        tl_pipeline_truncate(pipeline, all.first);
    tl_free(all.word.data);
    tl_free(all.identity.data);
    return status;
}
