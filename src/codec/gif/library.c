#include "codec/gif/library.h"

TL_DEFINE_LIBRARY(tl_gif, TL_GIF_FUNCTIONS, TL_GIF_SONAME)

tl_status tl_gif_fail(int code) {
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM || code == E_GIF_ERR_NOT_ENOUGH_MEM)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    const char *cause = tl_gif.GifErrorString(code);
    return TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: %s", cause ? cause : "a block is not valid");
}
