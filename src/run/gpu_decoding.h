/* A source that asks to be decoded on the GPU. */
#ifndef TL_RUN_GPU_DECODING_H
#define TL_RUN_GPU_DECODING_H

#include "run/reader.h"

/* Zero it to start. */
typedef struct tl_gpu_decoding {
    tl_gpu_session *session; /* which holds the pixels */
    tl_image *image;
} tl_gpu_decoding;

/* If the reader's source asks for it and nvJPEG can read the file, the reader gets its page as a
 * whole image in device memory. Otherwise it is left to its own decoder. */
tl_status tl_gpu_decoding_begin(tl_gpu_decoding *decoding, tl_context *context, tl_reader *reader);
/* Always follows, once the image has been used. It gives `status` back if that is a failure. */
tl_status tl_gpu_decoding_end(tl_gpu_decoding *decoding, tl_status status);

#endif
