#include "base/numbers.h"
#include "base/system.h"
#include "base/thread.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 1024 };

/* The rest of the first line of `path` that starts with `prefix`. */
static bool find_line(const char *path, const char *prefix, char rest[LINE_BYTES]) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const size_t length = strlen(prefix);
    bool found = false;
    while (!found && fgets(rest, LINE_BYTES, file))
        found = strncmp(rest, prefix, length) == 0;
    fclose(file);
    if (found) {
        memmove(rest, rest + length, strlen(rest + length) + 1);
        rest[strcspn(rest, "\n")] = '\0';
    }
    return found;
}

/* A control file's first number, over its second if it has one. "max" and -1 are no limit. */
static int64_t read_limit(const char *group, const char *name) {
    char path[2 * LINE_BYTES], line[LINE_BYTES], *end;
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, name);
    if (!find_line(path, "", line))
        return INT64_MAX;
    const int64_t limit = strtoll(line, &end, 10), period = strtoll(end, NULL, 10);
    if (limit <= 0)
        return INT64_MAX;
    return period > 0 ? tl_divide_up(limit, period) : limit;
}

/* The tightest limit from this process's cgroup (version 2) up to the root. */
static int64_t cgroup_limit(const char *name) {
    char group[LINE_BYTES];
    if (!find_line("/proc/self/cgroup", "0::", group))
        group[0] = '\0';
    int64_t limit = read_limit(group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = tl_min(limit, read_limit(group, name));
    }
    return limit;
}

int tl_usable_cpus(void) {
    cpu_set_t set;
    int64_t cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
    cpus = tl_min(cpus, cgroup_limit("cpu.max"));
    const int64_t version1_quota = read_limit("/cpu", "cpu.cfs_quota_us");
    if (version1_quota != INT64_MAX)
        cpus = tl_min(cpus, (version1_quota - 1) / read_limit("/cpu", "cpu.cfs_period_us") + 1);
    return (int)tl_max(cpus, 1);
}

static uint64_t usable_memory;

static void find_usable_memory(void) {
    const int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const int64_t version1_limit = read_limit("/memory", "memory.limit_in_bytes");
    usable_memory = (uint64_t)tl_min(installed, tl_min(cgroup_limit("memory.max"), version1_limit));
}

uint64_t tl_usable_memory(void) {
    static tl_once once = TL_ONCE_INIT;
    tl_call_once(&once, find_usable_memory);
    return usable_memory;
}

void tl_cpu_model(char *name, size_t capacity) {
    char line[LINE_BYTES];
    const bool found = find_line("/proc/cpuinfo", "model name", line);
    snprintf(name, capacity, "%s", found ? line + strspn(line, "\t :") : "CPU");
}
