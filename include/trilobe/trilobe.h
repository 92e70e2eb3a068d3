/* Trilobe: resize, rotate, filter and threshold images, with the same bytes on every device.
 *
 * A pipeline lists steps, a context owns a device, and a run sends pixels through the one on
 * the other: from image to image (tl_run_images), or from a source to a sink (tl_run).
 *
 * Errors   A call that can fail returns a tl_status, and tl_error_message() says why. After a
 *          failure every out-pointer is NULL. The library never prints, exits or aborts.
 * Handles  The caller frees what a call hands out, with the tl_*_free of its type, in any
 *          order. Each of those takes NULL.
 * Structs  One that the caller fills starts with struct_size: zero the struct, set that to its
 *          sizeof, and every field has its default. One that the library hands out is read-only
 *          and may grow at its end.
 * Text     Names, values and paths are copied. Parsing never depends on the locale. On Windows,
 *          paths are UTF-8.
 */
#ifndef TRILOBE_TRILOBE_H
#define TRILOBE_TRILOBE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(TL_BUILDING)
#define TL_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define TL_API __attribute__((visibility("default")))
#else
#define TL_API
#endif

#define TL_VERSION_MAJOR 1
#define TL_VERSION_MINOR 1
#define TL_VERSION_PATCH 0

/* The version of the library in use, as "MAJOR.MINOR.PATCH". */
TL_API const char *tl_version(void);

/* ---- Errors ------------------------------------------------------------------------------- */

typedef enum tl_status {
    TL_OK = 0,
    TL_ERROR_ARGUMENT = 1,    /* the call or a step is wrong */
    TL_ERROR_MEMORY = 2,      /* host or device memory ran out */
    TL_ERROR_IO = 3,          /* a file could not be read or written */
    TL_ERROR_DATA = 4,        /* a file is damaged, cut off or no image */
    TL_ERROR_UNSUPPORTED = 5, /* valid, but beyond this build or this file format */
    TL_ERROR_LIMIT = 6,       /* larger than the limits allow */
    TL_ERROR_DEVICE = 7,      /* a device is absent or failed */
    TL_ERROR_CANCELLED = 8    /* the progress callback asked to stop */
} tl_status;

/* Why the calling thread's last failed call failed. Valid until that thread's next call. */
TL_API const char *tl_error_message(void);

/* Frees text or bytes that a call handed out. */
TL_API void tl_free(void *memory);

/* ---- Pixel formats ------------------------------------------------------------------------ */

/* Channels in memory order. An X is padding: ignored when read, written as all ones. */
typedef enum tl_order {
    TL_ORDER_R = 1,
    TL_ORDER_RX = 2,
    TL_ORDER_A = 3,
    TL_ORDER_INTENSITY = 4,
    TL_ORDER_GRAY = 5, /* OpenCL's luminance */
    TL_ORDER_RG = 6,
    TL_ORDER_RGX = 7,
    TL_ORDER_RA = 8,
    TL_ORDER_RGB = 9,
    TL_ORDER_RGBX = 10,
    TL_ORDER_RGBA = 11,
    TL_ORDER_BGRA = 12,
    TL_ORDER_ARGB = 13,
    TL_ORDER_BGR = 14,
    TL_ORDER_BGRX = 15,
    TL_ORDER_ABGR = 16,
    TL_ORDER_GRAYA = 17
} tl_order;

typedef enum tl_type {
    TL_TYPE_UNORM8 = 1,
    TL_TYPE_UNORM16 = 2,
    TL_TYPE_SNORM8 = 3,
    TL_TYPE_SNORM16 = 4,
    TL_TYPE_UINT8 = 5,
    TL_TYPE_UINT16 = 6,
    TL_TYPE_UINT32 = 7,
    TL_TYPE_SINT8 = 8,
    TL_TYPE_SINT16 = 9,
    TL_TYPE_SINT32 = 10,
    TL_TYPE_HALF = 11,
    TL_TYPE_FLOAT = 12,
    TL_TYPE_UNORM565 = 13, /* the three packed types hold a pixel in a word: RGB and RGBX only */
    TL_TYPE_UNORM555 = 14,
    TL_TYPE_UNORM101010 = 15,
    TL_TYPE_BFLOAT16 = 16
} tl_type;

