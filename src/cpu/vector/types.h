/* Vectors of VECTOR_BYTES, which the includer defines. Kernels in this folder are written once, on
 * these types and on operations.h, and compiled for each instruction set.
 *
 * A vector is LANES lanes of 16 bytes. Shuffles, zips and packs work inside each lane; C's
 * operators work on each element. A half is a 16-bit element, and a word a 32-bit one. */
#ifndef TL_CPU_VECTOR_TYPES_H
#define TL_CPU_VECTOR_TYPES_H

#include "base/numbers.h"
#include "cpu/words.h"

#include <string.h>

/* For a phase of a kernel, which then has the registers to itself. */
#define NOT_INLINED static __attribute__((noinline))
#define FLATTENED __attribute__((flatten)) /* inlines all that the function calls */
/* Before a loop of a few constant rounds whose arrays must become registers. */
#if defined(TL_SANITIZED) /* unrolled, its checks take minutes to compile */
#define UNROLL
#elif defined(__clang__)
/* A plain "unroll" would act before inlining has made the count a constant, and only in part. */
#define UNROLL _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed" /* as it may, with sanitizers */
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
/* Keeps an address in one register, which is cheaper to load from than a sum of two. */
#define PIN_POINTER(pointer) __asm__("" : "+r"(pointer))

enum { LANE_BYTES = 16, LANES = VECTOR_BYTES / LANE_BYTES };
enum { HALVES = VECTOR_BYTES / 2, WORDS = VECTOR_BYTES / 4 };
/* In a shuffle's order: the byte becomes 0. */
enum { NO_BYTE = 0x80 };

typedef uint8_t u8v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16v __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t i16v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32v __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64v __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32v __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64v __attribute__((vector_size(VECTOR_BYTES)));

typedef uint8_t unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

INLINE u8v load(const void *from) {
    return *(const unaligned_vector *)from;
}

INLINE void store(void *to, u8v value) {
    *(unaligned_vector *)to = value;
}

/* Asks for a cache line, which may be outside the memory. */
INLINE void fetch(const uint8_t *row, int64_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)row + (uintptr_t)offset));
}

/* The same, into the second cache. */
INLINE void fetch_later(const uint8_t *row, int64_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)row + (uintptr_t)offset), 0, 2);
}

INLINE u32v repeat_word(uint32_t word) {
    return (u32v){0} + word;
}

INLINE u16v repeat_half(uint32_t half) {
    return (u16v){0} + (uint16_t)half;
}

INLINE f32v repeat_float(float value) {
    return value - (f32v){0}; /* a sum would lose the sign of minus zero */
}

#endif
