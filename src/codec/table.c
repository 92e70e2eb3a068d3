#include "codec/table.h"

#include "base/numbers.h"
#include "codec/bytes.h"

#include <string.h>

static bool has_at(tl_bytes start, size_t place, const char *mark, size_t size) {
    return start.size >= place + size && memcmp(start.data + place, mark, size) == 0;
}

#define HAS_AT(start, place, mark) has_at(start, place, mark, sizeof(mark) - 1)

/* The rest of the signature is left to libpng, which tells how a transfer damaged it. */
static bool is_png(tl_bytes start) {
    return HAS_AT(start, 0, "\x89PNG");
}

static bool is_jpeg(tl_bytes start) {
    return HAS_AT(start, 0, "\xFF\xD8\xFF");
}

static bool is_webp(tl_bytes start) {
    return HAS_AT(start, 0, "RIFF") && HAS_AT(start, 8, "WEBP");
}

static bool is_tiff(tl_bytes start) {
    if (HAS_AT(start, 4, "\x10\0\0\0CR\2\0")) /* Canon's raw files */
        return false;
    return HAS_AT(start, 0, "II*\0") || HAS_AT(start, 0, "MM\0*") || HAS_AT(start, 0, "II+\0") ||
           HAS_AT(start, 0, "MM\0+");
}

static bool is_gif(tl_bytes start) {
    return HAS_AT(start, 0, "GIF87a") || HAS_AT(start, 0, "GIF89a");
}

/* Text may start with "BM" too, but has no small header size after it. "BA" is OS/2's array. */
static bool is_bmp(tl_bytes start) {
    if (HAS_AT(start, 0, "BA"))
        return HAS_AT(start, 14, "BM");
    return (HAS_AT(start, 0, "BM") && (start.size < 18 || HAS_AT(start, 16, "\0\0"))) ||
           tl_bmp_is_headerless(start);
}

static bool is_one_of(uint8_t byte, const char *letters) {
    return byte && strchr(letters, byte);
}

static bool is_pnm(tl_bytes start) {
    return start.size >= 3 && start.data[0] == 'P' && is_one_of(start.data[1], "1234567Ff") &&
           is_one_of(start.data[2], " \t\n\v\f\r#");
}

static bool is_npy(tl_bytes start) {
    return HAS_AT(start, 0, "\x93NUMPY");
}

static bool is_y4m(tl_bytes start) {
    return HAS_AT(start, 0, "YUV4MPEG2 ");
}

/* Whether the "ftyp" box names one of `brands`, four letters each. */
static bool has_brand(tl_bytes start, const char *brands) {
    if (!HAS_AT(start, 4, "ftyp"))
        return false;
    const size_t end = (size_t)tl_min(tl_load_be32(start.data), (int64_t)start.size);
    for (size_t place = 8; place + 4 <= end; place += 4)
        for (const char *brand = brands; *brand; brand += 4)
            if (has_at(start, place, brand, 4))
                return true;
    return false;
}

static bool is_avif(tl_bytes start) {
    return has_brand(start, "avifavis");
}

static bool is_heic(tl_bytes start) {
    return !is_avif(start) && has_brand(start, "heicheixheimheishevchevxmif1msf1");
}

/* The tail of an entry: `problem`, `can_read` and `can_write`, then the drivers. */
#define READ_AND_WRITTEN(name)                                                                     \
    .info.can_read = 1, .info.can_write = 1, .reader = &tl_##name##_reader,                        \
    .writer = &tl_##name##_writer
#ifdef _WIN32
#define LEFT_OUT(library, package) .info.problem = "the build for Windows has no " library
#else
#define LEFT_OUT(library, package)                                                                 \
    .info.problem = "this build has no " library ": install " package " and build again"
#endif

