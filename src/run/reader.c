#include "run/reader.h"

#include "api/image_checks.h"
#include "base/numbers.h"
#include "base/system.h"

#include <inttypes.h>

enum { BYTES_BETWEEN_POLLS = 16 << 20, SKIPPING_BYTES = 256 << 10 };

/* Without a pool it only describes the file. */
static tl_status open_decoder(tl_reader *reader, uint64_t max_pixels, tl_pool *pool,
                              tl_page_need need) {
    tl_source *source = reader->source;
    if (source->waiting) {
        reader->decoder = source->waiting;
        reader->decoder_page = source->waiting_page;
        source->waiting = NULL;
        return TL_OK;
    }
    if (source->is_spent)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a source over a callback serves one run");
    if (source->origin.read)
        source->is_spent = true;
    tl_decode_options options = source->decoding;
    options.max_pixels = max_pixels;
    options.pool = pool;
    options.wants_pages = source->page == TL_PAGE_UNSET ? need != TL_FIRST_PAGE : source->page != 0;
    options.takes_pages_in_turn = need == TL_PAGES_IN_TURN && source->page < 0;
    options.only_describes = !pool && !source->origin.read; /* a callback's decoder is kept */
    return tl_decoder_open(&source->origin, &options, &reader->decoder);
}

static void take_page(tl_reader *reader) {
    if (reader->decoder)
        reader->page = *tl_decoder_page(reader->decoder);
    else
        reader->page = (tl_page){.shape = tl_shape_of_desc(&reader->image->desc),
                                 .metadata.profile = reader->source->profile};
    tl_shape *shape = &reader->page.shape;
    tl_metadata *metadata = &reader->page.metadata;
    if (reader->page.is_upright && metadata->aspect &&
        metadata->orientation >= TL_FIRST_TRANSPOSING_ORIENTATION)
        metadata->aspect = 1 / metadata->aspect;
    if (reader->source->is_data)
        shape->meaning |= TL_IMAGE_DATA;
    reader->next_row = 0;
    reader->rows = shape->height * shape->slices;
    if (reader->slice >= 0) {
        shape->slices = 1;
        shape->kind = TL_KIND_2D;
    }
}

int64_t tl_reader_page_count(const tl_reader *reader) {
    return reader->decoder ? tl_decoder_page_count(reader->decoder) : 1;
}

bool tl_reader_is_animation(const tl_reader *reader) {
    return reader->decoder && tl_decoder_is_animation(reader->decoder);
}

const tl_codec *tl_reader_codec(const tl_reader *reader) {
    return reader->decoder ? tl_decoder_codec(reader->decoder) : NULL;
}

static bool reads_array(const tl_reader *reader) {
    return !reader->decoder || tl_codec_has(tl_reader_codec(reader), TL_HOLDS_SLICES);
}

bool tl_reader_has_picture(const tl_reader *reader) {
    return !reads_array(reader) && !reader->source->gives_indices;
}

/* Labels are also saved as grey, and those are taken as they are. */
static tl_status take_labels(tl_reader *reader) {
    tl_page *page = &reader->page;
    if ((reader->labels = page->palette))
        tl_reader_use_indices(reader);
    if (tl_format_channels(page->shape.format) > 1)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "it has no palette, so no indices: it is %s",
                       tl_format_text(page->shape.format).text);
    page->palette = NULL;
    page->metadata.profile = page->metadata.own_colour = (tl_bytes){0};
    page->shape.meaning |= TL_IMAGE_LABELS;
    return TL_OK;
}

static tl_status take_order(tl_reader *reader) {
    tl_shape *shape = &reader->page.shape;
    const tl_format named = tl_format_complete(reader->source->order, shape->format);
    if (!reads_array(reader))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "a picture file has its own order: to change that, use --convert");
    TL_TRY(tl_format_check(named));
    if (!tl_same_pixel(tl_format_pixel(named), tl_format_pixel(shape->format)))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the array is %s, which cannot be taken as %s",
                       tl_format_text(shape->format).text, tl_format_text(named).text);
    shape->meaning &=
        TL_FORMAT_TYPE(named) == TL_FORMAT_TYPE(shape->format) ? ~(uint32_t)TL_IMAGE_DATA : 0;
    shape->format = named;
    return TL_OK;
}

static tl_status check_pages(const tl_reader *reader) {
    if (!reader->decoder)
        return TL_OK;
    const int64_t asked = reader->source->page;
    if (tl_decoder_unread(reader->decoder)->has_more_pages &&
        (asked == TL_PAGE_ALL ||
         asked >= tl_max(tl_reader_page_count(reader), reader->rows / reader->page.shape.height)))
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "only %" PRId64
                       " of its pages can be read, and there may be more: drop --page",
                       tl_reader_page_count(reader));
    return TL_OK;
}

