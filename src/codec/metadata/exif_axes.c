/* tifffile, ImageJ and OME state a TIFF's axes in its description. Once that is untrue, they would
 * misread the file. */
#include "codec/metadata/exif_page.h"

#include <string.h>

enum { IMAGEJ_SIZES = 50838, IMAGEJ_DATA = 50839 };

typedef enum writer { NOBODY, TIFFFILE, IMAGEJ, OME } writer;

static const char *description_of(const tl_exif *exif) {
    const tl_exif_entry *entry = tl_exif_find(exif, TL_EXIF_MAIN, TL_EXIF_DESCRIPTION);
    return entry && !entry->value.data[entry->value.size - 1] ? (const char *)entry->value.data
                                                              : "";
}

static writer writer_of(const char *description) {
    if (*description == '{' && strstr(description, "\"shape\":"))
        return TIFFFILE;
    if (strncmp(description, "ImageJ=", strlen("ImageJ=")) == 0)
        return IMAGEJ;
    return strstr(description, "<OME") ? OME : NOBODY;
}

bool tl_exif_describes_axes(const tl_exif *exif) {
    return writer_of(description_of(exif)) != NOBODY;
}

int64_t tl_exif_imagej_count(const tl_exif *exif) {
    static const char KEY[] = "\nimages=";
    const char *description = description_of(exif), *found = strstr(description, KEY);
    int64_t count = 0;
    if (found && writer_of(description) == IMAGEJ && (found += strlen(KEY)))
        tl_scan_integer(&found, &count);
    return count;
}

/* Its other members are the user's own. Without a shape, tifffile goes by the pages. */
static tl_status remove_shape(tl_exif *exif, const char *description) {
    const char *start = strstr(description, "\"shape\":"), *end = start + strcspn(start, "]");
    end += strspn(end, "], ");
    while (*end == '}' && (start[-1] == ' ' || start[-1] == ','))
        start--;
    tl_text rest = {0};
    tl_text_print(&rest, "%.*s%s", (int)(start - description), description, end);
    tl_status status = tl_text_status(&rest);
    tl_exif_remove(exif, TL_EXIF_MAIN, TL_EXIF_DESCRIPTION);
    if (status == TL_OK && strchr(rest.data, ':'))
        status = tl_exif_set(exif, TL_EXIF_MAIN, TL_EXIF_DESCRIPTION, TL_EXIF_TEXT,
                             (uint32_t)rest.length + 1, rest.data);
    tl_free(rest.data);
    return status;
}

tl_status tl_exif_update_axes(tl_exif *exif, const tl_page *page, const tl_changes *changes,
                              const char **lost) {
    const char *description = description_of(exif);
    const writer its = writer_of(description);
    const bool keeps_size =
        page->shape.width == changes->source.width && page->shape.height == changes->source.height;
    if (its == TIFFFILE) /* even planes that became interleaved would change its shape */
        return changes->keeps_layout && keeps_size && tl_format_channels(page->shape.format) == 1
                   ? TL_OK
                   : remove_shape(exif, description);
    if (its == NOBODY || (changes->keeps_layout && (keeps_size || its == IMAGEJ)))
        return TL_OK;
    *lost = "its ImageJ or OME description, which would be untrue";
    tl_exif_remove(exif, TL_EXIF_MAIN, TL_EXIF_DESCRIPTION);
    tl_exif_remove(exif, TL_EXIF_MAIN, IMAGEJ_SIZES);
    tl_exif_remove(exif, TL_EXIF_MAIN, IMAGEJ_DATA);
    return TL_OK;
}
