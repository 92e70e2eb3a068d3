/* The side of an OpenCL program that has its own context and queue, and gives them to Trilobe. */
#ifndef TESTS_OPENCL_HOST_H
#define TESTS_OPENCL_HOST_H

#include "gpu/opencl/api.h"
#include "support/trial.h"

#define CL_IMAGE_COPY                                                                              \
    (void *, void *, uint32_t, const size_t *, const size_t *, size_t, size_t, void *, TL_CL_EVENTS)
/* What only tests call. */
#define MORE_CL_FUNCTIONS(X)                                                                       \
    X(int, EnqueueReadImage, "clEnqueueReadImage", CL_IMAGE_COPY)                                  \
    X(int, EnqueueWriteImage, "clEnqueueWriteImage", CL_IMAGE_COPY)                                \
    X(void *, CreateSubBuffer, "clCreateSubBuffer", (void *, uint64_t, uint32_t, void *, int *))   \
    X(void *, CreateUserEvent, "clCreateUserEvent", (void *, int *))                               \
    X(int, SetUserEventStatus, "clSetUserEventStatus", (void *, int))

typedef struct opencl_host {
    void *device, *context, *queue;
    tl_context *trilobe; /* on that queue */
    MORE_CL_FUNCTIONS(TL_FUNCTION_MEMBER)
} opencl_host;

opencl_host opencl_host_open(const char *device);
void opencl_host_close(opencl_host *host);
void *opencl_host_queue(const opencl_host *host, uint64_t properties);
/* `content` may be NULL. */
void *opencl_host_buffer(const opencl_host *host, uint64_t flags, size_t bytes, void *content);
/* Between all of an image object and tight pixels, by OpenCL's own calls. */
void opencl_host_copy(const opencl_host *host, void *object, const tl_image_desc *desc,
                      void *pixels, bool is_write);

#endif
