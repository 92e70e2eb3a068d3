/* The types of a user kernel's parameters, and numbers in those types. */
#include "base/numbers.h"
#include "gpu/stages/user/user.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct number_type {
    const char *name;
    int bytes;
    tl_number_family family;
} number_type;

static const number_type NUMBER_TYPES[] = {
    {"char", 1, TL_SIGNED},  {"uchar", 1, TL_UNSIGNED},  {"unsigned char", 1, TL_UNSIGNED},
    {"short", 2, TL_SIGNED}, {"ushort", 2, TL_UNSIGNED}, {"unsigned short", 2, TL_UNSIGNED},
    {"int", 4, TL_SIGNED},   {"uint", 4, TL_UNSIGNED},   {"unsigned int", 4, TL_UNSIGNED},
    {"long", 8, TL_SIGNED},  {"ulong", 8, TL_UNSIGNED},  {"unsigned long", 8, TL_UNSIGNED},
    {"half", 2, TL_REAL},    {"float", 4, TL_REAL},      {"double", 8, TL_REAL}};

void tl_parameter_read_type(tl_parameter *parameter) {
    for (const number_type *type = NUMBER_TYPES; type < NUMBER_TYPES + TL_COUNT(NUMBER_TYPES);
         type++) {
        const size_t length = strlen(type->name);
        if (strncmp(parameter->type, type->name, length) != 0)
            continue;
        char *rest;
        const long lanes = strtol(parameter->type + length, &rest, 10);
        if (rest[strspn(rest, " *")] == '\0' && lanes >= 0 && lanes <= 16) {
            parameter->family = type->family;
            parameter->lane_bytes = type->bytes;
            parameter->lanes = lanes ? (int)lanes : 1;
            parameter->bytes = (size_t)type->bytes * (size_t)(lanes == 3 ? 4 : parameter->lanes);
        }
    }
}

void tl_parameter_name_type(tl_parameter *parameter) {
    const char *name = "struct";
    for (size_t i = TL_COUNT(NUMBER_TYPES); i--;)
        if (NUMBER_TYPES[i].family == parameter->family &&
            NUMBER_TYPES[i].bytes == parameter->lane_bytes)
            name = NUMBER_TYPES[i].name;
    snprintf(parameter->type, sizeof parameter->type, "%s%.0d%s", name,
             parameter->lanes > 1 ? parameter->lanes : 0,
             parameter->kind == TL_PARAMETER_VALUE ? "" : "*");
}

/* ---- Pointers to pixels --------------------------------------------------------------------- */

static bool can_point_to(const tl_parameter *parameter, tl_format format, bool has_own_range) {
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(format));
    const size_t pixel_bytes = tl_format_bytes(format);
    const bool is_real = parameter->family == TL_REAL;
    if (parameter->family == TL_NO_NUMBER || parameter->bytes == 1)
        return true;
    if (is_real ? !type->is_float : type->is_float && type->sample == TL_F32)
        return false; /* but integers may stand for 16-bit floats, which C lacks */
    if (parameter->lane_bytes == (int)type->sample)
        return has_own_range || pixel_bytes % parameter->bytes == 0;
    return !is_real && (has_own_range || parameter->bytes == pixel_bytes); /* packed in a word */
}

static const char *fitting_type(const tl_parameter *parameter) {
    static const char *const TYPES[][3] = {[TL_SIGNED] = {"sint8", "sint16", "sint32"},
                                           [TL_UNSIGNED] = {"unorm8", "unorm16", "uint32"},
                                           [TL_REAL] = {NULL, "half", "float"}};
    return parameter->lane_bytes > 4 ? NULL : TYPES[parameter->family][parameter->lane_bytes / 2];
}

tl_status tl_parameter_check_pixels(const tl_parameter *parameter, tl_format format,
                                    bool has_own_range, const char *remedy) {
    static const char *const ORDERS[] = {"", "", "graya", "rgb", "rgba"};
    if (can_point_to(parameter, format, has_own_range))
        return TL_OK;
    const size_t channels = parameter->bytes / (size_t)parameter->lane_bytes;
    const bool is_packed = parameter->family != TL_REAL && channels == 1 && parameter->bytes == 4;
    const char *type = is_packed ? "unorm8" : fitting_type(parameter);
    char advice[128] = "no pixel format has that type";
    if (type && channels < TL_COUNT(ORDERS))
        snprintf(advice, sizeof advice, "%s%s:%s", remedy, ORDERS[is_packed ? 4 : channels], type);
    return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s, but the pixels are %s: %s", parameter->name,
                   parameter->type, tl_format_text(format).text, advice);
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* False if the type cannot hold it. The low bytes of *bits come first in memory. */
static bool encode(const tl_parameter *type, double value, uint64_t *bits) {
    if (type->family != TL_REAL) {
        const double end = ldexp(1, 8 * type->lane_bytes - (type->family == TL_SIGNED));
        if (value != floor(value) || value >= end || value < (type->family == TL_SIGNED ? -end : 0))
            return false;
        *bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    } else if (type->lane_bytes == sizeof value) {
        memcpy(bits, &value, sizeof value);
    } else {
        if (fabs(value) > (type->lane_bytes == 2 ? 65504 : 3.4028234663852886e38))
            return false;
        *bits = type->lane_bytes == 2 ? tl_half_of_float((float)value) : tl_bits_of((float)value);
    }
    return true;
}

tl_status tl_parameter_encode(const tl_parameter *parameter, const tl_user_argument *argument,
                              tl_text *bytes) {
    if (parameter->family == TL_NO_NUMBER)
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s: only numbers and vectors can be bound",
                       parameter->name, parameter->type);
    const size_t lanes = (size_t)parameter->lanes;
    const bool is_value = parameter->kind == TL_PARAMETER_VALUE;
    const bool fills_lanes = is_value && argument->count == 1;
    if (!fills_lanes && (is_value ? argument->count != lanes : argument->count % lanes != 0))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s, and cannot take %zu numbers",
                       parameter->name, parameter->type, argument->count);
    for (size_t i = 0; i < (is_value ? lanes : argument->count); i++) {
        const double value = argument->values[fills_lanes ? 0 : i];
        uint64_t bits;
        if (!encode(parameter, value, &bits))
            return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s, and cannot hold %.10g",
                           parameter->name, parameter->type, value);
        tl_text_append(bytes, &bits, (size_t)parameter->lane_bytes);
        if (i % lanes == lanes - 1 && parameter->bytes > lanes * (size_t)parameter->lane_bytes)
            tl_text_append(bytes, &bits, (size_t)parameter->lane_bytes);
    }
    return tl_text_status(bytes);
}
