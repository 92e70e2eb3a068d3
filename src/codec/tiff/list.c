#include "codec/tiff/list.h"

#include "codec/tiff/page.h"

typedef struct listed_image {
    uint64_t directory, pixels, depth;
} listed_image;

static tl_status list_image(TIFF *tiff, tl_text *images) {
    const listed_image image = {tl_tiff.TIFFCurrentDirOffset(tiff),
                                (uint64_t)tl_tiff_long(tiff, TIFFTAG_IMAGEWIDTH) *
                                    tl_tiff_long(tiff, TIFFTAG_IMAGELENGTH),
                                (uint64_t)tl_max(tl_tiff_long(tiff, TIFFTAG_IMAGEDEPTH), 1)};
    tl_text_append(images, &image, sizeof image);
    return tl_text_status(images);
}

static tl_status add_pages(tl_decoder *decoder, const listed_image *images, size_t count,
                           tl_text *pages) {
    for (const listed_image *image = images; image < images + count; image++)
        for (uint64_t slice = 0; slice < (count > 1 ? image->depth : 1); slice++) {
            TL_TRY(tl_decoder_count_page(decoder, image->pixels));
            tl_text_append(pages, &(tl_tiff_place){image->directory, slice}, sizeof(tl_tiff_place));
        }
    return tl_text_status(pages);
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
static tl_status list_images(tl_decoder *decoder, tl_tiff_file *file, tl_text *images) {
    const uint64_t first = tl_tiff.TIFFCurrentDirOffset(file->tiff);
    if (is_camera_raw(file->tiff))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "it is a camera's raw file: develop it first");
    for (int64_t seen = 0;; seen++) {
        if (seen == 2 * (int64_t)TL_MAX_PAGES)
            return TL_FAIL(TL_ERROR_LIMIT, "it has more than %d pages", TL_MAX_PAGES);
        if (!is_preview_or_mask(file->tiff))
            TL_TRY(list_image(file->tiff, images));
        else if (seen)
            decoder->unread.pictures = "its previews or masks";
        if (!tl_tiff.TIFFReadDirectory(file->tiff))
            break;
        TL_TRY(tl_tiff_check_directory(file, true));
        if (!images->length)
            decoder->unread.pictures = "its previews or masks";
    }
    /* libtiff takes a pointer that is cut off for the end of the list. */
    if (file->status == TL_ERROR_DATA ||
        file->cut_bytes == (tl_tiff.TIFFIsBigTIFF(file->tiff) ? 8 : 4)) {
        tl_decoder_flaw(decoder, "its pointer to a next page leads to none that can be read");
        decoder->unread.has_more_pages = true;
        file->status = file->status == TL_ERROR_DATA ? TL_OK : file->status;
    }
    TL_TRY(tl_tiff_check(file, true));
    if (images->length)
        return TL_OK;
    TL_TRY(tl_tiff_check_directory(file, tl_tiff.TIFFSetSubDirectory(file->tiff, first)));
    return list_image(file->tiff, images);
}

tl_status tl_tiff_list_pages(tl_decoder *decoder, tl_tiff_file *file, tl_text *pages) {
    tl_text images = {0};
    tl_status status = list_images(decoder, file, &images);
    if (status == TL_OK)
        status = add_pages(decoder, (const listed_image *)images.data,
                           images.length / sizeof(listed_image), pages);
    tl_free(images.data);
    return status;
}
