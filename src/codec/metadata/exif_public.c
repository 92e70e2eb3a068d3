/* The tags that --metadata public keeps. Whatever is not listed goes, known or not. */
#include "base/numbers.h"
#include "codec/metadata/exif_page.h"

#include <string.h>

typedef enum content { TEXT, TWO_TEXTS, WIDE_TEXT, NUMBERS } content;

static const struct {
    tl_exif_directory directory;
    uint16_t first, last;
    content content;
} PUBLIC[] = {
    {TL_EXIF_MAIN, 0x010E, 0x0110, TEXT},      /* caption, make, model */
    {TL_EXIF_MAIN, 0x0112, 0x0112, NUMBERS},   /* orientation */
    {TL_EXIF_MAIN, 0x0132, 0x0132, TEXT},      /* date */
    {TL_EXIF_MAIN, 0x013B, 0x013B, TEXT},      /* author */
    {TL_EXIF_MAIN, 0x8298, 0x8298, TWO_TEXTS}, /* rights: the photographer's and the editor's */
    {TL_EXIF_MAIN, 0x9C9B, 0x9C9B, WIDE_TEXT}, /* Windows' title */
    {TL_EXIF_MAIN, 0x9C9D, 0x9C9D, WIDE_TEXT}, /* Windows' author */
    {TL_EXIF_PHOTO, 0x829A, 0x829D, NUMBERS},  /* exposure time, f-number */
    {TL_EXIF_PHOTO, 0x8822, 0x8822, NUMBERS},  /* exposure program */
    {TL_EXIF_PHOTO, 0x8827, 0x8827, NUMBERS},  /* ISO */
    {TL_EXIF_PHOTO, 0x8830, 0x8835, NUMBERS},  /* other measures of sensitivity */
    {TL_EXIF_PHOTO, 0x9000, 0x9000, NUMBERS},  /* EXIF's version */
    {TL_EXIF_PHOTO, 0x9003, 0x9004, TEXT},     /* dates */
    {TL_EXIF_PHOTO, 0x9010, 0x9012, TEXT},     /* their offsets from UTC */
    {TL_EXIF_PHOTO, 0x9201, 0x920A, NUMBERS}, /* shutter, aperture, metering, flash, focal length */
    {TL_EXIF_PHOTO, 0x9290, 0x9292, TEXT},    /* fractions of seconds */
    {TL_EXIF_PHOTO, 0xA001, 0xA003, NUMBERS}, /* colour space, size */
    {TL_EXIF_PHOTO, 0xA402, 0xA40A, NUMBERS}, /* exposure mode, white balance, zoom, scene */
    {TL_EXIF_PHOTO, 0xA432, 0xA432, NUMBERS}, /* the lens's range */
    {TL_EXIF_PHOTO, 0xA433, 0xA434, TEXT},    /* its make and model */
    {TL_EXIF_PHOTO, 0xA436, 0xA438, TEXT},    /* title, photographer, editor */
    {TL_EXIF_INTEROP, 0x0001, 0x0001, TEXT},  /* the mark of Adobe RGB */
};

/* An entry can claim more bytes than its value has, and so take in its neighbours'. */
static uint32_t count_of_value(const tl_exif_entry *entry, content kind) {
    enum { MOST_NUMBERS = 4 };
    const char *text = (const char *)entry->value.data;
    const size_t size = entry->value.size;
    if (kind == NUMBERS)
        return entry->count <= MOST_NUMBERS ? entry->count : 0;
    if (tl_exif_type_bytes(entry->type) != 1)
        return 0;
    size_t length = kind == WIDE_TEXT ? 0 : strnlen(text, size) + 1;
    if (kind == TWO_TEXTS && length < size && text[length] && !text[size - 1] &&
        length + strlen(text + length) + 1 == size)
        length = size;
    for (bool goes_on = kind == WIDE_TEXT; goes_on && length + 2 <= size; length += 2)
        goes_on = text[length] || text[length + 1];
    return (uint32_t)tl_min((int64_t)length, (int64_t)size);
}

static uint32_t public_count(tl_exif_directory directory, const tl_exif_entry *entry) {
    for (size_t i = 0; i < TL_COUNT(PUBLIC); i++)
        if (PUBLIC[i].directory == directory && entry->tag >= PUBLIC[i].first &&
            entry->tag <= PUBLIC[i].last)
            return count_of_value(entry, PUBLIC[i].content);
    return 0;
}

void tl_exif_keep_public(tl_exif *exif) {
    if (tl_exif_describes_axes(exif))
        tl_exif_remove(exif, TL_EXIF_MAIN, TL_EXIF_DESCRIPTION);
    for (tl_exif_directory directory = 0; directory < TL_EXIF_DIRECTORIES; directory++) {
        size_t kept = 0;
        for (size_t index = 0; index < exif->counts[directory]; index++) {
            tl_exif_entry entry = exif->entries[directory][index];
            entry.count = public_count(directory, &entry);
            entry.value.size = entry.count * tl_exif_type_bytes(entry.type);
            if (entry.count)
                exif->entries[directory][kept++] = entry;
        }
        exif->counts[directory] = kept;
    }
}
