/* The module, and what it tells of the library and the machine. */
#include "core.h"

void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0)
        *list = finish_handle(*list, false);
    Py_XDECREF(item);
}

CORE_FUNCTION(version) {
    return PyArg_ParseTuple(arguments, "") ? text_of(tl_version()) : NULL;
}

static PyObject *describe_device(const tl_device_info *device) {
    return Py_BuildValue("NNNNKIN", text_of(device->name), text_of(device->model),
                         text_of(device->driver),
                         device->problem ? text_of(device->problem) : Py_NewRef(Py_None),
                         (unsigned long long)device->memory, (unsigned)device->compute_units,
                         PyBool_FromLong(device->is_gpu));
}

CORE_FUNCTION(devices) {
    if (!PyArg_ParseTuple(arguments, ""))
        return NULL;
    tl_device_list *devices;
    PyThreadState *thread = PyEval_SaveThread();
    const tl_status status = tl_device_list_create(&devices);
    PyEval_RestoreThread(thread);
    PyObject *list = succeeded(status) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && tl_device_list_at(devices, i); i++)
        append(&list, describe_device(tl_device_list_at(devices, i)));
    tl_device_list_free(devices);
    return list;
}

static PyObject *describe_keys(size_t step) {
    PyObject *list = PyList_New(0);
    const tl_key_info *key;
    for (size_t i = 0; list && (key = tl_step_key_at(step, i)); i++)
        append(&list, Py_BuildValue("ss", key->name, key->values));
    return list;
}

CORE_FUNCTION(steps) {
    PyObject *list = PyArg_ParseTuple(arguments, "") ? PyList_New(0) : NULL;
    for (size_t i = 0; list && tl_step_at(i); i++)
        append(&list, Py_BuildValue("sN", tl_step_at(i)->name, describe_keys(i)));
    return list;
}

CORE_FUNCTION(parse_format) {
    const char *text;
    tl_format format;
    if (!PyArg_ParseTuple(arguments, "s", &text) || !succeeded(tl_format_parse(text, &format)))
        return NULL;
    return PyLong_FromUnsignedLong(format);
}

CORE_FUNCTION(context) {
    const char *device;
    unsigned long long threads, max_pixels;
    handle *made;
    if (!PyArg_ParseTuple(arguments, "zKK", &device, &threads, &max_pixels))
        return NULL;
    PyObject *capsule = new_handle(CONTEXT, NULL, &made);
    if (!capsule)
        return NULL;
    const tl_context_options options = {.struct_size = sizeof options,
                                        .threads = threads,
                                        .max_pixels = max_pixels,
                                        .device = device};
    tl_context *context;
    PyThreadState *thread = PyEval_SaveThread();
    const tl_status status = tl_context_create(&options, &context);
    PyEval_RestoreThread(thread);
    made->pointer = context;
    return finish_handle(capsule, succeeded(status));
}

#define ENTRY(name) {#name, core_##name, METH_VARARGS, NULL},
static PyMethodDef functions[] = {CORE_FUNCTIONS(ENTRY){NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "trilobe._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && !add_exceptions(module))
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED /* handles never change once they are made */
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) != 0)
        Py_CLEAR(module);
#endif
    return module;
}
