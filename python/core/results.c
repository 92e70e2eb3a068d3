/* Asking what an input is, and what the steps will make of it. */
#include "core.h"

/* All that a Description tells. It has no padding, so that equal ones are found by their bytes. */
typedef struct description {
    int64_t given_words, slices, height, width;
    uint32_t format, flags;
    char axes[8];
} description;

typedef struct question {
    tl_context *context;
    tl_pipeline *pipeline;
    int is_planar, takes_all_pages;
    description last;
    tl_image_desc last_input; /* and its result, if the steps treat all alike */
    tl_image_desc last_result;
    PyObject *last_tuple; /* borrowed; most results of a list are alike */
} question;

static PyObject *describe(question *asked, size_t index, tl_image_desc input, const char *axes) {
    tl_image_desc made = {.struct_size = sizeof made};
    input.flags &= ~(uint32_t)TL_IMAGE_PLANAR;
    input.flags |= asked->is_planar ? TL_IMAGE_PLANAR : 0;
    if (tl_pipeline_entries(asked->pipeline) ||
        memcmp(&input, &asked->last_input, sizeof input) != 0) {
        const tl_status status = tl_pipeline_output_at(asked->pipeline, index, &input, &made);
        if (status != TL_OK)
            return exception_of(status, tl_error_message());
        asked->last_input = input;
        asked->last_result = made;
    }
    const tl_image_desc result = asked->last_result;
    description found = {words_of(input.format),
                         result.slices,
                         result.height,
                         result.width,
                         result.format,
                         result.flags,
                         {0}};
    memcpy(found.axes, axes, strlen(axes) + 1);
    if (asked->last_tuple && memcmp(&found, &asked->last, sizeof found) == 0)
        return Py_NewRef(asked->last_tuple);
    asked->last = found;
    return asked->last_tuple = Py_BuildValue(
               "sLLLLLsIIN", axes, (long long)found.given_words, (long long)result.slices,
               (long long)result.height, (long long)result.width,
               (long long)words_of(result.format), dtype_of(TL_FORMAT_TYPE(result.format)),
               (unsigned)result.format, (unsigned)(result.flags & ~(uint32_t)TL_IMAGE_PLANAR),
               PyBool_FromLong(result.flags & TL_IMAGE_PLANAR));
}

static PyObject *describe_image(question *asked, size_t index, const handle *image) {
    tl_image_desc input = *tl_image_describe(image->pointer);
    input.slices = image->is_sliced ? 1 : input.slices;
    return describe(asked, index, input, image->axes);
}

static tl_status inspect(tl_context *context, tl_source *source, const tl_source_info **info) {
    PyThreadState *thread = PyEval_SaveThread();
    const tl_status status = tl_source_inspect(context, source, info);
    PyEval_RestoreThread(thread);
    return status;
}

/* A file that has no `info` is asked again, for the reason. */
static PyObject *describe_file(question *asked, size_t index, tl_source *source,
                               const tl_source_info **info) {
    const tl_status status = *info ? TL_OK : inspect(asked->context, source, info);
    if (status != TL_OK)
        return exception_of(status, tl_error_message());
    tl_image_desc input = *(*info)->image;
    if (asked->takes_all_pages) {
        input.slices *= (*info)->pages;
        input.kind = TL_KIND_2D_ARRAY;
    }
    return describe(asked, index, input, asked->takes_all_pages || input.slices > 1 ? "nhw" : "hw");
}

/* An image, also where it is behind a source; else the source over a file. */
static const handle *origin_at(PyObject *origins, size_t index) {
    PyObject *origin = PyList_GetItem(origins, (Py_ssize_t)index);
    const handle *end = origin == Py_None ? NULL : image_or(origin, SOURCE);
    return end && end->kind == SOURCE && PyCapsule_CheckExact(end->owner)
               ? handle_of(end->owner, IMAGE)
               : end;
}

static PyObject *describe_all(question *asked, PyObject *origins, size_t count, tl_source **files,
                              const tl_source_info **infos) {
    const handle *last = NULL;
    for (size_t i = 0; i < count; i++) {
        const handle *origin = origin_at(origins, i);
        if (!origin && PyErr_Occurred())
            return NULL;
        if (origin && origin->kind == SOURCE && origin != last)
            files[i] = (last = origin)->pointer;
    }
    if (last) {
        PyThreadState *thread = PyEval_SaveThread();
        tl_source_inspect_all(asked->context, files, count, infos);
        PyEval_RestoreThread(thread);
    }
    PyObject *list = PyList_New(0);
    for (size_t i = 0, file = 0; list && i < count; i++) {
        const handle *origin = origin_at(origins, i);
        file = files[i] ? i : file;
        append(&list, !origin                 ? Py_NewRef(Py_None)
                      : origin->kind == IMAGE ? describe_image(asked, i, origin)
                                              : describe_file(asked, i, files[file], &infos[file]));
    }
    return list;
}

