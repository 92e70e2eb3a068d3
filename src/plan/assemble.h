/* The planner's own steps from a list of stages to passes. */
#ifndef TL_PLAN_ASSEMBLE_H
#define TL_PLAN_ASSEMBLE_H

#include "plan/plan.h"

typedef struct tl_plan_cleanup {
    struct tl_plan_cleanup *next;
    void *object;
    void (*release)(void *object);
} tl_plan_cleanup;

/* An empty plan, which retains `parent` if there is one. */
tl_status tl_plan_new(tl_plan *parent, tl_plan **plan);

/* The part of its input that a stage needs to make `rect` of its output. */
tl_rect tl_stage_needs(const tl_stage *stage, tl_rect rect);
/* Replaces a list of stages by one, in the arena, that makes only *rect of the output and has no
 * needless crop. *rect becomes the part of the input that it reads. The list may end up empty. */
tl_status tl_narrow(tl_arena *arena, const tl_stage **stages, size_t *count, tl_rect *rect);

/* Joins neighbouring point stages and cuts the list into the plan's passes. An empty list
 * becomes a copy of the plan's window, whose pixel is `pixel`. */
tl_status tl_fuse(tl_plan *plan, const tl_stage *stages, size_t count, tl_pixel pixel);

#endif
