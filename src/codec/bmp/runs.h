/* BMP's run-length codes. */
#ifndef TL_CODEC_BMP_RUNS_H
#define TL_CODEC_BMP_RUNS_H

#include "codec/bmp/header.h"

/* Expands the codes at the input's place into tight rows, in the file's order: a byte for each
 * palette index, or BGR. Pixels that the codes skip are left as they are. */
tl_status tl_bmp_expand_runs(tl_input *input, const tl_bmp_header *header, uint8_t *rows);

#endif
