/* Rows are filtered and deflated here, which is several times faster than libpng. */
#include "codec/bytes.h"
#include "codec/frames.h"
#include "codec/png/chunks.h"
#include "codec/png/deflate.h"
#include "codec/png/filter.h"

typedef struct png_writer {
    tl_deflater *deflater;
    unsigned depth;
    size_t row_bytes; /* as stored */
    uint8_t *rows;
    uint8_t *row, *above; /* as stored, after their margins */
    uint8_t *filtered;    /* the filter's number, then the residuals */

    tl_shape canvas; /* this and what follows are for animations */
    uint32_t sequence;
} png_writer;

static tl_status write_chunk(tl_encoder *encoder, const char *name, const void *data, size_t size) {
    return tl_png_write_chunk(&encoder->output, name, (tl_bytes){data, size}, (tl_bytes){0});
}

static tl_status take_deflated(void *user, tl_bytes bytes) {
    tl_encoder *encoder = user;
    png_writer *writer = encoder->state;
    if (encoder->page_index == 0)
        return write_chunk(encoder, "IDAT", bytes.data, bytes.size);
    uint8_t number[TL_PNG_SEQUENCE_BYTES];
    tl_store_be32(number, writer->sequence++);
    return tl_png_write_chunk(&encoder->output, "fdAT", (tl_bytes){number, sizeof number}, bytes);
}

/* Each frame replaces the whole canvas. */
static tl_status write_frame_header(tl_encoder *encoder) {
    png_writer *writer = encoder->state;
    uint8_t animation[8], frame[TL_PNG_FRAME_BYTES] = {0};
    tl_store_be32(animation, (uint32_t)encoder->options.pages);
    tl_store_be32(animation + 4, (uint32_t)encoder->page.metadata.plays);
    if (encoder->page_index == 0)
        TL_TRY(write_chunk(encoder, "acTL", animation, sizeof animation));
    const int delay = tl_frame_delay_ms(encoder), unit_ms = delay > UINT16_MAX ? 1000 : 1;
    tl_store_be32(frame, writer->sequence++);
    tl_store_be32(frame + TL_PNG_FRAME_WIDTH, (uint32_t)writer->canvas.width);
    tl_store_be32(frame + TL_PNG_FRAME_HEIGHT, (uint32_t)writer->canvas.height);
    tl_store_be16(frame + TL_PNG_FRAME_DELAY, (uint32_t)tl_min(delay / unit_ms, UINT16_MAX));
    tl_store_be16(frame + TL_PNG_FRAME_DELAY_UNIT, (uint32_t)(1000 / unit_ms));
    return write_chunk(encoder, "fcTL", frame, sizeof frame);
}

static void append_palette(tl_text *chunks, const tl_palette *palette) {
    uint8_t colours[TL_PALETTE_COLOURS][3] = {0}, alphas[TL_PALETTE_COLOURS];
    size_t alpha_count = 0;
    for (int index = 0; index < palette->count; index++) {
        for (int channel = 0; channel < 3; channel++)
            colours[index][channel] = tl_palette_byte(palette, index, channel);
        alphas[index] = UINT8_MAX - palette->clearness[index];
        alpha_count = palette->clearness[index] ? (size_t)index + 1 : alpha_count;
    }
    tl_png_append_chunk(chunks, "PLTE", colours, (size_t)palette->count * sizeof *colours);
    if (alpha_count)
        tl_png_append_chunk(chunks, "tRNS", alphas, alpha_count);
}

static tl_status write_header(tl_encoder *encoder, unsigned depth) {
    enum { GRAY = 0, RGB = 2, PALETTE = 3, GRAY_ALPHA = 4, RGBA = 6 };
    static const uint8_t TYPES[] = {GRAY, GRAY_ALPHA, RGB, RGBA};
    const tl_page *page = &encoder->page;
    uint8_t header[TL_PNG_HEADER_BYTES] = {
        [8] = (uint8_t)depth,
        [9] = page->palette ? PALETTE : TYPES[tl_format_channels(page->shape.format) - 1]};
    tl_store_be32(header, (uint32_t)page->shape.width);
    tl_store_be32(header + 4, (uint32_t)page->shape.height);
    tl_text start = {0};
    tl_text_append(&start, TL_PNG_SIGNATURE, TL_PNG_SIGNATURE_BYTES);
    tl_png_append_chunk(&start, "IHDR", header, sizeof header);
    tl_status status = tl_png_make_metadata(&page->metadata, &start);
    if (page->palette)
        append_palette(&start, page->palette);
    if (status == TL_OK && (status = tl_text_status(&start)) == TL_OK)
        status = tl_output_write(&encoder->output, start.data, start.length);
    tl_free(start.data);
    return status;
}

