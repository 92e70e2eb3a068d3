/* TIFF through libtiff. Interleaved strips are read row by row; tiles and planes a band at a time.
 */
#include "base/numbers.h"
#include "codec/frames.h"
#include "codec/tiff/list.h"
#include "codec/tiff/page.h"
#include "codec/tiff/volume.h"

#include <string.h>

enum { USUAL_TILE_PIXELS = 1 << 22, LINES_A_SPOILT_ONE = 10 };

typedef struct tiff_reader {
    tl_tiff_file file;
    tl_tiff_layout layout;
    tl_text pages; /* of tl_tiff_place */
    uint32_t first_slice;
    int64_t spoilt_lines, missing_lines;
    tl_srgb_transform *from_lab;
    tl_text compressed; /* a block of a volume */
    uint8_t *stored;    /* a row, or a block of each plane that is used */
    uint8_t *band;      /* the pixels of a row of blocks; or if blocks are deep, of their slices */
} tiff_reader;

static bool streams(const tl_tiff_layout *layout) {
    return !layout->is_tiled && !layout->samples.is_planar && !layout->needs_rendering &&
           layout->depth == 1 && !layout->has_loose_counts;
}

static size_t block_bytes(const tl_tiff_layout *layout) {
    const size_t rows = streams(layout) ? 1 : (size_t)layout->block_height * layout->block_depth;
    return tl_size_product(layout->block_row_bytes, rows);
}

static int used_planes(const tl_tiff_layout *layout) {
    return layout->samples.is_planar ? tl_tiff_used_samples(&layout->samples) : 1;
}

static size_t stored_bytes(const tl_tiff_layout *layout) {
    return layout->needs_rendering
               ? 0
               : tl_size_product(block_bytes(layout), (size_t)used_planes(layout));
}

static size_t band_pixel_bytes(const tl_decoder *decoder, const tl_tiff_layout *layout) {
    return layout->needs_rendering ? sizeof(uint32_t) : tl_format_bytes(decoder->page.shape.format);
}

static size_t band_bytes(const tl_decoder *decoder, const tl_tiff_layout *layout) {
    const tl_shape *shape = &decoder->page.shape;
    const int64_t rows = streams(layout) ? 0
                         : layout->block_depth > 1
                             ? shape->height * tl_min(layout->block_depth, layout->depth)
                             : tl_min(layout->block_height, shape->height);
    return tl_size_product((size_t)shape->width * band_pixel_bytes(decoder, layout), (size_t)rows);
}

static void free_buffers(tiff_reader *reader) {
    tl_free(reader->stored);
    tl_free(reader->band);
    reader->stored = reader->band = NULL;
    if (reader->from_lab)
        tl_srgb_transform_free(reader->from_lab);
    reader->from_lab = NULL;
}

/* ---- Pages -------------------------------------------------------------------------------- */

static tl_status select_tiff(tl_decoder *decoder, int64_t page) {
    tiff_reader *reader = decoder->state;
    tl_tiff_file *file = &reader->file;
    const tl_tiff_layout *layout = &reader->layout;
    const tl_tiff_place place = ((const tl_tiff_place *)reader->pages.data)[page];
    tl_shape *shape = &decoder->page.shape;
    free_buffers(reader);
    file->has_unmarked_samples = file->lacks_colour_tags = file->forgives_lines = false;
    TL_TRY(tl_tiff_check_directory(file, tl_tiff.TIFFSetSubDirectory(file->tiff, place.directory)));
    TL_TRY(tl_tiff_describe(decoder, file, &reader->layout));
    reader->first_slice = (uint32_t)place.slice;
    if (layout->depth > 1 && tl_decoder_page_count(decoder) == 1) {
        shape->slices = layout->depth;
        shape->kind = TL_KIND_3D;
    }
    if (layout->block_depth > 1)
        TL_TRY(tl_decoder_check_size(decoder, shape->width, shape->height,
                                     tl_min(layout->block_depth, layout->depth)));
    const uint64_t block_pixels = tl_size_product(
        (size_t)layout->block_width * layout->block_height,
        layout->block_depth * (size_t)tl_divide_up(layout->samples.per_pixel, TL_MAX_CHANNELS + 1));
    if (block_pixels > USUAL_TILE_PIXELS && block_pixels > decoder->options.max_pixels)
        return TL_FAIL(TL_ERROR_LIMIT, "its tiles are over the limit: raise it with --max-pixels");
    decoder->memory = tl_size_sum(tl_size_sum(stored_bytes(layout), band_bytes(decoder, layout)),
                                  layout->largest_compressed);
    return TL_OK;
}

