/* A user kernel's parameters, as its compiler reports them, and numbers in their types. */
#include "base/numbers.h"
#include "gpu/stages/user/user.h"

#include <math.h>
#include <stdlib.h>

typedef struct tl_number_type {
    const char *name;
    int bytes;
    enum { SIGNED, UNSIGNED, REAL } family;
} tl_number_type;

static const tl_number_type NUMBER_TYPES[] = {
    {"char", 1, SIGNED},  {"uchar", 1, UNSIGNED},  {"unsigned char", 1, UNSIGNED},
    {"short", 2, SIGNED}, {"ushort", 2, UNSIGNED}, {"unsigned short", 2, UNSIGNED},
    {"int", 4, SIGNED},   {"uint", 4, UNSIGNED},   {"unsigned int", 4, UNSIGNED},
    {"long", 8, SIGNED},  {"ulong", 8, UNSIGNED},  {"unsigned long", 8, UNSIGNED},
    {"half", 2, REAL},    {"float", 4, REAL},      {"double", 8, REAL}};

static const char *const IMAGE_TYPES[] = {[TL_KIND_2D] = "image2d_t",
                                          [TL_KIND_2D_ARRAY] = "image2d_array_t",
                                          [TL_KIND_3D] = "image3d_t",
                                          [TL_KIND_1D] = "image1d_t",
                                          [TL_KIND_1D_BUFFER] = "image1d_buffer_t",
                                          [TL_KIND_1D_ARRAY] = "image1d_array_t"};

static void read_number_type(tl_parameter *parameter) {
    for (size_t i = 0; i < TL_COUNT(NUMBER_TYPES); i++) {
        const size_t length = strlen(NUMBER_TYPES[i].name);
        if (strncmp(parameter->type, NUMBER_TYPES[i].name, length) != 0)
            continue;
        char *rest;
        const long lanes = strtol(parameter->type + length, &rest, 10);
        if (rest[strspn(rest, " *")] == '\0' && lanes >= 0 && lanes <= 16) {
            parameter->number = &NUMBER_TYPES[i];
            parameter->lanes = lanes ? (int)lanes : 1;
        }
    }
}

tl_status tl_parameter_read(void *kernel, uint32_t index, tl_parameter *parameter) {
    uint32_t space, access;
    uint64_t qualifiers;
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_NAME, sizeof parameter->name - 1,
                 parameter->name, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_TYPE_NAME,
                 sizeof parameter->type - 1, parameter->type, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                 &space, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access,
                 &access, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_TYPE_QUALIFIER,
                 sizeof qualifiers, &qualifiers, NULL));
    parameter->is_const = qualifiers & TL_CL_KERNEL_ARG_TYPE_CONST;
    read_number_type(parameter);
    parameter->kind = strstr(parameter->type, "sampler_t")         ? TL_PARAMETER_SAMPLER
                      : space == TL_CL_KERNEL_ARG_ADDRESS_GLOBAL   ? TL_PARAMETER_GLOBAL
                      : space == TL_CL_KERNEL_ARG_ADDRESS_CONSTANT ? TL_PARAMETER_CONSTANT
                      : space == TL_CL_KERNEL_ARG_ADDRESS_LOCAL    ? TL_PARAMETER_LOCAL
                                                                   : TL_PARAMETER_VALUE;
    for (size_t kind = 0; kind < TL_COUNT(IMAGE_TYPES); kind++)
        if (strstr(parameter->type, IMAGE_TYPES[kind])) {
            parameter->image_kind = (tl_kind)kind;
            parameter->kind = access == TL_CL_KERNEL_ARG_ACCESS_READ_ONLY
                                  ? TL_PARAMETER_READ_IMAGE
                                  : TL_PARAMETER_WRITE_IMAGE;
        }
    return TL_OK;
}

size_t tl_parameter_bytes(const tl_parameter *parameter) {
    const int lanes = parameter->lanes == 3 ? 4 : parameter->lanes;
    return parameter->number ? (size_t)(parameter->number->bytes * lanes) : 0;
}

/* False if the type cannot hold it. The low bytes of *bits come first in memory. */
static bool encode(const tl_number_type *type, double value, uint64_t *bits) {
    if (type->family != REAL) {
        const double end = ldexp(1, 8 * type->bytes - (type->family == SIGNED));
        if (value != floor(value) || value >= end || value < (type->family == SIGNED ? -end : 0))
            return false;
        *bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    } else if (type->bytes == sizeof value) {
        memcpy(bits, &value, sizeof value);
    } else {
        if (fabs(value) > (type->bytes == 2 ? 65504 : 3.4028234663852886e38))
            return false;
        *bits = type->bytes == 2 ? tl_half_of_float((float)value) : tl_bits_of((float)value);
    }
    return true;
}

tl_status tl_parameter_encode(const tl_parameter *parameter, const tl_user_argument *argument,
                              tl_text *bytes) {
    const tl_number_type *type = parameter->number;
    if (!type)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "'%s' is a %s: only OpenCL's own numbers and vectors can be bound",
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
        if (!encode(type, value, &bits))
            return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s, and cannot hold %.10g",
                           parameter->name, parameter->type, value);
        tl_text_append(bytes, &bits, (size_t)type->bytes);
        if (lanes == 3 && i % 3 == 2) /* such a vector takes the room of four */
            tl_text_append(bytes, &bits, (size_t)type->bytes);
    }
    return tl_text_status(bytes);
}
