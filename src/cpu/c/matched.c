#define FOR_THIS_ISA(name) name##_c

#include "cpu/loops/table.h"
