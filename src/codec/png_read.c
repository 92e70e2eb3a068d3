/* PNG through libpng. */
#include "base/numbers.h"
#include "codec/png_chunks.h"
#include "codec/png_errors.h"

#include <string.h>

enum { BEST_DEFLATE_RATIO = 1032 };

typedef struct png_reader {
    png_structp png;
    png_infop info;
    tl_status status; /* why libpng was left */
    int passes;
    uint8_t *whole; /* an interlaced image */
} png_reader;

static void on_error(png_structp png, const char *message) {
    tl_png_check(png, strstr(message, "memory")
                          ? TL_FAIL(TL_ERROR_MEMORY, "out of memory")
                          : TL_FAIL(TL_ERROR_DATA, "the PNG is damaged: %s", message));
}

/* libpng only warns of these, though they lose the colours or the pixels. */
static void on_warning(png_structp png, const char *message) {
    if (strstr(message, "exceeds application limits"))
        tl_png_check(png,
                     TL_FAIL(TL_ERROR_LIMIT, "the PNG's profile inflates to more than %d bytes",
                             TL_MAX_METADATA_BYTES));
    if (strstr(message, "IDAT: incorrect data check") || strstr(message, "ADLER32") ||
        strstr(message, "memory"))
        on_error(png, message);
}

static void on_read(png_structp png, png_bytep bytes, size_t size) {
    tl_png_check(png, tl_input_read(png_get_io_ptr(png), bytes, size));
}

static void take_metadata(const png_reader *reader, tl_metadata *metadata) {
    png_bytep bytes;
    png_uint_32 size, across, down;
    char *name;
    int kind;
    if (png_get_iCCP(reader->png, reader->info, &name, &kind, &bytes, &size))
        metadata->profile = (tl_bytes){bytes, size};
    if (png_get_eXIf_1(reader->png, reader->info, &size, &bytes))
        metadata->exif = (tl_bytes){bytes, size};
    if (png_get_pHYs(reader->png, reader->info, &across, &down, &kind) &&
        kind == PNG_RESOLUTION_METER) {
        metadata->dpi_x = tl_dpi_of_metric(across);
        metadata->dpi_y = tl_dpi_of_metric(down);
    }
}

static tl_status read_header(tl_decoder *decoder) {
    static const png_byte KEPT_CHUNKS[] = "iCCP\0eXIf\0pHYs";
    png_reader *reader = decoder->state;
    png_structp png = reader->png;
    png_set_read_fn(png, &decoder->input, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, TL_MAX_METADATA_BYTES);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    /* All other optional chunks but tRNS are skipped, so text is never inflated. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, KEPT_CHUNKS,
                                sizeof KEPT_CHUNKS / 5);
    png_read_info(png, reader->info);

    const int type = png_get_color_type(png, reader->info);
    const int depth = png_get_bit_depth(png, reader->info);
    const bool has_alpha =
        type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, reader->info, PNG_INFO_tRNS);
    const int channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha;
    tl_shape *shape = &decoder->page.shape;
    *shape = (tl_shape){
        .width = png_get_image_width(png, reader->info),
        .height = png_get_image_height(png, reader->info),
        .format = tl_file_pixel_format(channels, depth == 16 ? TL_TYPE_UNORM16 : TL_TYPE_UNORM8),
        .bilevel = channels == 1 && depth == 1};
    TL_TRY(tl_decoder_count_page(decoder, shape->width, shape->height));
    take_metadata(reader, &decoder->page.metadata);
    const bool is_interlaced = png_get_interlace_type(png, reader->info) != PNG_INTERLACE_NONE;
    decoder->memory =
        tl_page_row_bytes(&decoder->page) * (size_t)(2 + (is_interlaced ? shape->height : 0));
    return tl_input_expect(&decoder->input, png_get_rowbytes(png, reader->info) *
                                                (size_t)shape->height / BEST_DEFLATE_RATIO);
}

static tl_status open_png(tl_decoder *decoder) {
    png_reader *reader = decoder->state;
    bool is_animated;
    TL_TRY(tl_png_is_animated(&decoder->input, &is_animated));
    if (is_animated && !decoder->options.ignores_animation)
        return tl_decoder_hand_over(decoder, &tl_png_animation_reader);
    reader->png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader->status, on_error, on_warning);
    reader->info = reader->png ? png_create_info_struct(reader->png) : NULL;
    if (!reader->info)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    if (setjmp(png_jmpbuf(reader->png)))
        return reader->status;
    return read_header(decoder);
}

static tl_status start_rows(tl_decoder *decoder) {
    png_reader *reader = decoder->state;
    const size_t row_bytes = tl_page_row_bytes(&decoder->page);
    const size_t height = (size_t)decoder->page.shape.height;
    png_set_expand(reader->png);
    png_set_swap(reader->png);
    reader->passes = png_set_interlace_handling(reader->png);
    png_read_update_info(reader->png, reader->info);
    if (png_get_rowbytes(reader->png, reader->info) != row_bytes)
        return TL_FAIL(TL_ERROR_DATA, "the PNG is damaged: its chunks contradict each other");
    if (reader->passes == 1)
        return TL_OK;
    reader->whole = tl_allocate_aligned(height, row_bytes);
    if (!reader->whole)
        return TL_ERROR_MEMORY;
    for (int pass = 0; pass < reader->passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(reader->png, reader->whole + y * row_bytes, NULL);
    return TL_OK;
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    png_reader *reader = decoder->state;
    const size_t row_bytes = tl_page_row_bytes(&decoder->page);
    if (decoder->row == 0)
        TL_TRY(start_rows(decoder));
    for (int64_t y = 0; y < count; y++) {
        if (reader->whole)
            memcpy(rows + y * stride, reader->whole + (size_t)(decoder->row + y) * row_bytes,
                   row_bytes);
        else
            png_read_row(reader->png, rows + y * stride, NULL);
    }
    if (decoder->row + count == decoder->page.shape.height)
        png_read_end(reader->png, NULL);
    return TL_OK;
}

static tl_status read_png(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    png_reader *reader = decoder->state;
    if (setjmp(png_jmpbuf(reader->png)))
        return reader->status;
    return read_rows(decoder, rows, stride, count);
}

static void close_png(tl_decoder *decoder) {
    png_reader *reader = decoder->state;
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
    tl_free(reader->whole);
}

const tl_read_driver tl_png_reader = {
    .state_size = sizeof(png_reader), .open = open_png, .read = read_png, .close = close_png};
