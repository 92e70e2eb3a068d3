/* Samples of any size, as words, for the plain C kernels. */
#ifndef TL_CPU_WORDS_H
#define TL_CPU_WORDS_H

#include "image/format.h"

static inline uint32_t tl_word_at(const uint8_t *samples, tl_sample sample, int64_t index) {
    uint16_t narrow;
    uint32_t wide;
    switch (sample) {
    case TL_U8: return samples[index];
    case TL_U16: memcpy(&narrow, samples + index * TL_U16, sizeof narrow); return narrow;
    default: memcpy(&wide, samples + index * TL_F32, sizeof wide); return wide;
    }
}

static inline void tl_set_word(uint8_t *samples, tl_sample sample, int64_t index, uint32_t word) {
    const uint16_t narrow = (uint16_t)word;
    switch (sample) {
    case TL_U8: samples[index] = (uint8_t)word; break;
    case TL_U16: memcpy(samples + index * TL_U16, &narrow, sizeof narrow); break;
    default: memcpy(samples + index * TL_F32, &word, sizeof word); break;
    }
}

#endif
