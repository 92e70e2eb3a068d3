/* A page is a frame as it is displayed: in a file that does not loop, images are drawn on a canvas
 * until one has a delay. The file is gone through twice: to list its images, and to draw them. */
#include "codec/bytes.h"
#include "codec/canvas.h"
#include "codec/gif_library.h"

#include <string.h>

enum { RGBA = 4, LONGEST_ROW = UINT16_MAX, EXTENSION = '!', IMAGE = ',', TRAILER = ';' };
enum { DESCRIPTOR_BYTES = 10, HAS_PALETTE = 0x80, PALETTE_BITS = 7 };
enum { MOST_ROOT_BITS = 8, MOST_CODE_BITS = 12 };
enum { MOST_PIXELS_A_BYTE = (1 << MOST_CODE_BITS) * 8 / MOST_CODE_BITS + 1 };

typedef struct image_entry {
    uint64_t pixels;
    int delay_ms;
} image_entry;

typedef struct reader {
    GifFileType *file;
    tl_status input_status;
    GraphicsControlBlock control; /* of the image that `file` is at */
    bool has_control, has_run_out;

    bool is_survey, loops, has_alpha;
    bool shares_palette; /* all images have the first one's colours, and its transparent index */
    int clear_index;
    tl_text block, own;
    tl_text images, delays; /* an image_entry an image, and an int a page */

    tl_canvas canvas;
    int64_t drawn; /* frames */
    GifPixelType line[LONGEST_ROW];
} reader;

/* A file may end without the empty block that closes its last image. */
static int give_bytes(GifFileType *file, GifByteType *bytes, int size) {
    tl_decoder *decoder = file->UserData;
    reader *gif = decoder->state;
    if (size == 1 && !gif->has_run_out &&
        tl_input_position(&decoder->input) == decoder->input.size) {
        gif->has_run_out = true;
        *bytes = 0;
    } else if (gif->input_status == TL_OK) {
        gif->input_status = tl_input_read(&decoder->input, bytes, (size_t)size);
    }
    return gif->input_status == TL_OK ? size : 0;
}

static tl_status check(const reader *gif, int result) {
    TL_TRY(gif->input_status);
    return result == GIF_OK   ? TL_OK
           : gif->has_run_out ? tl_fail_cut_off()
                              : tl_gif_fail(gif->file->Error);
}

static tl_status rewind_file(tl_decoder *decoder) {
    reader *gif = decoder->state;
    int error = 0;
    if (gif->file)
        tl_gif.DGifCloseFile(gif->file, NULL);
    gif->file = NULL;
    gif->has_run_out = false;
    TL_TRY(tl_input_seek(&decoder->input, 0));
    gif->file = tl_gif.DGifOpen(decoder, give_bytes, &error);
    TL_TRY(gif->input_status);
    return gif->file ? TL_OK : tl_gif_fail(error);
}

/* ---- Extensions --------------------------------------------------------------------------- */

/* An extension as it is stored: its two bytes, then blocks that each start with their length. */
enum { FIRST_BLOCK = 2, AFTER_NAME = FIRST_BLOCK + 1 + TL_GIF_NAME_BYTES };

static bool is_named(tl_bytes stored, const char *name) {
    return stored.size >= AFTER_NAME && stored.data[FIRST_BLOCK] == TL_GIF_NAME_BYTES &&
           memcmp(stored.data + FIRST_BLOCK + 1, name, TL_GIF_NAME_BYTES) == 0;
}

static tl_status keep_content(tl_decoder *decoder, tl_bytes stored, size_t at, tl_bytes *kept) {
    if (kept->size)
        return TL_OK;
    tl_text content = {0};
    for (; at < stored.size; at += 1 + stored.data[at])
        tl_text_append(&content, stored.data + at + 1, stored.data[at]);
    return tl_text_keep(&content, &decoder->page_arena, kept);
}

