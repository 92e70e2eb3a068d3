#include "base/new_file.h"

#include "base/memory.h"
#include "base/posix/attributes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static const char *folder_of(const char *path, char folder[PATH_MAX]) {
    snprintf(folder, PATH_MAX, "%.*s.", folder_length(path), path);
    return folder;
}

/* ---- Where a path leads ------------------------------------------------------------------- */

/* The process whose descriptor this link stands for, or 0. */
static long owner_of_descriptor(const char *link) {
    static const char PROCESSES[] = "/proc/";
    char folder[PATH_MAX], real[PATH_MAX];
    if (!realpath(folder_of(link, folder), real) ||
        strncmp(real, PROCESSES, strlen(PROCESSES)) != 0 || strcmp(strrchr(real, '/'), "/fd") != 0)
        return 0;
    return strtol(real + strlen(PROCESSES), NULL, 10);
}

/* Follows links as far as a name that is none, or that stands for a descriptor of `process`. */
static tl_status follow_links(const char *path, tl_text *end, long *process) {
    char target[PATH_MAX];
    tl_text_print(end, "%s", path);
    *process = 0;
    for (int links = 0; links < MOST_LINKS; links++) {
        TL_TRY(tl_text_status(end));
        const ssize_t length = readlink(end->data, target, sizeof target);
        if (length < 0 || (*process = owner_of_descriptor(end->data)))
            return TL_OK;
        end->length = *target == '/' ? 0 : (size_t)folder_length(end->data);
        tl_text_append(end, target, (size_t)length);
    }
    errno = ELOOP;
    return tl_fail_from_errno();
}

/* A copy of our own descriptor shares its place in the file, so writers go on after each other. */
static tl_status open_directly(tl_new_file *file, long process) {
    if (file->is_in_place)
        return TL_FAIL(TL_ERROR_ARGUMENT, "it would be written through while it is read: name the "
                                          "file itself");
    file->is_direct = true;
    file->descriptor = process == getpid()
                           ? fcntl((int)strtol(file->path + folder_length(file->path), NULL, 10),
                                   F_DUPFD_CLOEXEC, 0)
                           : open(file->path, O_WRONLY | O_CLOEXEC | (process ? O_APPEND : 0));
    return file->descriptor < 0 ? tl_fail_from_errno() : TL_OK;
}

/* ---- What the old file passes on ---------------------------------------------------------- */

static tl_status copy_attributes(tl_new_file *file, const struct stat *old) {
    TL_TRY(tl_copy_extended_attributes(file));
    struct stat now;
    const bool is_owned = fstat(file->descriptor, &now) == 0 && now.st_uid == old->st_uid &&
                          now.st_gid == old->st_gid;
    if (!is_owned && fchown(file->descriptor, old->st_uid, old->st_gid) != 0)
        file->lost_attribute = "its owner or group";
    return TL_OK;
}

/* ---- Making it, and giving it its name ---------------------------------------------------- */

/* A fresh hidden name beside the file, short enough for any folder. */
static tl_status name_temporary(tl_new_file *file) {
    static atomic_uint serial;
    tl_text name = {0};
    tl_text_print(&name, "%.*s.trilobe-%d-%u.part", folder_length(file->path), file->path,
                  (int)getpid(), serial++);
    tl_free(file->temporary);
    file->temporary = name.data;
    return tl_text_status(&name);
}

static tl_status fail_unnamed(tl_new_file *file) {
    const tl_status status = tl_fail_from_errno();
    tl_free(file->temporary); /* the name is not ours to remove */
    file->temporary = NULL;
    return status;
}

/* A file with no name leaves nothing behind when the process is killed. Not every file system
 * has them, and naming one later needs /proc. */
static tl_status open_temporary(tl_new_file *file) {
    const mode_t mode = file->replaces ? 0600 : 0666;
#ifdef O_TMPFILE
    char folder[PATH_MAX];
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor =
            open(folder_of(file->path, folder), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
#endif
    while (file->descriptor < 0) {
        TL_TRY(name_temporary(file));
        file->descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->descriptor < 0 && errno != EEXIST)
            return fail_unnamed(file);
    }
    return TL_OK;
}

static tl_status open_new_file(tl_new_file *file, const char *path) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return tl_fail_from_errno();
    tl_text end = {0};
    long process;
    const tl_status status = follow_links(path, &end, &process);
    file->path = end.data;
    TL_TRY(status);
    if (process || (exists && !S_ISREG(old.st_mode)))
        return open_directly(file, process);
    if (exists && access(path, W_OK) != 0)
        return tl_fail_from_errno();
    file->replaces = exists;
    TL_TRY(open_temporary(file));
    if (exists && file->is_in_place)
        TL_TRY(copy_attributes(file, &old));
    if (exists)
        fchmod(file->descriptor, old.st_mode & 0777);
    return TL_OK;
}

tl_status tl_new_file_open(tl_new_file *file, const char *path, bool is_in_place) {
    *file = (tl_new_file){.descriptor = -1, .is_in_place = is_in_place};
    const tl_status status = open_new_file(file, path);
    if (status != TL_OK)
        tl_new_file_discard(file);
    return status;
}

tl_status tl_new_file_seek(tl_new_file *file, uint64_t position) {
    return lseek(file->descriptor, (off_t)position, SEEK_SET) < 0 ? tl_fail_from_errno() : TL_OK;
}

/* A link cannot replace a file; a rename can. */
static tl_status link_unnamed(tl_new_file *file) {
    char unnamed[64];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", file->descriptor);
    const char *name = file->path;
    while (linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0) {
        if (errno != EEXIST)
            return fail_unnamed(file);
        TL_TRY(name_temporary(file));
        name = file->temporary;
    }
    return TL_OK;
}

static tl_status take_name(tl_new_file *file) {
    struct stat now;
    if (lstat(file->path, &now) == 0 && !S_ISREG(now.st_mode))
        return TL_FAIL(TL_ERROR_IO, "something that is no regular file has taken its name");
    if (rename(file->temporary, file->path) != 0)
        return tl_fail_from_errno();
    tl_free(file->temporary);
    file->temporary = NULL;
    return TL_OK;
}

/* If this fails, a crash may bring back the old file, which is whole too. */
static void sync_folder(const char *path) {
    char folder[PATH_MAX];
    const int descriptor = open(folder_of(path, folder), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static tl_status publish(tl_new_file *file) {
    if (file->is_in_place && fsync(file->descriptor) != 0 && errno != EINVAL)
        return tl_fail_from_errno();
    if (!file->is_direct && !file->temporary)
        TL_TRY(link_unnamed(file));
    const int closed = close(file->descriptor);
    file->descriptor = -1;
    if (closed != 0)
        return tl_fail_from_errno();
    if (file->temporary)
        TL_TRY(take_name(file));
    if (file->is_in_place)
        sync_folder(file->path);
    return TL_OK;
}

tl_status tl_new_file_commit(tl_new_file *file) {
    const tl_status status = publish(file);
    tl_new_file_discard(file);
    return status;
}

void tl_new_file_discard(tl_new_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary)
        unlink(file->temporary);
    tl_free(file->temporary);
    tl_free(file->path);
    *file = (tl_new_file){.descriptor = -1};
}
