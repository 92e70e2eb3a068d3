/* The vector kernels of the filters, compiled for NEON. */
#include "cpu/arm/lanes.h"

#define FILTER_KERNELS tl_filter_kernels_neon
#include "cpu/vector/filters.h"
