/* The text at the start of a NumPy .npy file. */
#ifndef TL_CODEC_NPY_HEADER_H
#define TL_CODEC_NPY_HEADER_H

#include "codec/input.h"
#include "codec/output.h"

enum { TL_NPY_MAX_AXES = 4 };

typedef struct tl_npy_header {
    char kind; /* NumPy's: b, u, i or f */
    int item_bytes;
    bool is_big_endian, is_fortran;
    int axes;
    int64_t sizes[TL_NPY_MAX_AXES];
} tl_npy_header;

/* Leaves the input at the first item. */
tl_status tl_npy_header_read(tl_input *input, tl_npy_header *header);
/* Always little-endian and in C order. */
tl_status tl_npy_header_write(tl_output *output, const tl_npy_header *header);

#endif
