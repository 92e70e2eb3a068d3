#include "codec/tiff/samples.h"

#include "codec/bytes.h"
#include "codec/driver.h"

#include <string.h>

enum { MOST_CONVERTED = 5 }; /* CMYK and alpha */

int tl_tiff_colour_samples(const tl_tiff_samples *samples) {
    if (samples->colour == TL_TIFF_RGB || samples->colour == TL_TIFF_LAB)
        return 3;
    return samples->colour == TL_TIFF_CMYK ? 4 : 1;
}

static bool is_converted(const tl_tiff_samples *samples) {
    return samples->colour == TL_TIFF_PALETTE || samples->colour == TL_TIFF_CMYK ||
           samples->colour == TL_TIFF_LAB;
}

int tl_tiff_used_samples(const tl_tiff_samples *samples) {
    return is_converted(samples) ? tl_tiff_colour_samples(samples) + (samples->alpha > 0)
                                 : samples->per_pixel;
}

int tl_tiff_sample_place(const tl_tiff_samples *samples, int used) {
    return is_converted(samples) && used == tl_tiff_colour_samples(samples) ? samples->alpha : used;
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
    const bool can_be_converted = type == TL_TYPE_UNORM8 || type == TL_TYPE_UNORM16 ||
                                  (type == TL_TYPE_FLOAT && samples->colour == TL_TIFF_CMYK);
    if (!type || (is_converted(samples) && !can_be_converted))
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "this kind of TIFF, with %d-bit samples, cannot be read", samples->bits);
    if (samples->per_pixel < tl_tiff_colour_samples(samples))
        return TL_FAIL(TL_ERROR_DATA,
                       "the TIFF is damaged: it has too few samples for its colours");
    if (is_converted(samples)) {
        *format = tl_file_pixel_format(3 + (samples->alpha > 0),
                                       samples->colour == TL_TIFF_PALETTE ? TL_TYPE_UNORM8 : type);
        return TL_OK;
    }
    /* Bands keep their order, so alpha is the picture's only if it comes first. */
    const int colours = tl_tiff_colour_samples(samples);
    const int channels = colours + (samples->alpha == colours);
    if (samples->per_pixel - channels > TL_MAX_BANDS)
        return TL_FAIL(TL_ERROR_LIMIT, "it has more than %d bands", TL_MAX_BANDS);
    const tl_order order = TL_FORMAT_ORDER(tl_file_pixel_format(channels, type));
    *format = TL_FORMAT(TL_ORDER_WITH_BANDS(order, samples->per_pixel - channels), type);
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

static void transform_to_rgb(const tl_srgb_transform *transform, const void *colour,
                             uint32_t values[3], size_t size) {
    _Alignas(uint16_t) uint8_t rgb[3 * sizeof(uint16_t)];
    tl_srgb_transform_apply(transform, colour, rgb, 1);
    for (size_t channel = 0; channel < 3; channel++)
        memcpy(&values[channel], rgb + channel * size, size);
}

static void convert_lab(const tl_srgb_transform *transform, uint32_t values[3], size_t size) {
    float lab[3] = {(float)values[0] * 100 / (size == 1 ? UINT8_MAX : UINT16_MAX)};
    for (int axis = 1; axis < 3; axis++)
        lab[axis] = size == 1 ? (float)(int8_t)values[axis] : (float)(int16_t)values[axis] / 256;
    transform_to_rgb(transform, lab, values, size);
}

static void convert_through_profile(const tl_srgb_transform *transform, uint32_t values[4],
                                    size_t size) {
    _Alignas(uint16_t) uint8_t cmyk[4 * sizeof(uint16_t)];
    for (size_t ink = 0; ink < 4; ink++)
        memcpy(cmyk + ink * size, &values[ink], size);
    transform_to_rgb(transform, cmyk, values, size);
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
    for (int index = 0; index < count; index++)
        values[index] = widen(samples, values[index], size);
    if (samples->colour == TL_TIFF_PALETTE) {
        values[3] = values[1];
        for (int channel = 0; channel < 3; channel++)
            values[channel] = samples->palette[channel][first] >> samples->palette_shift;
    } else if (samples->colour == TL_TIFF_CMYK) {
        if (samples->to_rgb)
            convert_through_profile(samples->to_rgb, values, size);
        else
            convert_inks(values, size);
        values[3] = values[4];
    } else if (samples->colour == TL_TIFF_LAB) {
        convert_lab(samples->to_rgb, values, size);
    }
}
/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

