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
