/* Kernel families: how stages become GPU kernels.
 *
 * A pass is cut into units. Each is a stage or a short chain of them, with the point stages on
 * either side fused into its load and store. For every stage that is not a point stage, the
 * families of stages/families.c are asked in turn until one claims it.
 *
 *   prepare  runs once a pass, on the host alone, so for every new size. It claims stages, fills
 * tables and declares every kernel that it may launch. Nothing is compiled or uploaded before a
 * launch. run      launches them on two views. It should only do a little arithmetic: it is called
 * for every image, by any number of threads.
 *
 * Under CUDA, launches of a batch's jobs that have the same kernel become one, whatever their
 * passes, sizes, pointers and parameters. kernels/call.h is the other side of this header. */
#ifndef TL_GPU_FAMILY_H
#define TL_GPU_FAMILY_H

#include "gpu/gpu.h"
#include "image/yuv.h"

enum { TL_RESERVED_BYTES = 1024 }; /* of shared memory, that a group takes beside its own */

/* What a family may tune by. */
typedef struct tl_gpu_facts {
    tl_gpu_api api;
    bool is_gpu; /* false for OpenCL on a processor */
    /* NVIDIA's compute capability, such as 90, under either API: inline PTX is allowed. It is 0
     * on other devices, and when $TRILOBE_GPU_PORTABLE is set. Kernels see it as TL_PTX. */
    int ptx;
    bool has_integer_dot; /* cl_khr_integer_dot_product; TL_INTEGER_DOT in kernels */
    bool has_doubles;
    int compute_units;
    int max_threads;          /* in a group: a power of two, and at least 32 */
    size_t max_shared_bytes;  /* for a group: at least 32,000, and under CUDA often over 48 KiB */
    size_t unit_shared_bytes; /* for all the groups on a compute unit */
    size_t cache_bytes;
    bool is_mesa; /* its compiler needs the care that prelude.h takes; TL_MESA in kernels */
} tl_gpu_facts;

/* The group of a kernel that takes any power of two up to `wanted`. */
static inline int tl_gpu_threads(const tl_gpu_facts *facts, int wanted) {
    return wanted < facts->max_threads ? wanted : facts->max_threads;
}

typedef struct tl_gpu_stages {
    const tl_stage *first;
    size_t count;
} tl_gpu_stages;

typedef struct tl_gpu_unit {
    const tl_gpu_facts *facts;
    int64_t slices; /* the pass's; a run may have any number */
    /* Before the claim: the point stages on offer, and all the rest of the pass. After it: the
     * point stages fused into the load, the claimed stages, and those fused into the store. */
    tl_gpu_stages before, own, after;
    tl_frame from, to; /* set by the claim: what `run` reads and writes */

    /* The family's. */
    void *state;
    tl_arena *arena;    /* for `state`: freed with the pass */
    const char *method; /* for --explain, such as "tensor cores"; may be NULL */
    /* Device memory that `run` takes for one slice: in all, and in its largest piece. */
    size_t scratch_bytes, largest_scratch;
} tl_gpu_unit;

typedef struct tl_gpu_family {
    /* It declines by returning TL_OK without a claim, or after tl_gpu_decline. */
    tl_status (*prepare)(tl_gpu_unit *unit);
    /* The views are in device memory, with any strides and the same number of slices. Samples
     * are aligned to their own size, and no more than that is promised. */
    tl_status (*run)(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to);
    bool takes_yuv;     /* `from` may be a frame's view, which its kernels read by kernels/yuv.h */
    bool takes_patches; /* `to` may be stored so: its kernels write that only by kernels/pixels.h */
} tl_gpu_family;

typedef struct tl_gpu_offer {
    tl_stage_kind kind;
    const tl_gpu_family *family;
} tl_gpu_offer;

/* In the order of asking, so the last for a kind takes whatever is left. NULL past the end. */
const tl_gpu_offer *tl_gpu_offer_at(size_t index);

/* ---- In `prepare` --------------------------------------------------------------------------- */

enum { TL_GPU_BEFORE = 1, TL_GPU_AFTER = 2 };

/* Takes the first `count` of unit->own, and the point stages on the sides named in `fused`. The
 * others get kernels of their own, with packed and aligned images in between. */
void tl_gpu_claim(tl_gpu_unit *unit, size_t count, unsigned fused);
/* Takes back the claim, with all tables and kernels. */
void tl_gpu_decline(tl_gpu_unit *unit);

/* Adds a zeroed table, which kernels find at call->tables + *offset, aligned to 128 bytes. Fill
 * it before `prepare` returns. NULL if memory ran out. */
void *tl_gpu_table(tl_gpu_unit *unit, size_t count, size_t size, int64_t *offset);

