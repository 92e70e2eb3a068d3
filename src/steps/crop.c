#include "steps/crop.h"

#include "steps/fill.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct crop {
    tl_rect rect;
    bool is_centred, to_even;
    int edge; /* the place among the key's choices */
    tl_fill fill;
} crop;

enum { FILL, CLAMP, MIRROR, REFLECT, WRAP };

static const tl_key_info KEYS[] = {
    {"at", "X:Y", NULL, "the top left corner, in place of +X+Y"},
    TL_KEY_CENTER,
    {"fill", "COLOUR", NULL,
     "the colour outside the image; without it, reaching there is an error"},
    {"edge", "fill|clamp|mirror|reflect|wrap", "fill",
     "what lies outside the image; reflect is a mirror that does not repeat the last pixel"},
};

static bool scan_coordinate(const char **cursor, int64_t *place) {
    return tl_scan_integer(cursor, place) && *place >= -TL_MAX_SIDE && *place <= TL_MAX_SIDE;
}

/* "+5", "-5" or "+-5". */
static bool scan_offset(const char **cursor, int64_t *offset) {
    *cursor += strncmp(*cursor, "+-", 2) == 0;
    return (**cursor == '+' || **cursor == '-') && scan_coordinate(cursor, offset);
}

static void read_corner(tl_arguments *arguments, crop *cut) {
    const char *text = tl_key_given(arguments, "at"), *cursor = text;
    if (!text)
        return;
    if (!cut->is_centred)
        tl_reject(arguments, "the corner is given twice: drop +X+Y, or at");
    cut->is_centred = false;
    if (!scan_coordinate(&cursor, &cut->rect.x) || *cursor++ != ':' ||
        !scan_coordinate(&cursor, &cut->rect.y) || *cursor)
        tl_reject(arguments, "at must be two whole numbers, X:Y, not '%s'", text);
}

/* Other tools take four numbers, and do not agree on what they are. */
static void translate_box(tl_arguments *arguments) {
    const char *cursor = arguments->value;
    int64_t n[4];
    for (int i = 0; i < 4; i++) {
        if (!scan_coordinate(&cursor, &n[i]) ||
            (i < 3 ? *cursor != ',' && *cursor != ':' : *cursor))
            return;
        cursor += i < 3;
        cursor += strspn(cursor, " ");
    }
    char corners[128] = "";
    if (n[2] > n[0] && n[3] > n[1])
        snprintf(corners, sizeof corners,
                 ", or %" PRId64 "x%" PRId64 "%+" PRId64 "%+" PRId64
                 " for left, top, right and bottom",
                 n[2] - n[0], n[3] - n[1], n[0], n[1]);
    tl_reject(arguments,
              "'%s' is not WxH+X+Y: write %" PRId64 "x%" PRId64 "%+" PRId64 "%+" PRId64
              " for x, y, width and height%s",
              arguments->value, n[2], n[3], n[0], n[1], corners);
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    crop *cut = settings;
    translate_box(arguments);
    const char *cursor = arguments->value;
    int64_t sides[3];
    const bool has_size = tl_scan_sides(arguments, &cursor, sides) == 2 && sides[0] && sides[1];
    cut->rect = (tl_rect){.width = sides[0], .height = sides[1]};
    cut->is_centred = !*cursor;
    if (!has_size || (!cut->is_centred && !(scan_offset(&cursor, &cut->rect.x) &&
                                            scan_offset(&cursor, &cut->rect.y) && !*cursor)))
        tl_reject(arguments, "'%s' is not WxH+X+Y or WxH", arguments->value);
    read_corner(arguments, cut);
    cut->to_even = tl_key_choice(arguments, "center") == 1;
    cut->fill = tl_key_fill(arguments, "fill");
    if ((cut->edge = tl_key_choice(arguments, "edge")) != FILL && cut->fill.is_given)
        tl_reject(arguments, "fill=COLOUR goes with edge=fill only");
    return TL_OK;
}

static tl_rect place(const crop *cut, const tl_shape *image) {
    tl_rect rect = cut->rect;
    if (cut->is_centred) {
        rect.x = tl_half_margin(image->width - rect.width, cut->to_even);
        rect.y = tl_half_margin(image->height - rect.height, cut->to_even);
    }
    return rect;
}

static bool reaches_past(tl_rect rect, const tl_shape *image) {
    return rect.x < 0 || rect.y < 0 || rect.x + rect.width > image->width ||
           rect.y + rect.height > image->height;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const crop *cut = settings;
    tl_shape *image = &flow->shape;
    const tl_rect rect = place(cut, image);
    const bool fills = cut->edge == FILL && reaches_past(rect, image);
    if (fills && !cut->fill.is_given)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "%" PRId64 "x%" PRId64 "%+" PRId64 "%+" PRId64 " reaches past the %" PRId64
                       "x%" PRId64 " image: add fill=COLOUR to allow that",
                       rect.width, rect.height, rect.x, rect.y, image->width, image->height);
    image->width = rect.width;
    image->height = rect.height;
    tl_note_move(flow, (tl_map){{1, 0, (double)rect.x}, {0, 1, (double)rect.y}}, true,
                 fills ? &cut->fill : NULL);
    return TL_OK;
}

tl_status tl_add_crop(tl_builder *builder, const tl_flow *in, int64_t x, int64_t y,
                      const tl_shape *out, const tl_fill *fill) {
    tl_stage stage = {.kind = TL_STAGE_REMAP,
                      .out = {.width = out->width, .height = out->height},
                      .remap = {.x = {.origin = x, .step = 1}, .y = {.origin = y, .step = 1}}};
    TL_TRY(tl_fill_stage(builder, in, fill, false, stage.remap.fill, &stage));
    if (x || y || out->width != builder->frame.width || out->height != builder->frame.height)
        tl_add_stage(builder, stage);
    return TL_OK;
}

static tl_remap_axis fold_axis(tl_builder *builder, int edge, int64_t first, int64_t count,
                               int64_t size) {
    const tl_edge rule = edge == CLAMP  ? TL_EDGE_CLAMP
                         : edge == WRAP ? TL_EDGE_WRAP
                                        : TL_EDGE_MIRROR;
    int32_t *index = tl_builder_table(builder, (size_t)count, sizeof *index);
    for (int64_t i = 0; index && i < count; i++)
        index[i] = edge == REFLECT ? tl_reflected((int32_t)(first + i), (int32_t)size)
                                   : tl_edge_index((int32_t)(first + i), (int32_t)size, rule);
    return (tl_remap_axis){.index = index};
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const crop *cut = settings;
    const tl_rect rect = place(cut, &in->shape);
    if (cut->edge == FILL || !reaches_past(rect, &in->shape))
        return tl_add_crop(builder, in, rect.x, rect.y, out, &cut->fill);
    tl_add_stage(
        builder,
        (tl_stage){
            .kind = TL_STAGE_GATHER,
            .out = {.width = rect.width, .height = rect.height},
            .remap = {.x = fold_axis(builder, cut->edge, rect.x, rect.width, in->shape.width),
                      .y = fold_axis(builder, cut->edge, rect.y, rect.height, in->shape.height)}});
    return TL_OK;
}

const tl_step_type tl_step_crop = {
    .info = {.name = "crop",
             .value = "WxH+X+Y | WxH",
             .help = "Cut out a rectangle, centred unless it has a place",
             .example = "224x224,center=even",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(crop),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
