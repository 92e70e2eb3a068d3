/* The segments in which a JPEG keeps its metadata. */
#ifndef TL_CODEC_JPEG_SEGMENTS_H
#define TL_CODEC_JPEG_SEGMENTS_H

#include "codec/driver.h"

enum { TL_JPEG_MAX_PROFILE_PARTS = 255 };

/* Zero it to start. */
typedef struct tl_jpeg_segments {
    tl_bytes profile_parts[TL_JPEG_MAX_PROFILE_PARTS];
    int profile_part_count;
    tl_text xmp_extension, photoshop, own;
    uint64_t previews_end; /* of the pictures that follow this one and are only its previews */
} tl_jpeg_segments;

/* `data` is what follows the segment's length, and lies at `place` in the file. */
tl_status tl_jpeg_take_segment(tl_decoder *decoder, tl_jpeg_segments *segments, int marker,
                               tl_bytes data, uint64_t place);
/* After the last: completes the page's metadata, which borrows from `segments`. */
tl_status tl_jpeg_join_segments(tl_decoder *decoder, tl_jpeg_segments *segments);
void tl_jpeg_segments_free(tl_jpeg_segments *segments);

/* Appends whole segments with all of the page's metadata but its resolution. */
tl_status tl_jpeg_make_segments(tl_encoder *encoder, tl_text *segments);

#endif
