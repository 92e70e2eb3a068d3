/* What a kernel is given. Write one as
 *
 *     TL_KERNEL(name, parameter_type) { ... call->from ... parameters->taps ... }
 *
 * and pass `call` on to its functions. Both live in registers or constant memory as long as no
 * array in them has an index that is known only at run time; put such arrays in a table. Shared
 * memory is call->shared alone. A file may hold several kernels; fence one that would not compile
 * with another's defines by #ifdef TL_KERNEL_name. */

/* One slice of a view. Strides are in bytes. Besides its samples, only bytes between the view's
 * lowest and highest may be read, and none written. */
typedef struct tl_pixels {
    TL_GLOBAL uint8_t *base;
    int64_t x_stride, y_stride, channel_stride;
    int32_t width, height;
    int32_t layout;    /* TL_LAYOUT_* */
    int32_t alignment; /* as from tl_gpu_alignment */
#if TL_PATCHES
    const tl_launch_patches *patches; /* of `to` */
#endif
} tl_pixels;

/* A pixel: each sample's bits, in the low end of a word whose other bits are 0. */
typedef struct tl_words {
    uint32_t c[4];
} tl_words;

typedef struct tl_operands {
    uint32_t word[TL_OPERAND_WORDS];
} tl_operands;

#if TL_TAKES_MAP && !TL_BATCH && __CUDACC_VER_MAJOR__ >= 12
typedef struct tl_tensor_map {
    uint8_t bytes[TL_MAP_BYTES] __attribute__((aligned(64)));
} tl_tensor_map;
#define TL_HAS_MAP 1
#define TL_MAP_PARAMETER , const __grid_constant__ tl_tensor_map map
#define TL_ENTER_MAP call.map = &map;
#else
#define TL_HAS_MAP 0
#define TL_MAP_PARAMETER
#define TL_ENTER_MAP
#endif

#if TL_YUV
#define TL_YUV_MEMBER tl_launch_yuv yuv;
#define TL_ENTER_YUV call.yuv = &record.yuv;
#else
#define TL_YUV_MEMBER
#define TL_ENTER_YUV
#endif

#if TL_PATCHES
#define TL_PATCHES_MEMBER tl_launch_patches patches;
#define TL_ENTER_PATCHES call.to.patches = &record.patches;
#else
#define TL_PATCHES_MEMBER
#define TL_ENTER_PATCHES
#endif

typedef struct tl_call {
    tl_pixels from, to, extra; /* this group's slice of each */
    TL_GLOBAL const uint8_t *tables;
    TL_LOCAL uint8_t *shared; /* aligned to 16 bytes, and under CUDA to 128 */
    int32_t thread;           /* 0 .. TL_THREADS - 1 */
    int32_t group_x, group_y, groups_x, groups_y, slice;
    tl_operands operands;
#if TL_HAS_MAP
    const tl_tensor_map *map; /* of `from`, if the launch has a box */
#endif
#if TL_YUV
    const tl_launch_yuv *yuv;
#endif
} tl_call;

#define TL_TABLE(call, type, offset) ((TL_GLOBAL const type *)((call)->tables + (offset)))

/* For a kernel that has none; the host passes NULL. */
typedef struct tl_no_parameters {
    int64_t unused;
} tl_no_parameters;

/* ---- The rest is how a kernel is entered. --------------------------------------------------- */

#if TL_CUDA
#define TL_LOCATE(buffer, address) (address)
#else
#define TL_LOCATE(buffer, address) ((buffer) + (address))
#endif

/* No struct is copied on the way in: Mesa would then keep it in memory, not in registers. */
TL_FUNCTION void tl_find_slice(const tl_launch_view *view, TL_GLOBAL uint8_t *buffer, int32_t slice,
                               tl_pixels *pixels) {
    pixels->base = TL_LOCATE(buffer, view->address) + slice * view->slice_stride;
    pixels->x_stride = view->x_stride;
    pixels->y_stride = view->y_stride;
    pixels->channel_stride = view->channel_stride;
    pixels->width = view->width;
    pixels->height = view->height;
    pixels->layout = view->layout;
    pixels->alignment = view->alignment;
}

TL_FUNCTION void tl_take_operands(const tl_operands *from, tl_operands *to) {
    UNROLL
    for (int i = 0; i < TL_OPERAND_WORDS; i++)
        to->word[i] = from->word[i];
}

