/* The instruction sets that have kernels. */
#ifndef TL_CPU_ISA_H
#define TL_CPU_ISA_H

#include "base/error.h"

/* A table of kernels is filled with plain C, then overridden by each set up to the chosen one.
 * The build defines TL_CPU_X86 where it compiles x86/, and TL_CPU_ARM where it compiles arm/. A
 * file's name gives it its compiler flags: *_avx2.c, *_avx512.c. */
typedef enum tl_isa {
    TL_ISA_C,
    TL_ISA_NEON,
    TL_ISA_AVX2,  /* with FMA, F16C and BMI2 */
    TL_ISA_AVX512 /* F, BW, DQ, VL, VBMI and VNNI */
} tl_isa;

/* NAME_avx2, NAME_avx512 or NAME_neon, as fits `isa`; NULL for plain C. */
#if defined TL_CPU_X86
#define TL_FOR_ISA(isa, name)                                                                      \
    ((isa) == TL_ISA_AVX512 ? &name##_avx512 : (isa) == TL_ISA_AVX2 ? &name##_avx2 : NULL)
#elif defined TL_CPU_ARM
#define TL_FOR_ISA(isa, name) ((isa) == TL_ISA_NEON ? &name##_neon : NULL)
#else
#define TL_FOR_ISA(isa, name) ((void)(isa), NULL)
#endif

/* The best that the processor has and $TRILOBE_CPU allows. */
tl_status tl_isa_choose(tl_isa *isa);
const char *tl_isa_name(tl_isa isa);

#endif
