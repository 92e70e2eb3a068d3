#include "image/colour_space.h"

#include "base/numbers.h"

#include <math.h>

#define D65                                                                                        \
    { 0.3127, 0.3290 }
#define ILLUMINANT_C                                                                               \
    { 0.310, 0.316 }
#define P3                                                                                         \
    {0.680, 0.320}, {0.265, 0.690}, {                                                              \
        0.150, 0.060                                                                               \
    }
#define SMPTE_C                                                                                    \
    {0.630, 0.340}, {0.310, 0.595}, {                                                              \
        0.155, 0.070                                                                               \
    }

static const tl_chromaticities SRGB = {D65, {0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}};

const tl_colour_space tl_adobe_rgb = {.is_stated = true,
                                      .name = "Adobe RGB",
                                      .primaries = {D65, {0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}},
                                      .transfer = TL_TRANSFER_GAMMA,
                                      .gamma = 563.0 / 256};

static const struct {
    int code;
    const char *name;
    tl_chromaticities primaries;
} PRIMARIES[] = {
    {4, "BT.470 M", {ILLUMINANT_C, {0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}}},
    {5, "BT.601 625", {D65, {0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}}},
    {6, "BT.601 525", {D65, SMPTE_C}},
    {7, "SMPTE 240", {D65, SMPTE_C}},
    {8, "Generic film", {ILLUMINANT_C, {0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}}},
    {9, "BT.2020", {D65, {0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}}},
    {11, "DCI-P3", {{0.314, 0.351}, P3}},
    {12, "Display P3", {D65, P3}},
    {22, "EBU 3213", {D65, {0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}}},
};

/* The curves of BT.709 and its kin are those of cameras: still pictures are shown by sRGB's. */
tl_colour_space tl_colour_space_of_codes(int primaries, int transfer) {
    enum { UNSPECIFIED = 2, PQ = 16, HLG = 18 };
    static const double GAMMAS[] = {[4] = 2.2, [5] = 2.8, [8] = 1, [17] = 2.6};
    tl_colour_space space = {.is_stated = primaries != UNSPECIFIED || transfer != UNSPECIFIED};
    for (size_t i = 0; i < TL_COUNT(PRIMARIES); i++)
        if (PRIMARIES[i].code == primaries) {
            space.name = PRIMARIES[i].name;
            space.primaries = PRIMARIES[i].primaries;
        }
    space.gamma = (size_t)transfer < TL_COUNT(GAMMAS) ? GAMMAS[transfer] : 0;
    space.transfer = transfer == PQ    ? TL_TRANSFER_PQ
                     : transfer == HLG ? TL_TRANSFER_HLG
                     : space.gamma     ? TL_TRANSFER_GAMMA
                                       : TL_TRANSFER_SRGB;
    return space;
}

static double side_of(const double *from, const double *to, const double *point) {
    return (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0]);
}

tl_chromaticities tl_colour_space_primaries(const tl_colour_space *space) {
    const tl_chromaticities *given = &space->primaries;
    const double sides[] = {side_of(given->red, given->green, given->white),
                            side_of(given->green, given->blue, given->white),
                            side_of(given->blue, given->red, given->white)};
    const bool holds_its_white = sides[0] * sides[1] > 0 && sides[1] * sides[2] > 0;
    return holds_its_white && given->white[1] > 0 ? *given : SRGB;
}

static bool is_near(const double *a, const double *b) {
    return fabs(a[0] - b[0]) < 0.002 && fabs(a[1] - b[1]) < 0.002;
}

/* Many programs write a gamma of 2.2 to mean sRGB. */
bool tl_colour_space_is_srgb(const tl_colour_space *space) {
    const tl_chromaticities its = tl_colour_space_primaries(space);
    const bool has_its_curve =
        space->transfer == TL_TRANSFER_SRGB ||
        (space->transfer == TL_TRANSFER_GAMMA && fabs(space->gamma - 2.2) < 0.05);
    return has_its_curve && !space->is_narrow && is_near(its.white, SRGB.white) &&
           is_near(its.red, SRGB.red) && is_near(its.green, SRGB.green) &&
           is_near(its.blue, SRGB.blue);
}

bool tl_colour_space_is_hdr(const tl_colour_space *space) {
    return space->transfer == TL_TRANSFER_PQ || space->transfer == TL_TRANSFER_HLG;
}

/* ---- HDR ---------------------------------------------------------------------------------- */

static const double PQ_NITS = 10000, USUAL_PEAK_NITS = 1000;
static const double WHITE_NITS = 203; /* BT.2408's reference white */
static const double M1 = 2610.0 / 16384, M2 = 2523.0 / 32;
static const double C1 = 3424.0 / 4096, C2 = 2413.0 / 128, C3 = 2392.0 / 128;

static double nits_of_pq(double signal) {
    const double root = pow(signal, 1 / M2);
    return PQ_NITS * pow(fmax(root - C1, 0) / (C2 - C3 * root), 1 / M1);
}

static double pq_of_nits(double nits) {
    const double power = pow(nits / PQ_NITS, M1);
    return pow((C1 + C2 * power) / (1 + C3 * power), M2);
}

/* On a display of 1,000 nits, with its gamma of 1.2 applied to each channel. */
static double nits_of_hlg(double signal) {
    const double a = 0.17883277, b = 1 - 4 * a, c = 0.5 - a * log(4 * a);
    const double scene = signal <= 0.5 ? signal * signal / 3 : (exp((signal - c) / a) + b) / 12;
    return USUAL_PEAK_NITS * pow(scene, 1.2);
}

/* BT.2390's EETF: unchanged up to a knee, and then a Hermite spline that ends at white. */
static double tone_map(double nits, double peak_nits) {
    const double peak = pq_of_nits(peak_nits), white = pq_of_nits(WHITE_NITS) / peak;
    const double knee = 1.5 * white - 0.5, signal = fmin(pq_of_nits(nits) / peak, 1);
    if (white >= 1 || signal <= knee)
        return nits;
    const double t = (signal - knee) / (1 - knee), t2 = t * t, t3 = t2 * t;
    return nits_of_pq(peak * ((2 * t3 - 3 * t2 + 1) * knee + (t3 - 2 * t2 + t) * (1 - knee) +
                              (3 * t2 - 2 * t3) * white));
}

double tl_colour_space_light(const tl_colour_space *space, double sample) {
    const double signal = space->is_narrow ? fmin(fmax((255 * sample - 16) / 219, 0), 1) : sample;
    const double peak = space->peak_nits > 0 ? fmin(space->peak_nits, PQ_NITS) : USUAL_PEAK_NITS;
    switch (space->transfer) {
    case TL_TRANSFER_GAMMA: return pow(signal, space->gamma);
    case TL_TRANSFER_PQ: return fmin(tone_map(nits_of_pq(signal), peak) / WHITE_NITS, 1);
    case TL_TRANSFER_HLG:
        return fmin(tone_map(nits_of_hlg(signal), USUAL_PEAK_NITS) / WHITE_NITS, 1);
    default: return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4);
    }
}
