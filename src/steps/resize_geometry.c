/* The sizes and places of a resize. */
#include "steps/resize.h"

#include <inttypes.h>

/* Too long a side is left for the limits to refuse. */
static int64_t derived(const tl_resizing *resizing, double exact) {
    const double slack = 1e-9; /* 0.29 * 100 is just under 29 */
    const double whole = resizing->rounds_to_even
                             ? rint(exact)
                             : floor(exact + (resizing->rounds_down ? slack : 0.5 + slack));
    return (int64_t)fmin(fmax(whole, 1), 1e15);
}

static void scale_sides(const tl_resizing *resizing, double width, double height, bool is_line,
                        tl_resize_geometry *geometry) {
    const double box_width = (double)resizing->sides[0], box_height = (double)resizing->sides[1];
    double wanted = resizing->percent, present = 100; /* the ratio, kept as a fraction */
    if (box_width && box_height && resizing->fit == TL_FIT_STRETCH) {
        geometry->width = resizing->sides[0];
        geometry->height = resizing->sides[1];
        if (resizing->never_enlarges) {
            geometry->width = tl_min(geometry->width, derived(resizing, width));
            geometry->height = tl_min(geometry->height, derived(resizing, height));
        }
        return;
    }
    if (box_width || box_height) {
        const bool goes_inside = resizing->fit == TL_FIT_INSIDE || resizing->fit == TL_FIT_PAD;
        const bool width_rules = box_width && box_height
                                     ? (box_width * height <= box_height * width) == goes_inside
                                     : box_width != 0;
        wanted = width_rules ? box_width : box_height;
        present = width_rules ? width : height;
    }
    if (resizing->never_enlarges)
        wanted = fmin(wanted, present);
    if (resizing->rounds_to_even) /* as Python's round(side * ratio) */
        wanted /= present, present = 1;
    geometry->width = derived(resizing, width * wanted / present);
    geometry->height = is_line && !box_height ? 1 : derived(resizing, height * wanted / present);
}

static void place(const tl_resizing *resizing, tl_resize_geometry *geometry) {
    const int64_t spare_x = resizing->sides[0] - geometry->width;
    const int64_t spare_y = resizing->sides[1] - geometry->height;
    tl_rect *kept = &geometry->kept;
    *kept = (tl_rect){0, 0, geometry->width, geometry->height};
    if (resizing->fit == TL_FIT_COVER)
        *kept = (tl_rect){tl_half_margin(tl_max(-spare_x, 0), resizing->centres_to_even),
                          tl_half_margin(tl_max(-spare_y, 0), resizing->centres_to_even),
                          tl_min(kept->width, resizing->sides[0]),
                          tl_min(kept->height, resizing->sides[1])};
    const bool pads = resizing->fit == TL_FIT_PAD;
    geometry->left = pads ? tl_half_margin(spare_x, resizing->centres_to_even) : 0;
    geometry->top = pads ? tl_half_margin(spare_y, resizing->centres_to_even) : 0;
    geometry->out_width = pads ? resizing->sides[0] : kept->width;
    geometry->out_height = pads ? resizing->sides[1] : kept->height;
}

/* Of the pixels as the steps so far have left them. */
static double aspect_to_undo(const tl_resizing *resizing, const tl_flow *flow) {
    const tl_effects *effects = &flow->effects;
    if (!resizing->makes_square || !flow->aspect)
        return 1;
    return (effects->transposed ? 1 / flow->aspect : flow->aspect) * effects->scale_y /
           effects->scale_x;
}

tl_status tl_resize_measure(const tl_resizing *resizing, const tl_flow *flow,
                            tl_resize_geometry *geometry) {
    const tl_shape *in = &flow->shape;
    const double whole[4] = {0, 0, (double)in->width, (double)in->height};
    const double *region = flow->full_width       ? flow->covered
                           : resizing->has_region ? resizing->region
                                                  : whole;
    float *held = geometry->region;
    for (int i = 0; i < 4; i++)
        held[i] = (float)region[i];
    if (held[2] > whole[2] || held[3] > whole[3])
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "the region reaches past the %" PRId64 "x%" PRId64 " image", in->width,
                       in->height);
    if (held[0] >= held[2] || held[1] >= held[3])
        return TL_FAIL(TL_ERROR_ARGUMENT, "the region is empty");

    const double width = flow->full_width ? (double)flow->full_width : region[2] - region[0];
    const double height = flow->full_width ? (double)flow->full_height : region[3] - region[1];
    const double aspect = aspect_to_undo(resizing, flow); /* the finer axis gives way */
    scale_sides(resizing, width * fmin(aspect, 1), height / fmax(aspect, 1), in->kind >= TL_KIND_1D,
                geometry);
    geometry->slices = resizing->sides[2] ? resizing->sides[2] : in->slices;
    if (resizing->never_enlarges)
        geometry->slices = tl_min(geometry->slices, in->slices);
    TL_TRY(tl_check_size(geometry->width, geometry->height, 1, UINT64_MAX));
    place(resizing, geometry);
    return TL_OK;
}

