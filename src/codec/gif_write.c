/* Each frame covers the canvas and has its own palette. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/frames.h"
#include "codec/gif_library.h"
#include "codec/gif_quantise.h"

#include <string.h>

enum { LONGEST_BLOCK = 255, LEAST_VISIBLE_ALPHA = 128 };

typedef struct writer {
    GifFileType *file;
    tl_status output_status;
    bool is_abandoned;
    tl_shape canvas;
    uint32_t *pixels;
    uint8_t *indices;
} writer;

static int take_bytes(GifFileType *file, const GifByteType *bytes, int size) {
    tl_encoder *encoder = file->UserData;
    writer *gif = encoder->state;
    if (gif->output_status == TL_OK && !gif->is_abandoned)
        gif->output_status = tl_output_write(&encoder->output, bytes, (size_t)size);
    return gif->output_status == TL_OK ? size : 0;
}

static tl_status check(const writer *gif, int result) {
    TL_TRY(gif->output_status);
    return result == GIF_OK ? TL_OK : tl_gif_fail(gif->file->Error);
}

static tl_status put_application(const writer *gif, const char *name, tl_bytes bytes) {
    TL_TRY(check(gif, tl_gif.EGifPutExtensionLeader(gif->file, APPLICATION_EXT_FUNC_CODE)));
    TL_TRY(check(gif, tl_gif.EGifPutExtensionBlock(gif->file, TL_GIF_NAME_BYTES, name)));
    for (size_t done = 0; done < bytes.size; done += LONGEST_BLOCK) {
        const int size = (int)tl_min((int64_t)(bytes.size - done), LONGEST_BLOCK);
        TL_TRY(check(gif, tl_gif.EGifPutExtensionBlock(gif->file, size, bytes.data + done)));
    }
    return check(gif, tl_gif.EGifPutExtensionTrailer(gif->file));
}

static tl_status put_header(const tl_encoder *encoder, const writer *gif, ColorMapObject *map) {
    const tl_metadata *metadata = &encoder->page.metadata;
    tl_gif.EGifSetGifVersion(gif->file, true);
    TL_TRY(check(gif, tl_gif.EGifPutScreenDesc(gif->file, (int)gif->canvas.width,
                                               (int)gif->canvas.height, 8, 0, map)));
    if (encoder->options.pages > 1 && metadata->plays != 1) {
        uint8_t loops[3] = {TL_GIF_LOOP_BLOCK};
        tl_store_le16(loops + 1, (uint32_t)tl_clamp(metadata->plays - 1, 0, UINT16_MAX));
        TL_TRY(put_application(gif, TL_GIF_LOOPS, (tl_bytes){loops, sizeof loops}));
    }
    return metadata->profile.size ? put_application(gif, TL_GIF_PROFILE, metadata->profile) : TL_OK;
}

static tl_status begin_frame(tl_encoder *encoder) {
    writer *gif = encoder->state;
    TL_TRY(tl_check_frame_size(encoder, &gif->canvas));
    if (gif->file)
        return TL_OK;
    TL_TRY(tl_gif_load());
    const size_t count = (size_t)(gif->canvas.width * gif->canvas.height);
    gif->pixels = tl_allocate_aligned(count, sizeof *gif->pixels);
    gif->indices = tl_allocate_aligned(count, 1);
    if (!gif->pixels || !gif->indices)
        return TL_ERROR_MEMORY;
    int error = 0;
    gif->file = tl_gif.EGifOpen(encoder, take_bytes, &error);
    return gif->file ? TL_OK : tl_gif_fail(error);
}

/* A pixel is either there or not, so one that stays is flattened over white. */
static uint32_t pack_pixel(const uint8_t *pixel, uint32_t alpha) {
    if (alpha < LEAST_VISIBLE_ALPHA)
        return TL_CLEAR_PIXEL;
    uint32_t packed = 0;
    for (int c = 0; c < 3; c++)
        packed |= (UINT8_MAX - tl_rescale(UINT8_MAX - pixel[c], UINT8_MAX, alpha)) << 8 * c;
    return packed;
}

