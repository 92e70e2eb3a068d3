#include "run/writer.h"

#include "api/image_checks.h"
#include "base/file.h"
#include "base/numbers.h"
#include "base/system.h"

#include <inttypes.h>
#include <string.h>

enum { BYTES_BETWEEN_POLLS = 16 << 20 };

static tl_status blame(const tl_writer *writer, tl_status status) {
    const char *name = writer->name.data ? writer->name.data : tl_sink_name(writer->sink);
    return status == TL_OK || status == TL_ERROR_CANCELLED || !*name
               ? status
               : TL_FAIL_IN(status, "%s", name);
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
    writer->is_in_place =
        writer->sink->is_in_place ||
        (writer->source_path && tl_same_file(writer->source_path, writer->path.data));
    return tl_text_status(&writer->name);
}

static bool keeps_pages(const tl_codec *codec, bool is_animation) {
    return is_animation
               ? tl_codec_has(codec, TL_HOLDS_ANIMATION)
               : tl_codec_has(codec, TL_HOLDS_PAGES) && !tl_codec_has(codec, TL_HOLDS_ANIMATION);
}

tl_page_need tl_sink_page_need(const tl_sink *sink) {
    const tl_codec *codec;
    if (!sink || !tl_sink_is_file(sink))
        return TL_FIRST_PAGE;
    if (sink->path && strstr(sink->path, "{page}"))
        return TL_PAGES_IN_TURN;
    return tl_sink_codec(sink, NULL, &codec) == TL_OK && keeps_pages(codec, false) ? TL_ALL_PAGES
                                                                                   : TL_FIRST_PAGE;
}

static tl_status open_for_files(tl_writer *writer, tl_reader *reader) {
    TL_TRY(name_file(writer));
    const tl_codec *kept = writer->is_in_place ? tl_reader_codec(reader) : NULL;
    TL_TRY(blame(writer, tl_sink_codec(writer->sink, kept, &writer->codec)));
    if (writer->sheets != TL_SHEETS_AS_FILES && tl_writer_makes_picture(writer))
        writer->sheets = TL_SHEETS_AS_PAGES;
    writer->encoding.is_animation = tl_reader_is_animation(reader);
    writer->encoding.lossless |= kept && !writer->encoding.quality &&
                                 !reader->page.coding->is_lossy &&
                                 !tl_codec_has(writer->codec, TL_HAS_NO_LOSSLESS_MODE);
    writer->encoding.progressive |= kept && reader->page.coding->is_progressive;
    writer->encoding.keeps_channel_axis = kept && reader->page.coding->has_lone_channel_axis;
    if (kept && reader->page.coding->is_planar)
        writer->encoding.layout = TL_LAYOUT_CHW;
    if (writer->sheets == TL_SHEETS_AS_FILES ||
        keeps_pages(writer->codec, writer->encoding.is_animation))
        return tl_reader_take_all(reader);
    return TL_OK;
}

tl_status tl_writer_open(tl_writer *writer, tl_context *context, const tl_sink *sink,
                         tl_reader *reader) {
    *writer = (tl_writer){.sink = sink,
                          .source_path = reader->source->origin.path,
                          .context = context,
                          .monitor = reader->monitor,
                          .first = reader->first,
                          .encoding = sink->encoding};
    writer->encoding.pool = context->pool;
    if (tl_sink_is_file(sink))
        TL_TRY(open_for_files(writer, reader));
    writer->results = reader->count;
    return TL_OK;
}

bool tl_writer_makes_picture(const tl_writer *writer) {
    return writer && writer->codec && !tl_codec_has(writer->codec, TL_HOLDS_SLICES);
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

size_t tl_writer_memory(const tl_writer *writer, const tl_shape *stored) {
    if (!writer || !writer->codec)
        return 0;
    const tl_shape shape = shape_in_sink(writer, stored);
    return tl_codec_memory(writer->codec, &writer->encoding, &shape);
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
    const size_t limits =
        writer->codec && writer->results > 1 ? TL_PAGES_A_LIMIT : 1; /* a stack streams */
    TL_TRY(tl_check_size(shape.width, shape.height, shape.slices,
                         tl_size_product(writer->context->max_pixels, limits)));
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

static void note_unwritten(tl_writer *writer) {
    const tl_unwritten *now = tl_encoder_unwritten(writer->encoder);
    tl_unwritten *all = &writer->unwritten;
    all->metadata = now->metadata ? now->metadata : all->metadata;
    all->attributes = now->attributes ? now->attributes : all->attributes;
    all->has_fewer_colours |= now->has_fewer_colours;
    all->clipped = all->clipped ? all->clipped : now->clipped;
}

static tl_status finish_file(tl_writer *writer) {
    if (!writer->encoder)
        return TL_OK;
    TL_TRY(tl_monitor_poll(writer->monitor));
    writer->replaced += tl_encoder_replaces(writer->encoder);
    TL_TRY(tl_encoder_finish(writer->encoder));
    tl_encoder_close(writer->encoder);
    writer->encoder = NULL;
    return TL_OK;
}

static int64_t discard(void *user, const void *bytes, size_t size) {
    (void)user, (void)bytes;
    return (int64_t)size;
}

static tl_target target_of(tl_writer *writer) {
    const tl_sink *sink = writer->sink;
    if (sink->skips_existing && writer->path.data && tl_file_has_content(writer->path.data))
        return (tl_target){.write = discard};
    return (tl_target){.path = writer->path.data,
                       .collected = sink->kind == TL_SINK_MEMORY ? &writer->collected : NULL,
                       .write = sink->write,
                       .user = sink->user,
                       .is_in_place = writer->is_in_place};
}

/* Ends a sheet's file, if each has its own. */
static tl_status turn_to_next_file(tl_writer *writer) {
    if (writer->sheets != TL_SHEETS_AS_FILES)
        return TL_OK;
    TL_TRY(finish_file(writer));
    return name_file(writer);
}

static tl_status begin_sheet(tl_writer *writer) {
    if (writer->sheets == TL_SHEETS_AS_SLICES && writer->sheet > 0)
        return TL_OK;
    if (!writer->encoder) {
        const tl_target target = target_of(writer);
        TL_TRY(tl_encoder_open(writer->codec, &target, &writer->encoding, &writer->encoder));
    }
    tl_page page = writer->page;
    page.shape = shape_in_sink(writer, &page.shape);
    TL_TRY(tl_encoder_begin(writer->encoder, &page));
    note_unwritten(writer);
    return TL_OK;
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
        TL_TRY(turn_to_next_file(writer));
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
    note_unwritten(writer);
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
    return timed(writer, turn_to_next_file);
}

tl_status tl_writer_finish(tl_writer *writer, tl_sink *sink) {
    TL_TRY(timed(writer, finish_file));
    if (writer->codec)
        tl_monitor_time(writer->monitor, "encode", writer->seconds, writer->bytes);
    sink->replaced = writer->replaced;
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
