/* libwebp, with its libraries that take files apart and put them together. */
#ifndef TL_CODEC_WEBP_LIBRARY_H
#define TL_CODEC_WEBP_LIBRARY_H

#include "codec/lazy.h"

#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

/* The headers' inline functions would need the library to be linked, so the ones that they call
 * are used. */
// clang-format off
#define TL_WEBP_FUNCTIONS(F)                                                                       \
    F(WebPInitDecoderConfigInternal) F(WebPDecode) F(WebPConfigInitInternal)                       \
    F(WebPPictureInitInternal) F(WebPPictureAlloc) F(WebPPictureFree) F(WebPEncode)                \
    F(WebPMemoryWrite) F(WebPMemoryWriterClear) F(WebPFree)
#define TL_WEBP_DEMUX_FUNCTIONS(F)                                                                 \
    F(WebPDemuxInternal) F(WebPDemuxDelete) F(WebPDemuxGetI) F(WebPDemuxGetFrame)                  \
    F(WebPDemuxGetChunk) F(WebPAnimDecoderNewInternal) F(WebPAnimDecoderGetNext)                   \
    F(WebPAnimDecoderDelete) F(WebPDemuxReleaseIterator) F(WebPDemuxReleaseChunkIterator)
#define TL_WEBP_MUX_FUNCTIONS(F)                                                                   \
    F(WebPNewInternal) F(WebPMuxDelete) F(WebPMuxSetChunk) F(WebPMuxSetImage) F(WebPMuxPushFrame)  \
    F(WebPMuxSetAnimationParams) F(WebPMuxAssemble)
// clang-format on
TL_DECLARE_LIBRARY(tl_webp, TL_WEBP_FUNCTIONS);
TL_DECLARE_LIBRARY(tl_webp_demux, TL_WEBP_DEMUX_FUNCTIONS);
TL_DECLARE_LIBRARY(tl_webp_mux, TL_WEBP_MUX_FUNCTIONS);

#endif
