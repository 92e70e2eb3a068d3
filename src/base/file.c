#include "base/file.h"

#include <errno.h>
#include <string.h>

tl_status tl_fail_from_errno(void) {
    const int code = errno;
    return TL_FAIL(code == ENOMEM ? TL_ERROR_MEMORY : TL_ERROR_IO, "%s", strerror(code));
}

tl_status tl_file_read_all(const char *path, size_t limit, tl_text *content) {
    tl_input_file file;
    tl_status status = tl_input_file_open(&file, path);
    for (size_t total = 0, got = 1; status == TL_OK && got != 0; total += got) {
        char block[16384];
        status = tl_input_file_read(&file, total, block, sizeof block, &got);
        if (status == TL_OK && total + got > limit) {
            status = TL_FAIL(TL_ERROR_LIMIT, "the file is larger than %zu bytes", limit);
        } else if (status == TL_OK) {
            tl_text_append(content, block, got);
            status = tl_text_status(content);
        }
    }
    tl_input_file_close(&file);
    return status;
}
