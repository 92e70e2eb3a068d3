/* Making pipelines. */
#include "core.h"

static PyObject *none_unless_failed(tl_status status) {
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

CORE_FUNCTION(pipeline) {
    handle *made;
    PyObject *capsule = PyArg_ParseTuple(arguments, "") ? new_handle(PIPELINE, NULL, &made) : NULL;
    if (!capsule)
        return NULL;
    tl_pipeline *pipeline;
    const tl_status status = tl_pipeline_create(&pipeline);
    made->pointer = pipeline;
    return finish_handle(capsule, succeeded(status));
}

const char **texts_of(PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return NULL;
    const char **texts = (const char **)PyMem_Calloc((size_t)count + 2, sizeof *texts);
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        PyObject *text = PyTuple_GetItem(tuple, i);
        if (text != Py_None && PyBytes_AsStringAndSize(text, (char **)&texts[i], NULL) != 0) {
            PyMem_Free((void *)texts);
            return NULL;
        }
    }
    return texts ? texts : (const char **)PyErr_NoMemory();
}

static bool read_entries(PyObject *entries, tl_each *list) {
    PyObject *values;
    Py_ssize_t count;
    *list = (tl_each){.struct_size = sizeof *list};
    if (!PyArg_ParseTuple(entries, "znO", &list->key, &count, &values))
        return false;
    list->count = (size_t)count;
    if (PyBytes_Check(values) && count > 0) {
        list->numbers = (const void *)PyBytes_AsString(values);
        list->width = (uint32_t)((size_t)(PyBytes_Size(values) / count) / sizeof(double));
        list->count *= list->width > 0;
        return true;
    }
    list->count = (size_t)PyTuple_Size(values);
    return (list->texts = texts_of(values)) != NULL;
}

CORE_FUNCTION(add_step) {
    enum { MOST_LISTS = 64 };
    tl_pipeline *pipeline;
    const char *name, *value;
    PyObject *keys, *each;
    if (!PyArg_ParseTuple(arguments, "O&syO!O!", to_pipeline, &pipeline, &name, &value,
                          &PyTuple_Type, &keys, &PyTuple_Type, &each))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(each);
    if (count > MOST_LISTS)
        return PyErr_Format(PyExc_ValueError, "at most %d keys may be Each", MOST_LISTS);
    tl_each lists[MOST_LISTS];
    const tl_each *pointers[MOST_LISTS + 1] = {0};
    const char **texts = texts_of(keys);
    Py_ssize_t read = 0;
    for (; texts && read < count && read_entries(PyTuple_GetItem(each, read), &lists[read]); read++)
        pointers[read] = &lists[read];
    PyObject *result =
        texts && read == count
            ? none_unless_failed(tl_pipeline_add_each(pipeline, name, value, texts, pointers))
            : NULL;
    while (read-- > 0)
        PyMem_Free((void *)lists[read].texts);
    PyMem_Free((void *)texts);
    return result;
}

CORE_FUNCTION(add_pipeline) {
    tl_pipeline *pipeline, *more;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_pipeline, &pipeline, to_pipeline, &more))
        return NULL;
    return none_unless_failed(tl_pipeline_append(pipeline, more));
}

CORE_FUNCTION(add_kernel) {
    tl_pipeline *pipeline;
    const char *source, *value;
    if (!PyArg_ParseTuple(arguments, "O&sy", to_pipeline, &pipeline, &source, &value))
        return NULL;
    return none_unless_failed(tl_pipeline_add_kernel(pipeline, source, value));
}

CORE_FUNCTION(add_command) {
    tl_pipeline *pipeline;
    const char *steps;
    if (!PyArg_ParseTuple(arguments, "O&y", to_pipeline, &pipeline, &steps))
        return NULL;
    return none_unless_failed(tl_pipeline_parse(pipeline, steps));
}

static PyObject *list_words(const char *const *words) {
    PyObject *list = PyList_New(0);
    for (; list && *words; words++)
        append(&list, PyUnicode_DecodeFSDefault(*words));
    return list;
}

CORE_FUNCTION(parsed_steps) {
    tl_pipeline *pipeline;
    PyObject *list =
        PyArg_ParseTuple(arguments, "O&", to_pipeline, &pipeline) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && tl_pipeline_step_at(pipeline, i); i++)
        append(&list, list_words(tl_pipeline_step_at(pipeline, i)));
    return list;
}

CORE_FUNCTION(only_moves) {
    tl_pipeline *pipeline;
    long long width, height;
    unsigned flags;
    int answer;
    if (!PyArg_ParseTuple(arguments, "O&(LL)I", to_pipeline, &pipeline, &width, &height, &flags))
        return NULL;
    const tl_image_desc input = {.struct_size = sizeof input,
                                 .flags = flags,
                                 .format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8),
                                 .width = width,
                                 .height = height};
    return succeeded(tl_pipeline_only_moves(pipeline, &input, &answer)) ? PyBool_FromLong(answer)
                                                                        : NULL;
}
