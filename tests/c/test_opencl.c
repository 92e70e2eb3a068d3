/* Trilobe inside an OpenCL program: its context, queues, buffers and image objects. */
#include "base/numbers.h"
#include "support/opencl_host.h"

#include <unistd.h>

#define FORMAT "rgba:unorm8"
#define STEPS "--convert bgra"

enum {
    REFERENCE_COUNT = 0x1105,
    RGBA = 0x10B5,
    BGRA = 0x10B6,
    UNORM_INT8 = 0x10D2,
    REGION = 0x1220
};

static uint32_t references_to(void *memory) {
    uint32_t count;
    CHECK_OK(TL_CL_GET(GetMemObjectInfo, memory, REFERENCE_COUNT, &count));
    return count;
}

static void fill_bytes(uint8_t *bytes, size_t count, uint64_t seed) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_bits(&seed);
}

static bool is_swapped(const uint8_t *rgba, const uint8_t *bgra) {
    return bgra[0] == rgba[2] && bgra[1] == rgba[1] && bgra[2] == rgba[0] && bgra[3] == rgba[3];
}

static void *create_object(const opencl_host *host, const tl_image_desc *desc, uint32_t type,
                           uint32_t order, uint64_t access, void **buffer) {
    const tl_cl_image_format format = {order, UNORM_INT8};
    *buffer = desc->kind == TL_KIND_1D_BUFFER
                  ? opencl_host_buffer(host, TL_CL_MEM_READ_WRITE, 4 * (size_t)desc->width, NULL)
                  : NULL;
    const tl_cl_image_desc native = {type,
                                     (size_t)desc->width,
                                     (size_t)desc->height,
                                     (size_t)desc->slices,
                                     (size_t)desc->slices,
                                     .buffer = *buffer};
    void *object = tl_cl.CreateImage(host->context, access, &format, &native, NULL, NULL);
    CHECK(object);
    return object;
}

/* A region of the program's object goes through a step into another place of a second one. */
static void check_kind(const opencl_host *host, tl_kind kind, uint32_t type, int64_t height,
                       int64_t slices) {
    enum { WIDTH = 37, MAX_BYTES = 4 * WIDTH * 11 * 5 };
    static uint8_t in[MAX_BYTES], before[MAX_BYTES], out[MAX_BYTES];
    tl_image_desc desc = desc_of(FORMAT, WIDTH, height, slices);
    desc.kind = kind;
    void *buffers[2];
    void *objects[] = {create_object(host, &desc, type, RGBA, TL_CL_MEM_READ_ONLY, &buffers[0]),
                       create_object(host, &desc, type, BGRA, TL_CL_MEM_WRITE_ONLY, &buffers[1])};
    fill_bytes(in, sizeof in, kind);
    fill_bytes(before, sizeof before, 99);
    opencl_host_copy(host, objects[0], &desc, in, true);
    opencl_host_copy(host, objects[1], &desc, before, true);

    tl_image *whole[2], *parts[2];
    const int64_t down = height > 1, deeper = slices > 1;
    for (int i = 0; i < 2; i++) {
        const tl_region region = {i ? 5 : 2, i * down,      (1 - i) * deeper,
                                  30,        height - down, slices - deeper};
        CHECK_OK(tl_image_wrap_opencl(host->trilobe, NULL, objects[i], 0, &whole[i]));
        CHECK_OK(tl_image_view(whole[i], &region, &parts[i]));
    }
    const tl_image_desc *found = tl_image_describe(whole[0]);
    CHECK(found->kind == kind && found->format == desc.format && found->width == WIDTH &&
          found->height == height && found->slices == slices);
    CHECK(tl_image_memory(whole[0]) == TL_MEMORY_OPENCL_IMAGE);
    CHECK_OK(tl_convert(host->trilobe, parts[0], parts[1]));
    opencl_host_copy(host, objects[1], &desc, out, false);
    for (int64_t i = 0; i < WIDTH * height * slices; i++) {
        const int64_t x = i % WIDTH, y = i / WIDTH % height, slice = i / WIDTH / height;
        if (x >= 5 && x < 35 && y >= down && slice < slices - deeper)
            CHECK(
                is_swapped(in + 4 * (i - 3 - down * WIDTH + deeper * WIDTH * height), out + 4 * i));
        else
            CHECK(memcmp(out + 4 * i, before + 4 * i, 4) == 0);
    }
    for (int i = 0; i < 2; i++) {
        tl_image_free(whole[i]);
        tl_image_free(parts[i]);
        CHECK(tl_cl.ReleaseMemObject(objects[i]) == 0);
        CHECK(!buffers[i] || tl_cl.ReleaseMemObject(buffers[i]) == 0);
    }

    tl_image *made; /* the other way: Trilobe's object is read by the program */
    CHECK_OK(tl_image_create(host->trilobe, &desc, TL_MEMORY_OPENCL_IMAGE, &made));
    CHECK_OK(tl_image_write(made, NULL, in, 0));
    uint32_t made_type;
    CHECK_OK(TL_CL_GET(GetMemObjectInfo, tl_image_handle(made, NULL), TL_CL_MEM_TYPE, &made_type));
    opencl_host_copy(host, tl_image_handle(made, NULL), &desc, out, false);
    CHECK(made_type == type && memcmp(in, out, (size_t)(4 * WIDTH * height * slices)) == 0);
    tl_image_free(made);
}

