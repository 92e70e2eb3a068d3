/* A page is a frame as it is displayed: images are drawn on a canvas until one has a delay. The
 * file is gone through twice: first to list the frames, and then to draw them. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/canvas.h"
#include "codec/gif_library.h"
#include "codec/gif_wide_codes.h"

#include <string.h>

enum { RGBA = 4, LONGEST_ROW = UINT16_MAX, TRAILER = ';', GIFLIB_MOST_ROOT_BITS = 8 };
enum { DESCRIPTOR_BYTES = 9, HAS_PALETTE = 0x80, PALETTE_BITS = 7 };
enum { MOST_PIXELS_A_BYTE = TL_GIF_CODES * 8 / TL_GIF_MOST_CODE_BITS + 1 };

typedef struct reader {
    tl_bytes bytes;
    size_t position;
    bool is_cut_off;
    GifFileType *file;
    GraphicsControlBlock control; /* of the image that `file` is at */

    tl_page first;
    tl_text profile, delays; /* an int a page */

    size_t wide_place; /* of that image's code size, if it is too large for giflib; else 0 */
    tl_wide_codes wide;

    tl_canvas canvas;
    int64_t drawn; /* frames */
    GifPixelType line[LONGEST_ROW];
} reader;

static int give_bytes(GifFileType *file, GifByteType *bytes, int size) {
    reader *gif = file->UserData;
    gif->is_cut_off |= (size_t)size > gif->bytes.size - gif->position;
    if (gif->is_cut_off)
        return 0;
    memcpy(bytes, gif->bytes.data + gif->position, (size_t)size);
    if (gif->wide_place && gif->position == gif->wide_place)
        bytes[0] = GIFLIB_MOST_ROOT_BITS;
    gif->position += (size_t)size;
    return size;
}

static tl_status check(const reader *gif, int result) {
    if (gif->is_cut_off)
        return tl_fail_cut_off();
    return result == GIF_OK ? TL_OK : tl_gif_fail(gif->file->Error);
}

static tl_status rewind_file(reader *gif) {
    int error = 0;
    if (gif->file)
        tl_gif.DGifCloseFile(gif->file, NULL);
    gif->position = 0;
    gif->file = tl_gif.DGifOpen(gif, give_bytes, &error);
    return gif->file ? TL_OK : gif->is_cut_off ? tl_fail_cut_off() : tl_gif_fail(error);
}

/* A block is its length and then its bytes. */
static bool is_named(const GifByteType *block, const char *name) {
    return block && block[0] == TL_GIF_NAME_BYTES && !memcmp(block + 1, name, TL_GIF_NAME_BYTES);
}

static tl_status read_extension(reader *gif, bool is_survey) {
    int code;
    GifByteType *block;
    TL_TRY(check(gif, tl_gif.DGifGetExtension(gif->file, &code, &block)));
    if (code == GRAPHICS_EXT_FUNC_CODE && block)
        tl_gif.DGifExtensionToGCB(block[0], block + 1, &gif->control);
    const bool is_wanted = is_survey && code == APPLICATION_EXT_FUNC_CODE;
    const bool has_loops =
        is_wanted && (is_named(block, TL_GIF_LOOPS) || is_named(block, "ANIMEXTS1.0"));
    const bool has_profile = is_wanted && is_named(block, TL_GIF_PROFILE) && !gif->profile.length;
    while (block) {
        TL_TRY(check(gif, tl_gif.DGifGetExtensionNext(gif->file, &block)));
        if (block && has_loops && block[0] >= 3 && block[1] == TL_GIF_LOOP_BLOCK) {
            const int repeats = (int)tl_load_le16(block + 2);
            gif->first.metadata.plays = repeats ? repeats + 1 : 0;
        }
        if (block && has_profile)
            tl_text_append(&gif->profile, block + 1, block[0]);
    }
    return tl_text_status(&gif->profile);
}

