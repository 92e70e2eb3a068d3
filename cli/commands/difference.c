#include "commands/difference.h"

#include <math.h>
#include <stdbool.h>

static bool has_alpha(tl_order order) {
    return order == TL_ORDER_A || order == TL_ORDER_INTENSITY || order == TL_ORDER_RA ||
           order == TL_ORDER_GRAYA || order == TL_ORDER_RGBA || order == TL_ORDER_BGRA ||
           order == TL_ORDER_ARGB || order == TL_ORDER_ABGR;
}

static bool is_gray(tl_order order) {
    return order == TL_ORDER_GRAY || order == TL_ORDER_GRAYA || order == TL_ORDER_INTENSITY;
}

/* Differences in alpha and in other bands show in every channel. */
static tl_order shown_order(tl_format format) {
    return is_gray(TL_FORMAT_ORDER(TL_FORMAT_PICTURE(format))) ? TL_ORDER_GRAY : TL_ORDER_RGB;
}

static bool is_unorm(tl_type type) {
    return type == TL_TYPE_UNORM8 || type == TL_TYPE_UNORM16;
}

static bool is_32_bit_integer(tl_type type) {
    return type == TL_TYPE_UINT32 || type == TL_TYPE_SINT32;
}

/* Floats hold every other type exactly. */
static tl_format common_format(tl_format a, tl_format b) {
    const tl_order order_a = TL_FORMAT_ORDER(a), order_b = TL_FORMAT_ORDER(b);
    const tl_type type_a = TL_FORMAT_TYPE(a), type_b = TL_FORMAT_TYPE(b);
    const bool alpha = has_alpha(order_a) || has_alpha(order_b);
    const tl_order order = TL_FORMAT_BANDS(a)   ? order_a
                           : TL_FORMAT_BANDS(b) ? order_b
                           : is_gray(order_a) && is_gray(order_b)
                               ? (alpha ? TL_ORDER_GRAYA : TL_ORDER_GRAY)
                               : (alpha ? TL_ORDER_RGBA : TL_ORDER_RGB);
    if (type_a == type_b && (is_unorm(type_a) || is_32_bit_integer(type_a)))
        return TL_FORMAT(order, type_a);
    return TL_FORMAT(order, is_unorm(type_a) && is_unorm(type_b) ? TL_TYPE_UNORM16 : TL_TYPE_FLOAT);
}

static double largest_value(tl_type type) {
    switch (type) {
    case TL_TYPE_UNORM8:
    case TL_TYPE_UINT8: return UINT8_MAX;
    case TL_TYPE_UNORM16:
    case TL_TYPE_UINT16: return UINT16_MAX;
    case TL_TYPE_UINT32: return UINT32_MAX;
    case TL_TYPE_SINT8: return INT8_MAX;
    case TL_TYPE_SINT16: return INT16_MAX;
    case TL_TYPE_SINT32: return INT32_MAX;
    default: return 1;
    }
}

static tl_status create_like(const tl_image *model, tl_format format, uint32_t flags,
                             tl_image **image) {
    const tl_image_desc *size = tl_image_describe(model);
    const tl_image_desc desc = {.struct_size = sizeof desc,
                                .flags = flags,
                                .format = format,
                                .kind = size->kind,
                                .width = size->width,
                                .height = size->height,
                                .slices = size->slices};
    return tl_image_create(NULL, &desc, TL_MEMORY_HOST, image);
}

static tl_status convert(tl_context *context, tl_image **image, tl_format format, uint32_t flags) {
    const tl_image_desc *desc = tl_image_describe(*image);
    if (desc->format == format && desc->flags == flags)
        return TL_OK;
    tl_image *converted;
    tl_status status = create_like(*image, format, flags, &converted);
    if (status == TL_OK)
        status = tl_convert(context, *image, converted);
    tl_image_free(*image);
    *image = converted;
    return status;
}

static void *row_of(const tl_image *image, int64_t row) {
    const tl_image_desc *desc = tl_image_describe(image);
    return (char *)tl_image_handle(image, NULL) + row / desc->height * desc->slice_stride +
           row % desc->height * desc->y_stride;
}

static double load(const void *row, int64_t index, tl_type type) {
    switch (type) {
    case TL_TYPE_UNORM8: return ((const uint8_t *)row)[index];
    case TL_TYPE_UNORM16: return ((const uint16_t *)row)[index];
    case TL_TYPE_UINT32: return ((const uint32_t *)row)[index];
    case TL_TYPE_SINT32: return ((const int32_t *)row)[index];
    default: return ((const float *)row)[index];
    }
}

static void store(void *row, int64_t index, tl_type type, double value) {
    if (type == TL_TYPE_UNORM8)
        ((uint8_t *)row)[index] = (uint8_t)value;
    else if (type == TL_TYPE_UNORM16)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        ((float *)row)[index] = (float)value;
}

/* NaN equals NaN, and is infinitely far from any number. */
static double distance(double a, double b) {
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isnan(a) || isnan(b) ? INFINITY : fabs(a - b);
}

/* Returns the sum of the squared differences. */
static double compare_row(const void *a, const void *b, int64_t width, difference *found,
                          void *picture) {
    const tl_type type = TL_FORMAT_TYPE(found->format);
    const int channels = (int)tl_format_channels(found->format);
    const int colours = (int)tl_format_channels(TL_FORMAT(shown_order(found->format), type));
    double squares = 0;
    for (int64_t x = 0; x < width; x++) {
        double in_others = 0;
        for (int c = channels - 1; c >= 0; c--) {
            const int64_t index = x * channels + c;
            const double apart = distance(load(a, index, type), load(b, index, type));
            found->differing += apart > 0;
            found->largest = apart > found->largest ? apart : found->largest;
            squares += apart * apart;
            if (c >= colours)
                in_others = apart > in_others ? apart : in_others;
            else if (picture)
                store(picture, x * colours + c, type, apart > in_others ? apart : in_others);
        }
    }
    found->samples += (uint64_t)(width * channels);
    return squares;
}

tl_status measure_difference(tl_context *context, tl_image *images[2], difference *found,
                             tl_image **picture) {
    const tl_image_desc a = *tl_image_describe(images[0]), b = *tl_image_describe(images[1]);
    *found = (difference){.format = common_format(a.format, b.format)};
    const tl_type type = TL_FORMAT_TYPE(found->format);
    const bool same_type = TL_FORMAT_TYPE(a.format) == TL_FORMAT_TYPE(b.format);
    const double peak = largest_value(same_type ? TL_FORMAT_TYPE(a.format) : type);
    tl_status status = TL_OK;
    for (int i = 0; i < 2 && status == TL_OK; i++) { /* bands go by their places alone */
        const tl_format own = TL_FORMAT(TL_FORMAT_ORDER(i ? b.format : a.format), type);
        status = convert(context, &images[i], TL_FORMAT_BANDS(found->format) ? own : found->format,
                         a.flags & b.flags & TL_IMAGE_PREMULTIPLIED);
    }
    const tl_order shown = shown_order(found->format);
    if (status == TL_OK && picture)
        status = create_like(images[0], TL_FORMAT(shown, is_unorm(type) ? type : TL_TYPE_FLOAT), 0,
                             picture);
    double squares = 0;
    for (int64_t row = 0; row < a.height * a.slices && status == TL_OK; row++)
        squares += compare_row(row_of(images[0], row), row_of(images[1], row), a.width, found,
                               picture ? row_of(*picture, row) : NULL);
    found->psnr =
        squares > 0 ? 10 * log10(peak * peak * (double)found->samples / squares) : INFINITY;
    return status;
}
