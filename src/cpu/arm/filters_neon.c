#include "cpu/arm/vector_neon.h"

#include "cpu/vector/filter_kernels.h"
