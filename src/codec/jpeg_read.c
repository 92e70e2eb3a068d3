/* JPEG through libjpeg-turbo, with the settings that give Pillow's pixels. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/driver.h"
#include "codec/jpeg_errors.h"

#include <string.h>

enum { MAX_SCANS = 256, MAX_SHRINK = 8, MAX_PROFILE_PARTS = 255, ROWS_A_CALL = 16 };
enum { START_OF_SCAN = 0xDA, FIRST_RESTART = 0xD0 };

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_source_mgr source;
    tl_jpeg_errors errors;
    size_t lent; /* bytes of the input's window that libjpeg was shown */
    bool has_header;
    tl_bytes profile_parts[MAX_PROFILE_PARTS];
    int profile_part_count;
    uint8_t *cmyk_row;
} jpeg_reader;

/* ---- libjpeg reads from the input's own window -------------------------------------------- */

/* Takes back what libjpeg has not read, so that the input can be used directly. */
static tl_input *reclaim_input(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    tl_input_consume(&decoder->input, reader->lent - reader->source.bytes_in_buffer);
    reader->lent = reader->source.bytes_in_buffer = 0;
    return &decoder->input;
}

static boolean fill_source(j_decompress_ptr jpeg) {
    tl_decoder *decoder = jpeg->client_data;
    jpeg_reader *reader = decoder->state;
    tl_bytes bytes;
    reader->source.bytes_in_buffer = 0; /* libjpeg may have counted down a copy */
    tl_jpeg_check(&reader->errors, tl_input_peek(reclaim_input(decoder), 1, &bytes));
    tl_jpeg_check(&reader->errors, bytes.size ? TL_OK : tl_fail_cut_off());
    reader->source.next_input_byte = bytes.data;
    reader->source.bytes_in_buffer = reader->lent = bytes.size;
    return TRUE;
}

static void skip_source(j_decompress_ptr jpeg, long size) {
    tl_decoder *decoder = jpeg->client_data;
    jpeg_reader *reader = decoder->state;
    tl_input *input = reclaim_input(decoder);
    tl_jpeg_check(&reader->errors,
                  tl_input_seek(input, tl_input_position(input) + (uint64_t)tl_max(size, 0)));
}

static void leave_source(j_decompress_ptr jpeg) {
    (void)jpeg;
}

/* Cameras leave a few stray bytes after a scan, or pad it with one value. Anything more is the rest
 * of a scan whose decoding went astray. */
static bool is_lost_data(j_common_ptr jpeg, size_t skipped) {
    enum { MOST_STRAY_BYTES = 64, TESTED_BYTES = 16 };
    const jpeg_reader *reader = ((tl_decoder *)jpeg->client_data)->state;
    const size_t behind = reader->lent - reader->source.bytes_in_buffer;
    if (!reader->has_header || skipped <= MOST_STRAY_BYTES || behind < TESTED_BYTES)
        return false;
    const uint8_t *last = reader->source.next_input_byte - TESTED_BYTES;
    return memcmp(last, last + 1, TESTED_BYTES - 1) != 0;
}

/* ---- Metadata ----------------------------------------------------------------------------- */