static tl_status open_tiff(tl_decoder *decoder) {
    tiff_reader *reader = decoder->state;
    TL_TRY(tl_input_make_seekable(&decoder->input));
    reader->file.input = &decoder->input;
    TL_TRY(tl_tiff_open(&reader->file, "rm"));
    TL_TRY(tl_tiff_list_pages(decoder, &reader->file, &reader->pages));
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

/* The first pixel of a block, and how many of its rows lie in the image. */
typedef struct block_place {
    uint32_t left, top, slice, rows;
} block_place;

static tl_status read_block_of_volume(tl_decoder *decoder, block_place place, int plane,
                                      uint8_t *to) {
    tiff_reader *reader = decoder->state;
    TIFF *tiff = reader->file.tiff;
    const tl_tiff_layout *layout = &reader->layout;
    const uint64_t strips_a_slice =
        (uint64_t)tl_divide_up(decoder->page.shape.height, layout->block_height);
    const uint64_t slices_before = (uint64_t)plane * layout->depth + place.slice;
    const uint32_t known =
        layout->is_tiled ? tl_tiff.TIFFComputeTile(tiff, place.left, place.top, place.slice, plane)
                         : place.top / layout->block_height;
    const size_t size =
        layout->is_tiled ? block_bytes(layout) : place.rows * layout->block_row_bytes;
    tl_text *compressed = &reader->compressed;
    compressed->length = 0;
    TL_TRY(tl_tiff_fetch_block(&reader->file,
                               known + (layout->is_tiled ? 0 : slices_before * strips_a_slice),
                               compressed));
    return tl_tiff_check(&reader->file, tl_tiff.TIFFReadFromUserBuffer(
                                            tiff, known, compressed->data,
                                            (tmsize_t)compressed->length, to, (tmsize_t)size));
}

static tl_status read_block(tl_decoder *decoder, block_place place, int plane, uint8_t *to) {
    tiff_reader *reader = decoder->state;
    TIFF *tiff = reader->file.tiff;
    const tl_tiff_layout *layout = &reader->layout;
    if (layout->depth > 1)
        return read_block_of_volume(decoder, place, plane, to);
    const tmsize_t size = (tmsize_t)block_bytes(layout);
    const tmsize_t got =
        layout->is_tiled
            ? tl_tiff.TIFFReadEncodedTile(
                  tiff, tl_tiff.TIFFComputeTile(tiff, place.left, place.top, place.slice, plane),
                  to, size)
            : tl_tiff.TIFFReadEncodedStrip(tiff, tl_tiff.TIFFComputeStrip(tiff, place.top, plane),
                                           to, size);
    return tl_tiff_check(&reader->file, got >= (tmsize_t)(place.rows * layout->block_row_bytes));
}

/* Reads a row of blocks, whose slices go a whole image apart. */
static tl_status read_band(tl_decoder *decoder, uint32_t top, uint32_t slice, uint8_t *band) {
    tiff_reader *reader = decoder->state;
    const tl_tiff_layout *layout = &reader->layout;
    const tl_shape *shape = &decoder->page.shape;
    const uint32_t rows = (uint32_t)tl_min(layout->block_height, shape->height - top);
    if (layout->needs_rendering)
        return render_band(decoder, top, rows);
    for (int64_t left = 0; left < shape->width; left += layout->block_width) {
        for (int plane = 0; plane < used_planes(layout); plane++)
            TL_TRY(read_block(decoder, (block_place){(uint32_t)left, top, slice, rows},
                              tl_tiff_sample_place(&layout->samples, plane),
                              reader->stored + (size_t)plane * block_bytes(layout)));
        for (int64_t z = 0; z < tl_min(layout->block_depth, layout->depth - slice); z++)
            for (int64_t y = 0; y < rows; y++)
                tl_tiff_unpack(&layout->samples, shape->format,
                               reader->stored +
                                   (size_t)(z * layout->block_height + y) * layout->block_row_bytes,
                               block_bytes(layout),
                               tl_min(layout->block_width, shape->width - left),
                               band + ((z * shape->height + y) * shape->width + left) *
                                          tl_format_bytes(shape->format));
    }
    return TL_OK;
}

/* Group 3 finds its place again at the next line. Noise that hits a line's end costs the strip a
 * line, so as many may be missing as were spoilt. */
static tl_status read_scanline(tl_decoder *decoder, uint32_t y) {
    tiff_reader *reader = decoder->state;
    tl_tiff_file *file = &reader->file;
    file->is_line_spoilt = file->is_line_missing = false;
    const bool is_read = tl_tiff.TIFFReadScanline(file->tiff, reader->stored, y, 0) > 0;
    TL_TRY(tl_tiff_check(file, is_read || file->is_line_missing));
    if (!file->is_line_spoilt && !file->is_line_missing)
        return TL_OK;
    ++*(file->is_line_missing ? &reader->missing_lines : &reader->spoilt_lines);
    if (reader->missing_lines > reader->spoilt_lines)
        return TL_FAIL(TL_ERROR_DATA, "the TIFF is damaged: lines of the fax are missing");
    if (reader->spoilt_lines > tl_max(decoder->page.shape.height / LINES_A_SPOILT_ONE, 1))
        return TL_FAIL(TL_ERROR_DATA,
                       "the TIFF is damaged: over a tenth of the fax's lines are spoilt");
    tl_decoder_flaw(decoder, "the fax has a spoilt line");
    return TL_OK;
}

static tl_status read_row(tl_decoder *decoder, int64_t index, uint8_t *row) {
    tiff_reader *reader = decoder->state;
    const tl_tiff_layout *layout = &reader->layout;
    const tl_shape *shape = &decoder->page.shape;
    if (streams(layout)) {
        TL_TRY(read_scanline(decoder, (uint32_t)index));
        tl_tiff_unpack(&layout->samples, shape->format, reader->stored, 0, shape->width, row);
        return TL_OK;
    }
    const uint32_t y = (uint32_t)(index % shape->height);
    const uint32_t slice = reader->first_slice + (uint32_t)(index / shape->height);
    const uint32_t z = slice % layout->block_depth;
    const size_t step = band_pixel_bytes(decoder, layout), stride = (size_t)shape->width * step;
    size_t place = y % layout->block_height;
    if (layout->block_depth > 1) {
        const bool is_due = index == 0 || (y == 0 && z == 0);
        for (int64_t top = 0; is_due && top < shape->height; top += layout->block_height)
            TL_TRY(
                read_band(decoder, (uint32_t)top, slice - z, reader->band + (size_t)top * stride));
        place = z * (size_t)shape->height + y;
    } else if (place == 0) {
        TL_TRY(read_band(decoder, y, slice, reader->band));
    }
    tl_copy_pixels(reader->band + place * stride, 0, step, row, 0, tl_format_bytes(shape->format),
                   shape->width, 1);
    return TL_OK;
}

static tl_status start_rows(tl_decoder *decoder) {
    tiff_reader *reader = decoder->state;
    tl_tiff_layout *layout = &reader->layout;
    if (layout->samples.colour == TL_TIFF_LAB && !layout->needs_rendering)
        TL_TRY(tl_srgb_transform_for_lab(tl_format_pixel(decoder->page.shape.format).sample,
                                         &reader->from_lab));
    layout->samples.to_rgb = reader->from_lab ? reader->from_lab : decoder->inks;
    layout->samples.gives_indices = decoder->gives_indices;
    reader->file.forgives_lines = layout->is_group_3 && streams(layout);
    reader->spoilt_lines = reader->missing_lines = 0;
    reader->stored = tl_allocate(tl_size_sum(stored_bytes(layout), 1), 1);
    reader->band = tl_allocate(tl_size_sum(band_bytes(decoder, layout), 1), 1);
    return reader->stored && reader->band ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status read_tiff(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    if (decoder->row == 0)
        TL_TRY(start_rows(decoder));
    for (int64_t y = 0; y < count; y++)
        TL_TRY(read_row(decoder, decoder->row + y, rows + y * stride));
    return TL_OK;
}

static void close_tiff(tl_decoder *decoder) {
    tiff_reader *reader = decoder->state;
    tl_tiff_close(&reader->file);
    free_buffers(reader);
    tl_free(reader->pages.data);
    tl_free(reader->compressed.data);
}

const tl_read_driver tl_tiff_reader = {.state_size = sizeof(tiff_reader),
                                       .open = open_tiff,
                                       .select = select_tiff,
                                       .read = read_tiff,
                                       .close = close_tiff};
