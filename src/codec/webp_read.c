#include "codec/bytes.h"
#include "codec/frames.h"
#include "codec/webp_library.h"

enum { RGBA = 4, RIFF_HEADER_BYTES = 8 };

typedef struct reader {
    WebPData data;
    WebPDemuxer *chunks;
    bool is_animated;
    tl_page first;

    WebPAnimDecoder *player;
    int64_t decoded;  /* frames */
    uint8_t *picture; /* a still's is ours; an animation's is the player's, and always RGBA */
} reader;

static tl_status fail_damaged(const char *part) {
    return TL_FAIL(TL_ERROR_DATA, "the WebP is damaged: %s cannot be decoded", part);
}

static tl_bytes find_chunk(const reader *webp, const char *name) {
    WebPChunkIterator found;
    if (!tl_webp_demux.WebPDemuxGetChunk(webp->chunks, name, 1, &found))
        return (tl_bytes){0};
    const tl_bytes bytes = {found.chunk.bytes, found.chunk.size};
    tl_webp_demux.WebPDemuxReleaseChunkIterator(&found);
    return bytes;
}

static uint32_t fact(const reader *webp, WebPFormatFeature which) {
    return tl_webp_demux.WebPDemuxGetI(webp->chunks, which);
}

static tl_status find_frame(const reader *webp, int64_t page, WebPIterator *frame) {
    WebPIterator found;
    if (!tl_webp_demux.WebPDemuxGetFrame(webp->chunks, (int)page + 1, &found))
        return fail_damaged("a frame");
    *frame = found;
    tl_webp_demux.WebPDemuxReleaseIterator(&found);
    return TL_OK;
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    const reader *webp = decoder->state;
    WebPIterator frame;
    TL_TRY(find_frame(webp, page, &frame));
    decoder->page = webp->first;
    decoder->page.metadata.delay_ms = frame.duration;
    return TL_OK;
}

/* Counts the frames, and finds whether any may show bare canvas. Later frames of an opaque
 * animation use alpha too, for what has not changed. */
static tl_status survey(tl_decoder *decoder, const reader *webp, bool *has_alpha) {
    const tl_shape *canvas = &webp->first.shape;
    decoder->page_count = fact(webp, WEBP_FF_FRAME_COUNT);
    for (int64_t page = 0; page < decoder->page_count; page++)
        TL_TRY(tl_decoder_count_page(decoder, canvas->width, canvas->height));
    bool is_bare = true;
    for (int64_t page = 0; page < decoder->page_count && !*has_alpha; page++) {
        WebPIterator frame;
        TL_TRY(find_frame(webp, page, &frame));
        const bool covers = frame.width == canvas->width && frame.height == canvas->height;
        *has_alpha = (is_bare && !covers) ||
                     (frame.has_alpha && (is_bare || frame.blend_method == WEBP_MUX_NO_BLEND));
        is_bare = frame.dispose_method == WEBP_MUX_DISPOSE_BACKGROUND;
    }
    return TL_OK;
}

static tl_status open_webp(tl_decoder *decoder) {
    reader *webp = decoder->state;
    TL_TRY(tl_webp_load());
    TL_TRY(tl_webp_demux_load());
    tl_bytes bytes;
    TL_TRY(tl_input_whole(&decoder->input, &bytes));
    if (bytes.size < RIFF_HEADER_BYTES ||
        bytes.size - RIFF_HEADER_BYTES < tl_load_le32(bytes.data + 4))
        return tl_fail_cut_off();
    webp->data = (WebPData){bytes.data, bytes.size};
    webp->chunks = tl_webp_demux.WebPDemuxInternal(&webp->data, 0, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!webp->chunks)
        return fail_damaged("its header");
    webp->is_animated = fact(webp, WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG;
    tl_shape *shape = &webp->first.shape;
    shape->width = fact(webp, WEBP_FF_CANVAS_WIDTH);
    shape->height = fact(webp, WEBP_FF_CANVAS_HEIGHT);
    bool has_alpha = false;
    TL_TRY(survey(decoder, webp, &has_alpha));
    shape->format = tl_file_pixel_format(3 + has_alpha, TL_TYPE_UNORM8);
    webp->first.metadata = (tl_metadata){.profile = find_chunk(webp, "ICCP"),
                                         .exif = find_chunk(webp, "EXIF"),
                                         .plays = (int)fact(webp, WEBP_FF_LOOP_COUNT)};
    decoder->memory = (size_t)(shape->width * shape->height) * RGBA * (2 + webp->is_animated);
    return select_frame(decoder, 0);
}

static tl_status decode_still(const tl_decoder *decoder, reader *webp) {
    const size_t stride = tl_page_row_bytes(&decoder->page);
    const size_t height = (size_t)decoder->page.shape.height;
    WebPDecoderConfig config;
    if (!tl_webp.WebPInitDecoderConfigInternal(&config, WEBP_DECODER_ABI_VERSION))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libwebp is not the version that was built against");
    webp->picture = tl_allocate_aligned(height, stride);
    if (!webp->picture)
        return TL_ERROR_MEMORY;
    config.output.colorspace =
        tl_format_has_alpha(decoder->page.shape.format) ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){webp->picture, (int)stride, stride * height};
    const VP8StatusCode result = tl_webp.WebPDecode(webp->data.bytes, webp->data.size, &config);
    if (result == VP8_STATUS_OUT_OF_MEMORY)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    return result == VP8_STATUS_OK ? TL_OK : fail_damaged("its pixels");
}

static tl_status decode_next_frame(reader *webp) {
    if (!webp->player)
        webp->player =
            tl_webp_demux.WebPAnimDecoderNewInternal(&webp->data, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!webp->player)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory for the animation's canvas");
    int time;
    return tl_webp_demux.WebPAnimDecoderGetNext(webp->player, &webp->picture, &time)
               ? TL_OK
               : fail_damaged("a frame");
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    reader *webp = decoder->state;
    for (; webp->decoded <= decoder->page_index; webp->decoded++)
        TL_TRY(webp->is_animated ? decode_next_frame(webp) : decode_still(decoder, webp));
    const int64_t width = decoder->page.shape.width;
    const size_t wanted = tl_format_bytes(decoder->page.shape.format);
    const size_t held = webp->is_animated ? RGBA : wanted;
    tl_copy_pixels(webp->picture + decoder->row * width * (int64_t)held, width * (int64_t)held,
                   held, rows, stride, wanted, width, count);
    return TL_OK;
}

static void close_webp(tl_decoder *decoder) {
    reader *webp = decoder->state;
    if (!webp->is_animated)
        tl_free(webp->picture);
    if (webp->player)
        tl_webp_demux.WebPAnimDecoderDelete(webp->player);
    if (webp->chunks)
        tl_webp_demux.WebPDemuxDelete(webp->chunks);
}

const tl_read_driver tl_webp_reader = {.state_size = sizeof(reader),
                                       .open = open_webp,
                                       .select = select_frame,
                                       .read = read_rows,
                                       .close = close_webp};
