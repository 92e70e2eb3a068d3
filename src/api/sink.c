#include "api/sink.h"

#include "api/settings.h"
#include "base/file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DPI = 65535 }; /* what JPEG can hold */

static tl_status create(bool is_given, tl_sink fields, tl_sink **sink) {
    if (sink)
        *sink = NULL;
    if (!sink || !is_given)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a sink cannot be made of NULL");
    fields.keep = TL_KEEP_UNSET;
    *sink = tl_duplicate(&fields, sizeof fields);
    return *sink ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_sink_to_path(const char *path, tl_sink **sink) {
    TL_TRY(create(path != NULL, (tl_sink){.kind = TL_SINK_PATH}, sink));
    const tl_status status = tl_setting_text(path, &(*sink)->path);
    if (status != TL_OK) {
        tl_sink_free(*sink);
        *sink = NULL;
    }
    return status;
}

tl_status tl_sink_to_memory(tl_sink **sink) {
    return create(true, (tl_sink){.kind = TL_SINK_MEMORY}, sink);
}

tl_status tl_sink_to_callback(tl_write_callback write, void *user, tl_sink **sink) {
    return create(write != NULL, (tl_sink){.kind = TL_SINK_CALLBACK, .write = write, .user = user},
                  sink);
}

tl_status tl_sink_to_image(tl_image *image, tl_sink **sink) {
    return create(image != NULL, (tl_sink){.kind = TL_SINK_IMAGE, .image = image}, sink);
}

tl_status tl_sink_to_new_image(tl_memory memory, tl_sink **sink) {
    return create(true, (tl_sink){.kind = TL_SINK_NEW_IMAGE, .memory = memory}, sink);
}

static tl_status set_format(tl_sink *sink, const char *value) {
    const tl_codec *codec = tl_codec_find(value);
    if (!codec)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "--format: there is no file format '%s'; 'trilobe formats' lists them",
                       value);
    sink->codec = codec;
    return TL_OK;
}

static tl_status set_quality(tl_sink *sink, const char *value) {
    const char *cursor = value;
    int64_t quality;
    if (!tl_scan_integer(&cursor, &quality) || cursor[*cursor == '%'] || quality < 1 ||
        quality > 100)
        return TL_FAIL(TL_ERROR_ARGUMENT, "--quality: '%s' is not a whole number from 1 to 100",
                       value);
    sink->encoding.quality = (int)quality;
    return TL_OK;
}

static tl_status set_dpi(tl_sink *sink, const char *value) {
    const char *cursor = value;
    double dpi;
    if (!tl_scan_number(&cursor, &dpi) || *cursor || dpi < 1 || dpi > MAX_DPI)
        return TL_FAIL(TL_ERROR_ARGUMENT, "--dpi: '%s' is not a number from 1 to %d", value,
                       MAX_DPI);
    sink->dpi = dpi;
    return TL_OK;
}

tl_status tl_sink_set(tl_sink *sink, const char *key, const char *value) {
    enum {
        FORMAT,
        QUALITY,
        PROGRESSIVE,
        LOSSLESS,
        METADATA,
        DPI,
        LAYOUT,
        ALLOW_LOSS,
        SKIP_EXISTING,
        IN_PLACE,
        NAME
    };
    int index, choice;
    TL_TRY(tl_setting_find(sink,
                           "format|quality|progressive|lossless|metadata|dpi|layout|allow-loss|"
                           "skip-existing|in-place|name",
                           key, value, &index));
    switch (index) {
    case FORMAT: return set_format(sink, value);
    case QUALITY: return set_quality(sink, value);
    case PROGRESSIVE: return tl_setting_yes(key, value, &sink->encoding.progressive);
    case LOSSLESS: return tl_setting_yes("lossless", value, &sink->encoding.lossless);
    case METADATA:
        TL_TRY(tl_setting_choice("metadata", value, "all|color|none|public", &choice));
        sink->keep = (tl_keep)choice;
        return TL_OK;
    case DPI: return set_dpi(sink, value);
    case LAYOUT: return tl_setting_layout(value, &sink->encoding.layout);
    case ALLOW_LOSS: return tl_setting_yes(key, value, &sink->allows_loss);
    case SKIP_EXISTING: return tl_setting_yes(key, value, &sink->skips_existing);
    case IN_PLACE: return tl_setting_yes(key, value, &sink->is_in_place);
    default: return tl_setting_text(value, &sink->name);
    }
}

