/* Image files as rows. Messages give the cause alone: the caller adds the file's name. A decoder
 * or encoder serves one thread at a time, not always the same one. */
#ifndef TL_CODEC_CODEC_H
#define TL_CODEC_CODEC_H

#include "base/pool.h"
#include "image/jpeg_scan.h"
#include "image/metadata.h"
#include "image/palette.h"
#include "image/shape.h"
#include "image/yuv.h"

/* How the axes of an .npy file are meant. */
typedef enum tl_layout { TL_LAYOUT_AUTO, TL_LAYOUT_HWC, TL_LAYOUT_CHW, TL_LAYOUT_NHW } tl_layout;

typedef struct tl_codec tl_codec;

/* By name or extension, without a dot; NULL if there is none. One that this build lacks is found
 * too, and says so when it is used. */
const tl_codec *tl_codec_find(const char *name);
const tl_file_format_info *tl_codec_info(const tl_codec *codec);
/* PGM is a kind of PNM, and APNG of PNG. */
bool tl_codecs_are_one_format(const tl_codec *a, const tl_codec *b);

/* What a format can be written with. */
typedef enum tl_trait {
    TL_HOLDS_PAGES = 1 << 0,     /* of any source */
    TL_HOLDS_ANIMATION = 1 << 1, /* the frames of one */
    TL_HOLDS_SLICES = 1 << 2,    /* so it is an array and no picture: .npy, raw */
    TL_HOLDS_BANDS = 1 << 3,
    TL_HOLDS_PREMULTIPLIED = 1 << 4,
    TL_HOLDS_PALETTE = 1 << 5,
    TL_HOLDS_CLEAR_INDEX = 1 << 6, /* one entry of a palette that is fully transparent */
    TL_HOLDS_PALETTE_ALPHA = 1 << 7,
    TL_HOLDS_PROFILE = 1 << 8,
    TL_HOLDS_RESOLUTION = 1 << 9, /* this and the next three: in a place other than its EXIF */
    TL_HOLDS_XMP = 1 << 10,
    TL_HOLDS_IPTC = 1 << 11,
    TL_HOLDS_COMMENT = 1 << 12,
    TL_HOLDS_EXIF = 1 << 13,
    TL_HOLDS_XMP_EXTENSION = 1 << 14,
    TL_IS_LOSSY = 1 << 15, /* unless it has the choice, and is asked */
    TL_HAS_NO_LOSSLESS_MODE = 1 << 16,
    TL_IS_ONE_BIT = 1 << 17,
    TL_MAY_HIDE_PICTURES = 1 << 18 /* its reader cannot tell what else a file holds */
} tl_trait;

/* Whether it has any of them. A NULL codec has none. */
bool tl_codec_has(const tl_codec *codec, unsigned traits);

enum { TL_PAGES_A_LIMIT = 16 }; /* pages that pass one by one may have this many times the pixels */

/* How a file stored its pixels, so that it can be written in place as it was. */
typedef struct tl_coding {
    bool is_lossy;
    bool is_headerless; /* a DIB */
    bool is_planar;     /* an array whose channels come first */
    bool has_lone_channel_axis;
    bool is_progressive;
    bool is_rgb;          /* a JPEG that is not YCbCr */
    int restart_interval; /* only when written */
    int jpeg_components;  /* 0 for another format */
    struct {
        int across, down; /* sampling factors */
        unsigned table[64];
    } jpeg[3];
} tl_coding;

/* A page's order is gray, graya, rgb or rgba, perhaps with more bands, but for bare pixels; its
 * type is whichever holds the file's samples. */
typedef struct tl_page {
    tl_shape shape; /* as stored, before its orientation */
    tl_metadata metadata;
    /* When read: the palette that its pixels come from, or NULL. When written: the one that its
     * grey samples are indices of. */
    const tl_palette *palette;
    const tl_coding *coding; /* when written, NULL unless it is to be followed */
    bool is_one_bit;         /* when written: it was read so, and its pixels were only moved */
    bool is_upright;         /* its decoder has applied the orientation already */
} tl_page;

/* ---- Reading ------------------------------------------------------------------------------ */

/* One of these is set. It is borrowed until the decoder is closed. */
typedef struct tl_origin {
    const char *path;
    tl_bytes memory;
    tl_read_callback read;
    void *user;
} tl_origin;

typedef struct tl_decode_options {
    uint64_t max_pixels;               /* for each page */
    tl_layout layout, fallback_layout; /* the second is for axes that are ambiguous */
    /* If it has a format, the input is bare pixels, whose rows lie raw_stride apart (0: tight). */
    tl_shape raw;
    int64_t raw_stride;
    tl_yuv_format yuv;   /* with a layout, they are video frames; its choices count for Y4M too */
    tl_pool *pool;       /* may be NULL */
    bool only_describes; /* a file that is too short for its pixels opens all the same */
    bool wants_pages;    /* later ones too, so a pipe must be read to its end to find them */
    bool takes_pages_in_turn; /* so it is enough if the count stays one ahead of them */
} tl_decode_options;

/* What the file holds beside the pages that were selected, as far as it has been read. Each is
 * NULL, or completes "it loses". */
typedef struct tl_unread {
    const char *pictures, *bands, *depth, *metadata;
    const char *inks;    /* or another model of colour that is read as RGB */
    bool has_more_pages; /* that were not counted, and cannot be selected */
} tl_unread;

typedef struct tl_decoder tl_decoder;

/* Tells the format by the content, reads the header and selects page 0. It decodes no pixels, and
 * takes no memory in proportion to a size that the file only claims. */
tl_status tl_decoder_open(const tl_origin *origin, const tl_decode_options *options,
                          tl_decoder **decoder);
