#include "support/check.h"

#include <string.h>

enum { SKIPPED = 77, MAX_DEVICES = 8 };

void check_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\nlast message: %s\n", file, line, condition,
            tl_error_message());
    fflush(NULL);
    _Exit(1);
}

int message_has(const char *words) {
    return strstr(tl_error_message(), words) != NULL;
}

void skip_test(const char *reason) {
    printf("skipped: %s\n", reason);
    exit(SKIPPED);
}

static tl_status try_context(const char *device, tl_context **context) {
    const tl_context_options options = {.struct_size = sizeof options, .device = device};
    return tl_context_create(&options, context);
}

tl_context *open_context(const char *device) {
    tl_context *context;
    CHECK_OK(try_context(device, &context));
    return context;
}

const char *test_device(size_t index) {
    static char names[256];
    static const char *devices[MAX_DEVICES];
    static size_t count;
    if (!names[0]) {
        const char *chosen = getenv("TRILOBE_TEST_DEVICES");
        snprintf(names, sizeof names, "%s", chosen ? chosen : "cpu cuda opencl");
        for (char *name = strtok(names, " "); name && count < MAX_DEVICES;
             name = strtok(NULL, " ")) {
            tl_context *context = NULL;
            if (chosen || try_context(name, &context) == TL_OK)
                devices[count++] = name;
            else
                printf("skipped on %s: %s\n", name, tl_error_message());
            tl_context_free(context);
        }
    }
    return index < count ? devices[index] : NULL;
}

uint64_t random_bits(uint64_t *state) { /* SplitMix64 */
    uint64_t bits = *state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

int64_t random_between(uint64_t *state, int64_t low, int64_t high) {
    return low + (int64_t)(random_bits(state) % (uint64_t)(high - low + 1));
}

int64_t number_at(int count, char **arguments, int place, int64_t fallback) {
    return place < count ? strtoll(arguments[place], NULL, 10) : fallback;
}

bool is_chosen_case(const char *choice, size_t number, size_t basic_count) {
    if (strcmp(choice, "basic") == 0)
        return number < basic_count;
    return strcmp(choice, "all") == 0 || strtoull(choice, NULL, 10) == number;
}