static inline void interleave(const uint8_t *plane, size_t plane_stride, size_t channels,
                              size_t size, size_t width, uint8_t *pixels) {
    for (size_t channel = 0; channel < channels; channel++, plane += plane_stride)
        for (size_t x = 0; x < width; x++)
            memcpy(pixels + (x * channels + channel) * size, plane + x * size, size);
}

static uint32_t load_used(const tl_tiff_samples *samples, const uint8_t *row, size_t plane_stride,
                          size_t x, int used) {
    if (samples->is_planar)
        return load(row + (size_t)used * plane_stride, x, samples->bits);
    const size_t place = (size_t)tl_tiff_sample_place(samples, used);
    return load(row, x * (size_t)samples->per_pixel + place, samples->bits);
}

static void unpack_each(const tl_tiff_samples *samples, tl_pixel pixel, const uint8_t *row,
                        size_t plane_stride, size_t width, uint8_t *pixels) {
    const size_t size = pixel.sample;
    const int count = tl_tiff_used_samples(samples);
    const bool is_inverted = samples->colour == TL_TIFF_INVERTED_GRAY && !samples->is_float;
    const uint32_t inversion = is_inverted ? UINT32_MAX >> (32 - samples->bits) : 0;
    for (size_t x = 0; x < width; x++) {
        uint32_t values[MOST_CONVERTED] = {0};
        for (int used = 0; is_converted(samples) && used < count; used++)
            values[used] = load_used(samples, row, plane_stride, x, used);
        if (is_converted(samples) && !samples->gives_indices)
            convert(samples, size, values, count);
        for (int channel = 0; channel < pixel.channels; channel++, pixels += size) {
            const uint32_t value = is_converted(samples)
                                       ? values[channel]
                                       : widen(samples,
                                               load_used(samples, row, plane_stride, x, channel) ^
                                                   (channel ? 0 : inversion),
                                               size);
            tl_store_number(pixels, size, false, value);
        }
    }
}

void tl_tiff_unpack(const tl_tiff_samples *samples, tl_format format, const uint8_t *row,
                    size_t plane_stride, int64_t width, uint8_t *pixels) {
    const tl_pixel pixel = tl_format_pixel(format);
    const size_t size = pixel.sample, channels = (size_t)pixel.channels;
    const bool is_direct =
        samples->colour == TL_TIFF_GRAY || samples->colour == TL_TIFF_RGB || samples->gives_indices;
    const bool is_as_stored = is_direct && samples->bits == 8 * (int)size;
    if (is_as_stored && !samples->is_planar && samples->per_pixel == pixel.channels) {
        memcpy(pixels, row, (size_t)width * channels * size);
    } else if (is_as_stored && samples->is_planar && size == 1) {
        /* A constant size makes each copy one move. */
        interleave(row, plane_stride, channels, 1, (size_t)width, pixels);
    } else if (is_as_stored && samples->is_planar && size == 2) {
        interleave(row, plane_stride, channels, 2, (size_t)width, pixels);
    } else if (samples->bits == 1 && samples->per_pixel == 1 && !is_converted(samples) &&
               format == TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8)) {
        const unsigned white = is_direct;
        for (size_t x = 0; x < (size_t)width; x++)
            pixels[x] = tl_packed_sample(row, x, 1) == white ? UINT8_MAX : 0;
    } else {
        unpack_each(samples, pixel, row, plane_stride, (size_t)width, pixels);
    }
}
