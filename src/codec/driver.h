/* What a file format implements. The core around it (decoder.c, encoder.c) checks limits and the
 * order of calls, interprets the metadata, and makes no further call but `close` after one
 * has failed. */
#ifndef TL_CODEC_DRIVER_H
#define TL_CODEC_DRIVER_H

#include "base/numbers.h"
#include "codec/input.h"
#include "codec/output.h"
#include "image/profile.h"

enum { TL_MAX_PAGES = 100000, TL_MAX_METADATA_BYTES = 16 << 20, TL_DEFAULT_QUALITY = 85 };
enum { TL_MAX_FLAWS = 8 };

/* ---- Reading ------------------------------------------------------------------------------ */

typedef struct tl_read_driver {
    size_t state_size; /* of decoder->state, which starts zeroed */
    /* Reads the header from the input, which is at position 0, and describes page 0. A format with
     * pages calls tl_decoder_count_page for each. */
    tl_status (*open)(tl_decoder *decoder);
    /* Optional. Describes a later page in decoder->page, which was cleared; or of an animation,
     * only its delay. */
    tl_status (*select)(tl_decoder *decoder, int64_t page);
    /* Optional; as tl_decoder_shrink, and it changes the page's sides. */
    tl_status (*shrink)(tl_decoder *decoder, int most, int *factor);
    /* Rows decoder->row and on, at least one and never past the last, in the host's byte order.
     * Buffers whose size depends on the image are allocated here, not before. */
    tl_status (*read)(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count);
    /* Optional; as tl_decoder_skip, and it passes over all `count`. */
    tl_status (*skip)(tl_decoder *decoder, int64_t count);
    /* JPEG's; as the calls of those names. */
    const char *(*scan_obstacle)(const tl_decoder *decoder);
    tl_status (*lend_scan)(tl_decoder *decoder, tl_jpeg_scan *scan);
    tl_status (*end_scan)(tl_decoder *decoder, size_t bytes);
    /* Video's; as tl_decoder_lend_frame. */
    tl_status (*lend_frame)(tl_decoder *decoder, const tl_yuv **frame);
    /* Optional. Called after a failed open too. */
    void (*close)(tl_decoder *decoder);
} tl_read_driver;

struct tl_decoder {
    /* The driver sets these. `slices` left at 0 is 1. What the metadata lacks is taken from the
     * EXIF, whose "Exif\0\0" may be left on, and from `colours`. */
    tl_page page;
    tl_colour_space colours;
    tl_palette palette;
    tl_coding coding;
    tl_unread unread;
    bool is_animation;
    int64_t frames; /* in place of counting pages: these are not compressed, and have no limit */
    size_t memory;  /* for tl_decoder_memory */

    void *state;
    tl_input input;
    tl_decode_options options;
    tl_srgb_transform *inks; /* if it is set, CMYK samples go through it */
    bool gives_indices;
    int64_t first_column, columns; /* that are needed; 0 columns are all */
    tl_arena arena;                /* for the driver; freed after `close` */
    tl_arena page_arena;           /* freed with the page, or with an animation's last */
    int64_t page_index;            /* in `select`, still that of the page that is being left */
    int64_t row;                   /* rows of this page read so far, all slices counted */

    const tl_codec *codec;
    const tl_read_driver *driver;
    tl_text page_pixels; /* a uint64_t for each page that was counted */
    const char *flaws[TL_MAX_FLAWS];
    bool has_failed;
};

/* Holds one page to the limits. */
tl_status tl_decoder_check_size(const tl_decoder *decoder, int64_t width, int64_t height,
                                int64_t slices);
/* Adds a page, for which this many pixels are decoded. */
tl_status tl_decoder_count_page(tl_decoder *decoder, uint64_t pixels);
/* Notes a flaw that costs no pixel, in static text. */
void tl_decoder_flaw(tl_decoder *decoder, const char *flaw);
/* The same for metadata that cannot be read, which a file in place would lose. */
void tl_decoder_spoilt_metadata(tl_decoder *decoder);
/* With the input at the end of the file proper: notes what follows. */
tl_status tl_decoder_note_end(tl_decoder *decoder);
/* Copies the bytes to the page's arena, unless `kept` has some already. */
tl_status tl_decoder_keep(tl_decoder *decoder, tl_bytes *kept, const void *bytes, size_t size);
/* Adds a block to those of the format's own, while they stay within the limit. */
void tl_decoder_add_block(tl_decoder *decoder, tl_text *blocks, const void *bytes, size_t size);

#define TL_SPARE_BYTES "it has spare bytes"
#define TL_TRAILER "the data that follows its picture"
#define TL_INKS "its inks (CMYK), which become RGB"
#define TL_NO_END "its end marker is missing"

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
    unsigned traits;
    int default_quality; /* 0: TL_DEFAULT_QUALITY */
    /* Optional: the bytes that it holds for each pixel, if it cannot stream. */
    size_t (*bytes_a_pixel)(const tl_encode_options *options, const tl_shape *shape);
    /* Optional: refuses what the fields above cannot express, before any work. */
    tl_status (*check)(const tl_encode_options *options, const tl_shape *shape);

    size_t state_size; /* of encoder->state, which starts zeroed */
    /* Starts encoder->page. */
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
    tl_unwritten unwritten;

    const tl_write_driver *driver;
    tl_type given_type; /* differs from the page's where samples are fitted on their way */
    uint8_t *fitted_row;
    uint64_t samples;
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

/* Grey, grey and alpha, RGB, RGBA, or grey and more bands, by the number of channels. */
static inline tl_format tl_file_pixel_format(int channels, tl_type type) {
    static const tl_order ORDERS[] = {TL_ORDER_GRAY, TL_ORDER_GRAYA, TL_ORDER_RGB, TL_ORDER_RGBA};
    return channels > TL_MAX_CHANNELS
               ? TL_FORMAT(TL_ORDER_WITH_BANDS(TL_ORDER_GRAY, channels - 1), type)
               : TL_FORMAT(ORDERS[channels - 1], type);
}

/* Between dots an inch and whole dots a metre. A whole dpi survives the trip. */
uint32_t tl_metric_of_dpi(double dpi);
double tl_dpi_of_metric(uint32_t dots);
/* Takes a resolution whose unit is `per_inch` to the inch; or if that is 0, only its ratio. */
void tl_set_resolution(tl_metadata *metadata, double across, double down, double per_inch);
/* For a page with an aspect and no resolution: dots across and down that have that ratio. */
void tl_dots_of_aspect(double aspect, uint32_t dots[2]);

/* Whether it is a DIB, which lacks the file's own header. */
bool tl_bmp_is_headerless(tl_bytes start);

extern const tl_read_driver tl_avif_sequence_reader, tl_bmp_reader, tl_gif_reader, tl_heif_reader,
    tl_jpeg_reader, tl_npy_reader, tl_png_reader, tl_pnm_reader, tl_raw_reader, tl_tiff_reader,
    tl_video_reader, tl_webp_reader;
extern const tl_write_driver tl_avif_writer, tl_bmp_writer, tl_gif_writer, tl_jpeg_writer,
    tl_npy_writer, tl_png_writer, tl_raw_writer, tl_tiff_writer, tl_webp_writer;
extern const tl_write_driver tl_pnm_writer, tl_pbm_writer, tl_pgm_writer, tl_ppm_writer,
    tl_pam_writer, tl_pfm_writer, tl_apng_writer;

#endif