/* Looks at an image before giflib does. An empty one may end the file without any data. */
static bool preview_image(reader *gif) {
    const uint8_t *descriptor = gif->bytes.data + gif->position;
    const size_t left = gif->bytes.size - gif->position;
    gif->wide_place = 0;
    if (left <= DESCRIPTOR_BYTES)
        return true;
    const unsigned flags = descriptor[DESCRIPTOR_BYTES - 1];
    const size_t size = DESCRIPTOR_BYTES + (flags & HAS_PALETTE ? 6U << (flags & PALETTE_BITS) : 0);
    if (size < left && descriptor[size] > GIFLIB_MOST_ROOT_BITS &&
        descriptor[size] < TL_GIF_MOST_CODE_BITS)
        gif->wide_place = gif->position + size;
    const bool is_empty = !tl_load_le16(descriptor + 4) || !tl_load_le16(descriptor + 6);
    return !is_empty || left > size + 1 || descriptor[left - 1] != TRAILER;
}

/* Reads up to the next image's pixels, or the end of the file. */
static tl_status find_image(reader *gif, bool is_survey, bool *found) {
    gif->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    GifRecordType type;
    do {
        TL_TRY(check(gif, tl_gif.DGifGetRecordType(gif->file, &type)));
        if (type == EXTENSION_RECORD_TYPE)
            TL_TRY(read_extension(gif, is_survey));
    } while (type == EXTENSION_RECORD_TYPE);
    *found = type == IMAGE_DESC_RECORD_TYPE && preview_image(gif);
    return *found ? check(gif, tl_gif.DGifGetImageHeader(gif->file)) : TL_OK;
}

static tl_status skip_pixels(const reader *gif) {
    GifByteType *block;
    do
        TL_TRY(check(gif, tl_gif.DGifGetCodeNext(gif->file, &block)));
    while (block);
    return TL_OK;
}

static tl_disposal disposal_of(const reader *gif) {
    return gif->control.DisposalMode == DISPOSE_BACKGROUND ? TL_DISPOSE_CLEAR
           : gif->control.DisposalMode == DISPOSE_PREVIOUS ? TL_DISPOSE_RESTORE
                                                           : TL_DISPOSE_KEEP;
}

static tl_area visible_part(const GifFileType *file) {
    const GifImageDesc *image = &file->Image;
    const int64_t x = tl_min(image->Left, file->SWidth), y = tl_min(image->Top, file->SHeight);
    return (tl_area){x, y, tl_min(image->Width, file->SWidth - x),
                     tl_min(image->Height, file->SHeight - y)};
}

static bool is_opaque_cover(const reader *gif) {
    const tl_area part = visible_part(gif->file);
    return part.width == gif->file->SWidth && part.height == gif->file->SHeight &&
           gif->control.TransparentColor == NO_TRANSPARENT_COLOR;
}

static tl_status add_frame(tl_decoder *decoder, reader *gif, int delay_ms) {
    TL_TRY(tl_decoder_count_page(decoder, gif->file->SWidth, gif->file->SHeight));
    tl_text_append(&gif->delays, &delay_ms, sizeof delay_ms);
    decoder->page_count = (int64_t)(gif->delays.length / sizeof delay_ms);
    return tl_text_status(&gif->delays);
}

/* Lists the frames, and finds whether any may show bare canvas. */
static tl_status survey(tl_decoder *decoder, reader *gif, bool *has_alpha) {
    bool is_bare = true, is_pending = true, found;
    uint64_t pixels = 0;
    for (;;) {
        TL_TRY(find_image(gif, true, &found));
        if (!found)
            break;
        const size_t start = gif->position;
        const uint64_t claimed =
            (uint64_t)gif->file->Image.Width * (uint64_t)gif->file->Image.Height;
        pixels += claimed;
        if (pixels > decoder->options.max_pixels)
            return TL_FAIL(TL_ERROR_LIMIT, "its images together have more pixels than the limit: "
                                           "raise it with --max-pixels");
        TL_TRY(skip_pixels(gif));
        if (claimed / MOST_PIXELS_A_BYTE > gif->position - start)
            return TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: it has too few bytes for its size");
        *has_alpha |= is_bare && !is_opaque_cover(gif);
        is_bare = tl_leaves_bare(disposal_of(gif), is_bare);
        is_pending = gif->control.DelayTime == 0;
        if (!is_pending)
            TL_TRY(add_frame(decoder, gif, gif->control.DelayTime * TL_GIF_TICK_MS));
    }
    *has_alpha |= pixels == 0;
    return is_pending ? add_frame(decoder, gif, 0) : TL_OK;
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    const reader *gif = decoder->state;
    decoder->page = gif->first;
    memcpy(&decoder->page.metadata.delay_ms, gif->delays.data + (size_t)page * sizeof(int),
           sizeof(int));
    return TL_OK;
}