static tl_status take_extension(tl_decoder *decoder, int code, tl_bytes stored) {
    reader *gif = decoder->state;
    tl_metadata *metadata = &decoder->page.metadata;
    const bool is_application = code == APPLICATION_EXT_FUNC_CODE;
    const uint8_t *rest = stored.data + AFTER_NAME;
    if (is_application && (is_named(stored, TL_GIF_LOOPS) || is_named(stored, "ANIMEXTS1.0"))) {
        if (rest[0] >= 3 && rest[1] == TL_GIF_LOOP_BLOCK) {
            gif->loops = true;
            metadata->plays = tl_load_le16(rest + 2) ? (int)tl_load_le16(rest + 2) + 1 : 0;
        }
        return TL_OK;
    }
    if (is_application && is_named(stored, TL_GIF_PROFILE))
        return keep_content(decoder, stored, AFTER_NAME, &metadata->profile);
    if (is_application && is_named(stored, TL_GIF_XMP) &&
        stored.size > AFTER_NAME + TL_GIF_XMP_TRAILER_BYTES)
        return tl_decoder_keep(decoder, &metadata->xmp, rest,
                               stored.size - AFTER_NAME - TL_GIF_XMP_TRAILER_BYTES - 1);
    if (!is_application && code != COMMENT_EXT_FUNC_CODE)
        return TL_OK;
    tl_decoder_add_block(decoder, &gif->own, stored.data, stored.size);
    metadata->has_own_data |= is_application;
    return is_application ? TL_OK : keep_content(decoder, stored, FIRST_BLOCK, &metadata->comment);
}

static tl_status read_extension(tl_decoder *decoder) {
    reader *gif = decoder->state;
    int code;
    GifByteType *block;
    TL_TRY(check(gif, tl_gif.DGifGetExtension(gif->file, &code, &block)));
    if (code == GRAPHICS_EXT_FUNC_CODE && block) {
        tl_gif.DGifExtensionToGCB(block[0], block + 1, &gif->control);
        gif->has_control = true;
    }
    gif->block.length = 0;
    tl_text_append(&gif->block, (uint8_t[]){EXTENSION, (uint8_t)code}, FIRST_BLOCK);
    while (block) {
        if (gif->is_survey && gif->block.length <= TL_MAX_METADATA_BYTES)
            tl_text_append(&gif->block, block, 1 + (size_t)block[0]);
        TL_TRY(check(gif, tl_gif.DGifGetExtensionNext(gif->file, &block)));
    }
    tl_text_append(&gif->block, "", 1);
    TL_TRY(tl_text_status(&gif->block));
    if (gif->has_run_out)
        return tl_fail_cut_off();
    if (gif->block.length <= TL_MAX_METADATA_BYTES)
        return gif->is_survey ? take_extension(decoder, code, tl_text_bytes(&gif->block)) : TL_OK;
    tl_decoder_spoilt_metadata(decoder);
    return TL_OK;
}

/* ---- Images ------------------------------------------------------------------------------- */

static bool starts_record(uint8_t byte) {
    return byte == EXTENSION || byte == IMAGE || byte == TRAILER;
}

/* Gives the first byte of the next record, which stays to be read, or 0 at the file's end. Zeros
 * and a few stray bytes are passed over. More could be an image whose first byte is damaged. */
static tl_status find_record(tl_decoder *decoder, int *first) {
    enum { MOST_STRAY_BYTES = 5 };
    for (int strays = 0; strays <= MOST_STRAY_BYTES; tl_input_consume(&decoder->input, 1)) {
        tl_bytes rest;
        TL_TRY(tl_input_peek(&decoder->input, 1, &rest));
        *first = rest.size ? *rest.data : 0;
        if (!rest.size || starts_record(*rest.data))
            return TL_OK;
        strays += *first != 0 || strays > 0;
        tl_decoder_flaw(decoder, TL_SPARE_BYTES);
    }
    return TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: a block is of no known kind");
}

/* Looks at an image before giflib does. An empty one may end the file without any data. */
static tl_status preview_image(tl_input *input, bool *found) {
    tl_bytes rest;
    TL_TRY(tl_input_peek(input, DESCRIPTOR_BYTES + 3 * TL_PALETTE_COLOURS + 2, &rest));
    *found = true;
    if (rest.size <= DESCRIPTOR_BYTES)
        return TL_OK;
    const unsigned flags = rest.data[DESCRIPTOR_BYTES - 1];
    const size_t size = DESCRIPTOR_BYTES + (flags & HAS_PALETTE ? 6U << (flags & PALETTE_BITS) : 0);
    const bool is_empty = !tl_load_le16(rest.data + 5) || !tl_load_le16(rest.data + 7);
    *found = !is_empty || rest.size > size + 1 || rest.data[rest.size - 1] != TRAILER;
    if (!*found)
        tl_input_consume(input, rest.size);
    else if (size < rest.size && rest.data[size] > MOST_ROOT_BITS &&
             rest.data[size] < MOST_CODE_BITS)
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "the GIF's codes start at %d bits, and giflib reads at most %d",
                       rest.data[size] + 1, MOST_ROOT_BITS + 1);
    return TL_OK;
}

