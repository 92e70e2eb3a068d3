#include "cpu/x86/vector_avx512.h"

#include "cpu/loops/table.h"
