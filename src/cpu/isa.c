#include "cpu/isa.h"

#include "base/text.h"

#include <stdlib.h>

#ifdef TL_CPU_X86
#include <cpuid.h>

static tl_isa best_isa(void) {
    unsigned eax, ebx, ecx, edx;
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2") || !__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !(ecx & bit_F16C))
        return TL_ISA_C;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vnni"))
        return TL_ISA_AVX512;
    return TL_ISA_AVX2;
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
