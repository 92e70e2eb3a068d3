/* The part of OpenCL 1.2 that Trilobe uses, so that building needs no headers. Constants have
 * their standard names after TL_, and handles are plain pointers. */
#ifndef TL_GPU_OPENCL_API_H
#define TL_GPU_OPENCL_API_H

#include "base/error.h"
#include "base/library.h"

enum {
    TL_CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    TL_CL_OUT_OF_HOST_MEMORY = -6,
    TL_CL_BUILD_PROGRAM_FAILURE = -11,
    TL_CL_INVALID_VALUE = -30,
    TL_CL_INVALID_KERNEL_NAME = -46,
    TL_CL_INVALID_BUFFER_SIZE = -61,

    TL_CL_PLATFORM_NAME = 0x0902,
    TL_CL_PLATFORM_VENDOR = 0x0903,
    TL_CL_DEVICE_TYPE_CPU = 2,
    TL_CL_DEVICE_TYPE_GPU = 4,
    TL_CL_DEVICE_TYPE_ACCELERATOR = 8,
    TL_CL_DEVICE_TYPE = 0x1000,
    TL_CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    TL_CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    TL_CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    TL_CL_DEVICE_IMAGE2D_MAX_WIDTH = 0x1011,
    TL_CL_DEVICE_IMAGE2D_MAX_HEIGHT = 0x1012,
    TL_CL_DEVICE_IMAGE3D_MAX_WIDTH = 0x1013,
    TL_CL_DEVICE_IMAGE3D_MAX_HEIGHT = 0x1014,
    TL_CL_DEVICE_IMAGE3D_MAX_DEPTH = 0x1015,
    TL_CL_DEVICE_IMAGE_SUPPORT = 0x1016,
    TL_CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    TL_CL_DEVICE_GLOBAL_MEM_CACHE_SIZE = 0x101E,
    TL_CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    TL_CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    TL_CL_DEVICE_ENDIAN_LITTLE = 0x1026,
    TL_CL_DEVICE_AVAILABLE = 0x1027,
    TL_CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    TL_CL_DEVICE_NAME = 0x102B,
    TL_CL_DRIVER_VERSION = 0x102D,
    TL_CL_DEVICE_VERSION = 0x102F,
    TL_CL_DEVICE_EXTENSIONS = 0x1030,
    TL_CL_DEVICE_PLATFORM = 0x1031,
    TL_CL_DEVICE_IMAGE_MAX_BUFFER_SIZE = 0x1040,
    TL_CL_DEVICE_IMAGE_MAX_ARRAY_SIZE = 0x1041,
    TL_CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
    TL_CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001,
    TL_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 128,
    TL_CL_CONTEXT_PLATFORM = 0x1084,

    TL_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1,
    TL_CL_QUEUE_PROFILING_ENABLE = 2,
    TL_CL_QUEUE_CONTEXT = 0x1090,
    TL_CL_QUEUE_DEVICE = 0x1091,
    TL_CL_QUEUE_PROPERTIES = 0x1093,
    TL_CL_EVENT_STATUS = 0x11D3,
    TL_CL_PROFILING_COMMAND_END = 0x1283,

    TL_CL_MEM_READ_WRITE = 1,
    TL_CL_MEM_WRITE_ONLY = 2,
    TL_CL_MEM_READ_ONLY = 4,
    TL_CL_MEM_ALLOC_HOST_PTR = 16,
    TL_CL_MEM_COPY_HOST_PTR = 32,
    TL_CL_MAP_READ = 1,
    TL_CL_MAP_WRITE = 2,
    TL_CL_MEM_OBJECT_BUFFER = 0x10F0,
    TL_CL_MEM_OBJECT_IMAGE2D = 0x10F1,
    TL_CL_MEM_OBJECT_IMAGE3D = 0x10F2,
    TL_CL_MEM_OBJECT_IMAGE2D_ARRAY = 0x10F3,
    TL_CL_MEM_OBJECT_IMAGE1D = 0x10F4,
    TL_CL_MEM_OBJECT_IMAGE1D_ARRAY = 0x10F5,
    TL_CL_MEM_OBJECT_IMAGE1D_BUFFER = 0x10F6,
    TL_CL_MEM_TYPE = 0x1100,
    TL_CL_MEM_FLAGS = 0x1101,
    TL_CL_MEM_SIZE = 0x1102,
    TL_CL_MEM_HOST_PTR = 0x1103,
    TL_CL_MEM_CONTEXT = 0x1106,
    TL_CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107,
    TL_CL_MEM_OFFSET = 0x1108,
    TL_CL_IMAGE_FORMAT = 0x1110,
    TL_CL_IMAGE_ELEMENT_SIZE = 0x1111,
    TL_CL_IMAGE_WIDTH = 0x1114,
    TL_CL_IMAGE_HEIGHT = 0x1115,
    TL_CL_IMAGE_DEPTH = 0x1116,
    TL_CL_IMAGE_ARRAY_SIZE = 0x1117,
    TL_CL_IMAGE_BUFFER = 0x1118,

