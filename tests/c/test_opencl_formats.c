/* Holds Trilobe's packing to what a device's own write_image stores, and its unpacking to what
 * read_image gives, for every format that the device has as an image object. */
#include "api/context.h"
#include "base/numbers.h"
#include "gpu/opencl/opencl.h"
#include "support/opencl_host.h"

#include <math.h>

enum { WIDTH = 256, HEIGHT = 256, PIXELS = WIDTH * HEIGHT, FLOATS = 0, UNSIGNED = 1, SIGNED = 2 };

static const char SOURCE[] =
    "#define AT (int2)(get_global_id(0), get_global_id(1))\n"
    "#define WORDS words[get_global_id(1) * get_global_size(0) + get_global_id(0)]\n"
    "__kernel void store(__write_only image2d_t image, __global uint4 *words, int numbers) {\n"
    "    if (numbers == 0) write_imagef(image, AT, as_float4(WORDS));\n"
    "    else if (numbers == 1) write_imageui(image, AT, WORDS);\n"
    "    else write_imagei(image, AT, as_int4(WORDS));\n"
    "}\n"
    "__kernel void load(__read_only image2d_t image, __global uint4 *words, int numbers) {\n"
    "    if (numbers == 0) WORDS = as_uint4(read_imagef(image, AT));\n"
    "    else if (numbers == 1) WORDS = read_imageui(image, AT);\n"
    "    else WORDS = as_uint4(read_imagei(image, AT));\n"
    "}\n";

static uint32_t words[4 * PIXELS], ours[4 * PIXELS], theirs[4 * PIXELS];

typedef struct comparison {
    opencl_host host;
    tl_context *converter;
    void *store, *load;
    bool is_pocl;
    size_t samples, inexact;
} comparison;

static int numbers_of(const tl_type_facts *type) {
    return type->is_normalized || type->is_float ? FLOATS : type->lowest < 0 ? SIGNED : UNSIGNED;
}

static tl_format wide_format(tl_order order, const tl_type_facts *type) {
    static const tl_type TYPES[] = {TL_TYPE_FLOAT, TL_TYPE_UINT32, TL_TYPE_SINT32};
    return TL_FORMAT(order, TYPES[numbers_of(type)]);
}

static tl_image_desc desc_for(tl_format format) {
    return (tl_image_desc){sizeof(tl_image_desc), .format = format, .width = WIDTH,
                           .height = HEIGHT, .slices = 1};
}

static void convert(const comparison *on, tl_image_desc input, void *pixels, tl_format format) {
    const tl_image_desc output = desc_for(format);
    tl_image *from, *to;
    CHECK_OK(tl_image_wrap(&input, pixels, &from));
    CHECK_OK(tl_image_wrap(&output, ours, &to));
    CHECK_OK(tl_convert(on->converter, from, to));
    tl_image_free(from);
    tl_image_free(to);
}

/* The kernel moves `words` into the object; or the object into `theirs`. */
static void run_kernel(const comparison *on, void *kernel, void *object, int numbers) {
    const size_t items[] = {WIDTH, HEIGHT};
    void *buffer = opencl_host_buffer(&on->host, TL_CL_MEM_READ_WRITE, sizeof words, words);
    CHECK_OK(TL_CL(SetKernelArg, kernel, 0, sizeof object, &object));
    CHECK_OK(TL_CL(SetKernelArg, kernel, 1, sizeof buffer, &buffer));
    CHECK_OK(TL_CL(SetKernelArg, kernel, 2, sizeof numbers, &numbers));
    CHECK_OK(
        TL_CL(EnqueueNDRangeKernel, on->host.queue, kernel, 2, NULL, items, NULL, 0, NULL, NULL));
    CHECK_OK(TL_CL(EnqueueReadBuffer, on->host.queue, buffer, 1, 0, sizeof theirs, theirs, 0, NULL,
                   NULL));
    tl_cl.ReleaseMemObject(buffer);
}

