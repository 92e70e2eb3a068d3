/* A GPU, and the thin table in which the two APIs differ. Every call but `list`, `open` and
 * `close` comes between `enter` and `leave`, from any thread. */
#ifndef TL_GPU_DEVICE_DRIVER_H
#define TL_GPU_DEVICE_DRIVER_H

#include "gpu/family.h"

enum { TL_GPU_BUFFERS = 4, TL_GPU_MAX_GRID_SIDE = 65535 };

typedef struct tl_gpu_grid {
    size_t groups[3], threads, shared_bytes;
    void *arguments[3]; /* a launch record; or under CUDA a batch's three */
    size_t record_bytes;
    bool starts_early, takes_map;
    tl_gpu_box box;
    const tl_view *mapped;         /* NULL without a box */
    void *buffers[TL_GPU_BUFFERS]; /* the bases of from, to, extra and the tables */
} tl_gpu_grid;

typedef struct tl_gpu_description {
    tl_device_info info; /* its strings point into this struct */
    char name[32], model[256], driver[256];
    tl_gpu_facts facts;
} tl_gpu_description;

/* The first two are ordered with CUDA's default stream, as a caller who knows of no streams
 * expects. One that is independent follows only what it is told to. */
typedef enum tl_queue_kind {
    TL_QUEUE_PLAIN,
    TL_QUEUE_TIMED,
    TL_QUEUE_INDEPENDENT,
    TL_QUEUE_KINDS
} tl_queue_kind;

typedef tl_status (*tl_gpu_visitor)(void *user, const tl_device_info *device);

/* A program's kernel. */
typedef struct tl_gpu_entry {
    char name[96];
    int resident_threads; /* that a compute unit should have registers for; or 0 */
    bool prefers_shared;
} tl_gpu_entry;

typedef struct tl_gpu_driver {
    const char *name;
    /* TL_ERROR_DEVICE, before any visit, if there is no device. */
    tl_status (*list)(tl_gpu_visitor visit, void *user);
    /* The index that a request without one stands for. */
    tl_status (*default_index)(int *index);
    /* Fills in `native`, `about`, `compiler`, the flags after it and `shared_queue`. `close`
     * follows even if it fails. */
    tl_status (*open)(tl_gpu *gpu, const tl_gpu_request *request);
    void (*close)(tl_gpu *gpu);
    tl_status (*enter)(tl_gpu *gpu);
    void (*leave)(tl_gpu *gpu);

    tl_status (*allocate)(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base);
    void (*deallocate)(tl_gpu *gpu, tl_memory memory, void *base);
    /* Scratch memory, valid in the queue's order. */
    tl_status (*borrow)(tl_gpu *gpu, void *queue, size_t bytes, void **base);
    void (*give_back)(tl_gpu *gpu, void *queue, size_t bytes, void *base);
    uint64_t (*free_memory)(tl_gpu *gpu);

    tl_status (*create_queue)(tl_gpu *gpu, tl_queue_kind kind, void **queue);
    void (*destroy_queue)(tl_gpu *gpu, void *queue);
    /* Checks a caller's queue. */
    tl_status (*adopt_queue)(tl_gpu *gpu, void *queue, bool *is_capturing);
    /* Leaves the queue's work running. */
    tl_status (*submit)(tl_gpu *gpu, void *queue);
    tl_status (*finish)(tl_gpu *gpu, void *queue);
    /* One slice of packed rows that ascend; or an image object and a tight buffer. */
    tl_status (*transfer)(tl_gpu *gpu, void *queue, const tl_view *from, const tl_view *to);

    /* *event is NULL, or an earlier one of the same `timed`, which is used again. */
    tl_status (*mark)(tl_gpu *gpu, void *queue, bool timed, void **event);
    bool (*has_passed)(tl_gpu *gpu, void *event);
    tl_status (*await)(tl_gpu *gpu, void *event);
    tl_status (*follow)(tl_gpu *gpu, void *queue, void *event); /* may be NULL */
    tl_status (*seconds_between)(tl_gpu *gpu, void *start, void *stop, double *seconds);
    void (*forget)(tl_gpu *gpu, void *event);

    /* `binary` stays empty if there is nothing worth keeping. */
    tl_status (*compile)(tl_gpu *gpu, const char *source, const tl_gpu_entry *entry,
                         tl_text *binary, void **code);
    tl_status (*load)(tl_gpu *gpu, tl_bytes binary, const tl_gpu_entry *entry, void **code);
    void (*unload)(tl_gpu *gpu, void *code);
    tl_status (*launch)(tl_gpu *gpu, void *queue, void *code, const tl_gpu_grid *grid);

    /* Constant data for a graph, which stays until the GPU closes. */
    tl_status (*keep_for_graph)(tl_gpu *gpu, const void *bytes, size_t size, void **base);
    /* Work enqueued between the next two runs at each replay. All five are NULL without graphs. */
    tl_status (*begin_graph)(tl_gpu *gpu, void *queue);
    tl_status (*end_graph)(tl_gpu *gpu, void *queue, void **graph);
    tl_status (*replay_graph)(tl_gpu *gpu, void *queue, void *graph);
    void (*destroy_graph)(tl_gpu *gpu, void *graph);
} tl_gpu_driver;

extern const tl_gpu_driver tl_cuda_driver, tl_opencl_driver;

struct tl_gpu {
    const tl_gpu_driver *driver;
    void *native;
    tl_gpu_description about;
    char compiler[256]; /* its version and options, which key the disk cache */
    bool has_exact_divide, has_tensor_maps;
    bool is_tested;     /* the suite has run on this compiler and chip, so programs need no check */
    void *shared_queue; /* the caller's, if the GPU was opened on one */

    atomic_int references;
    atomic_bool is_distrusted;
    unsigned fork_generation;
    int index;      /* -1 if it is the caller's handle, and so not shared between contexts */
    int newest_ptx; /* that it may use */
    tl_gpu *next;

    tl_mutex lock;                             /* for what follows */
    _Atomic(struct tl_gpu_program *) programs; /* only added to, so reading needs no lock */
    tl_gpu_session *idle_sessions;
    struct tl_gpu_spare_block *spare_blocks;
    size_t spare_bytes;
    _Atomic(struct tl_gpu_copier *) copiers;
    _Atomic(struct tl_gpu_jpeg_kernels *) jpeg;

    tl_mutex user_lock; /* for what follows, and held while one is built */
    struct tl_user_program *user_programs;
};

/* Points a description's `info` at its strings. */
void tl_gpu_describe(tl_gpu_description *about, const char *api, int index);
/* Refuses in a forked child, and otherwise enters the driver. */
tl_status tl_gpu_enter(tl_gpu *gpu);
/* The same for clean-up, which keeps the last message. False: leave everything as it is. */
bool tl_gpu_enter_to_free(tl_gpu *gpu);

#endif
