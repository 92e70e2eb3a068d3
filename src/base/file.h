/* Files. Messages give the cause alone, and the caller adds the name. */
#ifndef TL_BASE_FILE_H
#define TL_BASE_FILE_H

#include "base/text.h"

enum { TL_PATH_BYTES = 4096 };

#ifdef _WIN32 /* where paths are UTF-8, of any length */
#define TL_SEPARATORS "/\\"
#define TL_CACHE_VARIABLE "LOCALAPPDATA"
#define TL_CACHE_FOLDER "/trilobe/cache"
#else
#define TL_SEPARATORS "/"
#define TL_CACHE_VARIABLE "HOME"
#define TL_CACHE_FOLDER "/.cache/trilobe"
#endif

/* An environment variable that holds a path. False if it is empty, unset or too long. */
bool tl_path_variable(const char *name, char path[TL_PATH_BYTES]);

/* Appends the file to `content`; one of more than `limit` bytes is TL_ERROR_LIMIT. */
tl_status tl_file_read_all(const char *path, size_t limit, tl_text *content);
/* Makes a folder and its parents. */
tl_status tl_make_folders(const char *path);
/* Sets the message from errno. */
tl_status tl_fail_from_errno(void);

/* A file, pipe or device that is open for reading. */
typedef struct tl_input_file {
    int descriptor; /* -1 when closed */
    bool is_seekable;
    uint64_t size; /* if it is seekable */
} tl_input_file;

tl_status tl_input_file_open(tl_input_file *file, const char *path);
/* Gets some bytes, or none at the end. `position` matters only if the file is seekable. */
tl_status tl_input_file_read(const tl_input_file *file, uint64_t position, void *bytes,
                             size_t capacity, size_t *got);
void tl_input_file_close(tl_input_file *file);

/* Adds to the end of a file that has no name, and is made on first need. */
tl_status tl_input_file_spool(tl_input_file *file, const void *bytes, size_t size);

tl_status tl_write_all(int descriptor, const void *bytes, size_t size);
/* Whether both paths lead to one regular file. */
bool tl_same_file(const char *a, const char *b);
bool tl_path_exists(const char *path);
/* Whether the path leads to a regular file that is not empty. */
bool tl_file_has_content(const char *path);
/* How many more files the process can open, if that is less than `enough`. */
int tl_spare_descriptors(int enough);

#endif
