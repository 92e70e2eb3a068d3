/* Memory and strings for the command. Running out of memory ends it with a message. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Makes room for one more in an array of `count`, which has only ever been grown by this. */
void *grow(void *array, size_t count, size_t size);

/* Zero it to start, and free `data`. After any append it ends in a NUL. */
typedef struct text {
    char *data;
    size_t length, capacity;
} text;

void append_bytes(text *to, const void *bytes, size_t size);
void append(text *to, const char *words);
/* A new string, for free(). */
char *format_text(const char *format, ...) PRINTF(1);
/* Likewise, with control characters and bytes that are not UTF-8 written as escapes. */
char *printable(const char *words);

/* Zero it to start. It holds copies. */
typedef struct name_list {
    char **items;
    size_t count;
} name_list;

void add_name(void *list, const char *name);
void sort_names(name_list *list);
void free_names(name_list *list);

/* The bytes of the character at `bytes`, or 0 if that is not valid UTF-8. */
size_t utf8_length(const char *bytes);
bool same_name(const char *a, const char *b);
bool starts_with(const char *words, const char *start);
/* Reads decimal digits at *cursor and moves past them. */
bool scan_count(const char **cursor, uint64_t *count);
/* FNV-1a, 64 bits. --shard promises it, so it can never change. */
uint64_t hash_text(const char *words);

#endif
