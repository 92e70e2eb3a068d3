#include "plan/pixels.h"

static const char *stored_letters(tl_format format) {
    return tl_order_facts_of(TL_FORMAT_ORDER(format))->channels;
}

tl_working tl_working_of(tl_format format) {
    tl_working working = {0};
    for (const char *letter = stored_letters(format); *letter; letter++)
        if (*letter != 'x' && *letter != 'a')
            working.letters[working.colours++] = *letter;
    working.channels = working.colours;
    if (tl_format_has_alpha(format))
        working.letters[working.channels++] = 'a';
    return working;
}

bool tl_has_straight_alpha(const tl_shape *shape) {
    return tl_format_has_alpha(shape->format) && !shape->premultiplied &&
           TL_FORMAT_ORDER(shape->format) != TL_ORDER_A;
}

tl_alpha_rule tl_alpha_kept(tl_format format) {
    return tl_format_has_alpha(format) ? TL_ALPHA_KEPT : TL_ALPHA_NONE;
}

static tl_sample sample_of(tl_encoding encoding) {
    tl_type type = TL_TYPE_UNORM8;
    while (tl_type_facts_of(type)->encoding != encoding)
        type++;
    return tl_type_facts_of(type)->sample;
}

void tl_add_decode(tl_builder *builder, tl_encoding encoding) {
    if (encoding != TL_ENCODING_FLOAT)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_DECODE,
                                         .out = {TL_F32, tl_is_packed(encoding) ? 3 : 0},
                                         .encoding = encoding});
}

void tl_add_encode(tl_builder *builder, tl_encoding encoding) {
    if (encoding != TL_ENCODING_FLOAT)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_ENCODE,
                                         .out = {sample_of(encoding), tl_is_packed(encoding)},
                                         .encoding = encoding});
}

static int find_source(const char *from, char letter) {
    const char *found = letter == 'x' ? NULL : strchr(from, letter);
    if (!found && letter != 'x')
        found = strpbrk(from, letter == 'a' ? "i" : "li");
    return found ? (int)(found - from) : -1;
}

void tl_add_swizzle(tl_builder *builder, const char *from, const char *to, uint32_t one) {
    const uint32_t all_ones = UINT32_MAX >> (32 - 8 * builder->frame.pixel.sample);
    tl_point op = {.kind = TL_POINT_SWIZZLE, .out.channels = (int)strlen(to)};
    bool changes = strlen(from) != strlen(to);
    for (int c = 0; to[c]; c++) {
        op.swizzle.source[c] = find_source(from, to[c]);
        op.swizzle.constant[c] = to[c] == 'x' ? all_ones : to[c] == 'a' ? one : 0;
        changes |= op.swizzle.source[c] != c;
    }
    if (changes)
        tl_add_point(builder, op);
}

void tl_add_unpack_words(tl_builder *builder, tl_format format) {
    if (!tl_facts_of(format)->is_packed)
        tl_add_swizzle(builder, stored_letters(format), tl_working_of(format).letters, 0);
}

void tl_add_pack_words(tl_builder *builder, tl_format format) {
    if (!tl_facts_of(format)->is_packed)
        tl_add_swizzle(builder, tl_working_of(format).letters, stored_letters(format), 0);
    builder->padding_is_set = true;
}

static bool works_as_stored(tl_format format) {
    const tl_encoding encoding = tl_facts_of(format)->encoding;
    return encoding == TL_ENCODING_U8 || encoding == TL_ENCODING_U16;
}

void tl_add_unpack_floats(tl_builder *builder, tl_format format) {
    tl_add_unpack_words(builder, format);
    tl_add_decode(builder, tl_facts_of(format)->encoding);
}

void tl_add_unpack(tl_builder *builder, tl_format format) {
    if (works_as_stored(format))
        tl_add_unpack_words(builder, format);
    else
        tl_add_unpack_floats(builder, format);
}

void tl_add_pack(tl_builder *builder, tl_format format) {
    if (builder->frame.pixel.sample == TL_F32)
        tl_add_encode(builder, tl_facts_of(format)->encoding);
    tl_add_pack_words(builder, format);
}

void tl_add_padding(tl_builder *builder, tl_format format) {
    const tl_type type = TL_FORMAT_TYPE(format);
    if (builder->padding_is_set)
        return;
    if (type == TL_TYPE_UNORM555 || type == TL_TYPE_UNORM101010) {
        tl_add_unpack(builder, format);
        tl_add_pack(builder, format);
    } else if (type != TL_TYPE_UNORM565) {
        tl_add_swizzle(builder, stored_letters(format), stored_letters(format), 0);
    }
}

