/* Animated PNG. Each frame is made into a still PNG in memory, decoded, and drawn on a canvas. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/canvas.h"
#include "codec/png/chunks.h"

enum { SIZE_BYTES = 8, USUAL_DELAY_UNIT = 100 };

typedef struct frame {
    uint64_t place; /* of the chunk that follows its "fcTL" */
    uint8_t control[TL_PNG_FRAME_BYTES];
} frame;

typedef struct reader {
    uint8_t header[TL_PNG_HEADER_BYTES];
    tl_text colours; /* the chunks PLTE and tRNS */
    tl_text frames;
    uint32_t sequence, stated_frames;
    tl_text still; /* the file of one frame */
    tl_canvas canvas;
    int64_t drawn; /* frames */
    uint8_t *row;
} reader;

static tl_status damaged(const char *cause) {
    return TL_FAIL(TL_ERROR_DATA, "the PNG is damaged: %s", cause);
}

/* ---- The list of frames ------------------------------------------------------------------- */

static const frame *frame_at(const reader *png, int64_t page) {
    return (const frame *)png->frames.data + page;
}

static tl_area area_of(const uint8_t *control) {
    return (tl_area){tl_load_be32(control + TL_PNG_FRAME_X), tl_load_be32(control + TL_PNG_FRAME_Y),
                     tl_load_be32(control + TL_PNG_FRAME_WIDTH),
                     tl_load_be32(control + TL_PNG_FRAME_HEIGHT)};
}

static tl_status add_frame(tl_decoder *decoder, reader *png, tl_bytes control, uint64_t next) {
    const uint32_t width = tl_load_be32(png->header), height = tl_load_be32(png->header + 4);
    if (control.size != TL_PNG_FRAME_BYTES ||
        control.data[TL_PNG_FRAME_DISPOSAL] > TL_DISPOSE_RESTORE)
        return damaged("a frame's header is not valid");
    const tl_area area = area_of(control.data);
    if (area.x + area.width > width || area.y + area.height > height)
        return damaged("a frame lies outside the picture");
    TL_TRY(tl_decoder_count_page(decoder, (uint64_t)width * height));
    frame found = {.place = next};
    memcpy(found.control, control.data, control.size);
    tl_text_append(&png->frames, &found, sizeof found);
    return tl_text_status(&png->frames);
}

static tl_status list_chunk(tl_decoder *decoder, const tl_png_chunk *chunk) {
    reader *png = decoder->state;
    tl_bytes data;
    TL_TRY(tl_png_read_sound_chunk(&decoder->input, chunk, &data));
    if ((tl_png_is(chunk, "fcTL") || tl_png_is(chunk, "fdAT")) &&
        (data.size < TL_PNG_SEQUENCE_BYTES || tl_load_be32(data.data) != png->sequence++))
        return damaged("its frames are out of order");
    if (tl_png_is(chunk, "fcTL"))
        return add_frame(decoder, png, data, tl_png_end_of(chunk));
    if (tl_png_is(chunk, "acTL") && data.size == 8) {
        png->stated_frames = tl_load_be32(data.data);
        decoder->page.metadata.plays = (int)tl_min(tl_load_be32(data.data + 4), INT32_MAX);
    } else if ((tl_png_is(chunk, "PLTE") || tl_png_is(chunk, "tRNS")) &&
               data.size <= 3 * TL_PALETTE_COLOURS &&
               png->colours.length <= 4 * TL_PALETTE_COLOURS) {
        tl_png_append_chunk(&png->colours, chunk->name, data.data, data.size);
    } else if (tl_png_is(chunk, "IHDR") && chunk->place == TL_PNG_SIGNATURE_BYTES &&
               data.size == sizeof png->header) {
        memcpy(png->header, data.data, data.size);
    } else if (tl_png_is(chunk, "IDAT") && !png->frames.length) {
        decoder->unread.pictures = "the picture that it holds for viewers without animation";
    }
    return tl_text_status(&png->colours);
}

