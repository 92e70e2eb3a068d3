#include "codec/storable.h"

#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/table.h"

#include <inttypes.h>

static bool is_integer(const tl_type_facts *facts) {
    return !facts->is_normalized && !facts->is_float;
}

tl_type tl_storable_type(const tl_write_driver *driver, tl_type type) {
    const tl_type_facts *facts = tl_type_facts_of(type);
    const bool is_shallow = !facts->is_float && facts->full <= UINT8_MAX;
    const bool is_real = facts->is_float || (facts->is_normalized && facts->lowest < 0);
    const tl_type choices[] = {type, is_real ? TL_TYPE_FLOAT : type,
                               is_shallow ? TL_TYPE_UNORM8 : TL_TYPE_UNORM16, TL_TYPE_UNORM8};
    for (size_t index = 0; index < TL_COUNT(choices); index++)
        if (driver->types & TL_BIT(choices[index]))
            return choices[index];
    return TL_TYPE_FLOAT;
}

tl_type tl_codec_stored_type(const tl_codec *codec, tl_type type) {
    return tl_storable_type(codec->writer, type);
}

bool tl_may_not_fit(tl_type given, tl_type stored) {
    const tl_type_facts *facts = tl_type_facts_of(given);
    return given != stored && stored != TL_TYPE_FLOAT &&
           (facts->is_float || facts->lowest < 0 || given == TL_TYPE_UINT32);
}

static tl_order storable_order(const tl_write_driver *driver, tl_format format) {
    if (TL_FORMAT_BANDS(format) && driver->traits & TL_HOLDS_BANDS)
        return TL_FORMAT_ORDER(format);
    format = TL_FORMAT_PICTURE(format);
    const tl_order order = TL_FORMAT_ORDER(format);
    const bool has_alpha = tl_format_has_alpha(format) || order == TL_ORDER_INTENSITY;
    const bool is_grey = tl_format_is_gray(format);
    const tl_order choices[] = {order, has_alpha && is_grey ? TL_ORDER_GRAYA : order,
                                has_alpha ? TL_ORDER_RGBA : order, is_grey ? TL_ORDER_GRAY : order,
                                TL_ORDER_RGB};
    for (size_t index = 0; index < TL_COUNT(choices); index++)
        if (driver->orders & TL_BIT(choices[index]))
            return choices[index];
    return TL_ORDER_GRAY;
}

static tl_status check_shape(const tl_codec *codec, const tl_encode_options *options,
                             const tl_shape *shape) {
    const tl_write_driver *driver = codec->writer;
    const char *name = codec->info.name;
    if (!driver)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "cannot write %s: %s", name,
                       codec->info.problem
                           ? codec->info.problem
                           : "it is only read; choose another, as with --format jpeg");
    if (options->lossless && driver->traits & TL_HAS_NO_LOSSLESS_MODE)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "%s has no lossless mode: drop --lossless, or choose png, webp or tiff",
                       name);
    const int64_t side = tl_max(shape->width, shape->height);
    if (driver->max_side && side > driver->max_side)
        return TL_FAIL(TL_ERROR_LIMIT,
                       "a side of %" PRId64 " is over the %" PRId64
                       " that %s holds: choose png or tiff",
                       side, driver->max_side, name);
    const unsigned for_pages = TL_HOLDS_PAGES | (options->is_animation ? TL_HOLDS_ANIMATION : 0);
    if ((options->pages > 1 && !(driver->traits & for_pages)) ||
        (shape->slices > 1 && !(driver->traits & TL_HOLDS_SLICES)))
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "%s holds one page: put {page} in the name, or choose tiff, or for an "
                       "animation gif, webp or apng",
                       name);
    if (options->pages > TL_MAX_PAGES)
        return TL_FAIL(TL_ERROR_LIMIT, "a file holds at most %d pages", TL_MAX_PAGES);
    return TL_OK;
}

tl_status tl_codec_storable(const tl_codec *codec, const tl_encode_options *options,
                            const tl_shape *wanted, tl_shape *stored) {
    TL_TRY(check_shape(codec, options, wanted));
    const tl_write_driver *driver = codec->writer;
    const tl_type wanted_type = TL_FORMAT_TYPE(wanted->format);
    const tl_order order = storable_order(driver, wanted->format);
    const tl_type type = tl_storable_type(driver, wanted_type);
    tl_shape shape = *wanted;
    shape.format = TL_FORMAT(order, type);
    shape.premultiplied &=
        (driver->traits & TL_HOLDS_PREMULTIPLIED) && tl_format_has_alpha(shape.format);
    if (driver->check)
        TL_TRY(driver->check(options, &shape));
    if (tl_may_not_fit(wanted_type, type))
        shape.format = TL_FORMAT(order, is_integer(tl_type_facts_of(wanted_type)) ? wanted_type
                                                                                  : TL_TYPE_FLOAT);
    *stored = shape;
    return TL_OK;
}

size_t tl_codec_memory(const tl_codec *codec, const tl_encode_options *options,
                       const tl_shape *shape) {
    enum { ROWS = 4, BUFFERS = 2 << 20 };
    const tl_write_driver *driver = codec->writer;
    const size_t width = (size_t)shape->width, pixels = width * (size_t)shape->height;
    const size_t each = driver->bytes_a_pixel ? driver->bytes_a_pixel(options, shape) : 0;
    return tl_size_sum(BUFFERS + ROWS * width * tl_format_bytes(shape->format),
                       tl_size_product(pixels, each));
}

static inline void store_level(uint8_t *to, size_t index, bool is_deep, uint32_t level) {
    if (is_deep)
        tl_store_le16(to + 2 * index, level);
    else
        to[index] = (uint8_t)level;
}

static inline size_t fit_floats(const uint8_t *from, uint8_t *to, size_t count, bool is_deep) {
    size_t clipped = 0;
    for (size_t index = 0; index < count; index++) {
        const float value = tl_float_of(tl_load_le32(from + 4 * index));
        clipped += value < -0.5f || value > 1.5f;
        store_level(to, index, is_deep,
                    is_deep ? tl_store(value * UINT16_MAX, TL_U16)
                            : tl_store(value * UINT8_MAX, TL_U8));
    }
    return clipped;
}

size_t tl_fit_samples(const uint8_t *from, tl_type from_type, uint8_t *to, const tl_shape *shape) {
    const size_t channels = tl_format_channels(shape->format),
                 count = (size_t)shape->width * channels;
    const bool is_deep = TL_FORMAT_TYPE(shape->format) == TL_TYPE_UNORM16;
    if (from_type == TL_TYPE_FLOAT) /* a constant depth makes each loop simple */
        return is_deep ? fit_floats(from, to, count, true) : fit_floats(from, to, count, false);
    const tl_type_facts *facts = tl_type_facts_of(from_type);
    const uint32_t full = (uint32_t)facts->full, largest = is_deep ? UINT16_MAX : UINT8_MAX;
    const size_t size = (size_t)facts->sample;
    const bool has_alpha = tl_format_has_alpha(shape->format);
    size_t clipped = 0;
    for (size_t index = 0; index < count; index++, from += size) {
        uint32_t value = size == 1 ? *from : size == 2 ? tl_load_le16(from) : tl_load_le32(from);
        const bool is_negative = value > full;
        if (has_alpha && index % channels == channels - 1 && !is_negative) /* opaque stays opaque */
            value = tl_rescale(value, full, largest);
        clipped += is_negative || value > largest;
        store_level(to, index, is_deep, is_negative ? 0 : (uint32_t)tl_min(value, largest));
    }
    return clipped;
}
