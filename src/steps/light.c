#include "steps/light.h"

#include <float.h>

/* IEC 61966-2-1. */
static const double SRGB_KNEE = 0.04045, SRGB_SLOPE = 12.92, SRGB_LIFT = 0.055, SRGB_POWER = 2.4;

static double light_of(double value, double gamma) {
    if (gamma)
        return pow(value, gamma);
    return value <= SRGB_KNEE ? value / SRGB_SLOPE
                              : pow((value + SRGB_LIFT) / (1 + SRGB_LIFT), SRGB_POWER);
}

static tl_point power_curve(int colours, double exponent) {
    return (tl_point){.kind = TL_POINT_CURVE,
                      .curve = {.colours = colours,
                                .knee = FLT_MIN,
                                .gain = 1,
                                .exponent = (float)exponent,
                                .scale = 1}};
}

static tl_status add_table(tl_builder *builder, const tl_working *working, double gamma) {
    float *table =
        tl_builder_table(builder, (size_t)256 * (size_t)working->channels, sizeof *table);
    if (!table)
        return TL_ERROR_MEMORY;
    for (int code = 0; code < 256; code++) {
        const float light = (float)light_of(code / 255.0, gamma);
        for (int c = 0; c < working->channels; c++)
            table[256 * c + code] = c < working->colours ? light : (float)code;
    }
    tl_add_point(builder,
                 (tl_point){.kind = TL_POINT_LOOKUP, .out.sample = TL_F32, .table = table});
    return TL_OK;
}

tl_status tl_add_unpack_light(tl_builder *builder, const tl_shape *shape, double gamma) {
    const tl_working working = tl_working_of(shape->format);
    const tl_type type = TL_FORMAT_TYPE(shape->format);
    if (tl_facts_of(shape->format)->encoding == TL_ENCODING_U8 && !shape->premultiplied) {
        tl_add_unpack(builder, shape->format);
        return add_table(builder, &working, gamma);
    }
    tl_add_unpack_floats(builder, shape->format);
    if (shape->premultiplied) /* colour over alpha already goes from 0 to 1 */
        tl_add_point(builder, (tl_point){.kind = TL_POINT_UNPREMULTIPLY});
    else
        tl_add_full_scale(builder, TL_POINT_DIVIDE, type, working.colours);
    tl_point op = power_curve(working.colours, gamma ? gamma : SRGB_POWER);
    if (!gamma) {
        op.curve.knee = (float)SRGB_KNEE;
        op.curve.slope = (float)(1 / SRGB_SLOPE);
        op.curve.gain = (float)(1 / (1 + SRGB_LIFT));
        op.curve.lift = (float)(SRGB_LIFT / (1 + SRGB_LIFT));
    }
    tl_add_point(builder, op);
    return TL_OK;
}

void tl_add_encode_light(tl_builder *builder, const tl_shape *shape, double gamma) {
    const int colours = tl_working_of(shape->format).colours;
    tl_point op = power_curve(colours, 1 / (gamma ? gamma : SRGB_POWER));
    if (!gamma) {
        op.curve.knee = (float)(SRGB_KNEE / SRGB_SLOPE);
        op.curve.slope = (float)SRGB_SLOPE;
        op.curve.scale = (float)(1 + SRGB_LIFT);
        op.curve.shift = (float)-SRGB_LIFT;
    }
    tl_add_point(builder, op);
    if (shape->premultiplied)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_PREMULTIPLY});
    else
        tl_add_full_scale(builder, TL_POINT_MULTIPLY, TL_FORMAT_TYPE(shape->format), colours);
}
