/* Walks a pipeline over a shape: to find the result's shape, or to build the plan. */
#include "ops/pipeline.h"

#include "base/sized.h"
#include "image/profile.h"
#include "ops/ends.h"
#include "ops/steps.h"

static tl_kind kind_for(const tl_shape *shape) {
    if (shape->kind == TL_KIND_1D_ARRAY)
        return shape->height > 1 ? TL_KIND_2D_ARRAY : shape->kind;
    if (shape->kind == TL_KIND_2D_ARRAY || shape->slices > 1)
        return shape->kind == TL_KIND_2D_ARRAY ? shape->kind : TL_KIND_3D;
    return shape->kind != TL_KIND_3D && shape->height > 1 ? TL_KIND_2D : shape->kind;
}

static tl_status check_flow(const tl_flow *flow) {
    return tl_check_size(flow->shape.width, flow->shape.height, flow->shape.slices,
                         flow->max_pixels);
}

/* `builder` is NULL when only shapes are wanted. */
static tl_status apply(const tl_step_type *type, const void *settings, tl_flow *flow,
                       tl_builder *builder) {
    const tl_flow before = *flow;
    if (type->shape) {
        TL_TRY(type->shape(settings, flow));
        TL_TRY(check_flow(flow));
        flow->shape.kind = kind_for(&flow->shape);
    }
    if (!builder)
        return TL_OK;
    tl_builder_begin_step(builder, type->info.name);
    return type->lower(settings, &before, &flow->shape, builder);
}

static tl_status walk(const tl_plan_request *request, tl_flow *flow, tl_builder *builder) {
    *flow =
        (tl_flow){.shape = request->input,
                  .effects = {.scale_x = 1, .scale_y = 1},
                  .max_pixels = request->max_pixels ? request->max_pixels : TL_DEFAULT_MAX_PIXELS};
    if (tl_profile_suits(request->profile, request->input.format))
        flow->profile = request->profile;
    TL_TRY(check_flow(flow));
    TL_TRY(apply(&tl_step_orient, request, flow, builder));
    if (request->to_srgb)
        TL_TRY(apply(&tl_step_srgb, NULL, flow, builder));
    for (const tl_step *step = request->pipeline ? request->pipeline->first : NULL; step;
         step = step->next) {
        flow->shape.bilevel = false;
        const tl_status status = apply(step->type, step->settings, flow, builder);
        if (status != TL_OK)
            return TL_FAIL_IN(status, "--%s", step->type->info.name);
        flow->full_width = flow->full_height = 0;
    }
    return apply(&tl_step_store, request, flow, builder);
}

tl_status tl_pipeline_shape(const tl_plan_request *request, tl_shape *output, tl_effects *effects) {
    tl_flow flow;
    TL_TRY(walk(request, &flow, NULL));
    *output = flow.shape;
    if (effects)
        *effects = flow.effects;
    return TL_OK;
}

tl_status tl_pipeline_plan(const tl_plan_request *request, tl_plan **plan) {
    tl_flow flow;
    tl_builder builder;
    *plan = NULL;
    TL_TRY(walk(request, &flow, NULL)); /* every size is checked before any table is made */
    TL_TRY(tl_builder_start(&builder, &request->input, request->no_fuse));
    builder.plan->output = flow.shape;
    builder.plan->effects = flow.effects;
    return tl_builder_finish(&builder, walk(request, &flow, &builder), plan);
}

void tl_plan_request_key(const tl_plan_request *request, tl_text *key) {
    const tl_shape *input = &request->input;
    const bool uses_profile =
        request->profile.size &&
        (request->to_srgb || tl_pipeline_has_step(request->pipeline, tl_step_srgb.info.name));
    const size_t profile_size = uses_profile ? request->profile.size : 0;
    const int64_t numbers[] = {
        input->width,
        input->height,
        input->slices,
        input->format | (int64_t)request->store_format << 32,
        input->kind | input->premultiplied << 8 | input->planar << 9 | input->bilevel << 10 |
            request->to_srgb << 11 | request->store_premultiplied << 12 | request->no_fuse << 13,
        request->orientation | (int64_t)request->shrink << 32,
        request->full_width,
        request->full_height,
        (int64_t)request->max_pixels,
        (int64_t)profile_size,
    };
    tl_text_append(key, numbers, sizeof numbers);
    tl_text_append(key, request->profile.data, profile_size);
    if (request->pipeline)
        tl_text_append(key, request->pipeline->identity.data, request->pipeline->identity.length);
}

tl_status tl_pipeline_output(const tl_pipeline *pipeline, const tl_image_desc *input,
                             tl_image_desc *output) {
    tl_image_desc desc;
    TL_TRY(tl_desc_read(input, &desc));
    if (!output)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_output: the output is NULL");
    tl_plan_request request = {
        .pipeline = pipeline, .input = tl_shape_of_desc(&desc), .max_pixels = UINT64_MAX};
    request.input.planar = desc.flags & TL_IMAGE_PLANAR;
    tl_shape shape;
    TL_TRY(tl_pipeline_shape(&request, &shape, NULL));
    desc = tl_desc_of_shape(&shape);
    return TL_SIZED_WRITE(output, &desc);
}
