#include "plan/convert.h"

static const struct {
    uint32_t weight[3];
    float real[3];
} GRAY_WEIGHTS[] = {
    [TL_GRAY_BT601] = {{19595, 38470, 7471}, {0.299f, 0.587f, 0.114f}},
    [TL_GRAY_BT709] = {{13933, 46871, 4732}, {0.2126f, 0.7152f, 0.0722f}},
    [TL_GRAY_AVERAGE] = {{21845, 21846, 21845}, {1.0f / 3, 1.0f / 3, 1.0f / 3}},
};

static bool has_rgb(const tl_working *working) {
    return strpbrk(working->letters, "rgb") != NULL;
}

static void add_gray(tl_builder *builder, tl_working *working, tl_gray_method method) {
    const bool has_alpha = working->channels > working->colours;
    if (working->colours < 3) {
        const char *all = has_alpha ? "rgba" : "rgb";
        tl_add_swizzle(builder, working->letters, all, 0);
        memcpy(working->letters, all, strlen(all) + 1);
    }
    /* Float sums depend on their order, so BGR must not differ from RGB there. */
    if (builder->frame.pixel.sample == TL_F32 && working->letters[0] == 'b') {
        tl_add_swizzle(builder, working->letters, has_alpha ? "rgba" : "rgb", 0);
        working->letters[0] = 'r';
    }
    tl_point op = {.kind = TL_POINT_GRAY,
                   .out.channels = 1 + has_alpha,
                   .gray.average = method == TL_GRAY_AVERAGE};
    for (int c = 0; c < 3; c++) {
        const int colour = working->letters[0] == 'b' ? 2 - c : c;
        op.gray.weight[c] = GRAY_WEIGHTS[method].weight[colour];
        op.gray.real[c] = GRAY_WEIGHTS[method].real[colour];
    }
    tl_add_point(builder, op);
    *working = tl_working_of(TL_FORMAT(has_alpha ? TL_ORDER_GRAYA : TL_ORDER_GRAY, TL_TYPE_FLOAT));
}

/* Floats go from one type's codes to another's: normalized ones through 0..1. */
static void add_scale(tl_builder *builder, tl_point_kind kind, tl_format format) {
    if (tl_facts_of(format)->is_normalized)
        tl_add_full_scale(builder, kind, TL_FORMAT_TYPE(format), builder->frame.pixel.channels);
}

bool tl_conversion_keeps_codes(tl_format from, tl_format to) {
    const tl_type_facts *old = tl_facts_of(from), *new = tl_facts_of(to);
    return old->is_normalized != new->is_normalized && !old->is_float && !new->is_float;
}

/* For a channel of alpha that is added. */
static uint32_t opaque_word(const tl_type_facts *old, const tl_type_facts *new) {
    const double kept = old->is_packed ? UINT8_MAX : old->full;
    return tl_encode((float)(new->is_normalized                     ? new->full
                             : old->is_normalized && !new->is_float ? kept
                                                                    : 1),
                     new->encoding, 0);
}

void tl_add_conversion(tl_builder *builder, const tl_shape *from, const tl_shape *to,
                       tl_gray_method method) {
    const tl_type type = TL_FORMAT_TYPE(from->format);
    const tl_type_facts *old = tl_facts_of(from->format), *new = tl_facts_of(to->format);
    const tl_working target = tl_working_of(to->format);
    tl_working working = tl_working_of(from->format);
    const bool changes_alpha = working.colours > 0 && working.channels > working.colours &&
                               target.colours > 0 && from->premultiplied != to->premultiplied;
    const bool makes_gray = has_rgb(&working) && target.colours > 0 && !has_rgb(&target);
    const bool in_floats = old != new || (changes_alpha && old->encoding != TL_ENCODING_U8) ||
                           (makes_gray && old->encoding > TL_ENCODING_U16);
    const bool is_scaled = old != new && !tl_conversion_keeps_codes(from->format, to->format);
    if (old == new && (old->is_packed || (from->format == to->format && !changes_alpha)))
        return;

    tl_add_unpack_words(builder, from->format);
    if (in_floats)
        tl_add_decode(builder, old->encoding);
    if (changes_alpha)
        tl_add_alpha_change(builder, type, to->premultiplied);
    if (is_scaled)
        add_scale(builder, TL_POINT_DIVIDE, from->format);
    if (makes_gray)
        add_gray(builder, &working, method);
    if (new->is_packed)
        tl_add_swizzle(builder, working.letters, "rgb", 0);
    if (is_scaled)
        add_scale(builder, TL_POINT_MULTIPLY, to->format);
    if (in_floats)
        tl_add_encode(builder, new->encoding);
    if (!new->is_packed)
        tl_add_swizzle(builder, working.letters,
                       tl_order_facts_of(TL_FORMAT_ORDER(to->format))->channels,
                       opaque_word(old, new));
    builder->padding_is_set = true;
}

tl_shape tl_gray_shape(const tl_shape *shape) {
    tl_shape gray = *shape;
    tl_type type = TL_FORMAT_TYPE(shape->format);
    if (tl_facts_of(shape->format)->is_packed)
        type = type == TL_TYPE_UNORM101010 ? TL_TYPE_UNORM16 : TL_TYPE_UNORM8;
    if (tl_working_of(shape->format).colours != 1)
        gray.format =
            TL_FORMAT(tl_format_has_alpha(shape->format) ? TL_ORDER_GRAYA : TL_ORDER_GRAY, type);
    return gray;
}

tl_shape tl_flattened_shape(const tl_shape *shape) {
    tl_shape flat = *shape;
    tl_order order = TL_FORMAT_ORDER(shape->format);
    switch (order) {
    case TL_ORDER_RGBA:
    case TL_ORDER_ARGB: order = TL_ORDER_RGB; break;
    case TL_ORDER_BGRA:
    case TL_ORDER_ABGR: order = TL_ORDER_BGR; break;
    case TL_ORDER_GRAYA:
    case TL_ORDER_A: order = TL_ORDER_GRAY; break;
    case TL_ORDER_RA: order = TL_ORDER_R; break;
    default: break;
    }
    flat.format = TL_FORMAT(order, TL_FORMAT_TYPE(shape->format));
    flat.premultiplied = false;
    return flat;
}

void tl_add_flattening(tl_builder *builder, const tl_shape *from, const tl_colour *background) {
    const tl_shape flat = tl_flattened_shape(from);
    const tl_working colours = tl_working_of(flat.format);
    const tl_type_facts *type = tl_facts_of(from->format);
    if (flat.format == from->format)
        return;
    if (type->encoding == TL_ENCODING_U8)
        tl_add_unpack(builder, from->format);
    else
        tl_add_unpack_floats(builder, from->format);
    if (TL_FORMAT_ORDER(from->format) == TL_ORDER_A)
        tl_add_swizzle(builder, "a", "la", 0);
    tl_point op = {.kind = TL_POINT_FLATTEN,
                   .out.channels = colours.channels,
                   .flatten = {.opaque = (float)type->full, .premultiplied = from->premultiplied}};
    for (int c = 0; c < colours.channels; c++) {
        const double code = tl_colour_code(background, &flat, colours.letters[c], c);
        op.flatten.background[c] = (float)(type->is_float ? code : round(code));
    }
    tl_add_point(builder, op);
    tl_add_pack(builder, flat.format);
}
