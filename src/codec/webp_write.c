/* Each frame is encoded by itself and covers the canvas. libwebp's own animation encoder would
 * merge frames that are alike, and so change the number of pages. */
#include "base/numbers.h"
#include "codec/frames.h"
#include "codec/webp_library.h"

enum { LOSSLESS_EFFORT = 75, LONGEST_DELAY_MS = (1 << 24) - 1 };

typedef struct writer {
    WebPMux *file;
    WebPPicture picture;
    tl_shape canvas;
} writer;

static tl_status fail_memory(void) {
    return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
}

static tl_status check(WebPMuxError result) {
    if (result == WEBP_MUX_OK)
        return TL_OK;
    return result == WEBP_MUX_MEMORY_ERROR
               ? fail_memory()
               : TL_FAIL(TL_ERROR_LIMIT, "the result is more than a WebP file holds");
}

static tl_status add_chunk(const writer *webp, const char *name, tl_bytes bytes) {
    const WebPData data = {bytes.data, bytes.size};
    return bytes.size ? check(tl_webp_mux.WebPMuxSetChunk(webp->file, name, &data, true)) : TL_OK;
}

static tl_status start_file(const tl_encoder *encoder, writer *webp) {
    const tl_metadata *metadata = &encoder->page.metadata;
    TL_TRY(tl_webp_load());
    TL_TRY(tl_webp_mux_load());
    webp->file = tl_webp_mux.WebPNewInternal(WEBP_MUX_ABI_VERSION);
    if (!webp->file)
        return fail_memory();
    TL_TRY(add_chunk(webp, "ICCP", metadata->profile));
    TL_TRY(add_chunk(webp, "EXIF", metadata->exif));
    if (encoder->options.pages == 1)
        return TL_OK;
    const WebPMuxAnimParams animation = {.loop_count = (int)tl_min(metadata->plays, UINT16_MAX)};
    return check(tl_webp_mux.WebPMuxSetAnimationParams(webp->file, &animation));
}

static tl_status begin_frame(tl_encoder *encoder) {
    writer *webp = encoder->state;
    TL_TRY(tl_check_frame_size(encoder, &webp->canvas));
    if (!webp->file)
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

static tl_status add_frame(const tl_encoder *encoder, const writer *webp, WebPData bytes) {
    if (encoder->options.pages == 1)
        return check(tl_webp_mux.WebPMuxSetImage(webp->file, &bytes, true));
    const WebPMuxFrameInfo frame = {.bitstream = bytes,
                                    .duration =
                                        (int)tl_min(tl_frame_delay_ms(encoder), LONGEST_DELAY_MS),
                                    .id = WEBP_CHUNK_ANMF,
                                    .dispose_method = WEBP_MUX_DISPOSE_NONE,
                                    .blend_method = WEBP_MUX_NO_BLEND};
    return check(tl_webp_mux.WebPMuxPushFrame(webp->file, &frame, true));
}

static tl_status end_frame(tl_encoder *encoder) {
    writer *webp = encoder->state;
    WebPMemoryWriter bytes = {0};
    tl_status status = encode(encoder, &webp->picture, &bytes);
    tl_webp.WebPPictureFree(&webp->picture);
    if (status == TL_OK)
        status = add_frame(encoder, webp, (WebPData){bytes.mem, bytes.size});
    tl_webp.WebPMemoryWriterClear(&bytes);
    return status;
}

static tl_status finish(tl_encoder *encoder) {
    const writer *webp = encoder->state;
    WebPData bytes = {0};
    tl_status status = check(tl_webp_mux.WebPMuxAssemble(webp->file, &bytes));
    if (status == TL_OK)
        status = tl_output_write(&encoder->output, bytes.bytes, bytes.size);
    tl_webp.WebPFree((void *)bytes.bytes);
    return status;
}

static void close_webp(tl_encoder *encoder) {
    writer *webp = encoder->state;
    if (!webp->file)
        return;
    tl_webp.WebPPictureFree(&webp->picture);
    tl_webp_mux.WebPMuxDelete(webp->file);
}

const tl_write_driver tl_webp_writer = {.orders = TL_BIT(TL_ORDER_RGB) | TL_BIT(TL_ORDER_RGBA),
                                        .types = TL_BIT(TL_TYPE_UNORM8),
                                        .max_side = WEBP_MAX_DIMENSION,
                                        .holds_pages = true,
                                        .state_size = sizeof(writer),
                                        .begin = begin_frame,
                                        .write = write_rows,
                                        .end_page = end_frame,
                                        .finish = finish,
                                        .close = close_webp};
