#include "codec/metadata/xmp.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* An attribute or an element, by its offsets in the text. */
typedef struct property {
    size_t start, value, value_end, end;
} property;

static bool is_space(uint8_t letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

/* The offset of `word` from `from` on, or else the text's size. */
static size_t find(tl_bytes text, size_t from, const char *word) {
    const uint8_t *found =
        from < text.size ? tl_find_bytes(text.data + from, text.size - from, word, strlen(word))
                         : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

static size_t skip_spaces(tl_bytes text, size_t at) {
    while (at < text.size && is_space(text.data[at]))
        at++;
    return at;
}

/* These two give an end past the text's for what is never closed. */
static property attribute_at(tl_bytes text, size_t name, size_t equals) {
    const size_t quote = skip_spaces(text, equals + 1);
    const size_t end =
        find(text, quote + 1, quote < text.size && text.data[quote] == '\'' ? "'" : "\"");
    return (property){name - 1, quote + 1, end, end + 1};
}

static property element_at(tl_bytes text, size_t at, const char *name) {
    const size_t tag_end = find(text, at, ">");
    if (tag_end < text.size && text.data[tag_end - 1] == '/')
        return (property){at - 1, tag_end - 1, tag_end - 1, tag_end + 1};
    char closing[64];
    snprintf(closing, sizeof closing, "</%s>", name);
    const size_t end = find(text, tag_end, closing);
    return (property){at - 1, tag_end + 1, end, end + strlen(closing)};
}

static bool find_property(tl_bytes text, size_t from, const char *name, property *found) {
    for (size_t at = from; (at = find(text, at + 1, name)) < text.size;) {
        const size_t after = at + strlen(name), next = skip_spaces(text, after);
        if (next == text.size)
            return false;
        if (text.data[at - 1] == '<' &&
            (next > after || text.data[next] == '>' || text.data[next] == '/'))
            *found = element_at(text, at, name);
        else if (is_space(text.data[at - 1]) && text.data[next] == '=')
            *found = attribute_at(text, at, next);
        else
            continue;
        return found->end <= text.size;
    }
    return false;
}

tl_bytes tl_xmp_value(tl_bytes xmp, const char *name) {
    property found;
    if (!find_property(xmp, 0, name, &found))
        return (tl_bytes){0};
    return (tl_bytes){xmp.data + found.value, found.value_end - found.value};
}

tl_bytes tl_xmp_unwrapped(tl_bytes xmp) {
    static const char CLOSING[] = "</x:xmpmeta>";
    const size_t start = find(xmp, 0, "<x:xmpmeta"), end = find(xmp, start, CLOSING);
    return end < xmp.size ? (tl_bytes){xmp.data + start, end + strlen(CLOSING) - start} : xmp;
}

static void take_over(tl_text *xmp, tl_text edited) {
    edited.failed |= xmp->failed;
    tl_free(xmp->data);
    *xmp = edited;
}

/* Gives the property that value wherever it has one, or removes it if `value` is NULL. Says whether
 * it was there. */
static bool edit(tl_text *xmp, const char *name, const char *value) {
    const tl_bytes text = tl_text_bytes(xmp);
    tl_text edited = {0};
    size_t done = 0;
    for (property found; find_property(text, done, name, &found); done = found.end) {
        const bool is_replaced = value && found.value < found.value_end;
        tl_text_append(&edited, text.data + done, (is_replaced ? found.value : found.start) - done);
        if (is_replaced) {
            tl_text_append(&edited, value, strlen(value));
            tl_text_append(&edited, text.data + found.value_end, found.end - found.value_end);
        }
    }
    if (!done)
        return false;
    tl_text_append(&edited, text.data + done, text.size - done);
    take_over(xmp, edited);
    return true;
}

static void set_number(tl_text *xmp, const char *name, int64_t number, const char *suffix) {
    char value[48];
    snprintf(value, sizeof value, "%" PRId64 "%s", number, suffix);
    edit(xmp, name, value);
}

static void set_resolution(tl_text *xmp, const tl_metadata *metadata) {
    const double SCALE = 10000, LARGEST = 1e9;
    if (metadata->dpi_x > 0) {
        set_number(xmp, "tiff:XResolution", llround(fmin(metadata->dpi_x, LARGEST) * SCALE),
                   "/10000");
        set_number(xmp, "tiff:YResolution", llround(fmin(metadata->dpi_y, LARGEST) * SCALE),
                   "/10000");
        edit(xmp, "tiff:ResolutionUnit", "2");
    }
}

tl_status tl_xmp_make_true(tl_text *xmp, const tl_page *page, const tl_changes *changes,
                           const char **lost) {
    /* A preview, and what announces a gain map or a video behind the picture. */
    static const char *const NOT_CARRIED[] = {"xmp:Thumbnails",      "xap:Thumbnails",
                                              "Container:Directory", "hdrgm:Version",
                                              "GCamera:MotionPhoto", "GCamera:MicroVideo"};
    for (size_t i = 0; i < TL_COUNT(NOT_CARRIED); i++)
        edit(xmp, NOT_CARRIED[i], NULL);
    set_number(xmp, "tiff:ImageWidth", page->shape.width, "");
    set_number(xmp, "tiff:ImageLength", page->shape.height, "");
    set_number(xmp, "exif:PixelXDimension", page->shape.width, "");
    set_number(xmp, "exif:PixelYDimension", page->shape.height, "");
    set_resolution(xmp, &page->metadata);
    if (changes->was_turned)
        edit(xmp, "tiff:Orientation", "1");
    if (changes->changed_colours) {
        edit(xmp, "exif:ColorSpace", "1");
        edit(xmp, "photoshop:ICCProfile", NULL);
    }
    if (!tl_is_only_scaled(changes, &page->shape)) {
        if (edit(xmp, "GPano:ProjectionType", NULL))
            *lost = "its mark as a panorama, which the steps would make untrue";
        const bool had_regions = edit(xmp, "mwg-rs:Regions", NULL);
        if (edit(xmp, "MP:RegionInfo", NULL) || had_regions)
            *lost = "its tagged regions, which the steps would make untrue";
    }
    return tl_text_status(xmp);
}

tl_status tl_xmp_join(tl_text *xmp, tl_bytes extension) {
    property more, own;
    if (!find_property(extension, 0, "rdf:RDF", &more))
        return TL_OK;
    edit(xmp, TL_XMP_EXTENSION_NAME, NULL);
    const tl_bytes text = tl_text_bytes(xmp);
    if (find_property(text, 0, "rdf:RDF", &own)) {
        tl_text joined = {0};
        tl_text_append(&joined, text.data, own.value_end);
        tl_text_append(&joined, extension.data + more.value, more.value_end - more.value);
        tl_text_append(&joined, text.data + own.value_end, text.size - own.value_end);
        take_over(xmp, joined);
    }
    return tl_text_status(xmp);
}
