/* A page is a frame as it is displayed: in a file that does not loop, images are drawn on a canvas
 * until one has a delay. The file is gone through twice: to list its images, and to draw them. */
#include "codec/gif/records.h"

#include <string.h>

enum { RGBA = 4 };
enum { MOST_PIXELS_A_BYTE = (1 << TL_GIF_MOST_CODE_BITS) * 8 / TL_GIF_MOST_CODE_BITS + 1 };

typedef struct image_entry {
    uint64_t pixels;
    int delay_ms;
} image_entry;

static tl_disposal disposal_of(const tl_gif_reading *gif) {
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

static bool is_opaque_cover(const tl_gif_reading *gif) {
    const tl_area part = visible_part(gif->file);
    return part.width == gif->file->SWidth && part.height == gif->file->SHeight &&
           gif->control.TransparentColor == NO_TRANSPARENT_COLOR;
}

static const ColorMapObject *palette_of(const GifFileType *file) {
    return file->Image.ColorMap ? file->Image.ColorMap : file->SColorMap;
}

static void follow_palette(tl_decoder *decoder, tl_gif_reading *gif) {
    const ColorMapObject *map = palette_of(gif->file);
    tl_palette own = {0};
    for (int index = 0;
         map && index < map->ColorCount && (gif->shares_palette || !gif->images.length); index++)
        tl_palette_append(&own, map->Colors[index].Red, map->Colors[index].Green,
                          map->Colors[index].Blue);
    if (!gif->images.length) {
        decoder->palette = own;
        gif->clear_index = gif->control.TransparentColor;
        gif->shares_palette = true;
    }
    gif->shares_palette = gif->shares_palette && own.count == decoder->palette.count &&
                          memcmp(own.colours, decoder->palette.colours, sizeof own.colours) == 0;
    if (gif->control.TransparentColor != gif->clear_index)
        gif->clear_index = NO_TRANSPARENT_COLOR;
}

/* Lists the images, and finds whether any may show bare canvas. */
static tl_status list_images(tl_decoder *decoder, tl_gif_reading *gif) {
    bool is_bare = true, has_pixels = false;
    for (bool found;;) {
        TL_TRY(tl_gif_find_image(decoder, &found));
        if (!found)
            break;
        const uint64_t start = tl_input_position(&decoder->input);
        const GifImageDesc *image = &gif->file->Image;
        const image_entry entry = {(uint64_t)image->Width * (uint64_t)image->Height,
                                   gif->control.DelayTime * TL_GIF_TICK_MS};
        if (entry.pixels)
            TL_TRY(tl_decoder_check_size(decoder, image->Width, image->Height, 1));
        TL_TRY(tl_gif_skip_pixels(gif));
        if (entry.pixels / MOST_PIXELS_A_BYTE > tl_input_position(&decoder->input) - start)
            return TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: it has too few bytes for its size");
        has_pixels |= entry.pixels > 0;
        gif->has_alpha |= is_bare && !is_opaque_cover(gif);
        is_bare = tl_leaves_bare(disposal_of(gif), is_bare);
        follow_palette(decoder, gif);
        tl_text_append(&gif->images, &entry, sizeof entry);
        TL_TRY(tl_text_status(&gif->images));
    }
    gif->has_alpha |= !has_pixels;
    return tl_decoder_note_end(decoder);
}

static tl_status list_frames(tl_decoder *decoder, tl_gif_reading *gif) {
    const image_entry *images = (const image_entry *)gif->images.data;
    const size_t count = gif->images.length / sizeof *images;
    const uint64_t canvas = (uint64_t)gif->file->SWidth * (uint64_t)gif->file->SHeight;
    uint64_t pixels = 0;
    for (size_t index = 0; index < count || index == 0; index++) {
        const image_entry entry = count ? images[index] : (image_entry){0};
        pixels += entry.pixels;
        if (!gif->loops && !entry.delay_ms && index + 1 < count)
            continue;
        TL_TRY(tl_decoder_count_page(decoder, pixels > canvas ? pixels : canvas));
        tl_text_append(&gif->delays, &entry.delay_ms, sizeof entry.delay_ms);
        pixels = 0;
    }
    return tl_text_status(&gif->delays);
}

/* Indices can be drawn if one palette serves all, and has an entry for the bare canvas. */
static void settle_palette(tl_decoder *decoder, tl_gif_reading *gif) {
    tl_palette *palette = &decoder->palette;
    if (!gif->shares_palette || (gif->has_alpha && gif->clear_index == NO_TRANSPARENT_COLOR)) {
        palette->count = 0;
    } else if (gif->has_alpha) {
        while (palette->count <= gif->clear_index)
            tl_palette_append(palette, 0, 0, 0);
        palette->clearness[gif->clear_index] = UINT8_MAX;
    }
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    const tl_gif_reading *gif = decoder->state;
    decoder->page.metadata.delay_ms = ((const int *)gif->delays.data)[page];
    return TL_OK;
}

static tl_status open_gif(tl_decoder *decoder) {
    tl_gif_reading *gif = decoder->state;
    tl_metadata *metadata = &decoder->page.metadata;
    TL_TRY(tl_gif_load());
    TL_TRY(tl_input_make_seekable(&decoder->input));
    TL_TRY(tl_gif_rewind(decoder));
    const int64_t width = gif->file->SWidth, height = gif->file->SHeight;
    TL_TRY(tl_decoder_check_size(decoder, width, height, 1));
    decoder->is_animation = gif->is_survey = true;
    metadata->plays = 1;
    TL_TRY(list_images(decoder, gif));
    TL_TRY(list_frames(decoder, gif));
    TL_TRY(tl_text_keep(&gif->own, &decoder->page_arena, &metadata->own));
    settle_palette(decoder, gif);
    if (gif->file->AspectByte)
        tl_set_resolution(metadata, TL_GIF_ASPECT_ONE, gif->file->AspectByte + TL_GIF_ASPECT_BIAS,
                          0);
    decoder->page.shape =
        (tl_shape){.width = width,
                   .height = height,
                   .format = tl_file_pixel_format(3 + gif->has_alpha, TL_TYPE_UNORM8)};
    gif->canvas = (tl_canvas){.width = width, .height = height, .pixel_bytes = RGBA};
    decoder->memory = (size_t)(width * height) * 2 * RGBA;
    gif->is_survey = false;
    TL_TRY(tl_gif_rewind(decoder));
    return select_frame(decoder, 0);
}

/* ---- Drawing ------------------------------------------------------------------------------ */

/* With no palette at all, an index is a grey level. */
static tl_status draw_line(tl_gif_reading *gif, int64_t y) {
    GifFileType *file = gif->file;
    TL_TRY(tl_gif_check(gif, tl_gif.DGifGetLine(file, gif->line, file->Image.Width)));
    if (y >= gif->canvas.last.height)
        return TL_OK;
    const ColorMapObject *palette = palette_of(file);
    const int clear = gif->control.TransparentColor;
    const size_t step = gif->canvas.pixel_bytes;
    uint8_t *pixel = tl_canvas_row(&gif->canvas, y);
    for (int64_t x = 0, width = gif->canvas.last.width; x < width; x++, pixel += step) {
        const int index = gif->line[x];
        if (index == clear)
            continue;
        if (palette && index >= palette->ColorCount)
            return TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: colour %d is not in its palette",
                           index);
        if (step == 1) {
            *pixel = (uint8_t)index;
            continue;
        }
        if (palette)
            memcpy(pixel, &palette->Colors[index], 3);
        else
            memset(pixel, index, 3);
        pixel[3] = UINT8_MAX;
    }
    return TL_OK;
}

