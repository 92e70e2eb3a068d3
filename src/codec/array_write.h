/* Samples as they are, interleaved or plane after plane: the body of a .npy or .raw file. */
#ifndef TL_CODEC_ARRAY_WRITE_H
#define TL_CODEC_ARRAY_WRITE_H

#include "codec/driver.h"

/* The driver's state. */
typedef struct tl_array_writer {
    uint8_t *planes;  /* of one slice */
    uint32_t meaning; /* of samples that are written as bool, or in 64 bits */
} tl_array_writer;

bool tl_array_is_planar(const tl_encode_options *options, const tl_shape *shape);
size_t tl_array_bytes_a_pixel(const tl_encode_options *options, const tl_shape *shape);
tl_status tl_array_begin(tl_encoder *encoder);
tl_status tl_array_write(tl_encoder *encoder, const uint8_t *rows, int64_t stride, int64_t count);
void tl_array_close(tl_encoder *encoder);

#endif
