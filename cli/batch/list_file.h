/* Reads the list of --files-from, as editors, shells and spreadsheets save it. */
#ifndef CLI_LIST_FILE_H
#define CLI_LIST_FILE_H

/* `path` may be "-". Calls `add` with each name, and returns the exit status. */
int read_list_file(const char *path, void (*add)(void *user, const char *name), void *user);

#endif
