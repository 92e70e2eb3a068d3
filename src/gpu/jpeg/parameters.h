/* What the JPEG kernels share with the host. decoder.h tells how they work together.
 *
 * call->from holds what was uploaded, call->to all that is made of it, and call->extra the
 * verdicts. An int64_t is an offset into one of them. Each row of groups works on one file. */
#ifndef TL_GPU_JPEG_PARAMETERS_H
#define TL_GPU_JPEG_PARAMETERS_H

#include "gpu/kernels/shared.h"

enum {
    TL_JPEG_CHUNK_BYTES = 64, /* of the scan, that a thread stages at once */
    TL_JPEG_WINDOW_WORDS = TL_JPEG_CHUNK_BYTES / 4 + 2, /* with the word on either side */
    TL_JPEG_LEAD_BYTES = 512,                           /* a guess starts so far before its piece */
    TL_JPEG_OVERRUN_BYTES = 320, /* zeros after the scan: more than any block's length */
    TL_JPEG_RUN = 8              /* pixels that a thread converts */
};

/* A lookup table is indexed by the next 10 bits; or by 16 where long codes gather, at the top. */
enum {
    TL_JPEG_SHORT_BITS = 10,
    TL_JPEG_LONG_CODES = 0xFE00,
    TL_JPEG_SHORT_ENTRIES = TL_JPEG_LONG_CODES >> (16 - TL_JPEG_SHORT_BITS),
    TL_JPEG_ENTRIES = TL_JPEG_SHORT_ENTRIES + 0x10000 - TL_JPEG_LONG_CODES
};

/* Huffman's codes, by length from 1. */
typedef struct tl_jpeg_code {
    int32_t ends[16];    /* 16 bits below this start with a code of that length, or a shorter one */
    int32_t offsets[16]; /* from a code to the index of its symbol */
    uint8_t symbols[256];
} tl_jpeg_code;
TL_ASSERT_SIZE(tl_jpeg_code, 384);

/* Components with equal tables share a set. */
typedef struct tl_jpeg_coding {
    tl_jpeg_code codes[6];      /* of each set: DC, then AC */
    uint16_t quantizers[3][64]; /* in zigzag order */
} tl_jpeg_coding;
TL_ASSERT_SIZE(tl_jpeg_coding, 2688);

/* The scan, without stuffing and markers, is cut at every restart and every so many bytes. A piece
 * owns the symbols that end in it, so the bits that pad an interval belong to none. One more piece
 * marks the end. */
typedef struct tl_jpeg_piece {
    uint32_t start;         /* in bits */
    uint32_t opener;        /* the piece that opens its restart interval */
    uint32_t blocks_before; /* that interval */
} tl_jpeg_piece;
TL_ASSERT_SIZE(tl_jpeg_piece, 12);

/* What is found out about a piece. */
typedef struct tl_jpeg_finding {
    uint32_t entry, exit; /* states, as in walk.clh */
    uint32_t blocks;      /* that begin in it; once all agree, before it */
    uint32_t queued;      /* a place in the list of pieces to walk again */
    uint32_t sums[3];     /* of the differences of DC in it; later, before it */
    int32_t dc[3];        /* at its start */
} tl_jpeg_finding;
TL_ASSERT_SIZE(tl_jpeg_finding, 40);

typedef struct tl_jpeg_block {
    uint32_t piece;
    uint32_t dc_and_place; /* from the piece's start: its DC, and above that its first bit of AC */
} tl_jpeg_block;
TL_ASSERT_SIZE(tl_jpeg_block, 8);

/* Each of these kernels has its own flag, so that none reads one while it may be written. */
enum { TL_JPEG_REPAIR, TL_JPEG_INDEX, TL_JPEG_SUM, TL_JPEG_TRANSFORM, TL_JPEG_JUDGES };

typedef struct tl_jpeg_file {
    int64_t coding, pieces, scan;
    int64_t tables, findings, blocks, planes[3], pixels;
    int64_t y_stride, channel_stride; /* of the pixels */
    int64_t verdict;                  /* a word, which is 0 if they are libjpeg's */
    uint32_t refusals[TL_JPEG_JUDGES];

    int32_t piece_count, patience; /* rounds of repair, counting the walks of one thread */
    int32_t components, sets;
    uint32_t sets_of_blocks; /* two bits for each block of an MCU */
    int32_t period;          /* blocks after which those repeat: what a state can tell apart */
    uint32_t flat_bits;      /* how an area of one colour starts, */
    int32_t flat_period;     /* and the bits after which it repeats */
    int32_t across_shift, down_shift; /* 1 where chroma is halved */
    int32_t mcu_blocks, mcus_across;
    int32_t left, top, columns, rows; /* the MCUs that are transformed */
    int32_t x, y, width, height;      /* the pixels that are made; x is a multiple of TL_JPEG_RUN */
    int32_t last_chroma_x, last_chroma_y;
} tl_jpeg_file;
TL_ASSERT_SIZE(tl_jpeg_file, 208);

typedef struct tl_jpeg_parameters {
    int64_t files;
} tl_jpeg_parameters;
TL_ASSERT_SIZE(tl_jpeg_parameters, 8);

#endif
