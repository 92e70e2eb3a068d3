/* Seeded random pipelines and images, for holding one way of running them to another. */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include "base/text.h"
#include "support/check.h"

typedef struct test_case {
    char steps[2048];
    tl_image_desc input; /* without strides */
} test_case;

/* The names of the suites; NULL past the last. */
const char *suite_name(size_t index);
/* A case of about `side` pixels a side at most, whose steps suit its image. The caller frees the
 * pipeline. */
test_case draw_case(const char *suite, uint64_t *seed, int64_t side, tl_pipeline **pipeline);

#endif
