#ifndef TL_BASE_POSIX_ATTRIBUTES_H
#define TL_BASE_POSIX_ATTRIBUTES_H

#include "base/new_file.h"

/* Those of the file that it will replace, with the ACL. What cannot be had is its lost_attribute.
 */
tl_status tl_copy_extended_attributes(tl_new_file *file);

#endif
