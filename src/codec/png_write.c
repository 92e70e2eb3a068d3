/* libpng writes the chunks. Rows are filtered and deflated here, which is several times faster. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/frames.h"
#include "codec/png_chunks.h"
#include "codec/png_deflate.h"
#include "codec/png_errors.h"
#include "codec/png_filter.h"

#include <string.h>

typedef struct png_writer {
    png_structp png;
    png_infop info;
    tl_status status; /* why libpng was left */
    tl_deflater *deflater;
    int depth;
    size_t row_bytes;     /* as stored */
    uint8_t *row, *above; /* as stored, after their margins */
    uint8_t *filtered;    /* the filter's number, then the residuals */

    tl_shape canvas; /* this and what follows are for animations */
    uint32_t sequence;
    tl_text numbered;
} png_writer;

static void on_error(png_structp png, const char *message) {
    tl_png_check(png, strstr(message, "memory")
                          ? TL_FAIL(TL_ERROR_MEMORY, "out of memory")
                          : TL_FAIL(TL_ERROR_IO, "libpng failed: %s", message));
}

static void on_warning(png_structp png, const char *message) {
    if (strstr(message, "memory")) /* it would go on without the profile */
        on_error(png, message);
}

static void on_write(png_structp png, png_bytep bytes, size_t size) {
    tl_png_check(png, tl_output_write(png_get_io_ptr(png), bytes, size));
}

static void on_flush(png_structp png) {
    (void)png;
}

static tl_status write_chunk(png_writer *writer, const char *name, tl_bytes bytes) {
    if (setjmp(png_jmpbuf(writer->png)))
        return writer->status;
    png_write_chunk(writer->png, (png_const_bytep)name, bytes.data, bytes.size);
    return TL_OK;
}

static tl_status take_deflated(void *user, tl_bytes bytes) {
    const tl_encoder *encoder = user;
    png_writer *writer = encoder->state;
    if (encoder->page_index == 0)
        return write_chunk(writer, "IDAT", bytes);
    uint8_t number[TL_PNG_SEQUENCE_BYTES];
    tl_store_be32(number, writer->sequence++);
    writer->numbered.length = 0;
    tl_text_append(&writer->numbered, number, sizeof number);
    tl_text_append(&writer->numbered, bytes.data, bytes.size);
    TL_TRY(tl_text_status(&writer->numbered));
    return write_chunk(writer, "fdAT",
                       (tl_bytes){(uint8_t *)writer->numbered.data, writer->numbered.length});
}

/* Each frame replaces the whole canvas. */
static tl_status write_frame_header(const tl_encoder *encoder) {
    png_writer *writer = encoder->state;
    uint8_t animation[8], frame[TL_PNG_FRAME_BYTES] = {0};
    tl_store_be32(animation, (uint32_t)encoder->options.pages);
    tl_store_be32(animation + 4, (uint32_t)encoder->page.metadata.plays);
    if (encoder->page_index == 0)
        TL_TRY(write_chunk(writer, "acTL", (tl_bytes){animation, sizeof animation}));
    const int delay = tl_frame_delay_ms(encoder), unit_ms = delay > UINT16_MAX ? 1000 : 1;
    tl_store_be32(frame, writer->sequence++);
    tl_store_be32(frame + TL_PNG_FRAME_WIDTH, (uint32_t)writer->canvas.width);
    tl_store_be32(frame + TL_PNG_FRAME_HEIGHT, (uint32_t)writer->canvas.height);
    tl_store_be16(frame + TL_PNG_FRAME_DELAY, (uint32_t)tl_min(delay / unit_ms, UINT16_MAX));
    tl_store_be16(frame + TL_PNG_FRAME_DELAY_UNIT, (uint32_t)(1000 / unit_ms));
    return write_chunk(writer, "fcTL", (tl_bytes){frame, sizeof frame});
}

