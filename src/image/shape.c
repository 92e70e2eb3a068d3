#include "image/shape.h"

#include "base/numbers.h"
#include "base/sized.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* No address space is larger, and sums of a few such offsets cannot overflow. */
static const int64_t MAX_EXTENT = (int64_t)1 << 56;

static size_t count_pixels(int64_t width, int64_t height, int64_t slices) {
    return tl_size_product(tl_size_product((size_t)width, (size_t)height), (size_t)slices);
}

tl_status tl_check_size(int64_t width, int64_t height, int64_t slices, uint64_t max_pixels) {
    if (width < 1 || height < 1 || slices < 1)
        return TL_FAIL(TL_ERROR_ARGUMENT, "%" PRId64 "x%" PRId64 "%s has no pixels", width, height,
                       slices < 1 ? " with no slices" : "");
    if (width > TL_MAX_SIDE || height > TL_MAX_SIDE || slices > TL_MAX_SIDE)
        return TL_FAIL(TL_ERROR_LIMIT, "a side of %" PRId64 " is over the limit of %d",
                       tl_max(tl_max(width, height), slices), TL_MAX_SIDE);
    const size_t pixels = count_pixels(width, height, slices);
    if (pixels > (size_t)MAX_EXTENT / 16)
        return TL_FAIL(TL_ERROR_LIMIT,
                       "%" PRId64 " slices of %" PRId64 "x%" PRId64
                       " are more than any memory holds",
                       slices, width, height);
    if (pixels > max_pixels)
        return TL_FAIL(TL_ERROR_LIMIT,
                       "%" PRId64 "x%" PRId64 "%s is %zu pixels, over the limit of %" PRIu64
                       ": raise it with --max-pixels",
                       width, height, slices > 1 ? ", many times over," : "", pixels, max_pixels);
    return TL_OK;
}

static tl_status check_kind(const tl_image_desc *desc) {
    if (desc->kind > TL_KIND_1D_ARRAY)
        return TL_FAIL(TL_ERROR_ARGUMENT, "%u is no kind of image", desc->kind);
    if (desc->kind >= TL_KIND_1D && desc->height != 1)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a 1D image has a height of 1, not %" PRId64,
                       desc->height);
    const bool has_slices = desc->kind == TL_KIND_2D_ARRAY || desc->kind == TL_KIND_3D ||
                            desc->kind == TL_KIND_1D_ARRAY;
    if (!has_slices && desc->slices != 1)
        return TL_FAIL(TL_ERROR_ARGUMENT, "%" PRId64 " slices need an array or a 3D kind",
                       desc->slices);
    return TL_OK;
}

/* Each stride that is 0 steps over the axis before it. Returns false if one is beyond memory. */
static bool fill_strides(tl_image_desc *desc) {
    const tl_pixel pixel = tl_format_pixel(desc->format);
    const struct {
        int64_t *stride, count;
    } channel = {&desc->channel_stride, pixel.channels}, x = {&desc->x_stride, desc->width},
      y = {&desc->y_stride, desc->height}, slice = {&desc->slice_stride, desc->slices};
    const bool planar = desc->flags & TL_IMAGE_PLANAR;
    const __typeof__(x) axes[] = {planar ? x : channel, planar ? y : x, planar ? channel : y,
                                  slice};
    int64_t span = pixel.sample;
    for (size_t i = 0; i < TL_COUNT(axes); i++) {
        int64_t *stride = axes[i].stride, reach;
        if (*stride == 0 && !(desc->flags & TL_IMAGE_EXACT_STRIDES))
            *stride = span;
        if (*stride == INT64_MIN || __builtin_mul_overflow(llabs(*stride), axes[i].count, &reach) ||
            reach > MAX_EXTENT)
            return false;
        span = tl_max(span, reach);
    }
    return true;
}

tl_status tl_desc_read(const tl_image_desc *theirs, tl_image_desc *desc) {
    const uint32_t known = TL_IMAGE_PREMULTIPLIED | TL_IMAGE_PLANAR | TL_IMAGE_EXACT_STRIDES |
                           TL_IMAGE_READ_ONLY | TL_IMAGE_MEANINGS;
    if (!theirs)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the image's description is NULL");
    TL_TRY(TL_SIZED_READ(desc, theirs));
    if (desc->flags & ~known)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_desc has a flag that this version lacks");
    TL_TRY(tl_format_check(desc->format));
    if (desc->slices == 0)
        desc->slices = 1;
    if (desc->height == 0 && desc->kind >= TL_KIND_1D)
        desc->height = 1;
    TL_TRY(tl_check_size(desc->width, desc->height, desc->slices, UINT64_MAX));
    TL_TRY(check_kind(desc));
    if (!tl_format_has_alpha(desc->format))
        desc->flags &= ~(uint32_t)TL_IMAGE_PREMULTIPLIED;
    const tl_type type = TL_FORMAT_TYPE(desc->format);
    if ((desc->flags & TL_IMAGE_BOOLEAN && type != TL_TYPE_UNORM8) ||
        (desc->flags & TL_IMAGE_WIDE && type != TL_TYPE_SINT32 && type != TL_TYPE_UINT32))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "TL_IMAGE_BOOLEAN needs unorm8, and TL_IMAGE_WIDE sint32 or uint32");
    if (!fill_strides(desc))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the strides reach beyond any memory");
    return TL_OK;
}

tl_shape tl_shape_of_desc(const tl_image_desc *desc) {
    return (tl_shape){.width = desc->width,
                      .height = desc->height,
                      .slices = desc->slices,
                      .format = desc->format,
                      .kind = (tl_kind)desc->kind,
                      .meaning = desc->flags & TL_IMAGE_MEANINGS,
                      .premultiplied = desc->flags & TL_IMAGE_PREMULTIPLIED,
                      .bilevel =
                          desc->flags & TL_IMAGE_BOOLEAN && tl_format_channels(desc->format) == 1};
}

tl_image_desc tl_desc_of_shape(const tl_shape *shape) {
    tl_image_desc desc = {.struct_size = sizeof desc,
                          .flags = (shape->premultiplied ? TL_IMAGE_PREMULTIPLIED : 0u) |
                                   (shape->planar ? TL_IMAGE_PLANAR : 0u) | shape->meaning,
                          .format = shape->format,
                          .kind = shape->kind,
                          .width = shape->width,
                          .height = shape->height,
                          .slices = shape->slices};
    fill_strides(&desc);
    return desc;
}

tl_shape_name tl_shape_text(const tl_shape *shape) {
    tl_shape_name name;
    char slices[24] = "";
    if (shape->slices != 1)
        snprintf(slices, sizeof slices, "x%" PRId64, shape->slices);
    snprintf(name.text, sizeof name.text, "%" PRId64 "x%" PRId64 "%s %s%s", shape->width,
             shape->height, slices, tl_format_text(shape->format).text,
             shape->premultiplied ? " premultiplied" : "");
    return name;
}
