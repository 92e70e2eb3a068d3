/* A descriptor is a handle, of which Windows uses only the lower 32 bits. */
#ifndef TL_BASE_WINDOWS_DESCRIPTOR_H
#define TL_BASE_WINDOWS_DESCRIPTOR_H

#include "base/windows/windows.h"

static inline HANDLE tl_handle_of(int descriptor) {
    return (HANDLE)(intptr_t)descriptor;
}

/* INVALID_HANDLE_VALUE gives -1. */
static inline int tl_descriptor_of(HANDLE handle) {
    return (int)(intptr_t)handle;
}

#endif
