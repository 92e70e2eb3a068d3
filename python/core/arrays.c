/* Images over the memory of arrays. */
#include "core.h"

/* The first type of each dtype is what an array of it means. */
static const struct {
    const char *dtype;
    tl_type type;
} TYPES[] = {
    {"uint8", TL_TYPE_UNORM8},       {"float32", TL_TYPE_FLOAT},   {"uint16", TL_TYPE_UNORM16},
    {"float16", TL_TYPE_HALF},       {"int8", TL_TYPE_SINT8},      {"int16", TL_TYPE_SINT16},
    {"bfloat16", TL_TYPE_BFLOAT16},  {"int32", TL_TYPE_SINT32},    {"uint32", TL_TYPE_UINT32},
    {"uint8", TL_TYPE_UINT8},        {"uint16", TL_TYPE_UINT16},   {"int8", TL_TYPE_SNORM8},
    {"int16", TL_TYPE_SNORM16},      {"uint16", TL_TYPE_UNORM565}, {"uint16", TL_TYPE_UNORM555},
    {"uint32", TL_TYPE_UNORM101010},
};
enum { TYPE_COUNT = sizeof TYPES / sizeof *TYPES, MAX_CHANNELS = 4, MAX_BANDS = 65532 };

const char *dtype_of(tl_type type) {
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (TYPES[i].type == type)
            return TYPES[i].dtype;
    return "";
}

int64_t words_of(tl_format format) {
    const tl_type type = TL_FORMAT_TYPE(format);
    return type >= TL_TYPE_UNORM565 && type <= TL_TYPE_UNORM101010 ? 1 : tl_format_channels(format);
}

static bool choose_type(const char *dtype, tl_type *type) {
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if ((!*type || TYPES[i].type == *type) && strcmp(TYPES[i].dtype, dtype) == 0) {
            *type = TYPES[i].type;
            return true;
        }
    if (*type)
        PyErr_Format(PyExc_ValueError, "the array holds %s, where %s is needed", dtype,
                     dtype_of(*type));
    else
        PyErr_Format(PyExc_TypeError,
                     "the samples are %s: convert them to uint8, uint16 or float32", dtype);
    return false;
}

static uint32_t order_for(int64_t channels) {
    static const tl_order ORDERS[] = {TL_ORDER_GRAY, TL_ORDER_GRAYA, TL_ORDER_RGB, TL_ORDER_RGBA};
    return channels > MAX_CHANNELS ? TL_ORDER_WITH_BANDS(TL_ORDER_GRAY, channels - 1)
                                   : ORDERS[channels - 1];
}

/* Many channels at one end and a picture's few at the other are more likely the other layout. */
static bool check_channels(const array *found, const char *axes, int64_t channels,
                           bool is_guessed) {
    const int64_t other_end = found->sides[found->axes - (axes[found->axes - 1] == 'c' ? 3 : 1)];
    if (channels <= MAX_CHANNELS ||
        (channels <= MAX_BANDS && !(is_guessed && other_end <= MAX_CHANNELS)))
        return true;
    PyErr_Format(PyExc_ValueError,
                 "read as '%s', the array has %lld channels: say how its axes lie with "
                 "layout='hwc', 'chw' or 'nhw'",
                 axes, (long long)channels);
    return false;
}

/* Completes a format of which either half may be 0. Only bytes have alpha unless they say so. */
static bool choose_format(const array *found, int64_t channels, tl_image_desc *desc) {
    tl_format *format = &desc->format;
    tl_type type = TL_FORMAT_TYPE(*format);
    if (!choose_type(found->dtype, &type))
        return false;
    const tl_order order = TL_FORMAT_ORDER(*format);
    const bool is_bytes = type == TL_TYPE_UNORM8 && !(desc->flags & TL_IMAGE_BOOLEAN);
    if (!order && !is_bytes && (channels == 2 || channels == 4) &&
        !(desc->flags & TL_IMAGE_PREMULTIPLIED))
        desc->flags |= TL_IMAGE_DATA;
    *format = TL_FORMAT(order ? order : order_for(channels), type);
    if (words_of(*format) == channels)
        return true;
    PyErr_Format(PyExc_ValueError, "the array has %lld channels, but %s:%s has %lld",
                 (long long)channels, tl_order_name(TL_FORMAT_ORDER(TL_FORMAT_PICTURE(*format))),
                 tl_type_name(type), (long long)words_of(*format));
    return false;
}

