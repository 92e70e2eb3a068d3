#include "codec/lazy.h"

#include <stdio.h>

tl_function tl_lazy_function(tl_lazy_library *library, const char *name) {
    if (library->problem[0])
        return NULL;
    if (!library->handle)
        library->handle = tl_library_open(library->soname);
    const tl_function function =
        library->handle ? tl_library_function(library->handle, name) : NULL;
    if (!function)
        snprintf(library->problem, sizeof library->problem, "%s", tl_error_message());
    return function;
}

tl_status tl_lazy_status(const tl_lazy_library *library) {
    if (!library->problem[0])
        return TL_OK;
    return TL_FAIL(TL_ERROR_UNSUPPORTED, "this format needs the package that has %s (%s)",
                   library->soname, library->problem);
}
