#include "cpu/x86/vector_avx2.h"

#include "cpu/x86/cells_x86.h"

#include "cpu/vector/resample.h"
