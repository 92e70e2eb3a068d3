#include "gpu/cuda/nvrtc.h"

#include "base/file.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/thread.h"
#include "gpu/cuda/toolkit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS(X)                                                                               \
    X(int, Version, "nvrtcVersion", (int *, int *))                                                \
    X(const char *, GetErrorString, "nvrtcGetErrorString", (int))                                  \
    X(int, GetNumSupportedArchs, "nvrtcGetNumSupportedArchs", (int *))                             \
    X(int, GetSupportedArchs, "nvrtcGetSupportedArchs", (int *))                                   \
    X(int, CreateProgram, "nvrtcCreateProgram",                                                    \
      (void **, const char *, const char *, int, const char *const *, const char *const *))        \
    X(int, DestroyProgram, "nvrtcDestroyProgram", (void **))                                       \
    X(int, CompileProgram, "nvrtcCompileProgram", (void *, int, const char *const *))              \
    X(int, AddNameExpression, "nvrtcAddNameExpression", (void *, const char *))                    \
    X(int, GetLoweredName, "nvrtcGetLoweredName", (void *, const char *, const char **))           \
    X(int, GetProgramLogSize, "nvrtcGetProgramLogSize", (void *, size_t *))                        \
    X(int, GetProgramLog, "nvrtcGetProgramLog", (void *, char *))                                  \
    X(int, GetCUBINSize, "nvrtcGetCUBINSize", (void *, size_t *))                                  \
    X(int, GetCUBIN, "nvrtcGetCUBIN", (void *, char *))                                            \
    X(int, GetPTXSize, "nvrtcGetPTXSize", (void *, size_t *))                                      \
    X(int, GetPTX, "nvrtcGetPTX", (void *, char *))

enum { OLDEST = 11, MAX_ARCHITECTURES = 128, DOES_NOT_COMPILE = 6 };
#define OPTION_EXACT "--fmad=false"
#define OPTION_LANGUAGE "--std=c++17"

static struct { FUNCTIONS(TL_FUNCTION_MEMBER) } nvrtc;
static bool is_loaded;
static int major, minor;

/* ---- Finding it ------------------------------------------------------------------------------ */

static void *open_version(int version) {
    char name[32];
    snprintf(name, sizeof name,
             version == 11 ? TL_ON_WINDOWS_OR("nvrtc64_%d2_0.dll", "libnvrtc.so.%d.2")
                           : TL_ON_WINDOWS_OR("nvrtc64_%d0_0.dll", "libnvrtc.so.%d"),
             version);
    return tl_toolkit_find(name);
}

/* Before CUDA 13, the package's name ended in its version. */
static const char *package_of(int version) {
    return version <= 11   ? "nvidia-cuda-nvrtc-cu11"
           : version == 12 ? "nvidia-cuda-nvrtc-cu12"
                           : "nvidia-cuda-nvrtc";
}

static tl_status load(int newest) {
    static const char *const SYMBOLS[] = {FUNCTIONS(TL_FUNCTION_SYMBOL)};
    char chosen[TL_PATH_BYTES];
    void *library = NULL;
    if (tl_path_variable("TRILOBE_NVRTC", chosen) && !(library = tl_toolkit_open(chosen)))
        return TL_FAIL_IN(TL_ERROR_DEVICE, "TRILOBE_NVRTC");
    for (int version = newest; !library && version >= OLDEST; version--)
        library = open_version(version);
    if (!library)
        return TL_FAIL(TL_ERROR_DEVICE,
                       "NVRTC %d or older was not found: install such a CUDA toolkit or the Python "
                       "package %s, or set TRILOBE_NVRTC to its library's path",
                       newest, package_of(newest));
    if (!tl_find_functions(library, SYMBOLS, TL_COUNT(SYMBOLS), &nvrtc))
        return TL_FAIL_IN(TL_ERROR_DEVICE, "NVRTC");
    nvrtc.Version(&major, &minor);
    is_loaded = true;
    return TL_OK;
}

tl_status tl_nvrtc_start(int newest, char *identity, size_t capacity) {
    static tl_mutex lock = TL_STATIC_MUTEX;
    tl_lock(&lock);
    const tl_status status = is_loaded ? TL_OK : load(newest);
    snprintf(identity, capacity, "NVRTC %d.%d " OPTION_EXACT " " OPTION_LANGUAGE, major, minor);
    tl_unlock(&lock);
    return status;
}

