#include "image/format.h"

#include "base/numbers.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static const tl_order_facts ORDERS[] = {
    [TL_ORDER_R] = {"r", "r"},          [TL_ORDER_RX] = {"rx", "rx"},
    [TL_ORDER_A] = {"a", "a"},          [TL_ORDER_INTENSITY] = {"intensity", "i"},
    [TL_ORDER_GRAY] = {"gray", "l"},    [TL_ORDER_RG] = {"rg", "rg"},
    [TL_ORDER_RGX] = {"rgx", "rgx"},    [TL_ORDER_RA] = {"ra", "ra"},
    [TL_ORDER_RGB] = {"rgb", "rgb"},    [TL_ORDER_RGBX] = {"rgbx", "rgbx"},
    [TL_ORDER_RGBA] = {"rgba", "rgba"}, [TL_ORDER_BGRA] = {"bgra", "bgra"},
    [TL_ORDER_ARGB] = {"argb", "argb"}, [TL_ORDER_BGR] = {"bgr", "bgr"},
    [TL_ORDER_BGRX] = {"bgrx", "bgrx"}, [TL_ORDER_ABGR] = {"abgr", "abgr"},
    [TL_ORDER_GRAYA] = {"graya", "la"},
};

#define NORMALIZED(low, high) .is_normalized = true, .lowest = (low), .full = (high)
#define INTEGER(low, high) .lowest = (low), .full = (high)
#define FLOATING .is_float = true, .full = 1
#define PACKED(high) .is_packed = true, NORMALIZED(0, high)

static const tl_type_facts TYPES[] = {
    [TL_TYPE_UNORM8] = {"unorm8", TL_ENCODING_U8, TL_U8, NORMALIZED(0, UINT8_MAX)},
    [TL_TYPE_UNORM16] = {"unorm16", TL_ENCODING_U16, TL_U16, NORMALIZED(0, UINT16_MAX)},
    [TL_TYPE_SNORM8] = {"snorm8", TL_ENCODING_SNORM8, TL_U8, NORMALIZED(INT8_MIN, INT8_MAX)},
    [TL_TYPE_SNORM16] = {"snorm16", TL_ENCODING_SNORM16, TL_U16, NORMALIZED(INT16_MIN, INT16_MAX)},
    [TL_TYPE_UINT8] = {"uint8", TL_ENCODING_U8, TL_U8, INTEGER(0, UINT8_MAX)},
    [TL_TYPE_UINT16] = {"uint16", TL_ENCODING_U16, TL_U16, INTEGER(0, UINT16_MAX)},
    [TL_TYPE_UINT32] = {"uint32", TL_ENCODING_U32, TL_F32, INTEGER(0, UINT32_MAX)},
    [TL_TYPE_SINT8] = {"sint8", TL_ENCODING_S8, TL_U8, INTEGER(INT8_MIN, INT8_MAX)},
    [TL_TYPE_SINT16] = {"sint16", TL_ENCODING_S16, TL_U16, INTEGER(INT16_MIN, INT16_MAX)},
    [TL_TYPE_SINT32] = {"sint32", TL_ENCODING_S32, TL_F32, INTEGER(INT32_MIN, INT32_MAX)},
    [TL_TYPE_HALF] = {"half", TL_ENCODING_HALF, TL_U16, FLOATING},
    [TL_TYPE_FLOAT] = {"float", TL_ENCODING_FLOAT, TL_F32, FLOATING},
    [TL_TYPE_UNORM565] = {"unorm565", TL_ENCODING_565, TL_U16, PACKED(31)},
    [TL_TYPE_UNORM555] = {"unorm555", TL_ENCODING_555, TL_U16, PACKED(31)},
    [TL_TYPE_UNORM101010] = {"unorm101010", TL_ENCODING_101010, TL_F32, PACKED(1023)},
    [TL_TYPE_BFLOAT16] = {"bfloat16", TL_ENCODING_BFLOAT16, TL_U16, FLOATING},
};

const tl_type_facts *tl_type_facts_of(tl_type type) {
    return type >= 1 && (size_t)type < TL_COUNT(TYPES) ? &TYPES[type] : NULL;
}

const tl_order_facts *tl_order_facts_of(tl_order order) {
    const size_t picture = order & UINT8_MAX;
    return picture >= 1 && picture < TL_COUNT(ORDERS) ? &ORDERS[picture] : NULL;
}

double tl_type_full(tl_type type, int channel) {
    return type == TL_TYPE_UNORM565 && channel == 1 ? 63 : TYPES[type].full;
}

const char *tl_order_name(tl_order order) {
    const tl_order_facts *facts = tl_order_facts_of(order);
    return facts ? facts->name : NULL;
}

const char *tl_type_name(tl_type type) {
    return tl_type_facts_of(type) ? TYPES[type].name : NULL;
}

static bool takes_bands(tl_format format) {
    const tl_order picture = TL_FORMAT_ORDER(TL_FORMAT_PICTURE(format));
    return TL_FORMAT_BANDS(format) <= TL_MAX_BANDS &&
           (picture == TL_ORDER_GRAY || picture == TL_ORDER_GRAYA || picture == TL_ORDER_RGB ||
            picture == TL_ORDER_RGBA);
}

