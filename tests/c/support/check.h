/* Assertions for the C tests. The first that fails ends the program. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <trilobe/trilobe.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_OK(call) CHECK((call) == TL_OK)
/* The call fails with that status, and its message holds `words`. */
#define CHECK_FAILS(call, status, words) CHECK((call) == (status) && message_has(words))

_Noreturn void check_failed(const char *file, int line, const char *condition);
int message_has(const char *words);
/* Says why, and ends the program as skipped. */
_Noreturn void skip_test(const char *reason);

/* The devices that tests run on, from $TRILOBE_TEST_DEVICES ("cuda opencl:1"): NULL past the
 * last. One named there must work. Without it: the CPU, and CUDA and OpenCL where they work. */
const char *test_device(size_t index);
tl_context *open_context(const char *device);

/* Seeded random numbers; both ends are included. */
uint64_t random_bits(uint64_t *state);
int64_t random_between(uint64_t *state, int64_t low, int64_t high);

/* The number at a place of the command line, or `fallback` if that is shorter. */
int64_t number_at(int count, char **arguments, int place, int64_t fallback);
/* `choice` is "all", a case's number, or "basic" for the first `basic_count`. */
bool is_chosen_case(const char *choice, size_t number, size_t basic_count);

#endif
