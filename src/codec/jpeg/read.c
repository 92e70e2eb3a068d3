/* JPEG through libjpeg-turbo, with the settings that give Pillow's pixels. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/jpeg/scan.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/tail.h"

#include <string.h>

enum { MAX_SCANS = 256, MAX_SHRINK = 8, ROWS_A_CALL = 16 };
enum { START_OF_SCAN = 0xDA, FIRST_RESTART = 0xD0, ADOBE_APPLICATION = 14, LAST_APPLICATION = 15 };

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_source_mgr source;
    tl_jpeg_errors errors;
    tl_bytes lent; /* of the input's window: what libjpeg was shown last, and some before that */
    uint64_t scan_start; /* of the latest scan's codes, in the input */
    bool has_header, has_pixels;
    bool has_run_out; /* libjpeg was given an end marker that the file lacks */
    bool went_astray, can_leave_out;
    int tails_judged;
    tl_jpeg_segments segments;
    uint8_t *cmyk_row, *unwanted_row;
    JDIMENSION first_column; /* of those that libjpeg gives */
} jpeg_reader;

/* ---- libjpeg reads from the input's own window -------------------------------------------- */

/* What libjpeg has read of the bytes that were lent. */
static tl_bytes bytes_behind(const jpeg_reader *reader) {
    return (tl_bytes){reader->lent.data,
                      reader->lent.size -
                          (reader->has_run_out ? 0 : reader->source.bytes_in_buffer)};
}

/* Takes back what libjpeg has not read, so that the input can be used directly. */
static tl_input *reclaim_input(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    tl_input_consume(&decoder->input, bytes_behind(reader).size);
    reader->lent.size = reader->source.bytes_in_buffer = 0;
    return &decoder->input;
}

static uint64_t position_of_libjpeg(const tl_decoder *decoder) {
    return tl_input_position(&decoder->input) + bytes_behind(decoder->state).size;
}

