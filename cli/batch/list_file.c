#include "batch/list_file.h"

#include "handles.h"
#include "report.h"
#include "system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char BYTE_ORDER_MARK[] = "\uFEFF";

static int read_all(const char *path, text *content) {
    FILE *file = is_standard_stream(path) ? stdin : open_to_read(path);
    char block[16384];
    append(content, "");
    for (size_t got; file && (got = fread(block, 1, sizeof block, file)) > 0;)
        append_bytes(content, block, got);
    const bool failed = !file || ferror(file);
    if (failed)
        report("--files-from %s: %s", path, strerror(errno));
    if (file && file != stdin)
        fclose(file);
    return failed ? EXIT_FAILURE : 0;
}

/* Takes off the spaces and quotes around a name, and a spreadsheet's empty cells after it. A
 * comment becomes empty. */
static char *tidy(char *name) {
    if (starts_with(name, BYTE_ORDER_MARK)) /* lists that were joined have several */
        name += strlen(BYTE_ORDER_MARK);
    name += strspn(name, " \t");
    size_t length = strlen(name);
    while (length > 0 && strchr(" \t,;", name[length - 1]))
        name[--length] = '\0';
    if (starts_with(name, "# ") || strcmp(name, "#") == 0)
        return name + length;
    if (length < 2 || name[0] != '"' || name[length - 1] != '"')
        return name;
    char *out = name;
    for (size_t i = 1; i + 1 < length; i++) {
        *out++ = name[i];
        i += name[i] == '"' && name[i + 1] == '"';
    }
    *out = '\0';
    return name;
}

int read_list_file(const char *path, void (*add)(void *user, const char *name), void *user) {
    text content = {0};
    int status = read_all(path, &content);
    if (starts_with(content.data, "\xFF\xFE") || starts_with(content.data, "\xFE\xFF"))
        status = WRONG_USAGE("--files-from %s: it is UTF-16; save it as UTF-8 (in PowerShell, with "
                             "Out-File -Encoding utf8)",
                             path);
    /* Names that end in NUL, as "find -print0" writes them, are taken exactly. */
    const bool is_exact = strlen(content.data) < content.length;
    char *name = content.data;
    for (size_t length; status == 0 && name < content.data + content.length; name += length + 1) {
        length = strcspn(name, is_exact ? "" : "\r\n");
        name[length] = '\0';
        const char *found = is_exact ? name : tidy(name);
        if (*found)
            add(user, is_standard_stream(found) ? "./-" : found);
    }
    free(content.data);
    return status;
}
