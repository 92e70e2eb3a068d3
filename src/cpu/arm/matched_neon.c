#include "cpu/arm/vector_neon.h"

#include "cpu/loops/table.h"