typedef uint32_t tl_format;
#define TL_FORMAT(order, type) ((tl_format)(order) << 8 | (tl_format)(type))
#define TL_FORMAT_ORDER(format) ((tl_order)((format) >> 8))
#define TL_FORMAT_TYPE(format) ((tl_type)((format)&0xFF))

/* A gray, graya, rgb or rgba picture may be followed by up to 65,531 more bands, such as infrared.
 * They are part of the order: TL_FORMAT(TL_ORDER_WITH_BANDS(TL_ORDER_RGB, 1), TL_TYPE_UNORM8). */
#define TL_ORDER_WITH_BANDS(order, bands) ((uint32_t)(bands) << 8 | (uint32_t)(order))
#define TL_FORMAT_BANDS(format) ((uint32_t)(format) >> 16)
#define TL_FORMAT_PICTURE(format) ((tl_format)(format)&0xFFFF) /* without those bands */

/* Reads "ORDER:TYPE", such as "bgra:unorm8"; or with more bands, "gray+12:unorm16". */
TL_API tl_status tl_format_parse(const char *text, tl_format *format);
/* The name of an order or a type; NULL past the last, so counting from 1 lists them. */
TL_API const char *tl_order_name(tl_order order);
TL_API const char *tl_type_name(tl_type type);
/* A pixel's bytes, and its channels (padding and bands too); 0 for a format that does not exist. */
TL_API uint32_t tl_format_bytes(tl_format format);
TL_API uint32_t tl_format_channels(tl_format format);

/* ---- Devices and contexts ----------------------------------------------------------------- */

typedef struct tl_device_info {
    const char *name;    /* for tl_context_options.device: "cpu", "cuda:0"; "cuda" if absent */
    const char *model;   /* "" if absent */
    const char *driver;  /* platform and version; for the CPU, the instruction set in use */
    const char *problem; /* why the back end or device cannot be used, or NULL */
    uint64_t memory;     /* bytes */
    uint64_t largest_allocation;
    uint64_t largest_image_side; /* of a native 2D image object; 0 where there are none */
    uint32_t compute_units;      /* for the CPU, the threads that this process may use */
    uint32_t is_gpu;
} tl_device_info;

typedef struct tl_device_list tl_device_list;

/* Lists the CPU, and every CUDA and OpenCL device. This loads their drivers. */
TL_API tl_status tl_device_list_create(tl_device_list **list);
/* Owned by the list; NULL past the last. */
TL_API const tl_device_info *tl_device_list_at(const tl_device_list *list, size_t index);
TL_API void tl_device_list_free(tl_device_list *list);

enum { TL_CONTEXT_NO_FUSE = 1 }; /* run each step by itself: the same bytes, more slowly */

typedef struct tl_context_options {
    uint32_t struct_size;
    uint32_t flags;             /* TL_CONTEXT_* */
    uint64_t threads;           /* default: the CPUs this process may use */
    uint64_t max_pixels;        /* for any input, output or intermediate; default 2^30 */
    uint64_t max_device_memory; /* bytes a run may take before it works in tiles; default: most */
    /* "auto", "cpu", "cuda[:N]" or "opencl[:N]"; default: $TRILOBE_DEVICE, else "auto". A named
     * device is used or the call fails. */
    const char *device;
    /* In place of `device`: the caller's in-order cl_command_queue, which the context retains
     * and only enqueues on, or the caller's CUcontext, which must outlive it and its images.
     * "cuda:N" is the primary context, which the CUDA runtime and the frameworks use too. */
    void *opencl_queue;
    void *cuda_context;
} tl_context_options;

/* A device with its threads, limits and caches. Any number of threads may share one. After
 * fork() a context keeps working on the CPU, and a GPU that the parent started is an error. */
typedef struct tl_context tl_context;

/* `options` may be NULL. */
TL_API tl_status tl_context_create(const tl_context_options *options, tl_context **context);
/* The device's full name, such as "opencl:1"; or "auto". Owned by the context. */
TL_API const char *tl_context_device(const tl_context *context);
TL_API void tl_context_free(tl_context *context);

