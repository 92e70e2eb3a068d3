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
    for (; *in && (quote || !strchr(SPACES, *in)); in++) {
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

static tl_status add_next_step(tl_pipeline *pipeline, const char **cursor, char *word) {
    TL_TRY(next_word(cursor, word));
    if (!starts_flag(word))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is no step: steps start with --", word);
    char *name = word + 2, *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    const tl_step_type *type = tl_step_type_find(name);
    if (type && !value && type->info.value && **cursor && !starts_flag(*cursor)) {
        name = (char *)type->info.name;
        value = word;
        TL_TRY(next_word(cursor, value));
        if (type->info.value_is_optional)
            return TL_FAIL(TL_ERROR_ARGUMENT, "an optional value needs its '=': write --%s=%s",
                           name, value);
    }
    return tl_pipeline_add(pipeline, name, value);
}

tl_status tl_pipeline_parse(tl_pipeline *pipeline, const char *steps) {
    if (!pipeline || !steps)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_parse: an argument is NULL");
    char *word = tl_allocate(strlen(steps) + 1, 1);
    if (!word)
        return TL_ERROR_MEMORY;
    const size_t own = pipeline->additions.count;
    tl_status status = TL_OK;
    for (const char *cursor = skip_spaces(steps); status == TL_OK && *cursor;)
        status = add_next_step(pipeline, &cursor, word);
    if (status != TL_OK)
        tl_pipeline_truncate(pipeline, own);
    tl_free(word);
    return status;
}
