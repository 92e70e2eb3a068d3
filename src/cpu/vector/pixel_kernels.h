/* This instruction set's table of kernels for point operations and for moving pixels. */
#ifndef TL_CPU_VECTOR_PIXEL_KERNELS_H
#define TL_CPU_VECTOR_PIXEL_KERNELS_H

#include "cpu/vector/light_codes.h"
#include "cpu/vector/planes.h"
#include "cpu/vector/point_bytes.h"
#include "cpu/vector/point_loops.h"
#include "cpu/vector/point_numbers.h"
#include "cpu/vector/yuv.h"

static tl_point_kernel *kernel_for(tl_point_step *step, const tl_point *end) {
    static const int in_order[TL_MAX_CHANNELS] = {0, 1, 2, 3};
    const tl_point *op = step->op;
    const bool is_u8 = op->in.sample == TL_U8;
    const int converted = plan_conversion(step, end);
    if (converted) {
        step->op_count = converted;
        step->far_kernel = step->conversion.to == TL_ENCODING_FLOAT ? convert_far : NULL;
        return convert;
    }
    if (encodes_srgb(op, end)) {
        step->op_count = TL_LIGHT_OPERATIONS;
        return light_to_bytes;
    }
    switch (op->kind) {
    case TL_POINT_SWIZZLE:
        step->shuffle = plan_shuffle(op, op->swizzle.source, op->swizzle.constant);
        step->far_kernel = tl_shuffles_far(&step->shuffle) ? swizzle_far : NULL;
        return swizzle;
    case TL_POINT_DECODE: return decode;
    case TL_POINT_ENCODE: return encode;
    case TL_POINT_ADD:
    case TL_POINT_MULTIPLY:
    case TL_POINT_DIVIDE: spread_operands(step); return arithmetic;
    case TL_POINT_LOOKUP: return lookup;
    case TL_POINT_GRAY:
        if (is_u8 && gray_fits_pairs(op))
            return op->in.channels == 3 ? gray_of_three_bytes : gray_of_four_bytes;
        return op->in.sample == TL_F32 || gray_fits_pairs(op) ? gray : tl_point_in_c;
    case TL_POINT_PREMULTIPLY: return is_u8 ? premultiply_bytes : weigh_floats;
    case TL_POINT_UNPREMULTIPLY: return is_u8 ? unpremultiply_bytes : weigh_floats;
    case TL_POINT_FLATTEN:
        step->shuffle = plan_shuffle(op, in_order, (const uint32_t[TL_MAX_CHANNELS]){0});
        return is_u8 ? flatten_bytes : flatten_floats;
    case TL_POINT_CURVE: return curve;
    case TL_POINT_THRESHOLD: step->comparison = plan_comparison(op); return threshold;
    }
    return tl_point_in_c;
}

static void settle(void) {
    settle_far_stores();
}

const tl_pixel_kernels FOR_THIS_ISA(tl_pixel_kernels) = {
    .group = VECTOR_BYTES,
    .kernel_for = kernel_for,
    .shuffle = shuffle_bytes,
    .join = join_planes,
    .split = split_planes,
    .convert_yuv = convert_yuv,
    .shuffle_far = shuffle_far,
    .settle = settle,
};

#endif
