/* trilobe._core: the public C API as plain functions, whose handles are capsules. _core.pyi
 * documents them, and the Python modules make an interface of them. */
#ifndef TRILOBE_PYTHON_CORE_H
#define TRILOBE_PYTHON_CORE_H

#include <Python.h>

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <trilobe/trilobe.h>

/* ---- errors.c ----------------------------------------------------------------------------- */

bool add_exceptions(PyObject *module);
PyObject *exception_of(tl_status status, const char *message);
/* Raises the exception that suits a failure, unless one is raised already, and gives NULL. */
PyObject *raise_failure(tl_status status, const char *message);
/* Raises for a failure of the calling thread's last call. */
bool succeeded(tl_status status);
/* The library's text may hold file names, and so bytes that are not UTF-8. */
PyObject *text_of(const char *text);
/* The same, with remedies in Python's words in place of the command's. */
PyObject *message_of(const char *message);

/* ---- handles.c ---------------------------------------------------------------------------- */

typedef enum handle_kind { CONTEXT, PIPELINE, IMAGE, SOURCE, SINK } handle_kind;

enum { MAX_AXES = 4 };

typedef struct handle {
    handle_kind kind;
    void *pointer; /* the library's */
    /* What it borrows from. Either may be unset. */
    PyObject *owner;
    Py_buffer buffer;
    char axes[MAX_AXES + 1]; /* an image's, in its array's order: "hwc" */
    bool is_sliced;          /* at place i of a list, it stands for the image's slice i */
} handle;

/* A capsule with an empty handle for the caller to fill. */
PyObject *new_handle(handle_kind kind, PyObject *owner, handle **made);
/* The capsule, or a list of them, if `is_filled`; else it is dropped. */
PyObject *finish_handle(PyObject *capsule, bool is_filled);
/* These raise TypeError for anything but a capsule of that kind. */
handle *handle_of(PyObject *capsule, handle_kind kind);
handle *image_or(PyObject *capsule, handle_kind kind);
void *pointer_of(PyObject *capsule, handle_kind kind);
/* Converters for PyArg_ParseTuple's "O&". */
int to_context(PyObject *capsule, void *context);
int to_pipeline(PyObject *capsule, void *pipeline);
int to_image(PyObject *capsule, void *image);

/* ---- arrays.c and its readers ------------------------------------------------------------- */

/* An array as its framework describes it. */
typedef struct array {
    void *data;
    int axes; /* may be over MAX_AXES, and then the sides and strides are unset */
    int64_t sides[MAX_AXES], strides[MAX_AXES]; /* strides in bytes */
    char dtype[16];                             /* NumPy's name */
    bool is_on_cuda, is_read_only;
} array;

enum { LAYOUT_IS_GUESSED = 1 << 30 };

/* What the caller says an array's axes and samples are. Either half of the format may be 0. */
typedef struct meaning {
    const char *layout;
    unsigned format;
    unsigned flags; /* TL_IMAGE_*, and LAYOUT_IS_GUESSED */
} meaning;

/* Fills an empty handle with an image over a buffer or a DLPack capsule. */
bool wrap_array(handle *made, tl_context *context, PyObject *object, meaning meant);
bool read_buffer(PyObject *object, Py_buffer *buffer, array *found);
bool read_dlpack(PyObject *capsule, array *found);
/* NumPy's name for the words of a type. */
const char *dtype_of(tl_type type);
/* An array's channels: a packed pixel is one word. */
int64_t words_of(tl_format format);

/* ---- The module's functions --------------------------------------------------------------- */

/* A tuple of bytes and None as pointers, with NULL after them; for PyMem_Free. */
const char **texts_of(PyObject *tuple);
/* Takes the reference to `item`, which may be NULL. After a failure the list is NULL. */
void append(PyObject **list, PyObject *item);

#define CORE_FUNCTIONS(X)                                                                          \
    X(version)                                                                                     \
    X(devices)                                                                                     \
    X(steps)                                                                                       \
    X(parse_format)                                                                                \
    X(context)                                                                                     \
    X(pipeline)                                                                                    \
    X(add_step)                                                                                    \
    X(add_kernel)                                                                                  \
    X(add_command)                                                                                 \
    X(add_pipeline)                                                                                \
    X(parsed_steps)                                                                                \
    X(only_moves)                                                                                  \
    X(wrap)                                                                                        \
    X(wrap_all)                                                                                    \
    X(wrap_arrow)                                                                                  \
    X(wrap_frames)                                                                                 \
    X(view)                                                                                        \
    X(patches)                                                                                     \
    X(split)                                                                                       \
    X(slices)                                                                                      \
    X(describe)                                                                                    \
    X(info)                                                                                        \
    X(sizes)                                                                                       \
    X(source)                                                                                      \
    X(sources)                                                                                     \
    X(set_profile)                                                                                 \
    X(sink)                                                                                        \
    X(take_bytes)                                                                                  \
    X(explain)                                                                                     \
    X(run_array)                                                                                   \
    X(run)

#define DECLARE(name) PyObject *core_##name(PyObject *module, PyObject *arguments);
CORE_FUNCTIONS(DECLARE)
#undef DECLARE

/* NOLINTNEXTLINE(bugprone-macro-parentheses): this starts a definition */
#define CORE_FUNCTION(name) PyObject *core_##name(PyObject *Py_UNUSED(module), PyObject *arguments)

#endif
