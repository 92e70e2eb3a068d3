/* The part of nvJPEG that Trilobe uses, so that building needs no toolkit. Its handles are all
 * pointers, and its calls give 0 for success. */
#ifndef TL_GPU_CUDA_NVJPEG_API_H
#define TL_GPU_CUDA_NVJPEG_API_H

#include "base/error.h"
#include "base/library.h"

enum {
    TL_NVJPEG_HUFFMAN_ON_CPU = 1, /* back ends */
    TL_NVJPEG_HUFFMAN_ON_GPU = 2,
    TL_NVJPEG_HARDWARE = 3,

    TL_NVJPEG_SMOOTH_CHROMA = 32, /* a flag */

    TL_NVJPEG_GRAY = 2, /* outputs */
    TL_NVJPEG_INTERLEAVED_RGB = 5,

    TL_NVJPEG_FULL_CHROMA = 0,
    TL_NVJPEG_PLANES = 4
};

typedef struct tl_nvjpeg_image {
    uint8_t *planes[TL_NVJPEG_PLANES];
    size_t pitches[TL_NVJPEG_PLANES];
} tl_nvjpeg_image;

#define TL_NVJPEG_FUNCTIONS(X)                                                                     \
    X(int, CreateEx, "nvjpegCreateEx", (int, void *, void *, unsigned, void **))                   \
    X(int, Destroy, "nvjpegDestroy", (void *))                                                     \
    X(int, SetDeviceMemoryPadding, "nvjpegSetDeviceMemoryPadding", (size_t, void *))               \
    X(int, SetPinnedMemoryPadding, "nvjpegSetPinnedMemoryPadding", (size_t, void *))               \
    X(int, GetHardwareDecoderInfo, "nvjpegGetHardwareDecoderInfo",                                 \
      (void *, unsigned *, unsigned *))                                                            \
    X(int, JpegStreamCreate, "nvjpegJpegStreamCreate", (void *, void **))                          \
    X(int, JpegStreamDestroy, "nvjpegJpegStreamDestroy", (void *))                                 \
    X(int, JpegStreamParseHeader, "nvjpegJpegStreamParseHeader",                                   \
      (void *, const uint8_t *, size_t, void *))                                                   \
    X(int, JpegStreamParse, "nvjpegJpegStreamParse",                                               \
      (void *, const uint8_t *, size_t, int, int, void *))                                         \
    X(int, JpegStreamGetFrameDimensions, "nvjpegJpegStreamGetFrameDimensions",                     \
      (void *, unsigned *, unsigned *))                                                            \
    X(int, JpegStateCreate, "nvjpegJpegStateCreate", (void *, void **))                            \
    X(int, JpegStateDestroy, "nvjpegJpegStateDestroy", (void *))                                   \
    X(int, DecodeBatchedSupported, "nvjpegDecodeBatchedSupported", (void *, void *, int *))        \
    X(int, DecodeBatchedInitialize, "nvjpegDecodeBatchedInitialize",                               \
      (void *, void *, int, int, int))                                                             \
    X(int, DecodeBatchedPreAllocate, "nvjpegDecodeBatchedPreAllocate",                             \
      (void *, void *, int, int, int, int, int))                                                   \
    X(int, DecodeBatched, "nvjpegDecodeBatched",                                                   \
      (void *, void *, const uint8_t *const *, const size_t *, tl_nvjpeg_image *, void *))         \
    X(int, BufferPinnedCreate, "nvjpegBufferPinnedCreate", (void *, void *, void **))              \
    X(int, BufferPinnedDestroy, "nvjpegBufferPinnedDestroy", (void *))                             \
    X(int, BufferDeviceCreate, "nvjpegBufferDeviceCreate", (void *, void *, void **))              \
    X(int, BufferDeviceDestroy, "nvjpegBufferDeviceDestroy", (void *))                             \
    X(int, StateAttachPinnedBuffer, "nvjpegStateAttachPinnedBuffer", (void *, void *))             \
    X(int, StateAttachDeviceBuffer, "nvjpegStateAttachDeviceBuffer", (void *, void *))             \
    X(int, DecodeParamsCreate, "nvjpegDecodeParamsCreate", (void *, void **))                      \
    X(int, DecodeParamsDestroy, "nvjpegDecodeParamsDestroy", (void *))                             \
    X(int, DecodeParamsSetOutputFormat, "nvjpegDecodeParamsSetOutputFormat", (void *, int))        \
    X(int, DecoderCreate, "nvjpegDecoderCreate", (void *, int, void **))                           \
    X(int, DecoderDestroy, "nvjpegDecoderDestroy", (void *))                                       \
    X(int, DecoderStateCreate, "nvjpegDecoderStateCreate", (void *, void *, void **))              \
    X(int, DecoderJpegSupported, "nvjpegDecoderJpegSupported", (void *, void *, void *, int *))    \
    X(int, DecodeJpegHost, "nvjpegDecodeJpegHost", (void *, void *, void *, void *, void *))       \
    X(int, DecodeJpegTransferToDevice, "nvjpegDecodeJpegTransferToDevice",                         \
      (void *, void *, void *, void *, void *))                                                    \
    X(int, DecodeJpegDevice, "nvjpegDecodeJpegDevice",                                             \
      (void *, void *, void *, tl_nvjpeg_image *, void *))

typedef struct tl_nvjpeg_api {
    TL_NVJPEG_FUNCTIONS(TL_FUNCTION_MEMBER)
} tl_nvjpeg_api;

extern tl_nvjpeg_api tl_nvjpeg;

/* Finds and loads it, once: the newest that the CUDA driver, which has started, can run. */
tl_status tl_nvjpeg_start(void);

#endif
