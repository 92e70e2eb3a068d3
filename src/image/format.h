/* What each pixel format holds, and how back ends see it: as plain words. */
#ifndef TL_IMAGE_FORMAT_H
#define TL_IMAGE_FORMAT_H

#include "base/error.h"
#include "image/arithmetic.h"

/* A pixel has at most four channels that differ in their roles. More are bands: see plan/bands.h.
 */
enum { TL_MAX_CHANNELS = 4, TL_MAX_BANDS = UINT16_MAX - TL_MAX_CHANNELS };

typedef struct tl_pixel {
    tl_sample sample;
    int channels;
} tl_pixel;

static inline int tl_pixel_bytes(tl_pixel pixel) {
    return (int)pixel.sample * pixel.channels;
}

static inline bool tl_same_pixel(tl_pixel a, tl_pixel b) {
    return a.sample == b.sample && a.channels == b.channels;
}

typedef struct tl_type_facts {
    const char *name;
    tl_encoding encoding;
    tl_sample sample;
    bool is_normalized; /* `full` stands for 1; otherwise a code stands for itself */
    bool is_float, is_packed;
    double lowest; /* the lowest code; 0 for the float types */
    double full;   /* white, and opaque. Green of unorm565 differs: see tl_type_full. */
} tl_type_facts;

typedef struct tl_order_facts {
    const char *name;
    /* A letter a stored channel: r, g, b, a, x (padding), l (grey) or i (grey and alpha). */
    const char *channels;
} tl_order_facts;

/* NULL for a value that does not exist. */
const tl_type_facts *tl_type_facts_of(tl_type type);
const tl_order_facts *tl_order_facts_of(tl_order order);
double tl_type_full(tl_type type, int channel);

tl_status tl_format_check(tl_format format);
/* Reads "ORDER:TYPE", "ORDER" or ":TYPE"; the half that is left out is 0. */
tl_status tl_format_parse_partial(const char *text, tl_format *format);

/* Fills the half that is 0 from `rest`. The result may not exist. */
static inline tl_format tl_format_complete(tl_format partial, tl_format rest) {
    return TL_FORMAT(TL_FORMAT_ORDER(TL_FORMAT_ORDER(partial) ? partial : rest),
                     TL_FORMAT_TYPE(TL_FORMAT_TYPE(partial) ? partial : rest));
}

/* The rest take a format that exists. */
tl_pixel tl_format_pixel(tl_format format);
/* Where a channel's letter is stored, or -1. */
int tl_format_find(tl_format format, char letter);

static inline bool tl_format_has_alpha(tl_format format) {
    return tl_format_find(format, 'a') >= 0;
}

/* Whether it has no red, and so at most one colour. */
static inline bool tl_format_is_gray(tl_format format) {
    return tl_format_find(format, 'r') < 0;
}

/* For messages: tl_format_text(format).text */
typedef struct tl_format_name {
    char text[32];
} tl_format_name;
tl_format_name tl_format_text(tl_format format);

#endif