static tl_status write_header(tl_encoder *encoder) {
    static const int TYPES[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    png_writer *writer = encoder->state;
    png_structp png = writer->png;
    const tl_shape *shape = &encoder->page.shape;
    const tl_metadata *metadata = &encoder->page.metadata;
    if (setjmp(png_jmpbuf(png)))
        return writer->status;
    png_set_write_fn(png, &encoder->output, on_write, on_flush);
    png_set_user_limits(png, TL_MAX_SIDE, TL_MAX_SIDE);
    png_set_benign_errors(png, 1); /* a profile that libpng finds broken is left out */
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_IHDR(png, writer->info, (png_uint_32)shape->width, (png_uint_32)shape->height,
                 writer->depth, TYPES[tl_format_channels(shape->format) - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    const tl_bytes profile = metadata->profile;
    if (profile.size >= 4 && tl_load_be32(profile.data) <= profile.size) /* less any padding */
        png_set_iCCP(png, writer->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile.data,
                     tl_load_be32(profile.data));
    if (metadata->dpi_x > 0)
        png_set_pHYs(png, writer->info, tl_metric_of_dpi(metadata->dpi_x),
                     tl_metric_of_dpi(metadata->dpi_y), PNG_RESOLUTION_METER);
    png_write_info(png, writer->info);
    return metadata->exif.size ? write_chunk(writer, "eXIf", metadata->exif) : TL_OK;
}

static tl_status start_file(tl_encoder *encoder) {
    png_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const tl_pixel pixel = tl_format_pixel(shape->format);
    const bool is_bilevel = shape->bilevel && pixel.channels == 1 && encoder->options.pages == 1;
    writer->depth = is_bilevel ? 1 : 8 * (int)pixel.sample;
    writer->row_bytes = (size_t)tl_divide_up(shape->width * pixel.channels * writer->depth, 8);
    const size_t padded = TL_PNG_MARGIN + tl_page_row_bytes(&encoder->page);
    uint8_t *rows = tl_arena_allocate(&encoder->arena, 3, padded);
    writer->png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, &writer->status, on_error, on_warning);
    writer->info = writer->png ? png_create_info_struct(writer->png) : NULL;
    if (!rows || !writer->info)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    writer->row = rows + TL_PNG_MARGIN;
    writer->above = writer->row + padded;
    writer->filtered = rows + 2 * padded;
    return write_header(encoder);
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
    memset(writer->above, 0, writer->row_bytes);
    tl_deflater_free(writer->deflater);
    return tl_deflater_create((writer->row_bytes + 1) * (uint64_t)shape->height,
                              encoder->options.pool, take_deflated, encoder, &writer->deflater);
}

static void store_row(const png_writer *writer, const tl_shape *shape, const uint8_t *row) {
    const size_t width = (size_t)shape->width;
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
        store_row(writer, &encoder->page.shape, rows + y * stride);
        const tl_png_filter filter =
            writer->depth == 1 ? TL_PNG_NONE : tl_png_choose_filter(row, writer->above, size, step);
        writer->filtered[0] = (uint8_t)filter;
        tl_png_apply_filter(filter, row, writer->above, size, step, writer->filtered + 1);
        TL_TRY(tl_deflater_write(writer->deflater, writer->filtered, size + 1));
        writer->row = writer->above;
        writer->above = row;
    }
    return TL_OK;
}

static tl_status finish_png(tl_encoder *encoder) {
    return write_chunk(encoder->state, "IEND", (tl_bytes){0});
}

static void close_png(tl_encoder *encoder) {
    png_writer *writer = encoder->state;
    png_destroy_write_struct(&writer->png, &writer->info);
    tl_deflater_free(writer->deflater);
    tl_free(writer->numbered.data);
}

#define WRITER(is_animated)                                                                        \
    {                                                                                              \
        .orders = TL_FILE_ORDERS, .types = TL_BIT(TL_TYPE_UNORM8) | TL_BIT(TL_TYPE_UNORM16),       \
        .holds_pages = (is_animated), .state_size = sizeof(png_writer), .begin = begin_png,        \
        .write = write_png, .finish = finish_png, .close = close_png                               \
    }

/* Most programs show only a PNG's first frame, so pages go there only if the name asks for it. */
const tl_write_driver tl_png_writer = WRITER(false);
const tl_write_driver tl_apng_writer = WRITER(true);
