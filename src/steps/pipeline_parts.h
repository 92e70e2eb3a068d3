/* A pipeline from the inside: steps that have been parsed. */
#ifndef TL_STEPS_PIPELINE_PARTS_H
#define TL_STEPS_PIPELINE_PARTS_H

#include "steps/pipeline.h"
#include "steps/step.h"

typedef struct tl_step {
    const tl_step_type *type; /* NULL if it is skipped */
    const void *settings;
    tl_bytes identity; /* all that was given, files included: what plans are cached under */
    uint64_t outline;  /* in place of its addition's, where each image has steps of its own; or 0 */
} tl_step;

/* What one call added: a step, or one for each image. It never changes, so pipelines share it. */
typedef struct tl_addition {
    atomic_int references;
    size_t entries; /* 0 if one step serves all images */
    tl_step *steps;
    const char *const *words; /* for tl_pipeline_step_at */
    uint64_t outline;         /* a hash of those, but for a size */
    tl_arena arena;
} tl_addition;

struct tl_pipeline {
    tl_array additions; /* pointers */
};

static inline bool tl_is_size_syntax(const char *syntax) {
    return syntax && strncmp(syntax, "WxH", 3) == 0;
}

/* The request's next step, or NULL. Start `place` at 0. */
const tl_step *tl_next_step(const tl_plan_request *request, size_t *place);
/* Drops all but the first `count` additions. */
void tl_pipeline_truncate(tl_pipeline *pipeline, size_t count);

tl_status tl_fail_on_unknown_step(const char *name);
/* An addition whose steps are all skipped, until they are filled. */
tl_status tl_pipeline_add_blank(tl_pipeline *pipeline, size_t entries);

/* Has `parse` fill a new addition to the pipeline, whose arena `arguments` then has. */
typedef tl_status (*tl_addition_parser)(tl_addition *added, const tl_step_type *type,
                                        tl_arguments *arguments, const void *user);
tl_status tl_pipeline_add_with(tl_pipeline *pipeline, const char *name, tl_arguments arguments,
                               tl_addition_parser parse, const void *user);
/* Reads name, value, ..., NULL into the arguments, and leaves room for `spare` more pairs. */
tl_status tl_take_keys(tl_arguments *arguments, const char *const *keys, size_t spare);
/* `identity` is scratch memory. */
tl_status tl_parse_step(const tl_step_type *type, tl_arguments arguments, tl_text *identity,
                        tl_step *step);

#endif
