/* The vector kernels of the filters, compiled for AVX-512. */
#include "cpu/x86/lanes.h"

#define FILTER_KERNELS tl_filter_kernels_avx512
#include "cpu/vector/filters.h"
