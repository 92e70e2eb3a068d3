#include "run/writer.h"

#include "base/numbers.h"
#include "base/system.h"
#include "run/images.h"

#include <inttypes.h>

enum { BYTES_BETWEEN_POLLS = 16 << 20 };

static tl_status blame(const tl_writer *writer, tl_status status) {
    if (status == TL_OK || status == TL_ERROR_CANCELLED)
        return status;
    return TL_FAIL_IN(status, "%s",
                      writer->name.data ? writer->name.data : tl_sink_name(writer->sink));
}

/* Sets the path and name of the file that takes the next sheet. */
static tl_status name_file(tl_writer *writer) {
    if (writer->sink->kind != TL_SINK_PATH)
        return TL_OK;
    const int64_t number = writer->first + writer->sheet;
    writer->path.length = writer->name.length = 0;
    if (tl_fill_in_page(writer->sink->path, number, &writer->path))
        writer->sheets = TL_SHEETS_AS_FILES;
    tl_fill_in_page(tl_sink_name(writer->sink), number, &writer->name);
    TL_TRY(tl_text_status(&writer->path));
    return tl_text_status(&writer->name);
}

tl_status tl_writer_open(tl_writer *writer, tl_context *context, const tl_sink *sink, int64_t first,
                         int64_t results, tl_monitor *monitor) {
    *writer = (tl_writer){.sink = sink,
                          .context = context,
                          .monitor = monitor,
                          .first = first,
                          .results = results,
                          .encoding = sink->encoding};
    writer->encoding.pool = context->pool;
    if (!tl_sink_is_file(sink))
        return TL_OK;
    TL_TRY(blame(writer, tl_sink_codec(sink, &writer->codec)));
    if (!tl_codec_holds_slices(writer->codec))
        writer->sheets = TL_SHEETS_AS_PAGES;
    return name_file(writer);
}

/* What the encoder or the image sees of a result: one sheet, or the stack of them all. */
static tl_shape shape_in_sink(const tl_writer *writer, const tl_shape *result) {
    tl_shape shape = *result;
    if (writer->sheets == TL_SHEETS_AS_SLICES && writer->results > 1) {
        shape.slices *= writer->results;
        shape.kind = TL_KIND_2D_ARRAY;
    } else if (writer->sheets != TL_SHEETS_AS_SLICES) {
        shape.slices = 1;
        shape.kind = TL_KIND_2D;
    }
    return shape;
}

static bool same_shape(const tl_shape *a, const tl_shape *b) {
    return a->width == b->width && a->height == b->height && a->slices == b->slices &&
           a->format == b->format && a->premultiplied == b->premultiplied;
}

static tl_status fit_file(tl_writer *writer, const tl_shape *shape, tl_shape *stored) {
    writer->encoding.pages =
        writer->sheets == TL_SHEETS_AS_PAGES ? writer->results * stored->slices : 1;
    tl_shape storable;
    TL_TRY(tl_codec_storable(writer->codec, &writer->encoding, shape, &storable));
    stored->format = storable.format;
    stored->premultiplied = storable.premultiplied;
    return TL_OK;
}

static tl_status fit(tl_writer *writer, const tl_shape *wanted, tl_shape *stored) {
    const tl_shape shape = shape_in_sink(writer, wanted);
    *stored = *wanted;
    TL_TRY(tl_check_size(shape.width, shape.height, shape.slices, writer->context->max_pixels));
    if (writer->codec)
        TL_TRY(fit_file(writer, &shape, stored));
    if (writer->sheets == TL_SHEETS_AS_SLICES && writer->sheet > 0 &&
        !same_shape(stored, &writer->page.shape))
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "page %" PRId64 " gives %s, which does not stack on %s: make them alike "
                       "with --resize or --convert, or write a file a page with {page}",
                       writer->sheet, tl_shape_text(stored).text,
                       tl_shape_text(&writer->page.shape).text);
    return writer->sink->kind == TL_SINK_IMAGE
               ? tl_check_destination(writer->context, writer->sink->image, &shape)
               : TL_OK;
}

tl_status tl_writer_fit(tl_writer *writer, const tl_shape *wanted, tl_shape *stored) {
    return blame(writer, fit(writer, wanted, stored));
}

static tl_status finish_file(tl_writer *writer) {
    if (!writer->encoder)
        return TL_OK;
    TL_TRY(tl_monitor_poll(writer->monitor));
    TL_TRY(tl_encoder_finish(writer->encoder));
    tl_encoder_close(writer->encoder);
    writer->encoder = NULL;
    return TL_OK;
}

