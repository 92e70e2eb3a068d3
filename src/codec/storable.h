/* Which pixel format a file format stores in place of one that it lacks. */
#ifndef TL_CODEC_STORABLE_H
#define TL_CODEC_STORABLE_H

#include "codec/driver.h"

/* The type that the driver stores for `type`. */
tl_type tl_storable_type(const tl_write_driver *driver, tl_type type);
/* Scales integer samples to unorm8 or unorm16, white to white; negative ones become 0. */
void tl_scale_integers(const uint8_t *from, tl_type from_type, uint8_t *to, tl_type to_type,
                       size_t count);

#endif
