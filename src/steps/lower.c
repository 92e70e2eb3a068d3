/* Walks a pipeline over a shape: to find the result's shape, or to build the plan. */
#include "steps/pipeline.h"

#include "base/sized.h"
#include "image/profile.h"
#include "steps/ends.h"
#include "steps/pipeline_parts.h"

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

static bool takes_picture(const tl_step_type *type, const void *settings, const tl_shape *image) {
    return type->needs_picture && type->needs_picture(settings, image);
}

static bool takes_bands(const tl_step_type *type, const void *settings, const tl_shape *image) {
    const bool is_data = image->meaning & (TL_IMAGE_DATA | TL_IMAGE_LABELS) &&
                         !image->premultiplied && !tl_facts_of(image->format)->is_packed &&
                         tl_format_find(image->format, 'x') < 0;
    return TL_FORMAT_BANDS(image->format) ||
           (is_data && !type->takes_whole_pixels && !takes_picture(type, settings, image));
}

/* `builder` is NULL when only shapes are wanted. */
static tl_status shape_and_lower(const tl_step_type *type, const void *settings, tl_flow *flow,
                                 tl_builder *builder) {
    const tl_flow before = *flow;
    if (type->shape) {
        TL_TRY(type->shape(settings, flow));
        TL_TRY(check_flow(flow));
        flow->shape.kind = kind_for(&flow->shape);
    }
    if (flow->effects.chose_type ||
        TL_FORMAT_TYPE(flow->shape.format) != TL_FORMAT_TYPE(before.shape.format))
        flow->shape.meaning &= TL_IMAGE_DATA;
    if (!builder)
        return TL_OK;
    tl_builder_begin_step(builder, type->info.name);
    return type->lower(settings, &before, &flow->shape, builder);
}

static tl_status apply(const tl_step_type *type, const void *settings, tl_flow *flow,
                       tl_builder *builder) {
    if (!takes_bands(type, settings, &flow->shape))
        return shape_and_lower(type, settings, flow, builder);
    const bool was_premultiplied = flow->shape.premultiplied;
    flow->bands = TL_FORMAT_ORDER(flow->shape.format);
    flow->shape.format = tl_format_complete(TL_FORMAT(TL_ORDER_GRAY, 0), flow->shape.format);
    flow->shape.premultiplied = false;
    if (builder)
        tl_builder_begin_bands(builder);
    TL_TRY(shape_and_lower(type, settings, flow, builder));
    if (tl_format_channels(flow->shape.format) != 1)
        return TL_FAIL(TL_ERROR_ARGUMENT, "each band must stay one channel");
    if (builder)
        tl_builder_end_bands(builder);
    flow->shape.format = tl_format_complete(TL_FORMAT(flow->bands, 0), flow->shape.format);
    flow->shape.premultiplied = was_premultiplied;
    flow->bands = 0;
    return tl_format_check(flow->shape.format);
}

static bool keeps_bands(const tl_plan_request *request) {
    if (!TL_FORMAT_BANDS(request->input.format) || request->to_srgb ||
        (request->store_format && !TL_FORMAT_BANDS(request->store_format)))
        return false;
    const tl_step *step;
    for (size_t place = 0; (step = tl_next_step(request, &place));)
        if (takes_picture(step->type, step->settings, &request->input))
            return false;
    return true;
}

/* If any step needs the picture, the other bands are not even read. */
static tl_flow start_flow(const tl_plan_request *request) {
    const tl_format format = request->input.format;
    tl_flow flow = {.shape = request->input,
                    .effects = {.to_input = TL_IDENTITY, .scale_x = 1, .scale_y = 1},
                    .palette = request->palette,
                    .aspect = request->aspect,
                    .max_pixels = request->max_pixels ? request->max_pixels : TL_DEFAULT_MAX_PIXELS,
                    .numbers_are_colours = request->is_picture_file};
    if (!keeps_bands(request))
        flow.shape.format = TL_FORMAT_PICTURE(format);
    if (!TL_FORMAT_BANDS(flow.shape.format) &&
        tl_profile_suits(request->profile, flow.shape.format))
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
    const tl_step *step;
    for (size_t place = 0; (step = tl_next_step(request, &place));) {
        const tl_status status = take_step(step->type, step->settings, flow, builder);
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
    const tl_shape first = start_flow(request).shape;
    TL_TRY(tl_builder_start(&builder, &first, request->no_fuse));
    builder.weights = request->weights;
    builder.plan->input = request->input;
    builder.plan->output = flow.shape;
    builder.plan->outline = tl_request_outline(request);
    return tl_builder_finish(&builder, walk(request, &flow, &builder), plan);
}

void tl_plan_request_key(const tl_plan_request *request, tl_text *key) {
    const tl_shape *input = &request->input;
    const bool uses_profile =
        request->profile.size &&
        (request->to_srgb || tl_request_has_step(request, tl_step_srgb.info.name));
    const size_t profile_size = uses_profile ? request->profile.size : 0;
    const int64_t numbers[] = {
        input->width,
        input->height,
        input->slices,
        input->format | (int64_t)request->store_format << 32,
        input->kind | input->premultiplied << 8 | input->planar << 9 | input->bilevel << 10 |
            request->to_srgb << 11 | !!request->palette << 14 | request->store_premultiplied << 12 |
            request->no_fuse << 13 | request->is_picture_file << 15 | (int64_t)input->meaning << 32,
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
    const tl_step *step;
    for (size_t place = 0; (step = tl_next_step(request, &place));)
        tl_text_append(key, step->identity.data, step->identity.size);
}

static tl_status shape_of_image(const tl_pipeline *pipeline, size_t entry,
                                const tl_image_desc *input, tl_shape *output, tl_effects *effects) {
    const size_t entries = tl_pipeline_entries(pipeline);
    if (entries && entry >= entries)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the steps have no values for image %zu", entry);
    tl_image_desc desc;
    TL_TRY(tl_desc_read(input, &desc));
    tl_plan_request request = {.pipeline = pipeline,
                               .entry = entry,
                               .input = tl_shape_of_desc(&desc),
                               .max_pixels = UINT64_MAX};
    request.input.planar = desc.flags & TL_IMAGE_PLANAR;
    return tl_pipeline_shape(&request, output, effects);
}

tl_status tl_pipeline_output_at(const tl_pipeline *pipeline, size_t image,
                                const tl_image_desc *input, tl_image_desc *output) {
    tl_shape shape;
    if (!output)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_output: the output is NULL");
    TL_TRY(shape_of_image(pipeline, image, input, &shape, NULL));
    const tl_image_desc desc = tl_desc_of_shape(&shape);
    return TL_SIZED_WRITE(output, &desc);
}

tl_status tl_pipeline_output(const tl_pipeline *pipeline, const tl_image_desc *input,
                             tl_image_desc *output) {
    return tl_pipeline_output_at(pipeline, 0, input, output);
}

tl_status tl_pipeline_only_moves(const tl_pipeline *pipeline, const tl_image_desc *input,
                                 int *answer) {
    tl_shape shape;
    tl_effects effects;
    if (!answer)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_pipeline_only_moves: the answer is NULL");
    TL_TRY(shape_of_image(pipeline, 0, input, &shape, &effects));
    *answer = !effects.changed_samples;
    return TL_OK;
}
