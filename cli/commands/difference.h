/* Measures how two images of one size differ. */
#ifndef CLI_DIFFERENCE_H
#define CLI_DIFFERENCE_H

#include <trilobe/trilobe.h>

typedef struct difference {
    tl_format format; /* that holds both images, and in which they were compared */
    uint64_t samples, differing;
    double largest;
    double psnr; /* in dB; infinite for equal images */
} difference;

/* It may replace the images with converted ones. If `picture` is not NULL, it gets an opaque image
 * of the absolute differences, in which a difference in alpha shows in every channel. */
tl_status measure_difference(tl_context *context, tl_image *images[2], difference *found,
                             tl_image **picture);

#endif
