/* The two banded matrices of a box or blur, in the registers that products.clh describes. */
#ifndef TL_GPU_STAGES_BANDED_WEIGHTS_H
#define TL_GPU_STAGES_BANDED_WEIGHTS_H

#include "plan/stage.h"

/* The steps across that cover a block and its halo, and the slabs down. */
int tl_banded_steps(const tl_stage *stage, int pixel_bytes);
int tl_banded_slabs(const tl_stage *stage);

size_t tl_banded_bytes(const tl_stage *stage, int pixel_bytes);
void tl_banded_write(const tl_stage *stage, int pixel_bytes, uint8_t *table);

#endif
