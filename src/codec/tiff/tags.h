/* A page's EXIF in a TIFF that is being written. libtiff writes only tags that it knows, so ours
 * are stored apart, and joined with its directories at the end. */
#ifndef TL_CODEC_TIFF_TAGS_H
#define TL_CODEC_TIFF_TAGS_H

#include "codec/tiff/file.h"

typedef struct tl_tiff_tags {
    tl_tiff_dialect dialect;
    tl_text places; /* a uint64_t for each page: the offset of our directory, or 0 */
} tl_tiff_tags;

/* A maker's note cannot change its byte order, so the file takes that of the first page's. */
tl_status tl_tiff_tags_start(tl_tiff_tags *tags, tl_bytes first_exif, bool is_big_tiff);
/* For each page, before its pixels. */
tl_status tl_tiff_tags_store(tl_tiff_tags *tags, tl_encoder *encoder);
tl_status tl_tiff_tags_join(const tl_tiff_tags *tags, tl_output *output);

#endif
