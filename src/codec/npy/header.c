#include "codec/npy/header.h"

#include "base/numbers.h"
#include "codec/bytes.h"

#include <inttypes.h>
#include <string.h>

enum { MAGIC_BYTES = 6, MAX_TEXT_BYTES = 1 << 16, DATA_ALIGNMENT = 64 };

static tl_status fail_damaged(void) {
    return TL_FAIL(TL_ERROR_DATA, "the .npy header is damaged");
}

static void skip_spaces(const char **cursor) {
    *cursor += strspn(*cursor, " \t\r\n");
}

static bool accept(const char **cursor, const char *token) {
    skip_spaces(cursor);
    if (strncmp(*cursor, token, strlen(token)) != 0)
        return false;
    *cursor += strlen(token);
    return true;
}

static bool scan_string(const char **cursor, char *text, size_t capacity) {
    const char *quote = accept(cursor, "'") ? "'" : accept(cursor, "\"") ? "\"" : NULL;
    const size_t length = quote ? strcspn(*cursor, quote) : capacity;
    if (length >= capacity)
        return false;
    memcpy(text, *cursor, length);
    text[length] = '\0';
    *cursor += length;
    return accept(cursor, quote);
}

static tl_status scan_type(const char **cursor, tl_npy_header *header) {
    char text[16];
    if (scan_string(cursor, text, sizeof text)) {
        const char *code = text + (text[0] && strchr("<>|=", text[0]));
        if (tl_find_choice("b1|u1|u2|u4|u8|i1|i2|i4|i8|f2|f4|f8", code) >= 0 && code[0] >= 'a') {
            header->is_big_endian = text[0] == '>';
            header->kind = code[0];
            header->item_bytes = code[1] - '0';
            return TL_OK;
        }
    }
    return TL_FAIL(TL_ERROR_UNSUPPORTED, "the array does not hold plain real numbers");
}

static tl_status scan_shape(const char **cursor, tl_npy_header *header) {
    if (!accept(cursor, "("))
        return fail_damaged();
    header->axes = 0;
    for (bool may_go_on = true; !accept(cursor, ")"); may_go_on = accept(cursor, ",")) {
        int64_t size;
        if (!may_go_on || !tl_scan_integer(cursor, &size) || size < 0)
            return fail_damaged();
        accept(cursor, "L"); /* Python 2 */
        if (header->axes == TL_NPY_MAX_AXES)
            return TL_FAIL(TL_ERROR_UNSUPPORTED, "the array has more than 4 axes");
        header->sizes[header->axes++] = size;
    }
    return TL_OK;
}

static tl_status scan_dictionary(const char *cursor, tl_npy_header *header) {
    *header = (tl_npy_header){.axes = -1};
    if (!accept(&cursor, "{"))
        return fail_damaged();
    for (bool may_go_on = true; !accept(&cursor, "}"); may_go_on = accept(&cursor, ",")) {
        char key[16];
        if (!may_go_on || !scan_string(&cursor, key, sizeof key) || !accept(&cursor, ":"))
            return fail_damaged();
        if (strcmp(key, "descr") == 0) {
            TL_TRY(scan_type(&cursor, header));
        } else if (strcmp(key, "shape") == 0) {
            TL_TRY(scan_shape(&cursor, header));
        } else {
            header->is_fortran = accept(&cursor, "True");
            if (strcmp(key, "fortran_order") != 0 ||
                !(header->is_fortran || accept(&cursor, "False")))
                return fail_damaged();
        }
    }
    return header->kind && header->axes >= 0 ? TL_OK : fail_damaged();
}

tl_status tl_npy_header_read(tl_input *input, tl_npy_header *header) {
    uint8_t start[MAGIC_BYTES + 2], length_bytes[4] = {0};
    TL_TRY(tl_input_read(input, start, sizeof start));
    const int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "version %d of .npy is unknown", version);
    TL_TRY(tl_input_read(input, length_bytes, version == 1 ? 2 : 4));
    const size_t length = tl_load_le32(length_bytes);
    if (length > MAX_TEXT_BYTES)
        return fail_damaged();
    char *text = tl_allocate(length + 1, 1);
    tl_status status = text ? tl_input_read(input, text, length) : TL_ERROR_MEMORY;
    if (status == TL_OK)
        status = scan_dictionary(text, header);
    tl_free(text);
    return status;
}

tl_status tl_npy_header_write(tl_output *output, const tl_npy_header *header) {
    static const char START[] = "\x93NUMPY\x01\x00LL"; /* the last two become the length */
    const size_t start_bytes = sizeof START - 1;
    tl_text text = {0};
    tl_text_append(&text, START, start_bytes);
    tl_text_print(&text, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                  header->item_bytes == 1 ? '|' : '<', header->kind, header->item_bytes);
    for (int axis = 0; axis < header->axes; axis++)
        tl_text_print(&text, "%s%" PRId64, axis ? ", " : "", header->sizes[axis]);
    tl_text_print(&text, "), }");
    tl_text_print(&text, "%*s\n", (int)(DATA_ALIGNMENT - 1 - text.length % DATA_ALIGNMENT), "");
    tl_status status = tl_text_status(&text);
    if (status == TL_OK) {
        tl_store_le16((uint8_t *)text.data + start_bytes - 2, text.length - start_bytes);
        status = tl_output_write(output, text.data, text.length);
    }
    tl_free(text.data);
    return status;
}
