/* XMP is carried as the text that it is. Only the properties that steps make untrue are edited, and
 * those are found under their usual prefixes. */
#ifndef TL_CODEC_METADATA_XMP_H
#define TL_CODEC_METADATA_XMP_H

#include "base/text.h"
#include "codec/metadata.h"

/* The value of a property, such as "tiff:Orientation"; no data if it is absent. */
tl_bytes tl_xmp_value(tl_bytes xmp, const char *name);
tl_status tl_xmp_make_true(tl_text *xmp, const tl_page *page, const tl_changes *changes,
                           const char **lost);
/* Without the packet's wrapper and padding. */
tl_bytes tl_xmp_unwrapped(tl_bytes xmp);
/* Takes in the second packet that a JPEG needs for what is over 64 KiB. */
tl_status tl_xmp_join(tl_text *xmp, tl_bytes extension);

#define TL_XMP_EXTENSION_NAME "xmpNote:HasExtendedXMP"

#endif
