/* Vectors of VECTOR_BYTES, which the includer defines. Kernels in this folder are written once, on
 * these types and on the operations of a lanes_*.h, and compiled for each instruction set.
 *
 * A vector is LANES lanes of 16 bytes. Shuffles, zips and packs work inside each lane. */
#ifndef TL_CPU_LANES_TYPES_H
#define TL_CPU_LANES_TYPES_H

#include "base/numbers.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define FLATTENED __attribute__((flatten)) /* inlines all that the function calls */
#define UNROLL _Pragma("GCC unroll 16")
/* Keeps an address in one register, which is cheaper to load from than a sum of two. */
#define PIN_POINTER(pointer) __asm__("" : "+r"(pointer))

enum { LANE_BYTES = 16, LANES = VECTOR_BYTES / LANE_BYTES, FLOATS = VECTOR_BYTES / 4 };
/* In a shuffle's order: the byte becomes 0. */
enum { NO_BYTE = 0x80 };

typedef uint8_t u8v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16v __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t i16v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32v __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32v __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32v __attribute__((vector_size(VECTOR_BYTES)));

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

INLINE u32v repeat_word(uint32_t word) {
    return (u32v){0} + word;
}

INLINE f32v repeat_float(float value) {
    return value - (f32v){0}; /* a sum would lose the sign of minus zero */
}

#endif
