#include "plan/builder.h"

#include "plan/assemble.h"
#include "plan/bands.h"

#include <string.h>

tl_status tl_builder_start(tl_builder *builder, const tl_shape *input, bool no_fuse) {
    *builder = (tl_builder){.frame = {input->width, input->height, tl_format_pixel(input->format)},
                            .slices = input->slices,
                            .no_fuse = no_fuse};
    TL_TRY(tl_plan_new(NULL, &builder->plan));
    builder->plan->input_slices = input->slices;
    builder->plan->window = (tl_rect){0, 0, input->width, input->height};
    return TL_OK;
}

void tl_builder_begin_step(tl_builder *builder, const char *name) {
    builder->step = name;
    builder->starts_pass = builder->no_fuse;
}

static tl_status assemble(tl_builder *builder) {
    tl_plan *plan = builder->plan;
    const tl_stage *stages = builder->stages;
    size_t count = builder->count;
    if (builder->failed)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory while planning");
    plan->output_slices = builder->slices;
    if (!builder->no_fuse) {
        plan->window = (tl_rect){0, 0, builder->frame.width, builder->frame.height};
        TL_TRY(tl_narrow(&plan->arena, &stages, &count, &plan->window));
    }
    return tl_fuse(plan, stages, count, builder->frame.pixel);
}

tl_status tl_builder_finish(tl_builder *builder, tl_status status, tl_plan **plan) {
    if (status == TL_OK)
        status = assemble(builder);
    tl_free(builder->stages);
    if (status != TL_OK)
        tl_plan_release(builder->plan);
    *plan = status == TL_OK ? builder->plan : NULL;
    return status;
}

void *tl_builder_table(tl_builder *builder, size_t count, size_t size) {
    void *table = tl_arena_allocate(&builder->plan->arena, count, size);
    builder->failed |= !table;
    return table;
}

tl_status tl_builder_own(tl_builder *builder, void *object, void (*release)(void *object)) {
    tl_plan_cleanup *cleanup = tl_builder_table(builder, 1, sizeof *cleanup);
    if (!cleanup) {
        release(object);
        return TL_ERROR_MEMORY;
    }
    *cleanup = (tl_plan_cleanup){builder->plan->cleanups, object, release};
    builder->plan->cleanups = cleanup;
    return TL_OK;
}

static tl_pixel pixel_or(tl_pixel given, tl_pixel fallback) {
    return (tl_pixel){given.sample ? given.sample : fallback.sample,
                      given.channels ? given.channels : fallback.channels};
}

void tl_add_stage(tl_builder *builder, tl_stage stage) {
    strncpy(stage.name, builder->step, sizeof stage.name - 1);
    stage.in = builder->frame;
    stage.out = (tl_frame){stage.out.width ? stage.out.width : stage.in.width,
                           stage.out.height ? stage.out.height : stage.in.height,
                           pixel_or(stage.out.pixel, stage.in.pixel)};
    stage.slices = builder->slices;
    stage.along_depth = builder->along_depth;
    stage.starts_pass = builder->starts_pass;
    builder->starts_pass = false;
    builder->frame = stage.out;

    if (builder->count == builder->capacity) {
        const size_t capacity = 2 * builder->capacity + 8;
        tl_stage *grown = tl_reallocate(builder->stages, capacity, sizeof stage);
        if (!grown) {
            builder->failed = true;
            return;
        }
        builder->stages = grown;
        builder->capacity = capacity;
    }
    builder->stages[builder->count++] = stage;
}

void tl_add_point(tl_builder *builder, tl_point op) {
    op.in = builder->frame.pixel;
    op.out = pixel_or(op.out, op.in);
    tl_point *stored = tl_builder_table(builder, 1, sizeof op);
    if (stored)
        *stored = op;
    tl_add_stage(builder,
                 (tl_stage){.kind = TL_STAGE_POINT, .out.pixel = op.out, .points = {stored, 1}});
}

void tl_builder_begin_bands(tl_builder *builder) {
    builder->bands = builder->frame.pixel.channels;
    builder->first_of_bands = builder->count;
    builder->frame.pixel.channels = 1;
}

void tl_builder_end_bands(tl_builder *builder) {
    bool by_band = false;
    for (size_t i = builder->first_of_bands; i < builder->count; i++)
        by_band |= tl_type_of(&builder->stages[i])->takes_one_band;
    for (size_t i = builder->first_of_bands; i < builder->count && !builder->failed; i++) {
        builder->stages[i].by_band = by_band;
        builder->failed =
            !tl_stage_take_bands(&builder->plan->arena, &builder->stages[i], 0, builder->bands);
    }
    builder->frame.pixel.channels = builder->bands;
    builder->bands = 0;
}

void tl_builder_turn_volume(tl_builder *builder) {
    const int64_t height = builder->frame.height;
    builder->frame.height = builder->slices;
    builder->slices = height;
    builder->along_depth = !builder->along_depth;
}
