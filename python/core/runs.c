/* Runs. They let go of the GIL, and take it back now and then to see to signals and warnings. */
#include "core.h"

#include <stdlib.h>

typedef struct run {
    tl_context *context;
    tl_pipeline *pipeline;
    PyThreadState *thread;
    bool has_raised;    /* as a signal's handler may */
    PyObject *warnings; /* a list, or NULL */
    tl_run_options options;
} run;

static int check_signals(void *user, double done) {
    (void)done;
    run *self = user;
    PyEval_RestoreThread(self->thread);
    self->has_raised = self->has_raised || PyErr_CheckSignals() != 0;
    self->thread = PyEval_SaveThread();
    return self->has_raised;
}

static void warn(void *user, const char *message) {
    run *self = user;
    PyEval_RestoreThread(self->thread);
    PyObject *text = self->has_raised ? NULL : message_of(message);
    self->has_raised = !text || PyList_Append(self->warnings, text) != 0;
    Py_XDECREF(text);
    self->thread = PyEval_SaveThread();
}

static bool set_options(run *self, PyObject *stream) {
    self->options = (tl_run_options){.struct_size = sizeof self->options,
                                     .user = self,
                                     .progress = check_signals,
                                     .warning = self->warnings ? warn : NULL};
    if (stream == Py_None)
        return true;
    self->options.flags = TL_RUN_ON_QUEUE;
    self->options.queue = PyLong_AsVoidPtr(stream);
    return self->options.queue || !PyErr_Occurred();
}

CORE_FUNCTION(run_array) {
    run self = {0};
    PyObject *from, *to, *stream;
    meaning given, made;
    if (!PyArg_ParseTuple(arguments, "O&O&O(sII)O(sII)O", to_context, &self.context, to_pipeline,
                          &self.pipeline, &from, &given.layout, &given.format, &given.flags, &to,
                          &made.layout, &made.format, &made.flags, &stream))
        return NULL;
    handle ends[2] = {0};
    if (wrap_array(&ends[0], self.context, from, given) &&
        wrap_array(&ends[1], self.context, to, made) && set_options(&self, stream)) {
        self.thread = PyEval_SaveThread();
        const tl_status status =
            tl_run_images(self.context, self.pipeline, (const tl_image *[]){ends[0].pointer},
                          (tl_image *[]){ends[1].pointer}, 1, &self.options);
        PyEval_RestoreThread(self.thread);
        succeeded(status);
    }
    for (int i = 0; i < 2; i++) {
        tl_image_free(ends[i].pointer);
        PyBuffer_Release(&ends[i].buffer);
    }
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

typedef struct job {
    const handle *from, *to; /* NULL if it is skipped */
    tl_status failure;
    char *message;
} job;

typedef struct jobs {
    job *each;
    bool goes_on; /* after a failure */
} jobs;

/* An image gets an end with no name: the caller knows its index. */
static tl_status begin_job(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    const job *own = &((const jobs *)user)->each[index];
    tl_status status = TL_OK;
    if (!own->from)
        return TL_OK;
    if (own->from->kind == SOURCE)
        *source = own->from->pointer;
    else if ((status = tl_source_from_image(own->from->pointer, source)) == TL_OK)
        status = tl_source_set(*source, "name", "");
    if (own->to->kind == SINK)
        *sink = own->to->pointer;
    else if (status == TL_OK && (status = tl_sink_to_image(own->to->pointer, sink)) == TL_OK)
        status = tl_sink_set(*sink, "name", "");
    return status;
}

static int end_job(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                   const char *message) {
    const jobs *all = user;
    job *own = &all->each[index];
    if (source && own->from->kind == IMAGE)
        tl_source_free(source);
    if (sink && own->to->kind == IMAGE)
        tl_sink_free(sink);
    if (status == TL_OK || status == TL_ERROR_CANCELLED)
        return 0;
    own->failure = status;
    own->message = strdup(message);
    return !all->goes_on || status == TL_ERROR_DEVICE;
}

/* The lists are the caller's own, so nothing changes them meanwhile. */
static bool gather(PyObject *origins, PyObject *targets, job *each) {
    for (Py_ssize_t i = 0; i < PyList_Size(origins); i++) {
        PyObject *origin = PyList_GetItem(origins, i), *target = PyList_GetItem(targets, i);
        if (origin != Py_None && !(target && (each[i].from = image_or(origin, SOURCE)) &&
                                   (each[i].to = image_or(target, SINK))))
            return false;
    }
    return true;
}

/* Images that go to images need no ends. Gives the memory of both lists, or NULL. */
static tl_image **list_images(const job *each, tl_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        if (each[i].from && (each[i].from->kind != IMAGE || each[i].to->kind != IMAGE))
            return NULL;
    tl_image **from = (tl_image **)PyMem_Calloc(2 * batch->count, sizeof(tl_image *));
    if (!from)
        return NULL;
    for (size_t i = 0; i < batch->count; i++) {
        from[i] = each[i].from ? each[i].from->pointer : NULL;
        from[batch->count + i] = each[i].from ? each[i].to->pointer : NULL;
    }
    batch->begin = NULL;
    batch->from = (const tl_image *const *)from;
    batch->to = from + batch->count;
    return from;
}

/* A device's failure is no image's, and is raised. */
static PyObject *list_failures(const job *each, size_t count, tl_status status) {
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        const char *message = each[i].message ? each[i].message : "out of memory";
        if (each[i].failure == TL_ERROR_DEVICE) {
            Py_DECREF(list);
            return raise_failure(each[i].failure, message);
        }
        if (each[i].failure != TL_OK)
            append(&list,
                   Py_BuildValue("nN", (Py_ssize_t)i, exception_of(each[i].failure, message)));
    }
    if (list && status != TL_ERROR_CANCELLED && !succeeded(status))
        Py_CLEAR(list);
    return list;
}

CORE_FUNCTION(run) {
    run self = {0};
    PyObject *origins, *targets, *stream, *failures = NULL;
    int goes_on, hears_signals = true;
    if (!PyArg_ParseTuple(arguments, "O&O&O!O!Op|p", to_context, &self.context, to_pipeline,
                          &self.pipeline, &PyList_Type, &origins, &PyList_Type, &targets, &stream,
                          &goes_on, &hears_signals))
        return NULL;
    const size_t count = (size_t)PyList_Size(origins);
    jobs all = {PyMem_Calloc(count, sizeof *all.each), goes_on};
    if (!all.each)
        return PyErr_NoMemory();
    if ((self.warnings = PyList_New(0)) && set_options(&self, stream) &&
        gather(origins, targets, all.each)) {
        tl_batch batch = {sizeof batch, 0, count, 0, &all, begin_job, .end = end_job};
        self.options.progress = hears_signals ? check_signals : NULL;
        tl_image **images = list_images(all.each, &batch);
        self.thread = PyEval_SaveThread();
        const tl_status status = tl_run_batch(self.context, self.pipeline, &batch, &self.options);
        PyEval_RestoreThread(self.thread);
        PyMem_Free((void *)images);
        failures = list_failures(all.each, count, status);
    }
    for (size_t i = 0; i < count; i++)
        free(all.each[i].message);
    PyMem_Free(all.each);
    PyObject *outcome = failures ? Py_BuildValue("ON", self.warnings, failures) : NULL;
    Py_XDECREF(self.warnings);
    return outcome;
}
