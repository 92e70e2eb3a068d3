/* Video frames. A view with `yuv` shows a frame's planes as RGB pixels, which whoever reads it
 * makes on the way. */
#ifndef TL_IMAGE_YUV_H
#define TL_IMAGE_YUV_H

#include "image/view.h"
#include "image/yuv_formula.h"

enum { TL_YUV_MOST_PLANES = 3 };

/* Where the samples lie. Steps and places count samples along a plane's row. */
typedef struct tl_yuv_layout {
    int planes;                   /* 0 if it is no YUV */
    int sample, unused_bits;      /* bytes; and the low bits that are padding */
    int across_shift, down_shift; /* 1 where chroma is halved */
    int luma_step, luma_at, chroma_step, u_at, v_at;
} tl_yuv_layout;

/* Each choice is 0 where nothing was said, which means the first. */
typedef struct tl_yuv_format {
    tl_yuv_layout layout;
    enum { TL_YUV_BT601 = 1, TL_YUV_BT709, TL_YUV_BT2020 } matrix;
    enum { TL_YUV_LIMITED = 1, TL_YUV_FULL } range;
    enum { TL_YUV_LEFT = 1, TL_YUV_CENTER } siting;
} tl_yuv_format;

typedef struct tl_yuv {
    tl_yuv_format format;
    tl_yuv_factors factors;
    int64_t width, height;
    tl_view planes[TL_YUV_MOST_PLANES]; /* of one channel, packed and aligned */
} tl_yuv;

#define TL_YUV_NAMES "nv12|nv21|i420|yuyv|uyvy|p010|i422|i444|i010|i210|i410"
#define TL_YUV_KEYS "matrix|range|siting"

/* False if the name is none of TL_YUV_NAMES. */
bool tl_yuv_find_layout(const char *name, tl_yuv_layout *layout);
tl_status tl_yuv_set(tl_yuv_format *format, const char *key, const char *value);
/* Takes "NAME,key=value,...", of which any part may be left out. */
tl_status tl_yuv_parse(const char *text, tl_yuv_format *format);

/* A frame whose planes have their sizes, in samples, and tight strides, but no memory. */
tl_yuv tl_yuv_of(tl_yuv_format format, int64_t width, int64_t height, int64_t slices);
/* Lays the planes one after another into a row of bytes, and gives how many each slice takes.
 * `stride` is the first plane's, and the others' follow from it; 0 is tight. */
size_t tl_yuv_lay_out(tl_yuv *frame, int64_t stride, const tl_view *bytes);
/* All of it, as RGB. */
tl_view tl_yuv_view(const tl_yuv *frame);
tl_shape tl_yuv_shape(const tl_yuv *frame);
/* Fills `part` with little more of a view's frame than the view needs, and gives the same pixels of
 * that. */
tl_view tl_yuv_narrow(const tl_view *view, tl_yuv *part);

/* The rows that make a row of a view on the host. They start at the frame's left. */
typedef struct tl_yuv_rows {
    const uint8_t *luma, *u[2], *v[2]; /* the nearer of each first */
} tl_yuv_rows;

tl_yuv_rows tl_yuv_rows_of(const tl_view *view, int64_t y, int64_t slice);
/* Converts a view, in plain C. */
void tl_yuv_copy(const tl_view *from, const tl_view *to);

static inline int32_t tl_yuv_sample(const tl_yuv_layout *layout, const uint8_t *row,
                                    int64_t index) {
    return layout->sample == TL_U8 ? row[index]
                                   : ((const uint16_t *)row)[index] >> layout->unused_bits &
                                         ((1 << TL_YUV_DEEP_BITS) - 1);
}

#endif
