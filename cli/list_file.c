#include "list_file.h"

#include "handles.h"
#include "report.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

static int read_all(const char *path, text *content) {
    FILE *file = is_standard_stream(path) ? stdin : fopen(path, "rb");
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

/* Returns false, and leaves `content` as it was, if it is not in that encoding. */
static bool convert_to_utf8(const char *encoding, text *content) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return false;
    text converted = {0};
    char *in = content->data;
    size_t left = content->length;
    bool is_valid = true;
    do {
        char block[4096], *out = block;
        size_t room = sizeof block;
        is_valid = iconv(converter, &in, &left, &out, &room) != (size_t)-1 || errno == E2BIG;
        append_bytes(&converted, block, sizeof block - room);
    } while (is_valid && left > 0);
    iconv_close(converter);
    free(is_valid ? content->data : converted.data);
    if (is_valid)
        *content = converted;
    return is_valid;
}

/* PowerShell's > and Notepad's "Unicode" write UTF-16, with a byte-order mark. */
static bool is_utf16(const text *content) {
    return starts_with(content->data, "\xFF\xFE") || starts_with(content->data, "\xFE\xFF");
}

static bool exists(const char *name) {
    return access(name, F_OK) == 0;
}

/* Takes off the spaces and quotes around a name, and a spreadsheet's empty cells after it, unless
 * they are part of it. A comment becomes empty. */
static char *tidy(char *name) {
    if (exists(name))
        return name;
    if (starts_with(name, UTF8_MARK)) /* of lists that were joined */
        name += strlen(UTF8_MARK);
    name += strspn(name, " \t");
    size_t length = strlen(name);
    while (length > 0 && strchr(" \t,;", name[length - 1]) && !exists(name))
        name[--length] = '\0';
    if ((starts_with(name, "# ") || strcmp(name, "#") == 0) && !exists(name))
        return name + length;
    if (exists(name) || length < 2 || name[0] != '"' || name[length - 1] != '"')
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
    if (status == 0 && is_utf16(&content) && !convert_to_utf8("UTF-16", &content))
        status = WRONG_USAGE("--files-from %s: it is not valid UTF-16; save it as UTF-8", path);
    /* Names that end in NUL, as "find -print0" writes them, are taken exactly. */
    const bool is_exact = strlen(content.data) < content.length;
    char *name = content.data + (starts_with(content.data, UTF8_MARK) ? strlen(UTF8_MARK) : 0);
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
