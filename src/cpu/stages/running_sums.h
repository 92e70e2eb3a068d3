/* Integer sums of a window, at a cost that does not grow with it: integer boxes, and Sauvola. */
#ifndef TL_CPU_STAGES_RUNNING_SUMS_H
#define TL_CPU_STAGES_RUNNING_SUMS_H

#include "cpu/band.h"

/* Makes them the stage's tl_method. */
tl_status tl_running_sums_prepare(tl_cpu_setup *setup);

#endif
