/* Public structs that start with their size, from callers built against any release. */
#ifndef TL_BASE_SIZED_H
#define TL_BASE_SIZED_H

#include <trilobe/trilobe.h>

/* Fills `ours` from `theirs`, which may be NULL; fields that it lacks are zero. A newer caller's
 * extra fields must be zero too. */
tl_status tl_sized_read(void *ours, size_t size, const void *theirs);
/* Fills as much of `theirs` as it has, keeping its struct_size. */
tl_status tl_sized_write(void *theirs, const void *ours, size_t size);

#define TL_SIZED_READ(ours, theirs) tl_sized_read(ours, sizeof *(ours), theirs)
#define TL_SIZED_WRITE(theirs, ours) tl_sized_write(theirs, ours, sizeof *(ours))

#endif
