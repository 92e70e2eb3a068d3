#include "system.h"

#include "text.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

char **start_program(int count, char **arguments) {
    /* A closed pipe and a file size limit are write errors like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return arguments + (count > 0);
}

char *plain_path(const char *typed) {
    return format_text("%s", typed);
}

void expand_pattern(const char *typed, void (*add)(void *user, const char *path), void *user) {
    add(user, typed);
}

char *fold_case(char *path) {
#ifdef __APPLE__
    for (char *letter = path; *letter; letter++)
        *letter = *letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter;
#endif
    return path;
}

char *real_path(const char *path) {
    return realpath(path, NULL);
}

static file_facts facts_of(const struct stat *all) {
    file_facts facts = {{0}, S_ISREG(all->st_mode), S_ISDIR(all->st_mode), all->st_size == 0};
    if (facts.is_regular || facts.is_folder)
        facts.identity = (file_identity){(uint64_t)all->st_dev, all->st_ino};
    return facts;
}

int find_facts(const char *path, file_facts *facts) {
    struct stat all;
    const int error = stat(path, &all) == 0 ? 0 : errno;
    *facts = error ? (file_facts){0} : facts_of(&all);
    return error;
}

file_identity identify_standard_input(void) {
    struct stat all;
    return fstat(STDIN_FILENO, &all) == 0 ? facts_of(&all).identity : (file_identity){0};
}

bool is_link(const char *path) {
    struct stat all;
    return lstat(path, &all) == 0 && S_ISLNK(all.st_mode);
}

bool is_hidden(const char *path) {
    (void)path;
    return false;
}

int list_folder(const char *folder, void (*add)(void *user, const char *name), void *user) {
    DIR *listing = opendir(folder);
    if (!listing)
        return errno;
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        add(user, entry->d_name);
    const int error = errno;
    closedir(listing);
    return error;
}

int make_folder(const char *path) {
    return mkdir(path, 0777) == 0 ? 0 : errno;
}

int replace_by_link(const char *from, const char *to, const char *spare_name) {
    if (link(from, spare_name) != 0)
        return errno;
    const int error = rename(spare_name, to) == 0 ? 0 : errno;
    unlink(spare_name);
    return error;
}

FILE *open_to_read(const char *path) {
    return fopen(path, "rb");
}

/* Whether to try again: the parent may have left the descriptor non-blocking. */
static bool wait_for(int descriptor, short event) {
    struct pollfd wanted = {.fd = descriptor, .events = event};
    return errno == EINTR || (errno == EAGAIN && (poll(&wanted, 1, -1) >= 0 || errno == EINTR));
}

int64_t read_standard_input(void *user, void *bytes, size_t capacity) {
    (void)user;
    ssize_t got;
    do
        got = read(STDIN_FILENO, bytes, capacity);
    while (got < 0 && wait_for(STDIN_FILENO, POLLIN));
    return got;
}

int64_t write_standard_output(void *user, const void *bytes, size_t size) {
    (void)user;
    ssize_t wrote;
    do
        wrote = write(STDOUT_FILENO, bytes, size);
    while (wrote < 0 && wait_for(STDOUT_FILENO, POLLOUT));
    return wrote;
}

bool is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

size_t terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void lock_standard_error(void) {
    flockfile(stderr);
}

void unlock_standard_error(void) {
    funlockfile(stderr);
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int process_number(void) {
    return (int)getpid();
}
