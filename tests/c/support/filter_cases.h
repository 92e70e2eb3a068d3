/* Pipelines that reach each GPU kernel of the filters, and each of its forms. */
#ifndef TESTS_FILTER_CASES_H
#define TESTS_FILTER_CASES_H

#include <stddef.h>

typedef struct filter_case {
    const char *format, *steps;
} filter_case;

/* The first few reach every kernel once. */
enum { BASIC_FILTER_CASES = 12 };

/* NULL past the last. */
const filter_case *filter_case_at(size_t index);

#endif
