/* libwebp codes single pictures. The container is read and written here: libwebp's own libraries
 * for it hold the whole file, and walk a list from its start for every frame. */
#ifndef TL_CODEC_WEBP_LIBRARY_H
#define TL_CODEC_WEBP_LIBRARY_H

#include "codec/lazy.h"

#include <webp/decode.h>
#include <webp/encode.h>

/* The headers' inline functions would need the library to be linked, so the ones that they call
 * are used. */
// clang-format off
#define TL_WEBP_FUNCTIONS(F)                                                                       \
    F(WebPInitDecoderConfigInternal) F(WebPGetFeaturesInternal) F(WebPDecode)                      \
    F(WebPConfigInitInternal) F(WebPPictureInitInternal) F(WebPPictureAlloc) F(WebPPictureFree)    \
    F(WebPEncode) F(WebPMemoryWrite) F(WebPMemoryWriterClear)
// clang-format on
TL_DECLARE_LIBRARY(tl_webp, TL_WEBP_FUNCTIONS);

/* A chunk is its name, its size, and its data padded to an even size. "RIFF" holds all others. */
enum { TL_WEBP_CHUNK_HEAD = 8, TL_WEBP_FILE_HEAD = 12 };

/* "VP8X": flags, and the canvas's sides less one, of three bytes each. */
enum { TL_WEBP_CANVAS_BYTES = 10, TL_WEBP_CANVAS_WIDTH = 4, TL_WEBP_CANVAS_HEIGHT = 7 };
enum {
    TL_WEBP_HAS_ANIMATION = 0x02,
    TL_WEBP_HAS_XMP = 0x04,
    TL_WEBP_HAS_EXIF = 0x08,
    TL_WEBP_HAS_ALPHA = 0x10,
    TL_WEBP_HAS_PROFILE = 0x20
};

/* "ANIM": a background that viewers ignore, and the number of plays. */
enum { TL_WEBP_ANIMATION_BYTES = 6, TL_WEBP_PLAYS = 4 };

/* "ANMF": half its place, its sides less one, its delay and its flags; then its own chunks. */
enum {
    TL_WEBP_FRAME_X = 0,
    TL_WEBP_FRAME_Y = 3,
    TL_WEBP_FRAME_WIDTH = 6,
    TL_WEBP_FRAME_HEIGHT = 9,
    TL_WEBP_FRAME_DELAY = 12,
    TL_WEBP_FRAME_FLAGS = 15,
    TL_WEBP_FRAME_BYTES = 16
};
enum { TL_WEBP_IS_CLEARED = 1, TL_WEBP_REPLACES = 2 };

#endif
