#include "json.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DEPTH = 8, INDENT = 2 };

static struct {
    char closers[MAX_DEPTH];
    int depth;
    bool has_members; /* the innermost open value */
} state;

static void start_value(const char *key) {
    if (state.depth > 0)
        printf("%s\n%*s", state.has_members ? "," : "", state.depth * INDENT, "");
    if (key)
        printf("\"%s\": ", key);
    state.has_members = true;
}

void json_open(const char *key, char bracket) {
    start_value(key);
    putchar(bracket);
    state.closers[state.depth++] = bracket == '{' ? '}' : ']';
    state.has_members = false;
}

void json_close(void) {
    state.depth--;
    if (state.has_members)
        printf("\n%*s", state.depth * INDENT, "");
    printf("%c%s", state.closers[state.depth], state.depth == 0 ? "\n" : "");
    state.has_members = true;
}

/* Returns whether every byte was kept. */
static bool write_text(const char *key, const char *words) {
    start_value(key);
    if (!words) {
        fputs("null", stdout);
        return true;
    }
    bool is_exact = true;
    putchar('"');
    for (size_t length; *words; words += length ? length : 1) {
        length = utf8_length(words);
        is_exact = is_exact && length > 0;
        if (length == 0)
            fputs("\\ufffd", stdout);
        else if (*words == '"' || *words == '\\' || *words == '\n')
            printf("\\%c", *words == '\n' ? 'n' : *words);
        else if ((unsigned char)*words < ' ')
            printf("\\u%04x", (unsigned)*words);
        else
            fwrite(words, 1, length, stdout);
    }
    putchar('"');
    return is_exact;
}

void json_text(const char *key, const char *words) {
    write_text(key, words);
}

void json_path(const char *key, const char *path) {
    if (write_text(key, path))
        return;
    char *hex_key = format_text("%s_hex", key);
    start_value(hex_key);
    free(hex_key);
    putchar('"');
    for (; *path; path++)
        printf("%02x", (unsigned char)*path);
    putchar('"');
}

void json_count(const char *key, uint64_t count) {
    start_value(key);
    printf("%" PRIu64, count);
}

void json_number(const char *key, double number) {
    start_value(key);
    if (isfinite(number))
        printf("%.10g", number);
    else
        fputs("null", stdout);
}

void json_flag(const char *key, bool flag) {
    start_value(key);
    fputs(flag ? "true" : "false", stdout);
}