/* ---- Images ------------------------------------------------------------------------------- */

typedef enum tl_kind {
    TL_KIND_2D = 0,
    TL_KIND_2D_ARRAY = 1, /* steps treat an array's slices as a batch */
    TL_KIND_3D = 2,       /* likewise, and "resize" can resample its depth */
    TL_KIND_1D = 3,
    TL_KIND_1D_BUFFER = 4,
    TL_KIND_1D_ARRAY = 5 /* height 1; its rows are slices */
} tl_kind;

enum {
    TL_IMAGE_PREMULTIPLIED = 1, /* colour is already multiplied by alpha */
    TL_IMAGE_PLANAR = 2,        /* strides left at 0 give one plane a channel */
    TL_IMAGE_EXACT_STRIDES = 4, /* a stride of 0 means 0, as in a broadcast array */
    TL_IMAGE_READ_ONLY = 8,     /* refused as a destination */
    /* What a source's samples are. The last three hold until a step chooses a type. */
    TL_IMAGE_DATA = 16,    /* filters take every channel alike, and none as alpha */
    TL_IMAGE_LABELS = 32,  /* data, whose default filter is nearest */
    TL_IMAGE_BOOLEAN = 64, /* unorm8 that is 0 or 255, and bool in an .npy file */
    TL_IMAGE_WIDE = 128    /* 32-bit integers that have 64 bits in an .npy file */
};

/* Sample (x, y, slice, channel) lies at the sum of each index times its stride, in bytes from
 * sample (0, 0, 0, 0). Strides may be negative; one left at 0 is as tight as it can be. */
typedef struct tl_image_desc {
    uint32_t struct_size;
    uint32_t flags; /* TL_IMAGE_* */
    tl_format format;
    uint32_t kind; /* a tl_kind */
    int64_t width;
    int64_t height; /* 0 is 1 for the 1D kinds */
    int64_t slices; /* 0 is 1 */
    int64_t x_stride;
    int64_t y_stride;
    int64_t slice_stride;
    int64_t channel_stride;
} tl_image_desc;

typedef struct tl_region {
    int64_t x, y, slice;
    int64_t width, height, slices;
} tl_region;

typedef enum tl_memory {
    TL_MEMORY_HOST = 0,
    TL_MEMORY_PINNED = 1,      /* host memory that the context's GPU copies at full speed */
    TL_MEMORY_DEVICE = 2,      /* a CUDA pointer or a cl_mem buffer */
    TL_MEMORY_OPENCL_IMAGE = 3 /* a cl_mem image object */
} tl_memory;

/* Pixels and their description. Threads may read one image at once, or write separate parts. */
typedef struct tl_image tl_image;

/* Allocates pixels, not cleared, that are freed with the image and its last view. Device rows
 * are pitched unless `desc` gives strides. `context` may be NULL for TL_MEMORY_HOST. On the CPU
 * and with "auto", pinned and device memory are host memory. */
TL_API tl_status tl_image_create(tl_context *context, const tl_image_desc *desc, tl_memory memory,
                                 tl_image **image);
/* These wrap the caller's memory without a copy. A pointer is that of sample (0, 0, 0, 0), and
 * must stay valid while the image is used. A cl_mem is retained; for an image object `desc` may
 * be NULL and `offset` is 0. */
TL_API tl_status tl_image_wrap(const tl_image_desc *desc, void *pixels, tl_image **image);
TL_API tl_status tl_image_wrap_cuda(tl_context *context, const tl_image_desc *desc,
                                    void *device_pointer, tl_image **image);
TL_API tl_status tl_image_wrap_opencl(tl_context *context, const tl_image_desc *desc, void *mem,
                                      uint64_t offset, tl_image **image);
/* Video frames as a read-only RGB image, which is converted as it is read. It keeps its planes
 * alive. `format` is "nv12", "nv21", "i420", "yuyv", "uyvy" or "p010", with keys:
 * "nv12,matrix=bt709". `planes` is an image for each, or one that has them below each other. */
TL_API tl_status tl_image_from_yuv(const char *format, tl_image *const *planes, size_t count,
                                   tl_image **image);
