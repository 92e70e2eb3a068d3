#include "base/windows/windows.h"

#include "base/file.h"

#include <errno.h>
#include <wchar.h>

static void *allocate(size_t count, size_t size) {
    void *memory = count ? tl_allocate(count, size) : NULL;
    if (count && !memory)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return memory;
}

wchar_t *tl_wide_text(const char *text) {
    const int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = allocate((size_t)count, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *tl_narrow_text(const wchar_t *text) {
    const int count = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = allocate((size_t)count, 1);
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, count, NULL, NULL);
    return narrow;
}

wchar_t *tl_wide_path(const char *path) {
    static const wchar_t ON_DRIVE[] = L"\\\\?\\", ON_SERVER[] = L"\\\\?\\UNC";
    const size_t room = wcslen(ON_SERVER);
    SetLastError(ERROR_PATH_NOT_FOUND);
    wchar_t *given = *path ? tl_wide_text(path) : NULL;
    const DWORD count = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    wchar_t *marked = count ? allocate(room + count, sizeof *marked) : NULL;
    if (marked) {
        wchar_t *full = marked + room;
        GetFullPathNameW(given, count, full, NULL);
        const bool is_on_drive = full[0] != L'\\', is_device = full[2] == L'?' || full[2] == L'.';
        const wchar_t *mark = is_on_drive ? ON_DRIVE : is_device ? L"" : ON_SERVER;
        full += mark == ON_SERVER;
        wmemmove(marked + wcslen(mark), full, wcslen(full) + 1);
        wmemcpy(marked, mark, wcslen(mark));
    }
    tl_free(given);
    return marked;
}

wchar_t *tl_final_path(HANDLE file) {
    const DWORD count = GetFinalPathNameByHandleW(file, NULL, 0, 0);
    wchar_t *path = count ? allocate(count + 1, sizeof *path) : NULL;
    if (path)
        GetFinalPathNameByHandleW(file, path, count + 1, 0);
    return path;
}

HANDLE tl_open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags) {
    wchar_t *wide = tl_wide_path(path);
    HANDLE file = wide ? CreateFileW(wide, access, TL_SHARE_ALL, NULL, disposition,
                                     flags | FILE_FLAG_BACKUP_SEMANTICS, NULL)
                       : INVALID_HANDLE_VALUE;
    const DWORD error = GetLastError();
    tl_free(wide);
    SetLastError(error);
    return file;
}

int tl_errno_of_last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: return ENOENT;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DIRECTORY: return ENOTDIR;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_DISK_FULL: return ENOSPC;
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
    case ERROR_BROKEN_PIPE: return EPIPE;
    default: return 0;
    }
}

tl_status tl_fail_from_last_error(void) {
    const DWORD error = GetLastError();
    if ((errno = tl_errno_of_last_error()))
        return tl_fail_from_errno();
    wchar_t words[256] = L"";
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, error, 0, words, ARRAYSIZE(words), NULL);
    while (length && wcschr(L" .\r\n", words[length - 1]))
        words[--length] = L'\0';
    char *narrow = tl_narrow_text(words);
    tl_message_set("%s (error %lu)", narrow ? narrow : "", error);
    tl_free(narrow);
    return TL_ERROR_IO;
}
