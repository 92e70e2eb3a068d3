#include "codec/gif/records.h"

#include "codec/bytes.h"

#include <string.h>

enum { EXTENSION = '!', IMAGE = ',', TRAILER = ';' };
enum { DESCRIPTOR_BYTES = 10, HAS_PALETTE = 0x80, PALETTE_BITS = 7, MOST_ROOT_BITS = 8 };

/* A file may end without the empty block that closes its last image. */
static int give_bytes(GifFileType *file, GifByteType *bytes, int size) {
    tl_decoder *decoder = file->UserData;
    tl_gif_reading *gif = decoder->state;
    if (size == 1 && !gif->has_run_out &&
        tl_input_position(&decoder->input) == decoder->input.size) {
        gif->has_run_out = true;
        *bytes = 0;
    } else if (gif->input_status == TL_OK) {
        gif->input_status = tl_input_read(&decoder->input, bytes, (size_t)size);
    }
    return gif->input_status == TL_OK ? size : 0;
}

tl_status tl_gif_check(const tl_gif_reading *gif, int result) {
    TL_TRY(gif->input_status);
    return result == GIF_OK   ? TL_OK
           : gif->has_run_out ? tl_fail_cut_off()
                              : tl_gif_fail(gif->file->Error);
}

tl_status tl_gif_rewind(tl_decoder *decoder) {
    tl_gif_reading *gif = decoder->state;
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
    tl_gif_reading *gif = decoder->state;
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
    tl_gif_reading *gif = decoder->state;
    int code;
    GifByteType *block;
    TL_TRY(tl_gif_check(gif, tl_gif.DGifGetExtension(gif->file, &code, &block)));
    if (code == GRAPHICS_EXT_FUNC_CODE && block) {
        tl_gif.DGifExtensionToGCB(block[0], block + 1, &gif->control);
        gif->has_control = true;
    }
    gif->block.length = 0;
    tl_text_append(&gif->block, (uint8_t[]){EXTENSION, (uint8_t)code}, FIRST_BLOCK);
    while (block) {
        if (gif->is_survey && gif->block.length <= TL_MAX_METADATA_BYTES)
            tl_text_append(&gif->block, block, 1 + (size_t)block[0]);
        TL_TRY(tl_gif_check(gif, tl_gif.DGifGetExtensionNext(gif->file, &block)));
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

/* Whether the rest has no frame's control block, and does not end as a GIF does. */
static tl_status is_foreign(tl_input *input, bool *verdict) {
    tl_bytes rest;
    TL_TRY(tl_input_peek(input, (size_t)(input->size - tl_input_position(input)), &rest));
    *verdict = !tl_find_bytes(rest.data, rest.size, "!\xF9\4", 3) &&
               (rest.size < 2 || memcmp(rest.data + rest.size - 2, "\0;", 2) != 0);
    return TL_OK;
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
    bool has_ended;
    TL_TRY(is_foreign(&decoder->input, &has_ended));
    *first = 0;
    return has_ended ? TL_OK
                     : TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: a block is of no known kind");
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
             rest.data[size] < TL_GIF_MOST_CODE_BITS)
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "the GIF's codes start at %d bits, and giflib reads at most %d",
                       rest.data[size] + 1, MOST_ROOT_BITS + 1);
    return TL_OK;
}

tl_status tl_gif_find_image(tl_decoder *decoder, bool *found) {
    tl_gif_reading *gif = decoder->state;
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
            return *found ? tl_gif_check(gif, tl_gif.DGifGetImageHeader(gif->file)) : TL_OK;
        TL_TRY(read_extension(decoder));
    }
}

tl_status tl_gif_skip_pixels(const tl_gif_reading *gif) {
    GifByteType *block;
    do
        TL_TRY(tl_gif_check(gif, tl_gif.DGifGetCodeNext(gif->file, &block)));
    while (block);
    return TL_OK;
}
