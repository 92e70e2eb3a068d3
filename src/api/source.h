/* A source: where pixels come from, and how they are to be read. */
#ifndef TL_API_SOURCE_H
#define TL_API_SOURCE_H

#include "base/thread.h"
#include "codec/codec.h"

enum { TL_PAGE_UNSET = -1, TL_PAGE_ALL = -2 };
enum { TL_PROFILE_NAME_BYTES = 256 };

/* In the order of the "decode" key's values. */
typedef enum tl_decode_place {
    TL_DECODE_ANYWHERE,
    TL_DECODE_ON_CPU,
    TL_DECODE_ON_GPU
} tl_decode_place;

struct tl_source {
    tl_origin origin;      /* its path is owned */
    const tl_image *image; /* in place of `origin` */
    char *name;            /* owned; or `short_name`, since a batch names thousands */
    char short_name[16];
    int64_t page;
    tl_decode_place decode;
    bool keeps_orientation, gives_indices;
    bool is_data;               /* "order" said so; */
    tl_format order;            /* or said this, with a type that may be 0 */
    tl_bytes profile;           /* of `image`; owned */
    tl_decode_options decoding; /* but for the limit and the pool, which are the context's */

    /* A callback's bytes come only once, so the decoder that inspected them waits for the run. */
    bool is_spent;
    tl_decoder *waiting;
    int64_t waiting_page;

    bool is_shared;
    tl_mutex sharing;
    tl_image *pixels; /* of its page as stored, once an item has needed them */

    tl_source_info info;
    tl_image_desc desc;
    char *profile_name; /* of TL_PROFILE_NAME_BYTES, once there has been one */
};

/* Puts the name of a source, if there is one, before the message of a failure, and gives `status`
 * back. */
tl_status tl_source_blame(const tl_source *source, tl_status status);
const char *tl_source_name(const tl_source *source);

#endif