static tl_status write_rows(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                            int64_t count) {
    const writer *gif = encoder->state;
    const int64_t width = gif->canvas.width, step = tl_format_bytes(encoder->page.shape.format);
    uint32_t *to = gif->pixels + encoder->row * width;
    for (int64_t y = 0; y < count; y++, rows += stride)
        for (const uint8_t *pixel = rows; pixel < rows + width * step; pixel += step)
            *to++ = step == 3 ? pack_pixel(pixel, UINT8_MAX) : pack_pixel(pixel, pixel[3]);
    return TL_OK;
}

static tl_status put_control(const tl_encoder *encoder, const writer *gif, int clear_index) {
    const bool is_animated = encoder->options.pages > 1;
    if (!is_animated && clear_index == NO_TRANSPARENT_COLOR)
        return TL_OK;
    const int64_t ticks = (tl_frame_delay_ms(encoder) + TL_GIF_TICK_MS / 2) / TL_GIF_TICK_MS;
    const GraphicsControlBlock control = {
        .DisposalMode =
            tl_format_has_alpha(encoder->page.shape.format) ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
        .DelayTime = is_animated ? (int)tl_clamp(ticks, 1, UINT16_MAX) : 0,
        .TransparentColor = clear_index};
    GifByteType bytes[4];
    const int size = (int)tl_gif.EGifGCBToExtension(&control, bytes);
    return check(gif, tl_gif.EGifPutExtension(gif->file, GRAPHICS_EXT_FUNC_CODE, size, bytes));
}

static tl_status end_frame(tl_encoder *encoder) {
    const writer *gif = encoder->state;
    const int width = (int)gif->canvas.width, height = (int)gif->canvas.height;
    /* Some readers clear a frame away to transparent only if it has such a colour itself. */
    tl_quantised palette = {.has_clear = encoder->options.pages > 1 &&
                                         tl_format_has_alpha(encoder->page.shape.format)};
    TL_TRY(tl_quantise(gif->pixels, (size_t)width * (size_t)height, &palette, gif->indices));
    GifColorType colours[TL_PALETTE_COLOURS];
    memcpy(colours, palette.colours, sizeof colours);
    ColorMapObject map = {.ColorCount = 2, .BitsPerPixel = 1, .Colors = colours};
    for (; map.ColorCount < palette.count + palette.has_clear; map.BitsPerPixel++)
        map.ColorCount *= 2;

    const bool is_first = encoder->page_index == 0;
    if (is_first)
        TL_TRY(put_header(encoder, gif, &map));
    TL_TRY(put_control(encoder, gif, palette.has_clear ? palette.count : NO_TRANSPARENT_COLOR));
    TL_TRY(check(gif, tl_gif.EGifPutImageDesc(gif->file, 0, 0, width, height, false,
                                              is_first ? NULL : &map)));
    for (int64_t y = 0; y < height; y++)
        TL_TRY(check(gif, tl_gif.EGifPutLine(gif->file, gif->indices + y * width, width)));
    return TL_OK;
}

static tl_status finish(tl_encoder *encoder) {
    writer *gif = encoder->state;
    if (gif->file)
        tl_gif.EGifCloseFile(gif->file, NULL);
    gif->file = NULL;
    return gif->output_status;
}

static void close_gif(tl_encoder *encoder) {
    writer *gif = encoder->state;
    gif->is_abandoned = true;
    finish(encoder);
    tl_free(gif->pixels);
    tl_free(gif->indices);
}

const tl_write_driver tl_gif_writer = {.orders = TL_BIT(TL_ORDER_RGB) | TL_BIT(TL_ORDER_RGBA),
                                       .types = TL_BIT(TL_TYPE_UNORM8),
                                       .max_side = UINT16_MAX,
                                       .holds_pages = true,
                                       .is_always_lossy = true,
                                       .state_size = sizeof(writer),
                                       .begin = begin_frame,
                                       .write = write_rows,
                                       .end_page = end_frame,
                                       .finish = finish,
                                       .close = close_gif};
