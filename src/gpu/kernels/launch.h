/* What the host hands a kernel, by value. The family's parameters follow it, and then the operands
 * of the point operations, padded to 8 bytes. */
#ifndef TL_GPU_KERNELS_LAUNCH_H
#define TL_GPU_KERNELS_LAUNCH_H

#include "gpu/kernels/shared.h"
#include "image/patch_layout.h"
#include "image/yuv_formula.h"

enum {
    TL_LAYOUT_PACKED, /* each row is one run of interleaved pixels; so is one of one channel */
    TL_LAYOUT_PLANAR, /* each row of each channel is one run of samples */
    TL_LAYOUT_STRIDED
};

enum { TL_MAP_BYTES = 128, TL_MAP_ELEMENT_BYTES = 8 }; /* a tensor map, and its unit along a row */

/* Under OpenCL, an offset into a buffer that is an argument of its own. CUDA's compiler must see a
 * pointer: given a number and __cvta_global_to_generic, NVRTC 13.0 never finishes some kernels. */
#ifdef __CUDACC_RTC__
typedef uint8_t *tl_launch_address;
#else
typedef int64_t tl_launch_address;
#endif

typedef struct tl_launch_view {
    tl_launch_address address;
    int64_t x_stride, y_stride, slice_stride, channel_stride;
    int32_t width, height;
    int32_t layout, alignment;
} tl_launch_view;
TL_ASSERT_SIZE(tl_launch_view, 56);

typedef struct tl_launch_head {
    tl_launch_view from, to, extra;
    tl_launch_address tables;
    int32_t groups_x, groups_y;
    int32_t first_group_y, first_slice; /* where a grid is too large for one launch */
} tl_launch_head;
TL_ASSERT_SIZE(tl_launch_head, 192);

/* Comes last where `from` is a video frame. That then has the address and strides of the whole
 * luma plane, and `extra` those of the plane with U. */
typedef struct tl_launch_yuv {
    tl_yuv_factors factors;
    int64_t v_distance;          /* from that plane to the one with V */
    int32_t x, y, width, height; /* where `from` starts in the frame, and the frame's size */
} tl_launch_yuv;
TL_ASSERT_SIZE(tl_launch_yuv, 56);

/* Comes after that where `to` is stored as patches, and then has the address of the first. */
typedef struct tl_launch_patches {
    tl_patch_layout layout;
    int32_t x, y; /* where `to` starts among them */
} tl_launch_patches;
TL_ASSERT_SIZE(tl_launch_patches, 72);

enum { TL_YUV_RUN = 8 }; /* pixels that a thread converts at once */

#endif
