#include "support/opencl_host.h"

#include "api/context.h"
#include "base/numbers.h"
#include "gpu/opencl/opencl.h"

opencl_host opencl_host_open(const char *device) {
    static const char *const SYMBOLS[] = {MORE_CL_FUNCTIONS(TL_FUNCTION_SYMBOL)};
    tl_context *named = open_context(device);
    opencl_host host = {.device = tl_opencl_of(named->gpu)->device};
    tl_context_free(named);
    CHECK(tl_find_functions(tl_library_open("libOpenCL.so.1"), SYMBOLS, TL_COUNT(SYMBOLS),
                            (char *)&host + offsetof(opencl_host, EnqueueReadImage)));
    CHECK((host.context = tl_cl.CreateContext(NULL, 1, &host.device, NULL, NULL, NULL)));
    host.queue = opencl_host_queue(&host, 0);
    const tl_context_options options = {sizeof options, .opencl_queue = host.queue};
    CHECK_OK(tl_context_create(&options, &host.trilobe));
    return host;
}

void opencl_host_close(opencl_host *host) {
    tl_context_free(host->trilobe);
    CHECK(tl_cl.Finish(host->queue) == 0 && tl_cl.ReleaseCommandQueue(host->queue) == 0);
    CHECK(tl_cl.ReleaseContext(host->context) == 0);
}

void *opencl_host_queue(const opencl_host *host, uint64_t properties) {
    void *queue = tl_cl.CreateCommandQueue(host->context, host->device, properties, NULL);
    CHECK(queue);
    return queue;
}

void *opencl_host_buffer(const opencl_host *host, uint64_t flags, size_t bytes, void *content) {
    void *buffer = tl_cl.CreateBuffer(
        host->context, flags | (content ? TL_CL_MEM_COPY_HOST_PTR : 0), bytes, content, NULL);
    CHECK(buffer);
    return buffer;
}

void opencl_host_copy(const opencl_host *host, void *object, const tl_image_desc *desc,
                      void *pixels, bool is_write) {
    const bool layers_are_rows = desc->kind == TL_KIND_1D_ARRAY;
    const size_t origin[] = {0, 0, 0};
    const size_t region[] = {(size_t)desc->width,
                             (size_t)(layers_are_rows ? desc->slices : desc->height),
                             (size_t)(layers_are_rows ? 1 : desc->slices)};
    CHECK((is_write ? host->EnqueueWriteImage : host->EnqueueReadImage)(
              host->queue, object, 1, origin, region, 0, 0, pixels, 0, NULL, NULL) == 0);
}
