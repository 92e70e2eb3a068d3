/* What is read from the text of a user's kernel, since no compiler reports it. */
#ifndef TL_PLAN_KERNEL_SOURCE_H
#define TL_PLAN_KERNEL_SOURCE_H

#include "base/text.h"
#include "plan/stage.h"

/* Appends the source with a plain space for each of the other kinds, which web pages have. */
void tl_source_append_plain(tl_text *text, const char *source);
/* The first character outside comments and strings that is not ASCII, and its line; or NULL. */
const char *tl_source_find_stray(const char *source, int *line, int *bytes);

/* Whether the word stands outside comments and strings; after `before`, unless that is NULL. */
bool tl_source_has(const char *source, const char *before, const char *word);
/* Appends the names of a __global__ function's parameters, each with its NUL. False if there is no
 * such function. */
bool tl_source_cuda_parameters(const char *source, const char *function, tl_text *names);
/* Appends the names of all such functions, parted by semicolons. */
void tl_source_cuda_kernels(const char *source, tl_text *names);

/* What a kernel takes an image's samples for. OpenCL leaves it undefined to read one with the wrong
 * one of read_imagef, read_imageui and read_imagei. */
typedef enum tl_user_numbers {
    TL_USER_UNKNOWN = 0,
    TL_USER_FLOATS = 1,
    TL_USER_UNSIGNED = 2,
    TL_USER_SIGNED = 4
} tl_user_numbers;

tl_user_numbers tl_user_numbers_of(const tl_user_kernel *user, tl_access access);

#endif