static tl_status keep_first(tl_decoder *decoder, tl_bytes *kept, const uint8_t *data, size_t size) {
    if (kept->data)
        return TL_OK;
    *kept = (tl_bytes){tl_arena_duplicate(&decoder->arena, data, size), size};
    return kept->data ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status read_segment(tl_decoder *decoder, int marker) {
    static const char EXIF[] = "Exif", PROFILE[] = "ICC_PROFILE";
    jpeg_reader *reader = decoder->state;
    tl_input *input = reclaim_input(decoder);
    const uint8_t *data;
    TL_TRY(tl_input_take(input, 2, &data));
    const size_t size = (size_t)tl_max(tl_load_be16(data), 2) - 2;
    TL_TRY(tl_input_take(input, size, &data));
    if (reader->has_header)
        return TL_OK;
    if (marker == JPEG_APP0 + 1 && size > sizeof EXIF + 1 && memcmp(data, EXIF, sizeof EXIF) == 0)
        return keep_first(decoder, &decoder->page.metadata.exif, data + sizeof EXIF + 1,
                          size - sizeof EXIF - 1);
    const size_t start = sizeof PROFILE + 2; /* the part's number, from 1, and the count */
    if (marker == JPEG_APP0 + 2 && size >= start && memcmp(data, PROFILE, sizeof PROFILE) == 0 &&
        data[start - 2] > 0) {
        reader->profile_part_count = data[start - 1];
        return keep_first(decoder, &reader->profile_parts[data[start - 2] - 1], data + start,
                          size - start);
    }
    return TL_OK;
}

static boolean on_segment(j_decompress_ptr jpeg) {
    tl_decoder *decoder = jpeg->client_data;
    jpeg_reader *reader = decoder->state;
    tl_jpeg_check(&reader->errors, read_segment(decoder, jpeg->unread_marker));
    return TRUE;
}

static tl_status join_profile(tl_decoder *decoder) {
    const jpeg_reader *reader = decoder->state;
    const tl_bytes *parts = reader->profile_parts;
    size_t size = 0;
    for (int index = 0; index < reader->profile_part_count; index++) {
        if (!parts[index].data)
            return TL_OK;
        size += parts[index].size;
    }
    uint8_t *profile = tl_arena_allocate(&decoder->arena, size, 1);
    if (!profile)
        return TL_ERROR_MEMORY;
    decoder->page.metadata.profile = (tl_bytes){profile, size};
    for (int index = 0; index < reader->profile_part_count; profile += parts[index++].size)
        memcpy(profile, parts[index].data, parts[index].size);
    return TL_OK;
}

/* ---- The header --------------------------------------------------------------------------- */

static void take_size(tl_decoder *decoder) {
    struct jpeg_decompress_struct *jpeg = &((jpeg_reader *)decoder->state)->jpeg;
    jpeg_calc_output_dimensions(jpeg);
    decoder->page.shape.width = jpeg->output_width;
    decoder->page.shape.height = jpeg->output_height;
}

static tl_status describe(tl_decoder *decoder) {
    struct jpeg_decompress_struct *jpeg = &((jpeg_reader *)decoder->state)->jpeg;
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a JPEG of %d components has no known colours",
                       jpeg->num_components);
    take_size(decoder);
    decoder->page.shape.format =
        tl_file_pixel_format(jpeg->num_components == 1 ? 1 : 3, TL_TYPE_UNORM8);
    const double per_inch = jpeg->density_unit == 1 ? 1 : jpeg->density_unit == 2 ? 2.54 : 0;
    decoder->page.metadata.dpi_x = jpeg->X_density * per_inch;
    decoder->page.metadata.dpi_y = jpeg->Y_density * per_inch;

    size_t blocks = 0;
    for (int index = 0; index < jpeg->num_components; index++)
        blocks += (size_t)jpeg->comp_info[index].width_in_blocks *
                  jpeg->comp_info[index].height_in_blocks;
    decoder->memory = (size_t)jpeg->image_width * (size_t)jpeg->num_components * 4 * DCTSIZE;
    if (jpeg_has_multiple_scans(jpeg))
        decoder->memory += blocks * sizeof(JBLOCK);
    TL_TRY(tl_decoder_count_page(decoder, jpeg->image_width, jpeg->image_height));
    if (!jpeg->arith_code) /* a Huffman code takes at least a bit a block */
        TL_TRY(tl_input_expect(reclaim_input(decoder), blocks / 8));
    return join_profile(decoder);
}

static tl_status open_jpeg(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    reader->jpeg.err = tl_jpeg_errors_init(&reader->errors);
    reader->errors.is_lost_data = is_lost_data;
    if (setjmp(reader->errors.escape))
        return reader->errors.status;
    jpeg_create_decompress(&reader->jpeg);
    reader->source = (struct jpeg_source_mgr){.init_source = leave_source,
                                              .fill_input_buffer = fill_source,
                                              .skip_input_data = skip_source,
                                              .resync_to_restart = jpeg_resync_to_restart,
                                              .term_source = leave_source};
    reader->jpeg.src = &reader->source;
    reader->jpeg.client_data = decoder;
    jpeg_set_marker_processor(&reader->jpeg, JPEG_APP0 + 1, on_segment);
    jpeg_set_marker_processor(&reader->jpeg, JPEG_APP0 + 2, on_segment);
    jpeg_read_header(&reader->jpeg, TRUE);
    reader->has_header = true;
    return describe(decoder);
}

static tl_status shrink_jpeg(tl_decoder *decoder, int most, int *factor) {
    jpeg_reader *reader = decoder->state;
    if (setjmp(reader->errors.escape))
        return reader->errors.status;
    while (*factor * 2 <= most && *factor < MAX_SHRINK)
        *factor *= 2;
    reader->jpeg.scale_num = 1;
    reader->jpeg.scale_denom = (unsigned)*factor;
    take_size(decoder);
    if (reader->jpeg.output_width == reader->jpeg.image_width &&
        reader->jpeg.output_height == reader->jpeg.image_height)
        *factor = 1; /* libjpeg-turbo 3 reads lossless files, but does not shrink them */
    return TL_OK;
}

/* ---- Rows --------------------------------------------------------------------------------- */

