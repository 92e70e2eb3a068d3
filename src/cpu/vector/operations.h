/* What each instruction set supplies beyond C's operators: in x86/vector_*.h and arm/vector_neon.h.
 * So do they VECTOR_REGISTERS, PIN, and SHIFT_ROUNDED(halves, bits), whose halves go up. */
#ifndef TL_CPU_VECTOR_OPERATIONS_H
#define TL_CPU_VECTOR_OPERATIONS_H

#include "cpu/vector/types.h"

/* ---- Memory ------------------------------------------------------------------------------- */

INLINE u8v repeat_lane(const uint8_t *from);
/* Lane i is at `offset` in rows[i * step]. Stores go from the first lane to the last, so a later
 * one may overwrite the end of the one before. */
INLINE u8v load_lanes(const uint8_t *const *rows, int step, int64_t offset);
INLINE void store_lanes(uint8_t *const *rows, int step, int64_t offset, u8v value);
/* Replaces one element. */
INLINE f32v load_into(f32v vector, int place, const float *from);
/* To an aligned address, past the caches; and a wait until other threads can see such stores. */
INLINE void store_far(void *to, u8v value);
INLINE void settle_far_stores(void);
/* Its first `bytes`, which are fewer than all. */
INLINE void store_part(void *to, u8v value, int64_t bytes);

/* ---- Widening and narrowing --------------------------------------------------------------- */

/* As many narrow samples as the result has elements. */
INLINE u16v load_u8_as_u16(const void *from);
INLINE u32v load_u8_as_u32(const void *from);
INLINE u32v load_u16_as_u32(const void *from);
/* tl_float_of_half and tl_half_of_float, for WORDS samples. */
INLINE f32v load_f16(const void *from);
INLINE void store_f16(void *to, f32v value);
/* The first or second half of the elements. */
INLINE u64v widen_half(u32v value, int half);
/* The elements of both, in order. Integers are truncated, and fit. */
INLINE f32v doubles_to_floats(f64v first, f64v second);
INLINE i32v doubles_to_integers(f64v first, f64v second);
/* In each lane: the elements of a, then those of b, saturated. */
INLINE u8v pack_bytes(i16v a, i16v b);
INLINE i16v pack_halves(i32v a, i32v b);
INLINE u16v pack_unsigned_halves(i32v a, i32v b);

/* ---- Rearranging -------------------------------------------------------------------------- */

/* In each lane. */
INLINE u8v shuffle(u8v bytes, u8v order);
/* Elements of `size` bytes from a and b in turn: those of each lane's low half, or its high. */
INLINE u8v zip_low(u8v a, u8v b, int size);
INLINE u8v zip_high(u8v a, u8v b, int size);
/* Across the whole vector. The order is taken modulo WORDS. */
INLINE u32v permute(u32v words, u32v order);
/* Whole lanes from the first or second half of a and of b, in turn. */
INLINE u8v zip_lanes(u8v a, u8v b, int half);
/* Puts all that was packed from a before all that was packed from b. */
INLINE u8v unzip_packed(u8v packed);

/* ---- Arithmetic --------------------------------------------------------------------------- */

/* Neighbouring products, added: of unsigned and signed bytes, which must not overflow 16 bits;
 * and of signed halves, into a wrapping sum. */
INLINE u16v multiply_byte_pairs(u8v samples, u8v weights);
INLINE i32v multiply_pairs(i16v a, i16v b);
INLINE u32v add_pairs(u32v sum, i16v a, i16v b);
/* Adds a and b times the two `weights` that each word holds: to sums[0] for each lane's low half,
 * and to sums[1] for its high one. */
INLINE void add_two_products(u32v *sums, i16v a, i16v b, i16v weights);
/* The upper halves of products. */
INLINE u16v multiply_high(u16v a, u16v b);
INLINE i16v multiply_high_signed(i16v a, i16v b);
INLINE u32v multiply_high_words(u32v a, uint32_t b);
INLINE u16v least_halves(u16v a, u16v b);
INLINE u32v least_words(u32v a, u32v b);
INLINE u16v add_saturated(u16v a, u16v b);
INLINE u16v subtract_saturated(u16v a, u16v b);
/* Of the result of a comparison. */
INLINE bool has_any(i32v mask);
/* tl_fma, and tl_round_between(value, 0, high). */
INLINE f32v multiply_add(f32v a, f32v b, f32v c);
INLINE u32v round_within(f32v value, f32v high);
/* To nearest even, where that fits. */
INLINE i32v round_to_integers(f32v value);
/* NaN gives `low`. */
INLINE f32v clamp_floats(f32v value, f32v low, f32v high);

#endif
