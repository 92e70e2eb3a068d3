/* Follows the Huffman codes of the scan that libjpeg read last. A decoder makes pixels of almost
 * any bits; this refuses what no encoder writes. */
#ifndef TL_CODEC_JPEG_CODES_H
#define TL_CODEC_JPEG_CODES_H

#include "base/memory.h"
#include "codec/jpeg/errors.h"

#include <stdbool.h>

typedef struct tl_jpeg_codes {
    j_decompress_ptr jpeg;
    tl_bytes bytes;     /* as in the file, with a zero behind each FF and no marker */
    size_t at;          /* in bits */
    bool is_from_start; /* of a restart interval, so that the means are known */
    int64_t means[MAX_COMPS_IN_SCAN];
    int64_t empty_blocks; /* that are left of a progressive scan's run */
} tl_jpeg_codes;

/* Moves past one MCU. A scan that refines AC coefficients needs its block's final `coefficients`.
 */
bool tl_jpeg_read_unit(tl_jpeg_codes *codes, const JCOEF *coefficients);
/* Moves to the end of the byte. An encoder fills it with ones. */
bool tl_jpeg_read_padding(tl_jpeg_codes *codes);

#endif
