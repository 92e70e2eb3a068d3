/* The kernels of point operations. */
#ifndef TL_CPU_POINT_H
#define TL_CPU_POINT_H

#include "cpu/band.h"

/* A vector kernel is given a multiple of this many pixels. */
enum { TL_POINT_GROUP = 32 };

typedef struct tl_point_step tl_point_step;

/* `in` has an input row's slack, and `out` has none. They do not overlap. */
typedef void (*tl_point_kernel)(const tl_point_step *step, const uint8_t *in, uint8_t *out,
                                int64_t pixels);

struct tl_point_step {
    const tl_point *op;
    tl_point_kernel kernel;
    _Alignas(TL_ALIGNMENT) uint8_t constants[256]; /* the kernel's own */
};

/* Takes any operation, and any number of pixels. */
void tl_point_in_c(const tl_point_step *step, const uint8_t *in, uint8_t *out, int64_t pixels);

/* These replace the step's kernel if they have one for its operation. */
void tl_choose_point_avx2(tl_point_step *step);
void tl_choose_point_avx512(tl_point_step *step);
void tl_choose_point_neon(tl_point_step *step);

#endif
