/* The rows that a band has yet to make. Its thread claims them from the top, a batch at a time. A
 * thread that has ended its own band takes the lower half of another's, so that a slow or late core
 * does not hold the rest up, and work is repeated only where bands really meet. */
#ifndef TL_CPU_ENGINE_CLAIMS_H
#define TL_CPU_ENGINE_CLAIMS_H

#include "cpu/engine/chain.h"

#include <stdatomic.h>

typedef struct tl_open_rows {
    _Alignas(TL_ALIGNMENT) _Atomic uint64_t range; /* the top, and in the upper half the bottom */
} tl_open_rows;

void tl_open_rows_set(tl_open_rows *open, tl_row_range rows);
/* Returns how many it got from the top: `wanted`, or all that are left. */
int tl_claim_rows(tl_open_rows *open, int wanted);
/* Half of the band that has the most left, if that is at least `fewest` rows and not all of them.
 */
tl_row_range tl_take_rows(tl_open_rows *bands, int64_t count, int64_t fewest);

#endif
