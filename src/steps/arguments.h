/* A step's main value and keys, and readers for them. The first failure stays in `status`, with
 * its message, and readers then give harmless values: so a parser checks once, at its end. */
#ifndef TL_STEPS_ARGUMENTS_H
#define TL_STEPS_ARGUMENTS_H

#include "plan/pixels.h"

typedef struct tl_pair {
    const char *key, *value;
} tl_pair;

/* A colour, or else numbers, whose meaning depends on the image. Zeros are the default fill. */
typedef struct tl_fill {
    bool is_given;
    tl_colour colour;
    const double *numbers;
    size_t count;
} tl_fill;

typedef struct tl_arguments {
    const char *value; /* NULL if none was given */
    tl_pair *pairs;
    size_t count;
    const char *source; /* a kernel's source, where it came in memory */

    const tl_key_info *keys;
    size_t key_count;
    tl_arena *arena;   /* for what the settings point to */
    tl_text *identity; /* gets the content of each file that is read */
    tl_status status;
} tl_arguments;

/* Splits "VALUE,key=value,...". A comma parts them only before `name=`, and "\," never does. */
tl_status tl_arguments_split(tl_arguments *arguments, const char *text);
/* Refuses keys that the step lacks, or that come twice. */
tl_status tl_arguments_check_keys(const tl_arguments *arguments);

void tl_reject(tl_arguments *arguments, const char *format, ...) TL_PRINTF(2, 3);

/* As given, or NULL; and with the table's default in place of NULL. */
const char *tl_key_given(const tl_arguments *arguments, const char *key);
const char *tl_key_text(const tl_arguments *arguments, const char *key);

/* The place among the table's choices. */
int tl_key_choice(tl_arguments *arguments, const char *key);
bool tl_key_is_yes(tl_arguments *arguments, const char *key);
double tl_key_number(tl_arguments *arguments, const char *key, double low, double high);
tl_fill tl_key_fill(tl_arguments *arguments, const char *key);

/* `what` names the text in a message. */
int tl_read_choice(tl_arguments *arguments, const char *what, const char *text,
                   const char *choices);
double tl_read_number(tl_arguments *arguments, const char *what, const char *text, double low,
                      double high);
int64_t tl_read_integer(tl_arguments *arguments, const char *what, const char *text, int64_t low,
                        int64_t high);
tl_fill tl_read_fill(tl_arguments *arguments, const char *text);
/* Any number of numbers parted by colons, in the arena; NULL if the text is something else. */
const double *tl_read_list(tl_arguments *arguments, const char *text, size_t *count);
/* A UTF-8 file's text, in the arena, or NULL. */
const char *tl_read_text(tl_arguments *arguments, const char *path, const char *what);
/* The same for one that has been read. */
const char *tl_take_text(tl_arguments *arguments, const char *path, const tl_text *content,
                         const char *what);

/* Numbers parted by colons. Returns how many, or 0 if they are more or something else. */
size_t tl_scan_list(const char *text, double *values, size_t capacity);
/* Reads up to three sides parted by 'x', and moves past them. One that is left out is 0; one that
 * is 0 or too long is rejected. Returns how many places there were. */
int tl_scan_sides(tl_arguments *arguments, const char **cursor, int64_t sides[3]);
/* Exactly "WxH". */
void tl_read_size(tl_arguments *arguments, const char *text, int64_t *width, int64_t *height);

#endif
