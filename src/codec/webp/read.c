#include "codec/bytes.h"
#include "codec/canvas.h"
#include "codec/frames.h"
#include "codec/webp/library.h"

#include <string.h>

enum { RGBA = 4, FEATURE_BYTES = 32, LOSSLESS_FORMAT = 2 };

typedef struct chunk {
    char name[5];
    uint64_t place, size; /* of its head; of its data */
} chunk;

typedef struct frame {
    uint64_t start, end; /* of its alpha's and its picture's chunks */
    tl_area area;
    int delay_ms;
    bool has_alpha, replaces, is_cleared;
} frame;

typedef struct reader {
    unsigned flags;
    bool is_extended, has_lossless;
    tl_text frames, own;

    tl_canvas canvas;
    int64_t drawn;      /* frames */
    bool was_key_frame; /* the last: it did not depend on those before it */
    uint8_t *picture;   /* a still, or one frame */
} reader;

static tl_status fail_damaged(const char *part) {
    return TL_FAIL(TL_ERROR_DATA, "the WebP is damaged: %s cannot be decoded", part);
}

static const frame *frame_at(const reader *webp, int64_t page) {
    return (const frame *)webp->frames.data + page;
}

/* ---- The list of frames ------------------------------------------------------------------- */

static bool is_named(const chunk *found, const char *name) {
    return strcmp(found->name, name) == 0;
}

static uint64_t end_of(const chunk *found) {
    return found->place + TL_WEBP_CHUNK_HEAD + found->size;
}

static tl_status find_chunk(tl_input *input, uint64_t place, chunk *found) {
    const uint8_t *head;
    TL_TRY(tl_input_take_at(input, place, TL_WEBP_CHUNK_HEAD, &head));
    *found = (chunk){.place = place, .size = tl_load_le32(head + 4)};
    memcpy(found->name, head, 4);
    return TL_OK;
}

static tl_status take_data(tl_input *input, const chunk *found, size_t size, const uint8_t **data) {
    if (found->size < size)
        return fail_damaged("its header");
    return tl_input_take_at(input, found->place + TL_WEBP_CHUNK_HEAD, size, data);
}

/* Finds the picture's chunks between `place` and `end`, and adds the frame. */
static tl_status add_frame(tl_decoder *decoder, frame *added, uint64_t place, uint64_t end) {
    reader *webp = decoder->state;
    const tl_shape *canvas = &decoder->page.shape;
    chunk found = {0};
    for (; !is_named(&found, "VP8 ") && !is_named(&found, "VP8L");
         place = end_of(&found) + found.size % 2) {
        TL_TRY(find_chunk(&decoder->input, place, &found));
        if (end_of(&found) > end)
            return end_of(&found) > decoder->input.size ? tl_fail_cut_off()
                                                        : fail_damaged("a frame");
        if (is_named(&found, "ALPH") && (decoder->is_animation || webp->flags & TL_WEBP_HAS_ALPHA))
            added->start = place;
    }
    const size_t size = (size_t)tl_min((int64_t)found.size, FEATURE_BYTES) + TL_WEBP_CHUNK_HEAD;
    const uint8_t *start;
    WebPBitstreamFeatures features;
    TL_TRY(tl_input_take_at(&decoder->input, found.place, size, &start));
    if (tl_webp.WebPGetFeaturesInternal(start, size, &features, WEBP_DECODER_ABI_VERSION) !=
        VP8_STATUS_OK)
        return fail_damaged("its header");
    const bool is_lossless = features.format == LOSSLESS_FORMAT;
    webp->has_lossless |= is_lossless;
    added->has_alpha = is_lossless ? features.has_alpha : added->start != 0;
    added->start = added->start && !is_lossless ? added->start : found.place;
    added->end = end_of(&found);
    added->area.width = features.width;
    added->area.height = features.height;
    if (!webp->is_extended)
        decoder->page.shape = (tl_shape){.width = features.width, .height = features.height};
    const int64_t spare_x = canvas->width - added->area.x - features.width;
    const int64_t spare_y = canvas->height - added->area.y - features.height;
    if (spare_x < 0 || spare_y < 0 || (!decoder->is_animation && (spare_x || spare_y)))
        return TL_FAIL(TL_ERROR_DATA, "the WebP is damaged: a picture does not fit its canvas");
    TL_TRY(tl_decoder_count_page(decoder, (uint64_t)(canvas->width * canvas->height)));
    tl_text_append(&webp->frames, added, sizeof *added);
    return tl_text_status(&webp->frames);
}

