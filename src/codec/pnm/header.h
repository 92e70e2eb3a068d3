/* The text in Netpbm's files: PBM, PGM, PPM, PAM and PFM. */
#ifndef TL_CODEC_PNM_HEADER_H
#define TL_CODEC_PNM_HEADER_H

#include "codec/input.h"

typedef struct tl_pnm_header {
    int64_t width, height, channels;
    int64_t largest; /* sample */
    bool is_plain;   /* samples are text */
    bool is_bits;    /* 1 is black */
    bool is_float;   /* rows run from the bottom up */
    bool is_big_endian;
} tl_pnm_header;

/* Leaves the input at the first sample, and appends the header's comments, a line each. */
tl_status tl_pnm_header_read(tl_input *input, tl_pnm_header *header, tl_text *comments);
/* The next sample of a plain file. */
tl_status tl_pnm_read_plain(tl_input *input, const tl_pnm_header *header, int64_t *sample);

#endif