static boolean fill_source(j_decompress_ptr jpeg) {
    static const uint8_t END[] = {0xFF, JPEG_EOI};
    tl_decoder *decoder = jpeg->client_data;
    jpeg_reader *reader = decoder->state;
    const size_t kept = (size_t)tl_min((int64_t)reader->lent.size, TL_JPEG_TAIL_BYTES + 1);
    tl_input_consume(&decoder->input, reader->lent.size - kept);
    tl_jpeg_check(&reader->errors, tl_input_peek(&decoder->input, kept + 1, &reader->lent));
    reader->has_run_out = reader->lent.size == kept;
    /* Only Huffman's codes tell whether the pixels ended before the file did. */
    if (reader->has_run_out && (!reader->has_header || jpeg->arith_code))
        tl_jpeg_check(&reader->errors, tl_fail_cut_off());
    reader->source.next_input_byte = reader->has_run_out ? END : reader->lent.data + kept;
    reader->source.bytes_in_buffer = reader->has_run_out ? sizeof END : reader->lent.size - kept;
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

/* A few stray bytes, and padding of one value, are never taken for lost data. */
static bool is_lost_data(j_common_ptr common, size_t skipped) {
    enum { PADDING_BYTES = 16, MOST_TAILS = 16 };
    j_decompress_ptr jpeg = (j_decompress_ptr)common;
    tl_decoder *decoder = jpeg->client_data;
    jpeg_reader *reader = decoder->state;
    tl_bytes behind = bytes_behind(reader);
    while (behind.size && behind.data[behind.size - 1] == 0xFF) /* the marker's start */
        behind.size--;
    const size_t size =
        (size_t)tl_min(tl_min((int64_t)behind.size, (int64_t)skipped), TL_JPEG_TAIL_BYTES);
    tl_decoder_flaw(decoder, TL_SPARE_BYTES);
    if (!reader->has_header || size <= TL_JPEG_MOST_STRAY_BYTES ||
        tl_are_all(behind.data + behind.size - PADDING_BYTES, PADDING_BYTES,
                   behind.data[behind.size - 1]))
        return false;
    if (reader->has_run_out)
        decoder->unread.pictures = TL_TRAILER;
    const bool is_end_marker = jpeg->err->msg_parm.i[1] == JPEG_EOI && !reader->has_run_out;
    if (reader->has_pixels && !is_end_marker)
        return false;
    if (reader->tails_judged++ >= (reader->has_pixels ? 1 : MOST_TAILS))
        return !reader->has_pixels;
    reader->went_astray =
        (jpeg->progressive_mode && !reader->has_pixels) ||
        tl_jpeg_is_tail_of_scan(jpeg, (tl_bytes){behind.data + behind.size - size, size});
    return reader->went_astray;
}

/* ---- Metadata ----------------------------------------------------------------------------- */

static tl_status read_segment(tl_decoder *decoder, int marker) {
    jpeg_reader *reader = decoder->state;
    tl_input *input = reclaim_input(decoder);
    const uint8_t *data;
    TL_TRY(tl_input_take(input, 2, &data));
    const size_t size = (size_t)tl_max(tl_load_be16(data), 2) - 2;
    const uint64_t place = tl_input_position(input);
    TL_TRY(tl_input_take(input, size, &data));
    if (!reader->has_header)
        return tl_jpeg_take_segment(decoder, &reader->segments, marker, (tl_bytes){data, size},
                                    place);
    decoder->unread.metadata = "metadata that lies behind its pixels";
    return TL_OK;
}

static boolean on_segment(j_decompress_ptr jpeg) {
    tl_decoder *decoder = jpeg->client_data;
    jpeg_reader *reader = decoder->state;
    tl_jpeg_check(&reader->errors, read_segment(decoder, jpeg->unread_marker));
    return TRUE;
}

/* ---- The header --------------------------------------------------------------------------- */

static void take_size(tl_decoder *decoder) {
    struct jpeg_decompress_struct *jpeg = &((jpeg_reader *)decoder->state)->jpeg;
    jpeg_calc_output_dimensions(jpeg);
    decoder->page.shape.width = jpeg->output_width;
    decoder->page.shape.height = jpeg->output_height;
}

static void take_coding(const struct jpeg_decompress_struct *jpeg, tl_coding *coding) {
    coding->is_progressive = jpeg->progressive_mode;
    coding->is_rgb = jpeg->jpeg_color_space == JCS_RGB;
    for (int index = 0; index < jpeg->num_components && index < (int)TL_COUNT(coding->jpeg);
         index++) {
        const jpeg_component_info *component = &jpeg->comp_info[index];
        const JQUANT_TBL *table = jpeg->quant_tbl_ptrs[component->quant_tbl_no % NUM_QUANT_TBLS];
        if (!table) /* libjpeg-turbo 3 reads lossless files, which have none */
            return;
        coding->is_lossy = true;
        coding->jpeg[index].across = component->h_samp_factor;
        coding->jpeg[index].down = component->v_samp_factor;
        for (int place = 0; place < DCTSIZE2; place++)
            coding->jpeg[index].table[place] = table->quantval[place];
        coding->jpeg_components = index + 1;
    }
}

static tl_status describe(tl_decoder *decoder) {
    struct jpeg_decompress_struct *jpeg = &((jpeg_reader *)decoder->state)->jpeg;
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a JPEG of %d components has no known colours",
                       jpeg->num_components);
    take_size(decoder);
    decoder->page.shape.format =
        tl_file_pixel_format(jpeg->num_components == 1 ? 1 : 3, TL_TYPE_UNORM8);
    tl_set_resolution(&decoder->page.metadata, jpeg->X_density, jpeg->Y_density,
                      jpeg->density_unit == 1   ? 1
                      : jpeg->density_unit == 2 ? 2.54
                                                : 0);
    take_coding(jpeg, &decoder->coding);
    if (jpeg->out_color_space == JCS_CMYK)
        decoder->unread.inks = TL_INKS;

    size_t blocks = 0;
    for (int index = 0; index < jpeg->num_components; index++)
        blocks += (size_t)jpeg->comp_info[index].width_in_blocks *
                  jpeg->comp_info[index].height_in_blocks;
    decoder->memory = (size_t)jpeg->image_width * (size_t)jpeg->num_components * 4 * DCTSIZE;
    if (jpeg_has_multiple_scans(jpeg))
        decoder->memory += blocks * sizeof(JBLOCK);
    TL_TRY(tl_decoder_check_size(decoder, jpeg->image_width, jpeg->image_height, 1));
    if (!jpeg->arith_code) /* a Huffman code takes at least a bit a block */
        TL_TRY(tl_input_expect(reclaim_input(decoder), blocks / 8));
    return tl_jpeg_join_segments(decoder, &((jpeg_reader *)decoder->state)->segments);
}

