/* Vectors of VECTOR_BYTES, on which C's operators work lane by lane, and the operations that each
 * instruction set supplies beyond those. A "group" is 16 bytes, which many of them stay within. */
#ifndef TL_CPU_VECTOR_TYPES_H
#define TL_CPU_VECTOR_TYPES_H

#include "base/numbers.h"
#include "cpu/filter_kernels.h"

enum { GROUP_BYTES = 16, GROUPS = VECTOR_BYTES / GROUP_BYTES, LANES = VECTOR_BYTES / 4 };

typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));

/* Before a loop of a few constant rounds whose arrays must become registers. */
#ifdef __clang__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

TL_INLINE vu8 load(const void *from);
/* For a value that is used twice, which a compiler might load twice. */
TL_INLINE vu8 load_once(const void *from);
TL_INLINE void store(void *to, vu8 v);
/* Its first `bytes`, which are fewer than all. */
TL_INLINE void store_part(void *to, vu8 v, int64_t bytes);
TL_INLINE vu8 load_groups(const uint8_t *const from[GROUPS]);
TL_INLINE void store_groups(uint8_t *const to[GROUPS], vu8 v);
TL_INLINE vu32 splat(uint32_t word);

/* As many narrow samples as the result has lanes. */
TL_INLINE vu16 load_u8_as_u16(const void *from);
TL_INLINE vu32 load_u8_as_u32(const void *from);
TL_INLINE vu32 load_u16_as_u32(const void *from);
/* The first or second half of the lanes. */
TL_INLINE vu64 widen_half(vu32 v, int half);
/* The lanes of both, in order. Integers are truncated, and fit. */
TL_INLINE vf32 doubles_to_floats(vf64 first, vf64 second);
TL_INLINE vi32 doubles_to_integers(vf64 first, vf64 second);

/* In each group: the lanes of a, then those of b, saturated. */
TL_INLINE vu8 pack_u8(vi16 a, vi16 b);
TL_INLINE vi16 pack_i16(vi32 a, vi32 b);
TL_INLINE vu16 pack_u16(vi32 a, vi32 b);
/* In each group: elements of `bytes` from the first or second half of a and of b, in turn. */
TL_INLINE vu8 zip(vu8 a, vu8 b, int bytes, int half);
/* In each group; an index of ZERO_BYTE gives 0. */
enum { ZERO_BYTE = 0x80 };
TL_INLINE vu8 shuffle_bytes(vu8 v, vu8 indices);
/* Across the whole vector. Indices are taken modulo LANES. */
TL_INLINE vu32 permute(vu32 v, vu32 indices);
/* Whole groups from the first or second half of a and of b, in turn. */
TL_INLINE vu8 zip_groups(vu8 a, vu8 b, int half);
/* Puts what was packed from a before what was packed from b. */
TL_INLINE vu8 unzip_packed(vu8 v);

/* Neighbouring products, added: of unsigned and signed bytes, which must not overflow 16 bits;
 * and of signed 16-bit lanes, into a wrapping sum. */
TL_INLINE vu16 multiply_byte_pairs(vu8 samples, vu8 weights);
TL_INLINE vi32 add_short_pairs(vi32 sum, vi16 a, vi16 b);
/* The upper halves of products. */
TL_INLINE vu16 multiply_high_u16(vu16 a, vu16 b);
TL_INLINE vi16 multiply_high_i16(vi16 a, vi16 b);
TL_INLINE vu32 multiply_high_u32(vu32 a, uint32_t b);
TL_INLINE vu16 min_u16(vu16 a, vu16 b);
TL_INLINE vu32 min_u32(vu32 a, vu32 b);
/* a - b, or 0. */
TL_INLINE vu16 reduce_u16(vu16 a, vu16 b);
TL_INLINE vu32 reduce_u32(vu32 a, vu32 b);

/* tl_fma, and tl_round_between(v, 0, high). */
TL_INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c);
TL_INLINE vu32 round_within(vf32 v, vf32 high);

#endif
