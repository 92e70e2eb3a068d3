/* An OpenCL program lends Trilobe its queue and two buffers. Trilobe's work goes on that queue,
 * between the program's own commands, and the pixels never leave the device. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <trilobe/trilobe.h>

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 640, HEIGHT = 480, SIDE = 64 };

static void need_opencl(cl_int result) {
    if (result != CL_SUCCESS) {
        fprintf(stderr, "opencl_buffer: OpenCL error %d\n", result);
        exit(1);
    }
}

static void need(tl_status status) {
    if (status != TL_OK) {
        fprintf(stderr, "opencl_buffer: %s\n", tl_error_message());
        exit(1);
    }
}

static void make_grey_icon(cl_command_queue queue, cl_mem picture, cl_mem icon) {
    const tl_context_options on_queue = {.struct_size = sizeof on_queue, .opencl_queue = queue};
    const tl_run_options no_wait = {
        .struct_size = sizeof no_wait, .flags = TL_RUN_ON_QUEUE, .queue = queue};
    const tl_image_desc input = {.struct_size = sizeof input,
                                 .format = TL_FORMAT(TL_ORDER_RGBA, TL_TYPE_UNORM8),
                                 .width = WIDTH,
                                 .height = HEIGHT};
    tl_image_desc output = {.struct_size = sizeof output};
    tl_context *context;
    tl_pipeline *steps;
    tl_image *from, *to;
    need(tl_context_create(&on_queue, &context));
    need(tl_pipeline_create(&steps));
    need(tl_pipeline_parse(steps, "--resize 64x64,fit=cover --convert gray"));
    need(tl_pipeline_output(steps, &input, &output));
    need(tl_image_wrap_opencl(context, &input, picture, 0, &from));
    need(tl_image_wrap_opencl(context, &output, icon, 0, &to));
    need(tl_run_images(context, steps, (const tl_image *[]){from}, &to, 1, &no_wait));
    tl_image_free(to);
    tl_image_free(from);
    tl_pipeline_free(steps);
    tl_context_free(context);
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int result;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        fprintf(stderr, "opencl_buffer: there is no OpenCL device\n");
        return 1;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    need_opencl(result);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &result);
    need_opencl(result);
    const size_t bytes = (size_t)WIDTH * HEIGHT * 4;
    cl_mem picture = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &result);
    need_opencl(result);
    static cl_uchar grey[SIDE * SIDE];
    cl_mem icon = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof grey, NULL, &result);
    need_opencl(result);

    const cl_uchar red[4] = {255, 0, 0, 255};
    need_opencl(clEnqueueFillBuffer(queue, picture, red, sizeof red, 0, bytes, 0, NULL, NULL));
    make_grey_icon(queue, picture, icon);
    need_opencl(clEnqueueReadBuffer(queue, icon, CL_TRUE, 0, sizeof grey, grey, 0, NULL, NULL));
    printf("red is grey %d\n", grey[SIDE * SIDE - 1]);

    clReleaseMemObject(icon);
    clReleaseMemObject(picture);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