static tl_status take_frame(tl_decoder *decoder, const chunk *found) {
    const uint8_t *data;
    if (end_of(found) > decoder->input.size)
        return tl_fail_cut_off();
    TL_TRY(take_data(&decoder->input, found, TL_WEBP_FRAME_BYTES, &data));
    frame added = {.area = {2 * (int64_t)tl_load_le24(data + TL_WEBP_FRAME_X),
                            2 * (int64_t)tl_load_le24(data + TL_WEBP_FRAME_Y), 0, 0},
                   .delay_ms = (int)tl_load_le24(data + TL_WEBP_FRAME_DELAY),
                   .replaces = data[TL_WEBP_FRAME_FLAGS] & TL_WEBP_REPLACES,
                   .is_cleared = data[TL_WEBP_FRAME_FLAGS] & TL_WEBP_IS_CLEARED};
    return add_frame(decoder, &added, found->place + TL_WEBP_CHUNK_HEAD + TL_WEBP_FRAME_BYTES,
                     end_of(found));
}

static tl_status take_metadata(tl_decoder *decoder, const chunk *found) {
    reader *webp = decoder->state;
    tl_metadata *metadata = &decoder->page.metadata;
    tl_bytes *part = is_named(found, "ICCP")   ? &metadata->profile
                     : is_named(found, "EXIF") ? &metadata->exif
                     : is_named(found, "XMP ") ? &metadata->xmp
                                               : NULL;
    if (end_of(found) > decoder->input.size ||
        found->size + webp->own.length > TL_MAX_METADATA_BYTES) {
        tl_decoder_spoilt_metadata(decoder);
        return TL_OK;
    }
    const uint8_t *whole;
    TL_TRY(
        tl_input_take_at(&decoder->input, found->place, TL_WEBP_CHUNK_HEAD + found->size, &whole));
    if (part)
        return tl_decoder_keep(decoder, part, whole + TL_WEBP_CHUNK_HEAD, found->size);
    tl_text_append(&webp->own, whole, TL_WEBP_CHUNK_HEAD + found->size);
    tl_text_append(&webp->own, "", found->size % 2);
    metadata->has_own_data = true;
    return TL_OK;
}

static tl_status take_chunk(tl_decoder *decoder, const chunk *found) {
    reader *webp = decoder->state;
    const uint8_t *data;
    if (is_named(found, "VP8X") && found->place == TL_WEBP_FILE_HEAD) {
        TL_TRY(take_data(&decoder->input, found, TL_WEBP_CANVAS_BYTES, &data));
        webp->is_extended = true;
        webp->flags = *data;
        decoder->is_animation = webp->flags & TL_WEBP_HAS_ANIMATION;
        decoder->page.shape = (tl_shape){.width = 1 + tl_load_le24(data + TL_WEBP_CANVAS_WIDTH),
                                         .height = 1 + tl_load_le24(data + TL_WEBP_CANVAS_HEIGHT)};
        return tl_decoder_check_size(decoder, decoder->page.shape.width, decoder->page.shape.height,
                                     1);
    }
    if (is_named(found, "ANIM")) {
        TL_TRY(take_data(&decoder->input, found, TL_WEBP_ANIMATION_BYTES, &data));
        decoder->page.metadata.plays = (int)tl_load_le16(data + TL_WEBP_PLAYS);
        return TL_OK;
    }
    if (is_named(found, "ANMF"))
        return decoder->is_animation ? take_frame(decoder, found) : fail_damaged("a frame");
    if (!is_named(found, "ALPH") && !is_named(found, "VP8 ") && !is_named(found, "VP8L"))
        return is_named(found, "VP8X") ? TL_OK : take_metadata(decoder, found);
    if (decoder->is_animation)
        return fail_damaged("a frame");
    return webp->frames.length ? TL_OK
                               : add_frame(decoder, &(frame){0}, found->place, decoder->input.size);
}

