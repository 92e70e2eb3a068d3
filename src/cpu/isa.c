#include "cpu/isa.h"

#include "base/text.h"

#include <stdlib.h>

#ifdef TL_CPU_X86
#include <cpuid.h>

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

/* Not every compiler's library has what __builtin_cpu_supports needs. The system must also save
 * the wider registers. */
static tl_isa best_isa(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };
    unsigned eax, ebx, ecx, edx, saved;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return TL_ISA_C;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (!has_all(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !has_all(ebx, bit_AVX2 | bit_BMI2))
        return TL_ISA_C;
    return has_all(saved, SAVES_ZMM) &&
                   has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) &&
                   has_all(ecx, bit_AVX512VBMI | bit_AVX512VNNI)
               ? TL_ISA_AVX512
               : TL_ISA_AVX2;
}
#else
static tl_isa best_isa(void) {
#ifdef TL_CPU_ARM
    return TL_ISA_NEON;
#else
    return TL_ISA_C;
#endif
}
#endif

const char *tl_isa_name(tl_isa isa) {
    static const char *const names[] = {"c", "neon", "avx2", "avx512"};
    return names[isa];
}

tl_status tl_isa_choose(tl_isa *isa) {
    *isa = best_isa();
    const char *name = getenv("TRILOBE_CPU");
    if (!name || !*name)
        return TL_OK;
    for (tl_isa cap = TL_ISA_C; cap <= TL_ISA_AVX512; cap++) {
        if (!tl_same_name(name, tl_isa_name(cap)))
            continue;
        if (cap < *isa) /* NEON's rank leaves an x86 processor only plain C */
            *isa = cap == TL_ISA_NEON ? TL_ISA_C : cap;
        return TL_OK;
    }
    return TL_FAIL(TL_ERROR_ARGUMENT, "TRILOBE_CPU is '%s': use c, avx2, avx512 or neon", name);
}