/* Each part is a multiple of 8 bytes long, so that no compiler has a choice of padding. */
#define TL_RECORD(name, type)                                                                      \
    typedef struct name##_record {                                                                 \
        tl_launch_head head;                                                                       \
        type parameters;                                                                           \
        tl_operands operands;                                                                      \
        TL_YUV_MEMBER                                                                              \
        TL_PATCHES_MEMBER                                                                          \
    } name##_record;                                                                               \
    TL_ASSERT_SIZE(name##_record, sizeof(tl_launch_head) + sizeof(type) + sizeof(tl_operands) +    \
                                      TL_YUV * sizeof(tl_launch_yuv) +                             \
                                      TL_PATCHES * sizeof(tl_launch_patches));

/* Expects `record`, the buffers and `shared`. */
#define TL_ENTER(name, place_x, place_y, place_z, thread_index)                                    \
    tl_call call;                                                                                  \
    call.thread = thread_index;                                                                    \
    call.group_x = place_x;                                                                        \
    call.group_y = place_y;                                                                        \
    call.slice = place_z;                                                                          \
    call.groups_x = record.head.groups_x;                                                          \
    call.groups_y = record.head.groups_y;                                                          \
    tl_find_slice(&record.head.from, from, call.slice, &call.from);                                \
    tl_find_slice(&record.head.to, to, call.slice, &call.to);                                      \
    tl_find_slice(&record.head.extra, extra, call.slice, &call.extra);                             \
    call.tables = TL_LOCATE(tables, record.head.tables);                                           \
    call.shared = (TL_LOCAL uint8_t *)shared;                                                      \
    tl_take_operands(&record.operands, &call.operands);                                            \
    TL_ENTER_YUV                                                                                   \
    TL_ENTER_PATCHES                                                                               \
    TL_ENTER_MAP                                                                                   \
    name##_body(&call, &record.parameters);

#if !TL_CUDA

#define TL_ENTRY(name)                                                                             \
    __kernel __attribute__((reqd_work_group_size(TL_THREADS, 1, 1))) void name##_kernel(           \
        const name##_record record, __global uchar *from, __global uchar *to,                      \
        __global uchar *extra, __global const uchar *restrict tables, __local uint4 *shared) {     \
        TL_ENTER(name, get_group_id(0), record.head.first_group_y + get_group_id(1),               \
                 record.head.first_slice + get_group_id(2), get_local_id(0))                       \
    }

#else

#if TL_RESIDENT_GROUPS
#define TL_CUDA_KERNEL extern "C" __global__ void __launch_bounds__(TL_THREADS, TL_RESIDENT_GROUPS)
#else
#define TL_CUDA_KERNEL extern "C" __global__ void __launch_bounds__(TL_THREADS)
#endif

#define TL_CUDA_MEMORY                                                                             \
    extern __shared__ __align__(128) uint4 shared[];                                               \
    __builtin_assume(threadIdx.x < TL_THREADS);                                                    \
    uint8_t *const from = 0, *const to = 0, *const extra = 0;

#if !TL_BATCH

#define TL_ENTRY(name)                                                                             \
    TL_CUDA_KERNEL name##_kernel(const name##_record record TL_MAP_PARAMETER) {                    \
        TL_CUDA_MEMORY                                                                             \
        TL_ENTER(name, blockIdx.x, record.head.first_group_y + blockIdx.y,                         \
                 record.head.first_slice + blockIdx.z, threadIdx.x)                                \
    }

#else

/* The job that holds this block. Lanes compare side by side, so it costs one trip to memory.
 * `starts` is padded to whole warps with numbers that no block has. */
TL_FUNCTION int32_t tl_find_job(const uint32_t *starts, int32_t jobs) {
    int32_t begun = 0;
#pragma unroll 8
    for (int32_t i = 0; i < jobs; i += 32)
        begun += __popc(__ballot_sync(~0u, __ldg(starts + i + threadIdx.x % 32) <= blockIdx.x));
    return begun - 1;
}

#define TL_ENTRY(name)                                                                             \
    TL_CUDA_KERNEL name##_kernel(const name##_record *__restrict__ records,                        \
                                 const uint32_t *__restrict__ starts, int32_t jobs) {              \
        TL_CUDA_MEMORY                                                                             \
        const int32_t job = tl_find_job(starts, jobs);                                             \
        const name##_record record = records[job];                                                 \
        const uint32_t place = blockIdx.x - starts[job], row = place / record.head.groups_x;       \
        TL_ENTER(name, place % record.head.groups_x, row % record.head.groups_y,                   \
                 row / record.head.groups_y, threadIdx.x)                                          \
    }

#endif
#endif

/* The program ends with TL_ENTRY of the one kernel that it is for. */
#define TL_KERNEL(name, type)                                                                      \
    TL_RECORD(name, type)                                                                          \
    TL_FUNCTION void name##_body(const tl_call *call, const type *parameters)
