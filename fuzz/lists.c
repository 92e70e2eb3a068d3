/* The command's lists of files: no name is empty, or longer than the list. */
#include "fuzz.h"

#include "base/file.h"
#include "batch/list_file.h"

#include <sys/mman.h>
#include <unistd.h>

static void check_name(void *size, const char *name) {
    REQUIRE(*name && (strlen(name) <= *(size_t *)size || strcmp(name, "./-") == 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int list = memfd_create("list", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", list);
    REQUIRE(tl_write_all(list, data, size) == TL_OK);
    REQUIRE(read_list_file(path, check_name, &size) != EXIT_FAILURE);
    close(list);
    return 0;
}
