/* ICC profiles, through Little CMS where the build has it. */
#ifndef TL_IMAGE_PROFILE_H
#define TL_IMAGE_PROFILE_H

#include "base/memory.h"
#include "image/format.h"

/* Whether the profile's colour space is that of the format: grey for grey, RGB for colour. */
bool tl_profile_suits(tl_bytes profile, tl_format format);
/* Its description as UTF-8, or "" if that cannot be read. */
void tl_profile_name(tl_bytes profile, char *name, size_t capacity);

typedef struct tl_srgb_transform tl_srgb_transform;

/* For U8, U16 or F32 (0 to 1) pixels that are grey or R, G, B, as the profile is, with or without
 * a last channel of straight alpha. */
tl_status tl_srgb_transform_create(tl_bytes profile, tl_pixel pixel, tl_srgb_transform **transform);
/* Threads may call it at once. */
void tl_srgb_transform_apply(const void *transform, const void *in, void *out, int64_t pixels);
void tl_srgb_transform_free(void *transform);

#endif
