#include "base/numbers.h"
#include "codec/metadata.h"
#include "codec/table.h"

#include <inttypes.h>
#include <string.h>

tl_status tl_decoder_check_size(const tl_decoder *decoder, int64_t width, int64_t height,
                                int64_t slices) {
    const tl_status status = tl_check_size(width, height, slices, decoder->options.max_pixels);
    return status == TL_ERROR_ARGUMENT ? TL_ERROR_DATA : status; /* the file is at fault */
}

tl_status tl_decoder_count_page(tl_decoder *decoder, uint64_t pixels) {
    if (tl_decoder_page_count(decoder) == TL_MAX_PAGES)
        return TL_FAIL(TL_ERROR_LIMIT, "it has more than %d pages", TL_MAX_PAGES);
    tl_text_append(&decoder->page_pixels, &pixels, sizeof pixels);
    return tl_text_status(&decoder->page_pixels);
}

tl_status tl_decoder_check_pages(const tl_decoder *decoder, int64_t first, int64_t count) {
    const uint64_t *pixels = (const uint64_t *)decoder->page_pixels.data;
    const uint64_t limit = decoder->options.max_pixels;
    size_t total = 0;
    for (int64_t page = decoder->is_animation ? 0 : first; pixels && page < first + count; page++)
        total = tl_size_sum(total, pixels[page]);
    if (total <= tl_size_product(limit, TL_PAGES_A_LIMIT))
        return TL_OK;
    return TL_FAIL(TL_ERROR_LIMIT,
                   "its pages together are over %d times the limit of %" PRIu64
                   " pixels: raise it with --max-pixels",
                   TL_PAGES_A_LIMIT, limit);
}

void tl_decoder_flaw(tl_decoder *decoder, const char *flaw) {
    size_t index = 0;
    while (index + 1 < TL_MAX_FLAWS && decoder->flaws[index] &&
           strcmp(decoder->flaws[index], flaw) != 0)
        index++;
    decoder->flaws[index] = flaw;
}

void tl_decoder_spoilt_metadata(tl_decoder *decoder) {
    tl_decoder_flaw(decoder, "some of its metadata is damaged or too large, and is left out");
    decoder->unread.metadata = "metadata that cannot be read";
}

static bool is_padding(uint8_t byte) {
    return byte == 0 || byte == UINT8_MAX || byte == ' ' || byte == '\r' || byte == '\n';
}

tl_status tl_decoder_note_end(tl_decoder *decoder) {
    enum { FEW_BYTES = 32, LONGEST_PADDING = 64 << 20 };
    tl_bytes rest;
    for (size_t passed = 0, padding = 1; padding && passed < LONGEST_PADDING; passed += padding) {
        TL_TRY(tl_input_peek(&decoder->input, TL_SIGNATURE_BYTES, &rest));
        if (tl_codec_recognise(rest) == decoder->codec) {
            decoder->unread.has_more_pages = true;
            return TL_OK;
        }
        for (padding = 0; padding < rest.size && is_padding(rest.data[padding]);)
            padding++;
        padding -= padding > 1 && rest.data[padding - 1] == UINT8_MAX; /* a JPEG may start there */
        tl_input_consume(&decoder->input, padding);
    }
    if (rest.size > FEW_BYTES)
        decoder->unread.pictures = TL_TRAILER;
    else if (rest.size)
        tl_decoder_flaw(decoder, TL_SPARE_BYTES);
    return TL_OK;
}

tl_status tl_decoder_keep(tl_decoder *decoder, tl_bytes *kept, const void *bytes, size_t size) {
    if (kept->data || !bytes)
        return TL_OK;
    *kept = (tl_bytes){tl_arena_duplicate(&decoder->page_arena, bytes, size), size};
    return kept->data ? TL_OK : TL_ERROR_MEMORY;
}

void tl_decoder_add_block(tl_decoder *decoder, tl_text *blocks, const void *bytes, size_t size) {
    if (blocks->length + size > TL_MAX_METADATA_BYTES)
        tl_decoder_spoilt_metadata(decoder);
    else
        tl_text_append(blocks, bytes, size);
}

