/* A source that many items read is decoded once. */
#ifndef TL_RUN_SHARE_H
#define TL_RUN_SHARE_H

#include "run/reader.h"

/* Gives the reader its page as an image that the source keeps, if the source is shared. Call it
 * only if the page is to be decoded as it is. */
tl_status tl_share_pixels(tl_reader *reader, tl_context *context);

#endif
