#include "base/posix/attributes.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

enum { ATTRIBUTE_BYTES = 64 << 10 };

static const char ACL[] = "system.posix_acl_access";

/* `room` holds two values. The system may have given the new file the same, and refuse a change. */
static bool copy_attribute(const tl_new_file *file, const char *name, char *room) {
    char *given = room + ATTRIBUTE_BYTES;
    const ssize_t size = getxattr(file->path, name, room, ATTRIBUTE_BYTES);
    return size >= 0 && ((fgetxattr(file->descriptor, name, given, ATTRIBUTE_BYTES) == size &&
                          memcmp(room, given, (size_t)size) == 0) ||
                         fsetxattr(file->descriptor, name, room, (size_t)size, 0) == 0);
}

tl_status tl_copy_extended_attributes(tl_new_file *file) {
    char *names = tl_allocate(3, ATTRIBUTE_BYTES);
    if (!names)
        return TL_ERROR_MEMORY;
    fremovexattr(file->descriptor, ACL); /* the folder's default, which the old file may lack */
    const ssize_t size = listxattr(file->path, names, ATTRIBUTE_BYTES);
    if (size < 0 && errno != ENOTSUP)
        file->lost_attribute = "its extended attributes";
    for (ssize_t at = 0; at < size; at += (ssize_t)strlen(names + at) + 1)
        if (!copy_attribute(file, names + at, names + ATTRIBUTE_BYTES))
            file->lost_attribute = strcmp(names + at, ACL) ? "its extended attributes" : "its ACL";
    tl_free(names);
    return TL_OK;
}
