#include "gpu/opencl/api.h"

#include "base/file.h"
#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tl_cl_api tl_cl;

#define LOADER TL_ON_WINDOWS_OR("OpenCL.dll", "libOpenCL.so.1")
#define PACKAGES                                                                                   \
    TL_ON_WINDOWS_OR("your GPU's driver",                                                          \
                     "ocl-icd-libopencl1 and your GPU's driver, or pocl-opencl-icd")

/* An OpenCL that the program already has comes first: its handles may be given to us, and tools
 * such as Oclgrind put themselves there. */
static tl_status load(void) {
    static const char *const SYMBOLS[] = {TL_CL_FUNCTIONS(TL_FUNCTION_SYMBOL)};
    void *library = tl_library_having("clGetPlatformIDs");
    if (!library && !(library = tl_library_open(LOADER)))
        return TL_FAIL(TL_ERROR_DEVICE,
                       "OpenCL is not installed (" LOADER " did not load): install " PACKAGES);
    if (!tl_find_functions(library, SYMBOLS, TL_COUNT(SYMBOLS), &tl_cl))
        return TL_FAIL_IN(TL_ERROR_DEVICE, "OpenCL 1.2 is needed");
    return TL_OK;
}

tl_status tl_cl_start(void) {
    static tl_loader loader = TL_LOADER(load);
    return tl_load_once(&loader);
}

/* A loader from conda looks for drivers in its own environment alone. */
tl_status tl_cl_explain_no_driver(void) {
    char loader[TL_PATH_BYTES], marker[TL_PATH_BYTES];
    void *function;
    memcpy(&function, &tl_cl.GetPlatformIDs, sizeof function);
    if (!getenv("OCL_ICD_VENDORS") && tl_library_path(function, loader, sizeof loader)) {
        snprintf(marker, sizeof marker, "%.*s/../conda-meta", (int)(strrchr(loader, '/') - loader),
                 loader);
        if (tl_path_exists(marker))
            return TL_FAIL(TL_ERROR_DEVICE,
                           "conda's OpenCL (%s) does not see the system's drivers: install conda's "
                           "ocl-icd-system, or set OCL_ICD_VENDORS=/etc/OpenCL/vendors",
                           loader);
    }
    return TL_FAIL(TL_ERROR_DEVICE, "OpenCL has no driver: install your GPU's, or pocl-opencl-icd");
}

static const char *meaning_of(int result) {
    static const struct {
        int result;
        const char *meaning;
    } MEANINGS[] = {{-2, "the device is not available"},
                    {-3, "the device has no compiler"},
                    {-4, "the device is out of memory"},
                    {-5, "the device ran out of resources, or a kernel failed"},
                    {-6, "the host is out of memory"},
                    {-10, "the device has no such image format"},
                    {-11, "the program did not build"},
                    {-14, "earlier work on the device failed"},
                    {-34, "an object belongs to another context"},
                    {-36, "the queue is not valid, or the device was lost"},
                    {-38, "a memory object is not valid"},
                    {-40, "the device has no image objects of that size"},
                    {-51, "an argument has another size"},
                    {-54, "the work-group size does not suit"},
                    {-61, "the buffer is too large for the device"},
                    {-9999, "a kernel reached outside its memory"}};
    for (size_t i = 0; i < TL_COUNT(MEANINGS); i++)
        if (MEANINGS[i].result == result)
            return MEANINGS[i].meaning;
    return "the driver refused";
}

tl_status tl_cl_check(int result, const char *call) {
    if (result == 0)
        return TL_OK;
    const bool is_memory = result == TL_CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                           result == TL_CL_OUT_OF_HOST_MEMORY ||
                           result == TL_CL_INVALID_BUFFER_SIZE;
    return TL_FAIL(is_memory ? TL_ERROR_MEMORY : TL_ERROR_DEVICE, "%s: %s (OpenCL error %d)", call,
                   meaning_of(result), result);
}