bool tl_fits_unsigned(tl_format format) {
    const tl_type_facts *type = tl_facts_of(format);
    return type->is_packed || (!type->is_float && type->sample != TL_F32);
}

static tl_encoding unsigned_encoding(tl_format format) {
    return tl_facts_of(format)->full <= UINT8_MAX ? TL_ENCODING_U8 : TL_ENCODING_U16;
}

static void add_constant(tl_builder *builder, float value) {
    if (value != 0)
        tl_add_point(builder,
                     (tl_point){.kind = TL_POINT_ADD, .operand = {value, value, value, value}});
}

void tl_add_unpack_unsigned(tl_builder *builder, tl_format format) {
    tl_add_unpack(builder, format);
    if (!works_as_stored(format)) {
        add_constant(builder, (float)-tl_facts_of(format)->lowest);
        tl_add_encode(builder, unsigned_encoding(format));
    }
}

void tl_add_pack_unsigned(tl_builder *builder, tl_format format) {
    if (!works_as_stored(format)) {
        tl_add_decode(builder, unsigned_encoding(format));
        add_constant(builder, (float)tl_facts_of(format)->lowest);
    }
    tl_add_pack(builder, format);
}

void tl_add_full_scale(tl_builder *builder, tl_point_kind kind, tl_type type, int channels) {
    tl_point op = {.kind = kind};
    for (int c = 0; c < TL_MAX_CHANNELS; c++)
        op.operand[c] = c < channels ? (float)tl_type_full(type, c) : 1;
    if (op.operand[0] != 1)
        tl_add_point(builder, op);
}

void tl_add_alpha_change(tl_builder *builder, tl_type type, bool premultiplied) {
    const tl_pixel pixel = builder->frame.pixel;
    const int scaled = pixel.sample == TL_F32 ? pixel.channels - 1 : 0;
    if (!premultiplied)
        tl_add_full_scale(builder, TL_POINT_MULTIPLY, type, scaled);
    tl_add_point(builder,
                 (tl_point){.kind = premultiplied ? TL_POINT_PREMULTIPLY : TL_POINT_UNPREMULTIPLY});
    if (premultiplied)
        tl_add_full_scale(builder, TL_POINT_DIVIDE, type, scaled);
}

double tl_colour_code(const tl_colour *colour, const tl_shape *shape, char letter, int channel) {
    const double gray = 0.299 * colour->red + 0.587 * colour->green + 0.114 * colour->blue;
    const double value = letter == 'r'   ? colour->red
                         : letter == 'g' ? colour->green
                         : letter == 'b' ? colour->blue
                         : letter == 'a' ? colour->alpha
                                         : gray;
    return value * (shape->premultiplied && letter != 'a' ? colour->alpha : 1) *
           tl_type_full(TL_FORMAT_TYPE(shape->format), channel);
}

uint32_t tl_word_of_code(double code, tl_format format, int channel, bool is_working) {
    const tl_type_facts *type = tl_facts_of(format);
    const bool is_beyond_floats =
        type->encoding == TL_ENCODING_U32 || type->encoding == TL_ENCODING_S32;
    const uint32_t word = is_beyond_floats
                              ? (uint32_t)llround(fmin(fmax(code, type->lowest), type->full))
                              : tl_encode((float)code, type->encoding, channel);
    return is_working && !works_as_stored(format)
               ? tl_bits_of(tl_decode(word, type->encoding, channel))
               : word;
}

void tl_colour_words(const tl_colour *colour, const tl_shape *shape, bool is_working,
                     uint32_t *words) {
    const tl_type_facts *type = tl_facts_of(shape->format);
    const tl_working working = tl_working_of(shape->format);
    const bool is_one_word = type->is_packed && !is_working;
    const char *letters =
        is_working || is_one_word ? working.letters : stored_letters(shape->format);
    memset(words, 0, TL_MAX_CHANNELS * sizeof *words);
    for (int c = 0; letters[c]; c++)
        words[is_one_word ? 0 : c] |=
            letters[c] == 'x' ? UINT32_MAX >> (32 - 8 * type->sample)
                              : tl_word_of_code(tl_colour_code(colour, shape, letters[c], c),
                                                shape->format, c, is_working);
}
