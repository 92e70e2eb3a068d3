#include "cpu/x86/lanes_avx512.h"

#include "cpu/x86/cells_x86.h"

#include "cpu/lanes/resample.h"
