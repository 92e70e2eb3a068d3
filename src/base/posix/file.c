#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tl_path_variable(const char *name, char path[TL_PATH_BYTES]) {
    const char *value = getenv(name);
    return value && *value && snprintf(path, TL_PATH_BYTES, "%s", value) < TL_PATH_BYTES;
}

tl_status tl_input_file_open(tl_input_file *file, const char *path) {
    *file = (tl_input_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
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

tl_status tl_input_file_read(const tl_input_file *file, uint64_t position, void *bytes,
                             size_t capacity, size_t *got) {
    ssize_t count;
    do
        count = file->is_seekable ? pread(file->descriptor, bytes, capacity, (off_t)position)
                                  : read(file->descriptor, bytes, capacity);
    while (count < 0 && errno == EINTR);
    *got = count < 0 ? 0 : (size_t)count;
    return count < 0 ? tl_fail_from_errno() : TL_OK;
}

void tl_input_file_close(tl_input_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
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

tl_status tl_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t wrote = write(descriptor, (const char *)bytes + done, size - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno == EAGAIN) /* a descriptor that was handed to us may not block */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return tl_fail_from_errno();
    }
    return TL_OK;
}

tl_status tl_input_file_spool(tl_input_file *file, const void *bytes, size_t size) {
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;
    if (file->descriptor < 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/trilobe-XXXXXX", folder);
        *file = (tl_input_file){.descriptor = mkostemp(path, O_CLOEXEC), .is_seekable = true};
        if (file->descriptor >= 0)
            unlink(path);
    }
    const tl_status status =
        file->descriptor < 0 ? tl_fail_from_errno() : tl_write_all(file->descriptor, bytes, size);
    file->size += size;
    return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "keeping it in %s ($TMPDIR)", folder);
}

bool tl_same_file(const char *a, const char *b) {
    struct stat one, other;
    return stat(a, &one) == 0 && S_ISREG(one.st_mode) && stat(b, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

bool tl_path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool tl_file_has_content(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

/* The lowest numbers are taken first, so the search starts from the top. */
int tl_spare_descriptors(int enough) {
    const long limit = sysconf(_SC_OPEN_MAX);
    int spare = limit < 0 || limit > INT_MAX ? enough : 0;
    for (long number = limit; number > 0 && spare < enough;) {
        struct pollfd asked[64];
        nfds_t count = 0;
        while (count < sizeof asked / sizeof *asked && number > 0)
            asked[count++] = (struct pollfd){.fd = (int)--number};
        poll(asked, count, 0);
        while (count-- > 0)
            spare += asked[count].revents == POLLNVAL;
    }
    return spare < enough ? spare : enough;
}
