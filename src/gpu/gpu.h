/* The GPU back end, over OpenCL or CUDA. Threads may share one. No driver is loaded before
 * tl_gpu_open or tl_gpu_list is called. */
#ifndef TL_GPU_GPU_H
#define TL_GPU_GPU_H

#include "base/pool.h"
#include "plan/plan.h"

typedef enum tl_gpu_api { TL_GPU_CUDA, TL_GPU_OPENCL, TL_GPU_APIS } tl_gpu_api;

typedef struct tl_gpu tl_gpu;

/* Calls `visit` for each device, or once with the `problem` if there is none. The strings last
 * for that call. */
tl_status tl_gpu_list(tl_gpu_api api, tl_status (*visit)(void *user, const tl_device_info *device),
                      void *user);

typedef struct tl_gpu_request {
    tl_gpu_api api;
    int index;    /* -1: the first GPU, else the first device */
    void *handle; /* in place of `index`: the caller's cl_command_queue or CUcontext */
} tl_gpu_request;

tl_status tl_gpu_open(const tl_gpu_request *request, tl_gpu **gpu);
tl_gpu *tl_gpu_retain(tl_gpu *gpu);
void tl_gpu_release(tl_gpu *gpu);
tl_gpu_api tl_gpu_api_of(const tl_gpu *gpu);
const tl_device_info *tl_gpu_info(const tl_gpu *gpu);
/* Whether one of its programs did not build, or gave wrong pixels in its check. */
bool tl_gpu_is_distrusted(const tl_gpu *gpu);
/* Makes it so, and tells whether it was already. */
bool tl_gpu_distrust(tl_gpu *gpu);
/* What such a check found. It is cached with the program. */
typedef enum tl_verdict { TL_UNCHECKED, TL_RIGHT, TL_WRONG } tl_verdict;

/* Pinned or device memory that lasts. Freeing is safe while queued work still uses it. */
tl_status tl_gpu_allocate(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base);
void tl_gpu_deallocate(tl_gpu *gpu, tl_memory memory, void *base);

/* Pinned memory for a while, of at least *bytes, which becomes its size. Give it back when no
 * enqueued work uses it. */
tl_status tl_gpu_take_pinned(tl_gpu *gpu, size_t *bytes, void **base);
void tl_gpu_give_pinned(tl_gpu *gpu, size_t bytes, void *base);

/* One thread's work on one queue, in order. */
typedef struct tl_gpu_session tl_gpu_session;

/* Takes the queue from the monitor's options (TL_RUN_ON_QUEUE), else the one that the GPU was
 * opened on, else one of its own. `monitor` may be NULL. `pool` is for host copies. */
tl_status tl_gpu_begin(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor, tl_gpu_session **begun);
/* The same for a session that will wait. Where it can, it takes a queue of its own even beside the
 * caller's; call tl_gpu_follow_caller before it touches the caller's memory. */
tl_status tl_gpu_begin_beside(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor,
                              tl_gpu_session **begun);
tl_status tl_gpu_follow_caller(tl_gpu_session *session);
/* A session that has nothing to do with the caller's queue or memory. */
tl_status tl_gpu_begin_aside(tl_gpu *gpu, tl_pool *pool, tl_gpu_session **begun);
/* Leaves its work running. If that succeeds, any thread may end the session, and do nothing else.
 */
tl_status tl_gpu_pause(tl_gpu_session *session);
/* Whether ending it would not wait. */
bool tl_gpu_is_done(const tl_gpu_session *paused);
/* Always ends the session, and gives `status` back if that is a failure. It waits for the work,
 * unless the queue is the caller's, no host memory was involved and no timings are wanted. */
tl_status tl_gpu_end(tl_gpu_session *session, tl_status status);

/* CUDA's per-thread stream is another on each thread. */
static inline bool tl_gpu_is_thread_queue(const void *queue) {
    return (uintptr_t)queue == 2;
}

/* Lets the session keep some scratch memory for later runs. */
void tl_gpu_keep_scratch(tl_gpu_session *session);
/* Lets the CPU do the work of a program that does not build or is wrong, which is else an error. */
void tl_gpu_allow_cpu(tl_gpu_session *session);

/* Waits for all that is enqueued. */
tl_status tl_gpu_wait(tl_gpu_session *session);
/* After a failure, whose message it keeps: waits until no enqueued work uses host memory. */
void tl_gpu_abandon(tl_gpu_session *session);

