/* A scan whose last pixel is not followed by the end marker may be whole, since cameras leave spare
 * bytes and trailers. Or it is damaged, and libjpeg reports both alike. */
#ifndef TL_CODEC_JPEG_TAIL_H
#define TL_CODEC_JPEG_TAIL_H

#include "codec/input.h"
#include "codec/jpeg/errors.h"

enum { TL_JPEG_TAIL_BYTES = 2048, TL_JPEG_MOST_STRAY_BYTES = 64, TL_JPEG_FIRST_MARKER = 0xC0 };

/* Damage can make a decoder count too many blocks and stop early, with the picture shifted. Then
 * the bytes that are `left` up to the next marker, at most TL_JPEG_TAIL_BYTES, are the scan's own.
 */
bool tl_jpeg_is_tail_of_scan(j_decompress_ptr jpeg, tl_bytes left);

/* A download that broke off leaves zeros, and a recovered file other data. libjpeg takes both for
 * pixels, so this reads the last scan again, from `start`, unless a marker ends it. `input` stands
 * where libjpeg stopped, after the bytes `behind`. In buffered mode, call it before the output. */
tl_status tl_jpeg_check_scan_end(j_decompress_ptr jpeg, tl_input *input, uint64_t start,
                                 tl_bytes behind);

#endif
