/* The strips of a volume. libtiff knows only those of its first slice. */
#ifndef TL_CODEC_TIFF_STRIPS_H
#define TL_CODEC_TIFF_STRIPS_H

#include "codec/tiff_file.h"

/* Appends the stored bytes of a strip of the current directory, counted through all slices. */
tl_status tl_tiff_fetch_strip(const tl_tiff_file *file, uint64_t strip, tl_text *bytes);

#endif