/* A device image with aligned rows, until the session ends. */
tl_status tl_gpu_scratch(tl_gpu_session *session, tl_frame frame, int64_t slices, tl_view *view);
/* The same for the size and pixel of `like`, planar if that is; `is_tight` leaves rows unpadded. */
tl_status tl_gpu_scratch_like(tl_gpu_session *session, const tl_view *like, bool is_tight,
                              tl_view *view);
/* The bytes that such an image takes; saturates. */
size_t tl_gpu_image_bytes(tl_frame frame, int64_t slices);
/* Gives back, in the queue's order, the scratch images that were made since the mark. */
size_t tl_gpu_scratch_mark(const tl_gpu_session *session);
void tl_gpu_release_scratch(tl_gpu_session *session, size_t mark);
/* The same for the buffers that the user's kernels have made. */
void tl_gpu_release_named_buffers(tl_gpu_session *session);
/* What the device can still give. Asking may take tens of microseconds. */
uint64_t tl_gpu_free_memory(tl_gpu_session *session);

/* Whether each row of each channel is one run of samples. Two such views copy fastest. */
bool tl_gpu_is_planar(const tl_view *view);
/* Between views of one size and pixel, in any memory and with any strides. Host memory is in use
 * until the next wait. */
tl_status tl_gpu_copy(tl_gpu_session *session, const tl_view *from, const tl_view *to);
/* Whether a job can take this view of a frame. If not, the second copies what it needs of the
 * planes to scratch memory, and makes it a view of `staged`. */
bool tl_gpu_can_read_yuv(const tl_view *view);
tl_status tl_gpu_stage_yuv(tl_gpu_session *session, tl_view *view, struct tl_yuv *staged);
/* Whether it can run a job that tl_pass_needs_groups without them. */
bool tl_gpu_takes_bands(const tl_gpu *gpu, const tl_pass_job *job);
/* Jobs on TL_MEMORY_DEVICE views. In a batch, those that can share a launch do; that takes
 * other programs than a lone job's, however few the jobs are. */
tl_status tl_gpu_run(tl_gpu_session *session, const tl_pass_job *jobs, size_t count, bool is_batch);

/* Calls `act`, whose runs and scratch images are only pretence, and then builds all the programs
 * that those runs would launch, side by side. What fails is left for a real run to report. */
void tl_gpu_rehearse(tl_gpu_session *session, tl_monitor *monitor, void (*act)(void *user),
                     void *user);

/* The launches of one image of a batch. Free it with tl_free; its passes must outlive its play. */
typedef struct tl_gpu_recording tl_gpu_recording;
/* Calls `act`, which may only run jobs and copy between device views. NULL if it cannot be had. */
tl_gpu_recording *tl_gpu_record(tl_gpu *gpu, size_t batch_size,
                                tl_status (*act)(tl_gpu_session *session, void *user), void *user);
size_t tl_gpu_recorded_bytes(const tl_gpu_recording *recording); /* of scratch memory */
tl_status tl_gpu_play(tl_gpu_session *session, const tl_gpu_recording *const *recordings,
                      size_t count);

/* ---- Benchmarks --------------------------------------------------------------------------- */

typedef struct tl_gpu_trial {
    tl_status (*enqueue)(void *user);
    void *user;
    bool needs_host; /* so it cannot be replayed as a graph, which leaves out the host's time */
} tl_gpu_trial;

/* Runs a trial's work `rounds` times, and gives the device's time for each. */
tl_status tl_gpu_time(tl_gpu_session *session, const tl_gpu_trial *trial, size_t rounds,
                      double *seconds);
/* A kernel that reads all of one tight scratch image, writes all of another and computes nothing.
 */
tl_status tl_gpu_touch(tl_gpu_session *session, const tl_view *from, const tl_view *to);

/* ---- Plans ---------------------------------------------------------------------------------- */

/* Device memory that one slice of the pass takes, beside its input and output: in all, and in its
 * largest piece. It compiles nothing, but does all else that makes the pass ready to run. */
void tl_gpu_scratch_bytes(tl_gpu *gpu, const tl_pass *pass, size_t *total, size_t *largest);
/* Whether its first kernel converts a frame as it reads; if not, that takes a scratch image. */
bool tl_gpu_fuses_yuv(tl_gpu *gpu, const tl_pass *pass);
/* The same for writing patches. */
bool tl_gpu_fuses_patches(tl_gpu *gpu, const tl_pass *pass);
/* Appends whole lines for --explain: one a kernel, with the stages fused into it, and then the
 * scratch memory. It compiles nothing. */
tl_status tl_gpu_explain(tl_gpu *gpu, const tl_pass *pass, tl_text *text);

#endif
