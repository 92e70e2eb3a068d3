#include "codec/jpeg/errors.h"

#include <jerror.h>

void tl_jpeg_check(tl_jpeg_errors *errors, tl_status status) {
    if (status != TL_OK) {
        errors->status = status;
        longjmp(errors->escape, 1);
    }
}

static tl_status describe(j_common_ptr jpeg) {
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    switch (jpeg->err->msg_code) {
    case JERR_OUT_OF_MEMORY:
    case JERR_NO_BACKING_STORE: return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    case JERR_IMAGE_TOO_BIG: return TL_FAIL(TL_ERROR_LIMIT, "libjpeg's limit: %s", text);
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_FRACT_SAMPLE_NOTIMPL:
    case JERR_NOT_COMPILED:
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libjpeg cannot read this kind of JPEG: %s", text);
    default: return TL_FAIL(TL_ERROR_DATA, "the JPEG is damaged: %s", text);
    }
}

static void on_error(j_common_ptr jpeg) {
    tl_jpeg_check((tl_jpeg_errors *)jpeg->err, describe(jpeg));
}

/* libjpeg only warns of lost data, and fills in grey. The warnings listed lose no pixels. */
static void on_message(j_common_ptr jpeg, int level) {
    const tl_jpeg_errors *errors = (tl_jpeg_errors *)jpeg->err;
    const int code = jpeg->err->msg_code;
    if (code == JWRN_EXTRANEOUS_DATA && errors->is_lost_data &&
        errors->is_lost_data(jpeg, (size_t)jpeg->err->msg_parm.i[0]))
        on_error(jpeg);
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

struct jpeg_error_mgr *tl_jpeg_errors_init(tl_jpeg_errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    return &errors->manager;
}
