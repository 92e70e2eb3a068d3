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

static const tl_step *first_step(const tl_plan_request *request) {
    return request->pipeline ? request->pipeline->first : NULL;
}

static bool keeps_bands(const tl_plan_request *request) {
    if (!TL_FORMAT_BANDS(request->input.format) || request->to_srgb ||
        (request->store_format && !TL_FORMAT_BANDS(request->store_format)))
        return false;
    for (const tl_step *step = first_step(request); step; step = step->next)
        if (step->type->needs_picture && step->type->needs_picture(step->settings))
            return false;
    return true;
}

/* Steps see one band as a grey image, or else the picture without its other bands. */
static tl_flow start_flow(const tl_plan_request *request) {
    const tl_format format = request->input.format;
    tl_flow flow = {.shape = request->input,
                    .effects = {.to_input = TL_IDENTITY, .scale_x = 1, .scale_y = 1},
                    .palette = request->palette,
                    .aspect = request->aspect,
                    .max_pixels = request->max_pixels ? request->max_pixels : TL_DEFAULT_MAX_PIXELS,
                    .bands = keeps_bands(request) ? (int)tl_format_channels(format) : 1};
    flow.shape.format = flow.bands > 1 ? TL_FORMAT(TL_ORDER_GRAY, TL_FORMAT_TYPE(format))
                                       : TL_FORMAT_PICTURE(format);
    flow.shape.premultiplied &= flow.bands == 1;
    if (tl_profile_suits(request->profile, flow.shape.format))
        flow.profile = request->profile;
    return flow;
}

static tl_status take_step(const tl_step_type *type, const void *settings, tl_flow *flow,
                           tl_builder *builder) {
    flow->was_bilevel = flow->shape.bilevel;
    flow->shape.bilevel = flow->only_moves = false;
    TL_TRY(apply(type, settings, flow, builder));
    flow->effects.changed_samples |= !flow->only_moves;
    return TL_OK;
}

static tl_status walk(const tl_plan_request *request, tl_flow *flow, tl_builder *builder) {
    *flow = start_flow(request);
    TL_TRY(check_flow(flow));
    TL_TRY(take_step(&tl_step_orient, request, flow, builder));
    if (request->to_srgb)
        TL_TRY(take_step(&tl_step_srgb, NULL, flow, builder));
    for (const tl_step *step = first_step(request); step; step = step->next) {
        const tl_status status = take_step(step->type, step->settings, flow, builder);
        if (status != TL_OK)
            return TL_FAIL_IN(status, "--%s", step->type->info.name);
        flow->full_width = flow->full_height = 0;
    }
    TL_TRY(apply(&tl_step_store, request, flow, builder));
    if (flow->bands > 1) {
        flow->shape.format = tl_format_complete(TL_FORMAT(0, TL_FORMAT_TYPE(flow->shape.format)),
                                                request->input.format);
        flow->shape.premultiplied = request->input.premultiplied;
    }
    return TL_OK;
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
    const tl_shape first = start_flow(request).shape;
    TL_TRY(tl_builder_start(&builder, &first, request->no_fuse));
    builder.plan->input = request->input;
    builder.plan->output = flow.shape;
    builder.plan->bands = flow.bands;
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
            request->to_srgb << 11 | !!request->palette << 14 | request->store_premultiplied << 12 |
            request->no_fuse << 13,
        request->orientation | (int64_t)request->shrink << 32,
        request->full_width,
        request->full_height,
        (int64_t)request->max_pixels,
        (int64_t)profile_size,
    };
    tl_text_append(key, numbers, sizeof numbers);
    tl_text_append(key, &request->aspect, sizeof request->aspect);
    tl_text_append(key, request->profile.data, profile_size);
    if (request->palette)
        tl_text_append(key, request->palette, sizeof *request->palette);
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
