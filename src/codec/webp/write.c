/* Each frame is encoded by itself and covers the canvas. libwebp's own animation encoder would
 * merge frames that are alike, and so change the number of pages. */
#include "codec/bytes.h"
#include "codec/frames.h"
#include "codec/webp/library.h"

#include <string.h>

enum { LOSSLESS_EFFORT = 75, LONGEST_DELAY_MS = (1 << 24) - 1 };

typedef struct writer {
    WebPPicture picture;
    tl_shape canvas;
    bool is_extended;
    uint8_t flags;
    tl_text last_chunks; /* those that follow the frames */
} writer;

static tl_status fail_memory(void) {
    return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
}

static void append_head(tl_text *to, const char *name, size_t size) {
    uint8_t length[4];
    tl_store_le32(length, (uint32_t)size);
    tl_text_append(to, name, 4);
    tl_text_append(to, length, sizeof length);
}

static void append_chunk(tl_text *to, const char *name, tl_bytes data) {
    if (!data.size)
        return;
    append_head(to, name, data.size);
    tl_text_append(to, data.data, data.size);
    tl_text_append(to, "", data.size % 2);
}

static tl_status write_and_free(tl_encoder *encoder, tl_text *text) {
    const tl_status status =
        text->failed ? fail_memory() : tl_output_write(&encoder->output, text->data, text->length);
    tl_free(text->data);
    *text = (tl_text){0};
    return status;
}

static void append_file_head(const writer *webp, tl_text *to, uint64_t file_bytes) {
    uint8_t canvas[TL_WEBP_CANVAS_BYTES] = {webp->flags};
    tl_store_le24(canvas + TL_WEBP_CANVAS_WIDTH, (uint32_t)webp->canvas.width - 1);
    tl_store_le24(canvas + TL_WEBP_CANVAS_HEIGHT, (uint32_t)webp->canvas.height - 1);
    append_head(to, "RIFF", file_bytes - TL_WEBP_CHUNK_HEAD);
    tl_text_append(to, "WEBP", 4);
    append_chunk(to, "VP8X", (tl_bytes){canvas, sizeof canvas});
}

/* The head is written again at the end, when the size and the alpha are known. */
static tl_status start_file(tl_encoder *encoder, writer *webp) {
    const tl_metadata *metadata = &encoder->page.metadata;
    TL_TRY(tl_webp_load());
    webp->flags = (encoder->options.pages > 1 ? TL_WEBP_HAS_ANIMATION : 0) |
                  (metadata->profile.size ? TL_WEBP_HAS_PROFILE : 0) |
                  (metadata->exif.size ? TL_WEBP_HAS_EXIF : 0) |
                  (metadata->xmp.size ? TL_WEBP_HAS_XMP : 0);
    webp->is_extended = webp->flags || metadata->own.size;
    if (!webp->is_extended)
        return TL_OK;
    append_chunk(&webp->last_chunks, "EXIF", metadata->exif);
    append_chunk(&webp->last_chunks, "XMP ", metadata->xmp);
    tl_text_append(&webp->last_chunks, metadata->own.data, metadata->own.size);
    tl_text start = {0};
    append_file_head(webp, &start, TL_WEBP_CHUNK_HEAD);
    append_chunk(&start, "ICCP", metadata->profile);
    uint8_t animation[TL_WEBP_ANIMATION_BYTES] = {0};
    tl_store_le16(animation + TL_WEBP_PLAYS, (uint32_t)tl_min(metadata->plays, UINT16_MAX));
    if (encoder->options.pages > 1)
        append_chunk(&start, "ANIM", (tl_bytes){animation, sizeof animation});
    tl_output_make_seekable(&encoder->output);
    return write_and_free(encoder, &start);
}

static tl_status begin_frame(tl_encoder *encoder) {
    writer *webp = encoder->state;
    TL_TRY(tl_check_frame_size(encoder, &webp->canvas));
    if (encoder->page_index == 0)
        TL_TRY(start_file(encoder, webp));
    if (!tl_webp.WebPPictureInitInternal(&webp->picture, WEBP_ENCODER_ABI_VERSION))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libwebp is not the version that was built against");
    webp->picture.use_argb = true;
    webp->picture.width = (int)webp->canvas.width;
    webp->picture.height = (int)webp->canvas.height;
    return tl_webp.WebPPictureAlloc(&webp->picture) ? TL_OK : fail_memory();
}

static tl_status write_rows(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                            int64_t count) {
    const WebPPicture *picture = &((writer *)encoder->state)->picture;
    const size_t step = tl_format_bytes(encoder->page.shape.format);
    for (int64_t y = 0; y < count; y++) {
        uint32_t *to = picture->argb + (encoder->row + y) * picture->argb_stride;
        const uint8_t *pixel = rows + y * stride;
        for (int x = 0, width = picture->width; x < width; x++, pixel += step)
            to[x] = (uint32_t)(step == 3 ? UINT8_MAX : pixel[3]) << 24 | (uint32_t)pixel[0] << 16 |
                    (uint32_t)pixel[1] << 8 | pixel[2];
    }
    return TL_OK;
}

