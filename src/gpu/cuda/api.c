#include "gpu/cuda/api.h"

#include "base/numbers.h"

tl_cu_api tl_cu;
int (*tl_cu_launch_configured)(const tl_cu_launch_config *, void *, void **, void **);
int (*tl_cu_encode_map)(void *, int, uint32_t, void *, const uint64_t *, const uint64_t *,
                        const uint32_t *, const uint32_t *, int, int, int, int);

#define DRIVER TL_ON_WINDOWS_OR("nvcuda.dll", "libcuda.so.1")

static tl_status load(void) {
    static const char *const SYMBOLS[] = {TL_CU_FUNCTIONS(TL_FUNCTION_SYMBOL)};
    void *library = tl_library_open(DRIVER);
    if (!library)
        return TL_FAIL(TL_ERROR_DEVICE, "no NVIDIA driver is installed (" DRIVER " did not load)");
    if (!tl_find_functions(library, SYMBOLS, TL_COUNT(SYMBOLS), &tl_cu))
        return TL_FAIL_IN(TL_ERROR_DEVICE, "update the NVIDIA driver to 470 or later");
    tl_find_functions(library, (const char *[]){"cuLaunchKernelEx"}, 1, &tl_cu_launch_configured);
    tl_find_functions(library, (const char *[]){"cuTensorMapEncodeTiled"}, 1, &tl_cu_encode_map);
    const int result = tl_cu.Init(0);
    if (result == TL_CU_NO_DEVICE)
        return TL_FAIL(TL_ERROR_DEVICE,
                       "the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES set?)");
    if (result == TL_CU_NOT_INITIALIZED)
        return TL_FAIL(TL_ERROR_DEVICE, "CUDA did not start: if the parent process used it before "
                                        "fork(), start workers with spawn");
    return tl_cu_check(result, "the NVIDIA driver did not start");
}

tl_status tl_cu_start(void) {
    static tl_loader loader = TL_LOADER(load);
    return tl_load_once(&loader);
}

tl_status tl_cu_check(int result, const char *call) {
    if (result == 0)
        return TL_OK;
    const char *text = NULL;
    if (tl_cu.GetErrorString(result, &text) != 0 || !text)
        text = "unknown error";
    return TL_FAIL(result == TL_CU_OUT_OF_MEMORY ? TL_ERROR_MEMORY : TL_ERROR_DEVICE,
                   "%s: %s (CUDA error %d)", call, text, result);
}
