/* Numbers as files store them, at any alignment. */
#ifndef TL_CODEC_BYTES_H
#define TL_CODEC_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "codecs take the host for little-endian");

static inline uint32_t tl_load_le16(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static inline uint32_t tl_load_be16(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t tl_load_le24(const uint8_t *bytes) {
    return tl_load_le16(bytes) | (uint32_t)bytes[2] << 16;
}

static inline uint32_t tl_load_le32(const uint8_t *bytes) {
    return tl_load_le16(bytes) | tl_load_le16(bytes + 2) << 16;
}

static inline uint32_t tl_load_be32(const uint8_t *bytes) {
    return tl_load_be16(bytes) << 16 | tl_load_be16(bytes + 2);
}

static inline void tl_store_le16(uint8_t *bytes, uint32_t value) {
    bytes[0] = (uint8_t)value;
    bytes[1] = (uint8_t)(value >> 8);
}

static inline void tl_store_be16(uint8_t *bytes, uint32_t value) {
    bytes[0] = (uint8_t)(value >> 8);
    bytes[1] = (uint8_t)value;
}

static inline void tl_store_le24(uint8_t *bytes, uint32_t value) {
    tl_store_le16(bytes, value);
    bytes[2] = (uint8_t)(value >> 16);
}

static inline void tl_store_le32(uint8_t *bytes, uint32_t value) {
    tl_store_le16(bytes, value);
    tl_store_le16(bytes + 2, value >> 16);
}

static inline void tl_store_be32(uint8_t *bytes, uint32_t value) {
    tl_store_be16(bytes, value >> 16);
    tl_store_be16(bytes + 2, value);
}

static inline uint64_t tl_load_number(const uint8_t *bytes, size_t size, bool is_big_endian) {
    uint64_t value = 0;
    for (size_t index = 0; index < size; index++)
        value = value << 8 | bytes[is_big_endian ? index : size - 1 - index];
    return value;
}

static inline void tl_store_number(uint8_t *bytes, size_t size, bool is_big_endian,
                                   uint64_t value) {
    for (size_t index = 0; index < size; index++, value >>= 8)
        bytes[is_big_endian ? size - 1 - index : index] = (uint8_t)value;
}

/* Reverses the bytes of each of `count` samples, in place. */
void tl_swap_samples(uint8_t *samples, size_t count, size_t sample_bytes);

/* A value of 0..`from` on a scale of 0..`to`, rounded. */
static inline uint32_t tl_rescale(uint32_t value, uint32_t from, uint32_t to) {
    return (uint32_t)(((uint64_t)value * to + from / 2) / from);
}

/* A value of 0..1 on a scale of 0..`full`, clipped and rounded. */
uint32_t tl_level_of(double value, uint32_t full);
/* Linear light through sRGB's curve. */
double tl_srgb_of_light(double light);

/* Red, green or blue from cyan, magenta or yellow and black, all of 0..`full`, as in Pillow. */
static inline uint32_t tl_light_through_inks(uint32_t ink, uint32_t black, uint32_t full) {
    return full - black - tl_rescale(ink, full, full - black);
}

/* Packs 8-bit samples into bits, the first in the highest. A sample of 128 or more is a 1, or a 0
 * if `inverted`. Spare bits are 0. */
void tl_pack_bits(const uint8_t *samples, size_t count, bool inverted, uint8_t *bits);

/* Packs samples that fit in 1, 2, 4 or 8 bits, likewise. */
void tl_pack_samples(const uint8_t *samples, size_t count, unsigned depth, uint8_t *row);

/* Sample `index` of a row of 1-, 2-, 4- or 8-bit samples, the first in the highest bits. */
static inline unsigned tl_packed_sample(const uint8_t *row, size_t index, unsigned depth) {
    const size_t bit = index * depth;
    return row[bit / 8] >> (8 - depth - bit % 8) & ((1U << depth) - 1);
}

static inline bool tl_are_all(const uint8_t *bytes, size_t size, uint8_t value) {
    while (size && bytes[size - 1] == value)
        size--;
    return !size;
}

#endif
