/* What GPUs must leave alone in a process, and what they keep between processes. Each check runs in
 * a child, so that it starts with no driver loaded. */
#include "api/context.h"
#include "base/file.h"
#include "base/numbers.h"
#include "gpu/compile/program.h"
#include "gpu/opencl/opencl.h"
#include "run/choose.h"
#include "support/trial.h"

#include <glob.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77, PATIENCE_SECONDS = 200 };

static const char *device;

static int status_of_child(void (*check)(void)) {
    int status;
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        check();
        fflush(NULL);
        _exit(0);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

#define IN_CHILD(check) CHECK(status_of_child(check) == 0)

static void check_gray(tl_context *context) {
    check_steps(context, "--gray", desc_of("rgb:unorm8", 40, 30, 1));
}

static tl_status try_device(const char *name) {
    const tl_context_options options = {sizeof options, .device = name};
    tl_context *context;
    const tl_status status = tl_context_create(&options, &context);
    tl_context_free(context);
    return status;
}

/* ---- Without drivers ------------------------------------------------------------------------ */

static void check_auto_loads_no_driver(void) {
    tl_context *context = open_context("auto");
    tl_text maps = {0};
    check_steps(context, "--resize 50%", desc_of("rgb:unorm8", 1920, 1080, 1));
    CHECK_OK(tl_file_read_all("/proc/self/maps", 1 << 24, &maps));
    CHECK(strstr(maps.data, "libc") && !strstr(maps.data, "libcuda") &&
          !strstr(maps.data, "OpenCL"));
}

static void check_absent_drivers(void) {
    char empty[] = "/tmp/trilobe-vendors-XXXXXX";
    CHECK(mkdtemp(empty));
    setenv("OCL_ICD_VENDORS", empty, 1);
    unsetenv("OCL_ICD_FILENAMES");
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    CHECK_FAILS(try_device("cuda"), TL_ERROR_DEVICE, "NVIDIA driver");
    CHECK_FAILS(try_device("opencl"), TL_ERROR_DEVICE, "pocl-opencl-icd");
    rmdir(empty);
    tl_device_list *list;
    CHECK_OK(tl_device_list_create(&list));
    CHECK(!tl_device_list_at(list, 0)->problem && !tl_device_list_at(list, 3));
    CHECK(tl_device_list_at(list, 1)->problem && tl_device_list_at(list, 2)->problem);

    tl_context *context = open_context("auto"); /* work that a GPU would be worth starting for */
    const tl_image_desc input = desc_of("rgb:unorm8", 4000, 3000, 1);
    const tl_plan_request request = {pipeline_of("--blur 100"), .input = tl_shape_of_desc(&input)};
    tl_plan *plan;
    tl_gpu *gpu;
    CHECK_OK(tl_context_plan(context, &request, &plan));
    CHECK_OK(tl_choose_device(context, plan, (tl_errand){.times = 1e6}, &gpu));
    CHECK(!gpu && context->no_gpu_found);
}

/* ---- With one ------------------------------------------------------------------------------- */

static void skip_if_absent(void) {
    if (try_device(device) != TL_OK) {
        printf("skipped on %s: %s\n", device, tl_error_message());
        fflush(NULL);
        _exit(SKIPPED);
    }
    CHECK_FAILS(try_device(device[0] == 'c' ? "cuda:999" : "opencl:999"), TL_ERROR_DEVICE,
                "the last is");
}

static void ignore_signal(int number) {
    (void)number;
}

static void check_signal_handlers(void) {
    struct sigaction before[32] = {0}, after;
    signal(SIGINT, ignore_signal);
    signal(SIGFPE, ignore_signal);
    for (int number = 1; number < 32; number++)
        sigaction(number, NULL, &before[number]);
    tl_device_list *list;
    CHECK_OK(tl_device_list_create(&list));
    check_gray(open_context(device));
    for (int number = 1; number < 32; number++)
        CHECK(sigaction(number, NULL, &after) != 0 ||
              after.sa_handler == before[number].sa_handler);
}

static tl_context *inherited_gpu, *inherited_auto;
static trial inherited;

static void check_forked_child(void) {
    uint8_t pixels[8 * 8];
    CHECK_FAILS(trial_run(inherited_gpu, NULL, &inherited, NULL), TL_ERROR_DEVICE, "spawn");
    CHECK_FAILS(tl_image_read(inherited.from.image, NULL, pixels, 0), TL_ERROR_DEVICE, "spawn");
    CHECK_FAILS(try_device(device), TL_ERROR_DEVICE, "spawn");
    check_gray(inherited_auto);
    trial_free(&inherited);
    tl_context_free(inherited_gpu);
    tl_context_free(inherited_auto);
}

static void check_fork(void) {
    inherited_gpu = open_context(device);
    inherited_auto = open_context("auto");
    inherited = trial_create(NULL, desc_of("gray:unorm8", 8, 8, 1), inherited_gpu, NULL);
    check_steps(inherited_gpu, "--resize 20x9,filter=nearest", desc_of("rgb:unorm8", 40, 30, 1));
    IN_CHILD(check_forked_child);
    check_steps(inherited_gpu, "--resize 20x9,filter=nearest", desc_of("rgb:unorm8", 40, 30, 1));
}

/* Whether a newly opened device has to compile. */
static bool compiles(const char *driver_version) {
    tl_context *context = open_context(device);
    if (tl_gpu_api_of(context->gpu) == TL_GPU_OPENCL)
        tl_opencl_of(context->gpu)->is_pocl = false; /* which would leave caching to PoCL */
    snprintf(context->gpu->about.driver, sizeof context->gpu->about.driver, "%s", driver_version);
    const tl_gpu_program_counts before = tl_gpu_count_programs();
    check_gray(context);
    tl_context_free(context);
    const tl_gpu_program_counts after = tl_gpu_count_programs();
    CHECK(after.compiled + after.loaded == before.compiled + before.loaded + 1);
    return after.compiled > before.compiled;
}

static void check_disk_cache(void) {
    char folder[] = "/tmp/trilobe-cache-XXXXXX", path[64];
    glob_t found;
    CHECK(mkdtemp(folder));
    setenv("TRILOBE_CACHE_DIR", folder, 1);
    CHECK(compiles("1") && !compiles("1"));
    snprintf(path, sizeof path, "%s/*", folder);
    CHECK(glob(path, 0, NULL, &found) == 0 && found.gl_pathc == 1);

    FILE *entry = fopen(found.gl_pathv[0], "r+b");
    CHECK(entry && fseek(entry, 200, SEEK_SET) == 0 && fputs("damage", entry) > 0 &&
          fclose(entry) == 0);
    CHECK(compiles("1") && !compiles("1"));
    CHECK(truncate(found.gl_pathv[0], 300) == 0 && compiles("1"));
    CHECK(compiles("2") && !compiles("1"));
    setenv("TRILOBE_CACHE_DIR", found.gl_pathv[0], 1); /* a file, where no cache can be */
    CHECK(compiles("1"));

    CHECK(glob(path, 0, NULL, &found) == 0 && found.gl_pathc == 2);
    CHECK(unlink(found.gl_pathv[0]) == 0 && unlink(found.gl_pathv[1]) == 0 && rmdir(folder) == 0);
}

int main(void) {
    const char *chosen = getenv("TRILOBE_TEST_DEVICES");
    char names[256], *rest;
    snprintf(names, sizeof names, "%s", chosen ? chosen : "cuda opencl");
    IN_CHILD(check_auto_loads_no_driver);
    IN_CHILD(check_absent_drivers);
    for (device = strtok_r(names, " ", &rest); device; device = strtok_r(NULL, " ", &rest)) {
        const int status = strcmp(device, "cpu") == 0 ? SKIPPED : status_of_child(skip_if_absent);
        if (status == SKIPPED && (!chosen || strcmp(device, "cpu") == 0))
            continue;
        CHECK(status == 0);
        IN_CHILD(check_signal_handlers);
        IN_CHILD(check_fork);
        IN_CHILD(check_disk_cache);
    }
    return 0;
}