static bool exists(tl_format format) {
    const tl_order order = TL_FORMAT_ORDER(format);
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(format));
    return tl_order_facts_of(order) && type && (!TL_FORMAT_BANDS(format) || takes_bands(format)) &&
           (!type->is_packed || order == TL_ORDER_RGB || order == TL_ORDER_RGBX);
}

tl_status tl_format_check(tl_format format) {
    if (exists(format))
        return TL_OK;
    if (tl_order_name(TL_FORMAT_ORDER(format)) && tl_type_name(TL_FORMAT_TYPE(format)) &&
        (!TL_FORMAT_BANDS(format) || takes_bands(format)))
        return TL_FAIL(TL_ERROR_ARGUMENT, "there is no %s: packed types go with rgb and rgbx only",
                       tl_format_text(format).text);
    return TL_FAIL(TL_ERROR_ARGUMENT, "0x%x is no pixel format: make one with TL_FORMAT", format);
}

static unsigned find_picture_order(const char *text, size_t length) {
    if (tl_same_name_n(text, length, "luminance") || tl_same_name_n(text, length, "grey"))
        return TL_ORDER_GRAY;
    for (unsigned order = 1; order < TL_COUNT(ORDERS); order++)
        if (tl_same_name_n(text, length, ORDERS[order].name))
            return order;
    return 0;
}

/* "rgb", or "rgb+2". */
static unsigned find_order(const char *text, size_t length) {
    const char *rest = text + strcspn(text, "+:");
    const unsigned picture = find_picture_order(text, (size_t)(rest - text));
    int64_t bands;
    if (rest == text + length)
        return picture;
    const bool is_valid = tl_scan_integer(&rest, &bands) && rest == text + length && bands >= 1 &&
                          bands <= TL_MAX_BANDS && takes_bands(TL_FORMAT(picture, 0));
    return is_valid ? TL_ORDER_WITH_BANDS(picture, bands) : 0;
}

static unsigned find_type(const char *text) {
    for (unsigned type = 1; type < TL_COUNT(TYPES); type++)
        if (tl_same_name(text, TYPES[type].name))
            return type;
    return 0;
}

tl_status tl_format_parse_partial(const char *text, tl_format *format) {
    const size_t length = strcspn(text, ":");
    const unsigned order = find_order(text, length);
    const unsigned type = text[length] ? find_type(text + length + 1) : 0;
    *format = 0;
    if (!order && !text[length] && find_type(text))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a type: write ORDER:%s or :%s", text, text,
                       text);
    if (!order && (length || !*text))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "'%.*s' is no channel order: use gray, graya, rgb, rgba, bgr, bgra, argb, "
                       "abgr, rgbx, bgrx, r, rx, rg, rgx, ra, a or intensity",
                       (int)length, text);
    if (!type && text[length])
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "'%s' is no channel type: use unorm8|16, snorm8|16, uint8|16|32, "
                       "sint8|16|32, half, bfloat16, float, unorm565, unorm555 or unorm101010",
                       text + length + 1);
    if (order && type)
        TL_TRY(tl_format_check(TL_FORMAT(order, type)));
    *format = TL_FORMAT(order, type);
    return TL_OK;
}

tl_status tl_format_parse(const char *text, tl_format *format) {
    if (!text || !format)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_format_parse: an argument is NULL");
    TL_TRY(tl_format_parse_partial(text, format));
    if (exists(*format))
        return TL_OK;
    *format = 0;
    return TL_FAIL(TL_ERROR_ARGUMENT,
                   "'%s' is half a pixel format: write ORDER:TYPE, such as "
                   "rgba:unorm8",
                   text);
}

static const char *letters_of(tl_format format) {
    return ORDERS[TL_FORMAT_ORDER(TL_FORMAT_PICTURE(format))].channels;
}

static uint32_t count_channels(tl_format format) {
    return (uint32_t)strlen(letters_of(format)) + TL_FORMAT_BANDS(format);
}

tl_pixel tl_format_pixel(tl_format format) {
    const tl_type_facts *type = &TYPES[TL_FORMAT_TYPE(format)];
    return (tl_pixel){type->sample, type->is_packed ? 1 : (int)count_channels(format)};
}

uint32_t tl_format_bytes(tl_format format) {
    return exists(format) ? (uint32_t)tl_pixel_bytes(tl_format_pixel(format)) : 0;
}

uint32_t tl_format_channels(tl_format format) {
    return exists(format) ? count_channels(format) : 0;
}

int tl_format_find(tl_format format, char letter) {
    const char *channels = letters_of(format);
    const char *found = strchr(channels, letter);
    return found ? (int)(found - channels) : -1;
}

tl_format_name tl_format_text(tl_format format) {
    tl_format_name name;
    char bands[8] = "";
    if (TL_FORMAT_BANDS(format))
        snprintf(bands, sizeof bands, "+%u", TL_FORMAT_BANDS(format));
    snprintf(name.text, sizeof name.text, "%s%s:%s", tl_order_name(TL_FORMAT_ORDER(format)), bands,
             TYPES[TL_FORMAT_TYPE(format)].name);
    return name;
}
