/* One run of some steps on random pixels, with the CPU's result to hold a device to. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "support/guarded.h"

typedef struct trial {
    guarded from, to, expected;
} trial;

/* The test devices but the CPU whose names start with `api`; NULL past the last. With none at
 * all, the program ends as skipped. */
const char *test_gpu(const char *api, size_t index);
/* False for a processor, where compiling a kernel takes seconds, unless $TRILOBE_TEST_SCALE asks
 * for more than the default tests. */
bool can_afford_more(const tl_context *context);
tl_pipeline *pipeline_of(const char *steps);
tl_image_desc desc_of(const char *format, int64_t width, int64_t height, int64_t slices);

/* With a context the images lie on its device; with a seed their strides are drawn. */
trial trial_create(const tl_pipeline *pipeline, tl_image_desc input, tl_context *device,
                   uint64_t *seed);
tl_status trial_run(tl_context *context, const tl_pipeline *pipeline, const trial *one,
                    const tl_run_options *options);
/* Checks the result and the guard bytes, and spoils the result so that the trial can run again. */
void trial_check(trial *one);
void trial_free(trial *one);
/* All of the above, on tight host images. */
void check_steps(tl_context *context, const char *steps, tl_image_desc input);

#endif
