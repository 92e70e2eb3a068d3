/* PNG's chunks, for animations, of which libpng knows nothing. */
#ifndef TL_CODEC_PNG_CHUNKS_H
#define TL_CODEC_PNG_CHUNKS_H

#include "codec/driver.h"

/* Around a chunk's data are its length and name, and its checksum. */
enum { TL_PNG_SIGNATURE_BYTES = 8, TL_PNG_CHUNK_HEAD = 8, TL_PNG_CHUNK_FRAME = 12 };

/* Where the fields of a frame's "fcTL" chunk lie. Like "fdAT", it starts with a sequence number. */
enum {
    TL_PNG_SEQUENCE_BYTES = 4,
    TL_PNG_FRAME_WIDTH = 4,
    TL_PNG_FRAME_HEIGHT = 8,
    TL_PNG_FRAME_X = 12,
    TL_PNG_FRAME_Y = 16,
    TL_PNG_FRAME_DELAY = 20,
    TL_PNG_FRAME_DELAY_UNIT = 22,
    TL_PNG_FRAME_DISPOSAL = 24,
    TL_PNG_FRAME_BLENDS = 25,
    TL_PNG_FRAME_BYTES = 26
};

/* Looks ahead from the signature, and consumes nothing. */
tl_status tl_png_is_animated(tl_input *input, bool *is_animated);

extern const tl_read_driver tl_png_animation_reader;

#endif
