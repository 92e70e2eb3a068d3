#include "support/system.h"

#include "support/check.h"

#ifdef _WIN32
#include "base/windows/windows.h"

void set_variable(const char *name, const char *value) {
    CHECK(_putenv_s(name, value) == 0);
}

void pause_briefly(void) {
    Sleep(1);
}

size_t page_bytes(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

void *map_with_fences(size_t bytes) {
    char *mapping = VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS);
    CHECK(mapping && VirtualAlloc(mapping + page_bytes(), bytes - 2 * page_bytes(), MEM_COMMIT,
                                  PAGE_READWRITE));
    return mapping;
}

void unmap(void *mapping, size_t bytes) {
    (void)bytes;
    VirtualFree(mapping, 0, MEM_RELEASE);
}
#else
#include <sys/mman.h>
#include <unistd.h>

void set_variable(const char *name, const char *value) {
    CHECK(setenv(name, value, 1) == 0);
}

void pause_briefly(void) {
    usleep(500);
}

size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *map_with_fences(size_t bytes) {
    char *mapping = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping != MAP_FAILED);
    CHECK(mprotect(mapping + page_bytes(), bytes - 2 * page_bytes(), PROT_READ | PROT_WRITE) == 0);
    return mapping;
}

void unmap(void *mapping, size_t bytes) {
    munmap(mapping, bytes);
}
#endif
