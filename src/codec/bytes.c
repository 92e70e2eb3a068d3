#include "codec/bytes.h"

#include <math.h>
#include <string.h>

uint32_t tl_level_of(double value, uint32_t full) {
    return (uint32_t)lround(fmin(fmax(value, 0), 1) * full);
}

double tl_srgb_of_light(double light) {
    return light > 0.0031308 ? 1.055 * pow(light, 1 / 2.4) - 0.055 : 12.92 * light;
}

void tl_swap_samples(uint8_t *samples, size_t count, size_t sample_bytes) {
    if (sample_bytes == 2) { /* by itself, so that it is vectorised */
        for (size_t index = 0; index < count; index++) {
            uint16_t value;
            memcpy(&value, samples + 2 * index, 2);
            value = __builtin_bswap16(value);
            memcpy(samples + 2 * index, &value, 2);
        }
        return;
    }
    for (; sample_bytes > 1 && count > 0; count--, samples += sample_bytes)
        for (size_t low = 0, high = sample_bytes - 1; low < high; low++, high--) {
            const uint8_t kept = samples[low];
            samples[low] = samples[high];
            samples[high] = kept;
        }
}

void tl_pack_bits(const uint8_t *samples, size_t count, bool inverted, uint8_t *bits) {
    /* The product moves the lowest bit of byte i to bit 63 - i. */
    const uint64_t lowest_bits = 0x0101010101010101, gather = 0x8040201008040201;
    const uint64_t flip = inverted ? UINT64_MAX : 0;
    for (size_t first = 0; first < count; first += 8) {
        uint64_t eight = flip;
        if (count - first >= 8)
            memcpy(&eight, samples + first, 8);
        else
            memcpy(&eight, samples + first, count - first);
        *bits++ = (uint8_t)((((eight ^ flip) >> 7 & lowest_bits) * gather) >> 56);
    }
}

void tl_pack_samples(const uint8_t *samples, size_t count, unsigned depth, uint8_t *row) {
    if (depth == 8) {
        memcpy(row, samples, count);
        return;
    }
    memset(row, 0, (count * depth + 7) / 8);
    for (size_t index = 0, bit = 0; index < count; index++, bit += depth)
        row[bit / 8] |= (uint8_t)(samples[index] << (8 - depth - bit % 8));
}