static tl_status begin_sheet(tl_writer *writer) {
    if (writer->sheets == TL_SHEETS_AS_SLICES && writer->sheet > 0)
        return TL_OK;
    if (writer->sheets == TL_SHEETS_AS_FILES) {
        TL_TRY(finish_file(writer));
        TL_TRY(name_file(writer));
    }
    if (!writer->encoder) {
        const tl_sink *sink = writer->sink;
        const tl_target target = {.path = writer->path.data,
                                  .collected =
                                      sink->kind == TL_SINK_MEMORY ? &writer->collected : NULL,
                                  .write = sink->write,
                                  .user = sink->user};
        TL_TRY(tl_encoder_open(writer->codec, &target, &writer->encoding, &writer->encoder));
    }
    const tl_page page = {shape_in_sink(writer, &writer->page.shape), writer->page.metadata};
    return tl_encoder_begin(writer->encoder, &page);
}

static tl_status timed(tl_writer *writer, tl_status (*work)(tl_writer *writer)) {
    const double start = tl_seconds();
    const tl_status status = work(writer);
    writer->seconds += tl_seconds() - start;
    return blame(writer, status);
}

tl_status tl_writer_begin(tl_writer *writer, const tl_page *page) {
    writer->page = *page;
    writer->row = 0;
    if (writer->codec)
        return timed(writer, begin_sheet);
    if (writer->sink->kind == TL_SINK_IMAGE || writer->new_image)
        return TL_OK;
    const tl_shape shape = shape_in_sink(writer, &page->shape);
    const tl_image_desc desc = tl_desc_of_shape(&shape);
    return blame(writer,
                 tl_image_create(writer->context, &desc, writer->sink->memory, &writer->new_image));
}

tl_view tl_writer_view(const tl_writer *writer) {
    const tl_image *image = writer->new_image ? writer->new_image : writer->sink->image;
    const tl_view whole = tl_image_view_for(writer->context, image);
    return tl_view_slices(&whole, writer->sheet, writer->page.shape.slices);
}

static tl_status encode(tl_writer *writer, const tl_view *rows, int64_t slice) {
    const tl_shape *shape = &writer->page.shape;
    if (writer->row == shape->height) {
        writer->row = 0;
        writer->sheet++;
        TL_TRY(begin_sheet(writer));
    }
    const int64_t most = tl_max(BYTES_BETWEEN_POLLS / rows->y_stride, 1);
    for (int64_t y = 0; y < rows->height; y += most) {
        const int64_t count = tl_min(most, rows->height - y);
        TL_TRY(tl_monitor_poll(writer->monitor));
        TL_TRY(
            tl_encoder_write(writer->encoder, tl_view_row(rows, y, slice), rows->y_stride, count));
        writer->row += count;
        writer->bytes += (uint64_t)(count * tl_view_row_bytes(rows));
        tl_monitor_advance(writer->monitor,
                           writer->share * (double)count / (double)(shape->height * shape->slices));
    }
    return TL_OK;
}

tl_status tl_writer_write(tl_writer *writer, const tl_view *rows) {
    const double start = tl_seconds();
    tl_status status = TL_OK;
    for (int64_t slice = 0; status == TL_OK && slice < rows->slices; slice++)
        status = encode(writer, rows, slice);
    writer->seconds += tl_seconds() - start;
    return blame(writer, status);
}

tl_status tl_writer_end(tl_writer *writer) {
    writer->sheet += writer->codec ? 1 : writer->page.shape.slices;
    return writer->sheets == TL_SHEETS_AS_FILES ? timed(writer, finish_file) : TL_OK;
}

tl_status tl_writer_finish(tl_writer *writer, tl_sink *sink) {
    TL_TRY(timed(writer, finish_file));
    if (writer->codec)
        tl_monitor_time(writer->monitor, "encode", writer->seconds, writer->bytes);
    sink->collected = writer->collected;
    writer->collected = (tl_bytes){0};
    if (writer->new_image)
        sink->image = writer->new_image;
    writer->new_image = NULL;
    return TL_OK;
}

void tl_writer_close(tl_writer *writer) {
    if (writer->encoder)
        tl_encoder_close(writer->encoder);
    tl_free((void *)writer->collected.data);
    tl_image_free(writer->new_image);
    tl_free(writer->path.data);
    tl_free(writer->name.data);
    *writer = (tl_writer){0};
}
