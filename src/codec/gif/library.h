/* giflib, and the extensions that reading and writing share. */
#ifndef TL_CODEC_GIF_LIBRARY_H
#define TL_CODEC_GIF_LIBRARY_H

#include "codec/lazy.h"

#include <gif_lib.h>

// clang-format off
#define TL_GIF_FUNCTIONS(F)                                                                        \
    F(GifErrorString) F(DGifOpen) F(DGifCloseFile) F(DGifGetRecordType) F(DGifGetImageHeader)      \
    F(DGifGetLine) F(DGifGetCodeNext) F(DGifGetExtension) F(DGifGetExtensionNext)                  \
    F(DGifExtensionToGCB) F(EGifOpen) F(EGifCloseFile) F(EGifSetGifVersion) F(EGifPutScreenDesc)   \
    F(EGifPutImageDesc) F(EGifPutLine) F(EGifPutExtension) F(EGifPutExtensionLeader)               \
    F(EGifPutExtensionBlock) F(EGifPutExtensionTrailer) F(EGifGCBToExtension)
// clang-format on
TL_DECLARE_LIBRARY(tl_gif, TL_GIF_FUNCTIONS);

#define TL_GIF_LOOPS "NETSCAPE2.0"
#define TL_GIF_PROFILE "ICCRGBG1012"
/* XMP is not cut into blocks. It ends in bytes that lead a reader of blocks to their end. */
#define TL_GIF_XMP "XMP DataXMP"
enum { TL_GIF_XMP_TRAILER_BYTES = 257 };
/* A pixel's aspect is (byte + 15) / 64. */
enum { TL_GIF_ASPECT_BIAS = 15, TL_GIF_ASPECT_ONE = 64 };
enum { TL_GIF_NAME_BYTES = 11, TL_GIF_LOOP_BLOCK = 1, TL_GIF_TICK_MS = 10 };

/* The failure that giflib's error code stands for. */
tl_status tl_gif_fail(int code);

#endif
