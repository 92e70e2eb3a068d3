#include "api/settings.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

tl_status tl_setting_find(const void *handle, const char *keys, const char *key, const char *value,
                          int *index) {
    if (!handle || !key || !value)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the handle, the key or the value is NULL");
    *index = tl_find_choice(keys, key);
    if (*index < 0)
        return TL_FAIL(TL_ERROR_ARGUMENT, "there is no key '%s': use %s", key, keys);
    return TL_OK;
}

tl_status tl_setting_choice(const char *key, const char *value, const char *choices, int *index) {
    const int found = tl_find_choice(choices, value);
    if (found < 0)
        return TL_FAIL(TL_ERROR_ARGUMENT, "--%s: '%s' is none of %s", key, value, choices);
    *index = found;
    return TL_OK;
}

tl_status tl_setting_yes(const char *key, const char *value, bool *yes) {
    int index;
    TL_TRY(tl_setting_choice(key, value, "yes|no", &index));
    *yes = index == 0;
    return TL_OK;
}

tl_status tl_setting_layout(const char *value, tl_layout *layout) {
    int index;
    TL_TRY(tl_setting_choice("layout", value, "hwc|chw|nhw", &index));
    *layout = (tl_layout)(TL_LAYOUT_HWC + index);
    return TL_OK;
}

tl_status tl_setting_text(const char *value, char **text) {
    char *copy = tl_duplicate_text(value);
    if (!copy)
        return TL_ERROR_MEMORY;
    tl_free(*text);
    *text = copy;
    return TL_OK;
}

bool tl_setting_integer(const char *value, int64_t low, int64_t high, int64_t *number) {
    int64_t found;
    if (!tl_scan_integer(&value, &found) || *value || found < low || found > high)
        return false;
    *number = found;
    return true;
}

static tl_status read_raw_pair(char *pair, tl_decode_options *raw) {
    tl_shape *shape = &raw->raw;
    int64_t *stride = &raw->raw_stride;
    char *value = strchr(pair, '=');
    if (value)
        *value++ = '\0';
    enum { PIXEL, STRIDE, ALPHA };
    const int key = value ? tl_find_choice("pixel|stride|alpha|" TL_YUV_KEYS, pair) : -1;
    if (key > ALPHA)
        return tl_yuv_set(&raw->yuv, pair, value);
    if (key == PIXEL)
        return tl_format_parse(tl_yuv_find_layout(value, &raw->yuv.layout) ? "rgb:unorm8" : value,
                               &shape->format);
    if (key == STRIDE && !tl_setting_integer(value, 1, INT64_MAX / TL_MAX_SIDE, stride))
        return TL_FAIL(TL_ERROR_ARGUMENT, "stride '%s' is not a number of bytes", value);
    if (key == ALPHA) {
        shape->premultiplied = tl_same_name(value, "premultiplied");
        if (!shape->premultiplied && !tl_same_name(value, "straight"))
            return TL_FAIL(TL_ERROR_ARGUMENT, "alpha '%s' is none of straight|premultiplied",
                           value);
    }
    if (key < 0)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "'%s' is none of pixel=FORMAT, stride=BYTES, alpha=premultiplied, matrix=, "
                       "range= and siting=",
                       pair);
    return TL_OK;
}

static tl_status read_raw(char *text, tl_decode_options *raw) {
    tl_shape *shape = &raw->raw;
    const int64_t *stride = &raw->raw_stride;
    const tl_yuv_format *yuv = &raw->yuv;
    const char *size = tl_take_part(&text, ','), *cursor = size;
    if (!tl_scan_integer(&cursor, &shape->width) || (*cursor != 'x' && *cursor != 'X') ||
        !tl_setting_integer(cursor + 1, 1, TL_MAX_SIDE, &shape->height) || shape->width < 1 ||
        shape->width > TL_MAX_SIDE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is not WxH, with sides from 1 to %d", size,
                       TL_MAX_SIDE);
    while (text)
        TL_TRY(read_raw_pair(tl_take_part(&text, ','), raw));
    if (!shape->format)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the pixel format is missing: add one such as "
                                          "',pixel=bgra:unorm8'");
    if (!yuv->layout.planes && (yuv->matrix || yuv->range || yuv->siting))
        return TL_FAIL(TL_ERROR_ARGUMENT, "matrix, range and siting need a pixel of " TL_YUV_NAMES);
    const tl_yuv frame = tl_yuv_of(*yuv, shape->width, 1, 1);
    const int64_t row_bytes = yuv->layout.planes ? tl_view_row_bytes(frame.planes)
                                                 : shape->width * tl_format_bytes(shape->format);
    if (yuv->layout.planes && *stride % yuv->layout.sample)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the stride is not a whole number of samples");
    if (*stride && *stride < row_bytes)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "a stride of %" PRId64 " is less than a row's %" PRId64 " bytes", *stride,
                       row_bytes);
    shape->premultiplied = shape->premultiplied && tl_format_has_alpha(shape->format);
    return TL_OK;
}

static void take_choices(tl_yuv_format *format, const tl_yuv_format *given) {
    format->matrix = given->matrix ? given->matrix : format->matrix;
    format->range = given->range ? given->range : format->range;
    format->siting = given->siting ? given->siting : format->siting;
}

tl_status tl_setting_raw(const char *value, tl_decode_options *options) {
    char *copy = tl_duplicate_text(value);
    if (!copy)
        return TL_ERROR_MEMORY;
    tl_decode_options found = {.raw.slices = 1};
    const tl_status status = read_raw(copy, &found);
    tl_free(copy);
    if (status != TL_OK)
        return TL_FAIL_IN(status, "--raw");
    options->raw = found.raw;
    options->raw_stride = found.raw_stride;
    options->yuv.layout = found.yuv.layout;
    take_choices(&options->yuv, &found.yuv);
    return TL_OK;
}

tl_status tl_setting_yuv(const char *value, tl_yuv_format *format) {
    tl_yuv_format found;
    if (tl_yuv_parse(value, &found) != TL_OK)
        return TL_FAIL_IN(TL_ERROR_ARGUMENT, "--yuv");
    if (found.layout.planes)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "--yuv takes only keys: for bare frames, use --raw WxH,pixel=%s", value);
    take_choices(format, &found);
    return TL_OK;
}
