/* Writes one JSON value to standard output, piece by piece. `key` is NULL outside an object. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

/* `bracket` is '{' or '['. */
void json_open(const char *key, char bracket);
void json_close(void);

/* NULL is null. A byte that is not UTF-8 becomes U+FFFD. */
void json_text(const char *key, const char *words);
/* Likewise; and where that loses bytes, "KEY_hex" follows with all of them. */
void json_path(const char *key, const char *path);
void json_count(const char *key, uint64_t count);
/* null unless it is finite. */
void json_number(const char *key, double number);
void json_flag(const char *key, bool flag);

#endif