/* A destination whose pixels are stored as tiles or patches: the slices of `patches`, `columns` to
 * a row of them. They go row by row in squares of `merge` by `merge`, and those do too. With a
 * `count` over 1, every patch is also stored in the further images, which lie evenly spaced in the
 * same memory. It keeps them alive, and cannot be read. */
TL_API tl_status tl_image_from_patches(tl_image *const *patches, size_t count, int64_t columns,
                                       int64_t merge, tl_image **image);
/* A part of `image` that shares its pixels and keeps them alive. */
TL_API tl_status tl_image_view(tl_image *image, const tl_region *region, tl_image **view);
/* Copy a region (NULL: all) to or from interleaved host pixels of the image's format, and wait.
 * Slices follow one another; a `row_stride` of 0 is tight. */
TL_API tl_status tl_image_read(const tl_image *image, const tl_region *region, void *pixels,
                               int64_t row_stride);
TL_API tl_status tl_image_write(tl_image *image, const tl_region *region, const void *pixels,
                                int64_t row_stride);
/* Owned by the image, with every stride filled in. */
TL_API const tl_image_desc *tl_image_describe(const tl_image *image);
TL_API tl_memory tl_image_memory(const tl_image *image);
/* The host or CUDA pointer of sample (0, 0, 0, 0), or the cl_mem (not retained) with that
 * sample's place in `offset`, which may be NULL. */
TL_API void *tl_image_handle(const tl_image *image, uint64_t *offset);
TL_API void tl_image_free(tl_image *image);

typedef enum tl_access {
    TL_ACCESS_READ = 0,
    TL_ACCESS_WRITE = 1,
    TL_ACCESS_READ_WRITE = 2
} tl_access;

/* The formats that the context's device has as native image objects; free them with tl_free.
 * Only OpenCL devices have any. Steps take every format, native or not. */
TL_API tl_status tl_context_native_formats(tl_context *context, tl_kind kind, tl_access access,
                                           tl_format **formats, size_t *count);

/* ---- Steps and pipelines ------------------------------------------------------------------ */

typedef struct tl_key_info {
    const char *name;
    const char *values;   /* a placeholder such as "COLOUR", or lower-case choices: "yes|no" */
    const char *fallback; /* the default, or NULL where `help` tells it */
    const char *help;
} tl_key_info;

typedef struct tl_step_info {
    const char *name;
    const char *value; /* the main value's syntax, or NULL if the step takes none */
    const char *help;
    const char *example; /* a value with keys, or NULL */
    uint32_t value_is_optional;
    uint32_t key_count;
} tl_step_info;

/* The steps and their keys, as static data; NULL past the last. */
TL_API const tl_step_info *tl_step_at(size_t step);
TL_API const tl_key_info *tl_step_key_at(size_t step, size_t key);

/* Steps in order. Threads may run one pipeline at once, while none adds to it. */
typedef struct tl_pipeline tl_pipeline;

TL_API tl_status tl_pipeline_create(tl_pipeline **pipeline);
/* Adds a step as the command takes it: ("resize", "1920x1080,filter=bicubic"). `value` may be
 * NULL. Files that it names are read now. A failed call leaves the pipeline as it was. */
TL_API tl_status tl_pipeline_add(tl_pipeline *pipeline, const char *step, const char *value);
/* The same with nothing to escape: `keys` is name, value, name, value, ..., NULL. */
TL_API tl_status tl_pipeline_add_keys(tl_pipeline *pipeline, const char *step, const char *value,
                                      const char *const *keys);
/* Adds a "kernel" step from OpenCL C or CUDA source in memory: `value` is "NAME[,key=value...]". */
TL_API tl_status tl_pipeline_add_kernel(tl_pipeline *pipeline, const char *source,
                                        const char *value);

/* A step's value, or one of its keys, with an entry for each image of a run. An entry that is NULL,
 * or all NaN, skips the step for that image; or for a key, leaves it at its default. */
typedef struct tl_each {
    uint32_t struct_size;
    uint32_t width;  /* numbers in an entry, such as 2 for a size, where NaN is a side left out */
    const char *key; /* NULL for the value */
    size_t count;
    const double *numbers; /* one of these two; they are copied */
    const char *const *texts;
} tl_each;

