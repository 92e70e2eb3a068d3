/* A file that appears whole or not at all, even if the process is killed. It follows symbolic
 * links, and keeps the mode of the file that it replaces. Only a regular file is ever replaced: a
 * device, a pipe or a link to an open descriptor is written through. */
#ifndef TL_BASE_NEW_FILE_H
#define TL_BASE_NEW_FILE_H

#include "base/file.h"

typedef struct tl_new_file {
    int descriptor;
    bool is_direct; /* not atomic, and perhaps not seekable */
    bool is_in_place, replaces;
    const char *lost_attribute; /* in place: what of the old file could not be copied, or NULL */
    char *path;
    char *temporary; /* its name so far; NULL while it has none */
} tl_new_file;

/* In place, the old file is the only copy: the new one takes its owner, ACL and extended
 * attributes, and is on the disk before it takes its name. */
tl_status tl_new_file_open(tl_new_file *file, const char *path, bool is_in_place);
tl_status tl_new_file_seek(tl_new_file *file, uint64_t position);
/* Either of these closes it. Discarding a closed file, or one that did not open, does nothing. */
tl_status tl_new_file_commit(tl_new_file *file);
void tl_new_file_discard(tl_new_file *file);

#endif
