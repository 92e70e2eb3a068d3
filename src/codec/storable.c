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
    const tl_type choices[] = {type, facts->is_float ? TL_TYPE_FLOAT : type,
                               is_shallow ? TL_TYPE_UNORM8 : TL_TYPE_UNORM16, TL_TYPE_UNORM8};
    for (size_t index = 0; index < TL_COUNT(choices); index++)
        if (driver->types & TL_BIT(choices[index]))
            return choices[index];
    return TL_TYPE_FLOAT;
}

static tl_order storable_order(const tl_write_driver *driver, tl_format format) {
    const tl_order order = TL_FORMAT_ORDER(format);
    const bool has_alpha = tl_format_has_alpha(format) || order == TL_ORDER_INTENSITY;
    const bool is_grey = tl_format_find(format, 'r') < 0;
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
    if (options->lossless && driver->is_always_lossy)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "%s has no lossless mode: drop --lossless, or choose png, webp or tiff",
                       name);
    const int64_t side = tl_max(shape->width, shape->height);
    if (driver->max_side && side > driver->max_side)
        return TL_FAIL(TL_ERROR_LIMIT,
                       "a side of %" PRId64 " is over the %" PRId64
                       " that %s holds: choose png or tiff",
                       side, driver->max_side, name);
    if ((options->pages > 1 && !driver->holds_pages) ||
        (shape->slices > 1 && !driver->holds_slices))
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
    shape.premultiplied &= driver->marks_premultiplied && tl_format_has_alpha(shape.format);
    if (driver->check)
        TL_TRY(driver->check(options, &shape));
    /* An integer stands for its own value, so converting it would clip: the encoder scales it. */
    if (is_integer(tl_type_facts_of(wanted_type)) && type != TL_TYPE_FLOAT)
        shape.format = TL_FORMAT(order, wanted_type);
    *stored = shape;
    return TL_OK;
}

void tl_scale_integers(const uint8_t *from, tl_type from_type, uint8_t *to, tl_type to_type,
                       size_t count) {
    const tl_type_facts *facts = tl_type_facts_of(from_type);
    const size_t size = (size_t)facts->sample;
    const uint32_t full = (uint32_t)facts->full;
    for (size_t index = 0; index < count; index++, from += size) {
        uint32_t value = size == 1 ? *from : size == 2 ? tl_load_le16(from) : tl_load_le32(from);
        if (value > full) /* the sign bit */
            value = 0;
        if (to_type == TL_TYPE_UNORM8)
            to[index] = (uint8_t)tl_rescale(value, full, UINT8_MAX);
        else
            tl_store_le16(to + 2 * index, tl_rescale(value, full, UINT16_MAX));
    }
}