tl_status tl_sink_take_bytes(tl_sink *sink, void **bytes, size_t *size) {
    if (bytes)
        *bytes = NULL;
    if (size)
        *size = 0;
    if (!sink || !bytes || !size || !sink->collected.data)
        return TL_FAIL(TL_ERROR_ARGUMENT, "there are no bytes to take: that needs "
                                          "tl_sink_to_memory and a run that succeeded");
    *bytes = (void *)sink->collected.data;
    *size = sink->collected.size;
    sink->collected = (tl_bytes){0};
    return TL_OK;
}

tl_status tl_sink_take_image(tl_sink *sink, tl_image **image) {
    if (image)
        *image = NULL;
    if (!sink || !image || sink->kind != TL_SINK_NEW_IMAGE || !sink->image)
        return TL_FAIL(TL_ERROR_ARGUMENT, "there is no image to take: that needs "
                                          "tl_sink_to_new_image and a run that succeeded");
    *image = sink->image;
    sink->image = NULL;
    return TL_OK;
}

static const char *string_at(const tl_text *strings, size_t index) {
    size_t place = 0;
    for (; index && place < strings->length; index--)
        place += strlen(strings->data + place) + 1;
    return place < strings->length ? strings->data + place : NULL;
}

const char *tl_sink_warning_at(const tl_sink *sink, size_t index) {
    return sink ? string_at(&sink->warnings, index) : NULL;
}

const char *tl_sink_loss_at(const tl_sink *sink, size_t index) {
    return sink ? string_at(&sink->losses, index) : NULL;
}

int tl_sink_skew_at(const tl_sink *sink, size_t page, double *degrees) {
    if (!sink || !degrees || page >= sink->skews.length / sizeof *degrees)
        return 0;
    memcpy(degrees, sink->skews.data + page * sizeof *degrees, sizeof *degrees);
    return 1;
}

uint64_t tl_sink_replaced(const tl_sink *sink) {
    return sink ? sink->replaced : 0;
}

void tl_sink_warn(tl_sink *sink, tl_monitor *monitor, const char *format, ...) {
    char message[TL_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tl_text_append(&sink->warnings, message, strlen(message) + 1);
    tl_monitor_warn(monitor, "%s", message);
}

const char *tl_sink_name(const tl_sink *sink) {
    return sink->name          ? sink->name
           : sink->path        ? sink->path
           : sink->is_nameless ? ""
                               : "the output";
}

tl_status tl_sink_codec(const tl_sink *sink, const tl_codec *kept, const tl_codec **codec) {
    const char *dot = sink->path ? strrchr(sink->path, '.') : NULL;
    const char *extension = dot && !strpbrk(dot, TL_SEPARATORS) ? dot + 1 : "";
    *codec = sink->codec ? sink->codec : *extension ? tl_codec_find(extension) : NULL;
    if (kept && !sink->codec && !tl_codecs_are_one_format(*codec, kept))
        *codec = kept;
    if (*codec)
        return TL_OK;
    if (*extension)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "no file format has the extension '.%s': change it, or add --format",
                       extension);
    return TL_FAIL(TL_ERROR_ARGUMENT, "no extension tells the file format: add --format");
}

bool tl_fill_in_page(const char *pattern, int64_t page, tl_text *text) {
    static const char FIELD[] = "{page}", ESCAPED[] = "{{page}}";
    bool found = false;
    while (*pattern) {
        size_t length = 1 + strcspn(pattern + 1, "{");
        if (strncmp(pattern, ESCAPED, strlen(ESCAPED)) == 0) {
            length = strlen(ESCAPED);
            tl_text_append(text, FIELD, strlen(FIELD));
        } else if (strncmp(pattern, FIELD, strlen(FIELD)) == 0) {
            length = strlen(FIELD);
            tl_text_print(text, "%" PRId64, page);
            found = true;
        } else {
            tl_text_append(text, pattern, length);
        }
        pattern += length;
    }
    tl_text_append(text, "", 0);
    return found;
}

void tl_sink_empty(tl_sink *sink) {
    if (sink->kind == TL_SINK_NEW_IMAGE)
        tl_image_free(sink->image);
    tl_free((void *)sink->collected.data);
    tl_free(sink->warnings.data);
    tl_free(sink->losses.data);
    tl_free(sink->skews.data);
    tl_free(sink->path);
    tl_free(sink->name);
}

void tl_sink_free(tl_sink *sink) {
    if (sink)
        tl_sink_empty(sink);
    tl_free(sink);
}
