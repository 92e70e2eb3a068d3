/* What libjpeg found in a header, for a decoder of our own. */
#ifndef TL_CODEC_JPEG_SCAN_H
#define TL_CODEC_JPEG_SCAN_H

#include "codec/jpeg/errors.h"
#include "image/jpeg_scan.h"

/* As tl_decoder_scan_obstacle. */
const char *tl_jpeg_scan_obstacle(const struct jpeg_decompress_struct *jpeg);
/* All but its bytes, for a file that has none. */
void tl_jpeg_describe_scan(const struct jpeg_decompress_struct *jpeg, tl_jpeg_scan *scan);

#endif
