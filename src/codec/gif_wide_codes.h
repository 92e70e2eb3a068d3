/* LZW data whose shortest codes have 10 to 12 bits. Viewers show it, and giflib refuses it. */
#ifndef TL_CODEC_GIF_WIDE_CODES_H
#define TL_CODEC_GIF_WIDE_CODES_H

#include "base/memory.h"

enum { TL_GIF_MOST_CODE_BITS = 12, TL_GIF_CODES = 1 << TL_GIF_MOST_CODE_BITS };

typedef struct tl_wide_codes {
    const uint8_t *next;
    unsigned left_in_block, bit_count;
    uint32_t bits;
    unsigned root_bits, code_bits, free_code;
    int previous; /* -1 after a clear code */
    uint16_t prefixes[TL_GIF_CODES];
    uint8_t suffixes[TL_GIF_CODES];
    uint8_t waiting[TL_GIF_CODES + 1]; /* the last code's indices, backwards */
    uint8_t first_index;               /* of those */
    size_t waiting_count;
} tl_wide_codes;

/* `blocks` are known to end with an empty one. */
void tl_wide_codes_start(tl_wide_codes *codes, unsigned root_bits, const uint8_t *blocks);
tl_status tl_wide_codes_read(tl_wide_codes *codes, uint8_t *indices, size_t count);

#endif
