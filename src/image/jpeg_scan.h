/* A JPEG whose pixels are one scan of Huffman codes, grey or YCbCr, with chroma at most halved. */
#ifndef TL_IMAGE_JPEG_SCAN_H
#define TL_IMAGE_JPEG_SCAN_H

#include "base/memory.h"

enum { TL_JPEG_MOST_SCAN_BYTES = 64 << 20, TL_JPEG_LONGEST_CODE = 16, TL_JPEG_BLOCK_SAMPLES = 64 };

/* As the file has it: how many codes each length has, and their symbols in order. */
typedef struct tl_huffman_table {
    uint8_t counts[TL_JPEG_LONGEST_CODE], symbols[256];
} tl_huffman_table;

typedef struct tl_jpeg_scan {
    int width, height, components;
    int across, down;                              /* blocks of luma in an MCU */
    int restart_interval;                          /* in MCUs; 0 if there are no restart markers */
    tl_huffman_table tables[3][2];                 /* of each component: DC, then AC */
    uint16_t quantizers[3][TL_JPEG_BLOCK_SAMPLES]; /* row by row */
    tl_bytes bytes;                                /* from its first to the file's last */
} tl_jpeg_scan;

#endif
