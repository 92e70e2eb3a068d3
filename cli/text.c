#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("trilobe: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

void *grow(void *array, size_t count, size_t size) {
    const bool is_full = (count & (count - 1)) == 0; /* the room is a power of two */
    return is_full ? checked(count < SIZE_MAX / 2 / size
                                 ? realloc(array, (count ? count * 2 : 1) * size)
                                 : NULL)
                   : array;
}

void append_bytes(text *to, const void *bytes, size_t size) {
    if (!to->data || to->length + size >= to->capacity) {
        to->capacity = (to->length + size) * 2 + 1;
        to->data = checked(realloc(to->data, to->capacity));
    }
    memcpy(to->data + to->length, bytes, size);
    to->length += size;
    to->data[to->length] = '\0';
}

void append(text *to, const char *words) {
    append_bytes(to, words, strlen(words));
}

char *format_text(const char *format, ...) {
    char *words;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&words, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : words);
}

void add_name(void *list, const char *name) {
    name_list *names = list;
    names->items = grow(names->items, names->count, sizeof *names->items);
    names->items[names->count++] = format_text("%s", name);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void sort_names(name_list *list) {
    if (list->items)
        qsort(list->items, list->count, sizeof *list->items, compare_names);
}

void free_names(name_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

size_t utf8_length(const char *bytes) {
    const unsigned char *at = (const unsigned char *)bytes;
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xC2 || at[0] > 0xF4)
        return 0;
    const size_t length = at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4;
    uint32_t code = at[0] & 0xFFu >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3F);
    }
    const uint32_t lowest = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < lowest || code > 0x10FFFF || is_surrogate ? 0 : length;
}

char *printable(const char *words) {
    text shown = {0};
    append(&shown, "");
    while (*words) {
        const unsigned char byte = (unsigned char)*words;
        const size_t length = utf8_length(words);
        const bool is_plain = length > 0 && byte >= ' ' && byte != 0x7F;
        char escape[8];
        snprintf(escape, sizeof escape, "\\x%02x", byte);
        if (is_plain)
            append_bytes(&shown, words, length);
        else
            append(&shown, byte == '\n' ? "\\n" : escape);
        words += is_plain ? length : 1;
    }
    return shown.data;
}

/* The command never calls setlocale, so this is ASCII's case. */
bool same_name(const char *a, const char *b) {
    return strcasecmp(a, b) == 0;
}

bool starts_with(const char *words, const char *start) {
    return strncmp(words, start, strlen(start)) == 0;
}

bool scan_count(const char **cursor, uint64_t *count) {
    const char *start = *cursor;
    for (*count = 0; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, **cursor - '0', count))
            return false;
    return *cursor != start;
}

uint64_t hash_text(const char *words) {
    uint64_t hash = 0xCBF29CE484222325u;
    for (; *words; words++)
        hash = (hash ^ (unsigned char)*words) * 0x100000001B3u;
    return hash;
}
