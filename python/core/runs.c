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

/* At each end it has an image or a file's handle; or nothing at all, if it is skipped. */
typedef struct job {
    tl_source *source;
    tl_sink *sink;
    tl_image *slices[2]; /* that had to be made for it */
    tl_status failure;
    char *message;
} job;

typedef struct jobs {
    size_t count;
    job *each;
    tl_image **from, **to;
    uint32_t flags; /* TL_BATCH_* */
    bool has_files;
    bool goes_on; /* after a failure */
} jobs;

/* An image gets an end with no name: the caller knows its index. */
static tl_status begin_job(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    const jobs *all = user;
    tl_status status = TL_OK;
    *source = all->each[index].source;
    *sink = all->each[index].sink;
    if (all->from[index] && (status = tl_source_from_image(all->from[index], source)) == TL_OK)
        status = tl_source_set(*source, "name", "");
    if (status == TL_OK && !(all->flags & TL_BATCH_TO_SLICES) && all->to[index] &&
        (status = tl_sink_to_image(all->to[index], sink)) == TL_OK)
        status = tl_sink_set(*sink, "name", "");
    return status;
}

static int end_job(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                   const char *message) {
    const jobs *all = user;
    job *own = &all->each[index];
    if (source && source != own->source)
        tl_source_free(source);
    if (sink && sink != own->sink)
        tl_sink_free(sink);
    if (status == TL_OK || status == TL_ERROR_CANCELLED)
        return 0;
    own->failure = status;
    own->message = strdup(message);
    return !all->goes_on || status == TL_ERROR_DEVICE;
}

/* The image, if the list is all of its slices in order; else NULL. */
static tl_image *whole_of(PyObject *list, size_t count, handle_kind other) {
    PyObject *first =
        count && (size_t)PyList_Size(list) == count ? PyList_GetItem(list, 0) : Py_None;
    for (size_t i = 1; first != Py_None && i < count; i++)
        if (PyList_GetItem(list, (Py_ssize_t)i) != first)
            return NULL;
    const handle *end = first == Py_None ? NULL : image_or(first, other);
    return end && end->is_sliced && (size_t)tl_image_describe(end->pointer)->slices == count
               ? end->pointer
               : NULL;
}

static bool take_image(const handle *end, size_t index, tl_image **image, tl_image **made) {
    *image = end->pointer;
    if (!end->is_sliced)
        return true;
    const tl_image_desc *desc = tl_image_describe(*image);
    const tl_status status = tl_image_view(
        *image, &(tl_region){0, 0, (int64_t)index, desc->width, desc->height, 1}, made);
    *image = *made;
    return succeeded(status);
}

static bool gather_job(jobs *all, size_t index, PyObject *origin, PyObject *target) {
    job *own = &all->each[index];
    const handle *from = target ? image_or(origin, SOURCE) : NULL,
                 *to = from ? image_or(target, SINK) : NULL;
    if (!to)
        return false;
    own->source = from->kind == SOURCE ? from->pointer : NULL;
    own->sink = to->kind == SINK ? to->pointer : NULL;
    all->has_files |= own->source || own->sink;
    return (own->source || all->flags & TL_BATCH_FROM_SLICES ||
            take_image(from, index, &all->from[index], &own->slices[0])) &&
           (own->sink || all->flags & TL_BATCH_TO_SLICES ||
            take_image(to, index, &all->to[index], &own->slices[1]));
}

/* The lists are the caller's own, so nothing changes them meanwhile. */
static bool gather(jobs *all, PyObject *origins, PyObject *targets) {
    all->count = (size_t)PyList_Size(origins);
    all->each = PyMem_Calloc(all->count, sizeof *all->each);
    all->from = (tl_image **)PyMem_Calloc(2 * all->count, sizeof(tl_image *));
    if (!all->each || !all->from) {
        PyErr_NoMemory();
        return false;
    }
    all->to = all->from + all->count;
    tl_image *to = whole_of(targets, all->count, SINK),
             *from = to ? whole_of(origins, all->count, SOURCE) : NULL;
    if (PyErr_Occurred())
        return false;
    all->flags = (from ? TL_BATCH_FROM_SLICES : 0) | (to ? TL_BATCH_TO_SLICES : 0);
    if (to) {
        *all->from = from;
        *all->to = to;
    }
    for (size_t i = 0; i < all->count; i++) {
        PyObject *origin = PyList_GetItem(origins, (Py_ssize_t)i);
        if (origin != Py_None &&
            !gather_job(all, i, origin, PyList_GetItem(targets, (Py_ssize_t)i)))
            return false;
    }
    return true;
}

static void free_jobs(jobs *all) {
    for (size_t i = 0; all->each && i < all->count; i++) {
        tl_image_free(all->each[i].slices[0]);
        tl_image_free(all->each[i].slices[1]);
        free(all->each[i].message);
    }
    PyMem_Free(all->each);
    PyMem_Free((void *)all->from);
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

/* Each image goes through its own line, and then the run's steps. */
static tl_status run_with_lines(const run *self, const char *const *lines, size_t count,
                                const tl_batch *batch) {
    tl_pipeline *steps;
    tl_status status = tl_pipeline_create(&steps);
    if (status == TL_OK)
        status = tl_pipeline_parse_each(steps, lines, count);
    if (status == TL_OK)
        status = tl_pipeline_append(steps, self->pipeline);
    if (status == TL_OK)
        status = tl_run_batch(self->context, steps, batch, &self->options);
    tl_pipeline_free(steps);
    return status;
}

CORE_FUNCTION(run) {
    run self = {0};
    PyObject *origins, *targets, *stream, *given_lines = NULL, *failures = NULL;
    int goes_on, hears_signals = true;
    if (!PyArg_ParseTuple(arguments, "O&O&O!O!Op|O!p", to_context, &self.context, to_pipeline,
                          &self.pipeline, &PyList_Type, &origins, &PyList_Type, &targets, &stream,
                          &goes_on, &PyTuple_Type, &given_lines, &hears_signals))
        return NULL;
    jobs all = {.goes_on = goes_on};
    const char **lines = given_lines ? texts_of(given_lines) : NULL;
    const size_t line_count = lines ? (size_t)PyTuple_Size(given_lines) : 0;
    if ((lines || !given_lines) && (self.warnings = PyList_New(0)) && set_options(&self, stream) &&
        gather(&all, origins, targets)) {
        /* Images that go to images need no ends. */
        const tl_batch batch = {sizeof batch, all.flags,
                                all.count,    0,
                                &all,         all.has_files ? begin_job : NULL,
                                end_job,      (const tl_image *const *)all.from,
                                all.to};
        self.options.progress = hears_signals ? check_signals : NULL;
        self.thread = PyEval_SaveThread();
        const tl_status status =
            lines ? run_with_lines(&self, lines, line_count, &batch)
                  : tl_run_batch(self.context, self.pipeline, &batch, &self.options);
        PyEval_RestoreThread(self.thread);
        failures = list_failures(all.each, all.count, status);
    }
    free_jobs(&all);
    PyMem_Free((void *)lines);
    PyObject *outcome = failures ? Py_BuildValue("ON", self.warnings, failures) : NULL;
    Py_XDECREF(self.warnings);
    return outcome;
}
