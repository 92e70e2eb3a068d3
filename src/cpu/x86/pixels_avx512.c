#include "cpu/x86/lanes_avx512.h"

#include "cpu/lanes/pixel_kernels.h"
