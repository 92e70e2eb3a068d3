/* Windows' header, and its paths and errors. The command's files for Windows use this too. */
#ifndef TL_BASE_WINDOWS_WINDOWS_H
#define TL_BASE_WINDOWS_WINDOWS_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <trilobe/trilobe.h>

enum { TL_SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

/* New strings for tl_free; or NULL, with the last error set. */
wchar_t *tl_wide_text(const char *text);
char *tl_narrow_text(const wchar_t *text);
/* Absolute, and marked so that it may have any length. */
wchar_t *tl_wide_path(const char *path);
/* The same of the file that a handle or its links lead to. */
wchar_t *tl_final_path(HANDLE file);

/* CreateFileW, which lets others do anything meanwhile. A folder can be opened too. */
HANDLE tl_open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags);

/* The nearest errno to the last error, or 0 if none is near. */
int tl_errno_of_last_error(void);
/* Sets the message from the last error. */
tl_status tl_fail_from_last_error(void);

#endif
