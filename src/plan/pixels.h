/* Takes any pixel format to and from the working form that stages know, by point operations.
 *
 * Working channels are the stored ones without padding, and with alpha last; so BGR and BGRA stay
 * as they are. Working samples are U8 or U16 for the unsigned types of those sizes, and otherwise
 * floats that hold the type's codes, unscaled. */
#ifndef TL_PLAN_PIXELS_H
#define TL_PLAN_PIXELS_H

#include "plan/builder.h"

typedef struct tl_working {
    char letters[TL_MAX_CHANNELS + 1]; /* as in tl_order_facts */
    int channels, colours;
} tl_working;

tl_working tl_working_of(tl_format format);

static inline const tl_type_facts *tl_facts_of(tl_format format) {
    return tl_type_facts_of(TL_FORMAT_TYPE(format));
}

/* Whether it has both colour and straight alpha, so that averages must be weighted. */
bool tl_has_straight_alpha(const tl_shape *shape);
/* TL_ALPHA_KEPT if it has alpha. */
tl_alpha_rule tl_alpha_kept(tl_format format);

/* To the working channels, leaving the words as they are. Not for packed types. */
void tl_add_unpack_words(tl_builder *builder, tl_format format);
/* To the working form, or to floats whatever the type. */
void tl_add_unpack(tl_builder *builder, tl_format format);
void tl_add_unpack_floats(tl_builder *builder, tl_format format);
/* Back from any of those three. */
void tl_add_pack_words(tl_builder *builder, tl_format format);
void tl_add_pack(tl_builder *builder, tl_format format);
/* Sets padding and spare bits, if only moves have touched the pixels so far. */
void tl_add_padding(tl_builder *builder, tl_format format);

/* Exact stages take U8 and U16. The signed and packed types of up to 16 bits get there as their
 * codes less the lowest. */
bool tl_fits_unsigned(tl_format format);
void tl_add_unpack_unsigned(tl_builder *builder, tl_format format);
void tl_add_pack_unsigned(tl_builder *builder, tl_format format);

/* The pieces. */
void tl_add_decode(tl_builder *builder, tl_encoding encoding);
void tl_add_encode(tl_builder *builder, tl_encoding encoding);
/* From channels with the letters `from` to those with `to`. Grey serves for any colour, a missing
 * colour is 0, missing alpha is the word `one`, and padding is all ones. */
void tl_add_swizzle(tl_builder *builder, const char *from, const char *to, uint32_t one);
/* Multiplies or divides the first `channels` floats by the type's full value. */
void tl_add_full_scale(tl_builder *builder, tl_point_kind kind, tl_type type, int channels);
/* Between straight and premultiplied colour, on U8 or on floats that hold codes of `type`. */
void tl_add_alpha_change(tl_builder *builder, tl_type type, bool premultiplied);

/* A colour's code in the channel with that letter and place; grey is by BT.601. */
double tl_colour_code(const tl_colour *colour, const tl_shape *shape, char letter, int channel);
/* A code's word as stored, or in the working form. */
uint32_t tl_word_of_code(double code, tl_format format, int channel, bool is_working);
/* A colour's words likewise. */
void tl_colour_words(const tl_colour *colour, const tl_shape *shape, bool is_working,
                     uint32_t *words);

#endif
