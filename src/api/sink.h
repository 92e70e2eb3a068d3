/* A sink: where pixels go, and how they are to be written. */
#ifndef TL_API_SINK_H
#define TL_API_SINK_H

#include "base/monitor.h"
#include "base/text.h"
#include "codec/codec.h"

typedef enum tl_sink_kind {
    TL_SINK_PATH,
    TL_SINK_MEMORY,
    TL_SINK_CALLBACK,
    TL_SINK_IMAGE,
    TL_SINK_NEW_IMAGE
} tl_sink_kind;

/* In the order of the "metadata" key's values. */
typedef enum tl_keep {
    TL_KEEP_UNSET = -1,
    TL_KEEP_ALL,
    TL_KEEP_COLOR,
    TL_KEEP_NONE,
    TL_KEEP_PUBLIC
} tl_keep;

struct tl_sink {
    tl_sink_kind kind;
    char *path, *name;
    bool is_nameless; /* it is the library's own, for a slice */
    tl_write_callback write;
    void *user;
    tl_memory memory; /* of a new image */

    const tl_codec *codec; /* NULL: the path's extension decides */
    tl_encode_options encoding;
    tl_keep keep;
    double dpi;
    bool allows_loss, skips_existing, is_in_place;

    bool is_spent;
    tl_text warnings, losses; /* strings, one after another */
    tl_text skews;            /* a double for each page that --deskew looked at */
    uint64_t replaced;
    tl_image *image; /* borrowed; or if it is new, owned until it is taken */
    tl_bytes collected;
};

static inline bool tl_sink_is_file(const tl_sink *sink) {
    return sink->kind != TL_SINK_IMAGE && sink->kind != TL_SINK_NEW_IMAGE;
}

/* Frees what it owns, but not the sink itself. */
void tl_sink_empty(tl_sink *sink);
const char *tl_sink_name(const tl_sink *sink);
/* The file format that a file sink writes. In place, `kept` is the input's, and otherwise NULL. */
tl_status tl_sink_codec(const tl_sink *sink, const tl_codec *kept, const tl_codec **codec);
/* Gives the warning to the monitor too. */
void tl_sink_warn(tl_sink *sink, tl_monitor *monitor, const char *format, ...) TL_PRINTF(3, 4);
/* Appends `pattern` with each "{page}" replaced, and tells whether it had one. */
bool tl_fill_in_page(const char *pattern, int64_t page, tl_text *text);

#endif