static tl_status check_pixels(const tl_reader *reader) {
    if (!reader->decoder || reader->slice >= 0)
        return TL_OK;
    return tl_decoder_check_pages(reader->decoder, reader->first, reader->count);
}

static tl_status choose_pages(tl_reader *reader) {
    const int64_t asked = reader->source->page, pages = tl_reader_page_count(reader);
    take_page(reader);
    const int64_t slices = reader->page.shape.slices, choices = slices > 1 ? slices : pages;
    TL_TRY(check_pages(reader));
    if (asked >= choices)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "there is no page %" PRId64 ": it has %" PRId64 ", and --page counts from 0",
                       asked, choices);
    reader->first = tl_max(asked, 0);
    reader->takes_all = asked == TL_PAGE_ALL;
    reader->count = reader->takes_all ? pages : 1;
    if (asked >= 0 && slices > 1)
        reader->slice = asked;
    return check_pixels(reader);
}

tl_status tl_reader_take_all(tl_reader *reader) {
    if ((reader->takes_all = reader->source->page < 0))
        reader->count = tl_reader_page_count(reader);
    return tl_source_blame(reader->source, check_pixels(reader));
}

static void time_since(const tl_reader *reader, double start, uint64_t bytes) {
    if (reader->decoder)
        tl_monitor_time(reader->monitor, "decode", tl_seconds() - start, bytes);
}

static tl_status open_with(tl_reader *reader, uint64_t max_pixels, tl_pool *pool, tl_source *source,
                           tl_page_need need, tl_monitor *monitor) {
    *reader =
        (tl_reader){.source = source, .monitor = monitor, .image = source->image, .slice = -1};
    const double start = tl_seconds();
    if (!source->image)
        TL_TRY(tl_source_blame(source, open_decoder(reader, max_pixels, pool, need)));
    time_since(reader, start, 0);
    TL_TRY(tl_source_blame(source, choose_pages(reader)));
    return tl_reader_select(reader, 0);
}

tl_status tl_reader_open(tl_reader *reader, tl_context *context, tl_source *source,
                         tl_page_need need, tl_monitor *monitor) {
    return open_with(reader, context->max_pixels, context->pool, source, need, monitor);
}

/* No pool: a decoder that waits for the run may outlive this context. */
tl_status tl_reader_open_to_describe(tl_reader *reader, const tl_context *context,
                                     tl_source *source) {
    return open_with(reader, context->max_pixels, NULL, source, TL_ALL_PAGES, NULL);
}

static tl_status take_frame(tl_reader *reader) {
    const double start = tl_seconds();
    const tl_yuv *frame = NULL;
    if (reader->decoder)
        TL_TRY(tl_decoder_lend_frame(reader->decoder, &frame));
    if (!frame)
        return TL_OK;
    time_since(reader, start, 0);
    if (reader->takes_all)
        reader->count = tl_reader_page_count(reader);
    if (!reader->frame)
        TL_TRY(tl_image_of_frame(frame, NULL, &reader->frame));
    reader->image = reader->frame;
    return TL_OK;
}

tl_status tl_reader_select(tl_reader *reader, int64_t index) {
    const int64_t page = reader->slice >= 0 ? 0 : reader->first + index;
    if (page < reader->decoder_page)
        return tl_source_blame(
            reader->source,
            TL_FAIL(TL_ERROR_ARGUMENT, "a source over a callback cannot go back a page"));
    if (page > reader->decoder_page) {
        const double start = tl_seconds();
        TL_TRY(tl_source_blame(reader->source, tl_decoder_select(reader->decoder, page)));
        reader->decoder_page = page;
        time_since(reader, start, 0);
    }
    take_page(reader);
    TL_TRY(tl_source_blame(reader->source, take_frame(reader)));
    if (reader->source->gives_indices)
        TL_TRY(tl_source_blame(reader->source, take_labels(reader)));
    return reader->source->order ? tl_source_blame(reader->source, take_order(reader)) : TL_OK;
}

int tl_reader_orientation(const tl_reader *reader) {
    const int stated = reader->page.metadata.orientation;
    const int inverse = stated == 6 ? 8 : stated == 8 ? 6 : stated; /* the rest undo themselves */
    if (reader->page.is_upright)
        return reader->source->keeps_orientation ? inverse : 1;
    return reader->source->keeps_orientation ? 1 : stated;
}

