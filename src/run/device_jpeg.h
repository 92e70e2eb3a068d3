/* JPEG files that a GPU decodes. */
#ifndef TL_RUN_DEVICE_JPEG_H
#define TL_RUN_DEVICE_JPEG_H

#include "gpu/jpeg/decoder.h"
#include "run/reader.h"

typedef struct tl_device_jpeg {
    tl_jpeg_scan scan;
    tl_gpu_jpeg layout;
} tl_device_jpeg;

/* Why no device decodes the reader's page, as the end of a sentence; or NULL. */
const char *tl_jpeg_obstacle(const tl_reader *reader, const tl_plan_request *request);
/* For a page that has none, and goes to `gpu`. Fills `jpeg`, unless it finds one after all. */
tl_status tl_plan_device_jpeg(tl_reader *reader, tl_context *context, tl_gpu *gpu, tl_rect window,
                              bool is_alone, tl_device_jpeg *jpeg, const char **obstacle);

/* ---- jpeg_check.c --------------------------------------------------------------------------- */

/* Holds the kernels to libjpeg, on a few small files. */
tl_status tl_check_device_jpeg(tl_gpu *gpu, tl_pool *pool, bool *is_right);

#endif
