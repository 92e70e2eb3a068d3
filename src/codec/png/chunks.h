/* PNG's chunks. libpng knows nothing of animations, and finds metadata behind the pixels too late.
 */
#ifndef TL_CODEC_PNG_CHUNKS_H
#define TL_CODEC_PNG_CHUNKS_H

#include "codec/driver.h"

#include <string.h>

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

enum { TL_PNG_HEADER_BYTES = 13 };
#define TL_PNG_SIGNATURE "\x89PNG\r\n\x1A\n"

typedef struct tl_png_chunk {
    char name[5];   /* "" past the last that can be found */
    uint64_t place; /* of its length */
    uint32_t size;  /* of its data */
    bool is_cut_off;
} tl_png_chunk;

static inline bool tl_png_is(const tl_png_chunk *chunk, const char *name) {
    return strcmp(chunk->name, name) == 0;
}

static inline uint64_t tl_png_end_of(const tl_png_chunk *chunk) {
    return chunk->place + TL_PNG_CHUNK_FRAME + chunk->size;
}

/* The input is seekable. */
tl_status tl_png_find_chunk(tl_input *input, uint64_t place, tl_png_chunk *chunk);
/* Lends its data, like a peek. */
tl_status tl_png_read_chunk(tl_input *input, const tl_png_chunk *chunk, tl_bytes *data,
                            bool *is_sound);
/* The same for one that the pixels depend on: a wrong checksum is an error. */
tl_status tl_png_read_sound_chunk(tl_input *input, const tl_png_chunk *chunk, tl_bytes *data);
void tl_png_append_chunk(tl_text *file, const char *name, const void *data, size_t size);
tl_status tl_png_write_chunk(tl_output *output, const char *name, tl_bytes start, tl_bytes rest);

/* Goes through all chunks from the signature at `start`, and takes the page's metadata from them.
 * `visit` may be NULL, and otherwise gets those that are not metadata. */
tl_status tl_png_survey(tl_decoder *decoder, uint64_t start,
                        tl_status (*visit)(tl_decoder *decoder, const tl_png_chunk *chunk));
/* Appends the chunks of a page's metadata. They go before its palette. */
tl_status tl_png_make_metadata(const tl_metadata *metadata, tl_text *chunks);

extern const tl_read_driver tl_png_animation_reader;

#endif
