#include "cpu/arm/lanes_neon.h"

#include "cpu/lanes/pixel_kernels.h"
