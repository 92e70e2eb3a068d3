#include "base/numbers.h"
#include "codec/exif.h"
#include "codec/table.h"

#include <inttypes.h>
#include <string.h>

tl_status tl_decoder_check_size(const tl_decoder *decoder, int64_t width, int64_t height,
                                int64_t slices) {
    const tl_status status = tl_check_size(width, height, slices, decoder->options.max_pixels);
    return status == TL_ERROR_ARGUMENT ? TL_ERROR_DATA : status; /* the file is at fault */
}

tl_status tl_decoder_count_page(tl_decoder *decoder, int64_t width, int64_t height) {
    TL_TRY(tl_decoder_check_size(decoder, width, height, 1));
    if (++decoder->counted_pages > TL_MAX_PAGES)
        return TL_FAIL(TL_ERROR_LIMIT, "it has more than %d pages", TL_MAX_PAGES);
    decoder->counted_pixels = tl_size_sum(decoder->counted_pixels, (size_t)(width * height));
    if (decoder->counted_pixels > decoder->options.max_pixels)
        return TL_FAIL(TL_ERROR_LIMIT,
                       "its pages together are over the limit of %" PRIu64
                       " pixels: raise it with --max-pixels",
                       decoder->options.max_pixels);
    return TL_OK;
}

static tl_status complete_page(tl_decoder *decoder) {
    tl_shape *shape = &decoder->page.shape;
    if (!shape->slices)
        shape->slices = 1;
    TL_TRY(tl_decoder_check_size(decoder, shape->width, shape->height, shape->slices));
    return tl_exif_complete(&decoder->page.metadata);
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
    (*decoder)->page_count = 1;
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
    return decoder->page_count;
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

tl_status tl_decoder_select(tl_decoder *decoder, int64_t page) {
    TL_TRY(admit(decoder, page > decoder->page_index && page < decoder->page_count));
    free_inks(decoder);
    decoder->page = (tl_page){0};
    TL_TRY(note(decoder, decoder->driver->select(decoder, page)));
    decoder->page_index = page;
    decoder->row = 0;
    return note(decoder, complete_page(decoder));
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

tl_status tl_decoder_lend_jpeg(tl_decoder *decoder, tl_bytes *file) {
    *file = (tl_bytes){0};
    TL_TRY(admit(decoder, decoder->row == 0));
    return decoder->driver->lend_jpeg ? note(decoder, decoder->driver->lend_jpeg(decoder, file))
                                      : TL_OK;
}

void tl_decoder_close(tl_decoder *decoder) {
    if (!decoder)
        return;
    if (decoder->driver && decoder->driver->close)
        decoder->driver->close(decoder);
    free_inks(decoder);
    tl_input_close(&decoder->input);
    tl_arena_free(&decoder->arena);
    tl_free(decoder);
}