/* Around the type's range, and beyond both ends. */
static uint32_t draw_word(const tl_type_facts *type, uint64_t *seed) {
    const float rare[] = {0, 1, -1, 0.5f, 7, -7, INFINITY, -INFINITY, NAN};
    const uint64_t bits = random_bits(seed);
    if (numbers_of(type) != FLOATS)
        return numbers_of(type) == SIGNED ? (uint32_t)((int32_t)bits >> (bits >> 59))
                                          : (uint32_t)bits >> (bits >> 59);
    if (bits % 16 == 0)
        return tl_bits_of(rare[bits / 16 % TL_COUNT(rare)]);
    return tl_bits_of((float)(bits >> 40) * 0x1.4p-23f - 1.25f);
}

static uint32_t word_at(const void *samples, size_t index, size_t bytes) {
    uint32_t word = 0;
    memcpy(&word, (const uint8_t *)samples + index * bytes, bytes);
    return word;
}

/* OpenCL lets a normalized code be 0.6 from the exact one, and a half be rounded towards zero. */
static bool is_allowed_code(const tl_type_facts *type, float value, double full, float our_code,
                            float their_code) {
    if (type->is_normalized)
        return fabs(value * full - their_code) <= 0.6 && fabs(value * full - our_code) <= 0.51;
    return (isnan(our_code) && isnan(their_code)) ||
           (type->encoding == TL_ENCODING_HALF &&
            fabsf(our_code - their_code) <= fmaxf(fabsf(value) * 0x1p-10f, 0x1p-14f));
}

static void compare_packing(comparison *on, tl_format format, void *object) {
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(format));
    const char *letters =
        type->is_packed ? "rgb" : tl_order_facts_of(TL_FORMAT_ORDER(format))->channels;
    const size_t channels = strlen(letters);
    const tl_image_desc desc = desc_for(format);
    uint64_t seed = format;
    for (size_t i = 0; i < TL_COUNT(words); i++)
        words[i] = draw_word(type, &seed);
    run_kernel(on, on->store, object, numbers_of(type));
    opencl_host_copy(&on->host, object, &desc, theirs, false);

    /* A device stores red as grey, where converting would weigh the colours. */
    const bool is_grey = strpbrk(letters, "li") != NULL;
    tl_image_desc input = desc_for(wide_format(is_grey ? TL_ORDER_GRAY : TL_ORDER_RGBA, type));
    input.x_stride = 4 * sizeof *words;
    convert(on, input, words, format);
    for (size_t i = 0; i < PIXELS * channels; i++, on->samples++) {
        const int c = (int)(i % channels);
        const size_t at = type->is_packed ? i / channels : i;
        const uint32_t our_word = word_at(ours, at, type->sample);
        const uint32_t their_word = word_at(theirs, at, type->sample);
        const float our_code = tl_decode(our_word, type->encoding, c);
        const float their_code = tl_decode(their_word, type->encoding, c);
        if (our_word == their_word || letters[c] == 'x' ||
            (type->is_packed && our_code == their_code))
            continue;
        const uint32_t given =
            words[i / channels * 4 + (is_grey ? 0 : strcspn("rgba", (char[]){letters[c], 0}))];
        on->inexact++;
        /* Both lowest codes stand for -1. */
        if (type->is_normalized && fmaxf(our_code, their_code) <= -type->full)
            continue;
        if (is_allowed_code(type, tl_float_of(given), tl_type_full(TL_FORMAT_TYPE(format), c),
                            our_code, their_code))
            continue;
        fprintf(stderr, "%s: 0x%x is packed as 0x%x, and by the device as 0x%x\n",
                tl_format_text(format).text, given, our_word, their_word);
        CHECK(our_word == their_word);
    }
}

