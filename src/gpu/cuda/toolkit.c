#include "gpu/cuda/toolkit.h"

#include "base/file.h"
#include "base/library.h"
#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define BUILTINS "nvrtc-builtins64_*.dll"
static const char *const FOLDERS[] = {"bin/x64",
                                      "bin",
                                      "Library/bin",
                                      "nvidia/*/bin",
                                      "nvidia/*/bin/x86_64",
                                      "torch/lib",
                                      "Lib/site-packages/nvidia/*/bin",
                                      "Lib/site-packages/nvidia/*/bin/x86_64",
                                      "Lib/site-packages/torch/lib"};
#else
#define BUILTINS "libnvrtc-builtins.so.*.*"
static const char *const FOLDERS[] = {"lib64",
                                      "lib",
                                      "nvidia/*/lib",
                                      "lib/python3*/*-packages/nvidia/*/lib",
                                      "torchvision.libs",
                                      "lib/python3*/*-packages/torchvision.libs"};
#endif

/* NVRTC opens its built-ins by name alone, so those that lie beside it are loaded too. */
static void *with_builtins(void *library) {
    char path[TL_PATH_BYTES], pattern[TL_PATH_BYTES];
    void *function;
    if (library && tl_find_functions(library, (const char *[]){"nvrtcVersion"}, 1, &function) &&
        tl_library_path(function, path, sizeof path)) {
        snprintf(pattern, sizeof pattern, "%.*s/" BUILTINS, (int)(strrchr(path, '/') - path), path);
        tl_library_open_matching(pattern);
    }
    return library;
}

void *tl_toolkit_open(const char *path) {
    return with_builtins(tl_library_open(path));
}

/* In a toolkit, a Python environment, or a folder of Python packages. */
static void *open_below(const char *root, const char *name) {
    void *library = NULL;
    for (size_t i = 0; !library && i < TL_COUNT(FOLDERS); i++) {
        char pattern[TL_PATH_BYTES];
        snprintf(pattern, sizeof pattern, "%s/%s/%s", root, FOLDERS[i], name);
        library = tl_library_open_matching(pattern);
    }
    return with_builtins(library);
}

/* Installed from a wheel, the module lies in a folder of packages, and the command in the bin/ of
 * their environment. */
static void *open_beside_us(const char *name) {
    char folder[TL_PATH_BYTES], *slash;
    void *library = NULL;
    if (!tl_library_path(FOLDERS, folder, sizeof folder))
        return NULL;
    while (!library && (slash = strrchr(folder, '/'))) {
        const bool was_bin = strcmp(slash, "/bin") == 0;
        *slash = '\0';
        if (was_bin || (slash - folder > 9 && strcmp(slash - 9, "-packages") == 0))
            library = open_below(folder, name);
    }
    return library;
}

void *tl_toolkit_find(const char *name) {
    static const char *const VARIABLES[] = {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV",
                                            "CONDA_PREFIX"};
    void *library = open_beside_us(name);
    if (!library)
        library = tl_library_open(name);
    char root[TL_PATH_BYTES];
    for (size_t i = 0; !library && i < TL_COUNT(VARIABLES); i++)
        library = tl_path_variable(VARIABLES[i], root) ? open_below(root, name) : NULL;
#ifndef _WIN32 /* where anyone may make such folders */
    static const char *const USUAL[] = {"/usr/local/cuda", "/opt/cuda"};
    for (size_t i = 0; !library && i < TL_COUNT(USUAL); i++)
        library = open_below(USUAL[i], name);
#endif
    return library;
}
