/* Which pixel format a file format stores in place of one that it lacks. */
#ifndef TL_CODEC_STORABLE_H
#define TL_CODEC_STORABLE_H

#include "codec/driver.h"

/* The type that the driver stores for `type`. */
tl_type tl_storable_type(const tl_write_driver *driver, tl_type type);
/* Whether the encoder fits such samples itself, since some may lie outside the stored type. */
bool tl_may_not_fit(tl_type given, tl_type stored);
/* Fits a row to the unorm8 or unorm16 of `shape`. Integers keep their values, and floats run from 0
 * to 1. Gives how many were clipped; filters ring, so floats count only if they were far out. */
size_t tl_fit_samples(const uint8_t *from, tl_type from_type, uint8_t *to, const tl_shape *shape);

#endif
