/* For the headers that the host and the kernels both include. */
#ifndef TL_GPU_KERNELS_SHARED_H
#define TL_GPU_KERNELS_SHARED_H

/* Follows every struct that crosses to the device, so that a compiler which lays it out otherwise
 * fails. OpenCL C 1.2 has no static assertion. */
#define TL_ASSERT_SIZE(type, bytes) typedef char type##_size[sizeof(type) == (bytes) ? 1 : -1]

#endif
