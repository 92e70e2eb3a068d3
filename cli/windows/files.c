#include "base/windows/windows.h"
#include "system.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int last_errno(void) {
    const int code = tl_errno_of_last_error();
    return code ? code : GetLastError() == ERROR_INVALID_NAME ? ENOENT : EIO;
}

/* Takes `wide`, and gives a path with slashes for free(); or NULL. */
static char *narrow_path(wchar_t *wide) {
    char *narrow = wide ? tl_narrow_text(wide) : NULL,
         *path = narrow ? format_text("%s", narrow) : NULL;
    for (char *slash = path; slash && (slash = strchr(slash, '\\'));)
        *slash = '/';
    tl_free(narrow);
    tl_free(wide);
    return path;
}

/* In C:name the drive is no part of the name. */
char *plain_path(const char *typed) {
    const bool is_on_drive = typed[0] && typed[1] == ':' && typed[2] != '/' && typed[2] != '\\';
    char *spelt =
        is_on_drive ? format_text("%.2s./%s", typed, typed + 2) : format_text("%s", typed);
    for (char *slash = spelt; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return spelt;
}

/* Windows' own matching would take photo.jpeg for *.jpe, by its short name. */
static bool matches(const char *pattern, const char *name) {
    const char *after_star = NULL, *tried = NULL;
    while (*name) {
        if (*pattern == '*')
            after_star = ++pattern, tried = name;
        else if (*pattern == '?')
            pattern++, name += utf8_length(name);
        else if (*pattern == *name)
            pattern++, name++;
        else if (after_star)
            pattern = after_star, name = tried += utf8_length(tried);
        else
            return false;
    }
    return !pattern[strspn(pattern, "*")];
}

static void expand_from(const char *path, size_t done, name_list *found) {
    const char *wild = strpbrk(path + done, "*?"), *start = wild;
    if (!wild) {
        if (exists(path))
            add_name(found, path);
        return;
    }
    while (start > path && start[-1] != '/')
        start--;
    const char *rest = wild + strcspn(wild, "/");
    char *folder = format_text("%.*s.", (int)(start - path), path);
    char *pattern = fold_case(format_text("%.*s", (int)(rest - start), start));
    name_list names = {0};
    list_folder(folder, add_name, &names);
    sort_names(&names);
    for (size_t i = 0; i < names.count; i++) {
        char *name = fold_case(format_text("%s", names.items[i]));
        char *next = format_text("%.*s%s%s", (int)(start - path), path, names.items[i], rest);
        if (*name != '.' && matches(pattern, name) && !is_hidden(next))
            expand_from(next, strlen(next) - strlen(rest), found);
        free(name);
        free(next);
    }
    free_names(&names);
    free(folder);
    free(pattern);
}

void expand_pattern(const char *typed, void (*add)(void *user, const char *path), void *user) {
    char *path = plain_path(typed);
    const size_t mark = starts_with(path, "//?/") ? strlen("//?/") : 0;
    name_list found = {0};
    expand_from(path, mark, &found);
    for (size_t i = 0; i < found.count; i++)
        add(user, found.items[i]);
    if (!found.count)
        add(user, path);
    free_names(&found);
    free(path);
}

char *fold_case(char *path) {
    wchar_t *wide = tl_wide_text(path);
    char *folded = wide ? narrow_path(CharUpperW(wide)) : NULL;
    if (!folded)
        return path;
    free(path);
    return folded;
}

char *real_path(const char *path) {
    HANDLE file = tl_open_handle(path, 0, OPEN_EXISTING, 0);
    char *real = file == INVALID_HANDLE_VALUE ? NULL : narrow_path(tl_final_path(file));
    errno = last_errno();
    if (file != INVALID_HANDLE_VALUE)
        CloseHandle(file);
    return real;
}

static file_facts facts_of(HANDLE file) {
    BY_HANDLE_FILE_INFORMATION all;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &all))
        return (file_facts){0};
    const bool is_folder = all.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    return (file_facts){
        {all.dwVolumeSerialNumber, (uint64_t)all.nFileIndexHigh << 32 | all.nFileIndexLow},
        !is_folder,
        is_folder,
        !all.nFileSizeHigh && !all.nFileSizeLow};
}

int find_facts(const char *path, file_facts *facts) {
    *facts = (file_facts){0};
    if (starts_with(path, "//./pipe/")) /* looking would use up its one connection */
        return 0;
    HANDLE file = tl_open_handle(path, 0, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return last_errno();
    *facts = facts_of(file);
    CloseHandle(file);
    return 0;
}

file_identity identify_standard_input(void) {
    return facts_of(GetStdHandle(STD_INPUT_HANDLE)).identity;
}

/* Symbolic links and junctions stand for another name. A cloud's placeholder does not. */
bool is_link(const char *path) {
    FILE_ATTRIBUTE_TAG_INFO tag;
    HANDLE file = tl_open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    const bool has_tag =
        GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
        tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT;
    CloseHandle(file);
    return has_tag && IsReparseTagNameSurrogate(tag.ReparseTag);
}

bool is_hidden(const char *path) {
    wchar_t *wide = tl_wide_path(path);
    const DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    tl_free(wide);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_HIDDEN;
}

int list_folder(const char *folder, void (*add)(void *user, const char *name), void *user) {
    char *pattern = format_text("%s/*", folder);
    wchar_t *wide = tl_wide_path(pattern);
    WIN32_FIND_DATAW entry;
    HANDLE search = wide ? FindFirstFileW(wide, &entry) : INVALID_HANDLE_VALUE;
    for (bool has_entry = search != INVALID_HANDLE_VALUE; has_entry;
         has_entry = FindNextFileW(search, &entry)) {
        char *name = tl_narrow_text(entry.cFileName);
        if (!name)
            break;
        add(user, name);
        tl_free(name);
    }
    const int error =
        GetLastError() == ERROR_NO_MORE_FILES || GetLastError() == ERROR_FILE_NOT_FOUND
            ? 0
            : last_errno();
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    tl_free(wide);
    free(pattern);
    return error;
}

int make_folder(const char *path) {
    wchar_t *wide = tl_wide_path(path);
    const int error = wide && CreateDirectoryW(wide, NULL) ? 0 : last_errno();
    tl_free(wide);
    return error;
}

int replace_by_link(const char *from, const char *to, const char *spare_name) {
    wchar_t *paths[] = {tl_wide_path(from), tl_wide_path(to), tl_wide_path(spare_name)};
    int error = paths[0] && paths[1] && paths[2] && CreateHardLinkW(paths[2], paths[0], NULL)
                    ? 0
                    : last_errno();
    if (!error && !MoveFileExW(paths[2], paths[1], MOVEFILE_REPLACE_EXISTING)) {
        error = last_errno();
        DeleteFileW(paths[2]);
    }
    for (size_t i = 0; i < COUNT(paths); i++)
        tl_free(paths[i]);
    return error;
}

FILE *open_to_read(const char *path) {
    wchar_t *wide = tl_wide_path(path);
    errno = ENOENT;
    FILE *file = wide ? _wfopen(wide, L"rb") : NULL;
    tl_free(wide);
    return file;
}
