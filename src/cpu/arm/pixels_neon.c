#include "cpu/arm/vector_neon.h"

#include "cpu/vector/pixel_kernels.h"
