/* A pipeline from the inside: steps that have been parsed. */
#ifndef TL_STEPS_PIPELINE_PARTS_H
#define TL_STEPS_PIPELINE_PARTS_H

#include "steps/step.h"

typedef struct tl_step {
    struct tl_step *next;
    const tl_step_type *type;
    const void *settings;
    const char *const *words; /* for tl_pipeline_step_at */
} tl_step;

struct tl_pipeline {
    tl_step *first, *last;
    tl_text identity; /* all that was given, files included: what plans are cached under */
    tl_arena arena;
};

/* Drops the steps after `last`, and the identity after `length`. */
void tl_pipeline_truncate(tl_pipeline *pipeline, tl_step *last, size_t length);

#endif
