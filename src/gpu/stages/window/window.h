/* What the families of filters share on the host. */
#ifndef TL_GPU_STAGES_WINDOW_WINDOW_H
#define TL_GPU_STAGES_WINDOW_WINDOW_H

#include "base/numbers.h"
#include "gpu/stages/families.h"

#include "gpu/stages/window/parameters.h"

enum {
    TL_FUSE_BOTH = TL_GPU_BEFORE | TL_GPU_AFTER,
    TL_ROOMY_BYTES = 44 * 1024 /* of shared memory: it leaves room for several groups on a unit */
};

/* Claims `count` stages with the point stages on both sides, and gives the unit a zeroed state.
 * NULL if memory ran out. */
void *tl_filter_claim(tl_gpu_unit *unit, size_t count, size_t state_size);

/* Declares the kernel NAME or NAME_PART of NAME.cl, with both sides fused. It takes
 * `defines`, which may be printed to, and adds those for the alpha rule. */
tl_status tl_filter_declare(tl_gpu_unit *unit, const char *name, int threads, tl_alpha_rule alpha,
                            tl_text *defines, tl_gpu_kernel **kernel);

/* A kernel that reads quads, in a form for each TL_ACCESS_*. */
typedef struct tl_quad_kernels {
    tl_gpu_kernel *of[TL_ACCESSES];
} tl_quad_kernels;

/* `resident` is the spec's resident_groups. */
tl_status tl_filter_declare_quads(tl_gpu_unit *unit, const char *name, int threads, int resident,
                                  tl_alpha_rule alpha, tl_text *defines, tl_quad_kernels *kernels);
/* The fastest TL_ACCESS_* that the view allows. */
int tl_filter_access(const tl_view *from);

/* For the kernels of rows.clh, which move bytes as they lie. */
bool tl_filter_only_copies(tl_gpu_stages points);
/* Which of these both views have, or else TL_ROW_LAYOUTS. */
enum { TL_ROWS_PACKED, TL_ROWS_PLANAR, TL_ROW_LAYOUTS };
int tl_filter_row_layout(const tl_view *from, const tl_view *to);

/* The bytes in a row of shared memory that holds a run of whole pieces with any skew. An odd number
 * of pieces keeps neighbouring rows in different banks. */
int tl_filter_run_pitch(int bytes);

tl_window_parameters tl_filter_window(const tl_window *window);
/* Channels but for a kept alpha. */
int tl_filtered_channels(const tl_stage *stage);

/* The words in a row of shared memory that holds so many samples, in an odd number of quads. */
int tl_filter_pitch(int samples, tl_sample sample);
/* For a divisor from 1 to 2^31. */
tl_divisor tl_filter_divisor(uint32_t divisor);

/* Copies an array into a table. */
tl_status tl_filter_table(tl_gpu_unit *unit, const void *items, size_t count, size_t size,
                          int64_t *offset);
/* Says that `run` takes one temporary of this frame. */
void tl_filter_reserve(tl_gpu_unit *unit, tl_frame frame);

/* For kernels whose groups are rows of TL_FILTER_LANES threads: covers so many threads. */
void tl_filter_cover(tl_gpu_launch *launch, int threads, int64_t columns, int64_t rows);

#endif
