/* What the command asks of the operating system: posix/ and windows/ answer. A function that can
 * fail gives 0 or an errno. Paths have slashes. */
#ifndef CLI_SYSTEM_H
#define CLI_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Readies the standard streams, and gives the arguments after the program's name, in UTF-8. */
char **start_program(int count, char **arguments);

/* ---- Paths ---------------------------------------------------------------------------------- */

/* A path that someone typed, as the rest of the command takes it; for free(). */
char *plain_path(const char *typed);
/* Calls `add` with each file that a pattern stands for, where no shell has done that; or else with
 * the plain path. */
void expand_pattern(const char *typed, void (*add)(void *user, const char *path), void *user);
/* Takes a path for free(), and gives one that is equal for all spellings of a name. */
char *fold_case(char *path);
/* Without links, for free(); or NULL, with errno set. */
char *real_path(const char *path);

/* ---- Files ---------------------------------------------------------------------------------- */

typedef struct file_identity {
    uint64_t device;
    uint64_t inode; /* 0 for what is no file or folder on a disk */
} file_identity;

typedef struct file_facts {
    file_identity identity;
    bool is_regular, is_folder, is_empty;
} file_facts;

/* It follows links. After a failure, the facts are zeros. */
int find_facts(const char *path, file_facts *facts);
file_identity identify_standard_input(void);
bool is_link(const char *path);
/* Whether a walk passes over it though its name starts with no dot. */
bool is_hidden(const char *path);

static inline bool exists(const char *path) {
    return find_facts(path, &(file_facts){0}) == 0;
}

/* Calls `add` with each name in it, in any order. */
int list_folder(const char *folder, void (*add)(void *user, const char *name), void *user);
int make_folder(const char *path);
/* Replaces `to` by a hard link to `from`, by way of a name that does not exist. */
int replace_by_link(const char *from, const char *to, const char *spare_name);
FILE *open_to_read(const char *path);

/* ---- The standard streams, and time --------------------------------------------------------- */

/* The library's callbacks. */
int64_t read_standard_input(void *user, void *bytes, size_t capacity);
int64_t write_standard_output(void *user, const void *bytes, size_t size);
bool is_terminal(FILE *stream);
/* Of the terminal that is standard error; or 0. */
size_t terminal_columns(void);
void lock_standard_error(void);
void unlock_standard_error(void);

double seconds_now(void);
int process_number(void);

#endif
