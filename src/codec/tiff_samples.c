#include "codec/tiff_samples.h"

#include "codec/bytes.h"
#include "codec/driver.h"

#include <string.h>

static int colour_samples(const tl_tiff_samples *samples) {
    if (samples->colour == TL_TIFF_RGB || samples->colour == TL_TIFF_LAB)
        return 3;
    return samples->colour == TL_TIFF_CMYK ? 4 : 1;
}

int tl_tiff_used_samples(const tl_tiff_samples *samples, int used[TL_TIFF_MOST_USED]) {
    int count = 0;
    for (; count < colour_samples(samples); count++)
        used[count] = count;
    if (samples->alpha)
        used[count++] = samples->alpha;
    return count;
}

static tl_type type_of(const tl_tiff_samples *samples) {
    const int bits = samples->bits;
    if (samples->is_float)
        return bits == 16 ? TL_TYPE_HALF : bits == 32 || bits == 64 ? TL_TYPE_FLOAT : 0;
    if (bits < 1 || bits > 32)
        return 0;
    if (samples->is_signed)
        return bits <= 8 ? TL_TYPE_SINT8 : bits <= 16 ? TL_TYPE_SINT16 : TL_TYPE_SINT32;
    return bits <= 8 ? TL_TYPE_UNORM8 : bits <= 16 ? TL_TYPE_UNORM16 : TL_TYPE_UINT32;
}

tl_status tl_tiff_pixel_format(const tl_tiff_samples *samples, tl_format *format) {
    const tl_type type = type_of(samples);
    const bool is_converted = samples->colour == TL_TIFF_PALETTE ||
                              samples->colour == TL_TIFF_CMYK || samples->colour == TL_TIFF_LAB;
    const bool can_be_converted = type == TL_TYPE_UNORM8 || type == TL_TYPE_UNORM16 ||
                                  (type == TL_TYPE_FLOAT && samples->colour == TL_TIFF_CMYK);
    if (!type || (is_converted && !can_be_converted))
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "this kind of TIFF, with %d-bit samples, cannot be read", samples->bits);
    if (samples->per_pixel < colour_samples(samples))
        return TL_FAIL(TL_ERROR_DATA,
                       "the TIFF is damaged: it has too few samples for its colours");
    const int colours = is_converted || samples->colour == TL_TIFF_RGB ? 3 : 1;
    *format = tl_file_pixel_format(colours + (samples->alpha > 0),
                                   samples->colour == TL_TIFF_PALETTE ? TL_TYPE_UNORM8 : type);
    return TL_OK;
}

/* libtiff gives whole bytes in the host's order, and other depths with the highest bit first. */
static uint32_t load(const uint8_t *row, size_t index, int bits) {
    if (bits <= 8 && 8 % bits == 0)
        return tl_packed_sample(row, index, (unsigned)bits);
    if (bits == 64) {
        double wide;
        memcpy(&wide, row + 8 * index, sizeof wide);
        return tl_bits_of((float)wide);
    }
    const size_t first = index * (size_t)bits, end = first + (size_t)bits;
    uint64_t value = 0;
    if (bits % 8 == 0) {
        for (size_t byte = end / 8; byte > first / 8; byte--)
            value = value << 8 | row[byte - 1];
        return (uint32_t)value;
    }
    for (size_t byte = first / 8; byte < (end + 7) / 8; byte++)
        value = value << 8 | row[byte];
    return (uint32_t)(value >> (7 - (end + 7) % 8) & (((uint64_t)1 << bits) - 1));
}

/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): these have 1 to 32 bits */
/* The word that stands for a stored sample, in an output of `size` bytes. */
static uint32_t widen(const tl_tiff_samples *samples, uint32_t value, size_t size) {
    const int bits = samples->bits;
    if (samples->is_float || bits == 8 * (int)size)
        return value;
    if (samples->is_signed)
        return (value ^ 1U << (bits - 1)) - (1U << (bits - 1));
    if (size == 4)
        return value;
    return tl_rescale(value, (1U << bits) - 1, size == 1 ? UINT8_MAX : UINT16_MAX);
}

/* CIE L*a*b* under D50, as editors write it, to sRGB. libtiff's own conversion tints white. */
static void convert_lab(uint32_t values[3], size_t size) {
    static const double FROM_XYZ[3][3] = {{3.1338561, -1.6168667, -0.4906146},
                                          {-0.9787684, 1.9161415, 0.0334540},
                                          {0.0719453, -0.2289914, 1.4052427}};
    static const double WHITE[3] = {0.96422, 1, 0.82521}, KNEE = 6.0 / 29;
    const double full = size == 1 ? UINT8_MAX : UINT16_MAX;
    const double a = size == 1 ? (int8_t)values[1] : (int16_t)values[1] / 256.0;
    const double b = size == 1 ? (int8_t)values[2] : (int16_t)values[2] / 256.0;
    const double lightness = (values[0] * 100 / full + 16) / 116;
    double xyz[3] = {lightness + a / 500, lightness, lightness - b / 200};
    for (int axis = 0; axis < 3; axis++) {
        const double root = xyz[axis];
        xyz[axis] =
            WHITE[axis] * (root > KNEE ? root * root * root : 3 * KNEE * KNEE * (root - 4.0 / 29));
    }
    for (int channel = 0; channel < 3; channel++) {
        const double *weights = FROM_XYZ[channel];
        const double light = weights[0] * xyz[0] + weights[1] * xyz[1] + weights[2] * xyz[2];
        values[channel] = tl_level_of(tl_srgb_of_light(light), (uint32_t)full);
    }
}