    TL_CL_PROGRAM_NUM_DEVICES = 0x1162,
    TL_CL_PROGRAM_BINARY_SIZES = 0x1165,
    TL_CL_PROGRAM_BINARIES = 0x1166,
    TL_CL_PROGRAM_KERNEL_NAMES = 0x1168,
    TL_CL_PROGRAM_BUILD_LOG = 0x1183,
    TL_CL_KERNEL_NUM_ARGS = 0x1191,
    TL_CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196,
    TL_CL_KERNEL_ARG_ACCESS_QUALIFIER = 0x1197,
    TL_CL_KERNEL_ARG_TYPE_NAME = 0x1198,
    TL_CL_KERNEL_ARG_TYPE_QUALIFIER = 0x1199,
    TL_CL_KERNEL_ARG_TYPE_CONST = 1,
    TL_CL_KERNEL_ARG_NAME = 0x119A,
    TL_CL_KERNEL_ARG_ADDRESS_GLOBAL = 0x119B,
    TL_CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119C,
    TL_CL_KERNEL_ARG_ADDRESS_CONSTANT = 0x119D,
    TL_CL_KERNEL_ARG_ACCESS_READ_ONLY = 0x11A0,
    TL_CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11B1,
    TL_CL_ADDRESS_CLAMP_TO_EDGE = 0x1131,
    TL_CL_FILTER_NEAREST = 0x1140
};

typedef struct tl_cl_image_format {
    uint32_t order, type;
} tl_cl_image_format;

typedef struct tl_cl_image_desc {
    uint32_t type;
    size_t width, height, depth, array_size, row_pitch, slice_pitch;
    uint32_t mip_levels, samples;
    void *buffer;
} tl_cl_image_desc;

/* Parameters that many functions end with: a query's, and a command's events. */
typedef void (*tl_cl_callback)(void);

#define TL_CL_QUERY uint32_t, size_t, void *, size_t *
#define TL_CL_EVENTS uint32_t, void *const *, void **
#define TL_CL_RECT                                                                                 \
    (void *, void *, uint32_t, const size_t *, const size_t *, const size_t *, size_t, size_t,     \
     size_t, size_t, void *, TL_CL_EVENTS)

