/* The kernels of point operations, and of the other work that only moves pixels within a row. */
#ifndef TL_CPU_POINT_H
#define TL_CPU_POINT_H

#include "cpu/band.h"

/* A way to move whole pixels with one shuffle of 16 bytes: each step takes some from the input and
 * gives out[i] = in[order[i]] | constant[i], where an order of 0x80 stands for 0. */
typedef struct tl_shuffle {
    uint8_t order[16], constant[16];
    int in_step, out_step; /* bytes; the input may go backwards */
} tl_shuffle;

/* As many as fit, if they are whole words. */
static inline int tl_shuffled_pixels(int pixel_bytes) {
    return pixel_bytes == 3 ? 4 : 16 / pixel_bytes;
}

/* An ordinary store first reads its cache line, which is a third of the traffic of work that does
 * little more than copy. A far kernel writes past the caches instead: TL_FAR_PIXELS at a time, from
 * the start of a line. */
enum { TL_FAR_PIXELS = TL_ALIGNMENT, TL_FAR_AHEAD = 4096 };

/* The pixels of a row that it can take. There may be none. */
typedef struct tl_far_part {
    int64_t first, count;
} tl_far_part;

static inline tl_far_part tl_far_part_of(const uint8_t *row, int64_t pixel_bytes, int64_t pixels) {
    for (int64_t x = 0; x < TL_FAR_PIXELS && x < pixels; x++)
        if ((uintptr_t)(row + x * pixel_bytes) % TL_ALIGNMENT == 0)
            return (tl_far_part){x, (pixels - x) & -TL_FAR_PIXELS};
    return (tl_far_part){0, 0};
}

static inline bool tl_shuffles_far(const tl_shuffle *plan) {
    return plan->in_step % 4 == 0 && (plan->out_step == 12 || plan->out_step == 16);
}

/* A run of operations that changes the type of samples. Operands are for 16 bytes of floats. */
typedef struct tl_conversion {
    tl_encoding from, to;
    bool divides, multiplies;
    float divisor[4], factor[4];
} tl_conversion;

/* A threshold, for 16 bytes of samples. */
typedef struct tl_comparison {
    uint8_t last_below[16], flip[16], above[16], change[16], kept[16];
} tl_comparison;

typedef struct tl_point_step tl_point_step;

/* `in` has an input row's slack, and `out` has none. They do not overlap. */
typedef void tl_point_kernel(const tl_point_step *step, const uint8_t *restrict in,
                             uint8_t *restrict out, int64_t pixels);

struct tl_point_step {
    const tl_point *op;
    int op_count;                         /* most kernels do just one */
    tl_point_kernel *kernel, *far_kernel; /* the second may be NULL */
    union {                               /* the kernel's own */
        tl_comparison comparison;
        tl_conversion conversion;
        tl_shuffle shuffle;
        float operands[48];
    };
};

/* Takes any operation, and any number of pixels. */
tl_point_kernel tl_point_in_c;

typedef struct tl_pixel_kernels {
    int group; /* point kernels take a multiple of this many pixels */
    /* Also fills in what that kernel needs of the step, which may take on operations up to `end`.
     */
    tl_point_kernel *(*kernel_for)(tl_point_step *step, const tl_point *end);
    /* Writes `bytes`. The input has a row's slack. */
    void (*shuffle)(const tl_shuffle *shuffle, const uint8_t *in, uint8_t *out, int64_t bytes);
    /* Between a packed row of at least `group` pixels and 2 to 4 aligned planes, which are `stride`
     * bytes apart. */
    void (*join)(const uint8_t *planes, int64_t stride, tl_pixel pixel, int64_t width,
                 uint8_t *row);
    void (*split)(const uint8_t *row, tl_pixel pixel, int64_t width, uint8_t *planes,
                  int64_t stride);
    /* Row y of a frame's view, which is at least `group` pixels wide. */
    void (*convert_yuv)(const tl_view *view, int64_t y, uint8_t *row);
    /* As `shuffle` but far, for a step that tl_shuffles_far. It asks the caches for the
     * input that is `ahead` bytes further on. */
    void (*shuffle_far)(const tl_shuffle *shuffle, const uint8_t *in, int64_t ahead, uint8_t *out,
                        int64_t bytes);
    /* Lets other threads see what far kernels have written. */
    void (*settle)(void);
} tl_pixel_kernels;

extern const tl_pixel_kernels tl_pixel_kernels_avx2, tl_pixel_kernels_avx512, tl_pixel_kernels_neon;

/* For rows of that many pixels; NULL for plain C. */
const tl_pixel_kernels *tl_pixel_kernels_for(tl_isa isa, int64_t width);

#endif