const tl_codec *tl_decoder_codec(const tl_decoder *decoder);
int64_t tl_decoder_page_count(const tl_decoder *decoder);
bool tl_decoder_is_animation(const tl_decoder *decoder);
/* Holds all that must be decoded for those pages to the limits. */
tl_status tl_decoder_check_pages(const tl_decoder *decoder, int64_t first, int64_t count);
const tl_page *tl_decoder_page(const tl_decoder *decoder);
const tl_unread *tl_decoder_unread(const tl_decoder *decoder);
/* The flaws found so far that cost no pixel, each once; NULL past the last. */
const char *tl_decoder_flaw_at(const tl_decoder *decoder, size_t index);
/* Goes on to a later page, whether or not this one's rows were read. */
tl_status tl_decoder_select(tl_decoder *decoder, int64_t page);
/* Before any row is read: lets the decoder shrink by a power of two up to `most`, which changes
 * the page's sides to side / factor, rounded up. Gives 1 where the format cannot. */
tl_status tl_decoder_shrink(tl_decoder *decoder, int most, int *factor);
/* Before any row is read: has a page of inks converted through its profile, if it has one. */
tl_status tl_decoder_use_ink_profile(tl_decoder *decoder);
/* Before any row of a page with a palette is read: its pixels become the indices, as grey. An
 * animation's frames all do, or none. */
void tl_decoder_use_indices(tl_decoder *decoder);
/* Bytes that the decoder will hold while it reads this page. */
size_t tl_decoder_memory(const tl_decoder *decoder);
/* The next `count` interleaved rows, from the top, slice after slice. Reading the last also
 * checks that the page ends as it should. */
tl_status tl_decoder_read(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count);
/* Before any row is read: only those columns are needed, so the others may be left as they are. */
void tl_decoder_want_columns(tl_decoder *decoder, int64_t first, int64_t count);
/* Passes over up to `count` rows, but never the last, where that is quicker than reading them. It
 * still finds damage. */
tl_status tl_decoder_skip(tl_decoder *decoder, int64_t count, int64_t *skipped);

/* For another decoder, before any row is read. Why the file is no tl_jpeg_scan, or NULL. */
const char *tl_decoder_scan_obstacle(const tl_decoder *decoder);
/* 0 if it is not known. */
uint64_t tl_decoder_file_bytes(const tl_decoder *decoder);
/* Reads to the end of such a file, or until its bytes are too many. They last until a row is read,
 * which can still be done. */
tl_status tl_decoder_lend_scan(tl_decoder *decoder, tl_jpeg_scan *scan);
/* In place of reading rows: the other decoder found so many of those bytes sound and complete. */
tl_status tl_decoder_end_scan(tl_decoder *decoder, size_t bytes);
/* Reads the page's planes, which last until the next is selected; NULL if it is no video frame. */
tl_status tl_decoder_lend_frame(tl_decoder *decoder, const tl_yuv **frame);
/* Frees the descriptor, when nothing more is to be read from the file. */
void tl_decoder_close_file(tl_decoder *decoder);
void tl_decoder_close(tl_decoder *decoder);

/* ---- Writing ------------------------------------------------------------------------------ */

/* One of these is set. `collected` gets the whole file, for tl_free, on success. */
typedef struct tl_target {
    const char *path;
    tl_bytes *collected;
    tl_write_callback write;
    void *user;
    bool is_in_place; /* the path is the input's */
} tl_target;

typedef struct tl_encode_options {
    int quality; /* 1 to 100; 0 is the default */
    bool lossless, progressive;
    tl_layout layout;
    bool keeps_channel_axis; /* even for one channel */
    int64_t pages;           /* how many will be written */
    bool is_animation;       /* as they were read */
    tl_pool *pool;           /* may be NULL */
} tl_encode_options;

/* The nearest shape that the encoder takes: the same but for `format` and `premultiplied`. It
 * fails for what no conversion mends: too long a side, pages or slices that the format cannot
 * hold, a format that this build cannot write, `lossless` where there is no such mode. */
tl_status tl_codec_storable(const tl_codec *codec, const tl_encode_options *options,
                            const tl_shape *wanted, tl_shape *stored);
/* The type that the file then has. The encoder fits samples that may not fit, to count them. */
tl_type tl_codec_stored_type(const tl_codec *codec, tl_type type);
/* Bytes that the encoder will hold while it writes a page of that storable shape. */
size_t tl_codec_memory(const tl_codec *codec, const tl_encode_options *options,
                       const tl_shape *shape);

/* What an encoder was given and has not stored. */
typedef struct tl_unwritten {
    const char *metadata, *attributes; /* as in tl_unread */
    bool has_fewer_colours;
    uint64_t clipped; /* samples */
} tl_unwritten;

typedef struct tl_encoder tl_encoder;

tl_status tl_encoder_open(const tl_codec *codec, const tl_target *target,
                          const tl_encode_options *options, tl_encoder **encoder);
/* Starts the next page, whose shape is storable, and whose metadata has been fitted to the format.
 * What the page points to is borrowed until its last row. */
tl_status tl_encoder_begin(tl_encoder *encoder, const tl_page *page);
/* The next `count` interleaved rows, from the top, slice after slice. */
tl_status tl_encoder_write(tl_encoder *encoder, const uint8_t *rows, int64_t stride, int64_t count);
const tl_unwritten *tl_encoder_unwritten(const tl_encoder *encoder);
bool tl_encoder_replaces(const tl_encoder *encoder);
/* Completes the file and, for a path, makes it appear; unless over a tenth of it was clipped. */
tl_status tl_encoder_finish(tl_encoder *encoder);
/* Without a successful finish, a path is left as it was. */
void tl_encoder_close(tl_encoder *encoder);

#endif
