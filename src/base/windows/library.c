#include "base/library.h"

#include "base/file.h"
#include "base/windows/windows.h"

#include <stdio.h>
#include <string.h>

/* A bare name is not looked for in the current folder, which may hold strangers' files. */
void *tl_library_open(const char *name) {
    const bool has_folder = strpbrk(name, TL_SEPARATORS) != NULL;
    wchar_t *wide = has_folder ? tl_wide_path(name) : tl_wide_text(name);
    const DWORD places =
        LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (has_folder ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0);
    void *library = wide ? LoadLibraryExW(wide, NULL, places) : NULL;
    if (!library)
        TL_FAIL_IN(tl_fail_from_last_error(), "%s", name);
    tl_free(wide);
    return library;
}

/* Windows matches only in a path's last part, so the parts are taken one at a time. */
void *tl_library_open_matching(const char *pattern) {
    const char *star = strchr(pattern, '*'), *start = star;
    if (!star)
        return tl_library_open(pattern);
    while (start > pattern && !strchr(TL_SEPARATORS, start[-1]))
        start--;
    const char *rest = star + strcspn(star, TL_SEPARATORS);
    char path[TL_PATH_BYTES];
    snprintf(path, sizeof path, "%.*s", (int)(rest - pattern), pattern);
    WIN32_FIND_DATAW entry;
    wchar_t *wide = tl_wide_path(path);
    HANDLE search = wide ? FindFirstFileW(wide, &entry) : INVALID_HANDLE_VALUE;
    tl_free(wide);
    void *library = NULL;
    tl_message_set("no file matches %s", pattern);
    if (search == INVALID_HANDLE_VALUE)
        return NULL;
    do {
        char *name = entry.cFileName[0] == L'.' ? NULL : tl_narrow_text(entry.cFileName);
        snprintf(path, sizeof path, "%.*s%s%s", (int)(start - pattern), pattern, name ? name : "",
                 rest);
        library = name ? tl_library_open_matching(path) : NULL;
        tl_free(name);
    } while (!library && FindNextFileW(search, &entry));
    FindClose(search);
    return library;
}

/* Opening a library by name already finds the one that the program has. */
void *tl_library_having(const char *function) {
    (void)function;
    return NULL;
}

bool tl_library_path(const void *address, char *path, size_t capacity) {
    HMODULE library;
    wchar_t wide[TL_PATH_BYTES];
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            address, &library) ||
        !GetModuleFileNameW(library, wide, ARRAYSIZE(wide)) ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, (int)capacity, NULL, NULL))
        return false;
    while ((path = strchr(path, '\\')))
        *path = '/';
    return true;
}

void *tl_find_function(void *library, const char *symbol) {
    void *address;
    const FARPROC function = GetProcAddress(library, symbol);
    memcpy((void *)&address, (const void *)&function, sizeof address);
    return address;
}
