/* The user's own kernels: what they take, and how values and pixels get there. */
#ifndef TL_GPU_STAGES_USER_USER_H
#define TL_GPU_STAGES_USER_USER_H

#include "gpu/opencl/opencl.h"

typedef enum tl_parameter_kind {
    TL_PARAMETER_VALUE,
    TL_PARAMETER_GLOBAL,
    TL_PARAMETER_CONSTANT,
    TL_PARAMETER_LOCAL,
    TL_PARAMETER_SAMPLER,
    TL_PARAMETER_READ_IMAGE,
    TL_PARAMETER_WRITE_IMAGE
} tl_parameter_kind;

typedef struct tl_parameter {
    char name[256], type[128];
    tl_parameter_kind kind;
    tl_kind image_kind;
    bool is_const; /* of what is pointed to */
    /* Of a number or vector, or of what is pointed to; NULL for any other type. */
    const struct tl_number_type *number;
    int lanes;
} tl_parameter;

tl_status tl_parameter_read(void *kernel, uint32_t index, tl_parameter *parameter);
/* The bytes of one such number or vector; 0 if it is none. */
size_t tl_parameter_bytes(const tl_parameter *parameter);
/* Appends the argument's numbers in the parameter's type. */
tl_status tl_parameter_encode(const tl_parameter *parameter, const tl_user_argument *argument,
                              tl_text *bytes);

/* What a kernel takes an image's samples for. */
typedef enum tl_user_numbers {
    TL_USER_UNKNOWN = 0,
    TL_USER_FLOATS = 1,
    TL_USER_UNSIGNED = 2,
    TL_USER_SIGNED = 4
} tl_user_numbers;

tl_user_numbers tl_user_numbers_of(const tl_user_kernel *user, tl_access access);

/* Point operations between a format and one that the device has as image objects. */
typedef struct tl_widening {
    tl_format native;
    tl_point ops[3];
    tl_stage stage; /* points into `ops` */
} tl_widening;

/* From `format` for TL_ACCESS_READ, and back to it for TL_ACCESS_WRITE. */
tl_status tl_widening_for(tl_gpu *gpu, tl_kind kind, tl_access access, tl_format format,
                          tl_user_numbers numbers, tl_widening *widening);
/* The same with no operations, for buffers. */
void tl_widening_none(tl_format format, tl_widening *widening);

/* The input or the output. */
typedef struct tl_user_end {
    int parameter; /* -1: the kernel does not take it */
    tl_widening widening;
    tl_plan *plan;
    struct tl_gpu_ready_pass *units;
} tl_user_end;

/* A kernel, built for one source, pair of formats and set of argument names. */
typedef struct tl_user_program {
    tl_text key;
    void *kernel, *sampler;
    tl_mutex lock; /* for the kernel's arguments */
    tl_parameter *parameters;
    uint32_t parameter_count;
    bool takes_images;
    size_t group[3]; /* the size that it demands, or zeros */
    tl_user_end in, out;
    struct tl_user_program *next;
} tl_user_program;

/* Builds it at the first call; the GPU keeps it. */
tl_status tl_user_program_of(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program **program);
const tl_user_argument *tl_user_argument_named(const tl_user_kernel *user, const char *name);

#endif
