#include "base/posix/attributes.h"

#include <copyfile.h>
#include <fcntl.h>
#include <unistd.h>

tl_status tl_copy_extended_attributes(tl_new_file *file) {
    const int old = open(file->path, O_RDONLY | O_CLOEXEC);
    if (old < 0 || fcopyfile(old, file->descriptor, NULL, COPYFILE_ACL | COPYFILE_XATTR) != 0)
        file->lost_attribute = "its ACL or extended attributes";
    if (old >= 0)
        close(old);
    return TL_OK;
}
