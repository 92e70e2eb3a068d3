#include "image/profile.h"

#include "base/memory.h"

#ifdef TL_HAVE_LCMS
#include <lcms2_plugin.h>
#include <stdio.h>
#include <stdlib.h>
#endif

enum { COLOUR_SPACE_AT = 16, HEADER_BYTES = 128 };

static bool has_colour_space(tl_bytes profile, const char *signature) {
    return profile.size >= HEADER_BYTES &&
           memcmp(profile.data + COLOUR_SPACE_AT, signature, 4) == 0;
}

bool tl_profile_suits(tl_bytes profile, tl_format format) {
    if (tl_format_find(format, 'b') >= 0)
        return has_colour_space(profile, "RGB ");
    return tl_format_find(format, 'l') >= 0 && has_colour_space(profile, "GRAY");
}

bool tl_profile_is_of_inks(tl_bytes profile) {
    return has_colour_space(profile, "CMYK");
}

#ifdef TL_HAVE_LCMS

tl_status tl_profile_check_support(void) {
    return TL_OK;
}

static cmsHPROFILE open_profile(tl_bytes profile) {
    return profile.size >= HEADER_BYTES && profile.size <= UINT32_MAX
               ? cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size)
               : NULL;
}

/* Returns the bytes written: at most three. */
static size_t put_utf8(char *out, uint32_t code) {
    if (code < ' ' || code > 0xFFFF || (code >= 0xD800 && code < 0xE000))
        code = '?';
    const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
    for (size_t i = length; i-- > 1; code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(code | (length == 1 ? 0 : length == 2 ? 0xC0 : 0xE0));
    return length;
}

void tl_profile_name(tl_bytes profile, char *name, size_t capacity) {
    wchar_t wide[256] = {0};
    cmsHPROFILE opened = open_profile(profile);
    if (opened) {
        cmsGetProfileInfo(opened, cmsInfoDescription, "en", "US", wide, sizeof wide - sizeof *wide);
        cmsCloseProfile(opened);
    }
    size_t length = 0;
    for (const wchar_t *letter = wide; *letter && length + 3 < capacity; letter++)
        length += put_utf8(name + length, (uint32_t)*letter);
    name[length] = '\0';
}

static cmsToneCurve *create_srgb_curve(void) {
    const double curve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return cmsBuildParametricToneCurve(NULL, 4, curve);
}

static bool save_profile(cmsHPROFILE made, const char *name, tl_arena *arena, tl_bytes *profile) {
    enum { DATE_AT = 24 };
    static const uint8_t DATE[] = {0x07, 0xE4, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0}; /* so runs agree */
    cmsMLU *text = cmsMLUalloc(NULL, 1);
    cmsUInt32Number size = 0;
    const bool is_named = text && cmsMLUsetASCII(text, "en", "US", name) &&
                          cmsWriteTag(made, cmsSigProfileDescriptionTag, text);
    cmsMLUfree(text);
    uint8_t *bytes = is_named && cmsSaveProfileToMem(made, NULL, &size)
                         ? tl_arena_allocate(arena, size, 1)
                         : NULL;
    if (!bytes || !cmsSaveProfileToMem(made, bytes, &size))
        return false;
    memcpy(bytes + DATE_AT, DATE, sizeof DATE);
    *profile = (tl_bytes){bytes, size};
    return true;
}

static cmsToneCurve *create_curve(const tl_colour_space *space) {
    enum { POINTS = 4096 };
    if (!tl_colour_space_is_hdr(space) && !space->is_narrow)
        return space->transfer == TL_TRANSFER_GAMMA ? cmsBuildGamma(NULL, space->gamma)
                                                    : create_srgb_curve();
    cmsUInt16Number table[POINTS];
    for (int i = 0; i < POINTS; i++)
        table[i] =
            (cmsUInt16Number)lround(UINT16_MAX * tl_colour_space_light(space, i / (POINTS - 1.0)));
    return cmsBuildTabulatedToneCurve16(NULL, POINTS, table);
}

static cmsCIExyY point_of(const double *xy) {
    return (cmsCIExyY){xy[0], xy[1], 1};
}

tl_status tl_profile_of_space(const tl_colour_space *space, bool is_gray, tl_arena *arena,
                              tl_bytes *profile) {
    static const char *const CURVES[] = {"", ", gamma curve", ", PQ", ", HLG"};
    const tl_chromaticities its = tl_colour_space_primaries(space);
    const cmsCIExyY white = point_of(its.white);
    const cmsCIExyYTRIPLE colours = {point_of(its.red), point_of(its.green), point_of(its.blue)};
    cmsToneCurve *tone = create_curve(space), *tones[] = {tone, tone, tone};
    cmsHPROFILE made = !tone     ? NULL
                       : is_gray ? cmsCreateGrayProfile(cmsD50_xyY(), tone)
                                 : cmsCreateRGBProfile(&white, &colours, tones);
    cmsFreeToneCurve(tone);
    *profile = (tl_bytes){0};
    if (!made)
        return TL_OK;
    char name[64];
    snprintf(name, sizeof name, "%s%s",
             is_gray       ? "Grey"
             : space->name ? space->name
                           : "RGB",
             CURVES[space->transfer]);
    const bool is_saved = save_profile(made, name, arena, profile);
    cmsCloseProfile(made);
    return is_saved ? TL_OK : TL_FAIL(TL_ERROR_MEMORY, "out of memory");
}

tl_colour_space tl_profile_hdr_space(tl_bytes profile) {
    enum { CICP_TAG = 0x63696370, TAG_BYTES = 12, PRIMARIES_AT = 8 };
    uint8_t tag[TAG_BYTES] = {0};
    cmsHPROFILE opened = open_profile(profile);
    if (opened) {
        cmsReadRawTag(opened, (cmsTagSignature)CICP_TAG, tag, sizeof tag);
        cmsCloseProfile(opened);
    }
    const tl_colour_space space =
        tl_colour_space_of_codes(tag[PRIMARIES_AT], tag[PRIMARIES_AT + 1]);
    return tl_colour_space_is_hdr(&space) ? space : (tl_colour_space){0};
}

bool tl_md5(tl_bytes bytes, uint8_t digest[16]) {
    cmsHANDLE sum = cmsMD5alloc(NULL);
    if (!sum)
        return false;
    cmsProfileID found;
    cmsMD5add(sum, bytes.data, (cmsUInt32Number)bytes.size);
    cmsMD5finish(&found, sum);
    memcpy(digest, found.ID8, sizeof found.ID8);
    return true;
}

/* Grey with sRGB's curve. */
static cmsHPROFILE create_srgb_gray(void) {
    cmsToneCurve *tone = create_srgb_curve();
    cmsHPROFILE gray = tone ? cmsCreateGrayProfile(cmsD50_xyY(), tone) : NULL;
    cmsFreeToneCurve(tone);
    return gray;
}

/* It closes `from`. */
static tl_status create_transform(cmsHPROFILE from, cmsUInt32Number from_layout,
                                  cmsUInt32Number to_layout, cmsUInt32Number flags,
                                  tl_srgb_transform **transform) {
    cmsHPROFILE to = T_CHANNELS(to_layout) == 1 ? create_srgb_gray() : cmsCreate_sRGBProfile();
    *transform =
        from && to ? cmsCreateTransform(from, from_layout, to, to_layout, INTENT_PERCEPTUAL, flags)
                   : NULL;
    if (from)
        cmsCloseProfile(from);
    if (to)
        cmsCloseProfile(to);
    return *transform ? TL_OK : TL_FAIL(TL_ERROR_DATA, "the ICC profile is damaged");
}

tl_status tl_srgb_transform_for_inks(tl_bytes profile, tl_sample sample,
                                     tl_srgb_transform **transform) {
    *transform = NULL;
    if (!tl_profile_is_of_inks(profile))
        return TL_OK;
    return create_transform(open_profile(profile), sample == TL_U8 ? TYPE_CMYK_8 : TYPE_CMYK_16,
                            sample == TL_U8 ? TYPE_RGB_8 : TYPE_RGB_16, cmsFLAGS_NOCACHE,
                            transform);
}

tl_status tl_srgb_transform_create(tl_bytes profile, tl_pixel pixel,
                                   tl_srgb_transform **transform) {
    const bool is_gray = pixel.channels < 3;
    const cmsUInt32Number colours = is_gray ? 1 : 3;
    const cmsUInt32Number layout = COLORSPACE_SH(is_gray ? PT_GRAY : PT_RGB) |
                                   CHANNELS_SH(colours) | EXTRA_SH(pixel.channels - colours) |
                                   BYTES_SH(pixel.sample) | FLOAT_SH(pixel.sample == TL_F32);
    /* Without its one-pixel cache, threads can share a transform. Its shortcuts are only good to
     * about 8 bits. */
    const cmsUInt32Number flags = cmsFLAGS_NOCACHE | cmsFLAGS_COPY_ALPHA |
                                  (pixel.sample == TL_U8 && !is_gray ? 0 : cmsFLAGS_NOOPTIMIZE);
    return create_transform(open_profile(profile), layout, layout, flags, transform);
}

tl_status tl_srgb_transform_for_lab(tl_sample sample, tl_srgb_transform **transform) {
    return create_transform(cmsCreateLab2Profile(NULL), TYPE_Lab_FLT,
                            sample == TL_U8 ? TYPE_RGB_8 : TYPE_RGB_16,
                            cmsFLAGS_NOCACHE | cmsFLAGS_NOOPTIMIZE, transform);
}

tl_profile_look tl_profile_look_of(tl_bytes profile) {
    static const uint8_t LEVELS[] = {0, 16, 64, 128, 200, 255};
    enum { STEPS = sizeof LEVELS, PIXELS = STEPS * STEPS * STEPS };
    const cmsUInt32Number layout = has_colour_space(profile, "GRAY") ? TYPE_GRAY_8 : TYPE_RGB_8;
    uint8_t given[PIXELS][3], shown[PIXELS][3];
    for (int i = 0; i < PIXELS; i++)
        for (int c = 0, rest = i; c < 3; c++, rest /= STEPS)
            given[i][c] = shown[i][c] = LEVELS[rest % STEPS];
    tl_srgb_transform *transform;
    if (create_transform(open_profile(profile), layout, layout, cmsFLAGS_NOOPTIMIZE, &transform) !=
        TL_OK)
        return TL_UNUSABLE;
    cmsDoTransform(transform, given, shown, PIXELS);
    cmsDeleteTransform(transform);
    /* A channel at 0 beside a bright one swings widely with the rounding of a profile's numbers. */
    for (int i = 0; i < PIXELS; i++)
        for (int c = 0; c < 3; c++)
            if (abs(given[i][c] - shown[i][c]) > (given[i][c] ? 1 : 6))
                return TL_LOOKS_DIFFERENT;
    return TL_LOOKS_LIKE_SRGB;
}

void tl_srgb_transform_apply(const void *transform, const void *in, void *out, int64_t pixels) {
    cmsDoTransform((cmsHTRANSFORM)transform, in, out, (cmsUInt32Number)pixels);
}

void tl_srgb_transform_free(void *transform) {
    cmsDeleteTransform(transform);
}

#else

tl_status tl_profile_check_support(void) {
    return TL_FAIL(TL_ERROR_UNSUPPORTED, "this build cannot convert colours: install "
                                         "liblcms2-dev and build again");
}

void tl_profile_name(tl_bytes profile, char *name, size_t capacity) {
    (void)profile, (void)capacity;
    name[0] = '\0';
}

tl_status tl_srgb_transform_create(tl_bytes profile, tl_pixel pixel,
                                   tl_srgb_transform **transform) {
    (void)profile, (void)pixel;
    *transform = NULL;
    return tl_profile_check_support();
}

tl_status tl_srgb_transform_for_inks(tl_bytes profile, tl_sample sample,
                                     tl_srgb_transform **transform) {
    *transform = NULL;
    return tl_profile_is_of_inks(profile)
               ? tl_srgb_transform_create(profile, (tl_pixel){.sample = sample}, transform)
               : TL_OK;
}

tl_status tl_srgb_transform_for_lab(tl_sample sample, tl_srgb_transform **transform) {
    return tl_srgb_transform_create((tl_bytes){0}, (tl_pixel){.sample = sample}, transform);
}

/* Most files that have a profile have the standard's own, which needs no converting. */
tl_profile_look tl_profile_look_of(tl_bytes profile) {
    static const char STANDARD[] = "sRGB IEC61966-2.1";
    return tl_find_bytes(profile.data, profile.size, STANDARD, sizeof STANDARD) ? TL_LOOKS_LIKE_SRGB
                                                                                : TL_UNUSABLE;
}

tl_colour_space tl_profile_hdr_space(tl_bytes profile) {
    (void)profile;
    return (tl_colour_space){0};
}

tl_status tl_profile_of_space(const tl_colour_space *space, bool is_gray, tl_arena *arena,
                              tl_bytes *profile) {
    (void)space, (void)is_gray, (void)arena;
    *profile = (tl_bytes){0};
    return TL_OK;
}

bool tl_md5(tl_bytes bytes, uint8_t digest[16]) {
    (void)bytes, (void)digest;
    return false;
}

/* No transform exists to call these with. */
void tl_srgb_transform_apply(const void *transform, const void *in, void *out, int64_t pixels) {
    (void)transform, (void)in, (void)out, (void)pixels;
}

void tl_srgb_transform_free(void *transform) {
    (void)transform;
}

#endif
