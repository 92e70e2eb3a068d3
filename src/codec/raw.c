/* Bare pixels, whose shape the user gives. */
#include "base/numbers.h"
#include "codec/array_write.h"

#include <inttypes.h>

static size_t stored_stride(const tl_decoder *decoder) {
    const int64_t stride = decoder->options.raw_stride;
    return stride ? (size_t)stride : tl_page_row_bytes(&decoder->page);
}

/* The last row's padding may be missing. A size that is off says that the shape is wrong. */
static tl_status check_length(const tl_decoder *decoder, uint64_t length) {
    const size_t stride = stored_stride(decoder);
    const size_t padded = tl_size_product(stride, (size_t)tl_page_rows(&decoder->page));
    const size_t least = padded - (stride - tl_page_row_bytes(&decoder->page));
    if (length >= least && length <= padded)
        return TL_OK;
    return TL_FAIL(TL_ERROR_DATA, "it has %s than the %zu bytes of %s: check --raw",
                   length < least ? "fewer" : "more", padded,
                   tl_shape_text(&decoder->page.shape).text);
}

static tl_status open_raw(tl_decoder *decoder) {
    if (decoder->options.yuv.layout.planes)
        return tl_decoder_hand_over(decoder, &tl_video_reader);
    tl_shape *shape = &decoder->page.shape;
    *shape = decoder->options.raw;
    shape->slices = tl_max(shape->slices, 1);
    TL_TRY(tl_check_size(shape->width, shape->height, shape->slices, decoder->options.max_pixels));
    const size_t row_bytes = tl_page_row_bytes(&decoder->page);
    if (decoder->options.raw_stride < 0 || stored_stride(decoder) < row_bytes)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a stride of %" PRId64 " is less than a row's %zu bytes",
                       decoder->options.raw_stride, row_bytes);
    const uint64_t length = decoder->input.size;
    return length == TL_UNKNOWN_SIZE ? TL_OK : check_length(decoder, length);
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    for (int64_t y = 0; y < count; y++) {
        TL_TRY(tl_input_seek(&decoder->input,
                             tl_size_product((size_t)(decoder->row + y), stored_stride(decoder))));
        TL_TRY(
            tl_input_read(&decoder->input, rows + y * stride, tl_page_row_bytes(&decoder->page)));
    }
    return TL_OK;
}

static tl_status read_raw(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    const tl_status status = read_rows(decoder, rows, stride, count);
    if (status != TL_OK)
        return status == TL_ERROR_DATA ? check_length(decoder, 0) : status;
    if (decoder->row + count < tl_page_rows(&decoder->page))
        return TL_OK;
    tl_bytes rest;
    TL_TRY(tl_input_peek(&decoder->input,
                         stored_stride(decoder) - tl_page_row_bytes(&decoder->page) + 1, &rest));
    return check_length(decoder, tl_input_position(&decoder->input) + rest.size);
}

tl_status tl_write_bare_rows(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                             int64_t count) {
    const size_t row_bytes = tl_page_row_bytes(&encoder->page);
    if (stride == (int64_t)row_bytes)
        return tl_output_write(&encoder->output, rows, row_bytes * (size_t)count);
    for (int64_t y = 0; y < count; y++)
        TL_TRY(tl_output_write(&encoder->output, rows + y * stride, row_bytes));
    return TL_OK;
}

const tl_read_driver tl_raw_reader = {.open = open_raw, .read = read_raw};

const tl_write_driver tl_raw_writer = {.orders = UINT32_MAX,
                                       .types = UINT32_MAX,
                                       .traits = TL_HOLDS_SLICES | TL_HOLDS_BANDS |
                                                 TL_HOLDS_PREMULTIPLIED,
                                       .bytes_a_pixel = tl_array_bytes_a_pixel,
                                       .state_size = sizeof(tl_array_writer),
                                       .begin = tl_array_begin,
                                       .write = tl_array_write,
                                       .close = tl_array_close};
