/* This instruction set's table of the loops in this folder. They are plain C, shaped so that
 * compilers vectorise them once the number of channels is a constant. */
#ifndef TL_CPU_LOOPS_TABLE_H
#define TL_CPU_LOOPS_TABLE_H

#include "cpu/loops/filter.h"
#include "cpu/loops/median.h"
#include "cpu/loops/opencv.h"
#include "cpu/loops/tone.h"
#include "cpu/loops/transform.h"

const tl_matched_kernels FOR_THIS_ISA(tl_matched_kernels) = {
    .tone = tone,
    .mask_bits = mask_bits,
    .luma = luma,
    .filter = filter,
    .to_floats = to_floats,
    .outer_product = outer_product,
    .median_3x3 = median_3x3,
    .median_5x5 = median_5x5,
    .median_of_ranks = median_of_ranks,
    .transform = transform,
    .linear_across = linear_across,
    .linear_down = linear_down,
    .add_area = add_area,
    .store_area = store_area,
    .add_block = add_block,
    .store_blocks = store_blocks,
};

#endif
