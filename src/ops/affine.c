#include "ops/warp.h"

typedef struct affine {
    tl_line u, v; /* the inverse of the user's map */
    int64_t width, height;
    tl_warping warping;
} affine;

static const tl_key_info KEYS[] = {
    {"size", "WxH", NULL, "the output's size; the input's by default"},
    TL_KEYS_WARPING,
};

static tl_status parse(tl_arguments *arguments, void *settings) {
    affine *map = settings;
    double m[6];
    if (tl_scan_list(arguments->value, m, 6) != 6)
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is not six numbers A:B:C:D:E:F", arguments->value);
    const double a = m[0], b = m[1], c = m[2], d = m[3], e = m[4], f = m[5];
    const double determinant = a * e - b * d;
    if (!(fabs(determinant) > 1e-12 * (fabs(a * e) + fabs(b * d))))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the map is singular: it squeezes the image to a line");
    map->u = (tl_line){e / determinant, -b / determinant, (b * f - c * e) / determinant};
    map->v = (tl_line){-d / determinant, a / determinant, (c * d - a * f) / determinant};
    const char *size = tl_key_given(arguments, "size");
    if (size)
        tl_read_size(arguments, size, &map->width, &map->height);
    map->warping = tl_read_warping(arguments);
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const affine *map = settings;
    if (map->width) {
        flow->shape.width = map->width;
        flow->shape.height = map->height;
    }
    TL_TRY(tl_check_line(map->u, &flow->shape));
    TL_TRY(tl_check_line(map->v, &flow->shape));
    tl_note_warp(&flow->effects, map->u, map->v);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const affine *map = settings;
    return tl_add_warp(builder, &map->warping, map->u, map->v, &in->shape, out);
}

const tl_step_type tl_step_affine = {
    .info = {.name = "affine",
             .value = "A:B:C:D:E:F",
             .help = "Move (x, y) to (Ax + By + C, Dx + Ey + F), without antialiasing",
             .example = "1:0.2:0:0:1:0,size=900x600",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(affine),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
