/* An image's size and format, without its memory; and the limits on them. */
#ifndef TL_IMAGE_SHAPE_H
#define TL_IMAGE_SHAPE_H

#include "image/format.h"

enum { TL_MAX_SIDE = 1 << 24 };
#define TL_DEFAULT_MAX_PIXELS ((uint64_t)1 << 30)

enum { TL_IMAGE_MEANINGS = TL_IMAGE_DATA | TL_IMAGE_LABELS | TL_IMAGE_BOOLEAN | TL_IMAGE_WIDE };

typedef struct tl_shape {
    int64_t width, height, slices;
    tl_format format;
    tl_kind kind;
    uint32_t meaning; /* of the TL_IMAGE_MEANINGS */
    bool premultiplied;
    bool planar;  /* a step asked for one plane a channel, where the destination leaves a choice */
    bool bilevel; /* colour is only black and white, so a file may hold it in one bit */
} tl_shape;

/* TL_ERROR_LIMIT, with the remedy, for too long a side or too many pixels in all slices. */
tl_status tl_check_size(int64_t width, int64_t height, int64_t slices, uint64_t max_pixels);

/* Checks a caller's description and fills in its strides. */
tl_status tl_desc_read(const tl_image_desc *theirs, tl_image_desc *desc);
tl_shape tl_shape_of_desc(const tl_image_desc *desc);
/* With tight strides. */
tl_image_desc tl_desc_of_shape(const tl_shape *shape);

/* For messages, such as "640x480 rgba:unorm8 premultiplied": tl_shape_text(&shape).text */
typedef struct tl_shape_name {
    char text[128];
} tl_shape_name;
tl_shape_name tl_shape_text(const tl_shape *shape);

#endif
