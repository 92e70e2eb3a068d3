/* Masks on bytes whose taps are all alike, but perhaps for the middle one. */
#ifndef TL_CPU_STAGES_FLAT_MASK_H
#define TL_CPU_STAGES_FLAT_MASK_H

#include "cpu/band.h"

/* Leaves the setup's `tables` NULL unless the mask is such, and its sums fit 16 bits. They start
 * with a tl_method. */
tl_status tl_flat_mask_prepare(tl_cpu_setup *setup, const tl_stencil *mask);

#endif