static tl_status draw_image(tl_gif_reading *gif) {
    static const struct {
        int first, step;
    } PASSES[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}; /* plain, then the four interlaced */
    const GifImageDesc *image = &gif->file->Image;
    TL_TRY(tl_canvas_start_image(&gif->canvas, visible_part(gif->file), disposal_of(gif)));
    if (!image->Width || !image->Height)
        return tl_gif_skip_pixels(gif);
    for (size_t pass = image->Interlace; pass < (image->Interlace ? TL_COUNT(PASSES) : 1); pass++)
        for (int y = PASSES[pass].first; y < image->Height; y += PASSES[pass].step)
            TL_TRY(draw_line(gif, y));
    return TL_OK;
}

static tl_status draw_frame(tl_decoder *decoder, tl_gif_reading *gif) {
    bool found;
    do {
        TL_TRY(tl_gif_find_image(decoder, &found));
        if (found)
            TL_TRY(draw_image(gif));
    } while (found && !gif->loops && gif->control.DelayTime == 0);
    return TL_OK;
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    tl_gif_reading *gif = decoder->state;
    if (decoder->gives_indices) {
        gif->canvas.pixel_bytes = 1;
        gif->canvas.clear = gif->has_alpha ? (uint8_t)gif->clear_index : 0;
    }
    for (; gif->drawn <= decoder->page_index; gif->drawn++)
        TL_TRY(draw_frame(decoder, gif));
    return tl_canvas_read(&gif->canvas, decoder, rows, stride, count);
}

static void close_gif(tl_decoder *decoder) {
    tl_gif_reading *gif = decoder->state;
    if (gif->file)
        tl_gif.DGifCloseFile(gif->file, NULL);
    tl_free(gif->block.data);
    tl_free(gif->own.data);
    tl_free(gif->images.data);
    tl_free(gif->delays.data);
    tl_canvas_free(&gif->canvas);
}

const tl_read_driver tl_gif_reader = {.state_size = sizeof(tl_gif_reading),
                                      .open = open_gif,
                                      .select = select_frame,
                                      .read = read_rows,
                                      .close = close_gif};
