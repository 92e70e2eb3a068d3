/* In a scan, a zero is stuffed in after every FF that starts no marker. */
#ifndef TL_GPU_JPEG_UNSTUFF_H
#define TL_GPU_JPEG_UNSTUFF_H

#include <stdbool.h>
#include <stdint.h>

/* Copies up to the next marker without those zeros, and gives the marker; or 0 if there is none.
 * It moves both pointers on. `to` needs room for all of the input, which it may spoil; and the rest
 * of its line of the cache must be the caller's. With `is_long`, the copy passes by the cache,
 * which pays from a few kilobytes on. */
int tl_jpeg_unstuff(const uint8_t **cursor, const uint8_t *end, uint8_t **to, bool is_long);

#endif
