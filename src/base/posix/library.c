#include "base/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *tl_library_open(const char *name) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        tl_message_set("%s", dlerror());
    return library;
}

void *tl_library_open_matching(const char *pattern) {
    glob_t found;
    void *library = tl_library_open(glob(pattern, 0, NULL, &found) ? pattern : found.gl_pathv[0]);
    globfree(&found);
    return library;
}

void *tl_library_having(const char *function) {
    void *program = dlopen(NULL, RTLD_NOW);
    return program && dlsym(program, function) ? program : NULL;
}

bool tl_library_path(const void *address, char *path, size_t capacity) {
    Dl_info place;
    char resolved[PATH_MAX];
    if (!dladdr(address, &place) || !place.dli_fname ||
        !realpath(strstr(place.dli_fname, ".so") ? place.dli_fname : "/proc/self/exe", resolved))
        return false;
    return (size_t)snprintf(path, capacity, "%s", resolved) < capacity;
}

void *tl_find_function(void *library, const char *symbol) {
    return dlsym(library, symbol);
}