/* As tl_pipeline_add_keys, and `lists`, which ends in NULL, gives what differs by image. Runs must
 * then have as many images or jobs. For "kernel", the key "source" is source in memory. */
TL_API tl_status tl_pipeline_add_each(tl_pipeline *pipeline, const char *step, const char *value,
                                      const char *const *keys, const tl_each *const *lists);
/* How many images the steps have entries for; 0 if they treat all alike. */
TL_API size_t tl_pipeline_entries(const tl_pipeline *pipeline);
/* Adds the steps of `more`, without parsing or copying them. */
TL_API tl_status tl_pipeline_append(tl_pipeline *pipeline, const tl_pipeline *more);
/* Adds the steps of a command line, quoted as for a shell: "--gray --threshold otsu". */
TL_API tl_status tl_pipeline_parse(tl_pipeline *pipeline, const char *steps);
/* The same with a line for each of a run's `count` images. */
TL_API tl_status tl_pipeline_parse_each(tl_pipeline *pipeline, const char *const *steps,
                                        size_t count);
/* Describes the tight image that the steps make of `input`, which has its TL_IMAGE_PLANAR unless
 * a step chooses. Set output->struct_size first. */
TL_API tl_status tl_pipeline_output(const tl_pipeline *pipeline, const tl_image_desc *input,
                                    tl_image_desc *output);
/* The same for a run's image of that index, where the steps have entries. */
TL_API tl_status tl_pipeline_output_at(const tl_pipeline *pipeline, size_t image,
                                       const tl_image_desc *input, tl_image_desc *output);
/* Sets *answer to 1 if each pixel of that image is one of the input's, or a fill; else to 0. */
TL_API tl_status tl_pipeline_only_moves(const tl_pipeline *pipeline, const tl_image_desc *input,
                                        int *answer);
/* A step as tl_pipeline_add_keys would take it: its name, its value or "", its keys' names and
 * values in turn, and NULL. Owned by the pipeline; NULL past the last. */
TL_API const char *const *tl_pipeline_step_at(const tl_pipeline *pipeline, size_t index);
TL_API void tl_pipeline_free(tl_pipeline *pipeline);

/* ---- Running ------------------------------------------------------------------------------ */

enum {
    /* Enqueue on `queue` and return without waiting, if every image is in device memory. A warm
     * call of this kind can be captured in a CUDA graph. */
    TL_RUN_ON_QUEUE = 1
};

typedef struct tl_run_options {
    uint32_t struct_size;
    uint32_t flags; /* TL_RUN_* */
    void *queue;    /* a CUstream, cudaStream_t or in-order cl_command_queue of the context */
    void *user;     /* for the callbacks, which all run on the calling thread */
    /* Called now and then in a long run, with the share done (0 to 1). Nonzero cancels. */
    int (*progress)(void *user, double done);
    /* Called at the end for each stage, with the bytes it read and wrote. Device times come
     * from device events, so a run that has this callback waits. */
    void (*timing)(void *user, const char *stage, double seconds, uint64_t bytes);
    void (*warning)(void *user, const char *message);
} tl_run_options;

/* Sends from[i] through the steps into to[i], which must be as tl_pipeline_output says, in any
 * memory and with any strides. Sizes may differ from image to image. `pipeline` may be NULL, to
 * copy, and so may `options`. A source and its destination may not overlap, but for steps that
 * work pixel by pixel, exactly in place. If some images fail, the others are still done, and the
 * status is that of the first. */
TL_API tl_status tl_run_images(tl_context *context, const tl_pipeline *pipeline,
                               const tl_image *const *from, tl_image *const *to, size_t count,
                               const tl_run_options *options);

typedef enum tl_filter {
    TL_FILTER_LANCZOS3 = 0,
    TL_FILTER_BICUBIC = 1,
    TL_FILTER_HAMMING = 2,
    TL_FILTER_BILINEAR = 3,
    TL_FILTER_BOX = 4,
    TL_FILTER_NEAREST = 5,
    TL_FILTER_LANCZOS2 = 6,
    TL_FILTER_LANCZOS4 = 7,
    TL_FILTER_MITCHELL = 8,
    TL_FILTER_MKS2013 = 9,
    TL_FILTER_MKS2021 = 10
} tl_filter;

