/* How a file states its colours, if not by an ICC profile. Every such statement becomes a profile,
 * so that all else knows only profiles. */
#ifndef TL_IMAGE_COLOUR_SPACE_H
#define TL_IMAGE_COLOUR_SPACE_H

#include "base/error.h"
#include "base/memory.h"

#include <stdbool.h>

typedef enum tl_transfer {
    TL_TRANSFER_SRGB,
    TL_TRANSFER_GAMMA,
    TL_TRANSFER_PQ,
    TL_TRANSFER_HLG
} tl_transfer;

/* The x and y of each. */
typedef struct tl_chromaticities {
    double white[2], red[2], green[2], blue[2];
} tl_chromaticities;

/* All zero is sRGB. */
typedef struct tl_colour_space {
    bool is_stated;
    const char *name; /* of its primaries, or NULL */
    tl_chromaticities primaries;
    tl_transfer transfer;
    double gamma;     /* light is the sample to this power */
    double peak_nits; /* of HDR; 0 if the file does not say */
    bool is_narrow;   /* black is 16 and white 235, on the scale of 8 bits */
} tl_colour_space;

extern const tl_colour_space tl_adobe_rgb;

/* From the numbers of ITU-T H.273, which cICP and nclx hold. Those that are unknown mean sRGB's. */
tl_colour_space tl_colour_space_of_codes(int primaries, int transfer);
/* Whether viewers show it as they show sRGB. */
bool tl_colour_space_is_srgb(const tl_colour_space *space);
bool tl_colour_space_is_hdr(const tl_colour_space *space);
/* A sample from 0 to 1 as light from 0 to 1, where 1 is the white of an ordinary screen. */
double tl_colour_space_light(const tl_colour_space *space, double sample);
/* sRGB's, if it has none that can be used. */
tl_chromaticities tl_colour_space_primaries(const tl_colour_space *space);

#endif
