/* Image files as rows. Messages give the cause alone: the caller adds the file's name. A decoder
 * or encoder serves one thread at a time, not always the same one. */
#ifndef TL_CODEC_CODEC_H
#define TL_CODEC_CODEC_H

#include "base/pool.h"
#include "image/metadata.h"
#include "image/shape.h"

/* How the axes of an .npy file are meant. */
typedef enum tl_layout { TL_LAYOUT_AUTO, TL_LAYOUT_HWC, TL_LAYOUT_CHW, TL_LAYOUT_NHW } tl_layout;

typedef struct tl_codec tl_codec;

/* By name or extension, without a dot; NULL if there is none. One that this build lacks is found
 * too, and says so when it is used. */
const tl_codec *tl_codec_find(const char *name);
const tl_file_format_info *tl_codec_info(const tl_codec *codec);

/* ---- Reading ------------------------------------------------------------------------------ */

/* One of these is set. It is borrowed until the decoder is closed. */
typedef struct tl_origin {
    const char *path;
    tl_bytes memory;
    tl_read_callback read;
    void *user;
} tl_origin;

typedef struct tl_decode_options {
    uint64_t max_pixels; /* for all pages together */
    tl_layout layout;
    /* If it has a format, the input is bare pixels, whose rows lie raw_stride apart (0: tight). */
    tl_shape raw;
    int64_t raw_stride;
    tl_pool *pool;          /* may be NULL */
    bool only_describes;    /* a file that is too short for its pixels opens all the same */
    bool ignores_animation; /* of a PNG, for the reader of its frames */
} tl_decode_options;

/* Only an .npy file has several slices. A page's order is gray, graya, rgb or rgba, but for bare
 * pixels; its type is whichever holds the file's samples. */
typedef struct tl_page {
    tl_shape shape; /* as stored, before its orientation */
    tl_metadata metadata;
} tl_page;

typedef struct tl_decoder tl_decoder;

/* Tells the format by the content, reads the header and selects page 0. It decodes no pixels, and
 * takes no memory in proportion to a size that the file only claims. */
tl_status tl_decoder_open(const tl_origin *origin, const tl_decode_options *options,
                          tl_decoder **decoder);
const tl_codec *tl_decoder_codec(const tl_decoder *decoder);
int64_t tl_decoder_page_count(const tl_decoder *decoder);
const tl_page *tl_decoder_page(const tl_decoder *decoder);
/* Goes on to a later page, whether or not this one's rows were read. */
tl_status tl_decoder_select(tl_decoder *decoder, int64_t page);
/* Before any row is read: lets the decoder shrink by a power of two up to `most`, which changes
 * the page's sides to side / factor, rounded up. Gives 1 where the format cannot. */
tl_status tl_decoder_shrink(tl_decoder *decoder, int most, int *factor);
/* Before any row is read: has a page of inks converted through its profile, if it has one. */
tl_status tl_decoder_use_ink_profile(tl_decoder *decoder);
/* Bytes that the decoder will hold while it reads this page. */
size_t tl_decoder_memory(const tl_decoder *decoder);
/* The next `count` interleaved rows, from the top, slice after slice. Reading the last also
 * checks that the page ends as it should. */
tl_status tl_decoder_read(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count);
/* For another decoder, before any row is read: the whole file, if it is a grey or YCbCr JPEG with
 * Huffman codes that is not cut off; otherwise no bytes. They last until the next call here. */
tl_status tl_decoder_lend_jpeg(tl_decoder *decoder, tl_bytes *file);
void tl_decoder_close(tl_decoder *decoder);

/* ---- Writing ------------------------------------------------------------------------------ */

/* One of these is set. `collected` gets the whole file, for tl_free, on success. */
typedef struct tl_target {
    const char *path;
    tl_bytes *collected;
    tl_write_callback write;
    void *user;
} tl_target;

typedef struct tl_encode_options {
    int quality; /* 1 to 100; 0 is the default */
    bool lossless;
    tl_layout layout;
    int64_t pages; /* how many will be written */
    tl_pool *pool; /* may be NULL */
} tl_encode_options;

/* The nearest shape that the format stores: the same but for `format` and `premultiplied`. It
 * fails for what no conversion mends: too long a side, pages or slices that the format cannot
 * hold, a format that this build cannot write, `lossless` where there is no such mode. */
tl_status tl_codec_storable(const tl_codec *codec, const tl_encode_options *options,
                            const tl_shape *wanted, tl_shape *stored);
/* Whether it takes a shape with several slices (.npy, raw). For others, make them pages. */
bool tl_codec_holds_slices(const tl_codec *codec);

typedef struct tl_encoder tl_encoder;

tl_status tl_encoder_open(const tl_codec *codec, const tl_target *target,
                          const tl_encode_options *options, tl_encoder **encoder);
/* Starts the next page, whose shape is storable. It writes all the metadata that the format
 * holds, and borrows none past the call. EXIF is made true of the page: its orientation, size and
 * resolution are set from `page`, and its preview is dropped. */
tl_status tl_encoder_begin(tl_encoder *encoder, const tl_page *page);
/* The next `count` interleaved rows, from the top, slice after slice. */
tl_status tl_encoder_write(tl_encoder *encoder, const uint8_t *rows, int64_t stride, int64_t count);
/* Completes the file and, for a path, makes it appear. */
tl_status tl_encoder_finish(tl_encoder *encoder);
/* Without a successful finish, a path is left as it was. */
void tl_encoder_close(tl_encoder *encoder);

#endif
