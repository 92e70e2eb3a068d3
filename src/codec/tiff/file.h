/* A libtiff handle on our input or output, whose errors become statuses. */
#ifndef TL_CODEC_TIFF_FILE_H
#define TL_CODEC_TIFF_FILE_H

#include "codec/driver.h"
#include "codec/lazy.h"

#include <tiffio.h>

// clang-format off
#define TL_TIFF_FUNCTIONS(F)                                                                       \
    F(TIFFOpenOptionsAlloc) F(TIFFOpenOptionsFree) F(TIFFOpenOptionsSetErrorHandlerExtR)           \
    F(TIFFOpenOptionsSetWarningHandlerExtR) F(TIFFClientOpenExt) F(TIFFCleanup)                    \
    F(TIFFGetField) F(TIFFGetFieldDefaulted) F(TIFFSetField) F(TIFFIsCODECConfigured)              \
    F(TIFFReadDirectory) F(TIFFSetSubDirectory) F(TIFFCurrentDirOffset) F(TIFFWriteDirectory)      \
    F(TIFFIsTiled) F(TIFFNumberOfStrips) F(TIFFNumberOfTiles) F(TIFFComputeStrip)                  \
    F(TIFFComputeTile) F(TIFFGetStrileOffset) F(TIFFGetStrileByteCount) F(TIFFScanlineSize64)      \
    F(TIFFTileRowSize64) F(TIFFReadScanline) F(TIFFReadEncodedStrip) F(TIFFReadEncodedTile)        \
    F(TIFFRGBAImageOK) F(TIFFRGBAImageBegin) F(TIFFRGBAImageGet) F(TIFFRGBAImageEnd)               \
    F(TIFFWriteEncodedStrip) F(TIFFReadFromUserBuffer) F(TIFFIsBigTIFF)
// clang-format on
TL_DECLARE_LIBRARY(tl_tiff, TL_TIFF_FUNCTIONS);

/* Zero it to start, and do not move it. */
typedef struct tl_tiff_file {
    TIFF *tiff;
    tl_input *input; /* one of these two is set */
    tl_output *output;
    uint64_t position;
    tl_status status;
    char cause[256];
    bool is_closing;
    bool has_unmarked_samples; /* the directory read last has extra samples, and does not say so */
    size_t cut_bytes;          /* of the first read that went past the end */
    bool lacks_colour_tags;
    bool forgives_lines; /* a Group 3 fax: what goes wrong in a line is noted below */
    bool is_line_spoilt, is_line_missing;
} tl_tiff_file;

/* `mode` is libtiff's. The input or output is seekable. */
tl_status tl_tiff_open(tl_tiff_file *file, const char *mode);
/* The outcome of the calls since the last check. Some report an error, and still succeed. */
tl_status tl_tiff_check(tl_tiff_file *file, bool succeeded);
/* The same for reading a directory: a tag that libtiff leaves out is no failure, unless the
 * colours depend on it. */
tl_status tl_tiff_check_directory(tl_tiff_file *file, bool succeeded);
void tl_tiff_close(tl_tiff_file *file);

/* How a file's directories are written. */
typedef struct tl_tiff_dialect {
    bool is_big_endian;
    size_t offset_bytes, count_bytes, entry_bytes;
} tl_tiff_dialect;

tl_tiff_dialect tl_tiff_dialect_of(bool is_big_endian, bool is_big_tiff);

#endif