static tl_status encode(const tl_encoder *encoder, WebPPicture *picture, WebPMemoryWriter *bytes) {
    const bool is_lossless = encoder->options.lossless;
    WebPConfig config;
    tl_webp.WebPConfigInitInternal(
        &config, WEBP_PRESET_DEFAULT,
        (float)(is_lossless ? LOSSLESS_EFFORT : encoder->options.quality),
        WEBP_ENCODER_ABI_VERSION);
    config.lossless = config.exact = is_lossless;
    picture->writer = tl_webp.WebPMemoryWrite;
    picture->custom_ptr = bytes;
    if (tl_webp.WebPEncode(&config, picture))
        return TL_OK;
    const WebPEncodingError error = picture->error_code;
    if (error != VP8_ENC_ERROR_PARTITION0_OVERFLOW && error != VP8_ENC_ERROR_PARTITION_OVERFLOW &&
        error != VP8_ENC_ERROR_FILE_TOO_BIG)
        return fail_memory();
    return TL_FAIL(TL_ERROR_LIMIT, "the picture has more detail than a WebP file holds: lower "
                                   "--quality, or choose another format");
}

/* `file` is a whole WebP of this one picture, whose head gives way to ours. */
static tl_status add_frame(tl_encoder *encoder, writer *webp, tl_bytes file) {
    if (!webp->is_extended)
        return tl_output_write(&encoder->output, file.data, file.size);
    WebPBitstreamFeatures features = {0};
    tl_webp.WebPGetFeaturesInternal(file.data, file.size, &features, WEBP_DECODER_ABI_VERSION);
    webp->flags |= features.has_alpha ? TL_WEBP_HAS_ALPHA : 0;
    const bool has_canvas = memcmp(file.data + TL_WEBP_FILE_HEAD, "VP8X", 4) == 0;
    const size_t head =
        TL_WEBP_FILE_HEAD + (has_canvas ? TL_WEBP_CHUNK_HEAD + TL_WEBP_CANVAS_BYTES : 0);
    if (encoder->output.size + file.size + webp->last_chunks.length >
        UINT32_MAX - 2 * TL_WEBP_FRAME_BYTES)
        return TL_FAIL(TL_ERROR_LIMIT, "the result is more than a WebP file holds");
    if (encoder->options.pages > 1) {
        uint8_t frame[TL_WEBP_FRAME_BYTES] = {[TL_WEBP_FRAME_FLAGS] = TL_WEBP_REPLACES};
        tl_store_le24(frame + TL_WEBP_FRAME_WIDTH, (uint32_t)webp->canvas.width - 1);
        tl_store_le24(frame + TL_WEBP_FRAME_HEIGHT, (uint32_t)webp->canvas.height - 1);
        tl_store_le24(frame + TL_WEBP_FRAME_DELAY,
                      (uint32_t)tl_min(tl_frame_delay_ms(encoder), LONGEST_DELAY_MS));
        tl_text start = {0};
        append_head(&start, "ANMF", sizeof frame + file.size - head);
        tl_text_append(&start, frame, sizeof frame);
        TL_TRY(write_and_free(encoder, &start));
    }
    return tl_output_write(&encoder->output, file.data + head, file.size - head);
}

static tl_status end_frame(tl_encoder *encoder) {
    writer *webp = encoder->state;
    WebPMemoryWriter bytes = {0};
    tl_status status = encode(encoder, &webp->picture, &bytes);
    tl_webp.WebPPictureFree(&webp->picture);
    if (status == TL_OK)
        status = add_frame(encoder, webp, (tl_bytes){bytes.mem, bytes.size});
    tl_webp.WebPMemoryWriterClear(&bytes);
    return status;
}

static tl_status finish(tl_encoder *encoder) {
    writer *webp = encoder->state;
    if (!webp->is_extended)
        return TL_OK;
    TL_TRY(write_and_free(encoder, &webp->last_chunks));
    TL_TRY(tl_output_seek(&encoder->output, 0));
    tl_text head = {0};
    append_file_head(webp, &head, encoder->output.size);
    return write_and_free(encoder, &head);
}

static void close_webp(tl_encoder *encoder) {
    writer *webp = encoder->state;
    if (webp->picture.width)
        tl_webp.WebPPictureFree(&webp->picture);
    tl_free(webp->last_chunks.data);
}

/* libwebp's peaks on noise, which are its highest. It codes alpha as a lossless picture. */
static size_t bytes_a_pixel(const tl_encode_options *options, const tl_shape *shape) {
    enum { LOSSY = 24, FINE_AND_LOSSY = 34, LOSSLESS = 40, ALPHA = 24 };
    if (options->lossless)
        return LOSSLESS;
    return (options->quality > TL_DEFAULT_QUALITY ? FINE_AND_LOSSY : LOSSY) +
           (tl_format_has_alpha(shape->format) ? ALPHA : 0);
}

const tl_write_driver tl_webp_writer = {.orders = TL_BIT(TL_ORDER_RGB) | TL_BIT(TL_ORDER_RGBA),
                                        .types = TL_BIT(TL_TYPE_UNORM8),
                                        .max_side = WEBP_MAX_DIMENSION,
                                        .traits = TL_HOLDS_PAGES | TL_HOLDS_ANIMATION |
                                                  TL_HOLDS_PROFILE | TL_HOLDS_EXIF | TL_HOLDS_XMP |
                                                  TL_IS_LOSSY,
                                        .bytes_a_pixel = bytes_a_pixel,
                                        .state_size = sizeof(writer),
                                        .begin = begin_frame,
                                        .write = write_rows,
                                        .end_page = end_frame,
                                        .finish = finish,
                                        .close = close_webp};
