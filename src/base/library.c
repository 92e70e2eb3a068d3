#include "base/library.h"

#include <stdio.h>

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
