/* An entry is the binary, followed by a checksum that depends on its key too: drivers crash on
 * damaged binaries. */
#include "gpu/compile/disk_cache.h"

#include "base/new_file.h"

#include <stdio.h>
#include <string.h>

enum { MAX_ENTRY_BYTES = 64 << 20 };

tl_cache_key tl_cache_key_of(const char *const *facts) {
    tl_cache_key key = {{1, 2}};
    for (; *facts; facts++)
        for (int i = 0; i < 2; i++)
            key.hash[i] = tl_hash(*facts, strlen(*facts), key.hash[i]);
    return key;
}

/* Gives the length of the folder's part, or 0 if there is no cache. */
static size_t find_entry(tl_cache_key key, char path[TL_PATH_BYTES]) {
    static const char *const PLACES[][2] = {{"TRILOBE_CACHE_DIR", ""},
                                            {"XDG_CACHE_HOME", "/trilobe"},
                                            {TL_CACHE_VARIABLE, TL_CACHE_FOLDER}};
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        char root[TL_PATH_BYTES];
        if (!tl_path_variable(PLACES[i][0], root))
            continue;
        const int length =
            snprintf(path, TL_PATH_BYTES, "%s%s/%016llx%016llx.bin", root, PLACES[i][1],
                     (unsigned long long)key.hash[0], (unsigned long long)key.hash[1]);
        return length < TL_PATH_BYTES ? strlen(root) + strlen(PLACES[i][1]) : 0;
    }
    return 0;
}

static uint64_t checksum(tl_cache_key key, tl_bytes binary) {
    return tl_hash(binary.data, binary.size, key.hash[0]);
}

bool tl_cache_read(tl_cache_key key, tl_text *file, tl_bytes *binary) {
    char path[TL_PATH_BYTES];
    uint64_t sum;
    if (!find_entry(key, path) || tl_file_read_all(path, MAX_ENTRY_BYTES, file) != TL_OK ||
        file->length <= sizeof sum)
        return false;
    *binary = (tl_bytes){(const uint8_t *)file->data, file->length - sizeof sum};
    memcpy(&sum, file->data + binary->size, sizeof sum);
    return sum == checksum(key, *binary);
}

void tl_cache_write(tl_cache_key key, tl_bytes binary) {
    char path[TL_PATH_BYTES];
    const size_t folder = find_entry(key, path);
    if (!folder)
        return;
    path[folder] = '\0';
    if (tl_make_folders(path) != TL_OK)
        return;
    path[folder] = '/';
    const uint64_t sum = checksum(key, binary);
    tl_new_file file;
    if (tl_new_file_open(&file, path, false) == TL_OK &&
        tl_write_all(file.descriptor, binary.data, binary.size) == TL_OK &&
        tl_write_all(file.descriptor, &sum, sizeof sum) == TL_OK)
        tl_new_file_commit(&file);
    tl_new_file_discard(&file);
}
