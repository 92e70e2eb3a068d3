/* Animated PNG. Each frame is made into a still PNG in memory, decoded, and drawn on a canvas. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/canvas.h"
#include "codec/png_chunks.h"

#include <string.h>
#include <zlib.h>

enum { HEADER_BYTES = 13, SIZE_BYTES = 8, USUAL_DELAY_UNIT = 100 };

typedef struct chunk {
    const uint8_t *name, *data;
    size_t size;
} chunk;

typedef struct reader {
    tl_bytes file;
    chunk header, palette, transparency;
    tl_text frames;    /* the place of each frame's "fcTL", as a size_t */
    tl_text still;     /* the file of one frame */
    tl_decoder *outer; /* of the picture for viewers without animation; it holds the metadata */
    tl_page first;
    tl_canvas canvas;
    int64_t drawn; /* frames */
    uint8_t *row;
} reader;

static tl_status damaged(const char *cause) {
    return TL_FAIL(TL_ERROR_DATA, "the PNG is damaged: %s", cause);
}

static bool is_named(const chunk *found, const char *name) {
    return memcmp(found->name, name, 4) == 0;
}

static chunk chunk_at(tl_bytes file, size_t place) {
    const uint8_t *start = file.data + place;
    return (chunk){start + 4, start + TL_PNG_CHUNK_HEAD, tl_load_be32(start)};
}

static uint32_t checksum(const void *name, const uint8_t *data, size_t size) {
    const uLong of_name = crc32(0, name, 4);
    return (uint32_t)(size ? crc32(of_name, data, (uInt)size) : of_name);
}

tl_status tl_png_is_animated(tl_input *input, bool *is_animated) {
    *is_animated = false;
    for (size_t place = TL_PNG_SIGNATURE_BYTES; place < (size_t)4 * TL_MAX_METADATA_BYTES;) {
        tl_bytes seen;
        TL_TRY(tl_input_peek(input, place + TL_PNG_CHUNK_HEAD, &seen));
        if (seen.size < place + TL_PNG_CHUNK_HEAD)
            break;
        const chunk found = chunk_at(seen, place);
        *is_animated = is_named(&found, "acTL");
        if (*is_animated || is_named(&found, "IDAT"))
            break;
        place += TL_PNG_CHUNK_FRAME + found.size;
    }
    return TL_OK;
}

/* ---- The list of frames ------------------------------------------------------------------- */

static size_t frame_place(const reader *png, int64_t page) {
    size_t place;
    memcpy(&place, png->frames.data + (size_t)page * sizeof place, sizeof place);
    return place;
}

static tl_area area_of(const uint8_t *control) {
    return (tl_area){tl_load_be32(control + TL_PNG_FRAME_X), tl_load_be32(control + TL_PNG_FRAME_Y),
                     tl_load_be32(control + TL_PNG_FRAME_WIDTH),
                     tl_load_be32(control + TL_PNG_FRAME_HEIGHT)};
}

static tl_status add_frame(tl_decoder *decoder, reader *png, size_t place) {
    const chunk control = chunk_at(png->file, place);
    const tl_shape *shape = &png->first.shape;
    if (control.size != TL_PNG_FRAME_BYTES ||
        control.data[TL_PNG_FRAME_DISPOSAL] > TL_DISPOSE_RESTORE)
        return damaged("a frame's header is not valid");
    const tl_area area = area_of(control.data);
    if (area.x + area.width > shape->width || area.y + area.height > shape->height)
        return damaged("a frame lies outside the picture");
    TL_TRY(tl_decoder_count_page(decoder, shape->width, shape->height));
    tl_text_append(&png->frames, &place, sizeof place);
    return tl_text_status(&png->frames);
}

/* Checks every chunk, so that later passes need not. */
static tl_status survey(tl_decoder *decoder, reader *png) {
    uint32_t sequence = 0, stated_frames = 0;
    for (size_t place = TL_PNG_SIGNATURE_BYTES;;) {
        const size_t left = png->file.size - place;
        if (left < TL_PNG_CHUNK_FRAME ||
            chunk_at(png->file, place).size > left - TL_PNG_CHUNK_FRAME)
            return tl_fail_cut_off();
        const chunk found = chunk_at(png->file, place);
        if (checksum(found.name, found.data, found.size) != tl_load_be32(found.data + found.size))
            return damaged("a chunk's checksum is wrong");
        if ((is_named(&found, "fcTL") || is_named(&found, "fdAT")) &&
            (found.size < TL_PNG_SEQUENCE_BYTES || tl_load_be32(found.data) != sequence++))
            return damaged("its frames are out of order");
        if (is_named(&found, "IEND"))
            break;
        if (is_named(&found, "fcTL")) {
            TL_TRY(add_frame(decoder, png, place));
        } else if (is_named(&found, "acTL") && found.size == 8) {
            stated_frames = tl_load_be32(found.data);
            png->first.metadata.plays = (int)tl_min(tl_load_be32(found.data + 4), INT32_MAX);
        } else if (is_named(&found, "PLTE")) {
            png->palette = found;
        } else if (is_named(&found, "tRNS")) {
            png->transparency = found;
        } else if (is_named(&found, "IHDR") && found.size == HEADER_BYTES) {
            png->header = found;
        }
        place += TL_PNG_CHUNK_FRAME + found.size;
    }
    decoder->page_count = decoder->counted_pages;
    return stated_frames > 0 && stated_frames == decoder->page_count
               ? TL_OK
               : damaged("it has not the number of frames that it states");
}