static tl_status open_jpeg(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    reader->jpeg.err = tl_jpeg_errors_init(&reader->errors);
    reader->errors.is_lost_data = is_lost_data;
    decoder->input.may_look_back = true;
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
    for (int number = 1; number <= LAST_APPLICATION; number++)
        if (number != ADOBE_APPLICATION) /* libjpeg's, like JFIF's 0 */
            jpeg_set_marker_processor(&reader->jpeg, JPEG_APP0 + number, on_segment);
    jpeg_set_marker_processor(&reader->jpeg, JPEG_COM, on_segment);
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

/* A scan of a few bytes can cost a pass over the whole image, so they are counted first. `*end`
 * is how far on the end marker ends, or 0 if there is none. */
static tl_status check_scans(tl_input *input, size_t *end) {
    *end = 0;
    tl_bytes seen = {0};
    int scans = 1;
    for (size_t place = 0;;) {
        if (place + 2 > seen.size)
            TL_TRY(tl_input_peek(input, place + 2, &seen));
        if (place + 2 > seen.size)
            return TL_OK;
        const uint8_t *mark = memchr(seen.data + place, 0xFF, seen.size - 1 - place);
        place = mark ? (size_t)(mark + 1 - seen.data) : seen.size - 1;
        const int marker = mark ? mark[1] : 0;
        if (marker == JPEG_EOI) {
            *end = place + 1;
            return TL_OK;
        }
        if (marker <= 1 || marker == 0xFF || (marker >= FIRST_RESTART && marker < JPEG_EOI))
            continue; /* no length follows */
        if (marker == START_OF_SCAN && ++scans > MAX_SCANS)
            return TL_FAIL(TL_ERROR_LIMIT, "the JPEG has more than %d scans", MAX_SCANS);
        TL_TRY(tl_input_peek(input, place + 3, &seen));
        place += 1 + (place + 3 <= seen.size ? tl_load_be16(seen.data + place + 1) : 0);
    }
}

static bool has_all_scans(const struct jpeg_decompress_struct *jpeg) {
    for (int index = 0; index < jpeg->num_components; index++) {
        if (!jpeg->comp_info[index].quant_table) /* it is set by the component's first scan */
            return false;
        for (int place = 0; jpeg->progressive_mode && place < DCTSIZE2; place++)
            if (jpeg->coef_bits[index][place] != 0)
                return false;
    }
    return true;
}

static tl_status check_last_pixels(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    if (reader->jpeg.unread_marker >= TL_JPEG_FIRST_MARKER)
        return TL_OK;
    const tl_bytes behind = bytes_behind(reader);
    return tl_jpeg_check_scan_end(&reader->jpeg, reclaim_input(decoder), reader->scan_start,
                                  behind);
}

/* Stops after the last scan that is needed, since what follows may be no JPEG at all. */
static tl_status read_scans(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    int reached;
    do {
        if ((reached = jpeg_consume_input(jpeg)) == JPEG_REACHED_SOS)
            reader->scan_start = position_of_libjpeg(decoder);
    } while (reached != JPEG_REACHED_EOI &&
             !(reached == JPEG_SCAN_COMPLETED && has_all_scans(jpeg)));
    if (reached == JPEG_REACHED_EOI && reader->has_run_out)
        return tl_fail_cut_off();
    if (reached != JPEG_REACHED_EOI)
        TL_TRY(check_last_pixels(decoder));
    jpeg_start_output(jpeg, jpeg->input_scan_number);
    return TL_OK;
}

/* libjpeg takes the edges of the crop for the image's, so it needs a margin for upsampling. */
static void crop_columns(const tl_decoder *decoder, jpeg_reader *reader) {
    enum { MARGIN = 8, NARROWEST = 32 };
    const int64_t width = reader->jpeg.output_width;
    const int64_t end =
        tl_min(decoder->first_column + tl_max(decoder->columns, NARROWEST) + MARGIN, width);
    const int64_t first = tl_max(tl_min(decoder->first_column - MARGIN, end - NARROWEST), 0);
    if (!decoder->columns || end - first == width)
        return;
    JDIMENSION count = (JDIMENSION)(end - first);
    reader->first_column = (JDIMENSION)first;
    jpeg_crop_scanline(&reader->jpeg, &reader->first_column, &count);
}

/* Smoothing an incomplete progressive file looks at neighbouring blocks, and so at the crop; and a
 * lossless file cannot be cropped. */
static bool can_leave_out(const jpeg_reader *reader, const tl_decoder *decoder) {
    return decoder->coding.is_lossy && !reader->cmyk_row &&
           (reader->jpeg.progressive_mode || reader->jpeg.Se > 0) &&
           (!reader->jpeg.buffered_image || has_all_scans(&reader->jpeg));
}

static tl_status start_rows(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    size_t end;
    reader->scan_start = position_of_libjpeg(decoder);
    reader->jpeg.buffered_image = jpeg_has_multiple_scans(&reader->jpeg);
    if (reader->jpeg.buffered_image)
        TL_TRY(check_scans(reclaim_input(decoder), &end));
    if (reader->jpeg.out_color_space == JCS_CMYK) {
        reader->cmyk_row = tl_arena_allocate(&decoder->arena, reader->jpeg.output_width, 4);
        if (!reader->cmyk_row)
            return TL_ERROR_MEMORY;
    }
    jpeg_start_decompress(&reader->jpeg);
    if (reader->jpeg.buffered_image)
        TL_TRY(read_scans(decoder));
    if ((reader->can_leave_out = can_leave_out(reader, decoder)))
        crop_columns(decoder, reader);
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

static void read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    jpeg_reader *reader = decoder->state;
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    for (int64_t y = 0; y < count;) {
        if (reader->cmyk_row) {
            jpeg_read_scanlines(jpeg, &reader->cmyk_row, 1);
            cmyk_to_rgb(decoder, reader->cmyk_row, rows + y++ * stride);
            continue;
        }
        JSAMPROW pointers[ROWS_A_CALL];
        const int64_t wanted = tl_min(ROWS_A_CALL, count - y);
        for (int64_t index = 0; index < wanted; index++)
            pointers[index] = rows + (y + index) * stride +
                              (int64_t)reader->first_column * jpeg->output_components;
        y += jpeg_read_scanlines(jpeg, pointers, (JDIMENSION)wanted);
    }
}

/* libjpeg still reads their codes. */
static tl_status skip_rows(tl_decoder *decoder, int64_t count) {
    jpeg_reader *reader = decoder->state;
    if (reader->can_leave_out) {
        jpeg_skip_scanlines(&reader->jpeg, (JDIMENSION)count);
        return TL_OK;
    }
    if (!reader->unwanted_row &&
        !(reader->unwanted_row = tl_arena_allocate(&decoder->arena, reader->jpeg.output_width, 3)))
        return TL_ERROR_MEMORY;
    read_rows(decoder, reader->unwanted_row, 0, count);
    return TL_OK;
}

static tl_status note_what_follows(tl_decoder *decoder) {
    const jpeg_reader *reader = decoder->state;
    tl_input *input = &decoder->input;
    if (decoder->unread.pictures || (reader->segments.previews_end > tl_input_position(input) &&
                                     tl_input_seek(input, reader->segments.previews_end) != TL_OK))
        return TL_OK;
    return tl_decoder_note_end(decoder);
}

/* Every pixel has been read, so what is wrong from here on is only a flaw. */
static tl_status read_end(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    if (!reader->jpeg.buffered_image)
        TL_TRY(check_last_pixels(decoder));
    reader->has_pixels = true;
    reader->tails_judged = 0;
    if (setjmp(reader->errors.escape)) {
        const tl_status status = reader->errors.status;
        if (reader->went_astray || status == TL_ERROR_IO || status == TL_ERROR_MEMORY)
            return status;
        tl_decoder_flaw(decoder, TL_NO_END);
        decoder->unread.pictures = TL_TRAILER;
        return TL_OK;
    }
    if (reader->jpeg.buffered_image)
        jpeg_finish_output(&reader->jpeg);
    jpeg_finish_decompress(&reader->jpeg);
    if (reader->has_run_out)
        tl_decoder_flaw(decoder, TL_NO_END);
    reclaim_input(decoder);
    return note_what_follows(decoder);
}

/* Without `rows`, they are skipped. */
static tl_status read_jpeg(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    jpeg_reader *reader = decoder->state;
    if (setjmp(reader->errors.escape))
        return reader->has_run_out && reader->errors.status == TL_ERROR_DATA
                   ? tl_fail_cut_off()
                   : reader->errors.status;
    if (decoder->row == 0)
        TL_TRY(start_rows(decoder));
    if (!rows)
        return skip_rows(decoder, count);
    read_rows(decoder, rows, stride, count);
    return decoder->row + count == decoder->page.shape.height ? read_end(decoder) : TL_OK;
}

static tl_status skip_jpeg(tl_decoder *decoder, int64_t count) {
    return read_jpeg(decoder, NULL, 0, count);
}

/* ---- For another decoder -------------------------------------------------------------------- */

static const char *scan_obstacle(const tl_decoder *decoder) {
    return tl_jpeg_scan_obstacle(&((const jpeg_reader *)decoder->state)->jpeg);
}

static tl_status lend_scan(tl_decoder *decoder, tl_jpeg_scan *scan) {
    tl_jpeg_describe_scan(&((const jpeg_reader *)decoder->state)->jpeg, scan);
    return tl_input_peek(reclaim_input(decoder), TL_JPEG_MOST_SCAN_BYTES + 1, &scan->bytes);
}

static tl_status end_scan(tl_decoder *decoder, size_t bytes) {
    tl_input_consume(&decoder->input, bytes);
    return note_what_follows(decoder);
}

static void close_jpeg(tl_decoder *decoder) {
    jpeg_reader *reader = decoder->state;
    jpeg_destroy_decompress(&reader->jpeg);
    tl_jpeg_segments_free(&reader->segments);
}

const tl_read_driver tl_jpeg_reader = {.state_size = sizeof(jpeg_reader),
                                       .open = open_jpeg,
                                       .shrink = shrink_jpeg,
                                       .read = read_jpeg,
                                       .skip = skip_jpeg,
                                       .scan_obstacle = scan_obstacle,
                                       .lend_scan = lend_scan,
                                       .end_scan = end_scan,
                                       .close = close_jpeg};