#define TL_CL_FUNCTIONS(X)                                                                         \
    X(int, GetPlatformIDs, "clGetPlatformIDs", (uint32_t, void **, uint32_t *))                    \
    X(int, GetPlatformInfo, "clGetPlatformInfo", (void *, TL_CL_QUERY))                            \
    X(int, GetDeviceIDs, "clGetDeviceIDs", (void *, uint64_t, uint32_t, void **, uint32_t *))      \
    X(int, GetDeviceInfo, "clGetDeviceInfo", (void *, TL_CL_QUERY))                                \
    X(void *, CreateContext, "clCreateContext",                                                    \
      (const intptr_t *, uint32_t, void *const *, tl_cl_callback, void *, int *))                  \
    X(int, RetainContext, "clRetainContext", (void *))                                             \
    X(int, ReleaseContext, "clReleaseContext", (void *))                                           \
    X(void *, CreateCommandQueue, "clCreateCommandQueue", (void *, void *, uint64_t, int *))       \
    X(int, RetainCommandQueue, "clRetainCommandQueue", (void *))                                   \
    X(int, ReleaseCommandQueue, "clReleaseCommandQueue", (void *))                                 \
    X(int, GetCommandQueueInfo, "clGetCommandQueueInfo", (void *, TL_CL_QUERY))                    \
    X(int, Flush, "clFlush", (void *))                                                             \
    X(int, Finish, "clFinish", (void *))                                                           \
    X(void *, CreateBuffer, "clCreateBuffer", (void *, uint64_t, size_t, void *, int *))           \
    X(void *, CreateImage, "clCreateImage",                                                        \
      (void *, uint64_t, const tl_cl_image_format *, const tl_cl_image_desc *, void *, int *))     \
    X(int, RetainMemObject, "clRetainMemObject", (void *))                                         \
    X(int, ReleaseMemObject, "clReleaseMemObject", (void *))                                       \
    X(int, GetMemObjectInfo, "clGetMemObjectInfo", (void *, TL_CL_QUERY))                          \
    X(int, GetImageInfo, "clGetImageInfo", (void *, TL_CL_QUERY))                                  \
    X(int, GetSupportedImageFormats, "clGetSupportedImageFormats",                                 \
      (void *, uint64_t, uint32_t, uint32_t, tl_cl_image_format *, uint32_t *))                    \
    X(void *, CreateSampler, "clCreateSampler", (void *, uint32_t, uint32_t, uint32_t, int *))     \
    X(int, ReleaseSampler, "clReleaseSampler", (void *))                                           \
    X(void *, CreateProgramWithSource, "clCreateProgramWithSource",                                \
      (void *, uint32_t, const char **, const size_t *, int *))                                    \
    X(void *, CreateProgramWithBinary, "clCreateProgramWithBinary",                                \
      (void *, uint32_t, void *const *, const size_t *, const uint8_t **, int *, int *))           \
    X(int, BuildProgram, "clBuildProgram",                                                         \
      (void *, uint32_t, void *const *, const char *, tl_cl_callback, void *))                     \
    X(int, GetProgramInfo, "clGetProgramInfo", (void *, TL_CL_QUERY))                              \
    X(int, GetProgramBuildInfo, "clGetProgramBuildInfo", (void *, void *, TL_CL_QUERY))            \
    X(int, ReleaseProgram, "clReleaseProgram", (void *))                                           \
    X(void *, CreateKernel, "clCreateKernel", (void *, const char *, int *))                       \
    X(int, GetKernelInfo, "clGetKernelInfo", (void *, TL_CL_QUERY))                                \
    X(int, GetKernelArgInfo, "clGetKernelArgInfo", (void *, uint32_t, TL_CL_QUERY))                \
    X(int, GetKernelWorkGroupInfo, "clGetKernelWorkGroupInfo", (void *, void *, TL_CL_QUERY))      \
    X(int, SetKernelArg, "clSetKernelArg", (void *, uint32_t, size_t, const void *))               \
    X(int, ReleaseKernel, "clReleaseKernel", (void *))                                             \
    X(int, WaitForEvents, "clWaitForEvents", (uint32_t, void *const *))                            \
    X(int, GetEventInfo, "clGetEventInfo", (void *, TL_CL_QUERY))                                  \
    X(int, GetEventProfilingInfo, "clGetEventProfilingInfo", (void *, TL_CL_QUERY))                \
    X(int, ReleaseEvent, "clReleaseEvent", (void *))                                               \
    X(int, EnqueueReadBuffer, "clEnqueueReadBuffer",                                               \
      (void *, void *, uint32_t, size_t, size_t, void *, TL_CL_EVENTS))                            \
    X(int, EnqueueWriteBuffer, "clEnqueueWriteBuffer",                                             \
      (void *, void *, uint32_t, size_t, size_t, void *, TL_CL_EVENTS))                            \
    X(int, EnqueueReadBufferRect, "clEnqueueReadBufferRect", TL_CL_RECT)                           \
    X(int, EnqueueWriteBufferRect, "clEnqueueWriteBufferRect", TL_CL_RECT)                         \
    X(int, EnqueueFillBuffer, "clEnqueueFillBuffer",                                               \
      (void *, void *, const void *, size_t, size_t, size_t, TL_CL_EVENTS))                        \
    X(int, EnqueueCopyBuffer, "clEnqueueCopyBuffer",                                               \
      (void *, void *, void *, size_t, size_t, size_t, TL_CL_EVENTS))                              \
    X(int, EnqueueCopyImage, "clEnqueueCopyImage",                                                 \
      (void *, void *, void *, const size_t *, const size_t *, const size_t *, uint32_t,           \
       void *const *, void **))                                                                    \
    X(int, EnqueueCopyImageToBuffer, "clEnqueueCopyImageToBuffer",                                 \
      (void *, void *, void *, const size_t *, const size_t *, size_t, TL_CL_EVENTS))              \
    X(int, EnqueueCopyBufferToImage, "clEnqueueCopyBufferToImage",                                 \
      (void *, void *, void *, size_t, const size_t *, const size_t *, TL_CL_EVENTS))              \
    X(void *, EnqueueMapBuffer, "clEnqueueMapBuffer",                                              \
      (void *, void *, uint32_t, uint64_t, size_t, size_t, TL_CL_EVENTS, int *))                   \
    X(int, EnqueueUnmapMemObject, "clEnqueueUnmapMemObject",                                       \
      (void *, void *, void *, TL_CL_EVENTS))                                                      \
    X(int, EnqueueMarkerWithWaitList, "clEnqueueMarkerWithWaitList", (void *, TL_CL_EVENTS))       \
    X(int, EnqueueNDRangeKernel, "clEnqueueNDRangeKernel",                                         \
      (void *, void *, uint32_t, const size_t *, const size_t *, const size_t *, TL_CL_EVENTS))

typedef struct tl_cl_api {
    TL_CL_FUNCTIONS(TL_FUNCTION_MEMBER)
} tl_cl_api;

extern tl_cl_api tl_cl;

/* Loads the OpenCL loader, once. */
tl_status tl_cl_start(void);
/* Always fails, with the remedy that suits the loader. */
tl_status tl_cl_explain_no_driver(void);
/* The status for a call's result, with a message that names the call. */
tl_status tl_cl_check(int result, const char *call);
#define TL_CL(call, ...) tl_cl_check(tl_cl.call(__VA_ARGS__), "cl" #call)
/* Reads a property of fixed size. */
#define TL_CL_GET(call, object, name, value) TL_CL(call, object, name, sizeof *(value), value, NULL)

#endif
