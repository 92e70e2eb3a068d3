#include "gpu/cuda/nvjpeg_api.h"

#include "base/numbers.h"
#include "gpu/cuda/api.h"
#include "gpu/cuda/toolkit.h"

#include <stdio.h>
#include <stdlib.h>

enum { OLDEST = 11 };

tl_nvjpeg_api tl_nvjpeg;

static void *open_version(int version) {
    char name[32];
    snprintf(name, sizeof name, "libnvjpeg.so.%d", version);
    void *library = tl_toolkit_find(name);
    /* torchvision's wheel has a copy with a hash in its name. */
    snprintf(name, sizeof name, "libnvjpeg[.-]*.so.%d*", version);
    return library ? library : tl_toolkit_find(name);
}

static tl_status load(void) {
    static const char *const SYMBOLS[] = {TL_NVJPEG_FUNCTIONS(TL_FUNCTION_SYMBOL)};
    const char *chosen = getenv("TRILOBE_NVJPEG");
    void *library = NULL;
    int driver;
    TL_TRY(TL_CU(DriverGetVersion, &driver));
    if (chosen && *chosen && !(library = tl_toolkit_open(chosen)))
        return TL_FAIL_IN(TL_ERROR_DEVICE, "TRILOBE_NVJPEG");
    for (int version = driver / 1000; !library && version >= OLDEST; version--)
        library = open_version(version);
    if (!library)
        return TL_FAIL(TL_ERROR_DEVICE,
                       "nvJPEG %d or older was not found: install the CUDA toolkit or the Python "
                       "package nvidia-nvjpeg, or set TRILOBE_NVJPEG to libnvjpeg's path",
                       driver / 1000);
    if (!tl_find_functions(library, SYMBOLS, TL_COUNT(SYMBOLS), &tl_nvjpeg))
        return TL_FAIL_IN(TL_ERROR_DEVICE, "nvJPEG");
    return TL_OK;
}

tl_status tl_nvjpeg_start(void) {
    static tl_loader loader = TL_LOADER(load);
    return tl_load_once(&loader);
}
