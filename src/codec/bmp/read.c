/* Windows and OS/2 bitmaps. Plain rows are read where they lie; run-length codes hold the image. */
#include "base/numbers.h"
#include "codec/bmp/runs.h"
#include "codec/bytes.h"
#include "codec/table.h"

#include <string.h>

/* Codes that draw every pixel take a byte for 128. A large image with far fewer is a false claim.
 */
enum { SMALL_IMAGE = 1 << 24, MOST_PIXELS_A_BYTE = 1024 };

typedef struct bmp_reader {
    tl_bmp_header header;
    uint8_t *expanded;
    bool is_opaque; /* it has alpha, which is 0 everywhere */
} bmp_reader;

static size_t expanded_row_bytes(const tl_bmp_header *header) {
    return (size_t)header->width * (header->bits == 24 ? 3 : 1);
}

static void choose_format(const tl_bmp_header *header, tl_shape *shape) {
    bool is_grey = header->bits <= 8, is_bilevel = header->bits == 1, is_deep = header->bits == 64;
    for (size_t index = 0; index < TL_COUNT(header->palette); index++) {
        const uint8_t *colour = header->palette[index];
        is_grey &= colour[0] == colour[1] && colour[1] == colour[2];
        is_bilevel &= is_grey && colour[0] % UINT8_MAX == 0;
    }
    for (size_t channel = 0; channel < 4; channel++)
        is_deep |= __builtin_popcount(header->masks[channel]) > 8;
    const int colours = is_grey ? 1 : 3, has_alpha = header->masks[3] || header->bits == 64;
    shape->format =
        tl_file_pixel_format(colours + has_alpha, is_deep ? TL_TYPE_UNORM16 : TL_TYPE_UNORM8);
    shape->bilevel = is_bilevel;
}

/* A palette of all the greys in turn, or of black and white, only says that the image is that. */
static void take_palette(tl_decoder *decoder, const tl_bmp_header *header) {
    bool is_ramp = header->colours == TL_PALETTE_COLOURS &&
                   tl_format_channels(decoder->page.shape.format) == 1;
    for (unsigned index = 0; is_ramp && index < header->colours; index++)
        is_ramp = header->palette[index][0] == index;
    if (is_ramp || decoder->page.shape.bilevel)
        return;
    decoder->palette.bits = (int)header->bits;
    for (unsigned index = 0; index < header->colours; index++) {
        const uint8_t *colour = header->palette[index];
        tl_palette_append(&decoder->palette, colour[0], colour[1], colour[2]);
    }
}

static tl_status read_profile(tl_decoder *decoder, const tl_bmp_header *header) {
    if (!header->profile_size)
        return TL_OK;
    if (header->profile_start + header->profile_size > decoder->input.size ||
        header->profile_size > TL_MAX_METADATA_BYTES) {
        tl_decoder_spoilt_metadata(decoder);
        return TL_OK;
    }
    const uint8_t *profile;
    TL_TRY(
        tl_input_take_at(&decoder->input, header->profile_start, header->profile_size, &profile));
    return tl_decoder_keep(decoder, &decoder->page.metadata.profile, profile, header->profile_size);
}

static size_t unpadded_row_bytes(const tl_bmp_header *header) {
    return ((size_t)header->width * header->bits + 7) / 8;
}

static size_t plain_bytes(const tl_bmp_header *header) {
    return tl_bmp_row_bytes(header->width, header->bits) * (size_t)header->height;
}

/* The last row's padding may be missing. */
static tl_status take_row(tl_input *input, const tl_bmp_header *header, int64_t index,
                          const uint8_t **row) {
    return tl_input_take_at(
        input, header->data_start + (size_t)index * tl_bmp_row_bytes(header->width, header->bits),
        unpadded_row_bytes(header), row);
}

static tl_status note_end(tl_decoder *decoder, const tl_bmp_header *header) {
    const uint64_t end = (uint64_t)tl_max((int64_t)(header->data_start + plain_bytes(header)),
                                          (int64_t)(header->profile_start + header->profile_size));
    if (header->data_start + plain_bytes(header) > decoder->input.size)
        tl_decoder_flaw(decoder, "its last row is not padded");
    if (end >= decoder->input.size)
        return TL_OK;
    TL_TRY(tl_input_seek(&decoder->input, end));
    return tl_decoder_note_end(decoder);
}

