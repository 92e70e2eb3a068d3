/* Turns libpng's errors into statuses. Its error pointer is a tl_status, and a function that calls
 * libpng starts with
 *
 *     if (setjmp(png_jmpbuf(png)))
 *         return status;
 */
#ifndef TL_CODEC_PNG_ERRORS_H
#define TL_CODEC_PNG_ERRORS_H

#include "base/error.h"

#include <png.h>

/* For callbacks: leaves libpng if `status` is a failure. */
static inline void tl_png_check(png_structp png, tl_status status) {
    if (status != TL_OK) {
        *(tl_status *)png_get_error_ptr(png) = status;
        png_longjmp(png, 1);
    }
}

#endif
