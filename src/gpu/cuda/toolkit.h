/* Finding NVIDIA's libraries: in a CUDA toolkit, or among the packages that PyTorch and CuPy bring.
 * Both functions give NULL where nothing loads. */
#ifndef TL_GPU_CUDA_TOOLKIT_H
#define TL_GPU_CUDA_TOOLKIT_H

/* `name` is a file's name, in which * stands for any text. */
void *tl_toolkit_find(const char *name);
void *tl_toolkit_open(const char *path);

#endif
