/* Turns libjpeg's errors into statuses. A function that calls libjpeg starts with
 *
 *     if (setjmp(errors->escape))
 *         return errors->status;
 */
#ifndef TL_CODEC_JPEG_ERRORS_H
#define TL_CODEC_JPEG_ERRORS_H

#include "base/error.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>

#include <jpeglib.h>

typedef struct tl_jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    tl_status status;
    /* For a decoder: judges the bytes that libjpeg has just skipped to reach a marker. */
    bool (*is_lost_data)(j_common_ptr jpeg, size_t skipped);
} tl_jpeg_errors;

struct jpeg_error_mgr *tl_jpeg_errors_init(tl_jpeg_errors *errors);
/* For callbacks: leaves libjpeg if `status` is a failure. */
void tl_jpeg_check(tl_jpeg_errors *errors, tl_status status);

#endif
