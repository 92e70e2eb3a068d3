/* Growing text, and reading text the same way in every locale. */
#ifndef TL_BASE_TEXT_H
#define TL_BASE_TEXT_H

#include "base/error.h"
#include "base/memory.h"

#include <stdbool.h>

/* Zero it to start; free `data` with tl_free. A failed allocation is remembered, so a run of
 * appends needs one check, at its end. It can hold any bytes, and always ends in a NUL. */
typedef struct tl_text {
    char *data;
    size_t length, capacity;
    bool failed;
} tl_text;

void tl_text_append(tl_text *text, const void *bytes, size_t size);
/* Numbers are formatted as in the C locale. */
void tl_text_print(tl_text *text, const char *format, ...) TL_PRINTF(2, 3);
tl_status tl_text_status(const tl_text *text);
/* Moves it into the arena, and leaves it empty, after a failure too. */
tl_status tl_text_keep(tl_text *text, tl_arena *arena, tl_bytes *kept);

static inline tl_bytes tl_text_bytes(const tl_text *text) {
    return (tl_bytes){(const uint8_t *)text->data, text->length};
}

/* Ignoring ASCII case. */
bool tl_same_name(const char *a, const char *b);
bool tl_same_name_n(const char *text, size_t length, const char *name);
/* The place of `name` among choices such as "yes|no", or -1. */
int tl_find_choice(const char *choices, const char *name);

/* strsep, which Windows lacks. */
char *tl_take_part(char **rest, char separator);

/* These read a decimal number at *cursor and move past it, or return false. Neither skips
 * spaces, and neither takes NaN, infinity or what would overflow. */
bool tl_scan_integer(const char **cursor, int64_t *value);
bool tl_scan_number(const char **cursor, double *value);

uint64_t tl_hash(const void *bytes, size_t size, uint64_t seed);

#endif
