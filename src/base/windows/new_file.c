/* The new file is marked for deletion until it is whole, so a killed process leaves nothing. */
#include "base/new_file.h"

#include "base/windows/descriptor.h"

#include <aclapi.h>
#include <stdatomic.h>
#include <string.h>
#include <wchar.h>

/* ---- What the old file passes on ---------------------------------------------------------- */

static bool copy_stream(const tl_new_file *file, const char *name) {
    tl_text from = {0}, to = {0}, content = {0};
    tl_text_print(&from, "%s%s", file->path, name);
    tl_text_print(&to, "%s%s", file->temporary, name);
    bool is_copied =
        !from.failed && !to.failed && tl_file_read_all(from.data, INT32_MAX, &content) == TL_OK;
    HANDLE stream =
        is_copied ? tl_open_handle(to.data, GENERIC_WRITE, CREATE_ALWAYS, 0) : INVALID_HANDLE_VALUE;
    is_copied = stream != INVALID_HANDLE_VALUE &&
                tl_write_all(tl_descriptor_of(stream), content.data, content.length) == TL_OK;
    if (stream != INVALID_HANDLE_VALUE)
        CloseHandle(stream);
    tl_free(from.data);
    tl_free(to.data);
    tl_free(content.data);
    return is_copied;
}

/* Such as the mark that a browser gives a download. */
static void copy_streams(tl_new_file *file, const wchar_t *old) {
    WIN32_FIND_STREAM_DATA stream;
    HANDLE search = FindFirstStreamW(old, FindStreamInfoStandard, &stream, 0);
    if (search == INVALID_HANDLE_VALUE)
        return;
    do {
        char *name = tl_narrow_text(stream.cStreamName);
        if (!name || (strcmp(name, "::$DATA") != 0 && !copy_stream(file, name)))
            file->lost_attribute = "its alternate data streams";
        tl_free(name);
    } while (FindNextStreamW(search, &stream));
    FindClose(search);
}

static bool has_owner(HANDLE file, PSID owner) {
    PSID own;
    PSECURITY_DESCRIPTOR all;
    if (GetSecurityInfo(file, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &own, NULL, NULL, NULL,
                        &all))
        return false;
    const bool is_equal = own && EqualSid(own, owner);
    LocalFree(all);
    return is_equal;
}

/* A file system that has no ACLs gives none. */
static void copy_security(tl_new_file *file, const wchar_t *old) {
    HANDLE own = tl_handle_of(file->descriptor);
    PSID owner;
    PACL acl;
    PSECURITY_DESCRIPTOR all;
    const DWORD error = GetNamedSecurityInfoW(
        old, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, NULL,
        &acl, NULL, &all);
    if (error) {
        if (error != ERROR_NOT_SUPPORTED && error != ERROR_INVALID_FUNCTION)
            file->lost_attribute = "its ACL";
        return;
    }
    SECURITY_DESCRIPTOR_CONTROL control;
    DWORD revision;
    GetSecurityDescriptorControl(all, &control, &revision);
    const SECURITY_INFORMATION inherits = control & SE_DACL_PROTECTED
                                              ? PROTECTED_DACL_SECURITY_INFORMATION
                                              : UNPROTECTED_DACL_SECURITY_INFORMATION;
    if (acl && SetSecurityInfo(own, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | inherits, NULL,
                               NULL, acl, NULL))
        file->lost_attribute = "its ACL";
    if (file->is_in_place && owner && !has_owner(own, owner) &&
        SetSecurityInfo(own, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, owner, NULL, NULL, NULL))
        file->lost_attribute = "its owner";
    LocalFree(all);
}

static tl_status pass_on(tl_new_file *file, const BY_HANDLE_FILE_INFORMATION *old) {
    enum {
        KEPT = FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
    };
    wchar_t *path = tl_wide_path(file->path);
    if (!path)
        return tl_fail_from_last_error();
    if (file->is_in_place) {
        FILE_BASIC_INFO facts = {.FileAttributes =
                                     (old->dwFileAttributes & KEPT) | FILE_ATTRIBUTE_ARCHIVE};
        memcpy(&facts.CreationTime, &old->ftCreationTime, sizeof facts.CreationTime);
        if (!SetFileInformationByHandle(tl_handle_of(file->descriptor), FileBasicInfo, &facts,
                                        sizeof facts))
            file->lost_attribute = "its attributes";
        copy_streams(file, path);
    }
    copy_security(file, path);
    if (!file->is_in_place)
        file->lost_attribute = NULL;
    tl_free(path);
    return TL_OK;
}

/* ---- Making it, and giving it its name ---------------------------------------------------- */

static bool mark_for_deletion(const tl_new_file *file, bool is_marked) {
    FILE_DISPOSITION_INFO mark = {is_marked};
    return SetFileInformationByHandle(tl_handle_of(file->descriptor), FileDispositionInfo, &mark,
                                      sizeof mark);
}

