/* Making pipelines, and asking what they will make. */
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

CORE_FUNCTION(add_step) {
    tl_pipeline *pipeline;
    const char *name, *value;
    PyObject *keys;
    if (!PyArg_ParseTuple(arguments, "O&syO!", to_pipeline, &pipeline, &name, &value, &PyTuple_Type,
                          &keys))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(keys);
    const char **texts = PyMem_Calloc((size_t)count + 2, sizeof *texts);
    if (!texts)
        return PyErr_NoMemory();
    Py_ssize_t read = 0;
    while (read < count && PyArg_Parse(PyTuple_GetItem(keys, read), "y", &texts[read]))
        read++;
    PyObject *result = read == count
                           ? none_unless_failed(tl_pipeline_add_keys(pipeline, name, value, texts))
                           : NULL;
    PyMem_Free(texts);
    return result;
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

static PyObject *describe_result(const tl_pipeline *pipeline, tl_image_desc input, const char *axes,
                                 bool is_planar) {
    tl_image_desc result = {.struct_size = sizeof result};
    input.flags = (input.flags & ~(uint32_t)TL_IMAGE_PLANAR) | (is_planar ? TL_IMAGE_PLANAR : 0);
    if (!succeeded(tl_pipeline_output(pipeline, &input, &result)))
        return NULL;
    return Py_BuildValue("sLLLLLsIIN", axes, (long long)words_of(input.format),
                         (long long)result.slices, (long long)result.height,
                         (long long)result.width, (long long)words_of(result.format),
                         dtype_of(TL_FORMAT_TYPE(result.format)), (unsigned)result.format,
                         (unsigned)(result.flags & ~(uint32_t)TL_IMAGE_PLANAR),
                         PyBool_FromLong(result.flags & TL_IMAGE_PLANAR));
}

CORE_FUNCTION(image_result) {
    tl_pipeline *pipeline;
    PyObject *capsule;
    int is_planar;
    if (!PyArg_ParseTuple(arguments, "O&Op", to_pipeline, &pipeline, &capsule, &is_planar))
        return NULL;
    const handle *image = handle_of(capsule, IMAGE);
    if (!image)
        return NULL;
    return describe_result(pipeline, *tl_image_describe(image->pointer), image->axes, is_planar);
}

CORE_FUNCTION(source_result) {
    tl_context *context;
    tl_pipeline *pipeline;
    PyObject *capsule;
    int is_planar, takes_all_pages;
    if (!PyArg_ParseTuple(arguments, "O&O&Opp", to_context, &context, to_pipeline, &pipeline,
                          &capsule, &is_planar, &takes_all_pages))
        return NULL;
    tl_source *source = pointer_of(capsule, SOURCE);
    if (!source)
        return NULL;
    const tl_source_info *info;
    PyThreadState *thread = PyEval_SaveThread();
    const tl_status status = tl_source_inspect(context, source, &info);
    PyEval_RestoreThread(thread);
    if (!succeeded(status))
        return NULL;
    tl_image_desc input = *info->image;
    if (takes_all_pages) {
        input.slices *= info->pages;
        input.kind = TL_KIND_2D_ARRAY;
    }
    const bool has_slices = takes_all_pages || input.slices > 1;
    return describe_result(pipeline, input, has_slices ? "nhw" : "hw", is_planar);
}

CORE_FUNCTION(explain) {
    tl_context *context;
    tl_pipeline *pipeline;
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O&O&O", to_context, &context, to_pipeline, &pipeline,
                          &capsule))
        return NULL;
    tl_source *source = pointer_of(capsule, SOURCE);
    if (!source)
        return NULL;
    char *plan;
    PyThreadState *thread = PyEval_SaveThread();
    const tl_status status = tl_explain(context, pipeline, source, NULL, &plan);
    PyEval_RestoreThread(thread);
    PyObject *text = succeeded(status) ? text_of(plan) : NULL;
    tl_free(plan);
    return text;
}
