/* The part of CUDA's driver API that Trilobe uses, so that building needs no toolkit. Handles and
 * device addresses are all pointer-sized. */
#ifndef TL_GPU_CUDA_API_H
#define TL_GPU_CUDA_API_H

#include "base/error.h"
#include "base/library.h"

enum {
    TL_CU_OUT_OF_MEMORY = 2,
    TL_CU_NOT_INITIALIZED = 3,
    TL_CU_NO_DEVICE = 100,

    TL_CU_MAX_THREADS = 1, /* attributes of a device */
    TL_CU_MULTIPROCESSORS = 16,
    TL_CU_L2_BYTES = 38,
    TL_CU_CAPABILITY_MAJOR = 75,
    TL_CU_CAPABILITY_MINOR = 76,
    TL_CU_UNIT_SHARED_BYTES = 81,
    TL_CU_MAX_SHARED_BYTES = 97,

    TL_CU_FUNCTION_MAX_THREADS = 0,
    TL_CU_FUNCTION_STATIC_SHARED_BYTES = 1,
    TL_CU_FUNCTION_MAX_SHARED_BYTES = 8,
    TL_CU_FUNCTION_SHARED_PERCENT = 9,
    TL_CU_POINTER_MEMORY_TYPE = 2,
    TL_CU_POINTER_DEVICE = 9,
    TL_CU_POOL_WAITS_TO_REUSE = 3,
    TL_CU_POOL_KEPT_BYTES = 4,
    TL_CU_POOL_RESERVED_BYTES = 5,
    TL_CU_POOL_USED_BYTES = 7,

    TL_CU_MEMORY_HOST = 1,
    TL_CU_MEMORY_DEVICE = 2,
    TL_CU_HOST_PORTABLE = 1,
    TL_CU_STREAM_NON_BLOCKING = 1,
    TL_CU_EVENT_UNTIMED = 2,
    TL_CU_CAPTURE_RELAXED = 2,
    TL_CU_ALLOCATION_PINNED = 1,
    TL_CU_LOCATION_DEVICE = 1,

    TL_CU_MAP_OF_UINT64 = 4,
    TL_CU_MAP_WHOLE_LINES = 2, /* L2 promotion to 128 bytes */

    TL_CU_LAUNCH_STARTS_EARLY = 6, /* programmatic stream serialization */
    TL_CU_FIRST_EARLY_CAPABILITY = 90,
    TL_CU_FIRST_EARLY_DRIVER = 12030 /* that can capture it in a graph */
};

typedef struct tl_cu_launch_attribute { /* CUlaunchAttribute */
    int id;
    union {
        int flag;
        uint64_t room[8];
    } value;
} tl_cu_launch_attribute;

typedef struct tl_cu_launch_config { /* CUlaunchConfig */
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const tl_cu_launch_attribute *attributes;
    unsigned attribute_count;
} tl_cu_launch_config;

typedef struct tl_cu_copy_side {
    size_t x_bytes, y;
    int memory_type;
    void *host, *device, *array;
    size_t pitch;
} tl_cu_copy_side;

typedef struct tl_cu_copy { /* CUDA_MEMCPY2D */
    tl_cu_copy_side from, to;
    size_t width_bytes, height;
} tl_cu_copy;

typedef struct tl_cu_pool_properties { /* CUmemPoolProps */
    int allocation_type, handle_types, location_type, device;
    void *security;
    unsigned char reserved[64];
} tl_cu_pool_properties;

