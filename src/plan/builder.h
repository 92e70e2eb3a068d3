/* Collects the stages that steps ask for, and makes a plan of them. A failed allocation is
 * remembered until tl_builder_finish, so only a table's pointer needs checking. */
#ifndef TL_PLAN_BUILDER_H
#define TL_PLAN_BUILDER_H

#include "base/lru.h"
#include "plan/plan.h"

typedef struct tl_builder {
    tl_plan *plan;
    tl_lru *weights; /* a cache of them, or NULL */
    tl_stage *stages;
    size_t count, capacity;
    bool failed;

    tl_frame frame; /* what the next stage reads */
    int64_t slices;
    bool along_depth;
    bool padding_is_set; /* any x channel and spare bits are as the format wants them */

    int bands;             /* while stages are added for one of them */
    size_t first_of_bands; /* the first such stage */

    const char *step;
    bool no_fuse, starts_pass;
} tl_builder;

tl_status tl_builder_start(tl_builder *builder, const tl_shape *input, bool no_fuse);
/* Names the stages that follow. */
void tl_builder_begin_step(tl_builder *builder, const char *name);
/* Gives the plan if `status` is TL_OK and all went well; otherwise frees it. */
tl_status tl_builder_finish(tl_builder *builder, tl_status status, tl_plan **plan);

/* Zeroed memory that lasts as long as the plan. */
void *tl_builder_table(tl_builder *builder, size_t count, size_t size);
/* Calls release(object) when the plan goes, or now if that cannot be arranged. */
tl_status tl_builder_own(tl_builder *builder, void *object, void (*release)(void *object));

/* The builder fills in the stage's name, input, and whatever of its output is 0. */
void tl_add_stage(tl_builder *builder, tl_stage stage);
/* Likewise for one operation. */
void tl_add_point(tl_builder *builder, tl_point op);
/* Between these two, stages are added for one channel, and they come to take all that there are. */
void tl_builder_begin_bands(tl_builder *builder);
void tl_builder_end_bands(tl_builder *builder);
/* Turns the volume so that vertical stages work along its depth, or back. */
void tl_builder_turn_volume(tl_builder *builder);

#endif
