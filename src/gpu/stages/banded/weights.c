#include "gpu/stages/banded/weights.h"

#include "base/numbers.h"

#include "gpu/stages/banded/parameters.h"

#include <stdlib.h>

enum { STEP_BYTES = TL_SLAB * TL_STEP };

int tl_banded_steps(const tl_stage *stage, int pixel_bytes) {
    return (int)tl_divide_up(TL_SLAB + 2 * stage->window.radius_x * pixel_bytes, TL_STEP);
}

int tl_banded_slabs(const tl_stage *stage) {
    return (int)tl_divide_up(TL_SLAB + 2 * stage->window.radius_y, TL_SLAB);
}

static int digits_of(const tl_stage *stage) {
    return stage->kind == TL_STAGE_BOX ? 1 : 2;
}

static int steps_down(const tl_stage *stage) {
    return (tl_banded_slabs(stage) + 1) / 2;
}

size_t tl_banded_bytes(const tl_stage *stage, int pixel_bytes) {
    const int steps = tl_banded_steps(stage, pixel_bytes) + steps_down(stage);
    return (size_t)steps * (size_t)digits_of(stage) * STEP_BYTES;
}

/* Of the input that lies `offset` places from the output, where pixels are `pixel_bytes` apart. */
static uint32_t weight_at(const tl_stage *stage, int offset, int pixel_bytes) {
    const int distance = abs(offset) / pixel_bytes;
    if (offset % pixel_bytes != 0 || distance > stage->window.radius_x)
        return 0;
    if (stage->kind == TL_STAGE_BOX)
        return 1;
    return stage->separable.fixed[distance] * (distance ? 1u : 2u);
}

/* A weight's place in a step of a band: byte `byte` of word 2 s + i of lane 4 g + t. */
typedef struct band_place {
    int step, g, t, s, i, byte;
} band_place;

/* A lane's sums down are two pairs of columns that lie 8 apart. This band's rows are shuffled for
 * those to be four neighbours, and its columns for a lane to read eight bytes at once. */
static uint32_t weight_across(const tl_stage *stage, int pixel_bytes, band_place at) {
    const int lead = (tl_banded_steps(stage, pixel_bytes) * TL_STEP - TL_SLAB) / 2;
    const int input = at.step * TL_STEP + 8 * at.t + 4 * at.s + at.byte - lead;
    return weight_at(stage, input - (at.g / 2 * 4 + 2 * at.i + at.g % 2), pixel_bytes);
}

/* This one's columns are shuffled into the rows whose sums across a lane has. */
static uint32_t weight_down(const tl_stage *stage, band_place at) {
    const int input = at.step * TL_STEP + at.s * TL_SLAB + at.byte / 2 * 8 + 2 * at.t + at.byte % 2;
    return weight_at(stage, input - stage->window.radius_y - (at.g + 8 * at.i), 1);
}

void tl_banded_write(const tl_stage *stage, int pixel_bytes, uint8_t *table) {
    const int across = tl_banded_steps(stage, pixel_bytes);
    for (int step = 0; step < across + steps_down(stage); step++)
        for (int digit = 0; digit < digits_of(stage); digit++)
            for (int k = 0; k < STEP_BYTES; k++) {
                const band_place at = {.step = step < across ? step : step - across,
                                       .g = k / 64,
                                       .t = k / 16 % 4,
                                       .s = k / 8 % 2,
                                       .i = k / 4 % 2,
                                       .byte = k % 4};
                const uint32_t weight =
                    step < across ? weight_across(stage, pixel_bytes, at) : weight_down(stage, at);
                *table++ = (uint8_t)(weight >> (8 * digit));
            }
}
