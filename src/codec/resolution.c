#include "codec/driver.h"

#include <math.h>

static const double METRES_AN_INCH = 0.0254;

uint32_t tl_metric_of_dpi(double dpi) {
    return (uint32_t)fmin(round(dpi / METRES_AN_INCH), INT32_MAX);
}

double tl_dpi_of_metric(uint32_t dots) {
    const double dpi = dots * METRES_AN_INCH;
    return fabs(dpi - round(dpi)) < METRES_AN_INCH ? round(dpi) : dpi;
}

/* Whole dots are rounded, so resolutions that are nearly equal mean square pixels. Those that are
 * far apart are mistakes. */
void tl_set_resolution(tl_metadata *metadata, double across, double down, double per_inch) {
    const double LARGEST_ASPECT = 8, TOLERANCE = 0.01;
    if (!(across > 0 && down > 0 && isfinite(across + down)))
        return;
    metadata->dpi_x = across * per_inch;
    metadata->dpi_y = down * per_inch;
    const double ratio = fmax(across, down) / fmin(across, down);
    const bool is_rounding = ratio <= 1 + TOLERANCE || (per_inch && fabs(across - down) <= 1);
    metadata->aspect = is_rounding || ratio > LARGEST_ASPECT ? 0 : down / across;
}

void tl_dots_of_aspect(double aspect, uint32_t dots[2]) {
    const double MOST = 10000;
    dots[0] = (uint32_t)fmax(round(MOST / fmax(aspect, 1)), 1);
    dots[1] = (uint32_t)fmax(round(MOST * fmin(aspect, 1)), 1);
}
