/* What the directory that libtiff is on says of its page. */
#ifndef TL_CODEC_TIFF_PAGE_H
#define TL_CODEC_TIFF_PAGE_H

#include "codec/tiff/file.h"
#include "codec/tiff/samples.h"

typedef struct tl_tiff_layout {
    tl_tiff_samples samples;
    bool needs_rendering; /* only libtiff's RGBA interface knows its colours */
    bool is_tiled, is_group_3;
    bool has_loose_counts; /* of plain strips: they reach past the file's end, but pixels may not */
    uint32_t depth;        /* a volume's slices */
    uint32_t block_width, block_height, block_depth; /* of a tile or strip */
    size_t block_row_bytes;                          /* of one plane */
    size_t largest_compressed;                       /* libtiff holds a whole block's bytes */
} tl_tiff_layout;

/* A field of 32 bits, or its default, or 0. */
uint32_t tl_tiff_long(TIFF *tiff, uint32_t tag);

/* Fills in the decoder's page, as one slice. */
tl_status tl_tiff_describe(tl_decoder *decoder, tl_tiff_file *file, tl_tiff_layout *layout);

#endif
