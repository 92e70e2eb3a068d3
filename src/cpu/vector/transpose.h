/* Transposes inside each lane. */
#ifndef TL_CPU_VECTOR_TRANSPOSE_H
#define TL_CPU_VECTOR_TRANSPOSE_H

#include "cpu/vector/operations.h"

/* Zips the first half of `count` vectors with the second. Seen as one array of elements, that
 * rotates the bits of each element's index by one; so `rounds` of it move the top bits, which
 * number the vectors, to the bottom. */
INLINE void zip_rounds(u8v *vectors, int count, int size, int rounds) {
    UNROLL
    for (int round = 0; round < rounds; round++) {
        u8v zipped[LANE_BYTES];
        UNROLL
        for (int i = 0; i < count / 2; i++) {
            zipped[2 * i] = zip_low(vectors[i], vectors[i + count / 2], size);
            zipped[2 * i + 1] = zip_high(vectors[i], vectors[i + count / 2], size);
        }
        UNROLL
        for (int i = 0; i < count; i++)
            vectors[i] = zipped[i];
    }
}

/* Transposes the square of `size`-byte elements that each lane of these vectors holds. */
INLINE void transpose_lanes(u8v *vectors, int size) {
    zip_rounds(vectors, LANE_BYTES / size, size, __builtin_ctz((unsigned)(LANE_BYTES / size)));
}

#endif