static void compare_unpacking(comparison *on, tl_format format, void *object) {
    static uint8_t codes[sizeof words];
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(format));
    const tl_image_desc desc = desc_for(format);
    uint64_t seed = format;
    for (size_t i = 0; i < sizeof codes / type->sample; i++) { /* every code of 8 and 16 bits */
        const uint32_t code = type->sample == TL_F32 ? (uint32_t)random_bits(&seed)
                                                     : (uint32_t)(i * 40503 + i / 65536);
        memcpy(codes + i * type->sample, &code, type->sample);
    }
    opencl_host_copy(&on->host, object, &desc, codes, true);
    run_kernel(on, on->load, object, numbers_of(type));
    convert(on, desc, codes, wide_format(TL_ORDER_RGBA, type));
    for (size_t i = 0; i < TL_COUNT(ours); i++, on->samples++) {
        const float our = tl_float_of(ours[i]), their = tl_float_of(theirs[i]);
        /* PoCL departs from OpenCL here, with an alpha of 0. */
        if (on->is_pocl && TL_FORMAT_ORDER(format) == TL_ORDER_R && numbers_of(type) != FLOATS &&
            i % 4 == 3)
            theirs[i] = 1;
        if (ours[i] == theirs[i])
            continue;
        on->inexact++;
        /* It allows 1.5 units in the last place, and denormals to be flushed. */
        if (numbers_of(type) == FLOATS &&
            ((isnan(our) && isnan(their)) || fabsf(our - their) < 0x1p-125f ||
             (type->is_normalized && llabs((int64_t)ours[i] - theirs[i]) <= 2)))
            continue;
        fprintf(stderr, "%s: sample %zu is unpacked as 0x%x, and by the device as 0x%x\n",
                tl_format_text(format).text, i, ours[i], theirs[i]);
        CHECK(ours[i] == theirs[i]);
    }
}

static size_t compare_formats(comparison *on, tl_access access) {
    tl_format *formats;
    size_t count;
    CHECK_OK(tl_context_native_formats(on->host.trilobe, TL_KIND_2D, access, &formats, &count));
    for (size_t i = 0; i < count; i++) {
        const tl_image_desc desc = desc_for(formats[i]);
        tl_image *image;
        if (on->is_pocl && TL_FORMAT_TYPE(desc.format) == TL_TYPE_HALF &&
            tl_format_channels(desc.format) == 1) {
            printf("skipped %s: PoCL lists it, but stores nothing\n",
                   tl_format_text(desc.format).text);
            continue;
        }
        CHECK_OK(tl_image_create(on->host.trilobe, &desc, TL_MEMORY_OPENCL_IMAGE, &image));
        compare_packing(on, formats[i], tl_image_handle(image, NULL));
        compare_unpacking(on, formats[i], tl_image_handle(image, NULL));
        tl_image_free(image);
    }
    tl_free(formats);
    return count;
}

int main(void) {
    for (size_t i = 0; test_gpu("opencl", i); i++) {
        comparison on = {opencl_host_open(test_gpu("opencl", i)), open_context("cpu"),
                         .samples = 0};
        void *program =
            tl_cl.CreateProgramWithSource(on.host.context, 1, (const char *[]){SOURCE}, NULL, NULL);
        CHECK_OK(TL_CL(BuildProgram, program, 1, &on.host.device, "", NULL, NULL));
        on.is_pocl = tl_opencl_of(on.host.trilobe->gpu)->is_pocl;
        on.store = tl_cl.CreateKernel(program, "store", NULL);
        on.load = tl_cl.CreateKernel(program, "load", NULL);
        const size_t count = compare_formats(&on, TL_ACCESS_READ_WRITE);
        CHECK(count >= 11); /* OpenCL demands these */
        printf("%s: %zu formats; %zu of %zu samples differ, as far as OpenCL allows\n",
               tl_context_device(on.host.trilobe), count, on.inexact, on.samples);
        tl_cl.ReleaseKernel(on.store);
        tl_cl.ReleaseKernel(on.load);
        tl_cl.ReleaseProgram(program);
        tl_context_free(on.converter);
        opencl_host_close(&on.host);
    }
    return 0;
}
