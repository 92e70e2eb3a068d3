/* A plan: the stages that take one shape of image through a pipeline, in passes. It is immutable,
 * the same for every device, and shared between threads. */
#ifndef TL_PLAN_PLAN_H
#define TL_PLAN_PLAN_H

#include "base/memory.h"
#include "base/text.h"
#include "image/map.h"
#include "image/palette.h"
#include "image/view.h"
#include "plan/stage.h"

#include <stdatomic.h>

/* What a back end works out once for a pass (packed weights, programs, device tables). It starts
 * with this, and is destroyed with the plan. */
typedef struct tl_prepared {
    void (*destroy)(struct tl_prepared *prepared);
} tl_prepared;

/* A plan belongs to one context, which has one of each back end at most. */
typedef enum tl_prepared_kind {
    TL_PREPARED_CPU,
    TL_PREPARED_GPU,
    TL_PREPARED_GROUPS,
    TL_PREPARED_PLANE,
    TL_PREPARED_KINDS
} tl_prepared_kind;

/* Stages between two whole images; a back end fuses them as far as it gains. There is at least
 * one, only the first may need its whole input, and a user kernel is alone. */
typedef struct tl_pass {
    const tl_stage *stages;
    size_t count;
    tl_frame in, out;
    int64_t slices; /* each goes through the stages by itself */
    /* Its frames are width by depth, and its slices the volume's rows: it runs on views that
     * went through tl_view_swap_y_and_slices. */
    bool along_depth;
    _Atomic(tl_prepared *) prepared[TL_PREPARED_KINDS];
} tl_pass;

tl_prepared *tl_pass_prepared(const tl_pass *pass, tl_prepared_kind kind);
/* Stores `prepared` and returns it; or, if another thread was first, destroys it and returns
 * that thread's. */
tl_prepared *tl_pass_adopt(const tl_pass *pass, tl_prepared_kind kind, tl_prepared *prepared);
/* Destroys all that was prepared for it. */
void tl_pass_forget(tl_pass *pass);

/* A pass on views of its frames, with any number of slices. They do not overlap, unless all of
 * its stages are point stages and the views coincide. */
typedef struct tl_pass_job {
    const tl_pass *pass;
    tl_view from, to;
} tl_pass_job;

enum { TL_MAX_FILLS = 4 };

/* What the steps do to the meaning of a file's metadata. */
typedef struct tl_effects {
    tl_map to_input;         /* from the output's pixels to the stored input's */
    double scale_x, scale_y; /* output pixels for each input pixel, along the output's axes */
    bool transposed;         /* the output's x runs along the input's y */
    bool made_srgb;          /* the input's profile no longer applies */
    bool made_square;        /* its pixels were not square, and now are */
    bool chose_channels;     /* a step said which channels the output has */
    bool chose_type;
    /* Unless this is set, each output pixel is one of the input's, or one of the fills. */
    bool changed_samples;
    tl_colour fills[TL_MAX_FILLS];
    int fill_count;
} tl_effects;

typedef struct tl_plan {
    tl_pass *passes; /* at least one */
    size_t count;
    /* The part of the input that the first pass reads: crop the input's view to it. Bands beyond
     * that pass's channels are left out. */
    tl_rect window;
    int64_t input_slices, output_slices;
    tl_shape input, output; /* of the whole pipeline; a part or tile has only its passes' frames */
    uint64_t outline;       /* as from tl_request_outline */

    atomic_int references;
    struct tl_plan *parent; /* owns tables that the stages point to */
    tl_arena arena;
    size_t shared_bytes; /* of the weights that it keeps alive */
    struct tl_plan_cleanup *cleanups;
} tl_plan;

tl_plan *tl_plan_retain(tl_plan *plan);
void tl_plan_release(tl_plan *plan);

/* The frame of the image that a pass writes, with its slices, as the next pass or the caller
 * sees it: never swapped. */
tl_frame tl_pass_result(const tl_pass *pass, int64_t *slices);
size_t tl_pass_result_bytes(const tl_pass *pass);

/* A plan of `count` passes from `first` on. Its window is in the image that pass `first` reads. */
tl_status tl_plan_part(tl_plan *plan, size_t first, size_t count, tl_plan **part);
/* A plan that makes only `rect` of the output, with the same bytes. Its window is in the same
 * input as `plan`'s. That is how bands stream and tiles fit a device. Neither `rect` nor a window
 * is ever swapped: a tile of a pass along the depth takes all slices of its rows. */
tl_status tl_plan_tile(tl_plan *plan, tl_rect rect, tl_plan **tile);
/* The window that such a tile would have. */
tl_rect tl_plan_tile_window(const tl_plan *plan, tl_rect rect);

/* A plan of one pass that does to one slice what some stages of a pass do, but to an output of at
 * most that size. If that is not their whole output, it is only work of the same sort. It borrows
 * their tables. */
tl_status tl_plan_miniature(const tl_stage *stages, size_t count, int64_t width, int64_t height,
                            tl_plan **plan);

/* Whether a pass reads its input from top to bottom, so that rows can stream into it. */
bool tl_pass_streams(const tl_pass *pass);
bool tl_plan_has(const tl_plan *plan, tl_stage_kind kind);
enum { TL_HAS_OPENCL_KERNEL = 1, TL_HAS_CUDA_KERNEL = 2, TL_SHARES_BUFFERS = 4 };
/* Which of those hold for the user's kernels in it. */
unsigned tl_plan_user_kernels(const tl_plan *plan);
bool tl_plan_needs_host(const tl_plan *plan);
/* Whether all of its stages are point stages, on the whole input. */
bool tl_plan_is_pointwise(const tl_plan *plan);
bool tl_plan_only_copies(const tl_plan *plan);
/* Rough seconds that one CPU thread needs for a slice. */
double tl_pass_cost(const tl_pass *pass);

/* One line for --explain, without its end. */
void tl_stage_explain(const tl_stage *stage, tl_text *text);

#endif
