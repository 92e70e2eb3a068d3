#include "cpu/x86/lanes_avx2.h"

#include "cpu/lanes/pixel_kernels.h"