static void check_kinds(const opencl_host *host) {
    check_kind(host, TL_KIND_2D, TL_CL_MEM_OBJECT_IMAGE2D, 11, 1);
    check_kind(host, TL_KIND_2D_ARRAY, TL_CL_MEM_OBJECT_IMAGE2D_ARRAY, 11, 5);
    check_kind(host, TL_KIND_3D, TL_CL_MEM_OBJECT_IMAGE3D, 11, 5);
    check_kind(host, TL_KIND_1D, TL_CL_MEM_OBJECT_IMAGE1D, 1, 1);
    check_kind(host, TL_KIND_1D_BUFFER, TL_CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, 1);
    check_kind(host, TL_KIND_1D_ARRAY, TL_CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, 5);
}

/* The queue is held up until after the call, so one that waited for it would never return. */
static void check_call_only_enqueues(const opencl_host *host, void *queue, uint32_t flags) {
    enum { PATIENCE_SECONDS = 120 };
    tl_pipeline *pipeline = pipeline_of(STEPS);
    uint64_t seed = flags;
    trial one = trial_create(pipeline, desc_of(FORMAT, 90, 50, 2), host->trilobe, &seed);
    const tl_run_options options = {sizeof options, flags, .queue = queue};
    CHECK_OK(trial_run(host->trilobe, pipeline, &one, &options));
    CHECK_OK(TL_CL(Finish, queue));
    trial_check(&one);

    void *gate = host->CreateUserEvent(host->context, NULL);
    CHECK_OK(TL_CL(EnqueueMarkerWithWaitList, queue, 1, &gate, NULL));
    alarm(PATIENCE_SECONDS);
    CHECK_OK(trial_run(host->trilobe, pipeline, &one, &options));
    alarm(0);
    CHECK(host->SetUserEventStatus(gate, 0) == 0);
    CHECK_OK(TL_CL(Finish, queue));
    trial_check(&one);
    tl_cl.ReleaseEvent(gate);
    trial_free(&one);
    tl_pipeline_free(pipeline);
}

/* In place, in a sub-buffer, with padded rows. */
static void check_buffer(const opencl_host *host) {
    enum { ORIGIN = 4096, OFFSET = 8, WIDTH = 19, HEIGHT = 7, PITCH = 100, BYTES = ORIGIN + 800 };
    uint8_t in[BYTES], out[BYTES];
    fill_bytes(in, sizeof in, 1);
    void *parent = opencl_host_buffer(host, TL_CL_MEM_READ_WRITE, BYTES, in);
    void *buffer =
        host->CreateSubBuffer(parent, 0, REGION, (size_t[]){ORIGIN, BYTES - ORIGIN}, NULL);
    tl_image_desc descs[] = {desc_of(FORMAT, WIDTH, HEIGHT, 1),
                             desc_of("bgra:unorm8", WIDTH, HEIGHT, 1)};
    tl_image *images[2];
    for (int i = 0; i < 2; i++) {
        descs[i].y_stride = PITCH;
        CHECK_OK(tl_image_wrap_opencl(host->trilobe, &descs[i], buffer, OFFSET, &images[i]));
    }
    uint64_t offset;
    CHECK(references_to(buffer) == 3 && tl_image_handle(images[0], &offset) == buffer &&
          offset == OFFSET);
    tl_image_free(images[1]);
    CHECK(references_to(buffer) == 2);
    CHECK_OK(tl_image_wrap_opencl(host->trilobe, &descs[1], buffer, OFFSET, &images[1]));
    CHECK_OK(tl_convert(host->trilobe, images[0], images[1]));
    tl_image_free(images[0]);
    tl_image_free(images[1]);
    CHECK_OK(TL_CL(EnqueueReadBuffer, host->queue, buffer, 1, 0, BYTES - ORIGIN, out + ORIGIN, 0,
                   NULL, NULL));
    for (int i = ORIGIN; i < BYTES; i += 4) {
        const int at = i - ORIGIN - OFFSET;
        const bool is_pixel = at >= 0 && at < HEIGHT * PITCH && at % PITCH < 4 * WIDTH;
        CHECK(is_pixel ? is_swapped(in + i, out + i) : memcmp(in + i, out + i, 4) == 0);
    }
    tl_cl.ReleaseMemObject(buffer);
    tl_cl.ReleaseMemObject(parent);
}

