#include "base/numbers.h"
#include "codec/storable.h"
#include "codec/table.h"

static tl_status start(tl_encoder *encoder, const tl_codec *codec, const tl_target *target) {
    TL_TRY(tl_output_open(&encoder->output, target));
    encoder->unwritten.attributes = encoder->output.file.lost_attribute;
    if (!codec->writer)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "cannot write %s", codec->info.name);
    encoder->state = tl_arena_allocate(&encoder->arena, 1, codec->writer->state_size);
    if (!encoder->state)
        return TL_ERROR_MEMORY;
    encoder->driver = codec->writer;
    const int usual = codec->writer->default_quality;
    if (!encoder->options.quality)
        encoder->options.quality = usual ? usual : TL_DEFAULT_QUALITY;
    return TL_OK;
}

tl_status tl_encoder_open(const tl_codec *codec, const tl_target *target,
                          const tl_encode_options *options, tl_encoder **encoder) {
    *encoder = TL_NEW(tl_encoder);
    if (!*encoder)
        return TL_ERROR_MEMORY;
    **encoder = (tl_encoder){.options = *options, .page_index = -1};
    (*encoder)->options.pages = tl_max(options->pages, 1);
    const tl_status status = start(*encoder, codec, target);
    if (status != TL_OK) {
        tl_encoder_close(*encoder);
        *encoder = NULL;
    }
    return status;
}

static tl_status admit(const tl_encoder *encoder, bool is_in_order) {
    if (encoder->has_failed || !is_in_order)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the encoder has failed, or expects other rows");
    return TL_OK;
}

static tl_status note(tl_encoder *encoder, tl_status status) {
    encoder->has_failed = status != TL_OK;
    return status;
}

static int64_t rows_left(const tl_encoder *encoder) {
    return tl_page_rows(&encoder->page) - encoder->row;
}

static tl_status choose_type(tl_encoder *encoder) {
    tl_shape *shape = &encoder->page.shape;
    const tl_type given = encoder->given_type = TL_FORMAT_TYPE(shape->format);
    const tl_type stored = tl_storable_type(encoder->driver, given);
    shape->format = TL_FORMAT(TL_FORMAT_ORDER(shape->format), stored);
    tl_free(encoder->fitted_row);
    encoder->fitted_row = NULL;
    if (given == stored || !tl_may_not_fit(given, stored))
        return TL_OK;
    encoder->fitted_row = tl_allocate_aligned(tl_page_row_bytes(&encoder->page), 1);
    return encoder->fitted_row ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_encoder_begin(tl_encoder *encoder, const tl_page *page) {
    TL_TRY(admit(encoder, !rows_left(encoder) && encoder->page_index + 1 < encoder->options.pages));
    encoder->page = *page;
    encoder->page_index++;
    encoder->row = 0;
    TL_TRY(note(encoder, choose_type(encoder)));
    return note(encoder, encoder->driver->begin(encoder));
}

static tl_status write_rows(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                            int64_t count) {
    TL_TRY(encoder->driver->write(encoder, rows, stride, count));
    encoder->row += count;
    if (!rows_left(encoder) && encoder->driver->end_page)
        return encoder->driver->end_page(encoder);
    return TL_OK;
}

tl_status tl_encoder_write(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                           int64_t count) {
    TL_TRY(admit(encoder, count >= 0 && count <= rows_left(encoder)));
    const tl_shape *shape = &encoder->page.shape;
    encoder->samples += (uint64_t)(count * shape->width) * tl_format_channels(shape->format);
    if (!encoder->fitted_row)
        return count ? note(encoder, write_rows(encoder, rows, stride, count)) : TL_OK;
    for (int64_t y = 0; y < count; y++) {
        encoder->unwritten.clipped +=
            tl_fit_samples(rows + y * stride, encoder->given_type, encoder->fitted_row, shape);
        TL_TRY(note(encoder, write_rows(encoder, encoder->fitted_row,
                                        (int64_t)tl_page_row_bytes(&encoder->page), 1)));
    }
    return TL_OK;
}

const tl_unwritten *tl_encoder_unwritten(const tl_encoder *encoder) {
    return &encoder->unwritten;
}

bool tl_encoder_replaces(const tl_encoder *encoder) {
    return encoder->output.file.replaces;
}

static tl_status check_clipping(const tl_encoder *encoder) {
    if (encoder->unwritten.clipped <= encoder->samples / 10)
        return TL_OK;
    const bool is_deep = TL_FORMAT_TYPE(encoder->page.shape.format) == TL_TYPE_UNORM16;
    const bool is_float = encoder->given_type == TL_TYPE_FLOAT;
    return TL_FAIL(TL_ERROR_UNSUPPORTED,
                   "%.0f%% of the samples lie outside the 0 to %d that this format holds: stretch "
                   "them with --levels auto or --levels LOW:HIGH, clip them with --convert :%s%d, "
                   "or choose tiff",
                   100 * (double)encoder->unwritten.clipped / (double)encoder->samples,
                   is_float  ? 1
                   : is_deep ? UINT16_MAX
                             : UINT8_MAX,
                   is_float ? "unorm" : "uint", is_deep ? 16 : 8);
}

tl_status tl_encoder_finish(tl_encoder *encoder) {
    TL_TRY(
        admit(encoder, !rows_left(encoder) && encoder->page_index + 1 == encoder->options.pages));
    TL_TRY(note(encoder, check_clipping(encoder)));
    if (encoder->driver->finish)
        TL_TRY(note(encoder, encoder->driver->finish(encoder)));
    return note(encoder, tl_output_commit(&encoder->output));
}

void tl_encoder_close(tl_encoder *encoder) {
    if (!encoder)
        return;
    if (encoder->driver && encoder->driver->close)
        encoder->driver->close(encoder);
    tl_output_close(&encoder->output);
    tl_arena_free(&encoder->arena);
    tl_free(encoder->fitted_row);
    tl_free(encoder);
}
