/* Which of a TIFF's directories are pages. */
#ifndef TL_CODEC_TIFF_LIST_H
#define TL_CODEC_TIFF_LIST_H

#include "codec/tiff/file.h"

/* A file that is one volume has slices. Beside other images, each slice is a page. */
typedef struct tl_tiff_place {
    uint64_t directory, slice;
} tl_tiff_place;

/* Counts the decoder's pages, and appends a tl_tiff_place for each. */
tl_status tl_tiff_list_pages(tl_decoder *decoder, tl_tiff_file *file, tl_text *pages);

#endif
