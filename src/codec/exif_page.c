/* What EXIF says of a page, and keeping that true. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/exif.h"

#include <math.h>
#include <string.h>

enum {
    ORIENTATION = 274,
    X_RESOLUTION = 282,
    Y_RESOLUTION = 283,
    RESOLUTION_UNIT = 296,
    SUBJECT_AREA = 0x9214,
    COLOUR_SPACE = 0xA001,
    PIXEL_WIDTH = 0xA002,
    PIXEL_HEIGHT = 0xA003,
    SUBJECT_LOCATION = 0xA214,
    INTEROP_RULES = 1,
    RELATED_WIDTH = 0x1001,
    RELATED_HEIGHT = 0x1002
};
enum { UNIT_INCH = 2, UNIT_CENTIMETRE = 3, LAST_ORIENTATION = 8 };

static double number(const tl_exif *exif, tl_exif_directory directory, unsigned tag,
                     double fallback) {
    const tl_exif_entry *entry = tl_exif_find(exif, directory, tag);
    if (!entry)
        return fallback;
    const uint8_t *value = entry->value.data;
    if (entry->type == TL_EXIF_RATIONAL && tl_load_le32(value + 4))
        return (double)tl_load_le32(value) / tl_load_le32(value + 4);
    if (entry->type == TL_EXIF_LONG)
        return tl_load_le32(value);
    return entry->type == TL_EXIF_SHORT ? tl_load_le16(value) : fallback;
}

static void read_facts(const tl_exif *exif, tl_metadata *metadata) {
    const double orientation = number(exif, TL_EXIF_MAIN, ORIENTATION, 1);
    if (!metadata->orientation && orientation <= LAST_ORIENTATION)
        metadata->orientation = (int)orientation;
    if (metadata->dpi_x > 0)
        return;
    const double unit = number(exif, TL_EXIF_MAIN, RESOLUTION_UNIT, UNIT_INCH);
    const double per_inch = unit == UNIT_INCH ? 1 : unit == UNIT_CENTIMETRE ? 2.54 : 0;
    const double across = number(exif, TL_EXIF_MAIN, X_RESOLUTION, 0);
    metadata->dpi_x = across * per_inch;
    metadata->dpi_y = number(exif, TL_EXIF_MAIN, Y_RESOLUTION, across) * per_inch;
}

tl_status tl_exif_complete(tl_metadata *metadata) {
    static const char MARK[] = "Exif\0";
    tl_bytes *bytes = &metadata->exif;
    while (bytes->size >= sizeof MARK && memcmp(bytes->data, MARK, sizeof MARK) == 0)
        *bytes = (tl_bytes){bytes->data + sizeof MARK, bytes->size - sizeof MARK};
    tl_exif exif = {0};
    const tl_status status = tl_exif_parse(*bytes, &exif);
    read_facts(&exif, metadata);
    tl_exif_free(&exif);
    if (metadata->orientation < 1 || metadata->orientation > LAST_ORIENTATION)
        metadata->orientation = 1;
    if (!(metadata->dpi_x > 0 && metadata->dpi_y > 0 &&
          isfinite(metadata->dpi_x + metadata->dpi_y)))
        metadata->dpi_x = metadata->dpi_y = 0;
    return status;
}

static tl_status set_short(tl_exif *exif, unsigned tag, uint16_t value) {
    return tl_exif_set(exif, TL_EXIF_MAIN, tag, TL_EXIF_SHORT, 1, &value);
}

static tl_status set_dpi(tl_exif *exif, unsigned tag, double dpi) {
    const uint32_t denominator = dpi == floor(dpi) || dpi > 1e5 ? 1 : 10000;
    const uint32_t fraction[] = {(uint32_t)fmin(round(dpi * denominator), UINT32_MAX), denominator};
    return tl_exif_set(exif, TL_EXIF_MAIN, tag, TL_EXIF_RATIONAL, 1, fraction);
}

static tl_status update_side(tl_exif *exif, tl_exif_directory directory, unsigned tag,
                             int64_t side) {
    if (!tl_exif_find(exif, directory, tag))
        return TL_OK;
    return tl_exif_set(exif, directory, tag, TL_EXIF_LONG, 1, &(uint32_t){(uint32_t)side});
}

/* Some makers keep a second preview in their note. */
static void drop_pictures(tl_exif *exif) {
    static const char *const JPEG_STARTS[] = {"\xFF\xD8\xFF\xDB", "\xFF\xD8\xFF\xC4",
                                              "\xFF\xD8\xFF\xE0", "\xFF\xD8\xFF\xE1"};
    const tl_exif_entry *note = tl_exif_find(exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE);
    for (size_t index = 0; note && index < TL_COUNT(JPEG_STARTS); index++)
        if (memmem(note->value.data, note->value.size, JPEG_STARTS[index], 4)) {
            tl_exif_remove(exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE);
            return;
        }
}