bool tl_resize_goes_down_first(const tl_resizing *resizing, const tl_shape *in,
                               const tl_resize_geometry *geometry) {
    const int64_t lost_rows = in->height - geometry->height;
    if (resizing->match == TL_MATCH_PILLOW13)
        return lost_rows > tl_max(0, 2 * (in->width - geometry->width));
    return resizing->match == TL_MATCH_PILLOW12 && in->height > 100 * in->width && lost_rows > 0;
}

/* The images between the passes count against the limit too. */
static tl_status check_intermediates(const tl_resizing *resizing, const tl_flow *flow,
                                     const tl_resize_geometry *geometry) {
    const tl_shape *in = &flow->shape;
    const tl_rect *kept = &geometry->kept;
    const bool down_first = tl_resize_goes_down_first(resizing, in, geometry);
    TL_TRY(tl_check_size(kept->width, kept->height, in->slices, flow->max_pixels));
    if (resizing->filter == TL_FILTER_NEAREST)
        return TL_OK;
    const double share_of_rows = (double)(geometry->region[3] - geometry->region[1]) *
                                 (double)kept->height / (double)geometry->height;
    const tl_status status =
        down_first ? tl_check_size(in->width, kept->height, in->slices, flow->max_pixels)
                   : tl_check_size(kept->width, (int64_t)ceil(share_of_rows), in->slices,
                                   flow->max_pixels);
    return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "between its two passes");
}

static tl_line line_of(bool is_vertical, const float *region, int64_t outputs, int64_t shift) {
    const double start = region[is_vertical];
    const double step = (region[2 + is_vertical] - start) / (double)outputs;
    return (tl_line){is_vertical ? 0 : step, is_vertical ? step : 0, start + (double)shift * step};
}

static void note_move(const tl_resizing *resizing, tl_flow *flow,
                      const tl_resize_geometry *geometry) {
    const tl_shape *in = &flow->shape;
    const tl_rect kept = geometry->kept;
    const float *region = geometry->region;
    const bool keeps_size = geometry->width == in->width && geometry->height == in->height &&
                            geometry->slices == in->slices && region[0] == 0 && region[1] == 0 &&
                            region[2] == (float)in->width && region[3] == (float)in->height;
    const bool pads = kept.width < geometry->out_width || kept.height < geometry->out_height;
    const tl_map map = {line_of(false, region, geometry->width, kept.x - geometry->left),
                        line_of(true, region, geometry->height, kept.y - geometry->top)};
    tl_note_move(flow, map, keeps_size || resizing->filter == TL_FILTER_NEAREST,
                 pads ? &resizing->fill : NULL);
    flow->effects.made_square |= resizing->makes_square && flow->aspect;
}

tl_resizing tl_resizing_for(const void *settings, const tl_shape *image) {
    tl_resizing resizing = *(const tl_resizing *)settings;
    if (image->meaning & TL_IMAGE_LABELS && !resizing.names_filter)
        resizing.filter = TL_FILTER_NEAREST;
    return resizing;
}

tl_status tl_resize_shape(const void *settings, tl_flow *flow) {
    const tl_resizing suited = tl_resizing_for(settings, &flow->shape), *resizing = &suited;
    tl_resize_geometry geometry;
    TL_TRY(tl_resize_measure(resizing, flow, &geometry));
    TL_TRY(
        tl_check_size(geometry.out_width, geometry.out_height, geometry.slices, flow->max_pixels));
    TL_TRY(check_intermediates(resizing, flow, &geometry));
    const float *region = geometry.region;
    const double width = flow->full_width ? (double)flow->full_width : region[2] - region[0];
    const double height = flow->full_width ? (double)flow->full_height : region[3] - region[1];
    note_move(resizing, flow, &geometry);
    flow->effects.scale_x *= (double)geometry.width / width;
    flow->effects.scale_y *= (double)geometry.height / height;
    flow->shape.width = geometry.out_width;
    flow->shape.height = geometry.out_height;
    flow->shape.slices = geometry.slices;
    return TL_OK;
}
