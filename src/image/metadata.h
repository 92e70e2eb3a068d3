/* What a file says about its pixels. */
#ifndef TL_IMAGE_METADATA_H
#define TL_IMAGE_METADATA_H

#include "base/memory.h"

#include <stdbool.h>

/* The bytes are borrowed: from the decoder, while it is on that page. */
typedef struct tl_metadata {
    tl_bytes profile;         /* ICC; made here if the file states its colours in another way */
    bool is_hdr;              /* the profile tone-maps, so it is to be applied and never stored */
    bool has_unknown_colours; /* they are stated, but no profile could be made */
    bool has_map;             /* its EXIF has GeoTIFF's tags */

    tl_bytes exif; /* from the TIFF header on, without JPEG's "Exif\0\0" */
    tl_bytes xmp, xmp_extension;
    tl_bytes iptc;
    tl_bytes photoshop; /* its image resources, but for IPTC's */
    tl_bytes comment;
    /* Blocks that only the source's format has, framed as it frames them. They include its
     * comments. Those about colour are true while the samples are not converted. */
    tl_bytes own, own_colour;
    bool has_own_data; /* `own` holds more than `comment` */

    int alpha_band;      /* a channel that is alpha, though other bands come before it; or 0 */
    int orientation;     /* EXIF's 1 to 8: how the stored rows must be turned */
    double dpi_x, dpi_y; /* of the stored axes; 0 where unknown */
    double aspect;       /* a stored pixel's width over its height; 0 if it is square */
    int delay_ms;        /* of an animation's frame */
    int plays;           /* of an animation; 0 is for ever */
} tl_metadata;

#endif