static bool shows_bare_canvas(const tl_decoder *decoder, const reader *png) {
    bool is_bare = true;
    for (int64_t page = 0; page < decoder->page_count; page++) {
        const uint8_t *control = chunk_at(png->file, frame_place(png, page)).data;
        const tl_area area = area_of(control);
        if (is_bare && (area.width < png->canvas.width || area.height < png->canvas.height))
            return true;
        is_bare = tl_leaves_bare((tl_disposal)control[TL_PNG_FRAME_DISPOSAL], is_bare);
    }
    return false;
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    const reader *png = decoder->state;
    const uint8_t *control = chunk_at(png->file, frame_place(png, page)).data;
    const uint32_t unit = tl_load_be16(control + TL_PNG_FRAME_DELAY_UNIT);
    decoder->page = png->first;
    decoder->page.metadata.delay_ms = (int)tl_rescale(tl_load_be16(control + TL_PNG_FRAME_DELAY),
                                                      unit ? unit : USUAL_DELAY_UNIT, 1000);
    return TL_OK;
}

static tl_status open_still(const tl_decoder *decoder, tl_bytes file, tl_decoder **still) {
    tl_decode_options options = decoder->options;
    options.ignores_animation = true;
    return tl_decoder_open(&(tl_origin){.memory = file}, &options, still);
}

static tl_status open_animation(tl_decoder *decoder) {
    reader *png = decoder->state;
    TL_TRY(tl_input_whole(&decoder->input, &png->file));
    TL_TRY(open_still(decoder, png->file, &png->outer));
    png->first = *tl_decoder_page(png->outer);
    TL_TRY(survey(decoder, png));
    tl_shape *shape = &png->first.shape;
    const int channels = (int)tl_format_channels(shape->format);
    const tl_format with_alpha =
        tl_file_pixel_format(channels + channels % 2, TL_FORMAT_TYPE(shape->format));
    png->canvas = (tl_canvas){
        .width = shape->width, .height = shape->height, .pixel_bytes = tl_format_bytes(with_alpha)};
    if (shows_bare_canvas(decoder, png))
        shape->format = with_alpha;
    decoder->memory = 3 * (size_t)(shape->width * shape->height) * png->canvas.pixel_bytes;
    return select_frame(decoder, 0);
}

/* ---- Drawing ------------------------------------------------------------------------------ */

static void append_chunk(tl_text *file, const char *name, const uint8_t *data, size_t size) {
    uint8_t length[4], sum[4];
    tl_store_be32(length, (uint32_t)size);
    tl_store_be32(sum, checksum(name, data, size));
    tl_text_append(file, length, sizeof length);
    tl_text_append(file, name, 4);
    tl_text_append(file, data, size);
    tl_text_append(file, sum, sizeof sum);
}

static tl_status make_still(reader *png, size_t place) {
    chunk found = chunk_at(png->file, place);
    uint8_t header[HEADER_BYTES];
    memcpy(header, png->header.data, sizeof header);
    memcpy(header, found.data + TL_PNG_FRAME_WIDTH, SIZE_BYTES);
    png->still.length = 0;
    tl_text_append(&png->still, png->file.data, TL_PNG_SIGNATURE_BYTES);
    append_chunk(&png->still, "IHDR", header, sizeof header);
    if (png->palette.name)
        append_chunk(&png->still, "PLTE", png->palette.data, png->palette.size);
    if (png->transparency.name)
        append_chunk(&png->still, "tRNS", png->transparency.data, png->transparency.size);
    do {
        place += TL_PNG_CHUNK_FRAME + found.size;
        found = chunk_at(png->file, place);
        const size_t skipped = is_named(&found, "fdAT") ? TL_PNG_SEQUENCE_BYTES : 0;
        if (skipped || is_named(&found, "IDAT"))
            append_chunk(&png->still, "IDAT", found.data + skipped, found.size - skipped);
    } while (!is_named(&found, "fcTL") && !is_named(&found, "IEND"));
    append_chunk(&png->still, "IEND", header, 0);
    return tl_text_status(&png->still);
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
    if (shape->format != tl_decoder_page(png->outer)->shape.format)
        return damaged("its chunks contradict each other");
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

static tl_status draw_frame(const tl_decoder *decoder, reader *png, size_t place) {
    const uint8_t *control = chunk_at(png->file, place).data;
    TL_TRY(make_still(png, place));
    tl_decoder *still;
    TL_TRY(open_still(decoder, (tl_bytes){(uint8_t *)png->still.data, png->still.length}, &still));
    tl_status status = tl_canvas_start_image(&png->canvas, area_of(control),
                                             (tl_disposal)control[TL_PNG_FRAME_DISPOSAL]);
    if (status == TL_OK)
        status = draw_rows(png, still, control[TL_PNG_FRAME_BLENDS]);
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
        TL_TRY(draw_frame(decoder, png, frame_place(png, png->drawn)));
    return tl_canvas_read(&png->canvas, decoder, rows, stride, count);
}

static void close_animation(tl_decoder *decoder) {
    reader *png = decoder->state;
    tl_decoder_close(png->outer);
    tl_canvas_free(&png->canvas);
    tl_free(png->frames.data);
    tl_free(png->still.data);
}

const tl_read_driver tl_png_animation_reader = {.state_size = sizeof(reader),
                                                .open = open_animation,
                                                .select = select_frame,
                                                .read = read_rows,
                                                .close = close_animation};
