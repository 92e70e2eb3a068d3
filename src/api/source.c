#include "api/source.h"

#include "api/image.h"
#include "api/settings.h"
#include "base/text.h"

#include <string.h>

static tl_status create(bool is_given, tl_source **source) {
    if (source)
        *source = NULL;
    if (!source || !is_given)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a source cannot be made of NULL");
    *source = TL_NEW(tl_source);
    if (!*source)
        return TL_ERROR_MEMORY;
    (*source)->page = TL_PAGE_UNSET;
    (*source)->sharing = TL_MUTEX_INIT;
    return TL_OK;
}

tl_status tl_source_from_path(const char *path, tl_source **source) {
    TL_TRY(create(path != NULL, source));
    (*source)->origin.path = tl_duplicate_text(path);
    if ((*source)->origin.path)
        return TL_OK;
    tl_source_free(*source);
    *source = NULL;
    return TL_ERROR_MEMORY;
}

tl_status tl_source_from_memory(const void *bytes, size_t size, tl_source **source) {
    TL_TRY(create(bytes || size == 0, source));
    (*source)->origin.memory = (tl_bytes){bytes ? bytes : "", size};
    return TL_OK;
}

tl_status tl_source_from_callback(tl_read_callback read, void *user, tl_source **source) {
    TL_TRY(create(read != NULL, source));
    (*source)->origin = (tl_origin){.read = read, .user = user};
    return TL_OK;
}

tl_status tl_source_from_image(const tl_image *image, tl_source **source) {
    if (source)
        *source = NULL;
    if (image)
        TL_TRY(tl_check_readable(image));
    TL_TRY(create(image != NULL, source));
    (*source)->image = image;
    return TL_OK;
}

static tl_status set_page(tl_source *source, const char *value) {
    if (tl_same_name(value, "all"))
        source->page = TL_PAGE_ALL;
    else if (!tl_setting_integer(value, 0, INT32_MAX, &source->page))
        return TL_FAIL(TL_ERROR_ARGUMENT, "--page: '%s' is neither a number from 0 nor all", value);
    return TL_OK;
}

static void free_name(tl_source *source) {
    if (source->name != source->short_name)
        tl_free(source->name);
}

static tl_status set_name(tl_source *source, const char *value) {
    const size_t size = strlen(value) + 1;
    char *name = size <= sizeof source->short_name ? memcpy(source->short_name, value, size)
                                                   : tl_duplicate(value, size);
    if (!name)
        return TL_ERROR_MEMORY;
    free_name(source);
    source->name = name;
    return TL_OK;
}

static tl_status set_order(tl_source *source, const char *value) {
    tl_format order = 0;
    const bool is_data = tl_same_name(value, "data");
    if (!is_data && tl_format_parse_partial(value, &order) != TL_OK)
        return TL_FAIL_IN(TL_ERROR_ARGUMENT, "--order, unless it is data");
    source->is_data = is_data;
    source->order = order;
    source->decoding.fallback_layout =
        source->decoding.fallback_layout ? source->decoding.fallback_layout : TL_LAYOUT_HWC;
    return TL_OK;
}

tl_status tl_source_set_profile(tl_source *source, const void *profile, size_t size) {
    if (!source || !source->image || !profile)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "tl_source_set_profile needs a source over an image, and a profile");
    void *copy = tl_duplicate(profile, size);
    if (!copy)
        return TL_ERROR_MEMORY;
    tl_free((void *)source->profile.data);
    source->profile = (tl_bytes){copy, size};
    return TL_OK;
}

tl_status tl_source_set(tl_source *source, const char *key, const char *value) {
    enum {
        PAGE,
        AUTO_ORIENT,
        DECODE,
        NAME,
        SHARE,
        PALETTE,
        ORDER,
        LAYOUT,
        FALLBACK_LAYOUT,
        YUV,
        RAW
    };
    int index, choice;
    bool yes;
    TL_TRY(tl_setting_find(
        source, "page|auto-orient|decode|name|share|palette|order|layout|fallback-layout|yuv|raw",
        key, value, &index));
    if (source->is_spent && index >= PALETTE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "set '%s' before the callback is first read", key);
    tl_image_free(source->pixels);
    source->pixels = NULL;
    switch (index) {
    case PAGE: return set_page(source, value);
    case AUTO_ORIENT:
        TL_TRY(tl_setting_yes("auto-orient", value, &yes));
        source->keeps_orientation = !yes;
        return TL_OK;
    case DECODE:
        TL_TRY(tl_setting_choice("decode", value, "auto|cpu|gpu", &choice));
        source->decode = (tl_decode_place)choice;
        return TL_OK;
    case NAME: return set_name(source, value);
    case SHARE:
        if (source->origin.read)
            return TL_FAIL(TL_ERROR_ARGUMENT, "a source over a callback cannot be shared");
        return tl_setting_yes(key, value, &source->is_shared);
    case PALETTE:
        TL_TRY(tl_setting_choice("palette", value, "colours|indices", &choice));
        source->gives_indices = choice == 1;
        return TL_OK;
    case ORDER: return set_order(source, value);
    case FALLBACK_LAYOUT: return tl_setting_layout(value, &source->decoding.fallback_layout);
    case LAYOUT: return tl_setting_layout(value, &source->decoding.layout);
    case YUV: return tl_setting_yuv(value, &source->decoding.yuv);
    default: return tl_setting_raw(value, &source->decoding);
    }
}

const char *tl_source_name(const tl_source *source) {
    return source->name ? source->name : source->origin.path ? source->origin.path : "the input";
}

tl_status tl_source_blame(const tl_source *source, tl_status status) {
    if (!source || status == TL_OK || !*tl_source_name(source) || status == TL_ERROR_CANCELLED)
        return status;
    return TL_FAIL_IN(status, "%s", tl_source_name(source));
}

void tl_source_free(tl_source *source) {
    if (!source)
        return;
    if (source->waiting)
        tl_decoder_close(source->waiting);
    tl_image_free(source->pixels);
    tl_free((char *)source->origin.path);
    tl_free((void *)source->profile.data);
    free_name(source);
    tl_free(source->profile_name);
    tl_free(source);
}