static tl_status open_gif(tl_decoder *decoder) {
    reader *gif = decoder->state;
    TL_TRY(tl_gif_load());
    TL_TRY(tl_input_whole(&decoder->input, &gif->bytes));
    TL_TRY(rewind_file(gif));
    bool has_alpha = false;
    gif->first.metadata.plays = 1;
    TL_TRY(survey(decoder, gif, &has_alpha));
    gif->first.shape = (tl_shape){.width = gif->file->SWidth,
                                  .height = gif->file->SHeight,
                                  .format = tl_file_pixel_format(3 + has_alpha, TL_TYPE_UNORM8)};
    gif->first.metadata.profile = (tl_bytes){(uint8_t *)gif->profile.data, gif->profile.length};
    gif->canvas =
        (tl_canvas){.width = gif->file->SWidth, .height = gif->file->SHeight, .pixel_bytes = RGBA};
    decoder->memory = (size_t)(gif->first.shape.width * gif->first.shape.height) * 2 * RGBA;
    TL_TRY(rewind_file(gif));
    return select_frame(decoder, 0);
}

/* ---- Drawing ------------------------------------------------------------------------------ */

/* With no palette at all, an index is a grey level. */
static tl_status draw_line(reader *gif, int64_t y) {
    GifFileType *file = gif->file;
    TL_TRY(gif->wide_place ? tl_wide_codes_read(&gif->wide, gif->line, (size_t)file->Image.Width)
                           : check(gif, tl_gif.DGifGetLine(file, gif->line, file->Image.Width)));
    if (y >= gif->canvas.last.height)
        return TL_OK;
    const ColorMapObject *palette = file->Image.ColorMap ? file->Image.ColorMap : file->SColorMap;
    const int clear = gif->control.TransparentColor;
    uint8_t *pixel = tl_canvas_row(&gif->canvas, y);
    for (int64_t x = 0, width = gif->canvas.last.width; x < width; x++, pixel += RGBA) {
        const int index = gif->line[x];
        if (index == clear)
            continue;
        if (!palette)
            memset(pixel, index, 3);
        else if (index < palette->ColorCount)
            memcpy(pixel, &palette->Colors[index], 3);
        else
            return TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: colour %d is not in its palette",
                           index);
        pixel[3] = UINT8_MAX;
    }
    return TL_OK;
}

static tl_status draw_image(reader *gif) {
    static const struct {
        int first, step;
    } PASSES[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}; /* plain, then the four interlaced */
    const GifImageDesc *image = &gif->file->Image;
    TL_TRY(tl_canvas_start_image(&gif->canvas, visible_part(gif->file), disposal_of(gif)));
    if (gif->wide_place)
        tl_wide_codes_start(&gif->wide, gif->bytes.data[gif->wide_place],
                            gif->bytes.data + gif->wide_place + 1);
    if (!image->Width || !image->Height)
        return skip_pixels(gif);
    for (size_t pass = image->Interlace; pass < (image->Interlace ? TL_COUNT(PASSES) : 1); pass++)
        for (int y = PASSES[pass].first; y < image->Height; y += PASSES[pass].step)
            TL_TRY(draw_line(gif, y));
    return gif->wide_place ? skip_pixels(gif) : TL_OK;
}

static tl_status draw_frame(reader *gif) {
    bool found;
    do {
        TL_TRY(find_image(gif, false, &found));
        if (found)
            TL_TRY(draw_image(gif));
    } while (found && gif->control.DelayTime == 0);
    return TL_OK;
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    reader *gif = decoder->state;
    for (; gif->drawn <= decoder->page_index; gif->drawn++)
        TL_TRY(draw_frame(gif));
    return tl_canvas_read(&gif->canvas, decoder, rows, stride, count);
}

static void close_gif(tl_decoder *decoder) {
    reader *gif = decoder->state;
    if (gif->file)
        tl_gif.DGifCloseFile(gif->file, NULL);
    tl_free(gif->profile.data);
    tl_free(gif->delays.data);
    tl_canvas_free(&gif->canvas);
}

const tl_read_driver tl_gif_reader = {.state_size = sizeof(reader),
                                      .open = open_gif,
                                      .select = select_frame,
                                      .read = read_rows,
                                      .close = close_gif};