/* Changing an owner takes a right that not every folder gives. What is encrypted stays so. */
static tl_status open_temporary(tl_new_file *file, DWORD old_attributes) {
    static atomic_uint serial;
    const DWORD access = GENERIC_READ | GENERIC_WRITE | DELETE;
    DWORD rights = file->replaces ? WRITE_DAC | WRITE_OWNER : 0;
    while (file->descriptor < 0) {
        tl_text name = {0};
        tl_text_print(&name, "%.*s\\.trilobe-%lu-%u.part",
                      (int)(strrchr(file->path, '\\') - file->path), file->path,
                      GetCurrentProcessId(), serial++);
        tl_free(file->temporary);
        file->temporary = name.data;
        TL_TRY(tl_text_status(&name));
        file->descriptor = tl_descriptor_of(tl_open_handle(
            name.data, access | rights, CREATE_NEW, old_attributes & FILE_ATTRIBUTE_ENCRYPTED));
        if (file->descriptor < 0 && GetLastError() == ERROR_ACCESS_DENIED && rights) {
            rights &= rights - 1;
        } else if (file->descriptor < 0 && GetLastError() != ERROR_FILE_EXISTS) {
            const tl_status status = tl_fail_from_last_error();
            tl_free(file->temporary); /* the name is not ours to remove */
            file->temporary = NULL;
            return status;
        }
    }
    return TL_OK;
}

/* Not every drive can tell a file's final path, which only a link needs. */
static tl_status keep_path(tl_new_file *file, const char *path, HANDLE found) {
    wchar_t *final = file->replaces ? tl_final_path(found) : NULL, *given = tl_wide_path(path);
    const bool is_link =
        file->replaces && given && GetFileAttributesW(given) & FILE_ATTRIBUTE_REPARSE_POINT;
    const wchar_t *wide = final || is_link ? final : given;
    file->path = wide ? tl_narrow_text(wide) : NULL;
    const tl_status status = file->path ? TL_OK : tl_fail_from_last_error();
    tl_free(final);
    tl_free(given);
    return status;
}

static tl_status open_new_file(tl_new_file *file, const char *path) {
    BY_HANDLE_FILE_INFORMATION old = {0};
    HANDLE found = tl_open_handle(path, GENERIC_WRITE, OPEN_EXISTING, 0);
    if (found == INVALID_HANDLE_VALUE && GetLastError() != ERROR_FILE_NOT_FOUND)
        return tl_fail_from_last_error();
    if (found != INVALID_HANDLE_VALUE && GetFileType(found) != FILE_TYPE_DISK) {
        file->descriptor = tl_descriptor_of(found);
        file->is_direct = true;
        return TL_OK;
    }
    file->replaces = found != INVALID_HANDLE_VALUE;
    const tl_status status = keep_path(file, path, found);
    if (file->replaces) {
        GetFileInformationByHandle(found, &old);
        CloseHandle(found);
    }
    TL_TRY(status);
    if (old.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        return TL_FAIL(TL_ERROR_IO, "Is a directory");
    TL_TRY(open_temporary(file, old.dwFileAttributes));
    if (file->replaces)
        TL_TRY(pass_on(file, &old));
    return mark_for_deletion(file, true) ? TL_OK : tl_fail_from_last_error();
}

tl_status tl_new_file_open(tl_new_file *file, const char *path, bool is_in_place) {
    *file = (tl_new_file){.descriptor = -1, .is_in_place = is_in_place};
    const tl_status status = open_new_file(file, path);
    if (status != TL_OK)
        tl_new_file_discard(file);
    return status;
}

tl_status tl_new_file_seek(tl_new_file *file, uint64_t position) {
    const LARGE_INTEGER place = {.QuadPart = (LONGLONG)position};
    return SetFilePointerEx(tl_handle_of(file->descriptor), place, NULL, FILE_BEGIN)
               ? TL_OK
               : tl_fail_from_last_error();
}

/* A virus scanner or an indexer may hold either file for a moment. */
static bool take_name(const wchar_t *from, const wchar_t *to, DWORD flags) {
    enum { LONGEST_PAUSE_MS = 512 };
    for (DWORD pause = 1; !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | flags); pause *= 2) {
        if (pause > LONGEST_PAUSE_MS ||
            (GetLastError() != ERROR_ACCESS_DENIED && GetLastError() != ERROR_SHARING_VIOLATION))
            return false;
        Sleep(pause);
    }
    return true;
}

static tl_status publish(tl_new_file *file) {
    HANDLE own = tl_handle_of(file->descriptor);
    if (file->is_direct)
        return TL_OK;
    if ((file->is_in_place && !FlushFileBuffers(own)) || !mark_for_deletion(file, false))
        return tl_fail_from_last_error();
    file->descriptor = -1;
    if (!CloseHandle(own))
        return tl_fail_from_last_error();
    wchar_t *from = tl_wide_path(file->temporary), *to = from ? tl_wide_path(file->path) : NULL;
    const bool is_named = to && take_name(from, to, file->is_in_place ? MOVEFILE_WRITE_THROUGH : 0);
    const tl_status status = is_named ? TL_OK : tl_fail_from_last_error();
    if (is_named) {
        tl_free(file->temporary);
        file->temporary = NULL;
    }
    tl_free(from);
    tl_free(to);
    return status;
}

tl_status tl_new_file_commit(tl_new_file *file) {
    const tl_status status = publish(file);
    tl_new_file_discard(file);
    return status;
}

void tl_new_file_discard(tl_new_file *file) {
    if (file->descriptor >= 0)
        CloseHandle(tl_handle_of(file->descriptor));
    wchar_t *left = file->temporary ? tl_wide_path(file->temporary) : NULL;
    if (left)
        DeleteFileW(left);
    tl_free(left);
    tl_free(file->temporary);
    tl_free(file->path);
    *file = (tl_new_file){.descriptor = -1};
}
