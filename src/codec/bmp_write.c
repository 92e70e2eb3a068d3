/* Bottom-up bitmaps of 8, 24 or 32 bits, with the plainest header that holds alpha and profile. */
#include "codec/bmp_header.h"
#include "codec/bytes.h"

#include <string.h>

enum { GREY_LEVELS = 256, ENTRY_BYTES = 4, PERCEPTUAL_INTENT = 4 };

typedef struct bmp_writer {
    uint64_t data_start;
    uint8_t *row;
} bmp_writer;

static size_t row_bytes(const tl_shape *shape) {
    return tl_bmp_row_bytes(shape->width, 8 * tl_format_channels(shape->format));
}

static tl_status check_bmp(const tl_encode_options *options, const tl_shape *shape) {
    (void)options;
    if (row_bytes(shape) * (uint64_t)shape->height > UINT32_MAX - 2 * TL_MAX_METADATA_BYTES)
        return TL_FAIL(TL_ERROR_LIMIT, "a BMP holds at most 4 GiB: choose png or tiff");
    return TL_OK;
}

static void put_version_5(uint8_t *info, bool has_alpha, size_t profile_start,
                          size_t profile_size) {
    static const uint32_t MASKS[] = {0xFF0000, 0xFF00, 0xFF, 0xFF000000};
    tl_store_le32(info + TL_BMP_COMPRESSION, has_alpha ? TL_BMP_FIELDS : TL_BMP_PLAIN);
    for (size_t channel = 0; has_alpha && channel < 4; channel++)
        tl_store_le32(info + TL_BMP_MASKS + 4 * channel, MASKS[channel]);
    tl_store_le32(info + TL_BMP_COLOUR_SPACE,
                  tl_load_be32((const uint8_t *)(profile_size ? "MBED" : "sRGB")));
    tl_store_le32(info + TL_BMP_INTENT, PERCEPTUAL_INTENT);
    tl_store_le32(info + TL_BMP_PROFILE_OFFSET, profile_size ? (uint32_t)profile_start : 0);
    tl_store_le32(info + TL_BMP_PROFILE_SIZE, (uint32_t)profile_size);
}

static tl_status begin_bmp(tl_encoder *encoder) {
    bmp_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const tl_metadata *metadata = &encoder->page.metadata;
    const uint32_t channels = tl_format_channels(shape->format);
    const uint32_t colours = channels == 1 ? GREY_LEVELS : 0;
    const bool is_long = channels == 4 || metadata->profile.size;
    const uint32_t info_size = is_long ? TL_BMP_V5_HEADER : TL_BMP_INFO_HEADER;
    const size_t data_size = row_bytes(shape) * (size_t)shape->height;
    writer->data_start = TL_BMP_FILE_HEADER + info_size + colours * ENTRY_BYTES;
    const size_t data_end = writer->data_start + data_size;

    uint8_t file[TL_BMP_FILE_HEADER + TL_BMP_V5_HEADER + GREY_LEVELS * ENTRY_BYTES] = {'B', 'M'};
    uint8_t *info = file + TL_BMP_FILE_HEADER;
    tl_store_le32(file + 2, (uint32_t)(data_end + metadata->profile.size));
    tl_store_le32(file + 10, (uint32_t)writer->data_start);
    tl_store_le32(info, info_size);
    tl_store_le32(info + TL_BMP_WIDTH, (uint32_t)shape->width);
    tl_store_le32(info + TL_BMP_HEIGHT, (uint32_t)shape->height);
    tl_store_le16(info + TL_BMP_PLANES, 1);
    tl_store_le16(info + TL_BMP_BITS, 8 * channels);
    tl_store_le32(info + TL_BMP_DATA_SIZE, (uint32_t)data_size);
    tl_store_le32(info + TL_BMP_DOTS_X, tl_metric_of_dpi(metadata->dpi_x));
    tl_store_le32(info + TL_BMP_DOTS_Y, tl_metric_of_dpi(metadata->dpi_y));
    tl_store_le32(info + TL_BMP_COLOURS, colours);
    if (is_long)
        put_version_5(info, channels == 4, data_end - TL_BMP_FILE_HEADER, metadata->profile.size);
    for (size_t level = 0; level < colours; level++)
        memset(info + info_size + level * ENTRY_BYTES, (int)level, 3);

    writer->row = tl_arena_allocate(&encoder->arena, row_bytes(shape), 1);
    if (!writer->row)
        return TL_ERROR_MEMORY;
    tl_output_make_seekable(&encoder->output);
    TL_TRY(tl_output_write(&encoder->output, file, writer->data_start));
    TL_TRY(tl_output_seek(&encoder->output, data_end));
    return tl_output_write(&encoder->output, metadata->profile.data, metadata->profile.size);
}

static tl_status write_bmp(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                           int64_t count) {
    const bmp_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const size_t step = tl_format_bytes(shape->format), used = tl_page_row_bytes(&encoder->page);
    const size_t below = (size_t)(shape->height - encoder->row - count);
    TL_TRY(tl_output_seek(&encoder->output, writer->data_start + below * row_bytes(shape)));
    for (int64_t y = count - 1; y >= 0; y--) {
        const uint8_t *row = rows + y * stride;
        memcpy(writer->row, row, used);
        for (size_t at = 0; step > 1 && at < used; at += step)
            writer->row[at] = row[at + 2], writer->row[at + 2] = row[at];
        TL_TRY(tl_output_write(&encoder->output, writer->row, row_bytes(shape)));
    }
    return TL_OK;
}

const tl_write_driver tl_bmp_writer = {.orders = TL_OPAQUE_ORDERS | TL_BIT(TL_ORDER_RGBA),
                                       .types = TL_BIT(TL_TYPE_UNORM8),
                                       .check = check_bmp,
                                       .state_size = sizeof(bmp_writer),
                                       .begin = begin_bmp,
                                       .write = write_bmp};