/* Resize `from` to the size of `to`; convert it to the format of `to`. */
TL_API tl_status tl_resize(tl_context *context, const tl_image *from, tl_image *to,
                           tl_filter filter);
TL_API tl_status tl_convert(tl_context *context, const tl_image *from, tl_image *to);

typedef struct tl_bench_result {
    uint32_t struct_size;
    uint32_t repeats;
    double best_seconds;
    double median_seconds;
    double copy_seconds; /* to only move as many bytes as the steps read and write */
    uint64_t bytes;
    char device[32];
} tl_bench_result;

/* Times the steps alone, on pixels that are already on the device. On a GPU it rotates over more
 * memory than the cache holds. Set result->struct_size first. */
TL_API tl_status tl_bench(tl_context *context, const tl_pipeline *pipeline, const tl_image *from,
                          tl_bench_result *result);

/* ---- Files -------------------------------------------------------------------------------- */

typedef struct tl_file_format_info {
    const char *name;       /* "png" */
    const char *extensions; /* "jpg jpeg" */
    const char *problem;    /* why it is missing and which package brings it, or NULL */
    uint32_t can_read;
    uint32_t can_write;
} tl_file_format_info;

/* Static data; NULL past the last. */
TL_API const tl_file_format_info *tl_file_format_at(size_t index);

/* Where pixels come from, and where they go. Making one opens nothing. Each serves one run at a
 * time; a sink, and a source over callbacks, serve one run in all. tl_explain spends such a source
 * too, and tl_source_inspect does not. */
typedef struct tl_source tl_source;
typedef struct tl_sink tl_sink;

/* Return the bytes moved (0 at the end of the input), or -1 with any cause in errno. They may run
 * on any thread. */
typedef int64_t (*tl_read_callback)(void *user, void *bytes, size_t capacity);
typedef int64_t (*tl_write_callback)(void *user, const void *bytes, size_t size);

/* Bytes and images are borrowed: they must outlive the source or sink. */
TL_API tl_status tl_source_from_path(const char *path, tl_source **source);
TL_API tl_status tl_source_from_memory(const void *bytes, size_t size, tl_source **source);
TL_API tl_status tl_source_from_callback(tl_read_callback read, void *user, tl_source **source);
TL_API tl_status tl_source_from_image(const tl_image *image, tl_source **source);
/* Keys and values are the command's: "page" (N or all), "auto-orient" (yes, no), "layout",
 * "order", "palette" (colours, indices), "raw", "yuv", "decode" (auto, cpu, gpu);
 * "fallback-layout", for an .npy file whose axes are ambiguous; "name", which messages call the
 * source; and "share" (yes), which lets many jobs of a batch read it at once, and has it keep its
 * pixels for those into images. */
TL_API tl_status tl_source_set(tl_source *source, const char *key, const char *value);
/* Gives a source over an image an ICC profile, which is copied. */
TL_API tl_status tl_source_set_profile(tl_source *source, const void *profile, size_t size);

typedef struct tl_source_info {
    const tl_image_desc *image; /* the chosen page, as a run's first step sees it */
    const char *file_format;    /* NULL for an image */
    const char *profile_name;   /* the ICC profile's description, or NULL */
    uint64_t profile_bytes;
    uint64_t exif_bytes;
    int64_t pages;
    int64_t orientation; /* EXIF's, 1 to 8 */
    double dpi_x, dpi_y; /* 0 where the file does not say */
    uint64_t is_cmyk;    /* it is read as RGB all the same */
} tl_source_info;

/* Reads the header and no pixels. `info` is owned by the source. */
TL_API tl_status tl_source_inspect(tl_context *context, tl_source *source,
                                   const tl_source_info **info);
/* The same for many, in parallel. Where one fails, or is NULL, its info is NULL. */
TL_API tl_status tl_source_inspect_all(tl_context *context, tl_source *const *sources, size_t count,
                                       const tl_source_info **infos);
TL_API void tl_source_free(tl_source *source);

/* A file appears whole or not at all. "{page}" in a path gives one file a page, and "{{page}}"
 * is the plain text "{page}". An image takes several pages as its slices. A path that is the
 * source's own file is written in place: if it would lose anything, the run fails instead. */