static bool shows_bare_canvas(const tl_decoder *decoder, const reader *png) {
    bool is_bare = true;
    for (int64_t page = 0; page < tl_decoder_page_count(decoder); page++) {
        const uint8_t *control = frame_at(png, page)->control;
        const tl_area area = area_of(control);
        if (is_bare && (area.width < png->canvas.width || area.height < png->canvas.height))
            return true;
        is_bare = tl_leaves_bare((tl_disposal)control[TL_PNG_FRAME_DISPOSAL], is_bare);
    }
    return false;
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    const uint8_t *control = frame_at(decoder->state, page)->control;
    const uint32_t unit = tl_load_be16(control + TL_PNG_FRAME_DELAY_UNIT);
    decoder->page.metadata.delay_ms = (int)tl_rescale(tl_load_be16(control + TL_PNG_FRAME_DELAY),
                                                      unit ? unit : USUAL_DELAY_UNIT, 1000);
    return TL_OK;
}

static void start_still(reader *png, const uint8_t size[SIZE_BYTES]) {
    uint8_t header[TL_PNG_HEADER_BYTES];
    memcpy(header, png->header, sizeof header);
    memcpy(header, size, SIZE_BYTES);
    png->still.length = 0;
    tl_text_append(&png->still, TL_PNG_SIGNATURE, TL_PNG_SIGNATURE_BYTES);
    tl_png_append_chunk(&png->still, "IHDR", header, sizeof header);
    tl_text_append(&png->still, png->colours.data, png->colours.length);
}

static tl_status open_still(const tl_decoder *decoder, reader *png, bool only_describes,
                            tl_decoder **still) {
    const tl_decode_options options = {.max_pixels = decoder->options.max_pixels,
                                       .only_describes = only_describes};
    tl_png_append_chunk(&png->still, "IDAT", NULL, 0);
    TL_TRY(tl_text_status(&png->still));
    return tl_decoder_open(&(tl_origin){.memory = tl_text_bytes(&png->still)}, &options, still);
}

/* libpng tells the pixel format, from a file of the canvas's size that has no pixels. */
static tl_status describe_canvas(tl_decoder *decoder, reader *png) {
    tl_decoder *empty;
    start_still(png, png->header);
    TL_TRY(open_still(decoder, png, true, &empty));
    tl_shape *shape = &decoder->page.shape;
    *shape = tl_decoder_page(empty)->shape;
    decoder->palette = empty->palette;
    tl_decoder_close(empty);
    const int channels = (int)tl_format_channels(shape->format);
    const tl_format with_alpha =
        tl_file_pixel_format(channels + channels % 2, TL_FORMAT_TYPE(shape->format));
    png->canvas = (tl_canvas){
        .width = shape->width, .height = shape->height, .pixel_bytes = tl_format_bytes(with_alpha)};
    if (shows_bare_canvas(decoder, png))
        shape->format = with_alpha;
    shape->bilevel &= !tl_format_has_alpha(shape->format);
    if (tl_format_has_alpha(shape->format)) /* drawing may make colours that it does not have */
        decoder->palette.count = 0;
    decoder->memory = 3 * (size_t)(shape->width * shape->height) * png->canvas.pixel_bytes;
    return TL_OK;
}

static tl_status open_animation(tl_decoder *decoder) {
    reader *png = decoder->state;
    const uint8_t *signature;
    TL_TRY(tl_input_take_at(&decoder->input, 0, TL_PNG_SIGNATURE_BYTES, &signature));
    if (memcmp(signature, TL_PNG_SIGNATURE, TL_PNG_SIGNATURE_BYTES) != 0)
        return damaged("its signature has been changed");
    decoder->is_animation = true;
    TL_TRY(tl_png_survey(decoder, 0, list_chunk));
    if (!png->frames.length || png->stated_frames != tl_decoder_page_count(decoder))
        return damaged("it has not the number of frames that it states");
    TL_TRY(describe_canvas(decoder, png));
    return select_frame(decoder, 0);
}

/* ---- Drawing ------------------------------------------------------------------------------ */

