#include "codec/metadata/exif_page.h"

#include "codec/driver.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 256,
    HEIGHT = 257,
    ORIENTATION = 274,
    X_RESOLUTION = 282,
    Y_RESOLUTION = 283,
    RESOLUTION_UNIT = 296,
    PAGE_NUMBER = 297,
    TRANSFER_FUNCTION = 301,
    WHITE_POINT = 318,
    PRIMARIES = 319,
    CHROMA_PLACE = 531,
    SUBJECT_AREA = 0x9214,
    COLOUR_SPACE = 0xA001,
    PIXEL_WIDTH = 0xA002,
    PIXEL_HEIGHT = 0xA003,
    SUBJECT_LOCATION = 0xA214,
    GAMMA = 0xA500,
    INTEROP_RULES = 1,
    RELATED_WIDTH = 0x1001,
    RELATED_HEIGHT = 0x1002
};
enum { UNIT_NONE = 1, UNIT_INCH = 2, UNIT_CENTIMETRE = 3, LAST_ORIENTATION = 8 };
enum { SPACE_SRGB = 1, SPACE_ADOBE = 2, CHROMA_CENTRED = 1 };

static double number(const tl_exif *exif, tl_exif_directory directory, unsigned tag,
                     double fallback) {
    return tl_exif_number(tl_exif_find(exif, directory, tag), 0, fallback);
}

void tl_exif_read_facts(const tl_exif *exif, tl_metadata *metadata) {
    const double orientation = number(exif, TL_EXIF_MAIN, ORIENTATION, 1);
    if (!metadata->orientation)
        metadata->orientation =
            orientation >= 1 && orientation <= LAST_ORIENTATION ? (int)orientation : 1;
    const double unit = number(exif, TL_EXIF_MAIN, RESOLUTION_UNIT, UNIT_INCH);
    const double across = number(exif, TL_EXIF_MAIN, X_RESOLUTION, 0);
    if (!metadata->dpi_x && !metadata->aspect)
        tl_set_resolution(metadata, across, number(exif, TL_EXIF_MAIN, Y_RESOLUTION, across),
                          unit == UNIT_INCH         ? 1
                          : unit == UNIT_CENTIMETRE ? 2.54
                                                    : 0);
}

static void read_point(const tl_exif *exif, unsigned tag, uint32_t index, double xy[2]) {
    for (uint32_t axis = 0; axis < 2; axis++)
        xy[axis] = tl_exif_number(tl_exif_find(exif, TL_EXIF_MAIN, tag), 2 * index + axis, 0);
}

/* Cameras mark Adobe RGB as "uncalibrated", under the rules "R03", and may give its numbers. */
tl_colour_space tl_exif_colour_space(const tl_exif *exif) {
    const double named = number(exif, TL_EXIF_PHOTO, COLOUR_SPACE, 0);
    const tl_exif_entry *rules = tl_exif_find(exif, TL_EXIF_INTEROP, INTEROP_RULES);
    tl_colour_space space = {0};
    if (named == SPACE_SRGB)
        return space;
    if (named == SPACE_ADOBE ||
        (rules && rules->value.size >= 3 && !memcmp(rules->value.data, "R03", 3)))
        return tl_adobe_rgb;
    read_point(exif, WHITE_POINT, 0, space.primaries.white);
    read_point(exif, PRIMARIES, 0, space.primaries.red);
    read_point(exif, PRIMARIES, 1, space.primaries.green);
    read_point(exif, PRIMARIES, 2, space.primaries.blue);
    space.gamma = number(exif, TL_EXIF_PHOTO, GAMMA, 0);
    if (space.primaries.white[0] && space.gamma >= 1 && space.gamma <= 3)
        space.transfer = TL_TRANSFER_GAMMA;
    return space;
}

static tl_status set_short(tl_exif *exif, tl_exif_directory directory, unsigned tag,
                           uint16_t value) {
    return tl_exif_set(exif, directory, tag, TL_EXIF_SHORT, 1, &value);
}

static tl_status update(tl_exif *exif, tl_exif_directory directory, unsigned tag, int64_t value) {
    if (!tl_exif_find(exif, directory, tag))
        return TL_OK;
    if (tl_exif_find(exif, directory, tag)->type == TL_EXIF_SHORT && value <= UINT16_MAX)
        return set_short(exif, directory, tag, (uint16_t)value);
    return tl_exif_set(exif, directory, tag, TL_EXIF_LONG, 1, &(uint32_t){(uint32_t)value});
}

