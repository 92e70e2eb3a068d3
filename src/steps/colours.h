/* Colours as text. */
#ifndef TL_STEPS_COLOURS_H
#define TL_STEPS_COLOURS_H

#include "plan/pixels.h"

/* A CSS name, or #rgb, #rgba, #rrggbb or #rrggbbaa. */
bool tl_colour_parse(const char *text, tl_colour *colour);

#endif
