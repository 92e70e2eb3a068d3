/* ICC profiles, through Little CMS where the build has it. */
#ifndef TL_IMAGE_PROFILE_H
#define TL_IMAGE_PROFILE_H

#include "base/memory.h"
#include "image/format.h"

/* Whether the profile's colour space is that of the format: grey for grey, RGB for colour. */
bool tl_profile_suits(tl_bytes profile, tl_format format);
/* Its description as UTF-8, or "" if that cannot be read. */
void tl_profile_name(tl_bytes profile, char *name, size_t capacity);

/* Makes the profile of these primaries (x and y of red, green and blue) with sRGB's white and
 * curve. A build without Little CMS leaves `profile` as it is. */
tl_status tl_profile_of_primaries(const double primaries[3][2], const char *name, tl_arena *arena,
                                  tl_bytes *profile);

typedef struct tl_srgb_transform tl_srgb_transform;

/* For U8, U16 or F32 (0 to 1) pixels that are grey or R, G, B, as the profile is, with or without
 * a last channel of straight alpha. */
tl_status tl_srgb_transform_create(tl_bytes profile, tl_pixel pixel, tl_srgb_transform **transform);
/* From C, M, Y, K (0 is no ink) to R, G, B, both U8 or U16. Gives NULL if the profile is not one of
 * inks. */
tl_status tl_srgb_transform_for_inks(tl_bytes profile, tl_sample sample,
                                     tl_srgb_transform **transform);
/* Threads may call it at once. */
void tl_srgb_transform_apply(const void *transform, const void *in, void *out, int64_t pixels);
void tl_srgb_transform_free(void *transform);

#endif
