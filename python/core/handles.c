/* The library's handles in capsules, with whatever they borrow from Python. */
#include "core.h"

static const char NAME[] = "trilobe.handle";

static void destroy(PyObject *capsule) {
    handle *self = PyCapsule_GetPointer(capsule, NAME);
    switch (self->kind) {
    case CONTEXT: tl_context_free(self->pointer); break;
    case PIPELINE: tl_pipeline_free(self->pointer); break;
    case IMAGE: tl_image_free(self->pointer); break;
    case SOURCE: tl_source_free(self->pointer); break;
    case SINK: tl_sink_free(self->pointer); break;
    }
    PyBuffer_Release(&self->buffer);
    Py_XDECREF(self->owner);
    PyMem_Free(self);
}

PyObject *new_handle(handle_kind kind, PyObject *owner, handle **made) {
    if (!(*made = PyMem_Calloc(1, sizeof **made))) {
        PyErr_NoMemory();
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(*made, NAME, destroy);
    if (!capsule) {
        PyMem_Free(*made);
        return NULL;
    }
    (*made)->kind = kind;
    (*made)->owner = Py_XNewRef(owner);
    return capsule;
}

PyObject *finish_handle(PyObject *capsule, bool is_filled) {
    if (is_filled)
        return capsule;
    /* What it borrowed may run Python code as it goes. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_DECREF(capsule);
    PyErr_Restore(type, value, traceback);
    return NULL;
}

handle *handle_of(PyObject *capsule, handle_kind kind) {
    handle *found = PyCapsule_GetPointer(capsule, NAME);
    if (found && found->kind == kind)
        return found;
    PyErr_SetString(PyExc_TypeError, "a handle of another kind was expected");
    return NULL;
}

handle *image_or(PyObject *capsule, handle_kind kind) {
    handle *found = PyCapsule_GetPointer(capsule, NAME);
    return found && found->kind == IMAGE ? found : handle_of(capsule, kind);
}

void *pointer_of(PyObject *capsule, handle_kind kind) {
    const handle *found = handle_of(capsule, kind);
    return found ? found->pointer : NULL;
}

int to_context(PyObject *capsule, void *context) {
    return (*(tl_context **)context = pointer_of(capsule, CONTEXT)) != NULL;
}

int to_pipeline(PyObject *capsule, void *pipeline) {
    return (*(tl_pipeline **)pipeline = pointer_of(capsule, PIPELINE)) != NULL;
}

int to_image(PyObject *capsule, void *image) {
    return (*(tl_image **)image = pointer_of(capsule, IMAGE)) != NULL;
}
