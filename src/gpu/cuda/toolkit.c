#include "gpu/cuda/toolkit.h"

#include "base/numbers.h"
#include "base/system.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const FOLDERS[] = {"lib64",
                                      "lib",
                                      "nvidia/*/lib",
                                      "lib/python3*/*-packages/nvidia/*/lib",
                                      "torchvision.libs",
                                      "lib/python3*/*-packages/torchvision.libs"};

/* NVRTC opens its built-ins by name alone, so those that lie beside it are loaded too. */
void *tl_toolkit_open(const char *path) {
    const char *slash = strrchr(path, '/');
    char pattern[PATH_MAX];
    glob_t found;
    void *library = tl_library_open(path);
    if (!library || !slash || !strstr(slash, "nvrtc"))
        return library;
    snprintf(pattern, sizeof pattern, "%.*s/libnvrtc-builtins.so.*.*", (int)(slash - path), path);
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            tl_library_open(found.gl_pathv[i]);
    globfree(&found);
    return library;
}

/* In a toolkit, a Python environment, or a folder of Python packages. */
static void *open_below(const char *root, const char *name) {
    void *library = NULL;
    for (size_t i = 0; root && *root && !library && i < TL_COUNT(FOLDERS); i++) {
        char pattern[PATH_MAX];
        glob_t found;
        snprintf(pattern, sizeof pattern, "%s/%s/%s", root, FOLDERS[i], name);
        if (glob(pattern, 0, NULL, &found) == 0)
            library = tl_toolkit_open(found.gl_pathv[0]);
        globfree(&found);
    }
    return library;
}

/* Installed from a wheel, the module lies in a folder of packages, and the command in the bin/ of
 * their environment. */
static void *open_beside_us(const char *name) {
    Dl_info self;
    char folder[PATH_MAX], *slash;
    void *library = NULL;
    if (!dladdr(FOLDERS, &self) || !self.dli_fname)
        return NULL;
    const bool is_library = strstr(self.dli_fname, ".so") != NULL;
    if (!realpath(is_library ? self.dli_fname : "/proc/self/exe", folder))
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
    const char *const roots[] = {getenv("CUDA_HOME"),    getenv("CUDA_PATH"), getenv("VIRTUAL_ENV"),
                                 getenv("CONDA_PREFIX"), "/usr/local/cuda",   "/opt/cuda"};
    void *library = open_beside_us(name);
    if (!library)
        library = tl_library_open(name);
    for (size_t i = 0; !library && i < TL_COUNT(roots); i++)
        library = open_below(roots[i], name);
    return library;
}
