/* What a file says about its pixels. */
#ifndef TL_IMAGE_METADATA_H
#define TL_IMAGE_METADATA_H

#include "base/memory.h"

#include <stdbool.h>

/* The bytes are borrowed: from the decoder, while it is on that page. */
typedef struct tl_metadata {
    tl_bytes profile;    /* ICC */
    tl_bytes exif;       /* from the TIFF header on, without JPEG's "Exif\0\0" */
    bool made_srgb;      /* whatever the EXIF still says */
    int orientation;     /* EXIF's 1 to 8: how the stored rows must be turned */
    double dpi_x, dpi_y; /* of the stored axes; 0 where unknown */
    int delay_ms;        /* of an animation's frame */
    int plays;           /* of an animation; 0 is for ever */
} tl_metadata;

#endif
