/* Integer sums of a window, at a cost that does not grow with it: integer boxes, and Sauvola. */
#ifndef TL_CPU_RUNNING_SUMS_H
#define TL_CPU_RUNNING_SUMS_H

#include "cpu/band.h"

tl_status tl_running_sums_prepare(tl_cpu_setup *setup);
void tl_running_sums_start(tl_cpu_band *band);
void tl_running_sums_make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows);

#endif
