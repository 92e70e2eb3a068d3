/* Samples of any size, as words. */
#ifndef TL_CPU_WORDS_H
#define TL_CPU_WORDS_H

#include "image/format.h"

/* For a body that its callers specialise with constant arguments. */
#ifdef TL_SANITIZED /* every copy would have checks to compile */
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

/* Such a word may be a float's bits. */
typedef uint16_t tl_half_word __attribute__((may_alias, aligned(1)));
typedef uint32_t tl_whole_word __attribute__((may_alias, aligned(1)));

INLINE uint32_t tl_word_at(const uint8_t *samples, tl_sample sample, int64_t index) {
    return sample == TL_U8    ? samples[index]
           : sample == TL_U16 ? ((const tl_half_word *)samples)[index]
                              : ((const tl_whole_word *)samples)[index];
}

INLINE void tl_set_word(uint8_t *samples, tl_sample sample, int64_t index, uint32_t word) {
    if (sample == TL_U8)
        samples[index] = (uint8_t)word;
    else if (sample == TL_U16)
        ((tl_half_word *)samples)[index] = (uint16_t)word;
    else
        ((tl_whole_word *)samples)[index] = word;
}

#endif