#define TL_CU_FUNCTIONS(X)                                                                         \
    X(int, Init, "cuInit", (unsigned))                                                             \
    X(int, DriverGetVersion, "cuDriverGetVersion", (int *))                                        \
    X(int, GetErrorString, "cuGetErrorString", (int, const char **))                               \
    X(int, DeviceGetCount, "cuDeviceGetCount", (int *))                                            \
    X(int, DeviceGet, "cuDeviceGet", (int *, int))                                                 \
    X(int, DeviceGetName, "cuDeviceGetName", (char *, int, int))                                   \
    X(int, DeviceGetAttribute, "cuDeviceGetAttribute", (int *, int, int))                          \
    X(int, DeviceTotalMem, "cuDeviceTotalMem_v2", (size_t *, int))                                 \
    X(int, DevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain", (void **, int))                     \
    X(int, DevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease_v2", (int))                         \
    X(int, CtxPushCurrent, "cuCtxPushCurrent_v2", (void *))                                        \
    X(int, CtxPopCurrent, "cuCtxPopCurrent_v2", (void **))                                         \
    X(int, CtxGetDevice, "cuCtxGetDevice", (int *))                                                \
    X(int, CtxGetStreamPriorityRange, "cuCtxGetStreamPriorityRange", (int *, int *))               \
    X(int, MemGetInfo, "cuMemGetInfo_v2", (size_t *, size_t *))                                    \
    X(int, MemAlloc, "cuMemAlloc_v2", (void **, size_t))                                           \
    X(int, MemFree, "cuMemFree_v2", (void *))                                                      \
    X(int, MemHostAlloc, "cuMemHostAlloc", (void **, size_t, unsigned))                            \
    X(int, MemFreeHost, "cuMemFreeHost", (void *))                                                 \
    X(int, MemPoolCreate, "cuMemPoolCreate", (void **, const tl_cu_pool_properties *))             \
    X(int, MemPoolDestroy, "cuMemPoolDestroy", (void *))                                           \
    X(int, MemPoolSetAttribute, "cuMemPoolSetAttribute", (void *, int, void *))                    \
    X(int, MemPoolGetAttribute, "cuMemPoolGetAttribute", (void *, int, void *))                    \
    X(int, MemPoolTrimTo, "cuMemPoolTrimTo", (void *, size_t))                                     \
    X(int, MemAllocFromPoolAsync, "cuMemAllocFromPoolAsync", (void **, size_t, void *, void *))    \
    X(int, MemFreeAsync, "cuMemFreeAsync", (void *, void *))                                       \
    X(int, MemsetD8Async, "cuMemsetD8Async", (void *, unsigned char, size_t, void *))              \
    X(int, MemcpyHtoDAsync, "cuMemcpyHtoDAsync_v2", (void *, const void *, size_t, void *))        \
    X(int, MemcpyDtoHAsync, "cuMemcpyDtoHAsync_v2", (void *, void *, size_t, void *))              \
    X(int, Memcpy2DAsync, "cuMemcpy2DAsync_v2", (const tl_cu_copy *, void *))                      \
    X(int, PointerGetAttribute, "cuPointerGetAttribute", (void *, int, void *))                    \
    X(int, StreamCreateWithPriority, "cuStreamCreateWithPriority", (void **, unsigned, int))       \
    X(int, StreamDestroy, "cuStreamDestroy_v2", (void *))                                          \
    X(int, StreamSynchronize, "cuStreamSynchronize", (void *))                                     \
    X(int, StreamWaitEvent, "cuStreamWaitEvent", (void *, void *, unsigned))                       \
    X(int, StreamIsCapturing, "cuStreamIsCapturing", (void *, int *))                              \
    X(int, StreamBeginCapture, "cuStreamBeginCapture_v2", (void *, int))                           \
    X(int, StreamEndCapture, "cuStreamEndCapture", (void *, void **))                              \
    X(int, ThreadExchangeStreamCaptureMode, "cuThreadExchangeStreamCaptureMode", (int *))          \
    X(int, GraphInstantiate, "cuGraphInstantiateWithFlags", (void **, void *, unsigned long long)) \
    X(int, GraphLaunch, "cuGraphLaunch", (void *, void *))                                         \
    X(int, GraphDestroy, "cuGraphDestroy", (void *))                                               \
    X(int, GraphExecDestroy, "cuGraphExecDestroy", (void *))                                       \
    X(int, EventCreate, "cuEventCreate", (void **, unsigned))                                      \
    X(int, EventRecord, "cuEventRecord", (void *, void *))                                         \
    X(int, EventQuery, "cuEventQuery", (void *))                                                   \
    X(int, EventSynchronize, "cuEventSynchronize", (void *))                                       \
    X(int, EventElapsedTime, "cuEventElapsedTime", (float *, void *, void *))                      \
    X(int, EventDestroy, "cuEventDestroy_v2", (void *))                                            \
    X(int, ModuleLoadData, "cuModuleLoadData", (void **, const void *))                            \
    X(int, ModuleUnload, "cuModuleUnload", (void *))                                               \
    X(int, ModuleGetFunction, "cuModuleGetFunction", (void **, void *, const char *))              \
    X(int, FuncGetAttribute, "cuFuncGetAttribute", (int *, int, void *))                           \
    X(int, FuncSetAttribute, "cuFuncSetAttribute", (void *, int, int))                             \
    X(int, LaunchKernel, "cuLaunchKernel",                                                         \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,       \
       void **, void **))

typedef struct tl_cu_api {
    TL_CU_FUNCTIONS(TL_FUNCTION_MEMBER)
} tl_cu_api;

extern tl_cu_api tl_cu;
/* cuLaunchKernelEx, or NULL in an older driver. */
extern int (*tl_cu_launch_configured)(const tl_cu_launch_config *, void *, void **, void **);
/* cuTensorMapEncodeTiled, likewise. */
extern int (*tl_cu_encode_map)(void *, int, uint32_t, void *, const uint64_t *, const uint64_t *,
                               const uint32_t *, const uint32_t *, int, int, int, int);

/* Loads and starts the driver, once. */
tl_status tl_cu_start(void);
/* The status for a call's result, with a message that names the call. */
tl_status tl_cu_check(int result, const char *call);
#define TL_CU(call, ...) tl_cu_check(tl_cu.call(__VA_ARGS__), "cu" #call)

#endif