static tl_status start_file(tl_encoder *encoder) {
    png_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const tl_pixel pixel = tl_format_pixel(shape->format);
    const bool are_all_bilevel = shape->bilevel && pixel.channels == 1 &&
                                 (encoder->options.pages == 1 ||
                                  (encoder->options.is_animation && encoder->page.is_one_bit));
    writer->depth = encoder->page.palette ? (unsigned)encoder->page.palette->bits
                    : are_all_bilevel     ? 1
                                          : 8 * pixel.sample;
    writer->row_bytes = (size_t)tl_divide_up(shape->width * pixel.channels * writer->depth, 8);
    const size_t padded = TL_PNG_MARGIN + tl_page_row_bytes(&encoder->page);
    if (!(writer->rows = tl_allocate(3, padded)))
        return TL_ERROR_MEMORY;
    writer->row = writer->rows + TL_PNG_MARGIN;
    writer->above = writer->row + padded;
    writer->filtered = writer->rows + 2 * padded;
    return write_header(encoder, writer->depth);
}

static tl_status begin_png(tl_encoder *encoder) {
    png_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    TL_TRY(tl_check_frame_size(encoder, &writer->canvas));
    if (shape->format != writer->canvas.format)
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "an animated PNG's frames have one pixel format: add --convert rgba:unorm8");
    if (encoder->page_index == 0)
        TL_TRY(start_file(encoder));
    if (encoder->options.pages > 1)
        TL_TRY(write_frame_header(encoder));
    if (encoder->page_index > 0)
        memset(writer->above, 0, writer->row_bytes);
    tl_deflater_free(writer->deflater);
    return tl_deflater_create((writer->row_bytes + 1) * (uint64_t)shape->height,
                              encoder->options.pool, take_deflated, encoder, &writer->deflater);
}

static void store_row(const png_writer *writer, const tl_page *page, const uint8_t *row) {
    const tl_shape *shape = &page->shape;
    const size_t width = (size_t)shape->width;
    if (page->palette) {
        tl_pack_samples(row, width, writer->depth, writer->row);
        return;
    }
    if (writer->depth > 1) {
        memcpy(writer->row, row, writer->row_bytes);
        if (writer->depth == 16)
            tl_swap_samples(writer->row, writer->row_bytes / 2, 2);
        return;
    }
    if (TL_FORMAT_TYPE(shape->format) == TL_TYPE_UNORM16) {
        for (size_t x = 0; x < width; x++)
            writer->filtered[x] = row[2 * x + 1];
        row = writer->filtered;
    }
    tl_pack_bits(row, width, false, writer->row);
}

static tl_status write_png(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                           int64_t count) {
    png_writer *writer = encoder->state;
    const size_t size = writer->row_bytes, step = tl_format_bytes(encoder->page.shape.format);
    for (int64_t y = 0; y < count; y++) {
        uint8_t *row = writer->row;
        store_row(writer, &encoder->page, rows + y * stride);
        const tl_png_filter filter = writer->depth == 1 || encoder->page.palette
                                         ? TL_PNG_NONE
                                         : tl_png_choose_filter(row, writer->above, size, step);
        writer->filtered[0] = (uint8_t)filter;
        tl_png_apply_filter(filter, row, writer->above, size, step, writer->filtered + 1);
        TL_TRY(tl_deflater_write(writer->deflater, writer->filtered, size + 1));
        writer->row = writer->above;
        writer->above = row;
    }
    return TL_OK;
}

static tl_status finish_png(tl_encoder *encoder) {
    return write_chunk(encoder, "IEND", NULL, 0);
}

static void close_png(tl_encoder *encoder) {
    png_writer *writer = encoder->state;
    tl_deflater_free(writer->deflater);
    tl_free(writer->rows);
}

#define TRAITS                                                                                     \
    (TL_HOLDS_ANIMATION | TL_HOLDS_PALETTE | TL_HOLDS_PALETTE_ALPHA | TL_HOLDS_PROFILE |           \
     TL_HOLDS_RESOLUTION | TL_HOLDS_EXIF | TL_HOLDS_XMP | TL_HOLDS_COMMENT)
#define WRITER(its_traits)                                                                         \
    {                                                                                              \
        .orders = TL_FILE_ORDERS, .types = TL_BIT(TL_TYPE_UNORM8) | TL_BIT(TL_TYPE_UNORM16),       \
        .traits = (its_traits), .state_size = sizeof(png_writer), .begin = begin_png,              \
        .write = write_png, .finish = finish_png, .close = close_png                               \
    }

/* Many programs show only the first frame, so a document's pages go there only by that name. */
const tl_write_driver tl_png_writer = WRITER(TRAITS);
const tl_write_driver tl_apng_writer = WRITER(TRAITS | TL_HOLDS_PAGES);