/* Cameras mark Adobe RGB as "uncalibrated", under the rules "R03". */
static tl_status mark_srgb(tl_exif *exif) {
    enum { SRGB = 1 };
    tl_exif_remove(exif, TL_EXIF_INTEROP, INTEROP_RULES);
    if (!tl_exif_find(exif, TL_EXIF_PHOTO, COLOUR_SPACE))
        return TL_OK;
    return tl_exif_set(exif, TL_EXIF_PHOTO, COLOUR_SPACE, TL_EXIF_SHORT, 1, &(uint16_t){SRGB});
}

static tl_status make_true(tl_exif *exif, const tl_page *page) {
    const tl_metadata *metadata = &page->metadata;
    const int64_t width = page->shape.width, height = page->shape.height;
    drop_pictures(exif);
    if (metadata->made_srgb)
        TL_TRY(mark_srgb(exif));
    tl_exif_remove(exif, TL_EXIF_PHOTO, SUBJECT_AREA); /* both are in the source's pixels */
    tl_exif_remove(exif, TL_EXIF_PHOTO, SUBJECT_LOCATION);
    TL_TRY(update_side(exif, TL_EXIF_PHOTO, PIXEL_WIDTH, width));
    TL_TRY(update_side(exif, TL_EXIF_PHOTO, PIXEL_HEIGHT, height));
    TL_TRY(update_side(exif, TL_EXIF_INTEROP, RELATED_WIDTH, width));
    TL_TRY(update_side(exif, TL_EXIF_INTEROP, RELATED_HEIGHT, height));
    if (metadata->orientation > 1 || tl_exif_find(exif, TL_EXIF_MAIN, ORIENTATION))
        TL_TRY(set_short(exif, ORIENTATION, (uint16_t)tl_max(metadata->orientation, 1)));
    if (!(metadata->dpi_x > 0 && metadata->dpi_y > 0)) {
        tl_exif_remove(exif, TL_EXIF_MAIN, X_RESOLUTION);
        tl_exif_remove(exif, TL_EXIF_MAIN, Y_RESOLUTION);
        tl_exif_remove(exif, TL_EXIF_MAIN, RESOLUTION_UNIT);
        return TL_OK;
    }
    TL_TRY(set_dpi(exif, X_RESOLUTION, metadata->dpi_x));
    TL_TRY(set_dpi(exif, Y_RESOLUTION, metadata->dpi_y));
    return set_short(exif, RESOLUTION_UNIT, UNIT_INCH);
}

tl_status tl_exif_rewrite(const tl_page *page, tl_text *bytes) {
    if (!page->metadata.exif.size && page->metadata.orientation <= 1)
        return TL_OK;
    tl_exif exif = {0};
    tl_status status = tl_exif_parse(page->metadata.exif, &exif);
    if (status == TL_OK)
        status = make_true(&exif, page);
    if (status == TL_OK)
        status = tl_exif_serialize(&exif, bytes);
    tl_exif_free(&exif);
    return status;
}
