#include "steps/transform.h"

#include "steps/fill.h"

enum { FIXED_BITS = 16, FIXED_REACH = 1 << 15 }; /* of Pillow's affine map with nearest */

static const tl_key_info KEYS[] = {
    {"size", "WxH", NULL, "the output's size; the input's if absent"}, TL_KEYS_TRANSFORMING};

void tl_read_transforming(tl_arguments *arguments, tl_transforming *how) {
    static const tl_filter FILTERS[] = {TL_FILTER_BICUBIC, TL_FILTER_NEAREST, TL_FILTER_BILINEAR};
    const char *size = tl_key_given(arguments, "size");
    if (size)
        tl_read_size(arguments, size, &how->width, &how->height);
    how->warping = (tl_warping){FILTERS[tl_key_choice(arguments, "filter")], TL_EDGE_ZERO,
                                tl_key_fill(arguments, "fill"), tl_key_given(arguments, "filter")};
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_transforming *how = settings;
    double n[8] = {0};
    const size_t count = tl_scan_list(arguments->value, n, TL_COUNT(n));
    if (count != 6 && count != 8)
        tl_reject(arguments, "'%s' is not six or eight numbers parted by colons", arguments->value);
    how->map = (tl_transform){n[0], n[1], n[2], n[3], n[4], n[5], n[6], .h = n[7]};
    how->is_affine = count == 6;
    tl_read_transforming(arguments, how);
    return TL_OK;
}

static int taps_of(const tl_warping *warping, const tl_shape *in) {
    if (warping->filter == TL_FILTER_NEAREST ||
        (in->meaning & TL_IMAGE_LABELS && !warping->names_filter))
        return 1;
    return warping->filter == TL_FILTER_BILINEAR ? 2 : 4;
}

tl_status tl_transform_shape(const void *settings, tl_flow *flow) {
    const tl_transforming *how = settings;
    const tl_transform *m = &how->map;
    const tl_map affine = {{m->a, m->b, m->c}, {m->d, m->e, m->f}};
    TL_TRY(tl_check_fill(flow, &how->warping.fill));
    if (how->width)
        flow->shape.width = how->width, flow->shape.height = how->height;
    if (isnormal(tl_map_determinant(affine)))
        tl_note_scales(&flow->effects, affine);
    tl_note_move(flow, m->g == 0 && m->h == 0 ? affine : TL_NO_MAP,
                 taps_of(&how->warping, &flow->shape) == 1, &how->warping.fill);
    return TL_OK;
}

/* Pillow's position gathers rounding errors as it goes, and so must ours. */
static const int32_t *scaled_indices(tl_builder *builder, double origin, double step,
                                     int64_t outputs, int64_t inputs) {
    int32_t *index = tl_builder_table(builder, (size_t)outputs, sizeof *index);
    double position = origin + step * 0.5;
    for (int64_t i = 0; index && i < outputs; i++) {
        index[i] = position >= 0 && position < (double)inputs ? (int32_t)position : -1;
        position += step;
    }
    return index;
}

static bool fits_fixed(double per_x, double per_y, double origin, const tl_shape *out) {
    const double across = per_x * (double)out->width, down = per_y * (double)out->height;
    return fabs(origin) < FIXED_REACH && fabs(across + origin) < FIXED_REACH &&
           fabs(down + origin) < FIXED_REACH && fabs(across + down + origin) < FIXED_REACH;
}

static int64_t to_fixed(double pixels) {
    return (int64_t)floor(ldexp(pixels, FIXED_BITS) + 0.5) * (1 << (TL_WARP_BITS - FIXED_BITS));
}

static tl_status add_nearest(tl_builder *builder, const tl_transforming *how, const tl_flow *in,
                             const tl_shape *out, tl_stage stage) {
    const tl_transform *m = &how->map;
    uint32_t *fill = stage.transform.fill;
    if (how->is_affine && m->b == 0 && m->d == 0) {
        stage.kind = TL_STAGE_GATHER;
        stage.remap = (tl_remap){
            .x.index = scaled_indices(builder, m->c, m->a, out->width, in->shape.width),
            .y.index = scaled_indices(builder, m->f, m->e, out->height, in->shape.height)};
        fill = stage.remap.fill;
    } else if (how->is_affine && fits_fixed(m->a, m->b, m->c, out) &&
               fits_fixed(m->d, m->e, m->f, out)) {
        stage.kind = TL_STAGE_WARP;
        stage.warp = (tl_warp){to_fixed(m->c + m->a * 0.5 + m->b * 0.5),
                               to_fixed(m->a),
                               to_fixed(m->b),
                               to_fixed(m->f + m->d * 0.5 + m->e * 0.5),
                               to_fixed(m->d),
                               to_fixed(m->e),
                               .taps = 1,
                               .edge = TL_EDGE_ZERO};
        fill = stage.warp.fill;
    }
    TL_TRY(tl_fill_stage(builder, in, &how->warping.fill, false, fill, &stage));
    tl_add_stage(builder, stage);
    return TL_OK;
}

tl_status tl_transform_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                             tl_builder *builder) {
    const tl_transforming *how = settings;
    tl_stage stage = {.kind = TL_STAGE_TRANSFORM,
                      .out = {.width = out->width, .height = out->height},
                      .transform = how->map};
    if ((stage.transform.taps = taps_of(&how->warping, &in->shape)) == 1)
        return add_nearest(builder, how, in, out, stage);
    const tl_format format = out->format;
    const bool is_weighted = tl_has_straight_alpha(&in->shape);
    const bool is_bytes = tl_facts_of(format)->encoding == TL_ENCODING_U8;
    /* Pillow leaves the fill as it is among premultiplied pixels; floats need it to be one. */
    tl_flow weighted = *in;
    weighted.shape.premultiplied |= is_weighted && !is_bytes;
    (is_weighted && !is_bytes ? tl_add_unpack_floats : tl_add_unpack)(builder, format);
    if (is_weighted)
        tl_add_alpha_change(builder, TL_FORMAT_TYPE(format), true);
    uint32_t *fill = stage.transform.fill;
    TL_TRY(tl_fill_stage(builder, &weighted, &how->warping.fill, true, fill, &stage));
    for (int c = 0; builder->frame.pixel.sample == TL_F32 &&
                    tl_facts_of(format)->encoding == TL_ENCODING_U16 && c < TL_MAX_CHANNELS;
         c++)
        fill[c] = tl_bits_of((float)fill[c]);
    tl_add_stage(builder, stage);
    if (is_weighted)
        tl_add_alpha_change(builder, TL_FORMAT_TYPE(format), false);
    tl_add_pack(builder, format);
    return TL_OK;
}

const tl_step_type tl_step_transform = {
    .info = {.name = "transform",
             .value = "A:B:C:D:E:F[:G:H]",
             .help = "Pillow's Image.transform: (x, y) looks at (Ax+By+C, Dx+Ey+F) / (Gx+Hy+1)",
             .example = "1:0.3:0:0:1:0,fill=gray",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_transforming),
    .parse = parse,
    .shape = tl_transform_shape,
    .lower = tl_transform_lower,
};
