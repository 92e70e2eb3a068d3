#include "base/system.h"

#include <stdio.h>
#include <sys/sysctl.h>
#include <unistd.h>

int tl_usable_cpus(void) {
    const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return cpus > 1 ? (int)cpus : 1;
}

uint64_t tl_usable_memory(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void tl_cpu_model(char *name, size_t capacity) {
    if (sysctlbyname("machdep.cpu.brand_string", name, &(size_t){capacity}, NULL, 0) != 0)
        snprintf(name, capacity, "CPU");
}
