/* What the directory that libtiff is on says of its page. */
#ifndef TL_CODEC_TIFF_PAGE_H
#define TL_CODEC_TIFF_PAGE_H

#include "codec/tiff_file.h"
#include "codec/tiff_samples.h"

typedef struct tl_tiff_layout {
    tl_tiff_samples samples;
    bool needs_rendering; /* only libtiff's RGBA interface knows its colours */
    bool is_tiled;
    uint32_t block_width, block_height; /* of a tile or strip */
    size_t block_row_bytes;             /* of one plane */
    size_t largest_compressed;          /* libtiff holds a whole block's bytes */
} tl_tiff_layout;

/* A field of 32 bits, or its default, or 0. */
uint32_t tl_tiff_long(TIFF *tiff, uint32_t tag);

/* `exif` holds the page's EXIF; the rest of what `page` points to is libtiff's. */
tl_status tl_tiff_describe(tl_tiff_file *file, tl_page *page, tl_tiff_layout *layout,
                           tl_text *exif);

#endif
