/* --levels: (v - low) / (high - low), held to 0..1, in the codes of the output's type. */
#include "steps/step.h"

#include <float.h>

typedef struct range {
    float low, high;
} range;

typedef struct levels {
    bool is_automatic;
    range given;
} levels;

/* What the automatic range needs to know of the working samples. */
typedef struct channels {
    int colours;
    float opaque;
} channels;

static tl_status parse(tl_arguments *arguments, void *settings) {
    levels *stretch = settings;
    double ends[2];
    stretch->is_automatic = tl_same_name(arguments->value, "auto");
    if (stretch->is_automatic)
        return TL_OK;
    if (tl_scan_list(arguments->value, ends, 2) != 2 || fabs(ends[0]) + fabs(ends[1]) > FLT_MAX)
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is neither LOW:HIGH nor auto", arguments->value);
    stretch->given = (range){(float)ends[0], (float)ends[1]};
    if (stretch->given.low == stretch->given.high)
        return TL_FAIL(TL_ERROR_ARGUMENT, "LOW and HIGH must differ, and '%s' is no range",
                       arguments->value);
    return TL_OK;
}

/* Integers that stand for their own value have no white, so they become a type that has. */
static tl_status shape(const void *settings, tl_flow *flow) {
    (void)settings;
    const tl_type_facts *type = tl_facts_of(flow->shape.format);
    if (!type->is_float && !type->is_packed)
        flow->shape.format = TL_FORMAT(TL_FORMAT_ORDER(flow->shape.format),
                                       type->sample == TL_U8 ? TL_TYPE_UNORM8 : TL_TYPE_UNORM16);
    flow->effects.chose_type = true;
    return TL_OK;
}

static float sample_at(const tl_view *whole, const uint8_t *row, int64_t index) {
    return whole->pixel.sample == TL_U8    ? (float)row[index]
           : whole->pixel.sample == TL_U16 ? (float)((const uint16_t *)row)[index]
                                           : ((const float *)row)[index];
}

static tl_status find_range(const void *state, const tl_view *whole, tl_pool *pool,
                            tl_monitor *monitor, void *found) {
    (void)pool;
    const int colours = ((const channels *)state)->colours;
    range seen = {FLT_MAX, -FLT_MAX};
    for (int64_t y = 0; y < whole->height; y++) {
        const uint8_t *row = tl_view_row(whole, y, 0);
        TL_TRY(tl_monitor_poll(monitor));
        for (int64_t x = 0; x < whole->width; x++)
            for (int c = 0; c < colours; c++) {
                const float value = sample_at(whole, row, x * whole->pixel.channels + c);
                seen.low = value < seen.low && value >= -FLT_MAX ? value : seen.low;
                seen.high = value > seen.high && value <= FLT_MAX ? value : seen.high;
            }
    }
    *(range *)found = seen;
    return TL_OK;
}

/* A constant image becomes black. */
static void stretch_row(const void *state, const tl_view *whole, const void *found, int64_t y,
                        uint8_t *out) {
    const channels *working = state;
    const range ends = *(const range *)found;
    const float span = ends.high > ends.low ? fminf(ends.high - ends.low, FLT_MAX) : 1;
    const uint8_t *row = tl_view_row(whole, y, 0);
    for (int64_t x = 0, index = 0; x < whole->width; x++)
        for (int c = 0; c < whole->pixel.channels; c++, index++) {
            const float value = sample_at(whole, row, index);
            ((float *)out)[index] =
                c < working->colours ? (value - ends.low) / span : value / working->opaque;
        }
}

static void add_operation(tl_builder *builder, tl_point_kind kind, int colours, float for_colour,
                          float for_alpha) {
    tl_point op = {.kind = kind};
    for (int c = 0; c < TL_MAX_CHANNELS; c++)
        op.operand[c] = c < colours ? for_colour : for_alpha;
    tl_add_point(builder, op);
}

/* Integers saturate by themselves. Twice 1 - max(v, 0) holds floats to 0..1. */
static void add_clamp(tl_builder *builder, int colours) {
    for (int side = 0; side < 2; side++) {
        tl_add_point(
            builder,
            (tl_point){
                .kind = TL_POINT_CURVE,
                .curve = {
                    .colours = colours, .knee = INFINITY, .slope = -1, .lift = 1, .exponent = 1}});
        add_operation(builder, TL_POINT_ADD, colours, 1, 0);
    }
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const levels *stretch = settings;
    const tl_format format = in->shape.format;
    const tl_working working = tl_working_of(format);
    channels *known = tl_builder_table(builder, 1, sizeof *known);
    if (!known)
        return TL_ERROR_MEMORY;
    *known = (channels){working.colours, (float)tl_facts_of(format)->full};
    const bool is_weighted = in->shape.premultiplied && working.colours > 0;
    (stretch->is_automatic && !is_weighted ? tl_add_unpack : tl_add_unpack_floats)(builder, format);
    if (is_weighted)
        tl_add_alpha_change(builder, TL_FORMAT_TYPE(format), false);
    if (stretch->is_automatic) {
        tl_add_stage(builder,
                     (tl_stage){.kind = TL_STAGE_SURVEY,
                                .out.pixel.sample = TL_F32,
                                .survey = {find_range, stretch_row, sizeof(range), known}});
    } else {
        const range ends = stretch->given;
        add_operation(builder, TL_POINT_ADD, working.colours, -ends.low, 0);
        add_operation(builder, TL_POINT_DIVIDE, working.colours, ends.high - ends.low,
                      known->opaque);
    }
    if (working.colours > 0 && (tl_facts_of(format)->is_float || is_weighted))
        add_clamp(builder, working.colours);
    if (is_weighted)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_PREMULTIPLY});
    tl_add_full_scale(builder, TL_POINT_MULTIPLY, TL_FORMAT_TYPE(out->format), working.channels);
    tl_add_pack(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_levels = {
    .info = {.name = "levels",
             .value = "LOW:HIGH | auto",
             .help = "Stretch a range of values to black..white; auto is the image's own",
             .example = "20:230"},
    .settings_size = sizeof(levels),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
