/* Bottom-up bitmaps of 1 to 32 bits, with the plainest header that holds alpha and profile. */
#include "codec/bmp/header.h"
#include "codec/bytes.h"

#include <string.h>

enum { ENTRY_BYTES = 4, PERCEPTUAL_INTENT = 4 };

typedef struct bmp_writer {
    uint64_t data_start;
    unsigned bits;
    size_t row_bytes;
    uint8_t *row;
} bmp_writer;

static tl_status check_bmp(const tl_encode_options *options, const tl_shape *shape) {
    (void)options;
    const size_t row_bytes = tl_bmp_row_bytes(shape->width, 8 * tl_format_channels(shape->format));
    if (row_bytes * (uint64_t)shape->height > UINT32_MAX - 2 * TL_MAX_METADATA_BYTES)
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

/* Grey needs a palette too. */
static void choose_palette(const tl_page *page, tl_palette *palette) {
    if (page->palette)
        *palette = *page->palette;
    else if (tl_format_channels(page->shape.format) == 1)
        for (int level = 0; level <= UINT8_MAX; level += page->is_one_bit ? UINT8_MAX : 1)
            tl_palette_append(palette, (uint8_t)level, (uint8_t)level, (uint8_t)level);
    if (palette->bits == 2) /* few programs read those */
        palette->bits = 4;
}

static tl_status begin_bmp(tl_encoder *encoder) {
    bmp_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const tl_metadata *metadata = &encoder->page.metadata;
    tl_palette palette = {0};
    choose_palette(&encoder->page, &palette);
    writer->bits = palette.count ? (unsigned)palette.bits : 8 * tl_format_channels(shape->format);
    writer->row_bytes = tl_bmp_row_bytes(shape->width, writer->bits);
    const bool is_long = writer->bits == 32 || metadata->profile.size;
    const size_t info_size = is_long ? TL_BMP_V5_HEADER : TL_BMP_INFO_HEADER;
    const size_t info_start =
        encoder->page.coding && encoder->page.coding->is_headerless ? 0 : TL_BMP_FILE_HEADER;
    const size_t data_size = writer->row_bytes * (size_t)shape->height;
    writer->data_start = info_start + info_size + (size_t)palette.count * ENTRY_BYTES;
    const size_t data_end = writer->data_start + data_size;

    uint8_t file[TL_BMP_FILE_HEADER + TL_BMP_V5_HEADER + TL_PALETTE_COLOURS * ENTRY_BYTES] = {'B',
                                                                                              'M'};
    uint8_t *info = file + TL_BMP_FILE_HEADER;
    tl_store_le32(file + 2, (uint32_t)(data_end + metadata->profile.size));
    tl_store_le32(file + 10, (uint32_t)writer->data_start);
    tl_store_le32(info, (uint32_t)info_size);
    tl_store_le32(info + TL_BMP_WIDTH, (uint32_t)shape->width);
    tl_store_le32(info + TL_BMP_HEIGHT, (uint32_t)shape->height);
    tl_store_le16(info + TL_BMP_PLANES, 1);
    tl_store_le16(info + TL_BMP_BITS, writer->bits);
    tl_store_le32(info + TL_BMP_DATA_SIZE, (uint32_t)data_size);
    uint32_t dots[2] = {tl_metric_of_dpi(metadata->dpi_x), tl_metric_of_dpi(metadata->dpi_y)};
    if (!dots[0] && metadata->aspect)
        tl_dots_of_aspect(metadata->aspect, dots);
    tl_store_le32(info + TL_BMP_DOTS_X, dots[0]);
    tl_store_le32(info + TL_BMP_DOTS_Y, dots[1]);
    tl_store_le32(info + TL_BMP_COLOURS, (uint32_t)palette.count);
    if (is_long)
        put_version_5(info, writer->bits == 32, data_end - info_start, metadata->profile.size);
    for (int index = 0; index < palette.count; index++)
        for (int channel = 0; channel < 3; channel++)
            info[info_size + (size_t)(index * ENTRY_BYTES + 2 - channel)] =
                tl_palette_byte(&palette, index, channel);

    writer->row = tl_arena_allocate(&encoder->arena, writer->row_bytes, 1);
    if (!writer->row)
        return TL_ERROR_MEMORY;
    tl_output_make_seekable(&encoder->output);
    TL_TRY(tl_output_write(&encoder->output, info - info_start, writer->data_start));
    TL_TRY(tl_output_seek(&encoder->output, data_end));
    return tl_output_write(&encoder->output, metadata->profile.data, metadata->profile.size);
}

static void store_row(const bmp_writer *writer, const tl_page *page, const uint8_t *row) {
    const size_t width = (size_t)page->shape.width, step = writer->bits / 8;
    if (writer->bits == 1 && !page->palette) {
        tl_pack_bits(row, width, false, writer->row);
    } else if (writer->bits <= 8) {
        tl_pack_samples(row, width, writer->bits, writer->row);
    } else {
        memcpy(writer->row, row, width * step);
        for (size_t at = 0; at < width * step; at += step)
            writer->row[at] = row[at + 2], writer->row[at + 2] = row[at];
    }
}

static tl_status write_bmp(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                           int64_t count) {
    const bmp_writer *writer = encoder->state;
    const size_t below = (size_t)(encoder->page.shape.height - encoder->row - count);
    TL_TRY(tl_output_seek(&encoder->output, writer->data_start + below * writer->row_bytes));
    for (int64_t y = count - 1; y >= 0; y--) {
        store_row(writer, &encoder->page, rows + y * stride);
        TL_TRY(tl_output_write(&encoder->output, writer->row, writer->row_bytes));
    }
    return TL_OK;
}

const tl_write_driver tl_bmp_writer = {.orders = TL_OPAQUE_ORDERS | TL_BIT(TL_ORDER_RGBA),
                                       .types = TL_BIT(TL_TYPE_UNORM8),
                                       .traits = TL_HOLDS_PALETTE | TL_HOLDS_PROFILE |
                                                 TL_HOLDS_RESOLUTION,
                                       .check = check_bmp,
                                       .state_size = sizeof(bmp_writer),
                                       .begin = begin_bmp,
                                       .write = write_bmp};
