/* JPEG decoding on a CUDA GPU. */
#ifndef TL_GPU_JPEG_H
#define TL_GPU_JPEG_H

#include "gpu/gpu.h"

/* Decodes a whole file into `to`, a grey or RGB scratch image of its size, and waits. A file that
 * nvJPEG cannot read is no failure: it leaves *is_decoded false. */
tl_status tl_gpu_decode_jpeg(tl_gpu_session *session, tl_bytes file, const tl_view *to,
                             bool *is_decoded);

#endif
