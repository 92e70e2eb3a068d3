#include "steps/warp.h"

typedef struct affine {
    tl_map inverse; /* of the user's map */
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
    const tl_map given = {{m[0], m[1], m[2]}, {m[3], m[4], m[5]}};
    if (!(fabs(tl_map_determinant(given)) > 1e-12 * (fabs(m[0] * m[4]) + fabs(m[1] * m[3]))))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the map is singular: it squeezes the image to a line");
    map->inverse = tl_map_inverse(given);
    const char *size = tl_key_given(arguments, "size");
    if (size)
        tl_read_size(arguments, size, &map->width, &map->height);
    map->warping = tl_read_warping(arguments);
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const affine *map = settings;
    const tl_shape in = flow->shape;
    if (map->width) {
        flow->shape.width = map->width;
        flow->shape.height = map->height;
    }
    return tl_note_warp(flow, &map->warping, map->inverse, &in);
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const affine *map = settings;
    return tl_add_warp(builder, &map->warping, map->inverse, in, out);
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
