#include "plan/kernel_source.h"

#include <string.h>

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* ---- Characters ----------------------------------------------------------------------------- */

/* A byte that starts no UTF-8 sequence is a character of its own, as in Latin-1. */
static int character_bytes(const char *text) {
    const uint8_t lead = (uint8_t)*text;
    const int bytes = lead < 0xC2 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (int i = 1; i < bytes; i++)
        if (((uint8_t)text[i] & 0xC0) != 0x80)
            return 1;
    return bytes;
}

static bool is_odd_space(const char *text, int bytes) {
    static const char SPACES[] = "\u00A0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008"
                                 "\u2009\u200A\u202F\u205F\u3000";
    char character[5] = "";
    return bytes == 1 ? (uint8_t)*text == 0xA0
                      : strstr(SPACES, memcpy(character, text, (size_t)bytes)) != NULL;
}

void tl_source_append_plain(tl_text *text, const char *source) {
    for (int bytes; *source; source += bytes) {
        const bool is_space = is_odd_space(source, bytes = character_bytes(source));
        tl_text_append(text, is_space ? " " : source, is_space ? 1 : (size_t)bytes);
    }
}

/* ---- Tokens --------------------------------------------------------------------------------- */

static size_t literal_length(const char *text) {
    size_t length = 1;
    while (text[length] && text[length] != *text && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == *text);
}

/* Moves past spaces and comments, and gives the length of the word, string or sign there; 0 at the
 * end. */
static size_t next_token(const char **cursor) {
    for (;;) {
        const char *text = *cursor += strspn(*cursor, " \t\r\n");
        if (*text == '"' || *text == '\'')
            return literal_length(text);
        if (text[0] != '/' || (text[1] != '/' && text[1] != '*')) {
            const size_t length = strspn(text, WORD_LETTERS);
            return length ? length : *text != '\0';
        }
        const char *closing = text[1] == '/' ? "\n" : "*/", *end = strstr(text + 2, closing);
        *cursor = end ? end + strlen(closing) : text + strlen(text);
    }
}

static bool is_word(const char *token, size_t length, const char *start, const char *rest) {
    const size_t first = strlen(start);
    return length == first + strlen(rest) && strncmp(token, start, first) == 0 &&
           strncmp(token + first, rest, length - first) == 0;
}

const char *tl_source_find_stray(const char *source, int *line, int *bytes) {
    const char *token = source;
    for (size_t length; (length = next_token(&token)) && (uint8_t)*token < 0x80;)
        token += length;
    for (*line = 1; source < token; source++)
        *line += *source == '\n';
    *bytes = character_bytes(token);
    return *token ? token : NULL;
}

bool tl_source_has(const char *source, const char *before, const char *word) {
    bool follows = !before;
    for (size_t length; (length = next_token(&source)); source += length) {
        if (follows && is_word(source, length, word, ""))
            return true;
        follows = !before || is_word(source, length, before, "");
    }
    return false;
}

/* ---- CUDA's kernels ------------------------------------------------------------------------- */

/* Moves to the bracket after the name of the next one, and gives that name's length; or 0. */
static size_t next_cuda_kernel(const char **cursor, const char **name) {
    bool is_declaring = false;
    size_t name_length = 0;
    for (size_t length; (length = next_token(cursor)); *cursor += length) {
        /* Attributes such as __launch_bounds__ have brackets too. */
        if (is_declaring && **cursor == '(' && strncmp(*name, "__", 2) != 0)
            return name_length;
        is_declaring |= is_word(*cursor, length, "__global__", "");
        *name = *cursor;
        name_length = length;
    }
    return 0;
}

/* A parameter's name is its last word outside brackets, and before any default. */
static void read_parameter_names(const char *token, tl_text *names) {
    const char *word = NULL;
    size_t word_length = 0;
    bool is_default = false;
    int depth = 0;
    for (size_t length; (length = next_token(&token)); token += length) {
        depth += (strchr("([<", *token) != NULL) - (strchr(")]>", *token) != NULL);
        is_default |= *token == '=';
        if (depth == 1 && !is_default && strchr(WORD_LETTERS, *token))
            word = token, word_length = length;
        if (depth > 0 && (depth > 1 || *token != ','))
            continue;
        if (word && !is_word(word, word_length, "void", ""))
            tl_text_print(names, "%.*s%c", (int)word_length, word, '\0');
        if (depth == 0)
            return;
        word = NULL;
        is_default = false;
    }
}

/* The last declaration counts, since a prototype may name nothing. */
bool tl_source_cuda_parameters(const char *source, const char *function, tl_text *names) {
    const char *name, *found = NULL;
    for (size_t length; (length = next_cuda_kernel(&source, &name));)
        found = is_word(name, length, function, "") ? source : found;
    if (found)
        read_parameter_names(found, names);
    return found != NULL;
}

void tl_source_cuda_kernels(const char *source, tl_text *names) {
    const char *name;
    for (size_t length; (length = next_cuda_kernel(&source, &name));)
        tl_text_print(names, "%s%.*s", names->length ? ";" : "", (int)length, name);
}

/* ---- OpenCL's images ------------------------------------------------------------------------ */

static unsigned calls_in(const char *token, size_t length, const char *function) {
    return (is_word(token, length, function, "f") ? TL_USER_FLOATS : 0) |
           (is_word(token, length, function, "ui") ? TL_USER_UNSIGNED : 0) |
           (is_word(token, length, function, "i") ? TL_USER_SIGNED : 0);
}

tl_user_numbers tl_user_numbers_of(const tl_user_kernel *user, tl_access access) {
    const char *function = access == TL_ACCESS_READ ? "read_image" : "write_image";
    unsigned in_kernel = 0, anywhere = 0;
    bool is_in_kernel = false;
    int depth = 0;
    size_t length;
    for (const char *token = user->source; (length = next_token(&token)); token += length) {
        depth += (*token == '{') - (*token == '}');
        if (depth == 0 && (*token == '}' || *token == ';'))
            is_in_kernel = false;
        is_in_kernel |= depth == 0 && is_word(token, length, user->name, "");
        anywhere |= calls_in(token, length, function);
        in_kernel |= is_in_kernel ? calls_in(token, length, function) : 0;
    }
    const unsigned found = in_kernel ? in_kernel : anywhere;
    return found & (found - 1) ? TL_USER_UNKNOWN : (tl_user_numbers)found;
}
