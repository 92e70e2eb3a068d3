#include "codec/array_write.h"

#include <string.h>

bool tl_array_is_planar(const tl_encode_options *options, const tl_shape *shape) {
    const tl_layout layout = options->layout;
    const uint32_t channels = tl_format_channels(shape->format);
    const bool is_packed =
        tl_format_bytes(shape->format) != channels * tl_format_pixel(shape->format).sample;
    return channels > 1 && !is_packed &&
           (layout == TL_LAYOUT_CHW || (layout == TL_LAYOUT_AUTO && shape->planar));
}

size_t tl_array_bytes_a_pixel(const tl_encode_options *options, const tl_shape *shape) {
    return tl_array_is_planar(options, shape) ? tl_format_bytes(shape->format) : 0;
}

tl_status tl_array_begin(tl_encoder *encoder) {
    tl_array_writer *array = encoder->state;
    if (!tl_array_is_planar(&encoder->options, &encoder->page.shape))
        return TL_OK;
    array->planes =
        tl_allocate_aligned(tl_page_row_bytes(&encoder->page), (size_t)encoder->page.shape.height);
    return array->planes ? TL_OK : TL_ERROR_MEMORY;
}

static inline void scatter(const tl_shape *shape, const uint8_t *row, int64_t y, uint8_t *planes,
                           size_t size) {
    const size_t width = (size_t)shape->width, channels = tl_format_channels(shape->format);
    for (size_t channel = 0; channel < channels; channel++) {
        uint8_t *to = planes + (channel * (size_t)shape->height + (size_t)y) * width * size;
        for (size_t x = 0; x < width; x++)
            memcpy(to + x * size, row + (x * channels + channel) * size, size);
    }
}

static tl_status write_samples(tl_encoder *encoder, const uint8_t *samples, size_t bytes) {
    enum { PIECE = 1024 };
    const uint32_t meaning = ((const tl_array_writer *)encoder->state)->meaning;
    if (!(meaning & (TL_IMAGE_BOOLEAN | TL_IMAGE_WIDE)))
        return tl_output_write(&encoder->output, samples, bytes);
    const bool is_signed = TL_FORMAT_TYPE(encoder->page.shape.format) == TL_TYPE_SINT32;
    for (size_t done = 0; done < bytes; done += PIECE) {
        uint8_t items[2 * PIECE];
        size_t length = 0;
        for (size_t at = done; at < bytes && at < done + PIECE; at++) {
            items[length++] = meaning & TL_IMAGE_BOOLEAN ? samples[at] > INT8_MAX : samples[at];
            if (meaning & TL_IMAGE_WIDE && at % 4 == 3) {
                memset(items + length, is_signed && samples[at] > INT8_MAX ? UINT8_MAX : 0, 4);
                length += 4;
            }
        }
        TL_TRY(tl_output_write(&encoder->output, items, length));
    }
    return TL_OK;
}

tl_status tl_array_write(tl_encoder *encoder, const uint8_t *rows, int64_t stride, int64_t count) {
    const tl_array_writer *array = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    if (!array->planes && !array->meaning)
        return tl_write_bare_rows(encoder, rows, stride, count);
    for (int64_t index = 0; index < count; index++, rows += stride) {
        if (!array->planes) {
            TL_TRY(write_samples(encoder, rows, tl_page_row_bytes(&encoder->page)));
            continue;
        }
        const int64_t y = (encoder->row + index) % shape->height;
        switch ((int)tl_format_pixel(shape->format).sample) {
        case 1: scatter(shape, rows, y, array->planes, 1); break;
        case 2: scatter(shape, rows, y, array->planes, 2); break;
        default: scatter(shape, rows, y, array->planes, 4); break;
        }
        if (y + 1 == shape->height)
            TL_TRY(write_samples(encoder, array->planes,
                                 tl_page_row_bytes(&encoder->page) * (size_t)shape->height));
    }
    return TL_OK;
}

void tl_array_close(tl_encoder *encoder) {
    tl_free(((tl_array_writer *)encoder->state)->planes);
}
