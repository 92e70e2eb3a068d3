#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

tl_status tl_fail_from_errno(void) {
    const int code = errno;
    char buffer[256];
    return TL_FAIL(code == ENOMEM ? TL_ERROR_MEMORY : TL_ERROR_IO, "%s",
                   strerror_r(code, buffer, sizeof buffer));
}

tl_status tl_old_file_open(tl_old_file *file, const char *path) {
    *file = (tl_old_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (file->descriptor < 0)
        return tl_fail_from_errno();
    struct stat facts;
    /* Files that the kernel makes up claim to be empty. */
    if (fstat(file->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0) {
        file->is_seekable = true;
        file->size = (uint64_t)facts.st_size;
    }
    return TL_OK;
}

tl_status tl_old_file_read(const tl_old_file *file, uint64_t position, void *bytes, size_t capacity,
                           size_t *got) {
    ssize_t count;
    do
        count = file->is_seekable ? pread(file->descriptor, bytes, capacity, (off_t)position)
                                  : read(file->descriptor, bytes, capacity);
    while (count < 0 && errno == EINTR);
    *got = count < 0 ? 0 : (size_t)count;
    return count < 0 ? tl_fail_from_errno() : TL_OK;
}

void tl_old_file_close(tl_old_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

tl_status tl_file_read_all(const char *path, size_t limit, tl_text *content) {
    tl_old_file file;
    tl_status status = tl_old_file_open(&file, path);
    for (size_t total = 0, got = 1; status == TL_OK && got != 0; total += got) {
        char block[16384];
        status = tl_old_file_read(&file, total, block, sizeof block, &got);
        if (status == TL_OK && total + got > limit) {
            status = TL_FAIL(TL_ERROR_LIMIT, "the file is larger than %zu bytes", limit);
        } else if (status == TL_OK) {
            tl_text_append(content, block, got);
            status = tl_text_status(content);
        }
    }
    tl_old_file_close(&file);
    return status;
}

tl_status tl_make_folders(const char *path) {
    char *partial = tl_duplicate_text(path);
    if (!partial)
        return TL_ERROR_MEMORY;
    tl_status status = TL_OK;
    for (size_t end = 1; status == TL_OK && path[end - 1]; end++) {
        if (path[end] != '/' && path[end])
            continue;
        partial[end] = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            status = tl_fail_from_errno();
        partial[end] = path[end];
    }
    tl_free(partial);
    return status;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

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
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(file->path), file->path);
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    while (file->descriptor < 0) {
        TL_TRY(name_temporary(file));
        file->descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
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
    file->is_direct = exists && !S_ISREG(old.st_mode);
    if (file->is_direct) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return file->descriptor < 0 ? tl_fail_from_errno() : TL_OK;
    }
    if (exists && access(path, W_OK) != 0)
        return tl_fail_from_errno();
    char resolved[PATH_MAX];
    file->path = tl_duplicate_text(exists && realpath(path, resolved) ? resolved : path);
    if (!file->path)
        return TL_ERROR_MEMORY;
    TL_TRY(open_temporary(file));
    if (exists)
        fchmod(file->descriptor, old.st_mode & 0777);
    return TL_OK;
}

tl_status tl_new_file_open(tl_new_file *file, const char *path) {
    *file = (tl_new_file){.descriptor = -1};
    const tl_status status = open_new_file(file, path);
    if (status != TL_OK)
        tl_new_file_discard(file);
    return status;
}

tl_status tl_new_file_write(tl_new_file *file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t wrote = write(file->descriptor, (const char *)bytes + done, size - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            return tl_fail_from_errno();
    }
    return TL_OK;
}

tl_status tl_new_file_seek(tl_new_file *file, uint64_t position) {
    return lseek(file->descriptor, (off_t)position, SEEK_SET) < 0 ? tl_fail_from_errno() : TL_OK;
}

static tl_status publish(tl_new_file *file) {
    if (!file->is_direct && !file->temporary) {
        char unnamed[64];
        snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", file->descriptor);
        /* A link cannot replace a file; a rename can. */
        const char *name = file->path;
        while (linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0) {
            if (errno != EEXIST)
                return fail_unnamed(file);
            TL_TRY(name_temporary(file));
            name = file->temporary;
        }
    }
    const int closed = close(file->descriptor);
    file->descriptor = -1;
    if (closed != 0 || (file->temporary && rename(file->temporary, file->path) != 0))
        return tl_fail_from_errno();
    tl_free(file->temporary);
    file->temporary = NULL;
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
