/* TIFF through libtiff. Interleaved strips are read row by row; tiles and planes a band at a time.
 */
#include "base/numbers.h"
#include "codec/frames.h"
#include "codec/tiff_page.h"

#include <string.h>

enum { USUAL_TILE_PIXELS = 1 << 22 };

typedef struct tiff_reader {
    tl_tiff_file file;
    tl_tiff_layout layout;
    tl_text directories; /* each page's offset, as a uint64_t */
    tl_text exif;
    uint8_t *stored; /* a row, or a block of each plane that is used */
    uint8_t *band;   /* the pixels of a row of blocks */
} tiff_reader;

static bool streams(const tl_tiff_layout *layout) {
    return !layout->is_tiled && !layout->samples.is_planar && !layout->needs_rendering;
}

static size_t block_bytes(const tl_tiff_layout *layout) {
    return tl_size_product(layout->block_row_bytes, streams(layout) ? 1 : layout->block_height);
}

static size_t stored_bytes(const tl_tiff_layout *layout) {
    int used[TL_TIFF_MOST_USED];
    const int planes = layout->samples.is_planar ? tl_tiff_used_samples(&layout->samples, used) : 1;
    return layout->needs_rendering ? 0 : tl_size_product(block_bytes(layout), (size_t)planes);
}

static size_t band_pixel_bytes(const tl_decoder *decoder, const tl_tiff_layout *layout) {
    return layout->needs_rendering ? sizeof(uint32_t) : tl_format_bytes(decoder->page.shape.format);
}

static size_t band_bytes(const tl_decoder *decoder, const tl_tiff_layout *layout) {
    const tl_shape *shape = &decoder->page.shape;
    const int64_t rows = streams(layout) ? 0 : tl_min(layout->block_height, shape->height);
    return (size_t)(shape->width * rows) * band_pixel_bytes(decoder, layout);
}

static void free_buffers(tiff_reader *reader) {
    tl_free(reader->stored);
    tl_free(reader->band);
    reader->stored = reader->band = NULL;
}

/* ---- Pages -------------------------------------------------------------------------------- */

static tl_status select_tiff(tl_decoder *decoder, int64_t page) {
    tiff_reader *reader = decoder->state;
    tl_tiff_file *file = &reader->file;
    const tl_tiff_layout *layout = &reader->layout;
    uint64_t offset;
    memcpy(&offset, reader->directories.data + (size_t)page * sizeof offset, sizeof offset);
    free_buffers(reader);
    file->has_unmarked_samples = false;
    TL_TRY(tl_tiff_check_directory(file, tl_tiff.TIFFSetSubDirectory(file->tiff, offset)));
    TL_TRY(tl_tiff_describe(file, &decoder->page, &reader->layout, &reader->exif));
    const uint64_t block_pixels = (uint64_t)layout->block_width * layout->block_height;
    if (block_pixels > USUAL_TILE_PIXELS && block_pixels > decoder->options.max_pixels)
        return TL_FAIL(TL_ERROR_LIMIT, "its tiles are over the limit: raise it with --max-pixels");
    decoder->memory = tl_size_sum(tl_size_sum(stored_bytes(layout), band_bytes(decoder, layout)),
                                  layout->largest_compressed);
    return TL_OK;
}

static tl_status add_page(tl_decoder *decoder) {
    tiff_reader *reader = decoder->state;
    TIFF *tiff = reader->file.tiff;
    const uint64_t offset = tl_tiff.TIFFCurrentDirOffset(tiff);
    TL_TRY(tl_decoder_count_page(decoder, tl_tiff_long(tiff, TIFFTAG_IMAGEWIDTH),
                                 tl_tiff_long(tiff, TIFFTAG_IMAGELENGTH)));
    decoder->page_count = decoder->counted_pages;
    tl_text_append(&reader->directories, &offset, sizeof offset);
    return tl_text_status(&reader->directories);
}

static bool is_preview_or_mask(TIFF *tiff) {
    return tl_tiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

/* Such files start with a preview, which must not be taken for the photograph. */
static bool is_camera_raw(TIFF *tiff) {
    const void *values;
    uint16_t count;
    return tl_tiff.TIFFGetField(tiff, TIFFTAG_DNGVERSION, &values) ||
           (is_preview_or_mask(tiff) &&
            tl_tiff.TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &values));
}

/* Previews and masks are not pages, unless there is nothing else. */
static tl_status list_pages(tl_decoder *decoder) {
    tl_tiff_file *file = &((tiff_reader *)decoder->state)->file;
    const uint64_t first = tl_tiff.TIFFCurrentDirOffset(file->tiff);
    if (is_camera_raw(file->tiff))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "it is a camera's raw file: develop it first");
    for (int64_t seen = 0;; seen++) {
        if (seen == 2 * (int64_t)TL_MAX_PAGES)
            return TL_FAIL(TL_ERROR_LIMIT, "it has more than %d pages", TL_MAX_PAGES);
        if (!is_preview_or_mask(file->tiff))
            TL_TRY(add_page(decoder));
        if (!tl_tiff.TIFFReadDirectory(file->tiff))
            break;
        TL_TRY(tl_tiff_check_directory(file, true));
    }
    TL_TRY(tl_tiff_check(file, true));
    if (decoder->counted_pages > 0)
        return TL_OK;
    TL_TRY(tl_tiff_check_directory(file, tl_tiff.TIFFSetSubDirectory(file->tiff, first)));
    return add_page(decoder);
}

