#include "image/profile.h"

#ifdef TL_HAVE_LCMS
#include <lcms2.h>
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

#ifdef TL_HAVE_LCMS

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

tl_status tl_profile_of_primaries(const double primaries[3][2], const char *name, tl_arena *arena,
                                  tl_bytes *profile) {
    const cmsCIExyY white = {0.3127, 0.3290, 1};
    const cmsCIExyYTRIPLE colours = {{primaries[0][0], primaries[0][1], 1},
                                     {primaries[1][0], primaries[1][1], 1},
                                     {primaries[2][0], primaries[2][1], 1}};
    cmsToneCurve *tone = create_srgb_curve(), *tones[] = {tone, tone, tone};
    cmsHPROFILE made = tone ? cmsCreateRGBProfile(&white, &colours, tones) : NULL;
    cmsFreeToneCurve(tone);
    const bool is_saved = made && save_profile(made, name, arena, profile);
    if (made)
        cmsCloseProfile(made);
    return is_saved ? TL_OK : TL_FAIL(TL_ERROR_MEMORY, "out of memory");
}

/* Grey with sRGB's curve. */
static cmsHPROFILE create_srgb_gray(void) {
    cmsToneCurve *tone = create_srgb_curve();
    cmsHPROFILE gray = tone ? cmsCreateGrayProfile(cmsD50_xyY(), tone) : NULL;
    cmsFreeToneCurve(tone);
    return gray;
}

static tl_status create_transform(tl_bytes profile, cmsUInt32Number from_layout,
                                  cmsUInt32Number to_layout, cmsUInt32Number flags,
                                  tl_srgb_transform **transform) {
    cmsHPROFILE from = open_profile(profile);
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
    if (!has_colour_space(profile, "CMYK"))
        return TL_OK;
    return create_transform(profile, sample == TL_U8 ? TYPE_CMYK_8 : TYPE_CMYK_16,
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
    return create_transform(profile, layout, layout, flags, transform);
}

void tl_srgb_transform_apply(const void *transform, const void *in, void *out, int64_t pixels) {
    cmsDoTransform((cmsHTRANSFORM)transform, in, out, (cmsUInt32Number)pixels);
}

void tl_srgb_transform_free(void *transform) {
    cmsDeleteTransform(transform);
}

#else

void tl_profile_name(tl_bytes profile, char *name, size_t capacity) {
    (void)profile, (void)capacity;
    name[0] = '\0';
}

tl_status tl_srgb_transform_create(tl_bytes profile, tl_pixel pixel,
                                   tl_srgb_transform **transform) {
    (void)profile, (void)pixel;
    *transform = NULL;
    return TL_FAIL(TL_ERROR_UNSUPPORTED, "this build cannot convert ICC profiles: install "
                                         "liblcms2-dev and build again");
}

tl_status tl_srgb_transform_for_inks(tl_bytes profile, tl_sample sample,
                                     tl_srgb_transform **transform) {
    *transform = NULL;
    return has_colour_space(profile, "CMYK")
               ? tl_srgb_transform_create(profile, (tl_pixel){.sample = sample}, transform)
               : TL_OK;
}

tl_status tl_profile_of_primaries(const double primaries[3][2], const char *name, tl_arena *arena,
                                  tl_bytes *profile) {
    (void)primaries, (void)name, (void)arena, (void)profile;
    return TL_OK;
}

/* No transform exists to call these with. */
void tl_srgb_transform_apply(const void *transform, const void *in, void *out, int64_t pixels) {
    (void)transform, (void)in, (void)out, (void)pixels;
}

void tl_srgb_transform_free(void *transform) {
    (void)transform;
}

#endif
