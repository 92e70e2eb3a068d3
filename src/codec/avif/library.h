/* libavif, from 0.11 on. */
#ifndef TL_CODEC_AVIF_LIBRARY_H
#define TL_CODEC_AVIF_LIBRARY_H

#include "codec/lazy.h"

#include <avif/avif.h>

// clang-format off
#define TL_AVIF_FUNCTIONS(F)                                                                       \
    F(avifDecoderCreate) F(avifDecoderDestroy) F(avifDecoderSetIOMemory) F(avifDecoderParse)       \
    F(avifDecoderNthImage) F(avifDecoderNthImageTiming) F(avifRGBImageSetDefaults)                 \
    F(avifImageYUVToRGB) F(avifResultToString) F(avifImageCreate) F(avifImageDestroy)              \
    F(avifImageSetProfileICC) F(avifImageSetMetadataExif) F(avifImageSetMetadataXMP)               \
    F(avifImageRGBToYUV) F(avifEncoderCreate) F(avifEncoderDestroy) F(avifEncoderWrite)            \
    F(avifRWDataFree)
// clang-format on
TL_DECLARE_LIBRARY(tl_avif, TL_AVIF_FUNCTIONS);

#endif