static tl_status open_tiff(tl_decoder *decoder) {
    tiff_reader *reader = decoder->state;
    TL_TRY(tl_input_make_seekable(&decoder->input));
    reader->file.input = &decoder->input;
    TL_TRY(tl_tiff_open(&reader->file, "rm"));
    TL_TRY(list_pages(decoder));
    return select_tiff(decoder, 0);
}

/* ---- Rows --------------------------------------------------------------------------------- */

static tl_status render_band(tl_decoder *decoder, uint32_t top, uint32_t rows) {
    tiff_reader *reader = decoder->state;
    TIFFRGBAImage image;
    char cause[1024]; /* libtiff's size */
    if (!tl_tiff.TIFFRGBAImageBegin(&image, reader->file.tiff, 1, cause))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "this kind of TIFF cannot be read: %s", cause);
    image.req_orientation = image.orientation; /* so that nothing is flipped */
    image.row_offset = (int)top;
    const int done = tl_tiff.TIFFRGBAImageGet(&image, (void *)reader->band, image.width, rows);
    tl_tiff.TIFFRGBAImageEnd(&image);
    return tl_tiff_check(&reader->file, done);
}

static tl_status read_block(tiff_reader *reader, uint32_t left, uint32_t top, uint32_t rows,
                            int plane, uint8_t *to) {
    TIFF *tiff = reader->file.tiff;
    const tl_tiff_layout *layout = &reader->layout;
    const tmsize_t size = (tmsize_t)block_bytes(layout);
    const tmsize_t got =
        layout->is_tiled
            ? tl_tiff.TIFFReadEncodedTile(tiff, tl_tiff.TIFFComputeTile(tiff, left, top, 0, plane),
                                          to, size)
            : tl_tiff.TIFFReadEncodedStrip(tiff, tl_tiff.TIFFComputeStrip(tiff, top, plane), to,
                                           size);
    return tl_tiff_check(&reader->file, got >= (tmsize_t)(rows * layout->block_row_bytes));
}

static tl_status read_band(tl_decoder *decoder, uint32_t top) {
    tiff_reader *reader = decoder->state;
    const tl_tiff_layout *layout = &reader->layout;
    const tl_shape *shape = &decoder->page.shape;
    const uint32_t rows = (uint32_t)tl_min(layout->block_height, shape->height - top);
    if (layout->needs_rendering)
        return render_band(decoder, top, rows);
    int used[TL_TIFF_MOST_USED] = {0};
    const int planes = layout->samples.is_planar ? tl_tiff_used_samples(&layout->samples, used) : 1;
    for (int64_t left = 0; left < shape->width; left += layout->block_width) {
        const uint8_t *from[TL_TIFF_MOST_USED];
        for (int plane = 0; plane < planes; plane++) {
            uint8_t *block = reader->stored + (size_t)plane * block_bytes(layout);
            TL_TRY(read_block(reader, (uint32_t)left, top, rows, used[plane], block));
            from[plane] = block;
        }
        for (int64_t y = 0; y < rows; y++) {
            tl_tiff_unpack(&layout->samples, shape->format, from,
                           tl_min(layout->block_width, shape->width - left),
                           reader->band +
                               (y * shape->width + left) * tl_format_bytes(shape->format));
            for (int plane = 0; plane < planes; plane++)
                from[plane] += layout->block_row_bytes;
        }
    }
    return TL_OK;
}

static tl_status read_row(tl_decoder *decoder, uint32_t y, uint8_t *row) {
    tiff_reader *reader = decoder->state;
    const tl_tiff_layout *layout = &reader->layout;
    const tl_shape *shape = &decoder->page.shape;
    if (streams(layout)) {
        const uint8_t *stored = reader->stored;
        TL_TRY(tl_tiff_check(
            &reader->file, tl_tiff.TIFFReadScanline(reader->file.tiff, reader->stored, y, 0) > 0));
        tl_tiff_unpack(&layout->samples, shape->format, &stored, shape->width, row);
        return TL_OK;
    }
    if (y % layout->block_height == 0)
        TL_TRY(read_band(decoder, y));
    const size_t step = band_pixel_bytes(decoder, layout);
    tl_copy_pixels(reader->band + y % layout->block_height * (size_t)shape->width * step, 0, step,
                   row, 0, tl_format_bytes(shape->format), shape->width, 1);
    return TL_OK;
}

static tl_status read_tiff(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    tiff_reader *reader = decoder->state;
    if (decoder->row == 0) {
        reader->layout.samples.inks = decoder->inks;
        reader->stored = tl_allocate(tl_size_sum(stored_bytes(&reader->layout), 1), 1);
        reader->band = tl_allocate(band_bytes(decoder, &reader->layout) + 1, 1);
        if (!reader->stored || !reader->band)
            return TL_ERROR_MEMORY;
    }
    for (int64_t y = 0; y < count; y++)
        TL_TRY(read_row(decoder, (uint32_t)(decoder->row + y), rows + y * stride));
    return TL_OK;
}

static void close_tiff(tl_decoder *decoder) {
    tiff_reader *reader = decoder->state;
    tl_tiff_close(&reader->file);
    free_buffers(reader);
    tl_free(reader->directories.data);
    tl_free(reader->exif.data);
}

const tl_read_driver tl_tiff_reader = {.state_size = sizeof(tiff_reader),
                                       .open = open_tiff,
                                       .select = select_tiff,
                                       .read = read_tiff,
                                       .close = close_tiff};