static tl_status open_inner_file(tl_decoder *decoder, const char *format) {
    const tl_codec *codec = tl_codec_find(format);
    if (!codec->reader)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "the BMP holds a %s: %s", format, codec->info.problem);
    return tl_decoder_hand_over(decoder, codec->reader);
}

static tl_status open_bmp(tl_decoder *decoder) {
    tl_bmp_header *header = &((bmp_reader *)decoder->state)->header;
    tl_input *input = &decoder->input;
    TL_TRY(tl_input_make_seekable(input));
    TL_TRY(tl_bmp_header_read(input, header));
    TL_TRY(tl_input_seek(input, header->data_start));
    if (header->compression == TL_BMP_JPEG || header->compression == TL_BMP_PNG)
        return open_inner_file(decoder, header->compression == TL_BMP_PNG ? "png" : "jpeg");

    TL_TRY(tl_decoder_check_size(decoder, header->width, header->height, 1));
    const size_t height = (size_t)header->height, pixels = (size_t)header->width * height;
    if (header->compression == TL_BMP_PLAIN) {
        const size_t padding =
            tl_bmp_row_bytes(header->width, header->bits) - unpadded_row_bytes(header);
        TL_TRY(tl_input_expect(input, plain_bytes(header) - padding));
        TL_TRY(note_end(decoder, header));
    } else {
        TL_TRY(tl_input_expect(input, pixels > SMALL_IMAGE ? pixels / MOST_PIXELS_A_BYTE : 0));
        decoder->memory = expanded_row_bytes(header) * height;
    }
    decoder->page.shape = (tl_shape){.width = header->width, .height = header->height};
    choose_format(header, &decoder->page.shape);
    take_palette(decoder, header);
    decoder->coding.is_headerless = header->is_headerless;
    if (header->bits == 64)
        decoder->unread.depth = "its samples in linear light";
    tl_set_resolution(&decoder->page.metadata, tl_dpi_of_metric(header->dots_x),
                      tl_dpi_of_metric(header->dots_y), 1);
    return read_profile(decoder, header);
}

/* ---- Rows --------------------------------------------------------------------------------- */

static uint32_t word_at(const uint8_t *row, size_t x, unsigned bits) {
    return bits == 16 ? tl_load_le16(row + 2 * x) : tl_load_le32(row + 4 * x);
}

static void unpack_field(const tl_bmp_header *header, int channel, const uint8_t *row,
                         tl_pixel pixel, uint8_t *to) {
    const uint32_t mask = header->masks[channel];
    const int shift = mask ? __builtin_ctz(mask) : 0;
    const uint32_t full = mask ? mask >> shift : 1;
    for (size_t x = 0; x < (size_t)header->width; x++, to += tl_pixel_bytes(pixel)) {
        const uint32_t value = (word_at(row, x, header->bits) & mask) >> shift;
        if (pixel.sample == TL_U16)
            tl_store_le16(to, tl_rescale(value, full, UINT16_MAX));
        else
            *to = (uint8_t)(full == UINT8_MAX ? value : tl_rescale(value, full, UINT8_MAX));
    }
}

/* Blue, green, red and alpha, as signed 16-bit numbers in linear light. */
static void unpack_fixed_point(const uint8_t *row, size_t width, uint8_t *to) {
    enum { ONE = 1 << 13, ALPHA = 3 };
    for (size_t x = 0; x < width; x++, row += 8)
        for (size_t channel = 0; channel <= ALPHA; channel++, to += 2) {
            const uint8_t *stored = row + 2 * (channel == ALPHA ? ALPHA : 2 - channel);
            const double value = (double)tl_clamp((int16_t)tl_load_le16(stored), 0, ONE) / ONE;
            tl_store_le16(
                to, tl_level_of(channel == ALPHA ? value : tl_srgb_of_light(value), UINT16_MAX));
        }
}

