/* ICC profiles, through Little CMS where the build has it. */
#ifndef TL_IMAGE_PROFILE_H
#define TL_IMAGE_PROFILE_H

#include "image/colour_space.h"
#include "image/format.h"

/* Whether the profile's colour space is that of the format: grey for grey, RGB for colour. */
bool tl_profile_suits(tl_bytes profile, tl_format format);
/* Its description as UTF-8, or "" if that cannot be read. */
void tl_profile_name(tl_bytes profile, char *name, size_t capacity);

bool tl_profile_is_of_inks(tl_bytes profile);
/* Fails in a build without Little CMS, and says what to install. */
tl_status tl_profile_check_support(void);

typedef enum tl_profile_look {
    TL_LOOKS_LIKE_SRGB,
    TL_LOOKS_DIFFERENT,
    TL_UNUSABLE
} tl_profile_look;

/* Whether converting to sRGB would change any colour by more than a level. */
tl_profile_look tl_profile_look_of(tl_bytes profile);
/* An HDR profile names its colour space by number too. Any other gives one that is not stated. */
tl_colour_space tl_profile_hdr_space(tl_bytes profile);
/* It is left empty if Little CMS is absent, or refuses the numbers. */
tl_status tl_profile_of_space(const tl_colour_space *space, bool is_gray, tl_arena *arena,
                              tl_bytes *profile);

/* Little CMS has this for the IDs of profiles. False without it. */
bool tl_md5(tl_bytes bytes, uint8_t digest[16]);

typedef struct tl_srgb_transform tl_srgb_transform;

/* For U8, U16 or F32 (0 to 1) pixels that are grey or R, G, B, as the profile is, with or without
 * a last channel of straight alpha. */
tl_status tl_srgb_transform_create(tl_bytes profile, tl_pixel pixel, tl_srgb_transform **transform);
/* From C, M, Y, K (0 is no ink) to R, G, B, both U8 or U16. Gives NULL if the profile is not one of
 * inks. */
tl_status tl_srgb_transform_for_inks(tl_bytes profile, tl_sample sample,
                                     tl_srgb_transform **transform);
/* From CIE L*a*b* under D50, in three floats, to R, G, B of U8 or U16. */
tl_status tl_srgb_transform_for_lab(tl_sample sample, tl_srgb_transform **transform);
/* Threads may call it at once. */
void tl_srgb_transform_apply(const void *transform, const void *in, void *out, int64_t pixels);
void tl_srgb_transform_free(void *transform);

#endif