static tl_status set_dots(tl_exif *exif, unsigned tag, double dots) {
    const uint32_t denominator = dots == floor(dots) || dots > 1e5 ? 1 : 10000;
    const uint32_t fraction[] = {(uint32_t)fmin(round(dots * denominator), UINT32_MAX),
                                 denominator};
    return tl_exif_set(exif, TL_EXIF_MAIN, tag, TL_EXIF_RATIONAL, 1, fraction);
}

static tl_status set_resolution(tl_exif *exif, const tl_metadata *metadata) {
    tl_exif_remove(exif, TL_EXIF_MAIN, X_RESOLUTION);
    tl_exif_remove(exif, TL_EXIF_MAIN, Y_RESOLUTION);
    tl_exif_remove(exif, TL_EXIF_MAIN, RESOLUTION_UNIT);
    const bool has_unit = metadata->dpi_x > 0;
    if (!has_unit && !metadata->aspect)
        return TL_OK;
    uint32_t dots[2];
    tl_dots_of_aspect(metadata->aspect, dots);
    TL_TRY(set_dots(exif, X_RESOLUTION, has_unit ? metadata->dpi_x : dots[0]));
    TL_TRY(set_dots(exif, Y_RESOLUTION, has_unit ? metadata->dpi_y : dots[1]));
    return set_short(exif, TL_EXIF_MAIN, RESOLUTION_UNIT, has_unit ? UNIT_INCH : UNIT_NONE);
}

/* Some makers keep a preview in their note. It is blanked, since the rest must stay in its place.
 */
static void blank_previews(const tl_exif *exif) {
    const tl_exif_entry *note = tl_exif_find(exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE);
    if (!note)
        return;
    uint8_t *start = (uint8_t *)note->value.data, *end = start + note->value.size;
    while ((start = (uint8_t *)tl_find_bytes(start, (size_t)(end - start), "\xFF\xD8\xFF", 3)) &&
           end - start > 3 && start[3] != 0xDB && start[3] != 0xC4 && start[3] != 0xC0 &&
           start[3] < 0xE0)
        start++;
    uint8_t *last = end;
    while (start && last - start > 3 && memcmp(last - 2, "\xFF\xD9", 2) != 0)
        last--;
    if (start)
        memset(start, 0, (size_t)((last - start > 3 ? last : end) - start));
}

static tl_status mark_srgb(tl_exif *exif) {
    tl_exif_remove(exif, TL_EXIF_INTEROP, INTEROP_RULES);
    tl_exif_remove(exif, TL_EXIF_MAIN, TRANSFER_FUNCTION);
    tl_exif_remove(exif, TL_EXIF_MAIN, WHITE_POINT);
    tl_exif_remove(exif, TL_EXIF_MAIN, PRIMARIES);
    tl_exif_remove(exif, TL_EXIF_PHOTO, GAMMA);
    return update(exif, TL_EXIF_PHOTO, COLOUR_SPACE, SPACE_SRGB);
}

tl_status tl_exif_make_true(tl_exif *exif, const tl_page *page, const tl_changes *changes) {
    const tl_metadata *metadata = &page->metadata;
    const int64_t width = page->shape.width, height = page->shape.height;
    blank_previews(exif);
    if (changes->changed_colours)
        TL_TRY(mark_srgb(exif));
    if (!tl_is_unmoved(changes, &page->shape)) { /* both are in the source's pixels */
        tl_exif_remove(exif, TL_EXIF_PHOTO, SUBJECT_AREA);
        tl_exif_remove(exif, TL_EXIF_PHOTO, SUBJECT_LOCATION);
    }
    if (!changes->keeps_layout)
        tl_exif_remove(exif, TL_EXIF_MAIN, PAGE_NUMBER);
    TL_TRY(update(exif, TL_EXIF_MAIN, WIDTH, width));
    TL_TRY(update(exif, TL_EXIF_MAIN, HEIGHT, height));
    TL_TRY(update(exif, TL_EXIF_MAIN, CHROMA_PLACE, CHROMA_CENTRED));
    TL_TRY(update(exif, TL_EXIF_PHOTO, PIXEL_WIDTH, width));
    TL_TRY(update(exif, TL_EXIF_PHOTO, PIXEL_HEIGHT, height));
    TL_TRY(update(exif, TL_EXIF_INTEROP, RELATED_WIDTH, width));
    TL_TRY(update(exif, TL_EXIF_INTEROP, RELATED_HEIGHT, height));
    if (metadata->orientation > 1 || tl_exif_find(exif, TL_EXIF_MAIN, ORIENTATION))
        TL_TRY(
            set_short(exif, TL_EXIF_MAIN, ORIENTATION, (uint16_t)tl_max(metadata->orientation, 1)));
    return set_resolution(exif, metadata);
}
