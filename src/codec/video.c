/* Video frames that follow one another: bare, as --raw describes them, or in Y4M. Each is a page.
 */
#include "codec/driver.h"

#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_LINE = 1024, NO_COLOUR = 128 };

typedef struct video_reader {
    tl_yuv frame;
    tl_page page;
    bool is_y4m, is_grey;
    size_t frame_bytes;
    int64_t next; /* the frame that the input is at */
    uint8_t *samples;
} video_reader;

/* ---- Y4M's lines ---------------------------------------------------------------------------- */

static tl_status read_line(tl_input *input, const char *start, char line[LONGEST_LINE]) {
    tl_bytes seen;
    TL_TRY(tl_input_peek(input, 1, &seen));
    const uint8_t *end;
    while (!(end = seen.size
                       ? memchr(seen.data, '\n', (size_t)tl_min((int64_t)seen.size, LONGEST_LINE))
                       : NULL) &&
           seen.size < LONGEST_LINE) {
        const size_t known = seen.size;
        TL_TRY(tl_input_peek(input, known + 1, &seen));
        if (seen.size == known)
            return tl_fail_cut_off();
    }
    if (end)
        snprintf(line, LONGEST_LINE, "%.*s", (int)(end - seen.data), (const char *)seen.data);
    if (!end || strncmp(line, start, strlen(start)) != 0)
        return TL_FAIL(TL_ERROR_DATA, "the Y4M file is damaged: a line with %s is due", start);
    tl_input_consume(input, (size_t)(end + 1 - seen.data));
    return TL_OK;
}

static double ratio_of(const char *text) {
    int64_t above, below;
    return tl_scan_integer(&text, &above) && *text++ == ':' && tl_scan_integer(&text, &below) &&
                   above > 0 && below > 0
               ? (double)above / (double)below
               : 0;
}

static tl_status take_colours(video_reader *reader, const char *name, tl_yuv_format *format) {
    static const char *const LAYOUTS[] = {"i420", "i420", "i420", "i420", "i422",
                                          "i444", "i010", "i210", "i410", "i444"};
    const char *const names = "420jpeg|420|420mpeg2|420paldv|422|444|420p10|422p10|444p10|mono";
    const int index = tl_find_choice(names, name);
    if (index < 0)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "the Y4M file's colours, C%.20s, are none of %s", name,
                       names);
    tl_yuv_find_layout(LAYOUTS[index], &format->layout);
    format->siting = format->siting ? format->siting : index < 2 ? TL_YUV_CENTER : TL_YUV_LEFT;
    reader->is_grey = tl_same_name(name, "mono");
    return TL_OK;
}

static tl_status read_header(tl_decoder *decoder, tl_yuv_format *format, tl_shape *shape) {
    video_reader *reader = decoder->state;
    tl_metadata *metadata = &reader->page.metadata;
    char line[LONGEST_LINE], *rest = line;
    const char *colours = "420jpeg";
    TL_TRY(read_line(&decoder->input, "YUV4MPEG2 ", line));
    tl_take_part(&rest, ' '); /* the signature */
    for (const char *word; (word = tl_take_part(&rest, ' '));) {
        const char *value = word + (*word != '\0');
        if (*word == 'W' || *word == 'H')
            tl_scan_integer(&value, *word == 'W' ? &shape->width : &shape->height);
        else if (*word == 'C')
            colours = value;
        else if (*word == 'F' && ratio_of(value))
            metadata->delay_ms = (int)fmin(rint(1000 / ratio_of(value)), UINT16_MAX);
        else if (*word == 'A')
            tl_set_resolution(metadata, 1, ratio_of(value), 0);
        else if (!format->range && strcmp(word, "XCOLORRANGE=FULL") == 0)
            format->range = TL_YUV_FULL;
    }
    return take_colours(reader, colours, format);
}

/* ---- Frames --------------------------------------------------------------------------------- */

static tl_status fail_on_length(const tl_decoder *decoder) {
    const video_reader *reader = decoder->state;
    return reader->is_y4m ? tl_fail_cut_off()
                          : TL_FAIL(TL_ERROR_DATA,
                                    "it does not end with a whole frame of %zu bytes: check --raw",
                                    reader->frame_bytes);
}

/* Without `samples`, it passes over the frame. */
static tl_status take_frame(tl_decoder *decoder, uint8_t *samples) {
    video_reader *reader = decoder->state;
    tl_input *input = &decoder->input;
    char line[LONGEST_LINE];
    if (reader->is_y4m)
        TL_TRY(read_line(input, "FRAME", line));
    const tl_status status =
        samples ? tl_input_read(input, samples, reader->frame_bytes)
                : tl_input_seek(input, tl_input_position(input) + reader->frame_bytes);
    reader->next++;
    return status == TL_ERROR_DATA ? fail_on_length(decoder) : status;
}

