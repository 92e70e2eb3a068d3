/* A still PNG's pixels, through libpng. A function that calls it starts with a setjmp. */
#include "base/numbers.h"
#include "codec/png/chunks.h"

#include <png.h>

enum { BEST_DEFLATE_RATIO = 1032 };

typedef struct png_reader {
    png_structp png;
    png_infop info;
    tl_status status; /* why libpng was left */
    int passes;
    int64_t whole_rows;
    uint8_t *whole; /* an interlaced image */
} png_reader;

/* For callbacks: leaves libpng if `status` is a failure. */
static void check(png_structp png, tl_status status) {
    if (status != TL_OK) {
        ((png_reader *)((tl_decoder *)png_get_error_ptr(png))->state)->status = status;
        png_longjmp(png, 1);
    }
}

static void on_error(png_structp png, const char *message) {
    check(png, strstr(message, "memory")
                   ? TL_FAIL(TL_ERROR_MEMORY, "out of memory")
                   : TL_FAIL(TL_ERROR_DATA, "the PNG is damaged: %s", message));
}

/* libpng only warns of the first three, though they lose the pixels. */
static void on_warning(png_structp png, const char *message) {
    if (strstr(message, "IDAT: incorrect data check") || strstr(message, "ADLER32") ||
        strstr(message, "memory"))
        on_error(png, message);
    if (strstr(message, "Too much image data") || strstr(message, "Extra compressed data"))
        tl_decoder_flaw(png_get_error_ptr(png), TL_SPARE_BYTES);
}

static void on_read(png_structp png, png_bytep bytes, size_t size) {
    check(png, tl_input_read(png_get_io_ptr(png), bytes, size));
}

/* libpng calls this for a whole row, before it looks for the end of the stream. */
static void count_row(png_structp png, png_row_infop layout, png_bytep row) {
    (void)layout, (void)row;
    const tl_decoder *decoder = png_get_error_ptr(png);
    ((png_reader *)decoder->state)->whole_rows++;
}

static void take_palette(const png_reader *reader, tl_palette *palette) {
    png_colorp colours;
    png_bytep alphas = NULL;
    int count = 0, alpha_count = 0;
    png_get_PLTE(reader->png, reader->info, &colours, &count);
    png_get_tRNS(reader->png, reader->info, &alphas, &alpha_count, NULL);
    palette->bits = png_get_bit_depth(reader->png, reader->info);
    for (int index = 0; index < count; index++) {
        palette->clearness[index] = alphas && index < alpha_count ? UINT8_MAX - alphas[index] : 0;
        tl_palette_append(palette, colours[index].red, colours[index].green, colours[index].blue);
    }
}

static tl_status read_header(tl_decoder *decoder) {
    png_reader *reader = decoder->state;
    png_structp png = reader->png;
    png_set_read_fn(png, &decoder->input, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* The survey has seen to all optional chunks but tRNS. */
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_QUIET_USE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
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
    TL_TRY(tl_decoder_check_size(decoder, shape->width, shape->height, 1));
    if (type == PNG_COLOR_TYPE_PALETTE)
        take_palette(reader, &decoder->palette);
    const bool is_interlaced = png_get_interlace_type(png, reader->info) != PNG_INTERLACE_NONE;
    decoder->memory =
        tl_page_row_bytes(&decoder->page) * (size_t)(2 + (is_interlaced ? shape->height : 0));
    return tl_input_expect(&decoder->input, png_get_rowbytes(png, reader->info) *
                                                (size_t)shape->height / BEST_DEFLATE_RATIO);
}

static tl_status look_for_animation(tl_input *input, uint64_t start, bool *is_animated) {
    tl_png_chunk chunk;
    uint64_t place = start + TL_PNG_SIGNATURE_BYTES;
    do {
        TL_TRY(tl_png_find_chunk(input, place, &chunk));
        place = tl_png_end_of(&chunk);
    } while (*chunk.name && !tl_png_is(&chunk, "acTL") && !tl_png_is(&chunk, "IDAT"));
    *is_animated = tl_png_is(&chunk, "acTL");
    return TL_OK;
}

static tl_status open_png(tl_decoder *decoder) {
    png_reader *reader = decoder->state;
    const uint64_t start = tl_input_position(&decoder->input);
    bool is_animated;
    TL_TRY(tl_input_make_seekable(&decoder->input));
    TL_TRY(look_for_animation(&decoder->input, start, &is_animated));
    if (is_animated && start == 0)
        return tl_decoder_hand_over(decoder, &tl_png_animation_reader);
    TL_TRY(tl_png_survey(decoder, start, NULL));
    TL_TRY(tl_input_seek(&decoder->input, start));
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoder, on_error, on_warning);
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
    (decoder->gives_indices ? png_set_packing : png_set_expand)(reader->png);
    png_set_swap(reader->png);
    png_set_read_user_transform_fn(reader->png, count_row);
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
    return TL_OK;
}

static tl_status read_png(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    png_reader *reader = decoder->state;
    if (!setjmp(png_jmpbuf(reader->png)))
        return read_rows(decoder, rows, stride, count);
    if (reader->passes > 1 || reader->whole_rows < decoder->page.shape.height ||
        !strstr(tl_error_message(), "Not enough image data"))
        return reader->status;
    tl_decoder_flaw(decoder, "the checksum of its pixels is missing");
    return TL_OK;
}

static void close_png(tl_decoder *decoder) {
    png_reader *reader = decoder->state;
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
    tl_free(reader->whole);
}

const tl_read_driver tl_png_reader = {
    .state_size = sizeof(png_reader), .open = open_png, .read = read_png, .close = close_png};