static tl_status complete_page(tl_decoder *decoder) {
    tl_shape *shape = &decoder->page.shape;
    if (!shape->slices)
        shape->slices = 1;
    const int64_t pixels_of_bands =
        tl_divide_up(tl_format_channels(shape->format), TL_MAX_CHANNELS);
    TL_TRY(tl_decoder_check_size(decoder, shape->width, shape->height, shape->slices));
    TL_TRY(tl_decoder_check_size(decoder, shape->width, shape->height,
                                 shape->slices * pixels_of_bands));
    decoder->page.palette = decoder->palette.count ? &decoder->palette : NULL;
    decoder->page.coding = &decoder->coding;
    return tl_metadata_complete(&decoder->page, decoder->colours, &decoder->page_arena,
                                &decoder->unread);
}

static tl_status choose_codec(tl_decoder *decoder) {
    tl_bytes start;
    TL_TRY(tl_input_peek(&decoder->input, TL_SIGNATURE_BYTES, &start));
    if (!start.size)
        return TL_FAIL(TL_ERROR_DATA, "the file is empty");
    start.size = (size_t)tl_min((int64_t)start.size, TL_SIGNATURE_BYTES);
    decoder->codec = decoder->options.raw.format ? tl_codec_find("raw") : tl_codec_recognise(start);
    if (!decoder->codec)
        return TL_FAIL(TL_ERROR_DATA, "not an image in any format that 'trilobe formats' lists; "
                                      "for bare pixels, add --raw");
    if (!decoder->codec->reader)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "cannot read %s: %s", decoder->codec->info.name,
                       decoder->codec->info.problem);
    return TL_OK;
}

tl_status tl_decoder_hand_over(tl_decoder *decoder, const tl_read_driver *driver) {
    void *state = tl_arena_allocate(&decoder->arena, 1, driver->state_size);
    if (!state)
        return TL_ERROR_MEMORY;
    decoder->state = state;
    decoder->driver = driver;
    return driver->open(decoder);
}

static tl_status start(tl_decoder *decoder, const tl_origin *origin) {
    TL_TRY(tl_input_open(&decoder->input, origin));
    decoder->input.expects_nothing = decoder->options.only_describes;
    TL_TRY(choose_codec(decoder));
    TL_TRY(tl_decoder_hand_over(decoder, decoder->codec->reader));
    return complete_page(decoder);
}

tl_status tl_decoder_open(const tl_origin *origin, const tl_decode_options *options,
                          tl_decoder **decoder) {
    *decoder = TL_NEW(tl_decoder);
    if (!*decoder)
        return TL_ERROR_MEMORY;
    (*decoder)->options = *options;
    const tl_status status = start(*decoder, origin);
    if (status != TL_OK) {
        tl_decoder_close(*decoder);
        *decoder = NULL;
    }
    return status;
}

const tl_codec *tl_decoder_codec(const tl_decoder *decoder) {
    return decoder->codec;
}

int64_t tl_decoder_page_count(const tl_decoder *decoder) {
    return tl_max((int64_t)(decoder->page_pixels.length / sizeof(uint64_t)) + decoder->frames, 1);
}

bool tl_decoder_is_animation(const tl_decoder *decoder) {
    return decoder->is_animation;
}

const tl_unread *tl_decoder_unread(const tl_decoder *decoder) {
    return &decoder->unread;
}

const char *tl_decoder_flaw_at(const tl_decoder *decoder, size_t index) {
    return index < TL_MAX_FLAWS ? decoder->flaws[index] : NULL;
}

const tl_page *tl_decoder_page(const tl_decoder *decoder) {
    return &decoder->page;
}

size_t tl_decoder_memory(const tl_decoder *decoder) {
    return tl_size_sum(decoder->memory, decoder->input.capacity);
}

static tl_status admit(const tl_decoder *decoder, bool is_in_order) {
    if (decoder->has_failed || !is_in_order)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the decoder has failed, or is past that place");
    return TL_OK;
}

static tl_status note(tl_decoder *decoder, tl_status status) {
    decoder->has_failed = status != TL_OK;
    return status;
}

static void free_inks(tl_decoder *decoder) {
    if (decoder->inks)
        tl_srgb_transform_free(decoder->inks);
    decoder->inks = NULL;
}

