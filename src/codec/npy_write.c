/* NumPy arrays. Channels keep their order. Planar output holds one slice in memory. */
#include "codec/driver.h"
#include "codec/npy_header.h"

#include <string.h>

typedef struct npy_writer {
    uint8_t *planes;
} npy_writer;

static tl_status check_npy(const tl_encode_options *options, const tl_shape *shape) {
    if (options->layout == TL_LAYOUT_NHW && tl_format_channels(shape->format) > 1)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "--layout nhw has no axis for channels: add --gray, or choose hwc or chw");
    return TL_OK;
}

static tl_status begin_npy(tl_encoder *encoder) {
    npy_writer *npy = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(shape->format));
    const tl_layout layout = encoder->options.layout;
    const int64_t channels = tl_format_channels(shape->format);
    const bool is_planar =
        channels > 1 && (layout == TL_LAYOUT_CHW || (layout == TL_LAYOUT_AUTO && shape->planar));

    tl_npy_header header = {.kind = type->is_float     ? 'f'
                                    : type->lowest < 0 ? 'i'
                                                       : 'u',
                            .item_bytes = (int)type->sample};
    if (shape->slices > 1 || shape->kind == TL_KIND_2D_ARRAY || shape->kind == TL_KIND_3D)
        header.sizes[header.axes++] = shape->slices;
    if (is_planar)
        header.sizes[header.axes++] = channels;
    header.sizes[header.axes++] = shape->height;
    header.sizes[header.axes++] = shape->width;
    if (!is_planar && channels > 1)
        header.sizes[header.axes++] = channels;

    if (is_planar) {
        npy->planes = tl_allocate_aligned(tl_page_row_bytes(&encoder->page), (size_t)shape->height);
        if (!npy->planes)
            return TL_ERROR_MEMORY;
    }
    return tl_npy_header_write(&encoder->output, &header);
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

static tl_status write_npy(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                           int64_t count) {
    const npy_writer *npy = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    if (!npy->planes)
        return tl_write_bare_rows(encoder, rows, stride, count);
    for (int64_t index = 0; index < count; index++, rows += stride) {
        const int64_t y = (encoder->row + index) % shape->height;
        switch ((int)tl_format_pixel(shape->format).sample) {
        case 1: scatter(shape, rows, y, npy->planes, 1); break;
        case 2: scatter(shape, rows, y, npy->planes, 2); break;
        default: scatter(shape, rows, y, npy->planes, 4); break;
        }
        if (y + 1 == shape->height)
            TL_TRY(tl_output_write(&encoder->output, npy->planes,
                                   tl_page_row_bytes(&encoder->page) * (size_t)shape->height));
    }
    return TL_OK;
}

static void close_npy(tl_encoder *encoder) {
    tl_free(((npy_writer *)encoder->state)->planes);
}

const tl_write_driver tl_npy_writer = {
    .orders = UINT32_MAX,
    .types = ~(TL_BIT(TL_TYPE_UNORM565) | TL_BIT(TL_TYPE_UNORM555) | TL_BIT(TL_TYPE_UNORM101010) |
               TL_BIT(TL_TYPE_BFLOAT16)),
    .holds_slices = true,
    .check = check_npy,
    .state_size = sizeof(npy_writer),
    .begin = begin_npy,
    .write = write_npy,
    .close = close_npy};
