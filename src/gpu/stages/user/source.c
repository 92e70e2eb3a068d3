/* OpenCL leaves it undefined to read an image with the wrong one of read_imagef, read_imageui and
 * read_imagei, and no compiler reports which a kernel calls. So its source is searched. */
#include "gpu/stages/user/user.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* Moves past spaces and comments, and gives the length of the word or sign there; 0 at the end. */
static size_t next_token(const char **cursor) {
    for (;;) {
        const char *text = *cursor += strspn(*cursor, " \t\r\n");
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
