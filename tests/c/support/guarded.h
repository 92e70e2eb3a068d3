/* Images with awkward strides inside a block of guard bytes, on the host or a device. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include "image/view.h"
#include "support/check.h"

typedef struct guarded {
    tl_image *image; /* for the run */
    tl_view host;    /* the same samples in `block` */
    uint8_t *block;
    size_t size;
    void *mapping;
    size_t mapped;
    tl_image *device_block; /* all of the block as one row, if the image is on a device */
} guarded;

/* With a seed, the strides are drawn, and the samples may touch a page that cannot be read; without
 * one they are tight. With a context, the image lies in its device's memory. */
guarded guarded_create(const tl_image_desc *given, uint64_t *seed, tl_context *context);
/* Between `block` and the device. */
void guarded_upload(guarded *image);
void guarded_download(guarded *image);
/* Whether every byte that is no sample is as it was. It overwrites the samples. */
bool guarded_is_intact(guarded *image);
void guarded_free(guarded *image);

/* Noise, ramps, or patches of extremes; for float types, sometimes with infinities and NaN. */
void fill_samples(const tl_view *view, tl_format format, uint64_t *seed);
/* Compares bit for bit, but for NaN payloads and denormals, and prints the first difference. */
bool same_samples(const tl_view *expected, const tl_view *actual, tl_format format);

#endif