static tl_status list_chunks(tl_decoder *decoder, const reader *webp) {
    tl_input *input = &decoder->input;
    chunk file, found = {0};
    TL_TRY(find_chunk(input, 0, &file));
    const uint64_t end = (uint64_t)tl_min((int64_t)end_of(&file), (int64_t)input->size);
    uint64_t place = TL_WEBP_FILE_HEAD;
    for (; place + TL_WEBP_CHUNK_HEAD <= end; place = end_of(&found) + found.size % 2) {
        TL_TRY(find_chunk(input, place, &found));
        TL_TRY(take_chunk(decoder, &found));
    }
    /* Metadata comes after the last frame. Short of that, frames may be missing. */
    const bool may_lack_frames = decoder->is_animation && !is_named(&found, "EXIF") &&
                                 !is_named(&found, "XMP ") && place < end_of(&file);
    if (!webp->frames.length || may_lack_frames)
        return end_of(&file) > input->size ? tl_fail_cut_off() : fail_damaged("its header");
    if (place != end_of(&file) || place > input->size)
        tl_decoder_flaw(decoder, "it is not as long as it says");
    if (place >= input->size)
        return TL_OK;
    TL_TRY(tl_input_seek(input, place));
    return tl_decoder_note_end(decoder);
}

static bool covers(const reader *webp, const frame *one) {
    return one->area.width == webp->canvas.width && one->area.height == webp->canvas.height;
}

/* Later frames of an opaque animation use alpha too, for what has not changed. */
static bool shows_alpha(const tl_decoder *decoder, const reader *webp) {
    bool is_bare = true;
    for (int64_t page = 0; page < tl_decoder_page_count(decoder); page++) {
        const frame *one = frame_at(webp, page);
        if ((is_bare && !covers(webp, one)) || (one->has_alpha && (is_bare || one->replaces)))
            return true;
        is_bare = one->is_cleared;
    }
    return false;
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    decoder->page.metadata.delay_ms = frame_at(decoder->state, page)->delay_ms;
    return TL_OK;
}

static tl_status open_webp(tl_decoder *decoder) {
    reader *webp = decoder->state;
    tl_shape *shape = &decoder->page.shape;
    TL_TRY(tl_webp_load());
    TL_TRY(tl_input_make_seekable(&decoder->input));
    TL_TRY(list_chunks(decoder, webp));
    TL_TRY(tl_text_keep(&webp->own, &decoder->page_arena, &decoder->page.metadata.own));
    webp->canvas = (tl_canvas){.width = shape->width, .height = shape->height, .pixel_bytes = RGBA};
    shape->format = tl_file_pixel_format(3 + shows_alpha(decoder, webp), TL_TYPE_UNORM8);
    decoder->coding.is_lossy = !webp->has_lossless;
    /* Ours, and libwebp's own copy of a lossless picture. */
    decoder->memory = (size_t)(shape->width * shape->height) * RGBA * (2 + decoder->is_animation) +
                      2 * (size_t)(frame_at(webp, 0)->end - frame_at(webp, 0)->start);
    return select_frame(decoder, 0);
}

/* ---- Drawing ------------------------------------------------------------------------------ */