/* Reads up to the next image's pixels, or the end of the file. */
static tl_status find_image(tl_decoder *decoder, bool *found) {
    reader *gif = decoder->state;
    gif->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    gif->has_control = *found = false;
    for (int first;;) {
        TL_TRY(find_record(decoder, &first));
        if (!first && (gif->has_control || !gif->images.length))
            return tl_fail_cut_off();
        if (!first) {
            tl_decoder_flaw(decoder, TL_NO_END);
            return TL_OK;
        }
        if (first == IMAGE)
            TL_TRY(preview_image(&decoder->input, found));
        if (first == IMAGE && !*found)
            return TL_OK;
        tl_input_consume(&decoder->input, 1);
        if (first != EXTENSION)
            return *found ? check(gif, tl_gif.DGifGetImageHeader(gif->file)) : TL_OK;
        TL_TRY(read_extension(decoder));
    }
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

static const ColorMapObject *palette_of(const GifFileType *file) {
    return file->Image.ColorMap ? file->Image.ColorMap : file->SColorMap;
}

static void follow_palette(tl_decoder *decoder, reader *gif) {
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
static tl_status list_images(tl_decoder *decoder, reader *gif) {
    bool is_bare = true, has_pixels = false;
    for (bool found;;) {
        TL_TRY(find_image(decoder, &found));
        if (!found)
            break;
        const uint64_t start = tl_input_position(&decoder->input);
        const GifImageDesc *image = &gif->file->Image;
        const image_entry entry = {(uint64_t)image->Width * (uint64_t)image->Height,
                                   gif->control.DelayTime * TL_GIF_TICK_MS};
        if (entry.pixels)
            TL_TRY(tl_decoder_check_size(decoder, image->Width, image->Height, 1));
        TL_TRY(skip_pixels(gif));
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

static tl_status list_frames(tl_decoder *decoder, reader *gif) {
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
static void settle_palette(tl_decoder *decoder, reader *gif) {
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
    const reader *gif = decoder->state;
    decoder->page.metadata.delay_ms = ((const int *)gif->delays.data)[page];
    return TL_OK;
}

static tl_status open_gif(tl_decoder *decoder) {
    reader *gif = decoder->state;
    tl_metadata *metadata = &decoder->page.metadata;
    TL_TRY(tl_gif_load());
    TL_TRY(tl_input_make_seekable(&decoder->input));
    TL_TRY(rewind_file(decoder));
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
    TL_TRY(rewind_file(decoder));
    return select_frame(decoder, 0);
}

/* ---- Drawing ------------------------------------------------------------------------------ */

/* With no palette at all, an index is a grey level. */
static tl_status draw_line(reader *gif, int64_t y) {
    GifFileType *file = gif->file;
    TL_TRY(check(gif, tl_gif.DGifGetLine(file, gif->line, file->Image.Width)));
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

static tl_status draw_image(reader *gif) {
    static const struct {
        int first, step;
    } PASSES[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}; /* plain, then the four interlaced */
    const GifImageDesc *image = &gif->file->Image;
    TL_TRY(tl_canvas_start_image(&gif->canvas, visible_part(gif->file), disposal_of(gif)));
    if (!image->Width || !image->Height)
        return skip_pixels(gif);
    for (size_t pass = image->Interlace; pass < (image->Interlace ? TL_COUNT(PASSES) : 1); pass++)
        for (int y = PASSES[pass].first; y < image->Height; y += PASSES[pass].step)
            TL_TRY(draw_line(gif, y));
    return TL_OK;
}

static tl_status draw_frame(tl_decoder *decoder, reader *gif) {
    bool found;
    do {
        TL_TRY(find_image(decoder, &found));
        if (found)
            TL_TRY(draw_image(gif));
    } while (found && !gif->loops && gif->control.DelayTime == 0);
    return TL_OK;
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    reader *gif = decoder->state;
    if (decoder->gives_indices) {
        gif->canvas.pixel_bytes = 1;
        gif->canvas.clear = gif->has_alpha ? (uint8_t)gif->clear_index : 0;
    }
    for (; gif->drawn <= decoder->page_index; gif->drawn++)
        TL_TRY(draw_frame(decoder, gif));
    return tl_canvas_read(&gif->canvas, decoder, rows, stride, count);
}

static void close_gif(tl_decoder *decoder) {
    reader *gif = decoder->state;
    if (gif->file)
        tl_gif.DGifCloseFile(gif->file, NULL);
    tl_free(gif->block.data);
    tl_free(gif->own.data);
    tl_free(gif->images.data);
    tl_free(gif->delays.data);
    tl_canvas_free(&gif->canvas);
}

const tl_read_driver tl_gif_reader = {.state_size = sizeof(reader),
                                      .open = open_gif,
                                      .select = select_frame,
                                      .read = read_rows,
                                      .close = close_gif};