static tl_status make_still(tl_input *input, reader *png, const frame *wanted) {
    start_still(png, wanted->control + TL_PNG_FRAME_WIDTH);
    tl_png_chunk chunk;
    for (uint64_t place = wanted->place;; place = tl_png_end_of(&chunk)) {
        TL_TRY(tl_png_find_chunk(input, place, &chunk));
        if (!*chunk.name || tl_png_is(&chunk, "fcTL") || tl_png_is(&chunk, "IEND"))
            return TL_OK;
        const size_t skipped = tl_png_is(&chunk, "fdAT") ? TL_PNG_SEQUENCE_BYTES : 0;
        if ((!skipped && !tl_png_is(&chunk, "IDAT")) || chunk.size < skipped)
            continue;
        const uint8_t *data;
        TL_TRY(tl_input_take(input, chunk.size, &data));
        tl_png_append_chunk(&png->still, "IDAT", data + skipped, chunk.size - skipped);
    }
}

static uint64_t sample_at(const uint8_t *pixel, size_t index, size_t size) {
    return size == 1 ? pixel[index] : tl_load_le16(pixel + 2 * index);
}

/* Straight alpha over straight alpha. */
static void blend(const uint8_t *over, uint8_t *under, tl_pixel pixel) {
    const size_t size = pixel.sample, last = (size_t)pixel.channels - 1;
    const uint64_t full = size == 1 ? UINT8_MAX : UINT16_MAX, alpha = sample_at(over, last, size);
    if (alpha == 0)
        return;
    const uint64_t upper = alpha * full, lower = (full - alpha) * sample_at(under, last, size);
    const uint64_t both = upper + lower;
    for (size_t index = 0; index <= last; index++) {
        const uint64_t sum =
            sample_at(over, index, size) * upper + sample_at(under, index, size) * lower;
        const uint64_t value = index == last ? (both + full / 2) / full : (sum + both / 2) / both;
        for (size_t byte = 0; byte < size; byte++)
            under[index * size + byte] = (uint8_t)(value >> 8 * byte);
    }
}

static tl_status draw_rows(reader *png, tl_decoder *still, bool blends) {
    const tl_shape *shape = &tl_decoder_page(still)->shape;
    const size_t given = tl_format_bytes(shape->format), held = png->canvas.pixel_bytes;
    for (int64_t y = 0; y < shape->height; y++) {
        uint8_t *to = tl_canvas_row(&png->canvas, y);
        const bool is_direct = given == held && !blends;
        TL_TRY(tl_decoder_read(still, is_direct ? to : png->row, 0, 1));
        for (size_t x = 0; !is_direct && x < (size_t)shape->width; x++, to += held) {
            if (given == held) {
                blend(png->row + x * given, to, tl_format_pixel(shape->format));
            } else {
                memcpy(to, png->row + x * given, given);
                memset(to + given, UINT8_MAX, held - given);
            }
        }
    }
    return TL_OK;
}

static tl_status draw_frame(tl_decoder *decoder, reader *png, const frame *wanted) {
    const uint8_t *control = wanted->control;
    TL_TRY(make_still(&decoder->input, png, wanted));
    tl_decoder *still;
    TL_TRY(open_still(decoder, png, false, &still));
    if (decoder->gives_indices) {
        tl_decoder_use_indices(still);
        png->canvas.pixel_bytes = 1;
    }
    tl_status status = tl_canvas_start_image(&png->canvas, area_of(control),
                                             (tl_disposal)control[TL_PNG_FRAME_DISPOSAL]);
    if (status == TL_OK)
        status = draw_rows(png, still, control[TL_PNG_FRAME_BLENDS] && !decoder->gives_indices);
    tl_decoder_close(still);
    return status;
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    reader *png = decoder->state;
    if (!png->row)
        png->row =
            tl_arena_allocate(&decoder->arena, (size_t)png->canvas.width, png->canvas.pixel_bytes);
    if (!png->row)
        return TL_ERROR_MEMORY;
    for (; png->drawn <= decoder->page_index; png->drawn++)
        TL_TRY(draw_frame(decoder, png, frame_at(png, png->drawn)));
    return tl_canvas_read(&png->canvas, decoder, rows, stride, count);
}

static void close_animation(tl_decoder *decoder) {
    reader *png = decoder->state;
    tl_free(png->colours.data);
    tl_canvas_free(&png->canvas);
    tl_free(png->frames.data);
    tl_free(png->still.data);
}

const tl_read_driver tl_png_animation_reader = {.state_size = sizeof(reader),
                                                .open = open_animation,
                                                .select = select_frame,
                                                .read = read_rows,
                                                .close = close_animation};
