/* An axis's weights as byte dot products take them.
 *
 * An output's are padded with zeros to whole quads of inputs. A uint4 for each quad holds their low
 * bytes, and then the rest of them in two words: as 16 bits each with inline PTX, else as a middle
 * and a high byte. The first uint4 ends in the number of its quad of inputs, and the last has
 * TL_LAST_QUAD there too. Shifted weights have no zeros before them, and end in the first input
 * alone. */
#ifndef TL_GPU_STAGES_RESAMPLE_DOT_WEIGHTS_H
#define TL_GPU_STAGES_RESAMPLE_DOT_WEIGHTS_H

#include "gpu/stages/resample/axis.h"

/* Whether the device has the instructions, and the stage is one for them. */
bool tl_dots_suit(const tl_gpu_facts *facts, const tl_stage *stage);

/* The uint4s that an output is given. */
int32_t tl_dot_size(const tl_gpu_axis *axis);

/* A `size` of 0 leaves only the spans. */
tl_axis_table tl_dot_weights(const tl_gpu_facts *facts, const tl_gpu_axis *axis, int32_t size,
                             bool is_shifted);

#endif
