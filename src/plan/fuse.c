/* Joins neighbouring point stages, and cuts stages into passes where a whole image is needed. */
#include "plan/assemble.h"

#include <stdio.h>
#include <string.h>

static bool is_identity(const tl_point *op) {
    bool same = op->kind == TL_POINT_SWIZZLE && op->in.channels == op->out.channels;
    for (int c = 0; same && c < op->out.channels; c++)
        same = op->swizzle.source[c] == c;
    return same;
}

static tl_point compose_swizzles(const tl_point *first, tl_point second) {
    second.in = first->in;
    for (int c = 0; c < second.out.channels; c++) {
        const int through = second.swizzle.source[c];
        if (through >= 0) {
            second.swizzle.source[c] = first->swizzle.source[through];
            second.swizzle.constant[c] = first->swizzle.constant[through];
        }
    }
    return second;
}

/* One step's packing and the next one's unpacking often undo each other's channel order. */
static void append_op(tl_point *ops, size_t *count, tl_point op) {
    if (op.kind == TL_POINT_SWIZZLE && *count && ops[*count - 1].kind == TL_POINT_SWIZZLE)
        op = compose_swizzles(&ops[--*count], op);
    if (!is_identity(&op))
        ops[(*count)++] = op;
}

static void append_name(tl_stage *stage, const tl_stage *previous, const tl_stage *next) {
    const size_t length = strlen(stage->name);
    if (strcmp(previous->name, next->name) != 0)
        snprintf(stage->name + length, sizeof stage->name - length, "+%s", next->name);
}

static bool must_part(const tl_stage *before, const tl_stage *stage) {
    return stage->starts_pass || stage->along_depth != before->along_depth ||
           stage->by_band != before->by_band || tl_type_of(before)->runs_alone ||
           tl_stage_needs_whole_input(stage);
}

/* Makes one stage of the point stages that start the list, and says how many those were. */
static size_t join_points(tl_arena *arena, const tl_stage *stages, size_t count, tl_stage *joined) {
    size_t taken = 1, capacity = stages[0].points.count, used = 0;
    while (taken < count && stages[taken].kind == TL_STAGE_POINT &&
           !must_part(&stages[taken - 1], &stages[taken]))
        capacity += stages[taken++].points.count;
    tl_point *ops = tl_arena_allocate(arena, capacity, sizeof *ops);
    if (!ops)
        return 0;
    for (size_t i = 0; i < taken; i++) {
        if (i > 0)
            append_name(joined, &stages[i - 1], &stages[i]);
        for (size_t j = 0; j < stages[i].points.count; j++)
            append_op(ops, &used, stages[i].points.ops[j]);
    }
    joined->out = stages[taken - 1].out;
    joined->points = (tl_points){ops, used};
    return taken;
}

static tl_status cut_into_passes(tl_plan *plan, const tl_stage *stages, size_t count) {
    plan->passes = tl_arena_allocate(&plan->arena, count, sizeof *plan->passes);
    if (!plan->passes)
        return TL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || must_part(&stages[i - 1], &stages[i]))
            plan->passes[plan->count++] = (tl_pass){.stages = &stages[i],
                                                    .in = stages[i].in,
                                                    .slices = stages[i].slices,
                                                    .along_depth = stages[i].along_depth};
        tl_pass *pass = &plan->passes[plan->count - 1];
        pass->count++;
        pass->out = stages[i].out;
    }
    return TL_OK;
}

tl_status tl_fuse(tl_plan *plan, const tl_stage *stages, size_t count, tl_pixel pixel) {
    tl_stage *fused = tl_arena_allocate(&plan->arena, count + 1, sizeof *fused);
    if (!fused)
        return TL_ERROR_MEMORY;
    size_t used = 0;
    for (size_t i = 0, taken; i < count; i += taken) {
        tl_stage *stage = &fused[used];
        *stage = stages[i];
        const bool is_point = stage->kind == TL_STAGE_POINT;
        taken = is_point ? join_points(&plan->arena, &stages[i], count - i, stage) : 1;
        if (taken == 0)
            return TL_ERROR_MEMORY;
        if (!is_point || stage->points.count > 0 || stage->starts_pass)
            used++;
    }
    if (used == 0) {
        const tl_frame frame = {plan->window.width, plan->window.height, pixel};
        fused[used++] = (tl_stage){.kind = TL_STAGE_POINT,
                                   .name = "copy",
                                   .in = frame,
                                   .out = frame,
                                   .slices = plan->input_slices};
    }
    return cut_into_passes(plan, fused, used);
}