#ifdef TL_HAVE_PNG
#define PNG_DRIVERS READ_AND_WRITTEN(png)
#else
#define PNG_DRIVERS LEFT_OUT("libpng", "libpng-dev")
#endif
#ifdef TL_HAVE_JPEG
#define JPEG_DRIVERS READ_AND_WRITTEN(jpeg)
#else
#define JPEG_DRIVERS LEFT_OUT("libjpeg", "libjpeg-dev")
#endif
#ifdef TL_HAVE_WEBP
#define WEBP_DRIVERS READ_AND_WRITTEN(webp)
#else
#define WEBP_DRIVERS LEFT_OUT("libwebp", "libwebp-dev")
#endif
#ifdef TL_HAVE_TIFF
#define TIFF_DRIVERS READ_AND_WRITTEN(tiff)
#else
#define TIFF_DRIVERS LEFT_OUT("libtiff", "libtiff-dev")
#endif
#ifdef TL_HAVE_GIF
#define GIF_DRIVERS READ_AND_WRITTEN(gif)
#else
#define GIF_DRIVERS LEFT_OUT("giflib", "libgif-dev")
#endif
#ifdef TL_HAVE_HEIF
#define HEIF_DRIVERS .info.can_read = 1, .reader = &tl_heif_reader
#else
#define HEIF_DRIVERS LEFT_OUT("libheif", "libheif-dev")
#endif
#ifdef TL_HAVE_AVIF
#define AVIF_DRIVERS HEIF_DRIVERS, .info.can_write = 1, .writer = &tl_avif_writer
#else
#define AVIF_DRIVERS HEIF_DRIVERS
#endif

#define FORMAT(format_name, format_extensions, test, ...)                                          \
    {                                                                                              \
        .info.name = (format_name), .info.extensions = (format_extensions), .matches = (test),     \
        __VA_ARGS__                                                                                \
    }

static const tl_codec CODECS[] = {
    FORMAT("png", "png apng", is_png, PNG_DRIVERS),
    FORMAT("jpeg", "jpg jpeg jpe jfif mpo", is_jpeg, JPEG_DRIVERS),
    FORMAT("webp", "webp", is_webp, WEBP_DRIVERS),
    FORMAT("tiff", "tif tiff", is_tiff, TIFF_DRIVERS),
    FORMAT("gif", "gif", is_gif, GIF_DRIVERS),
    FORMAT("bmp", "bmp dib", is_bmp, READ_AND_WRITTEN(bmp)),
    FORMAT("pnm", "pnm pbm pgm ppm pam pfm", is_pnm, READ_AND_WRITTEN(pnm)),
    FORMAT("heic", "heic heif hif", is_heic, HEIF_DRIVERS),
    FORMAT("avif", "avif", is_avif, AVIF_DRIVERS),
    FORMAT("y4m", "y4m", is_y4m, .info.can_read = 1, .reader = &tl_video_reader),
    FORMAT("npy", "npy", is_npy, READ_AND_WRITTEN(npy)),
    FORMAT("raw", "raw", NULL, READ_AND_WRITTEN(raw)),
};

/* Extensions that ask for one kind of a format. */
#define KIND(name, format)                                                                         \
    FORMAT(#name, #name, NULL, .kind_of = #format, .info.can_write = 1,                            \
           .writer = &tl_##name##_writer)
static const tl_codec KINDS[] = {
#ifdef TL_HAVE_PNG
    KIND(apng, png),
#endif
    KIND(pbm, pnm),  KIND(pgm, pnm), KIND(ppm, pnm), KIND(pam, pnm), KIND(pfm, pnm)};

const tl_file_format_info *tl_file_format_at(size_t index) {
    return index < TL_COUNT(CODECS) ? &CODECS[index].info : NULL;
}

static bool lists(const char *words, const char *name) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (tl_same_name_n(words, length, name))
            return true;
    }
    return false;
}

const tl_codec *tl_codec_find(const char *name) {
    for (size_t index = 0; index < TL_COUNT(KINDS); index++)
        if (tl_same_name(KINDS[index].info.name, name))
            return &KINDS[index];
    for (size_t index = 0; index < TL_COUNT(CODECS); index++)
        if (lists(CODECS[index].info.extensions, name))
            return &CODECS[index];
    return NULL;
}

const tl_codec *tl_codec_recognise(tl_bytes start) {
    for (size_t index = 0; index < TL_COUNT(CODECS); index++)
        if (CODECS[index].matches && CODECS[index].matches(start))
            return &CODECS[index];
    return NULL;
}

const tl_file_format_info *tl_codec_info(const tl_codec *codec) {
    return &codec->info;
}

static const char *format_of(const tl_codec *codec) {
    return codec->kind_of ? codec->kind_of : codec->info.name;
}

bool tl_codecs_are_one_format(const tl_codec *a, const tl_codec *b) {
    return a && b && strcmp(format_of(a), format_of(b)) == 0;
}

bool tl_codec_has(const tl_codec *codec, unsigned traits) {
    return codec && codec->writer && codec->writer->traits & traits;
}