/* A scan of a few bytes can cost a pass over the whole image, so they are counted first. */
static tl_status check_scans(tl_input *input) {
    tl_bytes seen = {0};
    int scans = 1;
    for (size_t place = 0;;) {
        if (place + 2 > seen.size)
            TL_TRY(tl_input_peek(input, place + 2, &seen));
        if (place + 2 > seen.size)
            return tl_fail_cut_off();
        const uint8_t *mark = memchr(seen.data + place, 0xFF, seen.size - 1 - place);
        place = mark ? (size_t)(mark + 1 - seen.data) : seen.size - 1;
        const int marker = mark ? mark[1] : 0;
        if (marker == JPEG_EOI)
            return TL_OK;
        if (marker <= 1 || marker == 0xFF || (marker >= FIRST_RESTART && marker < JPEG_EOI))
            continue; /* no length follows */
        if (marker == START_OF_SCAN && ++scans > MAX_SCANS)
            return TL_FAIL(TL_ERROR_LIMIT, "the JPEG has more than %d scans", MAX_SCANS);
        TL_TRY(tl_input_peek(input, place + 3, &seen));
        place += 1 + (place + 3 <= seen.size ? tl_load_be16(seen.data + place + 1) : 0);
    }
}

static tl_status start_rows(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    if (jpeg_has_multiple_scans(&reader->jpeg))
        TL_TRY(check_scans(reclaim_input(decoder)));
    if (reader->jpeg.out_color_space == JCS_CMYK) {
        reader->cmyk_row = tl_arena_allocate(&decoder->arena, reader->jpeg.output_width, 4);
        if (!reader->cmyk_row)
            return TL_ERROR_MEMORY;
    }
    jpeg_start_decompress(&reader->jpeg);
    return TL_OK;
}

/* JPEG files store 255 for no ink, after Adobe. */
static void cmyk_to_rgb(const tl_decoder *decoder, uint8_t *cmyk, uint8_t *rgb) {
    const int64_t width = decoder->page.shape.width;
    for (int64_t index = 0; index < 4 * width; index++)
        cmyk[index] = UINT8_MAX - cmyk[index];
    if (decoder->inks) {
        tl_srgb_transform_apply(decoder->inks, cmyk, rgb, width);
        return;
    }
    for (int64_t x = 0; x < width; x++, cmyk += 4, rgb += 3)
        for (int channel = 0; channel < 3; channel++)
            rgb[channel] = (uint8_t)tl_light_through_inks(cmyk[channel], cmyk[3], UINT8_MAX);
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    jpeg_reader *reader = decoder->state;
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    if (decoder->row == 0)
        TL_TRY(start_rows(decoder));
    for (int64_t y = 0; y < count;) {
        if (reader->cmyk_row) {
            jpeg_read_scanlines(jpeg, &reader->cmyk_row, 1);
            cmyk_to_rgb(decoder, reader->cmyk_row, rows + y++ * stride);
            continue;
        }
        JSAMPROW pointers[ROWS_A_CALL];
        const int64_t wanted = tl_min(ROWS_A_CALL, count - y);
        for (int64_t index = 0; index < wanted; index++)
            pointers[index] = rows + (y + index) * stride;
        y += jpeg_read_scanlines(jpeg, pointers, (JDIMENSION)wanted);
    }
    if (jpeg->output_scanline == jpeg->output_height)
        jpeg_finish_decompress(jpeg);
    return TL_OK;
}

static tl_status read_jpeg(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    jpeg_reader *reader = decoder->state;
    if (setjmp(reader->errors.escape))
        return reader->errors.status;
    return read_rows(decoder, rows, stride, count);
}

static tl_status lend_jpeg(tl_decoder *decoder, tl_bytes *file) {
    const struct jpeg_decompress_struct *jpeg = &((jpeg_reader *)decoder->state)->jpeg;
    tl_input *input = reclaim_input(decoder);
    const bool is_start_gone = input->size == TL_UNKNOWN_SIZE && input->start > 0;
    if (is_start_gone || jpeg->arith_code ||
        (jpeg->jpeg_color_space != JCS_YCbCr && jpeg->jpeg_color_space != JCS_GRAYSCALE))
        return TL_OK;
    tl_bytes whole;
    TL_TRY(tl_input_whole(input, &whole));
    if (check_scans(input) == TL_OK) /* otherwise reading its rows says what is wrong */
        *file = whole;
    return TL_OK;
}

static void close_jpeg(tl_decoder *decoder) {
    jpeg_destroy_decompress(&((jpeg_reader *)decoder->state)->jpeg);
}

const tl_read_driver tl_jpeg_reader = {.state_size = sizeof(jpeg_reader),
                                       .open = open_jpeg,
                                       .shrink = shrink_jpeg,
                                       .read = read_jpeg,
                                       .lend_jpeg = lend_jpeg,
                                       .close = close_jpeg};