void tl_reader_use_indices(tl_reader *reader) {
    tl_decoder_use_indices(reader->decoder);
    take_page(reader);
}

tl_status tl_reader_shrink(tl_reader *reader, int most, int *factor) {
    *factor = 1;
    if (reader->image || most <= 1 || !tl_reader_has_picture(reader))
        return TL_OK;
    const tl_metadata full = reader->page.metadata;
    TL_TRY(tl_source_blame(reader->source, tl_decoder_shrink(reader->decoder, most, factor)));
    take_page(reader);
    reader->page.metadata = full;
    return TL_OK;
}

tl_view tl_reader_view(const tl_reader *reader, const tl_context *context) {
    const tl_view view = tl_image_view_for(context, reader->image);
    return reader->slice >= 0 ? tl_view_slices(&view, reader->slice, 1) : view;
}

static int64_t row_bytes(const tl_reader *reader) {
    return reader->page.shape.width * tl_format_bytes(reader->page.shape.format);
}

static tl_status decode(tl_reader *reader, uint8_t *rows, int64_t stride, int64_t count) {
    const int64_t most = tl_max(BYTES_BETWEEN_POLLS / stride, 1);
    for (int64_t done = 0; done < count; done += most) {
        const int64_t now = tl_min(most, count - done);
        TL_TRY(tl_monitor_poll(reader->monitor));
        const double start = tl_seconds();
        TL_TRY(tl_decoder_read(reader->decoder, rows + done * stride, stride, now));
        time_since(reader, start, (uint64_t)(now * row_bytes(reader)));
        tl_monitor_advance(reader->monitor, reader->share * (double)now / (double)reader->rows);
        reader->next_row += now;
    }
    return TL_OK;
}

static tl_status skip_quickly(tl_reader *reader, int64_t row) {
    const int64_t most = tl_max(BYTES_BETWEEN_POLLS / row_bytes(reader), 1);
    for (int64_t skipped = 1; skipped && reader->next_row < row; reader->next_row += skipped) {
        TL_TRY(tl_monitor_poll(reader->monitor));
        const double start = tl_seconds();
        TL_TRY(tl_decoder_skip(reader->decoder, tl_min(most, row - reader->next_row), &skipped));
        time_since(reader, start, 0);
        tl_monitor_advance(reader->monitor, reader->share * (double)skipped / (double)reader->rows);
    }
    return TL_OK;
}

static tl_status skip_to(tl_reader *reader, int64_t row) {
    TL_TRY(skip_quickly(reader, row));
    if (reader->next_row >= row)
        return TL_OK;
    const int64_t stride = row_bytes(reader),
                  most = tl_clamp(SKIPPING_BYTES / stride, 1, row - reader->next_row);
    uint8_t *unwanted = tl_allocate_aligned((size_t)most, (size_t)stride);
    tl_status status = unwanted ? TL_OK : TL_ERROR_MEMORY;
    while (status == TL_OK && reader->next_row < row)
        status = decode(reader, unwanted, stride, tl_min(most, row - reader->next_row));
    tl_free(unwanted);
    return status;
}

tl_status tl_reader_read(tl_reader *reader, int64_t y, const tl_view *rows) {
    tl_status status = skip_to(reader, y + tl_max(reader->slice, 0) * reader->page.shape.height);
    if (status == TL_OK)
        status =
            decode(reader, tl_view_row(rows, 0, 0), rows->y_stride, rows->height * rows->slices);
    return tl_source_blame(reader->source, status);
}

tl_status tl_reader_drain(tl_reader *reader) {
    if (!reader->image)
        TL_TRY(tl_source_blame(reader->source, skip_to(reader, reader->rows)));
    return tl_source_blame(reader->source, check_pages(reader));
}

tl_status tl_reader_read_window(tl_reader *reader, tl_rect window, const tl_view *rows) {
    for (int64_t slice = 0; slice < rows->slices; slice++) {
        const tl_view part = tl_view_slices(rows, slice, 1);
        TL_TRY(tl_reader_read(reader, slice * reader->page.shape.height + window.y, &part));
    }
    return tl_reader_drain(reader);
}

void tl_reader_let_go(tl_reader *reader) {
    if (reader->decoder)
        tl_decoder_close_file(reader->decoder);
}

void tl_reader_close(tl_reader *reader) {
    if (reader->decoder)
        tl_decoder_close(reader->decoder);
    tl_image_free(reader->frame);
    reader->decoder = NULL;
    reader->frame = NULL;
}
