/* A CUDA program thresholds its own pitched memory. Trilobe's work goes on the program's stream,
 * after the kernel that draws and before the copy that reads. */
#include <cuda_runtime.h>
#include <trilobe/trilobe.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int WIDTH = 1000, HEIGHT = 600;

static void stop_if(bool failed, const char *message) {
    if (failed) {
        std::fprintf(stderr, "cuda_threshold: %s\n", message);
        std::exit(1);
    }
}

static void need(cudaError_t result) {
    stop_if(result != cudaSuccess, cudaGetErrorString(result));
}

static void need(tl_status status) {
    stop_if(status != TL_OK, tl_error_message());
}

/* Dark noise, with the first quarter of each row lighter. */
__global__ void draw(uint8_t *pixels, size_t pitch) {
    const unsigned x = threadIdx.x, y = blockIdx.x;
    pixels[y * pitch + x] = (x < WIDTH / 4 ? 150 : 40) + (7 * x + 13 * y) % 32;
}

static tl_image *wrap(tl_context *context, uint8_t *pixels, size_t pitch) {
    tl_image_desc desc = {};
    desc.struct_size = sizeof desc;
    desc.format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8);
    desc.width = WIDTH;
    desc.height = HEIGHT;
    desc.y_stride = static_cast<int64_t>(pitch);
    tl_image *image;
    need(tl_image_wrap_cuda(context, &desc, pixels, &image));
    return image;
}

int main() {
    /* "cuda:0" is the context that the CUDA runtime uses for device 0. */
    tl_context_options options = {};
    options.struct_size = sizeof options;
    options.device = "cuda:0";
    tl_context *context;
    tl_pipeline *steps;
    need(tl_context_create(&options, &context));
    need(tl_pipeline_create(&steps));
    need(tl_pipeline_add(steps, "threshold", "otsu"));

    cudaStream_t stream;
    uint8_t *grey, *mask;
    size_t grey_pitch, mask_pitch;
    need(cudaStreamCreate(&stream));
    need(cudaMallocPitch(&grey, &grey_pitch, WIDTH, HEIGHT));
    need(cudaMallocPitch(&mask, &mask_pitch, WIDTH, HEIGHT));
    tl_image *from = wrap(context, grey, grey_pitch), *to = wrap(context, mask, mask_pitch);

    tl_run_options on_stream = {};
    on_stream.struct_size = sizeof on_stream;
    on_stream.flags = TL_RUN_ON_QUEUE;
    on_stream.queue = stream;
    std::vector<uint8_t> result(WIDTH * HEIGHT);
    draw<<<HEIGHT, WIDTH, 0, stream>>>(grey, grey_pitch);
    need(cudaGetLastError());
    need(tl_run_images(context, steps, &from, &to, 1, &on_stream));
    need(cudaMemcpy2DAsync(result.data(), WIDTH, mask, mask_pitch, WIDTH, HEIGHT,
                           cudaMemcpyDeviceToHost, stream));
    need(cudaStreamSynchronize(stream));
    std::printf("%td of %zu pixels are white\n", std::count(result.begin(), result.end(), 255),
                result.size());

    tl_image_free(to);
    tl_image_free(from);
    tl_pipeline_free(steps);
    tl_context_free(context);
    need(cudaFree(mask));
    need(cudaFree(grey));
    need(cudaStreamDestroy(stream));
    return 0;
}
