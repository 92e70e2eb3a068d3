/* The blocks of a volume. libtiff knows only the strips of its first slice, and reads only the
 * first slice of a tile. */
#ifndef TL_CODEC_TIFF_VOLUME_H
#define TL_CODEC_TIFF_VOLUME_H

#include "codec/tiff/file.h"

/* Appends the stored bytes of a strip or tile of the current directory, counted through all slices.
 */
tl_status tl_tiff_fetch_block(const tl_tiff_file *file, uint64_t block, tl_text *bytes);

#endif
