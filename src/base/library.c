#include "base/library.h"

#include <stdio.h>
#include <string.h>

tl_status tl_load_once(tl_loader *loader) {
    if (!loader->has_run) {
        tl_lock(&loader->lock);
        if (!loader->has_run && (loader->status = loader->load()) != TL_OK)
            snprintf(loader->problem, sizeof loader->problem, "%s", tl_error_message());
        loader->has_run = true;
        tl_unlock(&loader->lock);
    }
    return loader->status == TL_OK ? TL_OK : TL_FAIL(loader->status, "%s", loader->problem);
}

bool tl_find_functions(void *library, const char *const *symbols, size_t count, void *table) {
    for (size_t i = 0; i < count; i++) {
        void *function = tl_find_function(library, symbols[i]);
        if (!function) {
            tl_message_set("the library is too old: it has no %s", symbols[i]);
            return false;
        }
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return true;
}
