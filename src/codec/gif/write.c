/* Each frame covers the canvas and has its own palette. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/frames.h"
#include "codec/gif/library.h"
#include "codec/gif/quantise.h"

#include <math.h>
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

/* An application's extension starts with its name, and a comment has none. */
static tl_status put_extension(const writer *gif, const char *name, tl_bytes bytes) {
    if (!bytes.size)
        return TL_OK;
    TL_TRY(check(gif, tl_gif.EGifPutExtensionLeader(gif->file, name ? APPLICATION_EXT_FUNC_CODE
                                                                    : COMMENT_EXT_FUNC_CODE)));
    if (name)
        TL_TRY(check(gif, tl_gif.EGifPutExtensionBlock(gif->file, TL_GIF_NAME_BYTES, name)));
    for (size_t done = 0; done < bytes.size; done += LONGEST_BLOCK) {
        const int size = (int)tl_min((int64_t)(bytes.size - done), LONGEST_BLOCK);
        TL_TRY(check(gif, tl_gif.EGifPutExtensionBlock(gif->file, size, bytes.data + done)));
    }
    return check(gif, tl_gif.EGifPutExtensionTrailer(gif->file));
}

static tl_status put_xmp(tl_output *output, tl_bytes xmp) {
    static const char START[] = "!\xFF\x0B" TL_GIF_XMP;
    uint8_t trailer[TL_GIF_XMP_TRAILER_BYTES + 1] = {1};
    for (size_t at = 1; at < TL_GIF_XMP_TRAILER_BYTES; at++)
        trailer[at] = (uint8_t)(TL_GIF_XMP_TRAILER_BYTES - 1 - at);
    TL_TRY(tl_output_write(output, START, strlen(START)));
    TL_TRY(tl_output_write(output, xmp.data, strnlen((const char *)xmp.data, xmp.size)));
    return tl_output_write(output, trailer, sizeof trailer);
}

static tl_status put_header(tl_encoder *encoder, const writer *gif, ColorMapObject *map) {
    const tl_metadata *metadata = &encoder->page.metadata;
    tl_gif.EGifSetGifVersion(gif->file, true);
    if (metadata->aspect)
        gif->file->AspectByte = (GifByteType)fmin(
            fmax(round(metadata->aspect * TL_GIF_ASPECT_ONE) - TL_GIF_ASPECT_BIAS, 1), UINT8_MAX);
    TL_TRY(check(gif, tl_gif.EGifPutScreenDesc(gif->file, (int)gif->canvas.width,
                                               (int)gif->canvas.height, 8, 0, map)));
    if (encoder->options.pages > 1 && metadata->plays != 1) {
        uint8_t loops[3] = {TL_GIF_LOOP_BLOCK};
        tl_store_le16(loops + 1, (uint32_t)tl_clamp(metadata->plays - 1, 0, UINT16_MAX));
        TL_TRY(put_extension(gif, TL_GIF_LOOPS, (tl_bytes){loops, sizeof loops}));
    }
    TL_TRY(put_extension(gif, TL_GIF_PROFILE, metadata->profile));
    if (metadata->xmp.size)
        TL_TRY(put_xmp(&encoder->output, metadata->xmp));
    return metadata->own.size
               ? tl_output_write(&encoder->output, metadata->own.data, metadata->own.size)
               : put_extension(gif, NULL, metadata->comment);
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
    if (encoder->page.palette) {
        tl_copy_pixels(rows, stride, 1, gif->indices + encoder->row * width, width, 1, width,
                       count);
        return TL_OK;
    }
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
        .DisposalMode = clear_index != NO_TRANSPARENT_COLOR ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
        .DelayTime = is_animated ? (int)tl_clamp(ticks, 1, UINT16_MAX) : 0,
        .TransparentColor = clear_index};
    GifByteType bytes[4];
    const int size = (int)tl_gif.EGifGCBToExtension(&control, bytes);
    return check(gif, tl_gif.EGifPutExtension(gif->file, GRAPHICS_EXT_FUNC_CODE, size, bytes));
}

/* Fills `colours`, and the indices unless the page came as such. */
static tl_status choose_colours(tl_encoder *encoder, GifColorType *colours, int *count,
                                int *clear_index) {
    const writer *gif = encoder->state;
    const tl_palette *given = encoder->page.palette;
    *clear_index = NO_TRANSPARENT_COLOR;
    for (*count = 0; given && *count < given->count; ++*count) {
        colours[*count] =
            (GifColorType){tl_palette_byte(given, *count, 0), tl_palette_byte(given, *count, 1),
                           tl_palette_byte(given, *count, 2)};
        *clear_index = given->clearness[*count] ? *count : *clear_index;
    }
    /* In a PNG, an index past the palette is black. */
    for (int64_t place = 0; given && place < gif->canvas.width * gif->canvas.height; place++)
        while (*count <= gif->indices[place])
            colours[(*count)++] = (GifColorType){0};
    if (given)
        return TL_OK;
    /* Some readers clear a frame away to transparent only if it has such a colour itself. */
    tl_quantised palette = {.has_clear = encoder->options.pages > 1 &&
                                         tl_format_has_alpha(encoder->page.shape.format)};
    TL_TRY(tl_quantise(gif->pixels, (size_t)(gif->canvas.width * gif->canvas.height), &palette,
                       gif->indices));
    memcpy(colours, palette.colours, sizeof palette.colours);
    *count = palette.count + palette.has_clear;
    *clear_index = palette.has_clear ? palette.count : NO_TRANSPARENT_COLOR;
    encoder->unwritten.has_fewer_colours |= palette.is_reduced;
    return TL_OK;
}

static tl_status end_frame(tl_encoder *encoder) {
    const writer *gif = encoder->state;
    const int width = (int)gif->canvas.width, height = (int)gif->canvas.height;
    GifColorType colours[TL_PALETTE_COLOURS] = {0};
    int count, clear_index;
    TL_TRY(choose_colours(encoder, colours, &count, &clear_index));
    ColorMapObject map = {.ColorCount = 2, .BitsPerPixel = 1, .Colors = colours};
    for (; map.ColorCount < count; map.BitsPerPixel++)
        map.ColorCount *= 2;

    const bool is_first = encoder->page_index == 0;
    if (is_first)
        TL_TRY(put_header(encoder, gif, &map));
    TL_TRY(put_control(encoder, gif, clear_index));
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

static size_t bytes_a_pixel(const tl_encode_options *options, const tl_shape *shape) {
    (void)options, (void)shape;
    return sizeof(uint32_t) + 1;
}

const tl_write_driver tl_gif_writer = {
    .orders = TL_BIT(TL_ORDER_RGB) | TL_BIT(TL_ORDER_RGBA),
    .types = TL_BIT(TL_TYPE_UNORM8),
    .max_side = UINT16_MAX,
    .traits = TL_HOLDS_PAGES | TL_HOLDS_ANIMATION | TL_HOLDS_PALETTE | TL_HOLDS_CLEAR_INDEX |
              TL_HOLDS_PROFILE | TL_HOLDS_XMP | TL_HOLDS_COMMENT | TL_HAS_NO_LOSSLESS_MODE,
    .bytes_a_pixel = bytes_a_pixel,
    .state_size = sizeof(writer),
    .begin = begin_frame,
    .write = write_rows,
    .end_page = end_frame,
    .finish = finish,
    .close = close_gif};
