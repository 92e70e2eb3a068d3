/* The user's own kernels: what they take, and how values and pixels get there. */
#ifndef TL_GPU_STAGES_USER_USER_H
#define TL_GPU_STAGES_USER_USER_H

#include "gpu/device/session.h"
#include "plan/kernel_source.h"

/* ---- Parameters ----------------------------------------------------------------------------- */

typedef enum tl_parameter_kind {
    TL_PARAMETER_VALUE,
    TL_PARAMETER_GLOBAL,
    TL_PARAMETER_CONSTANT,
    TL_PARAMETER_LOCAL,
    TL_PARAMETER_SAMPLER,
    TL_PARAMETER_READ_IMAGE,
    TL_PARAMETER_WRITE_IMAGE
} tl_parameter_kind;

typedef enum tl_number_family { TL_NO_NUMBER, TL_SIGNED, TL_UNSIGNED, TL_REAL } tl_number_family;

typedef struct tl_parameter {
    char name[256], type[128];
    tl_parameter_kind kind;
    tl_kind image_kind;
    bool is_const; /* of what is pointed to */
    /* Of a number or vector, or of what is pointed to. */
    tl_number_family family;
    int lane_bytes, lanes;
    size_t bytes; /* with OpenCL's fourth lane beside three; 0 if the size is not known */
} tl_parameter;

/* Between `type` and the three fields of a number. */
void tl_parameter_read_type(tl_parameter *parameter);
void tl_parameter_name_type(tl_parameter *parameter);
/* Appends the argument's numbers in the parameter's type. */
tl_status tl_parameter_encode(const tl_parameter *parameter, const tl_user_argument *argument,
                              tl_text *bytes);
/* Refuses a pointer that cannot be to such pixels; `remedy` precedes a format that it could be to.
 * With a range of its own, a kernel may take any number of samples at once. */
tl_status tl_parameter_check_pixels(const tl_parameter *parameter, tl_format format,
                                    bool has_own_range, const char *remedy);

/* ---- Image objects' formats ----------------------------------------------------------------- */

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

/* ---- Programs ------------------------------------------------------------------------------- */

/* A parameter's way to or from pixels. */
typedef struct tl_user_end {
    tl_widening widening;
    tl_plan *plan; /* NULL if it takes no pixels */
    struct tl_gpu_ready_pass *units;
} tl_user_end;

/* What a program's parameters are for one set of formats and arguments. */
typedef struct tl_user_binding {
    tl_text key;
    int input, output; /* parameters; or -1 */
    bool is_in_place;  /* the output starts as the input, if they are alike */
    tl_user_end *ends; /* one a parameter */
    struct tl_user_binding *next;
} tl_user_binding;

typedef struct tl_user_program {
    tl_text key; /* the source that is compiled, a NUL, and the kernel's name */
    void *kernel, *module, *sampler;
    tl_mutex lock; /* for the kernel's arguments */
    tl_parameter *parameters;
    uint32_t parameter_count;
    size_t group[3];     /* the size that it demands, or zeros */
    size_t most_threads; /* in a group */
    size_t shared_bytes; /* for CUDA's extern __shared__ */
    tl_user_binding *bindings;
    struct tl_user_program *next;
} tl_user_program;

/* Builds and binds it at the first call; the GPU keeps both. */
tl_status tl_user_program_of(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program **program,
                             const tl_user_binding **binding);
tl_status tl_user_bind(tl_gpu *gpu, const tl_user_kernel *user, const tl_user_program *program,
                       tl_user_binding *binding);
const tl_user_argument *tl_user_argument_named(const tl_user_kernel *user, const char *name);

/* ---- What differs between the APIs ---------------------------------------------------------- */

typedef struct tl_user_range {
    size_t items[3], group[3]; /* without a group, OpenCL's driver chooses */
    uint32_t axes;
} tl_user_range;

typedef struct tl_user_api {
    /* Source that does not compile is TL_ERROR_DATA. `release` follows even if it fails. */
    tl_status (*build)(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program *program);
    void (*release)(tl_user_program *program);
    tl_status (*clear)(tl_gpu_session *session, void *base, size_t bytes); /* a multiple of 4 */
    /* A copy on the device, for this pass. `drop`, unless it is NULL, follows. */
    tl_status (*upload)(tl_gpu_session *session, tl_bytes bytes, void **base);
    void (*drop)(void *base);
    /* A value is a number or a handle. That of a __local array has only a size. */
    tl_status (*launch)(tl_gpu_session *session, tl_user_program *program,
                        const tl_user_range *range, const tl_bytes *values);
} tl_user_api;

extern const tl_user_api tl_user_opencl, tl_user_cuda;

static inline const tl_user_api *tl_user_api_of(const tl_gpu *gpu) {
    return tl_gpu_api_of(gpu) == TL_GPU_CUDA ? &tl_user_cuda : &tl_user_opencl;
}

/* The memory of ARG=buffer:NAME for a slice: the first to name it makes it. */
tl_status tl_user_named_buffer(tl_gpu_session *session, const tl_parameter *parameter,
                               const tl_user_argument *argument, int64_t slice, void **base);

#endif
