/* What EXIF says of a page, and keeping that true. */
#ifndef TL_CODEC_METADATA_EXIF_PAGE_H
#define TL_CODEC_METADATA_EXIF_PAGE_H

#include "codec/metadata.h"
#include "codec/metadata/exif.h"

/* Fills in an orientation or a resolution that is 0. */
void tl_exif_read_facts(const tl_exif *exif, tl_metadata *metadata);
tl_colour_space tl_exif_colour_space(const tl_exif *exif);

/* Leaves only authors, rights, captions, dates, the camera and the exposure. */
void tl_exif_keep_public(tl_exif *exif);
/* Sets sizes, orientation, resolution and colour space from the page, and blanks previews. */
tl_status tl_exif_make_true(tl_exif *exif, const tl_page *page, const tl_changes *changes);

/* GeoTIFF's tags, which tie pixels to a map. */
bool tl_exif_has_map(const tl_exif *exif);
tl_status tl_exif_move_map(tl_exif *exif, const tl_page *page, const tl_changes *changes,
                           const char **lost);

/* Whether the description is one in which tifffile, ImageJ or OME state the file's axes. */
bool tl_exif_describes_axes(const tl_exif *exif);
tl_status tl_exif_update_axes(tl_exif *exif, const tl_page *page, const tl_changes *changes,
                              const char **lost);
/* How many images ImageJ says that the file has, or 0. */
int64_t tl_exif_imagej_count(const tl_exif *exif);

#endif