/* One axis more than the layout's is a batch, and with two the layout's other is absent. */
static bool name_axes(const char *layout, int count, char *axes) {
    const int named = (int)strlen(layout);
    if (count == 2) {
        strcpy(axes, "hw");
    } else if (count == named && count <= MAX_AXES) {
        strcpy(axes, layout);
    } else if (count == MAX_AXES && named == 3 && !strpbrk(layout, "nd")) {
        axes[0] = 'n';
        strcpy(axes + 1, layout);
    } else {
        PyErr_Format(PyExc_ValueError, "an array with %d %s is no image in the layout '%s'", count,
                     count == 1 ? "axis" : "axes", layout);
        return false;
    }
    return true;
}

static bool describe(const array *found, const char *axes, tl_image_desc *desc) {
    int64_t channels = 1;
    for (int i = 0; i < found->axes; i++) {
        const int64_t side = found->sides[i], stride = side == 1 ? 0 : found->strides[i];
        if (side < 1) {
            PyErr_Format(PyExc_ValueError, "the array is empty: axis %d has no length", i);
            return false;
        }
        if (side > 1 && stride == 0)
            desc->flags |= TL_IMAGE_EXACT_STRIDES;
        switch (axes[i]) {
        case 'w': desc->width = side, desc->x_stride = stride; break;
        case 'h': desc->height = side, desc->y_stride = stride; break;
        case 'c': channels = side, desc->channel_stride = stride; break;
        default:
            desc->slices = side, desc->slice_stride = stride;
            desc->kind = axes[i] == 'd' ? TL_KIND_3D : TL_KIND_2D_ARRAY;
        }
    }
    desc->flags |= found->is_read_only ? TL_IMAGE_READ_ONLY : 0;
    const bool is_guessed = desc->flags & LAYOUT_IS_GUESSED;
    desc->flags &= ~(uint32_t)LAYOUT_IS_GUESSED;
    return check_channels(found, axes, channels, is_guessed) &&
           choose_format(found, channels, desc);
}

static bool wrap(handle *made, tl_context *context, const array *found, const char *layout,
                 unsigned format, unsigned flags) {
    tl_image_desc desc = {.struct_size = sizeof desc, .flags = flags, .format = format};
    if (!name_axes(layout, found->axes, made->axes) || !describe(found, made->axes, &desc))
        return false;
    tl_image *image;
    const tl_status status = found->is_on_cuda
                                 ? tl_image_wrap_cuda(context, &desc, found->data, &image)
                                 : tl_image_wrap(&desc, found->data, &image);
    made->pointer = image;
    return succeeded(status);
}

bool wrap_array(handle *made, tl_context *context, PyObject *object, meaning meant) {
    array found;
    const bool is_read = PyCapsule_CheckExact(object) ? read_dlpack(object, &found)
                                                      : read_buffer(object, &made->buffer, &found);
    return is_read && wrap(made, context, &found, meant.layout, meant.format, meant.flags);
}

static PyObject *image_over(tl_context *context, PyObject *object, meaning meant) {
    handle *made;
    PyObject *capsule = new_handle(IMAGE, object, &made);
    return capsule ? finish_handle(capsule, wrap_array(made, context, object, meant)) : NULL;
}