/* A frame of Y4M that is damaged counts, and fails when it is asked for. */
static tl_status count_frames(tl_decoder *decoder) {
    video_reader *reader = decoder->state;
    tl_input *input = &decoder->input;
    const uint64_t start = tl_input_position(input);
    if (!reader->is_y4m) {
        decoder->frames = (int64_t)(input->size / reader->frame_bytes);
        return input->size % reader->frame_bytes ? fail_on_length(decoder) : TL_OK;
    }
    for (tl_status status = TL_OK;
         status != TL_ERROR_DATA && tl_input_position(input) < input->size; decoder->frames++)
        if ((status = take_frame(decoder, NULL)) != TL_OK && status != TL_ERROR_DATA)
            return status;
    reader->next = 0;
    return tl_input_seek(input, start);
}

static tl_status open_video(tl_decoder *decoder) {
    video_reader *reader = decoder->state;
    const tl_decode_options *options = &decoder->options;
    tl_yuv_format format = options->yuv;
    tl_shape shape = options->raw;
    if (options->wants_pages && !options->takes_pages_in_turn)
        TL_TRY(tl_input_make_seekable(&decoder->input));
    if ((reader->is_y4m = !shape.format))
        TL_TRY(read_header(decoder, &format, &shape));
    TL_TRY(tl_decoder_check_size(decoder, shape.width, shape.height, 1));
    reader->frame = tl_yuv_of(format, shape.width, shape.height, 1);
    reader->frame_bytes = tl_yuv_lay_out(&reader->frame, options->raw_stride, &(tl_view){0});
    decoder->memory = reader->frame_bytes;
    reader->frame_bytes /= reader->is_grey ? 3 : 1;
    reader->page.shape = tl_yuv_shape(&reader->frame);
    decoder->page = reader->page;
    return decoder->input.size == TL_UNKNOWN_SIZE ? TL_OK : count_frames(decoder);
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    video_reader *reader = decoder->state;
    decoder->page = reader->page;
    while (reader->next < page)
        TL_TRY(take_frame(decoder, NULL));
    return TL_OK;
}

static tl_status look_ahead(tl_decoder *decoder) {
    tl_bytes rest;
    TL_TRY(tl_input_peek(&decoder->input, 1, &rest));
    if (decoder->options.takes_pages_in_turn)
        decoder->frames = decoder->page_index + 1 + (rest.size > 0);
    else
        decoder->unread.has_more_pages = rest.size > 0;
    return TL_OK;
}

static tl_status lend_frame(tl_decoder *decoder, const tl_yuv **frame) {
    video_reader *reader = decoder->state;
    *frame = &reader->frame;
    if (reader->next > decoder->page_index)
        return TL_OK;
    if (!reader->samples) {
        if (tl_input_expect(&decoder->input, reader->frame_bytes) != TL_OK)
            return fail_on_length(decoder);
        if (!(reader->samples = tl_allocate_aligned(decoder->memory, 1)))
            return TL_ERROR_MEMORY;
        const tl_view bytes = tl_view_of_bytes(reader->samples, decoder->memory);
        tl_yuv_lay_out(&reader->frame, decoder->options.raw_stride, &bytes);
    }
    TL_TRY(take_frame(decoder, reader->samples));
    memset(reader->samples + reader->frame_bytes, NO_COLOUR, decoder->memory - reader->frame_bytes);
    return decoder->input.size == TL_UNKNOWN_SIZE ? look_ahead(decoder) : TL_OK;
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    const tl_yuv *frame;
    TL_TRY(lend_frame(decoder, &frame));
    const tl_view all = tl_yuv_view(frame),
                  from = tl_view_crop(&all, (tl_rect){0, decoder->row, all.width, count}),
                  to =
                      tl_view_of_rows(TL_MEMORY_HOST, rows, all.pixel, all.width, count, 1, stride);
    tl_view_copy(&from, &to);
    return TL_OK;
}

static void close_video(tl_decoder *decoder) {
    tl_free(((video_reader *)decoder->state)->samples);
}

const tl_read_driver tl_video_reader = {.state_size = sizeof(video_reader),
                                        .open = open_video,
                                        .select = select_frame,
                                        .read = read_rows,
                                        .lend_frame = lend_frame,
                                        .close = close_video};
