#include "codec/tiff/file.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

TL_DEFINE_LIBRARY(tl_tiff, TL_TIFF_FUNCTIONS, TL_TIFF_SONAME)

/* Keeps the first failure. */
static bool note(tl_tiff_file *file, tl_status status) {
    if (status != TL_OK && file->status == TL_OK) {
        file->status = status;
        snprintf(file->cause, sizeof file->cause, "%s", tl_error_message());
    }
    return status == TL_OK;
}

static void note_message(tl_tiff_file *file, char *text) {
    if (file->is_closing)
        return;
    if (file->forgives_lines && strstr(text, " at line ")) {
        *(strstr(text, "EOF") ? &file->is_line_missing : &file->is_line_spoilt) = true;
        return;
    }
    for (char *letter = text; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = ' ';
    const bool is_absurd = strstr(text, "(0 elements") || strstr(text, "than file");
    if (!is_absurd && (strstr(text, "memory") || strstr(text, "No space") ||
                       strstr(text, "malloc") || strstr(text, "Cannot allocate")))
        note(file, TL_FAIL(TL_ERROR_MEMORY, "out of memory"));
    else if (file->output)
        note(file, TL_FAIL(TL_ERROR_IO, "libtiff failed: %s", text));
    else
        note(file, TL_FAIL(TL_ERROR_DATA, "the TIFF is damaged: %s", text));
}

static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list values) {
    (void)tiff, (void)module;
    char text[200];
    vsnprintf(text, sizeof text, format, values);
    note_message(user, text);
    return 1;
}

/* The fax and JPEG decoders only warn of lost data, and fill it in. */
static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list values) {
    static const char *const LOSSES[] = {"remature", "Line length mismatch",
                                         "Corrupt JPEG data: bad", "instead of RST",
                                         "Not enough data"};
    (void)tiff, (void)module;
    tl_tiff_file *file = user;
    char text[200];
    vsnprintf(text, sizeof text, format, values);
    file->has_unmarked_samples |= strstr(text, "Defining non-color channels") != NULL;
    file->lacks_colour_tags |=
        strstr(text, "IO error") &&
        (strstr(text, "ColorMap") || strstr(text, "YCbCr") || strstr(text, "ReferenceBlack"));
    for (size_t index = 0; index < TL_COUNT(LOSSES); index++)
        if (strstr(text, LOSSES[index]))
            note_message(file, text);
    return 1;
}

static tl_status read_at(tl_tiff_file *file, void *bytes, size_t size, size_t *got) {
    if (file->output) {
        TL_TRY(tl_output_seek(file->output, file->position));
        return tl_output_read(file->output, bytes, size, got);
    }
    TL_TRY(tl_input_seek(file->input, file->position));
    TL_TRY(tl_input_read_some(file->input, bytes, size, got));
    return *got == size ? TL_OK : tl_fail_cut_off();
}

static tmsize_t on_read(thandle_t user, void *bytes, tmsize_t size) {
    tl_tiff_file *file = user;
    size_t got = 0;
    if (!note(file, read_at(file, bytes, (size_t)size, &got)) && !file->cut_bytes)
        file->cut_bytes = (size_t)size;
    file->position += got;
    return (tmsize_t)got;
}

static tmsize_t on_write(thandle_t user, void *bytes, tmsize_t size) {
    tl_tiff_file *file = user;
    if (!file->output || file->is_closing ||
        !note(file, tl_output_seek(file->output, file->position)) ||
        !note(file, tl_output_write(file->output, bytes, (size_t)size)))
        return -1;
    file->position += (uint64_t)size;
    return size;
}

static toff_t on_size(thandle_t user) {
    const tl_tiff_file *file = user;
    return file->output ? file->output->size : file->input->size;
}

static toff_t on_seek(thandle_t user, toff_t offset, int from) {
    tl_tiff_file *file = user;
    file->position = offset + (from == SEEK_END   ? on_size(user)
                               : from == SEEK_CUR ? file->position
                                                  : 0);
    return file->position;
}

static int on_close(thandle_t user) {
    (void)user;
    return 0;
}

tl_status tl_tiff_open(tl_tiff_file *file, const char *mode) {
    TL_TRY(tl_tiff_load());
    TIFFOpenOptions *options = tl_tiff.TIFFOpenOptionsAlloc();
    if (!options)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    tl_tiff.TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    tl_tiff.TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    file->tiff = tl_tiff.TIFFClientOpenExt("TIFF", mode, file, on_read, on_write, on_seek, on_close,
                                           on_size, NULL, NULL, options);
    tl_tiff.TIFFOpenOptionsFree(options);
    return tl_tiff_check_directory(file, file->tiff != NULL);
}

tl_status tl_tiff_check(tl_tiff_file *file, bool succeeded) {
    if (file->status != TL_OK)
        return TL_FAIL(file->status, "%s", file->cause);
    return succeeded ? TL_OK
                     : TL_FAIL(TL_ERROR_DATA, "the TIFF is damaged: libtiff gives no cause");
}

tl_status tl_tiff_check_directory(tl_tiff_file *file, bool succeeded) {
    if (succeeded && file->status == TL_ERROR_DATA && !file->lacks_colour_tags)
        file->status = TL_OK;
    return tl_tiff_check(file, succeeded);
}

tl_tiff_dialect tl_tiff_dialect_of(bool is_big_endian, bool is_big_tiff) {
    return is_big_tiff ? (tl_tiff_dialect){is_big_endian, 8, 8, 20}
                       : (tl_tiff_dialect){is_big_endian, 4, 2, 12};
}

void tl_tiff_close(tl_tiff_file *file) {
    file->is_closing = true; /* libtiff would write what a failed run left pending */
    if (file->tiff)
        tl_tiff.TIFFCleanup(file->tiff);
    file->tiff = NULL;
}