static tl_status decode(tl_decoder *decoder, const frame *one, size_t pixel_bytes) {
    reader *webp = decoder->state;
    const size_t stride = (size_t)one->area.width * pixel_bytes,
                 size = (size_t)(one->end - one->start);
    WebPDecoderConfig config;
    if (!tl_webp.WebPInitDecoderConfigInternal(&config, WEBP_DECODER_ABI_VERSION))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libwebp is not the version that was built against");
    if (!webp->picture && !(webp->picture = tl_allocate_aligned(
                                (size_t)(webp->canvas.width * webp->canvas.height), pixel_bytes)))
        return TL_ERROR_MEMORY;
    config.output.colorspace = pixel_bytes == RGBA ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA =
        (WebPRGBABuffer){webp->picture, (int)stride, stride * (size_t)one->area.height};
    const uint8_t *bytes;
    TL_TRY(tl_input_take_at(&decoder->input, one->start, size, &bytes));
    const VP8StatusCode result = tl_webp.WebPDecode(bytes, size, &config);
    if (result == VP8_STATUS_OUT_OF_MEMORY)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    return result == VP8_STATUS_OK ? TL_OK
                                   : fail_damaged(decoder->is_animation ? "a frame" : "its pixels");
}

/* With the rounding of libwebp's player, whose pixels Pillow gives. */
static void blend(const uint8_t *over, uint8_t *under) {
    const uint32_t upper = over[3], lower = under[3] * (256 - upper) >> 8;
    if (upper == 0)
        return;
    const uint32_t reciprocal = (1U << 24) / (upper + lower);
    for (int channel = 0; channel < 3; channel++)
        under[channel] =
            (uint8_t)((over[channel] * upper + under[channel] * lower) * reciprocal >> 24);
    under[3] = (uint8_t)(upper + lower);
}

static bool holds(tl_area area, int64_t x, int64_t y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

/* That player copies, and does not blend, where it knows the canvas to be bare. */
static tl_status draw_frame(tl_decoder *decoder, reader *webp) {
    const frame *one = frame_at(webp, webp->drawn), *last = webp->drawn ? one - 1 : NULL;
    const tl_area area = one->area, bare = last && last->is_cleared ? last->area : (tl_area){0};
    webp->was_key_frame = !last || (covers(webp, one) && (!one->has_alpha || one->replaces)) ||
                          (last->is_cleared && (covers(webp, last) || webp->was_key_frame));
    const bool blends = one->has_alpha && !one->replaces && !webp->was_key_frame;
    TL_TRY(decode(decoder, one, RGBA));
    TL_TRY(tl_canvas_start_image(&webp->canvas, area,
                                 one->is_cleared ? TL_DISPOSE_CLEAR : TL_DISPOSE_KEEP));
    for (int64_t y = 0; y < area.height; y++) {
        const uint8_t *from = webp->picture + y * area.width * RGBA;
        uint8_t *to = tl_canvas_row(&webp->canvas, y);
        if (!blends)
            memcpy(to, from, (size_t)area.width * RGBA);
        for (int64_t x = 0; blends && x < area.width; x++, from += RGBA, to += RGBA) {
            if (from[3] == UINT8_MAX || holds(bare, area.x + x, area.y + y))
                memcpy(to, from, RGBA);
            else
                blend(from, to);
        }
    }
    return TL_OK;
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    reader *webp = decoder->state;
    const size_t bytes = tl_format_bytes(decoder->page.shape.format);
    for (; webp->drawn <= decoder->page_index; webp->drawn++)
        TL_TRY(decoder->is_animation ? draw_frame(decoder, webp)
                                     : decode(decoder, frame_at(webp, 0), bytes));
    if (decoder->is_animation)
        return tl_canvas_read(&webp->canvas, decoder, rows, stride, count);
    const int64_t row_bytes = (int64_t)tl_page_row_bytes(&decoder->page);
    tl_copy_pixels(webp->picture + decoder->row * row_bytes, row_bytes, bytes, rows, stride, bytes,
                   webp->canvas.width, count);
    return TL_OK;
}

static void close_webp(tl_decoder *decoder) {
    reader *webp = decoder->state;
    tl_canvas_free(&webp->canvas);
    tl_free(webp->picture);
    tl_free(webp->frames.data);
    tl_free(webp->own.data);
}

const tl_read_driver tl_webp_reader = {.state_size = sizeof(reader),
                                       .open = open_webp,
                                       .select = select_frame,
                                       .read = read_rows,
                                       .close = close_webp};