/* A table that many passes may have in common. It is written only when a launch finds that the
 * device lacks it, perhaps on another thread. */
typedef struct tl_gpu_shared_table {
    uint64_t key[3]; /* equal only for equal content; the last is not 0 */
    size_t bytes;
    void (*write)(const void *source, void *zeros);
    const void *source; /* which lasts as long as the unit */
    /* Places in the parameters of each of the unit's launches, of offsets into this table: so many
     * int64_t in a row. They become offsets from call->tables. */
    size_t offsets_at, offset_count;
} tl_gpu_shared_table;

enum { TL_GPU_MAX_SHARED_TABLES = 2 };

void tl_gpu_share_table(tl_gpu_unit *unit, const tl_gpu_shared_table *table);

/* All of this keys a program, so none of it may follow from a size or a weight but by a few
 * classes. A program is one kernel; only those that are launched are compiled. */
typedef struct tl_gpu_kernel_spec {
    const char *file;    /* in a folder of stages/: "warp.cl" */
    const char *name;    /* as in TL_KERNEL */
    const char *defines; /* "TAPS=8 ALIGNED=1", with no space in a value; or NULL */
    int threads;         /* in a group, along one axis: at most max_threads */
    int resident_groups; /* NVIDIA: limits registers so that a compute unit holds so many; or 0 */
    unsigned fused;      /* which of the unit's point stages tl_before and tl_after apply */
    /* It calls tl_await_earlier_kernels, so a device that can may start it while the kernel before
     * it still runs. */
    bool starts_early;
    /* CUDA: it takes all the L1 cache that can be shared memory. Two kernels that divide it
     * differently cannot overlap on a compute unit. */
    bool prefers_shared;
    /* It calls tl_share_lookup before tl_before, and leaves the first tl_gpu_lookup_bytes of shared
     * memory to that. Scattered reads cost less there. */
    bool shares_lookup;
    bool needs_no_check; /* it computes nothing, or has a known-answer check of its own */
    bool takes_map;      /* CUDA on sm_90 and later: a launch may have a `box` */
    /* The pixels in memory, where they are not unit->from's and unit->to's: a temporary's. */
    tl_pixel from, to;
} tl_gpu_kernel_spec;

typedef struct tl_gpu_kernel tl_gpu_kernel;

/* After the claim: the size of the first table that the point stages of the load look up, or 0. */
size_t tl_gpu_lookup_bytes(const tl_gpu_unit *unit);

/* After the claim. The text is copied. */
tl_status tl_gpu_declare(tl_gpu_unit *unit, const tl_gpu_kernel_spec *spec,
                         tl_gpu_kernel **declared);

/* ---- In `run` ------------------------------------------------------------------------------- */

enum { TL_GPU_MAX_PARAMETER_BYTES = 256, TL_GPU_MAX_BOX_BYTES = 2048 };

/* What a kernel copies from `from` at once, through the tensor map call->map: every `row_step`th of
 * so many `rows`, and of each so many `bytes`, a multiple of 16 up to TL_GPU_MAX_BOX_BYTES. */
typedef struct tl_gpu_box {
    int32_t bytes, rows, row_step;
} tl_gpu_box;

/* Whether a launch from this view may have a box. */
bool tl_gpu_can_map(const tl_gpu_session *session, const tl_view *from);

typedef struct tl_gpu_launch {
    tl_gpu_kernel *kernel;
    const tl_view *from, *to, *extra; /* any but one may be NULL; all have as many slices */
    int64_t groups_x, groups_y;       /* for each slice; each from 1 to 2^31 - 1 */
    size_t shared_bytes;
    /* The kernel's own struct, copied. Declare it once, in a parameters.h, from
     * int32_t, uint32_t, int64_t, float and double alone, in a multiple of 8 bytes with no gaps. */
    const void *parameters;
    size_t parameter_bytes;
    tl_gpu_box box; /* with no bytes if there is none */
} tl_gpu_launch;

/* A job's launches run in order. Temporaries come from tl_gpu_scratch: their rows are packed and
 * aligned to 128 bytes, and a plain array is an image of one row. tl_gpu_copy turns a view that a
 * family has no kernel for into such an image, or back. */
tl_status tl_gpu_enqueue(tl_gpu_session *session, const tl_gpu_launch *launch);
/* Sets every sample of a device view to 0. */
tl_status tl_gpu_clear(tl_gpu_session *session, const tl_view *view);

/* How many jobs are being run together, this one included: they fill the device together. */
size_t tl_gpu_batch_size(const tl_gpu_session *session);

/* The largest power of two, up to 128, that divides the address of every row; and, unless its
 * rows are packed or it is planar with packed planes, of every sample. Planes count as rows. */
int tl_gpu_alignment(const tl_view *view);

#endif
