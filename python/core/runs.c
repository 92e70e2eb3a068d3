/* Runs. They let go of the GIL, and take it back now and then to see to signals and warnings. */
#include "core.h"

enum { FEW = 4, MESSAGE_BYTES = 8192 };

typedef struct run {
    tl_context *context;
    tl_pipeline *pipeline;
    size_t count;
    void **from, **to; /* images, or sources and sinks */
    void *few[2 * FEW];

    PyThreadState *thread;
    bool has_raised;    /* as a signal's handler may */
    PyObject *warnings; /* a list, in a run of files */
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

static bool gather(PyObject *list, handle_kind kind, size_t count, void **pointers) {
    for (size_t i = 0; i < count; i++) {
        PyObject *item = PyList_GetItem(list, (Py_ssize_t)i);
        if (!item || !(pointers[i] = pointer_of(item, kind)))
            return false;
    }
    return true;
}

static void set_options(run *self) {
    self->options = (tl_run_options){.struct_size = sizeof self->options,
                                     .user = self,
                                     .progress = check_signals,
                                     .warning = self->warnings ? warn : NULL};
}

/* The lists are the caller's own, so nothing changes them meanwhile. */
static bool start(run *self, PyObject *from, handle_kind from_kind, PyObject *to,
                  handle_kind to_kind) {
    self->count = (size_t)PyList_Size(from);
    self->from = self->count <= FEW ? self->few : PyMem_Calloc(2 * self->count, sizeof(void *));
    if (!self->from) {
        PyErr_NoMemory();
        return false;
    }
    self->to = self->from + self->count;
    set_options(self);
    return gather(from, from_kind, self->count, self->from) &&
           gather(to, to_kind, self->count, self->to);
}

static PyObject *finish(run *self) {
    if (self->from != self->few)
        PyMem_Free(self->from);
    if (!PyErr_Occurred())
        return self->warnings ? self->warnings : Py_NewRef(Py_None);
    Py_XDECREF(self->warnings);
    return NULL;
}

static bool set_stream(run *self, PyObject *stream) {
    if (stream == Py_None)
        return true;
    self->options.flags = TL_RUN_ON_QUEUE;
    self->options.queue = PyLong_AsVoidPtr(stream);
    return self->options.queue || !PyErr_Occurred();
}

static void send_images(run *self) {
    self->thread = PyEval_SaveThread();
    const tl_status status =
        tl_run_images(self->context, self->pipeline, (const tl_image *const *)self->from,
                      (tl_image *const *)self->to, self->count, &self->options);
    PyEval_RestoreThread(self->thread);
    succeeded(status);
}

CORE_FUNCTION(run_images) {
    run self = {0};
    PyObject *from, *to, *stream;
    if (!PyArg_ParseTuple(arguments, "O&O&O!O!O", to_context, &self.context, to_pipeline,
                          &self.pipeline, &PyList_Type, &from, &PyList_Type, &to, &stream))
        return NULL;
    if (start(&self, from, IMAGE, to, IMAGE) && set_stream(&self, stream))
        send_images(&self);
    return finish(&self);
}

CORE_FUNCTION(run_array) {
    run self = {.count = 1};
    PyObject *from, *to, *stream;
    meaning given, made;
    if (!PyArg_ParseTuple(arguments, "O&O&O(sII)O(sII)O", to_context, &self.context, to_pipeline,
                          &self.pipeline, &from, &given.layout, &given.format, &given.flags, &to,
                          &made.layout, &made.format, &made.flags, &stream))
        return NULL;
    handle ends[2] = {0};
    set_options(&self);
    if (wrap_array(&ends[0], self.context, from, given) &&
        wrap_array(&ends[1], self.context, to, made) && set_stream(&self, stream)) {
        self.from = &ends[0].pointer;
        self.to = &ends[1].pointer;
        send_images(&self);
    }
    for (int i = 0; i < 2; i++) {
        tl_image_free(ends[i].pointer);
        PyBuffer_Release(&ends[i].buffer);
    }
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* A batch that stops at its first failure. */
typedef struct jobs {
    const run *run;
    tl_status failure;
    char message[MESSAGE_BYTES];
} jobs;

static tl_status begin_job(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    const jobs *self = user;
    *source = self->run->from[index];
    *sink = self->run->to[index];
    return TL_OK;
}

static int end_job(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                   const char *message) {
    (void)index, (void)source, (void)sink;
    jobs *self = user;
    if (self->failure == TL_OK && status != TL_OK) {
        self->failure = status;
        snprintf(self->message, sizeof self->message, "%s", message);
    }
    return status != TL_OK;
}

static void run_jobs(run *self) {
    jobs all = {.run = self};
    const tl_batch batch = {.struct_size = sizeof batch,
                            .count = self->count,
                            .user = &all,
                            .begin = begin_job,
                            .end = end_job};
    self->thread = PyEval_SaveThread();
    const tl_status status = tl_run_batch(self->context, self->pipeline, &batch, &self->options);
    PyEval_RestoreThread(self->thread);
    if (all.failure != TL_OK)
        raise_failure(all.failure, all.message);
    else
        succeeded(status);
}

CORE_FUNCTION(run_files) {
    run self = {0};
    PyObject *sources, *sinks;
    if (!PyArg_ParseTuple(arguments, "O&O&O!O!", to_context, &self.context, to_pipeline,
                          &self.pipeline, &PyList_Type, &sources, &PyList_Type, &sinks))
        return NULL;
    if ((self.warnings = PyList_New(0)) && start(&self, sources, SOURCE, sinks, SINK))
        run_jobs(&self);
    return finish(&self);
}
