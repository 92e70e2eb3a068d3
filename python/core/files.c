/* Sources and sinks. */
#include "core.h"

static bool set_keys(const handle *end, PyObject *settings) {
    PyObject *name, *text;
    for (Py_ssize_t at = 0; PyDict_Next(settings, &at, &name, &text);) {
        const char *key = PyUnicode_AsUTF8AndSize(name, NULL);
        char *value;
        if (!key || PyBytes_AsStringAndSize(text, &value, NULL) != 0 ||
            !succeeded(end->kind == SOURCE ? tl_source_set(end->pointer, key, value)
                                           : tl_sink_set(end->pointer, key, value)))
            return false;
    }
    return true;
}

static bool open_source(PyObject *origin, Py_buffer *buffer, tl_source **source) {
    if (PyCapsule_CheckExact(origin)) {
        tl_image *image;
        return to_image(origin, &image) && succeeded(tl_source_from_image(image, source));
    }
    if (!PyUnicode_Check(origin))
        return PyObject_GetBuffer(origin, buffer, PyBUF_SIMPLE) == 0 &&
               succeeded(tl_source_from_memory(buffer->buf, (size_t)buffer->len, source));
    PyObject *path;
    if (!PyUnicode_FSConverter(origin, &path))
        return false;
    const bool is_open = succeeded(tl_source_from_path(PyBytes_AsString(path), source));
    Py_DECREF(path);
    return is_open;
}

static bool open_sink(PyObject *target, tl_sink **sink) {
    if (target == Py_None)
        return succeeded(tl_sink_to_memory(sink));
    if (PyCapsule_CheckExact(target)) {
        tl_image *image;
        return to_image(target, &image) && succeeded(tl_sink_to_image(image, sink));
    }
    const char *path;
    return PyArg_Parse(target, "y", &path) && succeeded(tl_sink_to_path(path, sink));
}

static PyObject *make_end(handle_kind kind, PyObject *place, PyObject *settings) {
    handle *made;
    PyObject *capsule = new_handle(kind, place, &made);
    if (!capsule)
        return NULL;
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    const bool is_open =
        kind == SOURCE ? open_source(place, &made->buffer, &source) : open_sink(place, &sink);
    made->pointer = source ? (void *)source : sink;
    return finish_handle(capsule, is_open && set_keys(made, settings));
}

static PyObject *make_one(handle_kind kind, PyObject *arguments) {
    PyObject *place, *settings;
    return PyArg_ParseTuple(arguments, "OO!", &place, &PyDict_Type, &settings)
               ? make_end(kind, place, settings)
               : NULL;
}

CORE_FUNCTION(source) {
    return make_one(SOURCE, arguments);
}

static PyObject *source_in_list(PyObject *origin, PyObject *settings, Py_ssize_t index) {
    PyObject *capsule = make_end(SOURCE, origin, settings);
    if (!capsule || PyUnicode_Check(origin))
        return capsule;
    /* snprintf would take longer than making the source. */
    static const char WORD[] = {'i', 'm', 'a', 'g', 'e', ' '};
    char text[32] = "", *name = text + sizeof text - 1;
    do
        *--name = (char)('0' + index % 10);
    while (index /= 10);
    name = memcpy(name - sizeof WORD, WORD, sizeof WORD);
    return finish_handle(capsule,
                         succeeded(tl_source_set(pointer_of(capsule, SOURCE), "name", name)));
}

CORE_FUNCTION(sources) {
    PyObject *origins, *settings;
    PyObject *list =
        PyArg_ParseTuple(arguments, "O!O!", &PyList_Type, &origins, &PyDict_Type, &settings)
            ? PyList_New(0)
            : NULL;
    for (Py_ssize_t i = 0; list && i < PyList_Size(origins); i++)
        append(&list, source_in_list(PyList_GetItem(origins, i), settings, i));
    return list;
}

CORE_FUNCTION(set_profile) {
    PyObject *capsule;
    const char *profile;
    Py_ssize_t size;
    tl_source *source = PyArg_ParseTuple(arguments, "Oy#", &capsule, &profile, &size)
                            ? pointer_of(capsule, SOURCE)
                            : NULL;
    return source && succeeded(tl_source_set_profile(source, profile, (size_t)size))
               ? Py_NewRef(Py_None)
               : NULL;
}

CORE_FUNCTION(sink) {
    return make_one(SINK, arguments);
}

CORE_FUNCTION(take_bytes) {
    PyObject *capsule;
    tl_sink *sink = PyArg_ParseTuple(arguments, "O", &capsule) ? pointer_of(capsule, SINK) : NULL;
    void *bytes;
    size_t size;
    if (!sink || !succeeded(tl_sink_take_bytes(sink, &bytes, &size)))
        return NULL;
    PyObject *file = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    tl_free(bytes);
    return file;
}