TL_API tl_status tl_sink_to_path(const char *path, tl_sink **sink);
TL_API tl_status tl_sink_to_memory(tl_sink **sink);
TL_API tl_status tl_sink_to_callback(tl_write_callback write, void *user, tl_sink **sink);
TL_API tl_status tl_sink_to_image(tl_image *image, tl_sink **sink);
TL_API tl_status tl_sink_to_new_image(tl_memory memory, tl_sink **sink);
/* Keys and values are the command's: "format", "quality", "progressive" and "lossless" (yes, no),
 * "metadata", "dpi", "layout", "allow-loss" and "skip-existing" (yes, no); "in-place" (yes), where
 * a source over bytes or a callback comes from the sink's file; and "name", which messages call the
 * sink. */
TL_API tl_status tl_sink_set(tl_sink *sink, const char *key, const char *value);
/* After a run, hand the caller what tl_sink_to_memory or tl_sink_to_new_image collected. */
TL_API tl_status tl_sink_take_bytes(tl_sink *sink, void **bytes, size_t *size);
TL_API tl_status tl_sink_take_image(tl_sink *sink, tl_image **image);
/* After a run, owned by the sink; NULL past the last. Warnings are those of its own run, also in a
 * batch. A loss is what the output lacks of its input, though no step or option asked for that:
 * "pages", "pictures", "bands", "depth", "values", "losslessness", "metadata" or
 * "attributes". */
TL_API const char *tl_sink_warning_at(const tl_sink *sink, size_t index);
TL_API const char *tl_sink_loss_at(const tl_sink *sink, size_t index);
/* What "deskew" found on a page of the run, from 0: its lines rose to the right by so many degrees.
 * Gives 0 if there is no such page. */
TL_API int tl_sink_skew_at(const tl_sink *sink, size_t page, double *degrees);
/* How many files that existed were replaced. */
TL_API uint64_t tl_sink_replaced(const tl_sink *sink);
TL_API void tl_sink_free(tl_sink *sink);

/* Reads, runs the steps and writes, row by row where it can. `pipeline` and `options` may be
 * NULL. */
TL_API tl_status tl_run(tl_context *context, const tl_pipeline *pipeline, tl_source *source,
                        tl_sink *sink, const tl_run_options *options);

/* The plan of that run, as text for people: device, fused stages, whole images and scratch
 * memory. `sink` may be NULL; nothing is written to it. Free `text` with tl_free. */
TL_API tl_status tl_explain(tl_context *context, const tl_pipeline *pipeline, tl_source *source,
                            const tl_sink *sink, char **text);

/* With these, a batch's `from` or `to` holds one image of `count` slices, a slice for each job.
 * TL_BATCH_TO_SLICES also goes with `begin`, which then makes no sinks. */
enum { TL_BATCH_FROM_SLICES = 1, TL_BATCH_TO_SLICES = 2 };

/* Jobs are asked for as they are needed, so memory does not grow with their number. The two
 * callbacks may run on any thread, but never two at once. */
typedef struct tl_batch {
    uint32_t struct_size;
    uint32_t flags; /* TL_BATCH_* */
    uint64_t count;
    uint64_t max_memory; /* bytes for the jobs in flight; default: a share of the machine's */
    void *user;
    /* Makes job `index`'s source and sink, which stay the caller's. Leave them NULL to skip it. */
    tl_status (*begin)(void *user, uint64_t index, tl_source **source, tl_sink **sink);
    /* Called once for each begin. A failed job does not stop the others; nonzero here cancels. */
    int (*end)(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
               const char *message);
    /* In place of `begin`: `count` images each, as for tl_run_images, whose outcomes `end` hears
     * one by one. A job with neither is skipped. */
    const tl_image *const *from;
    tl_image *const *to;
} tl_batch;

/* Runs many jobs in parallel. It fails only if the batch as a whole does, or is cancelled. */
TL_API tl_status tl_run_batch(tl_context *context, const tl_pipeline *pipeline,
                              const tl_batch *batch, const tl_run_options *options);

#ifdef __cplusplus
}
#endif

#endif