CORE_FUNCTION(wrap) {
    tl_context *context;
    PyObject *object;
    meaning meant;
    if (!PyArg_ParseTuple(arguments, "O&O(sII)", to_context, &context, &object, &meant.layout,
                          &meant.format, &meant.flags))
        return NULL;
    return image_over(context, object, meant);
}

CORE_FUNCTION(wrap_all) {
    tl_context *context;
    PyObject *objects;
    meaning meant;
    PyObject *list = PyArg_ParseTuple(arguments, "O&O!(sII)", to_context, &context, &PyList_Type,
                                      &objects, &meant.layout, &meant.format, &meant.flags)
                         ? PyList_New(0)
                         : NULL;
    for (Py_ssize_t i = 0; list && i < PyList_Size(objects); i++)
        append(&list, image_over(context, PyList_GetItem(objects, i), meant));
    return list;
}

/* The start of Arrow's ArrowArray. */
typedef struct arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    void **buffers; /* validity, then values */
    struct arrow_array **children;
} arrow_array;

CORE_FUNCTION(wrap_arrow) {
    PyObject *object;
    long long width, height, channels, channel_stride;
    unsigned format, flags;
    if (!PyArg_ParseTuple(arguments, "O(LL)LLII", &object, &width, &height, &channels,
                          &channel_stride, &format, &flags))
        return NULL;
    const arrow_array *pixels = PyCapsule_GetPointer(object, "arrow_array");
    if (!pixels)
        return NULL;
    const arrow_array *samples = pixels->child_count == 1 ? pixels->children[0] : pixels;
    const int64_t bytes = samples == pixels ? 1 : 4; /* Pillow pads every other pixel to four */
    if (pixels->offset || samples->offset || samples->buffer_count != 2 ||
        samples->length != width * height * bytes || (channels - 1) * channel_stride >= bytes)
        return PyErr_Format(PyExc_ValueError, "Pillow's memory is not laid out as expected");
    const array found = {.data = samples->buffers[1],
                         .axes = 3,
                         .sides = {height, width, channels},
                         .strides = {width * bytes, bytes, channel_stride},
                         .dtype = "uint8",
                         .is_read_only = true};
    handle *made;
    PyObject *capsule = new_handle(IMAGE, object, &made);
    if (!capsule || !finish_handle(capsule, wrap(made, NULL, &found, "hwc", format, flags)))
        return NULL;
    if (channels == 1)
        strcpy(made->axes, "hw");
    return capsule;
}

CORE_FUNCTION(wrap_frames) {
    enum { MOST_PLANES = 3 };
    const char *format;
    PyObject *capsules;
    if (!PyArg_ParseTuple(arguments, "sO!", &format, &PyTuple_Type, &capsules))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(capsules);
    tl_image *planes[MOST_PLANES] = {NULL};
    bool is_batch = false;
    for (size_t i = 0; i < count && i < MOST_PLANES; i++) {
        const handle *plane = handle_of(PyTuple_GetItem(capsules, (Py_ssize_t)i), IMAGE);
        if (!plane)
            return NULL;
        planes[i] = plane->pointer;
        is_batch = *plane->axes == 'n';
    }
    handle *made;
    PyObject *capsule = new_handle(IMAGE, capsules, &made);
    if (!capsule)
        return NULL;
    tl_image *image;
    const tl_status status = tl_image_from_yuv(format, planes, count, &image);
    made->pointer = image;
    snprintf(made->axes, sizeof made->axes, "%s", is_batch ? "nhwc" : "hwc");
    return finish_handle(capsule, succeeded(status));
}