/* ---- Compiling ------------------------------------------------------------------------------- */

/* The newest that it knows and the GPU can run, or 0. */
static int best_architecture(int capability) {
    int count = 0, known[MAX_ARCHITECTURES], best = 0;
    if (nvrtc.GetNumSupportedArchs(&count) != 0 || count > MAX_ARCHITECTURES ||
        nvrtc.GetSupportedArchs(known) != 0)
        return capability;
    for (int i = 0; i < count; i++)
        if (known[i] <= capability && known[i] > best)
            best = known[i];
    return best;
}

bool tl_nvrtc_knows(int capability) {
    return best_architecture(capability) == capability;
}

tl_status tl_nvrtc_check_target(int capability) {
    if (best_architecture(capability))
        return TL_OK;
    return TL_FAIL(TL_ERROR_DEVICE,
                   "NVRTC %d.%d no longer compiles for this GPU (sm_%d): set TRILOBE_NVRTC to an "
                   "older one, such as that of the Python package %s, or use OpenCL",
                   major, minor, capability, package_of(major - 1));
}

bool tl_nvrtc_is_tested_on(int capability) {
    return major == 13 && minor == 0 && capability == 90;
}

static tl_status fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                       tl_text *text) {
    size_t size = 0;
    if (get_size(program, &size) != 0)
        return TL_FAIL(TL_ERROR_DEVICE, "NVRTC gave no result");
    char *bytes = tl_allocate(size + 1, 1);
    if (!bytes)
        return TL_ERROR_MEMORY;
    const int result = get(program, bytes);
    tl_text_append(text, bytes, size);
    tl_free(bytes);
    return result == 0 ? tl_text_status(text) : TL_FAIL(TL_ERROR_DEVICE, "NVRTC gave no result");
}

static tl_status fail_with_log(void *program, int result) {
    tl_text log = {0};
    fetch(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &log);
    tl_message_set("%s: %s", nvrtc.GetErrorString(result), log.data ? log.data : "");
    tl_free(log.data);
    return result == DOES_NOT_COMPILE ? TL_ERROR_DATA : TL_ERROR_DEVICE;
}

static tl_status compile(void *program, const tl_nvrtc_job *job, int capability, tl_text *binary,
                         tl_text *lowered) {
    const int architecture = best_architecture(capability);
    const bool is_native = architecture == capability;
    char target[64];
    snprintf(target, sizeof target, "--gpu-architecture=%s_%d", is_native ? "sm" : "compute",
             architecture);
    const char *const options[] = {target, OPTION_LANGUAGE, OPTION_EXACT};
    int result = 0;
    for (int i = 0; i < job->function_count && result == 0; i++)
        result = nvrtc.AddNameExpression(program, job->functions[i]);
    if (result == 0)
        result = nvrtc.CompileProgram(program, (int)TL_COUNT(options) - job->may_contract, options);
    for (int i = 0; i < job->function_count && result == 0; i++) {
        const char *name;
        if ((result = nvrtc.GetLoweredName(program, job->functions[i], &name)) == 0)
            tl_text_append(lowered, name, strlen(name) + 1);
    }
    if (result != 0)
        return fail_with_log(program, result);
    return is_native ? fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, binary)
                     : fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, binary);
}

tl_status tl_nvrtc_run(const tl_nvrtc_job *job, int capability, tl_text *binary, tl_text *lowered) {
    TL_TRY(tl_nvrtc_check_target(capability));
    void *program;
    const int result = nvrtc.CreateProgram(&program, job->source, "trilobe.cu", job->header_count,
                                           job->headers, job->header_names);
    if (result != 0)
        return TL_FAIL(TL_ERROR_DEVICE, "%s", nvrtc.GetErrorString(result));
    const tl_status status = compile(program, job, capability, binary, lowered);
    nvrtc.DestroyProgram(&program);
    return status;
}

tl_status tl_nvrtc_compile(const char *source, int capability, tl_text *binary) {
    const tl_status status =
        tl_nvrtc_run(&(tl_nvrtc_job){.source = source}, capability, binary, NULL);
    return status == TL_ERROR_DATA ? TL_ERROR_DEVICE : status;
}