tl_status tl_decoder_use_ink_profile(tl_decoder *decoder) {
    const tl_sample sample = tl_format_pixel(decoder->page.shape.format).sample;
    if (decoder->inks || sample == TL_F32)
        return TL_OK;
    return tl_srgb_transform_for_inks(decoder->page.metadata.profile, sample, &decoder->inks);
}

void tl_decoder_use_indices(tl_decoder *decoder) {
    decoder->gives_indices = true;
    decoder->page.shape.format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8);
    decoder->page.shape.bilevel = false;
}

static void leave_page(tl_decoder *decoder) {
    free_inks(decoder);
    tl_arena_free(&decoder->page_arena);
    decoder->page = (tl_page){0};
    decoder->colours = (tl_colour_space){0};
    decoder->palette = (tl_palette){0};
    decoder->gives_indices = false;
}

tl_status tl_decoder_select(tl_decoder *decoder, int64_t page) {
    TL_TRY(admit(decoder, page > decoder->page_index && page < tl_decoder_page_count(decoder)));
    if (!decoder->is_animation)
        leave_page(decoder);
    TL_TRY(note(decoder, decoder->driver->select(decoder, page)));
    decoder->page_index = page;
    decoder->row = 0;
    return decoder->is_animation ? TL_OK : note(decoder, complete_page(decoder));
}

tl_status tl_decoder_shrink(tl_decoder *decoder, int most, int *factor) {
    *factor = 1;
    TL_TRY(admit(decoder, decoder->row == 0));
    if (!decoder->driver->shrink || most < 2)
        return TL_OK;
    return note(decoder, decoder->driver->shrink(decoder, most, factor));
}

tl_status tl_decoder_read(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    TL_TRY(admit(decoder, count >= 0 && count <= tl_page_rows(&decoder->page) - decoder->row));
    if (count > 0)
        TL_TRY(note(decoder, decoder->driver->read(decoder, rows, stride, count)));
    decoder->row += count;
    return TL_OK;
}

void tl_decoder_want_columns(tl_decoder *decoder, int64_t first, int64_t count) {
    decoder->first_column = first;
    decoder->columns = count;
}

tl_status tl_decoder_skip(tl_decoder *decoder, int64_t count, int64_t *skipped) {
    *skipped =
        decoder->driver->skip ? tl_min(count, tl_page_rows(&decoder->page) - decoder->row - 1) : 0;
    TL_TRY(admit(decoder, *skipped >= 0));
    if (*skipped > 0)
        TL_TRY(note(decoder, decoder->driver->skip(decoder, *skipped)));
    decoder->row += *skipped;
    return TL_OK;
}

const char *tl_decoder_scan_obstacle(const tl_decoder *decoder) {
    return decoder->driver->scan_obstacle ? decoder->driver->scan_obstacle(decoder)
                                          : "it is no JPEG";
}

uint64_t tl_decoder_file_bytes(const tl_decoder *decoder) {
    return decoder->input.size == TL_UNKNOWN_SIZE ? 0 : decoder->input.size;
}

tl_status tl_decoder_lend_scan(tl_decoder *decoder, tl_jpeg_scan *scan) {
    TL_TRY(admit(decoder, decoder->row == 0));
    return note(decoder, decoder->driver->lend_scan(decoder, scan));
}

tl_status tl_decoder_end_scan(tl_decoder *decoder, size_t bytes) {
    decoder->row = tl_page_rows(&decoder->page);
    return note(decoder, decoder->driver->end_scan(decoder, bytes));
}

tl_status tl_decoder_lend_frame(tl_decoder *decoder, const tl_yuv **frame) {
    *frame = NULL;
    if (!decoder->driver->lend_frame || decoder->options.only_describes)
        return TL_OK;
    TL_TRY(admit(decoder, true));
    return note(decoder, decoder->driver->lend_frame(decoder, frame));
}

void tl_decoder_close_file(tl_decoder *decoder) {
    tl_input_file_close(&decoder->input.file);
    decoder->input.has_ended = true;
}

void tl_decoder_close(tl_decoder *decoder) {
    if (!decoder)
        return;
    if (decoder->driver && decoder->driver->close)
        decoder->driver->close(decoder);
    leave_page(decoder);
    tl_free(decoder->page_pixels.data);
    tl_input_close(&decoder->input);
    tl_arena_free(&decoder->arena);
    tl_free(decoder);
}