CORE_FUNCTION(describe) {
    question asked = {0};
    PyObject *origins;
    if (!PyArg_ParseTuple(arguments, "O&O&O!pp", to_context, &asked.context, to_pipeline,
                          &asked.pipeline, &PyList_Type, &origins, &asked.is_planar,
                          &asked.takes_all_pages))
        return NULL;
    const size_t count = (size_t)PyList_Size(origins);
    tl_source **files = (tl_source **)PyMem_Calloc(count, sizeof(tl_source *));
    const tl_source_info **infos =
        (const tl_source_info **)PyMem_Calloc(count, sizeof(tl_source_info *));
    PyObject *list =
        files && infos ? describe_all(&asked, origins, count, files, infos) : PyErr_NoMemory();
    PyMem_Free((void *)files);
    PyMem_Free((void *)infos);
    return list;
}

CORE_FUNCTION(info) {
    tl_context *context;
    PyObject *capsule;
    const tl_source_info *info;
    tl_source *source = PyArg_ParseTuple(arguments, "O&O", to_context, &context, &capsule)
                            ? pointer_of(capsule, SOURCE)
                            : NULL;
    if (!source || !succeeded(inspect(context, source, &info)))
        return NULL;
    const tl_image_desc *image = info->image;
    const tl_format picture = TL_FORMAT_PICTURE(image->format);
    return Py_BuildValue("(LL)sLLsIs", (long long)image->width, (long long)image->height,
                         info->file_format, (long long)info->pages * image->slices,
                         (long long)info->orientation, tl_order_name(TL_FORMAT_ORDER(picture)),
                         (unsigned)TL_FORMAT_BANDS(image->format),
                         tl_type_name(TL_FORMAT_TYPE(picture)));
}

static PyObject *plain_size(const tl_source_info *info) {
    const tl_format format = info ? info->image->format : 0;
    const bool is_gray = format == TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8);
    if (!(is_gray || format == TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8)) || info->is_cmyk ||
        !(strcmp(info->file_format, "jpeg") == 0 ||
          (strcmp(info->file_format, "png") == 0 && info->pages == 1 && !info->exif_bytes)))
        return Py_NewRef(Py_None);
    return Py_BuildValue("LLi", (long long)info->image->width, (long long)info->image->height,
                         is_gray ? 1 : 3);
}

CORE_FUNCTION(sizes) {
    tl_context *context;
    PyObject *capsules;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_context, &context, &PyList_Type, &capsules))
        return NULL;
    const size_t count = (size_t)PyList_Size(capsules);
    tl_source **files = (tl_source **)PyMem_Calloc(count, sizeof(tl_source *));
    const tl_source_info **infos =
        (const tl_source_info **)PyMem_Calloc(count, sizeof(tl_source_info *));
    PyObject *list = files && infos ? PyList_New(0) : NULL;
    if (!files || !infos)
        PyErr_NoMemory();
    for (size_t i = 0; list && i < count; i++)
        if (!(files[i] = pointer_of(PyList_GetItem(capsules, (Py_ssize_t)i), SOURCE)))
            Py_CLEAR(list);
    if (list) {
        PyThreadState *thread = PyEval_SaveThread();
        tl_source_inspect_all(context, files, count, infos);
        PyEval_RestoreThread(thread);
    }
    for (size_t i = 0; list && i < count; i++)
        append(&list, plain_size(infos[i]));
    PyMem_Free((void *)files);
    PyMem_Free((void *)infos);
    return list;
}

CORE_FUNCTION(explain) {
    tl_context *context;
    tl_pipeline *pipeline;
    PyObject *capsule;
    const handle *origin =
        PyArg_ParseTuple(arguments, "O&O&O", to_context, &context, to_pipeline, &pipeline, &capsule)
            ? image_or(capsule, SOURCE)
            : NULL;
    tl_source *own = NULL;
    if (!origin ||
        (origin->kind == IMAGE && !succeeded(tl_source_from_image(origin->pointer, &own))))
        return NULL;
    char *plan;
    PyThreadState *thread = PyEval_SaveThread();
    const tl_status status =
        tl_explain(context, pipeline, own ? own : origin->pointer, NULL, &plan);
    PyEval_RestoreThread(thread);
    PyObject *text = succeeded(status) ? text_of(plan) : NULL;
    tl_source_free(own);
    tl_free(plan);
    return text;
}
