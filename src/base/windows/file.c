#include "base/file.h"

#include "base/numbers.h"
#include "base/windows/descriptor.h"

#include <stdio.h>
#include <string.h>

enum { MOST_BYTES_AT_ONCE = 1 << 30 };

bool tl_path_variable(const char *name, char path[TL_PATH_BYTES]) {
    wchar_t *wide = tl_wide_text(name), value[TL_PATH_BYTES];
    const DWORD length = wide ? GetEnvironmentVariableW(wide, value, ARRAYSIZE(value)) : 0;
    tl_free(wide);
    return length && length < ARRAYSIZE(value) &&
           WideCharToMultiByte(CP_UTF8, 0, value, -1, path, TL_PATH_BYTES, NULL, NULL);
}

static bool describe_regular(HANDLE file, BY_HANDLE_FILE_INFORMATION *facts) {
    return GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, facts) &&
           !(facts->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
}

static uint64_t size_of(const BY_HANDLE_FILE_INFORMATION *facts) {
    return (uint64_t)facts->nFileSizeHigh << 32 | facts->nFileSizeLow;
}

tl_status tl_input_file_open(tl_input_file *file, const char *path) {
    HANDLE handle = tl_open_handle(path, GENERIC_READ, OPEN_EXISTING, 0);
    *file = (tl_input_file){.descriptor = tl_descriptor_of(handle)};
    if (file->descriptor < 0)
        return tl_fail_from_last_error();
    BY_HANDLE_FILE_INFORMATION facts = {0};
    file->is_seekable = describe_regular(handle, &facts);
    file->size = size_of(&facts);
    if (!(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
        return TL_OK;
    tl_input_file_close(file);
    return TL_FAIL(TL_ERROR_IO, "Is a directory");
}

/* Reading moves a handle's place, so that is put back for one that is being written. */
tl_status tl_input_file_read(const tl_input_file *file, uint64_t position, void *bytes,
                             size_t capacity, size_t *got) {
    HANDLE handle = tl_handle_of(file->descriptor);
    OVERLAPPED at = {.Offset = (DWORD)position, .OffsetHigh = (DWORD)(position >> 32)};
    LARGE_INTEGER place;
    const bool has_place =
        file->is_seekable &&
        SetFilePointerEx(handle, (LARGE_INTEGER){.QuadPart = 0}, &place, FILE_CURRENT);
    DWORD count = 0;
    const bool was_read =
        ReadFile(handle, bytes, (DWORD)tl_min((int64_t)capacity, MOST_BYTES_AT_ONCE), &count,
                 file->is_seekable ? &at : NULL);
    *got = count;
    if (!was_read && GetLastError() != ERROR_HANDLE_EOF && GetLastError() != ERROR_BROKEN_PIPE)
        return tl_fail_from_last_error();
    return !has_place || SetFilePointerEx(handle, place, NULL, FILE_BEGIN)
               ? TL_OK
               : tl_fail_from_last_error();
}

void tl_input_file_close(tl_input_file *file) {
    if (file->descriptor >= 0)
        CloseHandle(tl_handle_of(file->descriptor));
    file->descriptor = -1;
}

/* A drive or a server's share cannot be made, so only the last failure counts. */
tl_status tl_make_folders(const char *path) {
    wchar_t *partial = tl_wide_path(path);
    if (!partial)
        return tl_fail_from_last_error();
    for (wchar_t *end = partial; (end = wcschr(end + 1, L'\\')); *end = L'\\') {
        *end = L'\0';
        CreateDirectoryW(partial, NULL);
    }
    const bool exists = CreateDirectoryW(partial, NULL) || GetLastError() == ERROR_ALREADY_EXISTS;
    const tl_status status = exists ? TL_OK : tl_fail_from_last_error();
    tl_free(partial);
    return status;
}

tl_status tl_write_all(int descriptor, const void *bytes, size_t size) {
    DWORD wrote;
    for (size_t done = 0; done < size; done += wrote)
        if (!WriteFile(tl_handle_of(descriptor), (const char *)bytes + done,
                       (DWORD)tl_min((int64_t)(size - done), MOST_BYTES_AT_ONCE), &wrote, NULL))
            return tl_fail_from_last_error();
    return TL_OK;
}

static HANDLE open_unnamed(void) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    if (!GetTempPathW(ARRAYSIZE(folder), folder) || !GetTempFileNameW(folder, L"tl", 0, path))
        return INVALID_HANDLE_VALUE;
    return CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS,
                       FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
}

tl_status tl_input_file_spool(tl_input_file *file, const void *bytes, size_t size) {
    if (file->descriptor < 0)
        *file =
            (tl_input_file){.descriptor = tl_descriptor_of(open_unnamed()), .is_seekable = true};
    const tl_status status = file->descriptor < 0 ? tl_fail_from_last_error()
                                                  : tl_write_all(file->descriptor, bytes, size);
    file->size += size;
    return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "keeping it in %%TMP%%");
}

static bool find_regular(const char *path, BY_HANDLE_FILE_INFORMATION *facts) {
    HANDLE file = tl_open_handle(path, 0, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    const bool is_regular = describe_regular(file, facts);
    CloseHandle(file);
    return is_regular;
}

bool tl_same_file(const char *a, const char *b) {
    BY_HANDLE_FILE_INFORMATION one, other;
    return find_regular(a, &one) && find_regular(b, &other) &&
           one.dwVolumeSerialNumber == other.dwVolumeSerialNumber &&
           one.nFileIndexHigh == other.nFileIndexHigh && one.nFileIndexLow == other.nFileIndexLow;
}

bool tl_path_exists(const char *path) {
    wchar_t *wide = tl_wide_path(path);
    const bool exists = wide && GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
    tl_free(wide);
    return exists;
}

bool tl_file_has_content(const char *path) {
    BY_HANDLE_FILE_INFORMATION facts;
    return find_regular(path, &facts) && size_of(&facts) > 0;
}

int tl_spare_descriptors(int enough) {
    return enough;
}