static tl_status look_up_colours(const tl_decoder *decoder, const uint8_t *row, size_t channels,
                                 uint8_t *to) {
    const bmp_reader *reader = decoder->state;
    const tl_bmp_header *header = &reader->header;
    const unsigned bits = reader->expanded ? 8 : header->bits;
    for (size_t x = 0; x < (size_t)header->width; x++) {
        const unsigned index = tl_packed_sample(row, x, bits);
        if (index >= header->colours)
            return TL_FAIL(TL_ERROR_DATA, "the BMP is damaged: colour %u is not in its palette",
                           index);
        for (size_t channel = 0; channel < channels; channel++)
            *to++ = decoder->gives_indices ? (uint8_t)index : header->palette[index][channel];
    }
    return TL_OK;
}

static tl_status unpack_row(const tl_decoder *decoder, const uint8_t *row, uint8_t *to) {
    const bmp_reader *reader = decoder->state;
    const tl_pixel pixel = tl_format_pixel(decoder->page.shape.format);
    const tl_bmp_header *header = &reader->header;
    const size_t width = (size_t)header->width, step = (size_t)tl_pixel_bytes(pixel);
    if (header->bits <= 8)
        return look_up_colours(decoder, row, step, to);
    if (header->bits == 64) {
        unpack_fixed_point(row, width, to);
    } else if (header->bits == 24) {
        for (size_t at = 0; at < 3 * width; at += 3)
            to[at] = row[at + 2], to[at + 1] = row[at + 1], to[at + 2] = row[at];
    } else {
        for (int channel = 0; channel < pixel.channels; channel++)
            unpack_field(header, channel, row, pixel, to + (size_t)channel * pixel.sample);
        for (size_t x = 1; reader->is_opaque && x <= width; x++)
            memset(to + x * step - pixel.sample, UINT8_MAX, pixel.sample);
    }
    return TL_OK;
}

/* Many writers declare alpha and leave it 0, and viewers show those files as opaque. */
static tl_status look_for_alpha(tl_input *input, bmp_reader *reader) {
    const tl_bmp_header *header = &reader->header;
    for (int64_t y = 0; y < header->height; y++) {
        const uint8_t *row;
        TL_TRY(take_row(input, header, y, &row));
        for (size_t x = 0; x < (size_t)header->width; x++)
            if (word_at(row, x, header->bits) & header->masks[3])
                return TL_OK;
    }
    reader->is_opaque = true;
    return TL_OK;
}

static tl_status start_rows(tl_input *input, bmp_reader *reader) {
    const tl_bmp_header *header = &reader->header;
    TL_TRY(tl_input_seek(input, header->data_start));
    if (header->compression == TL_BMP_PLAIN)
        return header->masks[3] ? look_for_alpha(input, reader) : TL_OK;
    reader->expanded = tl_allocate((size_t)header->height, expanded_row_bytes(header));
    return reader->expanded ? tl_bmp_expand_runs(input, header, reader->expanded) : TL_ERROR_MEMORY;
}

static tl_status read_bmp(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    bmp_reader *reader = decoder->state;
    const tl_bmp_header *header = &reader->header;
    if (decoder->row == 0)
        TL_TRY(start_rows(&decoder->input, reader));
    /* The rows are visited in the file's order, so that it is read forwards. */
    const int64_t first =
        header->is_top_down ? decoder->row : header->height - decoder->row - count;
    for (int64_t index = 0; index < count; index++) {
        const uint8_t *row;
        if (reader->expanded)
            row = reader->expanded + (size_t)(first + index) * expanded_row_bytes(header);
        else
            TL_TRY(take_row(&decoder->input, header, first + index, &row));
        TL_TRY(unpack_row(decoder, row,
                          rows + (header->is_top_down ? index : count - 1 - index) * stride));
    }
    return TL_OK;
}

static void close_bmp(tl_decoder *decoder) {
    tl_free(((bmp_reader *)decoder->state)->expanded);
}

const tl_read_driver tl_bmp_reader = {
    .state_size = sizeof(bmp_reader), .open = open_bmp, .read = read_bmp, .close = close_bmp};