static void check_wrong_buffers(const opencl_host *host, tl_context *other) {
    tl_context *context = host->trilobe;
    tl_image_desc desc = desc_of(FORMAT, 8, 8, 1);
    tl_image *image, *source;
    void *buffer = opencl_host_buffer(host, TL_CL_MEM_READ_ONLY, 256, NULL);
    CHECK_FAILS(tl_image_wrap_opencl(context, NULL, buffer, 0, &image), TL_ERROR_ARGUMENT,
                "description");
    CHECK_FAILS(tl_image_wrap_opencl(context, &desc, buffer, 1, &image), TL_ERROR_ARGUMENT,
                "has 256");
    CHECK_FAILS(tl_image_wrap_opencl(context, &desc, buffer, UINT64_MAX, &image), TL_ERROR_ARGUMENT,
                "has 256");
    CHECK_FAILS(tl_image_wrap_opencl(other, &desc, buffer, 0, &image), TL_ERROR_ARGUMENT,
                "another OpenCL context");
    CHECK_FAILS(tl_image_wrap_cuda(context, &desc, buffer, &image), TL_ERROR_ARGUMENT,
                "context on cuda");
    desc.y_stride = -32;
    CHECK_FAILS(tl_image_wrap_opencl(context, &desc, buffer, 192, &image), TL_ERROR_ARGUMENT,
                "has 256");
    CHECK(!image && references_to(buffer) == 1);
    CHECK_OK(tl_image_wrap_opencl(context, &desc, buffer, 224, &image));
    CHECK_OK(tl_image_create(NULL, &desc, TL_MEMORY_HOST, &source));
    CHECK_FAILS(tl_convert(context, source, image), TL_ERROR_ARGUMENT, "read-only");
    CHECK_FAILS(tl_convert(other, image, source), TL_ERROR_ARGUMENT, "another context");
    tl_image_free(image);
    tl_image_free(source);
    tl_cl.ReleaseMemObject(buffer);
}

static void check_wrong_objects(const opencl_host *host) {
    tl_image_desc desc = desc_of(FORMAT, 8, 8, 1);
    tl_image *owner, *image;
    CHECK_OK(tl_image_create(host->trilobe, &desc, TL_MEMORY_OPENCL_IMAGE, &owner));
    void *object = tl_image_handle(owner, NULL);
    CHECK_FAILS(tl_image_wrap_opencl(host->trilobe, NULL, object, 4, &image), TL_ERROR_ARGUMENT,
                "no offset");
    desc.width = 9;
    CHECK_FAILS(tl_image_wrap_opencl(host->trilobe, &desc, object, 0, &image), TL_ERROR_ARGUMENT,
                "9x8 rgba:unorm8, but the image object is 8x8");
    CHECK(references_to(object) == 1);
    tl_image_free(owner);
    desc.width = 1 << 22;
    CHECK_FAILS(tl_image_create(host->trilobe, &desc, TL_MEMORY_OPENCL_IMAGE, &image),
                TL_ERROR_LIMIT, "not 4194304");
    desc = desc_of("bgr:unorm8", 8, 8, 1);
    CHECK_FAILS(tl_image_create(host->trilobe, &desc, TL_MEMORY_OPENCL_IMAGE, &image),
                TL_ERROR_UNSUPPORTED, "bgr:unorm8");
}

static void check_wrong_queues(const opencl_host *host, tl_context *other) {
    trial one = trial_create(NULL, desc_of(FORMAT, 8, 8, 1), NULL, NULL);
    const tl_run_options run = {sizeof run, TL_RUN_ON_QUEUE, .queue = host->queue};
    CHECK_FAILS(trial_run(other, NULL, &one, &run), TL_ERROR_ARGUMENT, "another OpenCL context");
    trial_free(&one);
    void *unordered = opencl_host_queue(host, TL_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const tl_context_options options = {sizeof options, .opencl_queue = unordered};
    tl_context *context;
    CHECK_FAILS(tl_context_create(&options, &context), TL_ERROR_ARGUMENT, "out of order");
    tl_cl.ReleaseCommandQueue(unordered);
}

int main(void) {
    for (size_t i = 0; test_gpu("opencl", i); i++) {
        opencl_host host = opencl_host_open(test_gpu("opencl", i));
        tl_context *other = open_context(test_gpu("opencl", i));
        void *second = opencl_host_queue(&host, 0);
        check_wrong_buffers(&host, other);
        check_wrong_objects(&host);
        check_wrong_queues(&host, other);
        check_kinds(&host);
        check_buffer(&host);
        check_call_only_enqueues(&host, host.queue, 0);
        check_call_only_enqueues(&host, second, TL_RUN_ON_QUEUE);
        tl_cl.ReleaseCommandQueue(second);
        tl_context_free(other);
        opencl_host_close(&host);
    }
    return 0;
}
