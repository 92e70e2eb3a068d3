/* What the libFuzzer targets share. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 0 keeps the input if it is new, and -1 never does. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
enum { IGNORED = -1 };

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition,                    \
                    tl_error_message());                                                           \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Requires that a file of that format gives the same answer from memory and from a slow pipe, and
 * that its pixels survive being written as `written_as`. */
int fuzz_decoder(const char *format, const char *written_as, tl_bytes file);
/* Reads every page of a file of that format, and writes it with all its metadata in a format that
 * the file's size picks. Requires that what is written opens again. */
int fuzz_copying(const char *format, tl_bytes file);

#endif
