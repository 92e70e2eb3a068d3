/* Files. Messages give the cause alone, and the caller adds the name. */
#ifndef TL_BASE_FILE_H
#define TL_BASE_FILE_H

#include "base/text.h"

/* Appends the file to `content`; one of more than `limit` bytes is TL_ERROR_LIMIT. */
tl_status tl_file_read_all(const char *path, size_t limit, tl_text *content);
/* Makes a folder and its parents. */
tl_status tl_make_folders(const char *path);
/* Sets the message from errno. */
tl_status tl_fail_from_errno(void);

/* A file, pipe or device that is open for reading. */
typedef struct tl_old_file {
    int descriptor; /* -1 when closed */
    bool is_seekable;
    uint64_t size; /* if it is seekable */
} tl_old_file;

tl_status tl_old_file_open(tl_old_file *file, const char *path);
/* Gets some bytes, or none at the end. `position` matters only if the file is seekable. */
tl_status tl_old_file_read(const tl_old_file *file, uint64_t position, void *bytes, size_t capacity,
                           size_t *got);
void tl_old_file_close(tl_old_file *file);

/* A file that appears whole or not at all, even if the process is killed. It keeps the mode of
 * the file that it replaces and follows symbolic links. A device or pipe is written directly. */
typedef struct tl_new_file {
    int descriptor;
    bool is_direct; /* not atomic, and perhaps not seekable */
    char *path;
    char *temporary; /* its name so far; NULL while it has none */
} tl_new_file;

tl_status tl_new_file_open(tl_new_file *file, const char *path);
tl_status tl_new_file_write(tl_new_file *file, const void *bytes, size_t size);
tl_status tl_new_file_seek(tl_new_file *file, uint64_t position);
/* Either of these closes it. Discarding a closed file, or one that did not open, does nothing. */
tl_status tl_new_file_commit(tl_new_file *file);
void tl_new_file_discard(tl_new_file *file);

#endif
