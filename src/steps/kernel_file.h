/* ARG=@FILE of --kernel. */
#ifndef TL_STEPS_KERNEL_FILE_H
#define TL_STEPS_KERNEL_FILE_H

#include "plan/stage.h"
#include "steps/arguments.h"

/* Gives the argument the file's picture, or else its numbers. */
tl_status tl_read_kernel_file(tl_arguments *arguments, const char *path,
                              tl_user_argument *argument);

static inline size_t tl_user_picture_bytes(const tl_user_picture *picture) {
    return (size_t)(picture->width * picture->height * picture->slices) *
           tl_format_bytes(picture->format);
}

#endif
