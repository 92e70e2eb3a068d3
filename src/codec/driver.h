/* What a file format implements. The core around it (decoder.c, encoder.c) checks limits and the
 * order of calls, interprets and rewrites EXIF, and makes no further call but `close` after one
 * has failed. */
#ifndef TL_CODEC_DRIVER_H
#define TL_CODEC_DRIVER_H

#include "codec/input.h"
#include "codec/output.h"
#include "image/profile.h"

enum { TL_MAX_PAGES = 100000, TL_MAX_METADATA_BYTES = 16 << 20, TL_DEFAULT_QUALITY = 85 };

/* ---- Reading ------------------------------------------------------------------------------ */

typedef struct tl_read_driver {
    size_t state_size; /* of decoder->state, which starts zeroed */
    /* Reads the header from the input, which is at position 0, and describes page 0. A format with
     * pages sets page_count, and calls tl_decoder_count_page for each. */
    tl_status (*open)(tl_decoder *decoder);
    /* Optional. Describes a later page, in decoder->page, which was cleared. */
    tl_status (*select)(tl_decoder *decoder, int64_t page);
    /* Optional; as tl_decoder_shrink, and it changes the page's sides. */
    tl_status (*shrink)(tl_decoder *decoder, int most, int *factor);
    /* Rows decoder->row and on, at least one and never past the last, in the host's byte order.
     * Buffers whose size depends on the image are allocated here, not before. */
    tl_status (*read)(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count);
    /* Optional; as tl_decoder_lend_jpeg. Its rows can still be read afterwards. */
    tl_status (*lend_jpeg)(tl_decoder *decoder, tl_bytes *file);
    /* Optional. Called after a failed open too. */
    void (*close)(tl_decoder *decoder);
} tl_read_driver;

struct tl_decoder {
    /* The driver sets these. `slices` left at 0 is 1. An orientation or resolution left at 0 is
     * taken from the EXIF, whose "Exif\0\0" may be left on. */
    tl_page page;
    int64_t page_count; /* starts at 1 */
    size_t memory;      /* for tl_decoder_memory */

    void *state;
    tl_input input;
    tl_decode_options options;
    tl_srgb_transform *inks; /* if it is set, CMYK samples go through it */
    tl_arena arena;          /* for the driver; freed after `close` */
    int64_t page_index;      /* in `select`, still that of the page that is being left */
    int64_t row;             /* rows of this page read so far, all slices counted */

    const tl_codec *codec;
    const tl_read_driver *driver;
    uint64_t counted_pixels;
    int64_t counted_pages;
    bool has_failed;
};

/* Holds one page to the limits. */
tl_status tl_decoder_check_size(const tl_decoder *decoder, int64_t width, int64_t height,
                                int64_t slices);
/* Holds the pages so far to the limits on sides, pages and pixels in all. */
tl_status tl_decoder_count_page(tl_decoder *decoder, int64_t width, int64_t height);

/* For `open`, before it holds anything to close: another driver reads on from the input's place. */
tl_status tl_decoder_hand_over(tl_decoder *decoder, const tl_read_driver *driver);

/* ---- Writing ------------------------------------------------------------------------------ */

#define TL_BIT(value) ((uint32_t)1 << (value))
#define TL_OPAQUE_ORDERS (TL_BIT(TL_ORDER_GRAY) | TL_BIT(TL_ORDER_RGB))
#define TL_FILE_ORDERS (TL_OPAQUE_ORDERS | TL_BIT(TL_ORDER_GRAYA) | TL_BIT(TL_ORDER_RGBA))

typedef struct tl_write_driver {
    /* What it stores, as TL_BITs of tl_order and tl_type. The driver is given nothing else. */
    uint32_t orders, types;
    int64_t max_side; /* 0: no limit of its own */
    bool holds_pages, holds_slices, marks_premultiplied;
    bool is_always_lossy;
    /* Optional: refuses what the fields above cannot express, before any work. */
    tl_status (*check)(const tl_encode_options *options, const tl_shape *shape);

    size_t state_size; /* of encoder->state, which starts zeroed */
    /* Starts encoder->page, whose EXIF is already true of it. The metadata's bytes stay valid until
     * the next page begins. */
    tl_status (*begin)(tl_encoder *encoder);
    /* Rows encoder->row and on, at least one and never past the last. */
    tl_status (*write)(tl_encoder *encoder, const uint8_t *rows, int64_t stride, int64_t count);
    /* Optional: after a page's last row; after the last page; always, at the very end. */
    tl_status (*end_page)(tl_encoder *encoder);
    tl_status (*finish)(tl_encoder *encoder);
    void (*close)(tl_encoder *encoder);
} tl_write_driver;

struct tl_encoder {
    void *state;
    tl_output output;
    tl_encode_options options; /* `quality` and `pages` are filled in */
    tl_arena arena;            /* for the driver; freed after `close` */
    tl_page page;
    int64_t page_index; /* from 0 */
    int64_t row;        /* rows of this page written so far, all slices counted */

    const tl_write_driver *driver;
    tl_format given_format; /* differs from the page's where integers are scaled on their way */
    uint8_t *scaled_row;
    tl_text exif, profile;
    bool has_failed;
};

/* A `write` that stores the rows as they are. */
tl_status tl_write_bare_rows(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                             int64_t count);

/* ---- The formats -------------------------------------------------------------------------- */

static inline size_t tl_page_row_bytes(const tl_page *page) {
    return (size_t)page->shape.width * tl_format_bytes(page->shape.format);
}

static inline int64_t tl_page_rows(const tl_page *page) {
    return page->shape.height * page->shape.slices;
}

/* Grey, grey and alpha, RGB or RGBA, by the number of channels. */
static inline tl_format tl_file_pixel_format(int channels, tl_type type) {
    static const tl_order ORDERS[] = {TL_ORDER_GRAY, TL_ORDER_GRAYA, TL_ORDER_RGB, TL_ORDER_RGBA};
    return TL_FORMAT(ORDERS[channels - 1], type);
}

/* Between dots an inch and whole dots a metre. A whole dpi survives the trip. */
uint32_t tl_metric_of_dpi(double dpi);
double tl_dpi_of_metric(uint32_t dots);

extern const tl_read_driver tl_bmp_reader, tl_gif_reader, tl_heif_reader, tl_jpeg_reader,
    tl_npy_reader, tl_png_reader, tl_pnm_reader, tl_raw_reader, tl_tiff_reader, tl_webp_reader;
extern const tl_write_driver tl_bmp_writer, tl_gif_writer, tl_jpeg_writer, tl_npy_writer,
    tl_png_writer, tl_raw_writer, tl_tiff_writer, tl_webp_writer;
extern const tl_write_driver tl_pnm_writer, tl_pbm_writer, tl_pgm_writer, tl_ppm_writer,
    tl_pam_writer, tl_pfm_writer, tl_apng_writer;

#endif
