/* Bytes that are left when a scan has given all its pixels mean one of two things. Some cameras
 * leave spare ones. But damage also makes a decoder count too many blocks and stop early, with the
 * picture shifted, and libjpeg reports both alike. In that case the bytes are the scan's own tail.
 */
#ifndef TL_CODEC_JPEG_TAIL_H
#define TL_CODEC_JPEG_TAIL_H

#include "base/memory.h"
#include "codec/jpeg/errors.h"

enum { TL_JPEG_TAIL_BYTES = 2048 };

/* `left` is the last of those bytes, at most TL_JPEG_TAIL_BYTES, up to the next marker. */
bool tl_jpeg_is_tail_of_scan(j_decompress_ptr jpeg, tl_bytes left);
/* The other way round, a scan that was cut off may go on with foreign bytes, which libjpeg takes
 * for pixels. `read` is the last that it took, at most as many. */
bool tl_jpeg_is_foreign(j_decompress_ptr jpeg, tl_bytes read);

#endif
