/* Netpbm's formats. Binary images that follow each other are pages. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/pnm/header.h"
#include "codec/table.h"

#include <string.h>

typedef struct pnm_reader {
    tl_pnm_header header;
    uint64_t data_start;
    tl_text comments;
    tl_text starts; /* of each page, as a uint64_t */
} pnm_reader;

static size_t row_samples(const tl_pnm_header *header) {
    return (size_t)(header->width * header->channels);
}

/* For a plain file, the least. */
static size_t stored_row_bytes(const tl_decoder *decoder, const tl_pnm_header *header) {
    if (header->is_plain)
        return row_samples(header);
    return header->is_bits ? (row_samples(header) + 7) / 8 : tl_page_row_bytes(&decoder->page);
}

static tl_status describe_page(tl_decoder *decoder) {
    pnm_reader *reader = decoder->state;
    tl_pnm_header *header = &reader->header;
    reader->comments.length = 0;
    TL_TRY(tl_pnm_header_read(&decoder->input, header, &reader->comments));
    TL_TRY(tl_text_status(&reader->comments));
    decoder->page.metadata.comment = tl_text_bytes(&reader->comments);
    decoder->page.metadata.comment.size -= reader->comments.length > 0; /* the last line's end */
    if (header->largest != 1 && header->largest != UINT8_MAX && header->largest != UINT16_MAX)
        decoder->unread.depth = "its scale of values, which is stretched to fill 8 or 16 bits";
    TL_TRY(tl_decoder_check_size(decoder, header->width, header->height, 1));
    const tl_type type = header->is_float              ? TL_TYPE_FLOAT
                         : header->largest > UINT8_MAX ? TL_TYPE_UNORM16
                                                       : TL_TYPE_UNORM8;
    decoder->page.shape =
        (tl_shape){.width = header->width,
                   .height = header->height,
                   .format = tl_file_pixel_format((int)header->channels, type),
                   .bilevel = !header->is_float && header->largest == 1 && header->channels == 1};
    reader->data_start = tl_input_position(&decoder->input);
    return tl_input_expect(&decoder->input,
                           stored_row_bytes(decoder, header) * (size_t)header->height);
}

/* Moves to the image that follows this one, if there is any. */
static tl_status find_next(tl_decoder *decoder, bool *found) {
    const pnm_reader *reader = decoder->state;
    const tl_pnm_header *header = &reader->header;
    tl_input *input = &decoder->input;
    const uint64_t end =
        reader->data_start + stored_row_bytes(decoder, header) * (size_t)header->height;
    *found = false;
    if (header->is_plain || input->size == TL_UNKNOWN_SIZE || end >= input->size)
        return TL_OK;
    tl_bytes rest;
    TL_TRY(tl_input_seek(input, end));
    for (;; tl_input_consume(input, 1)) {
        TL_TRY(tl_input_peek(input, TL_SIGNATURE_BYTES, &rest));
        if (!rest.size || !*rest.data || !strchr(" \t\r\n", *rest.data))
            break;
    }
    *found = tl_codec_recognise(rest) == decoder->codec;
    return TL_OK;
}

static tl_status select_pnm(tl_decoder *decoder, int64_t page) {
    pnm_reader *reader = decoder->state;
    uint64_t start;
    memcpy(&start, reader->starts.data + (size_t)page * sizeof start, sizeof start);
    TL_TRY(tl_input_seek(&decoder->input, start));
    return describe_page(decoder);
}

static tl_status open_pnm(tl_decoder *decoder) {
    pnm_reader *reader = decoder->state;
    tl_bytes magic;
    TL_TRY(tl_input_peek(&decoder->input, 2, &magic));
    if (decoder->options.wants_pages || magic.data[1] == 'F' || magic.data[1] == 'f')
        TL_TRY(tl_input_make_seekable(&decoder->input));
    for (bool found = true; found;) {
        const uint64_t start = tl_input_position(&decoder->input);
        TL_TRY(describe_page(decoder));
        TL_TRY(tl_decoder_count_page(decoder,
                                     (uint64_t)(reader->header.width * reader->header.height)));
        tl_text_append(&reader->starts, &start, sizeof start);
        TL_TRY(find_next(decoder, &found));
    }
    TL_TRY(tl_text_status(&reader->starts));
    return decoder->input.size == TL_UNKNOWN_SIZE ? TL_OK : select_pnm(decoder, 0);
}

static tl_status store(const tl_pnm_header *header, int64_t sample, uint8_t *row, size_t index) {
    const uint32_t largest = (uint32_t)header->largest;
    if (sample > largest)
        return TL_FAIL(TL_ERROR_DATA, "the PNM file is damaged: a sample is over its largest, %u",
                       largest);
    const uint32_t value = (uint32_t)sample ^ header->is_bits;
    if (largest > UINT8_MAX)
        tl_store_le16(row + 2 * index, tl_rescale(value, largest, UINT16_MAX));
    else
        row[index] = (uint8_t)tl_rescale(value, largest, UINT8_MAX);
    return TL_OK;
}

static tl_status read_plain_row(tl_input *input, const tl_pnm_header *header, uint8_t *row) {
    for (size_t index = 0; index < row_samples(header); index++) {
        int64_t sample;
        TL_TRY(tl_pnm_read_plain(input, header, &sample));
        TL_TRY(store(header, sample, row, index));
    }
    return TL_OK;
}

static tl_status read_binary_row(tl_input *input, const tl_pnm_header *header, size_t size,
                                 uint8_t *row) {
    const size_t count = row_samples(header);
    if (header->is_bits) {
        const uint8_t *bits;
        TL_TRY(tl_input_take(input, size, &bits));
        for (size_t x = 0; x < count; x++)
            row[x] = tl_packed_sample(bits, x, 1) ? 0 : UINT8_MAX;
        return TL_OK;
    }
    TL_TRY(tl_input_read(input, row, size));
    if (header->is_big_endian)
        tl_swap_samples(row, count, size / count);
    if (header->is_float || header->largest == UINT8_MAX || header->largest == UINT16_MAX)
        return TL_OK;
    for (size_t index = 0; index < count; index++)
        TL_TRY(
            store(header, size > count ? tl_load_le16(row + 2 * index) : row[index], row, index));
    return TL_OK;
}

static tl_status read_pnm(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    const pnm_reader *reader = decoder->state;
    const tl_pnm_header *header = &reader->header;
    const size_t size = stored_row_bytes(decoder, header);
    if (header->is_float) {
        const size_t below = (size_t)(header->height - decoder->row - count);
        TL_TRY(tl_input_seek(&decoder->input, reader->data_start + below * size));
        rows += (count - 1) * stride;
        stride = -stride;
    }
    for (int64_t y = 0; y < count; y++)
        TL_TRY(header->is_plain
                   ? read_plain_row(&decoder->input, header, rows + y * stride)
                   : read_binary_row(&decoder->input, header, size, rows + y * stride));
    if (decoder->row + count < header->height ||
        decoder->page_index + 1 < tl_decoder_page_count(decoder))
        return TL_OK;
    if (header->is_float)
        TL_TRY(tl_input_seek(&decoder->input, reader->data_start + (size_t)header->height * size));
    return tl_decoder_note_end(decoder);
}

static void close_pnm(tl_decoder *decoder) {
    const pnm_reader *reader = decoder->state;
    tl_free(reader->starts.data);
    tl_free(reader->comments.data);
}

const tl_read_driver tl_pnm_reader = {.state_size = sizeof(pnm_reader),
                                      .open = open_pnm,
                                      .select = select_pnm,
                                      .read = read_pnm,
                                      .close = close_pnm};
