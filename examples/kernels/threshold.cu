/* Makes an 8-bit grey picture black and white. */
__global__ void threshold(const unsigned char *input, unsigned char *output, int width, int height,
                          int level) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        output[y * width + x] = input[y * width + x] > level ? 255 : 0;
}
