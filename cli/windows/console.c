#include "base/windows/windows.h"
#include "system.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <limits.h>
#include <shellapi.h>
#include <stdlib.h>

static UINT earlier_code_page;

static void restore_code_page(void) {
    fflush(stdout);
    SetConsoleOutputCP(earlier_code_page);
}

/* The C library's arguments are in a code page that lacks most letters. */
char **start_program(int count, char **arguments) {
    for (int descriptor = 0; descriptor <= 2; descriptor++)
        _setmode(descriptor, _O_BINARY);
    DWORD mode;
    if (GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode))
        SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    earlier_code_page = GetConsoleOutputCP();
    if ((is_terminal(stdout) || is_terminal(stderr)) && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_code_page);
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    arguments = grow(NULL, 0, sizeof *arguments);
    for (int i = 1; wide && i < count; i++) {
        arguments = grow(arguments, (size_t)i, sizeof *arguments);
        arguments[i - 1] = tl_narrow_text(wide[i]);
    }
    arguments[wide && count ? count - 1 : 0] = NULL;
    LocalFree((void *)wide);
    return arguments;
}

int64_t read_standard_input(void *user, void *bytes, size_t capacity) {
    (void)user;
    return _read(0, bytes, capacity < INT_MAX ? (unsigned)capacity : INT_MAX);
}

/* _write would call a closed pipe an invalid argument. */
int64_t write_standard_output(void *user, const void *bytes, size_t size) {
    (void)user;
    DWORD wrote;
    if (WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, size < INT_MAX ? (DWORD)size : INT_MAX,
                  &wrote, NULL))
        return wrote;
    errno = tl_errno_of_last_error();
    return -1;
}

/* _isatty is true of NUL too. */
bool is_terminal(FILE *stream) {
    return GetConsoleMode((HANDLE)_get_osfhandle(_fileno(stream)), &(DWORD){0});
}

size_t terminal_columns(void) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen)
               ? (size_t)screen.dwSize.X
               : 0;
}

void lock_standard_error(void) {
    _lock_file(stderr);
}

void unlock_standard_error(void) {
    _unlock_file(stderr);
}

double seconds_now(void) {
    LARGE_INTEGER ticks, a_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&a_second);
    return (double)ticks.QuadPart / (double)a_second.QuadPart;
}

int process_number(void) {
    return (int)GetCurrentProcessId();
}