CORE_FUNCTION(patches) {
    enum { MOST_COPIES = 16 };
    PyObject *capsules;
    long long first, columns, rows, merge;
    if (!PyArg_ParseTuple(arguments, "O!LLLL", &PyTuple_Type, &capsules, &first, &columns, &rows,
                          &merge))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(capsules);
    tl_image *parts[MOST_COPIES] = {NULL}, *image = NULL;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count && i < MOST_COPIES; i++) {
        tl_image *all = pointer_of(PyTuple_GetItem(capsules, (Py_ssize_t)i), IMAGE);
        const tl_image_desc *desc = tl_image_describe(all);
        is_sound =
            all && succeeded(tl_image_view(
                       all, &(tl_region){0, 0, first, desc->width, desc->height, columns * rows},
                       &parts[i]));
    }
    handle *made;
    PyObject *capsule = is_sound ? new_handle(IMAGE, capsules, &made) : NULL;
    if (capsule) {
        is_sound = succeeded(tl_image_from_patches(parts, count, columns, merge, &image));
        made->pointer = image;
    }
    for (size_t i = 0; i < MOST_COPIES; i++)
        tl_image_free(parts[i]);
    return capsule ? finish_handle(capsule, is_sound) : NULL;
}

CORE_FUNCTION(view) {
    PyObject *whole;
    long long x, y, width, height;
    tl_image *image = PyArg_ParseTuple(arguments, "OLLLL", &whole, &x, &y, &width, &height)
                          ? pointer_of(whole, IMAGE)
                          : NULL,
             *part = NULL;
    handle *made;
    PyObject *capsule = image ? new_handle(IMAGE, whole, &made) : NULL;
    if (!capsule)
        return NULL;
    const tl_status status = tl_image_view(image, &(tl_region){x, y, 0, width, height, 1}, &part);
    made->pointer = part;
    return finish_handle(capsule, succeeded(status));
}

static PyObject *slice_of(PyObject *capsule_of_whole, const handle *whole, int64_t slice) {
    const tl_image_desc *desc = tl_image_describe(whole->pointer);
    handle *made;
    PyObject *capsule = new_handle(IMAGE, capsule_of_whole, &made);
    if (!capsule)
        return NULL;
    tl_image *view;
    const tl_status status = tl_image_view(
        whole->pointer, &(tl_region){0, 0, slice, desc->width, desc->height, 1}, &view);
    made->pointer = view;
    memcpy(made->axes, whole->axes, sizeof made->axes);
    return finish_handle(capsule, succeeded(status));
}

static PyObject *repeated(PyObject *capsule, int64_t count) {
    PyObject *list = capsule ? PyList_New((Py_ssize_t)count) : NULL;
    for (Py_ssize_t i = 0; list && i < count; i++)
        PyList_SetItem(list, i, Py_NewRef(capsule));
    Py_XDECREF(capsule);
    return list;
}

CORE_FUNCTION(slices) {
    PyObject *capsule;
    const handle *whole =
        PyArg_ParseTuple(arguments, "O", &capsule) ? image_or(capsule, SOURCE) : NULL;
    if (!whole || *whole->axes != 'n')
        return whole ? Py_NewRef(Py_None) : NULL;
    const int64_t count = tl_image_describe(whole->pointer)->slices;
    if (count == 1)
        return repeated(slice_of(capsule, whole, 0), 1);
    handle *made;
    PyObject *sliced = new_handle(IMAGE, capsule, &made);
    if (!sliced)
        return NULL;
    tl_image *view;
    const tl_status status = tl_image_view(whole->pointer, NULL, &view);
    made->pointer = view;
    made->is_sliced = true;
    memcpy(made->axes, whole->axes, sizeof made->axes);
    return repeated(finish_handle(sliced, succeeded(status)), count);
}

CORE_FUNCTION(split) {
    PyObject *capsule;
    const handle *whole =
        PyArg_ParseTuple(arguments, "O", &capsule) ? image_or(capsule, SOURCE) : NULL;
    if (!whole || *whole->axes != 'n')
        return whole ? Py_NewRef(Py_None) : NULL;
    PyObject *list = PyList_New(0);
    for (int64_t i = 0; list && i < tl_image_describe(whole->pointer)->slices; i++)
        append(&list, slice_of(capsule, whole, i));
    return list;
}
