/* Arrays as the buffer protocol and DLPack describe them. */
#include "core.h"

typedef enum family { SIGNED, UNSIGNED, FLOAT, BFLOAT = 4, COMPLEX, BOOLEAN } family; /* DLPack's */

/* Without printf, which would cost as much as the rest of a small call. */
static void name_dtype(array *found, unsigned kind, int64_t bytes) {
    static const char *const FAMILIES[] = {[SIGNED] = "int",
                                           [UNSIGNED] = "uint",
                                           [FLOAT] = "float",
                                           [BFLOAT] = "bfloat",
                                           [COMPLEX] = "complex"};
    static const char *const BITS[] = {[1] = "8", [2] = "16", [4] = "32", [8] = "64", [16] = "128"};
    if (kind <= COMPLEX && FAMILIES[kind] && bytes > 0 && bytes <= 16 && BITS[bytes])
        PyOS_snprintf(found->dtype, sizeof found->dtype, "%s%s", FAMILIES[kind], BITS[bytes]);
    else
        strcpy(found->dtype, kind == BOOLEAN ? "bool" : "of another type");
}

/* ---- The buffer protocol ------------------------------------------------------------------ */

static unsigned family_of(const char *format) {
    if (format[0] == 'Z')
        return COMPLEX;
    if (!format[0] || format[1])
        return UINT_MAX;
    return strchr("BHILQN", *format)   ? UNSIGNED
           : strchr("bhilqn", *format) ? SIGNED
           : strchr("efdg", *format)   ? FLOAT
           : *format == '?'            ? BOOLEAN
                                       : UINT_MAX;
}

bool read_buffer(PyObject *object, Py_buffer *buffer, array *found) {
    if (PyObject_GetBuffer(object, buffer, PyBUF_RECORDS_RO) != 0)
        return false;
    const char *format = buffer->format ? buffer->format : "B";
    const char *foreign = PY_LITTLE_ENDIAN ? ">!" : "<";
    if (strspn(format, foreign) && buffer->itemsize > 1) {
        PyErr_SetString(PyExc_TypeError, "the samples are not in this machine's byte order: "
                                         "convert them with astype(dtype.newbyteorder('='))");
        return false;
    }
    *found = (array){.data = buffer->buf, .axes = buffer->ndim, .is_read_only = buffer->readonly};
    name_dtype(found, family_of(format + strspn(format, "@=<>!^")), buffer->itemsize);
    int64_t tight = buffer->itemsize;
    for (int i = found->axes - 1; i >= 0 && found->axes <= MAX_AXES; i--) {
        found->sides[i] = buffer->shape[i];
        found->strides[i] = buffer->strides ? buffer->strides[i] : tight; /* ctypes gives none */
        tight *= buffer->shape[i];
    }
    return true;
}

/* ---- DLPack ------------------------------------------------------------------------------- */

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_MAJOR_VERSION = 1, DL_READ_ONLY = 1 };

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id, axes;
    uint8_t family, bits;
    uint16_t lanes;
    int64_t *sides, *strides; /* in samples; no strides means tight */
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* The capsule is kept, not consumed, so its own destructor lets the array go. */
static const dl_tensor *open_capsule(PyObject *capsule, bool *is_read_only) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    const dl_versioned *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (!versioned || versioned->major != DL_MAJOR_VERSION) {
        PyErr_SetString(PyExc_TypeError, "the array gave no capsule of DLPack 0 or 1");
        return NULL;
    }
    *is_read_only = versioned->flags & DL_READ_ONLY;
    return &versioned->tensor;
}

bool read_dlpack(PyObject *capsule, array *found) {
    *found = (array){0};
    const dl_tensor *tensor = open_capsule(capsule, &found->is_read_only);
    if (!tensor)
        return false;
    found->is_on_cuda = tensor->device_type == DL_CUDA || tensor->device_type == DL_CUDA_MANAGED;
    if (!found->is_on_cuda && tensor->device_type != DL_CPU &&
        tensor->device_type != DL_CUDA_HOST) {
        PyErr_SetString(PyExc_TypeError, "the array is neither in host memory nor on CUDA");
        return false;
    }
    const uint64_t bytes = tensor->lanes == 1 && tensor->bits % 8 == 0 ? tensor->bits / 8 : 0;
    name_dtype(found, tensor->family, (int64_t)bytes);
    found->data = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
    found->axes = tensor->axes;
    /* Unsigned, because CuPy gives a negative stride as its two's complement over the size. */
    uint64_t tight = 1;
    for (int i = found->axes - 1; i >= 0 && found->axes <= MAX_AXES; i--) {
        found->sides[i] = tensor->sides[i];
        found->strides[i] =
            (int64_t)((tensor->strides ? (uint64_t)tensor->strides[i] : tight) * bytes);
        tight *= (uint64_t)tensor->sides[i];
    }
    return true;
}
