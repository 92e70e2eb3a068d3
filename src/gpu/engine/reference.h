/* A unit's work as the CPU does it: on a case to check the device by, or in the device's place. */
#ifndef TL_GPU_ENGINE_REFERENCE_H
#define TL_GPU_ENGINE_REFERENCE_H

#include "gpu/device/session.h"

/* Host images of noise, whose layout and alignment are those of some device views. */
typedef struct tl_gpu_case {
    tl_plan *plan;
    tl_view from, to; /* each has a block of memory at its base */
    size_t from_bytes, to_bytes;
    uint8_t *expected; /* the block of `to` after the CPU's run, the bytes between rows included */
    tl_yuv frame;      /* if `from` shows one */
    tl_patch_layout patches; /* if `to` is stored so */
} tl_gpu_case;

/* For at most so large a part of the unit's output. Free it after a failure too. */
tl_status tl_gpu_make_case(const tl_gpu_unit *unit, const tl_view *like_from,
                           const tl_view *like_to, int64_t width, int64_t height, tl_pool *pool,
                           tl_gpu_case *made);
void tl_gpu_free_case(tl_gpu_case *known);
/* Gives the case's two images on the device, and later takes the second back. */
tl_status tl_gpu_upload_case(tl_gpu_session *session, const tl_gpu_case *known, tl_yuv *frame,
                             tl_view *from, tl_view *to);
tl_status tl_gpu_download_case(tl_gpu_session *session, const tl_gpu_case *known,
                               const tl_view *to);
bool tl_gpu_case_is_right(const tl_gpu_case *known);

/* Downloads, runs the unit's stages on the CPU, uploads and waits. */
tl_status tl_gpu_run_on_cpu(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                            const tl_view *to);

#endif
