#include "cpu/x86/vector_avx2.h"

#include "cpu/loops/table.h"