static void convert_through_profile(const tl_srgb_transform *inks, uint32_t values[4],
                                    size_t size) {
    _Alignas(uint16_t) uint8_t cmyk[4 * sizeof(uint16_t)], rgb[3 * sizeof(uint16_t)];
    for (size_t ink = 0; ink < 4; ink++)
        memcpy(cmyk + ink * size, &values[ink], size);
    tl_srgb_transform_apply(inks, cmyk, rgb, 1);
    for (size_t channel = 0; channel < 3; channel++)
        memcpy(&values[channel], rgb + channel * size, size);
}

static void convert_inks(uint32_t values[4], size_t size) {
    for (int channel = 0; channel < 3; channel++)
        values[channel] =
            size == sizeof(float)
                ? tl_bits_of((1 - tl_float_of(values[channel])) * (1 - tl_float_of(values[3])))
                : tl_light_through_inks(values[channel], values[3],
                                        size == 1 ? UINT8_MAX : UINT16_MAX);
}

static void convert(const tl_tiff_samples *samples, size_t size, uint32_t *values, int count) {
    const uint32_t first = values[0];
    if (samples->colour == TL_TIFF_INVERTED_GRAY && !samples->is_float)
        values[0] ^= UINT32_MAX >> (32 - samples->bits);
    for (int index = 0; index < count; index++)
        values[index] = widen(samples, values[index], size);
    if (samples->colour == TL_TIFF_PALETTE) {
        values[3] = values[1];
        for (int channel = 0; channel < 3; channel++)
            values[channel] = samples->palette[channel][first] >> samples->palette_shift;
    } else if (samples->colour == TL_TIFF_CMYK) {
        if (samples->inks)
            convert_through_profile(samples->inks, values, size);
        else
            convert_inks(values, size);
        values[3] = values[4];
    } else if (samples->colour == TL_TIFF_LAB) {
        convert_lab(values, size);
    }
}
/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

static inline void interleave(const uint8_t *const *planes, size_t channels, size_t size,
                              size_t width, uint8_t *pixels) {
    for (size_t channel = 0; channel < channels; channel++) {
        const uint8_t *plane = planes[channel];
        for (size_t x = 0; x < width; x++)
            memcpy(pixels + (x * channels + channel) * size, plane + x * size, size);
    }
}

void tl_tiff_unpack(const tl_tiff_samples *samples, tl_format format, const uint8_t *const *rows,
                    int64_t width, uint8_t *pixels) {
    const tl_pixel pixel = tl_format_pixel(format);
    const size_t size = pixel.sample;
    const bool is_direct = samples->colour == TL_TIFF_GRAY || samples->colour == TL_TIFF_RGB;
    if (is_direct && !samples->is_planar && samples->per_pixel == pixel.channels &&
        samples->bits == 8 * (int)size) {
        memcpy(pixels, rows[0], (size_t)width * (size_t)tl_pixel_bytes(pixel));
        return;
    }
    if (is_direct && samples->is_planar && samples->bits == 8 * (int)size && size <= 2) {
        if (size == 1) /* a constant size makes each copy one move */
            interleave(rows, (size_t)pixel.channels, 1, (size_t)width, pixels);
        else
            interleave(rows, (size_t)pixel.channels, 2, (size_t)width, pixels);
        return;
    }
    if (samples->bits == 1 && samples->per_pixel == 1 &&
        format == TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8)) {
        const unsigned white = is_direct;
        for (size_t x = 0; x < (size_t)width; x++)
            pixels[x] = tl_packed_sample(rows[0], x, 1) == white ? UINT8_MAX : 0;
        return;
    }
    int used[TL_TIFF_MOST_USED];
    const int count = tl_tiff_used_samples(samples, used);
    for (size_t x = 0; x < (size_t)width; x++) {
        uint32_t values[TL_TIFF_MOST_USED] = {0};
        for (int i = 0; i < count; i++)
            values[i] = samples->is_planar
                            ? load(rows[i], x, samples->bits)
                            : load(rows[0], x * (size_t)samples->per_pixel + (size_t)used[i],
                                   samples->bits);
        convert(samples, size, values, count);
        for (int channel = 0; channel < pixel.channels; channel++)
            for (size_t byte = 0; byte < size; byte++)
                *pixels++ = (uint8_t)(values[channel] >> 8 * byte);
    }
}
