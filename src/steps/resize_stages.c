/* The stages of a resize. */
#include "plan/opencv.h"
#include "plan/thin.h"
#include "steps/crop.h"
#include "steps/light.h"
#include "steps/resize.h"

typedef struct axes {
    tl_sampling x, y, depth;
    bool down_first;
} axes;

/* Pillow then takes the pixels as they are, which only its MKS filters would not. */
static bool is_crop(const tl_resize_geometry *geometry) {
    const float *region = geometry->region;
    return region[0] == floorf(region[0]) && region[2] - region[0] == (float)geometry->width &&
           region[1] == floorf(region[1]) && region[3] - region[1] == (float)geometry->height;
}

static tl_weight_form form_of(const tl_resizing *resizing, const tl_shape *in) {
    const bool in_bytes = tl_facts_of(in->format)->encoding == TL_ENCODING_U8 &&
                          !resizing->is_precise && resizing->light == TL_LIGHT_ENCODED;
    const bool as_torch = resizing->match == TL_MATCH_TORCHVISION;
    if (!in_bytes && resizing->filter != TL_FILTER_NEAREST)
        return as_torch ? TL_WEIGHTS_TORCH_FLOAT : TL_WEIGHTS_FLOAT;
    if (as_torch)
        return resizing->is_nearest_exact ? TL_WEIGHTS_TORCH_EXACT : TL_WEIGHTS_TORCHVISION;
    return resizing->match == TL_MATCH_OPENCV ? TL_WEIGHTS_OPENCV : TL_WEIGHTS_PILLOW;
}

static axes sample_axes(const tl_resizing *resizing, const tl_shape *in,
                        const tl_resize_geometry *geometry) {
    const tl_weight_form form = form_of(resizing, in);
    const tl_rect kept = geometry->kept;
    const float *region = geometry->region;
    const bool is_mks =
        resizing->filter == TL_FILTER_MKS2013 || resizing->filter == TL_FILTER_MKS2021;
    const tl_filter filter = is_mks && is_crop(geometry) ? TL_FILTER_BOX : resizing->filter;
    const tl_edge edge = resizing->edge;
    return (axes){
        {in->width, geometry->width, region[0], region[2], kept.x, kept.width, filter, edge, form},
        {in->height, geometry->height, region[1], region[3], kept.y, kept.height, filter, edge,
         form},
        {in->slices, geometry->slices, 0, (float)in->slices, 0, geometry->slices, resizing->filter,
         edge, form},
        tl_resize_goes_down_first(resizing, in, geometry)};
}

/* One stage over the axes that are not NULL. */
static tl_status add_stage(tl_builder *builder, const tl_sampling *x, const tl_sampling *y) {
    if (!x && !y)
        return TL_OK;
    tl_stage stage = {.kind = TL_STAGE_RESAMPLE,
                      .out = {.width = x ? x->count : 0, .height = y ? y->count : 0}};
    const bool is_nearest = (x ? x : y)->filter == TL_FILTER_NEAREST;
    if (!is_nearest && x && tl_is_thin(builder, x, false)) {
        TL_TRY(tl_add_thin_resample(builder, x, false));
        return add_stage(builder, NULL, y);
    }
    if (!is_nearest && y && tl_is_thin(builder, y, true)) {
        TL_TRY(add_stage(builder, x, NULL));
        return tl_add_thin_resample(builder, y, true);
    }
    if (is_nearest) {
        stage.kind = TL_STAGE_REMAP;
        stage.remap = (tl_remap){.x.step = 1, .y.step = 1};
    }
    if (x)
        TL_TRY(is_nearest ? tl_make_nearest(builder, x, &stage.remap.x)
                          : tl_add_weights(builder, x, &stage.resample.x));
    if (y)
        TL_TRY(is_nearest ? tl_make_nearest(builder, y, &stage.remap.y)
                          : tl_add_weights(builder, y, &stage.resample.y));
    tl_add_stage(builder, stage);
    return TL_OK;
}

static const tl_sampling *if_changing(const tl_sampling *sampling) {
    return tl_sampling_changes(sampling) ? sampling : NULL;
}

static tl_status add_passes(tl_builder *builder, const axes *all) {
    const tl_sampling *x = if_changing(&all->x), *y = if_changing(&all->y);
    if (all->down_first && all->y.filter != TL_FILTER_NEAREST) {
        TL_TRY(add_stage(builder, NULL, y));
        y = NULL;
    }
    TL_TRY(add_stage(builder, x, y));
    tl_builder_turn_volume(builder);
    TL_TRY(add_stage(builder, NULL, if_changing(&all->depth)));
    tl_builder_turn_volume(builder);
    return TL_OK;
}

static tl_status add_filtering(tl_builder *builder, const tl_resizing *resizing, const axes *all,
                               const tl_flow *flow) {
    const tl_shape *in = &flow->shape;
    const tl_working working = tl_working_of(in->format);
    const bool in_light = resizing->light != TL_LIGHT_ENCODED && working.colours > 0;
    const bool weighs_by_alpha =
        in_light ? working.channels > working.colours
                 : tl_has_straight_alpha(in) && resizing->match < TL_MATCH_TORCHVISION;
    if (in_light)
        TL_TRY(tl_add_unpack_light(builder, in, resizing->gamma));
    else if (all->x.form >= TL_WEIGHTS_FLOAT)
        tl_add_unpack_floats(builder, in->format);
    else
        tl_add_unpack(builder, in->format);
    if (weighs_by_alpha)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_PREMULTIPLY});
    TL_TRY(resizing->match == TL_MATCH_OPENCV
               ? tl_add_opencv_resize(builder, &all->x, &all->y,
                                      tl_band_count(flow) * (int)tl_format_channels(in->format))
               : add_passes(builder, all));
    if (weighs_by_alpha)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_UNPREMULTIPLY});
    if (in_light)
        tl_add_encode_light(builder, in, resizing->gamma);
    tl_add_pack(builder, in->format);
    return TL_OK;
}

tl_status tl_resize_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                          tl_builder *builder) {
    const tl_resizing suited = tl_resizing_for(settings, &in->shape), *resizing = &suited;
    tl_resize_geometry geometry;
    TL_TRY(tl_resize_measure(resizing, in, &geometry));
    const axes all = sample_axes(resizing, &in->shape, &geometry);
    bool across = tl_sampling_changes(&all.x), down = tl_sampling_changes(&all.y);
    if (resizing->match == TL_MATCH_OPENCV && resizing->filter != TL_FILTER_NEAREST)
        across = down = across || down;
    if (resizing->filter == TL_FILTER_NEAREST)
        TL_TRY(add_passes(builder, &all));
    else if (across || down || tl_sampling_changes(&all.depth))
        TL_TRY(add_filtering(builder, resizing, &all, in));
    /* A resampled axis has made only what is kept; another is still to be cropped. */
    return tl_add_crop(builder, in, (across ? 0 : geometry.kept.x) - geometry.left,
                       (down ? 0 : geometry.kept.y) - geometry.top, out, &resizing->fill);
}
