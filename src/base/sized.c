#include "base/sized.h"

#include "base/error.h"

#include <string.h>

enum { SMALLEST = 16, LARGEST = 4096 }; /* outside these, struct_size was surely never set */

static tl_status size_of(const void *theirs, size_t *size) {
    uint32_t stated;
    memcpy(&stated, theirs, sizeof stated);
    *size = stated;
    if (stated < SMALLEST || stated > LARGEST || stated % sizeof stated != 0)
        return TL_FAIL(TL_ERROR_ARGUMENT, "struct_size is %u: set it to the struct's sizeof",
                       stated);
    return TL_OK;
}

tl_status tl_sized_read(void *ours, size_t size, const void *theirs) {
    memset(ours, 0, size);
    if (theirs) {
        size_t their_size;
        TL_TRY(size_of(theirs, &their_size));
        for (size_t i = size; i < their_size; i++)
            if (((const uint8_t *)theirs)[i] != 0)
                return TL_FAIL(TL_ERROR_ARGUMENT, "a struct sets a field that this version lacks");
        memcpy(ours, theirs, size < their_size ? size : their_size);
    }
    const uint32_t our_size = (uint32_t)size;
    memcpy(ours, &our_size, sizeof our_size);
    return TL_OK;
}

tl_status tl_sized_write(void *theirs, const void *ours, size_t size) {
    const size_t skip = sizeof(uint32_t);
    size_t their_size;
    TL_TRY(size_of(theirs, &their_size));
    memset((uint8_t *)theirs + skip, 0, their_size - skip);
    memcpy((uint8_t *)theirs + skip, (const uint8_t *)ours + skip,
           (size < their_size ? size : their_size) - skip);
    return TL_OK;
}
