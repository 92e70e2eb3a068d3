/* Integer masks in 16- or 32-bit lanes. */
#ifndef TL_CPU_STAGES_INTEGER_MASK_H
#define TL_CPU_STAGES_INTEGER_MASK_H

#include "cpu/band.h"

/* Runs `mask` over the stage's window, as its tl_method. It leaves `tables` NULL where there are no
 * vector kernels, or where the sums do not fit their lanes. */
tl_status tl_integer_mask_prepare(tl_cpu_setup *setup, const tl_stencil *mask);

#endif
