/* The resampling filters, as functions of distance. */
#ifndef TL_PLAN_FILTERS_H
#define TL_PLAN_FILTERS_H

#include <trilobe/trilobe.h>

#include <stdbool.h>

typedef struct tl_filter_shape {
    double (*weight)(double distance); /* NULL for nearest */
    double radius;
    bool is_lanczos;
} tl_filter_shape;

const tl_filter_shape *tl_filter_shape_of(tl_filter filter);

#endif
