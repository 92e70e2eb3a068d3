/* The headers of a BMP file, from OS/2's to Windows' version 5. */
#ifndef TL_CODEC_BMP_HEADER_H
#define TL_CODEC_BMP_HEADER_H

#include "codec/driver.h"

enum {
    TL_BMP_FILE_HEADER = 14,
    TL_BMP_CORE_HEADER = 12,
    TL_BMP_INFO_HEADER = 40,
    TL_BMP_V5_HEADER = 124
};

/* Where the fields lie in the header that follows the file header. */
enum {
    TL_BMP_WIDTH = 4,
    TL_BMP_HEIGHT = 8,
    TL_BMP_PLANES = 12,
    TL_BMP_BITS = 14,
    TL_BMP_COMPRESSION = 16,
    TL_BMP_DATA_SIZE = 20,
    TL_BMP_DOTS_X = 24,
    TL_BMP_DOTS_Y = 28,
    TL_BMP_COLOURS = 32,
    TL_BMP_MASKS = 40,
    TL_BMP_COLOUR_SPACE = 56,
    TL_BMP_INTENT = 108,
    TL_BMP_PROFILE_OFFSET = 112,
    TL_BMP_PROFILE_SIZE = 116
};

/* Windows' numbers. */
typedef enum tl_bmp_compression {
    TL_BMP_PLAIN,
    TL_BMP_RLE8,
    TL_BMP_RLE4,
    TL_BMP_FIELDS,
    TL_BMP_JPEG,
    TL_BMP_PNG,
    TL_BMP_ALPHA_FIELDS,
    TL_BMP_RLE24 /* OS/2's, which gives it JPEG's number */
} tl_bmp_compression;

typedef struct tl_bmp_header {
    int64_t width, height;
    bool is_top_down, is_headerless;
    unsigned bits;
    tl_bmp_compression compression; /* bit fields count as plain */
    uint32_t masks[4];              /* of red, green, blue and alpha, in 16 or 32 bits */
    uint8_t palette[256][3];        /* RGB; black past the file's entries */
    unsigned colours;               /* those entries */
    uint32_t dots_x, dots_y;        /* a metre */
    uint64_t data_start, profile_start, profile_size;
} tl_bmp_header;

/* From the start of a seekable input. */
tl_status tl_bmp_header_read(tl_input *input, tl_bmp_header *header);

static inline size_t tl_bmp_row_bytes(int64_t width, unsigned bits) {
    return ((size_t)width * bits + 31) / 32 * 4;
}

#endif
