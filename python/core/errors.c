/* The library's failures as Python's exceptions. */
#include "core.h"

static PyObject *file_error, *unsupported_error;

/* Its own `filename` hides OSError's, which would turn the message into "[Errno None] None". */
bool add_exceptions(PyObject *module) {
    PyObject *fields = Py_BuildValue("{sO}", "filename", Py_None);
    file_error = fields ? PyErr_NewExceptionWithDoc("trilobe.FileError",
                                                    "A file is damaged, cut off or no image.",
                                                    PyExc_OSError, fields)
                        : NULL;
    Py_XDECREF(fields);
    PyObject *bases = file_error ? PyTuple_Pack(2, file_error, PyExc_ValueError) : NULL;
    if (!bases)
        return false;
    unsupported_error = PyErr_NewExceptionWithDoc(
        "trilobe.UnsupportedError",
        "An image is over the limits, or beyond its file format or this build.", bases, NULL);
    Py_DECREF(bases);
    return PyModule_AddObjectRef(module, "FileError", file_error) == 0 &&
           PyModule_AddObjectRef(module, "UnsupportedError", unsupported_error) == 0;
}

PyObject *text_of(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *message_of(const char *message) {
    static const char *const REMEDIES[][2] = {
        {"with --max-pixels", "with set_max_pixels()"},
        {"--page N or --page all", "page=N or page='all'"},
        {"--layout hwc or --layout nhw", "layout='hwc' or layout='nhw'"},
        {"drop --page", "drop page="},
        {"with --allow-loss", "with allow_loss=True"},
        {"--metadata all", "metadata='all'"},
        {"--levels auto or --levels LOW:HIGH", "levels()"},
        {"--levels stretches", "levels() stretches"},
        {"clip them with --convert :", "clip them with convert() to :"},
        {"--decode gpu does not run on the CPU: use --device cuda or opencl",
         "decode='gpu' does not run on the CPU: use device='cuda' or 'opencl'"},
        {"use --decode cpu", "use decode='cpu'"},
        {"use --device opencl", "use device='opencl'"},
        {"; for bare pixels, add --raw", ""},
    };
    PyObject *text = text_of(message);
    for (size_t i = 0; text && i < sizeof REMEDIES / sizeof *REMEDIES; i++) {
        PyObject *earlier = text;
        text = PyObject_CallMethod(earlier, "replace", "ss", REMEDIES[i][0], REMEDIES[i][1]);
        Py_DECREF(earlier);
    }
    return text;
}

/* OSError becomes FileNotFoundError and the like by its number, which only the message tells. */
static int find_error_number(const char *message) {
    static const int NUMBERS[] = {ENOENT, EACCES, EPERM, EISDIR, ENOTDIR, ENOSPC, EROFS, EPIPE};
    const char *latest = message; /* the file's name comes first, and may say anything */
    int number = 0;
    for (size_t i = 0; i < sizeof NUMBERS / sizeof *NUMBERS; i++) {
        const char *found =
            strstr(latest, strerror(NUMBERS[i]) + 1); /* with or without a capital */
        if (found) {
            latest = found;
            number = NUMBERS[i];
        }
    }
    return number;
}

static PyObject *exception_for(tl_status status) {
    switch (status) {
    case TL_ERROR_ARGUMENT: return PyExc_ValueError;
    case TL_ERROR_MEMORY: return PyExc_MemoryError;
    case TL_ERROR_UNSUPPORTED:
    case TL_ERROR_LIMIT: return unsupported_error;
    case TL_ERROR_DEVICE: return PyExc_OSError;
    default: return file_error;
    }
}

PyObject *exception_of(tl_status status, const char *message) {
    const int number = status == TL_ERROR_IO ? find_error_number(message) : 0;
    return number ? PyObject_CallFunction(PyExc_OSError, "iN", number, message_of(message))
                  : PyObject_CallFunction(exception_for(status), "N", message_of(message));
}

PyObject *raise_failure(tl_status status, const char *message) {
    PyObject *exception = PyErr_Occurred() ? NULL : exception_of(status, message);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

bool succeeded(tl_status status) {
    if (status != TL_OK)
        raise_failure(status, tl_error_message());
    return status == TL_OK;
}
