/* trilobe formats */
#include "handles.h"
#include "json.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const KINDS[] = {
    [TL_KIND_2D] = "2d", [TL_KIND_2D_ARRAY] = "2d-array",   [TL_KIND_3D] = "3d",
    [TL_KIND_1D] = "1d", [TL_KIND_1D_BUFFER] = "1d-buffer", [TL_KIND_1D_ARRAY] = "1d-array"};
static const char *const ACCESSES[] = {
    [TL_ACCESS_READ] = "read", [TL_ACCESS_WRITE] = "write", [TL_ACCESS_READ_WRITE] = "read-write"};

typedef struct format_list {
    tl_format *formats;
    size_t count;
} format_list;

typedef struct native_formats {
    const char *device;
    format_list lists[COUNT(KINDS)][COUNT(ACCESSES)];
} native_formats;

static bool holds(const format_list *list, tl_format format) {
    for (size_t i = 0; i < list->count; i++)
        if (list->formats[i] == format)
            return true;
    return false;
}

static bool same_lists(const format_list *a, const format_list *b) {
    for (size_t i = 0; i < a->count; i++)
        if (!holds(b, a->formats[i]))
            return false;
    return a->count == b->count;
}

static void print_files_json(void) {
    json_open("file_formats", '[');
    for (size_t index = 0; tl_file_format_at(index); index++) {
        const tl_file_format_info *format = tl_file_format_at(index);
        json_open(NULL, '{');
        json_text("name", format->name);
        json_open("extensions", '[');
        char *words = format_text("%s", format->extensions);
        for (const char *word = strtok(words, " "); word; word = strtok(NULL, " "))
            json_text(NULL, word);
        free(words);
        json_close();
        json_flag("read", format->can_read);
        json_flag("write", format->can_write);
        json_text("problem", format->problem);
        json_close();
    }
    json_close();
}

static void print_json(const native_formats *native) {
    json_open(NULL, '{');
    print_files_json();
    json_open("pixel_formats", '[');
    for (tl_order order = 1; tl_order_name(order); order++)
        for (tl_type type = 1; tl_type_name(type); type++)
            if (tl_format_bytes(TL_FORMAT(order, type)))
                json_text(NULL, name_format(TL_FORMAT(order, type)).text);
    json_close();
    json_text("device", native->device);
    json_open("native_formats", '{');
    for (size_t kind = 0; kind < COUNT(KINDS); kind++) {
        json_open(KINDS[kind], '{');
        for (size_t access = 0; access < COUNT(ACCESSES); access++) {
            const format_list *list = &native->lists[kind][access];
            json_open(ACCESSES[access], '[');
            for (size_t i = 0; i < list->count; i++)
                json_text(NULL, name_format(list->formats[i]).text);
            json_close();
        }
        json_close();
    }
    json_close();
    json_close();
}

static void print_by_order(const format_list *list) {
    for (tl_order order = 1; tl_order_name(order); order++) {
        bool has_any = false;
        for (tl_type type = 1; tl_type_name(type); type++) {
            if (!holds(list, TL_FORMAT(order, type)))
                continue;
            if (!has_any)
                printf("    %-10s", tl_order_name(order));
            printf(" %s", tl_type_name(type));
            has_any = true;
        }
        if (has_any)
            putchar('\n');
    }
}

/* Kinds and accesses that have the same formats share one table. */
static void print_native(const native_formats *native) {
    enum { LISTS = COUNT(KINDS) * COUNT(ACCESSES) };
    bool is_shown[LISTS] = {false}, has_any = false;
    printf("\nNative image objects of %s (steps take every format, native or not):\n",
           native->device);
    for (size_t i = 0; i < LISTS; i++) {
        const format_list *list = &native->lists[i / COUNT(ACCESSES)][i % COUNT(ACCESSES)];
        if (is_shown[i] || list->count == 0)
            continue;
        size_t last_kind = SIZE_MAX;
        for (size_t j = i; j < LISTS; j++) {
            const size_t kind = j / COUNT(ACCESSES), access = j % COUNT(ACCESSES);
            if (!same_lists(list, &native->lists[kind][access]))
                continue;
            if (kind != last_kind)
                printf("%s  %s:", j == i ? "" : "\n", KINDS[kind]);
            printf(" %s", ACCESSES[access]);
            last_kind = kind;
            is_shown[j] = has_any = true;
        }
        putchar('\n');
        print_by_order(list);
    }
    if (!has_any)
        printf("  none; only OpenCL devices have them (--device opencl)\n");
}

static void print_text(const native_formats *native) {
    printf("File formats:\n");
    for (size_t index = 0; tl_file_format_at(index); index++) {
        const tl_file_format_info *format = tl_file_format_at(index);
        printf("  %-6s %-4s %-5s  %s", format->name, format->can_read ? "read" : "-",
               format->can_write ? "write" : "-", format->extensions);
        printf(format->problem ? "  (%s)\n" : "%s\n", format->problem ? format->problem : "");
    }
    printf("\nPixel formats are ORDER:TYPE, such as bgra:unorm8:\n  orders:");
    for (tl_order order = 1; tl_order_name(order); order++)
        printf(" %s", tl_order_name(order));
    for (int packed = 0; packed < 2; packed++) {
        fputs(packed ? "\n  packed types, for rgb and rgbx only:" : "\n  types:", stdout);
        for (tl_type type = 1; tl_type_name(type); type++)
            if ((tl_format_bytes(TL_FORMAT(TL_ORDER_RGBA, type)) == 0) == packed)
                printf(" %s", tl_type_name(type));
    }
    putchar('\n');
    print_native(native);
}

int show_formats(const command_line *line) {
    tl_context *context;
    TRY(open_context(line, &context));
    native_formats native = {.device = tl_context_device(context)};
    int status = 0;
    for (size_t kind = 0; kind < COUNT(KINDS); kind++)
        for (size_t access = 0; access < COUNT(ACCESSES) && status == 0; access++) {
            format_list *list = &native.lists[kind][access];
            status = check(tl_context_native_formats(context, (tl_kind)kind, (tl_access)access,
                                                     &list->formats, &list->count));
        }
    if (status == 0)
        (line->options[OPTION_JSON] ? print_json : print_text)(&native);
    for (size_t kind = 0; kind < COUNT(KINDS); kind++)
        for (size_t access = 0; access < COUNT(ACCESSES); access++)
            tl_free(native.lists[kind][access].formats);
    tl_context_free(context);
    return status;
}
