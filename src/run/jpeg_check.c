/* The known answers for the JPEG kernels, on a driver that the suite has not run on. */
#include "base/numbers.h"
#include "run/device_jpeg.h"

#include <string.h>

enum { WIDTH = 149, HEIGHT = 75, STRIDE = 3 * WIDTH, FLAT_ROWS = 16, TAIL_BYTES = 512 };

static const struct sample {
    int components, across, down, restart_interval;
} SAMPLES[] = {{3, 2, 2, 0}, {3, 2, 1, 7}, {3, 1, 2, 0}, {3, 1, 1, 0}, {1, 1, 1, 30}};

typedef struct trial {
    uint8_t pixels[HEIGHT * STRIDE], found[HEIGHT * STRIDE];
    tl_bytes file;
    tl_decoder *decoder;
    tl_device_jpeg jpeg;
    uint8_t *uploads;
    uint32_t verdict;
} trial;

static void draw(uint8_t *pixels) {
    uint32_t state = 1;
    for (int at = 0; at < HEIGHT * STRIDE; at++) {
        state = state * 1664525 + 1013904223;
        const int x = at % STRIDE, y = at / STRIDE, noise = (int)(state >> (24 + y % 7));
        pixels[at] = (uint8_t)(y < FLAT_ROWS ? 200 : x * (x % 3 + 1) + 3 * y + noise);
    }
}

static tl_status encode(const struct sample *kind, trial *one) {
    tl_coding coding = {.jpeg_components = kind->components,
                        .restart_interval = kind->restart_interval};
    for (int c = 0; c < kind->components; c++) {
        coding.jpeg[c].across = c ? 1 : kind->across;
        coding.jpeg[c].down = c ? 1 : kind->down;
        for (unsigned i = 0; i < TL_COUNT(coding.jpeg->table); i++)
            coding.jpeg[c].table[i] = 3 + (unsigned)c + i;
    }
    const tl_order order = kind->components == 1 ? TL_ORDER_GRAY : TL_ORDER_RGB;
    const tl_page page = {.shape = {.width = WIDTH,
                                    .height = HEIGHT,
                                    .slices = 1,
                                    .format = TL_FORMAT(order, TL_TYPE_UNORM8)},
                          .coding = &coding};
    tl_encoder *encoder;
    TL_TRY(tl_encoder_open(tl_codec_find("jpeg"), &(tl_target){.collected = &one->file},
                           &(tl_encode_options){0}, &encoder));
    tl_status status = tl_encoder_begin(encoder, &page);
    if (status == TL_OK)
        status = tl_encoder_write(encoder, one->pixels, STRIDE, HEIGHT);
    if (status == TL_OK)
        status = tl_encoder_finish(encoder);
    tl_encoder_close(encoder);
    return status;
}

static tl_status decode_on_device(tl_gpu_session *session, trial *one) {
    tl_gpu_jpeg *layout = &one->jpeg.layout;
    const tl_view uploads = tl_view_of_bytes(one->uploads, layout->upload_bytes + TAIL_BYTES),
                  verdict = tl_view_of_bytes(&one->verdict, sizeof one->verdict),
                  scratch = tl_view_of_bytes(NULL, layout->device_bytes);
    tl_gpu_jpeg_batch batch = {&layout->file, 1, .files_at = layout->upload_bytes};
    TL_TRY(tl_gpu_scratch_like(session, &uploads, true, &batch.uploads));
    TL_TRY(tl_gpu_scratch_like(session, &scratch, true, &batch.scratch));
    TL_TRY(tl_gpu_scratch_like(session, &verdict, true, &batch.verdicts));
    const tl_view pixels = tl_gpu_jpeg_place(layout, &batch.scratch, 0);
    const tl_view found =
        tl_view_of_rows(TL_MEMORY_HOST, one->found, pixels.pixel, WIDTH, HEIGHT, 1, STRIDE);
    memcpy(one->uploads + batch.files_at, &layout->file, sizeof layout->file);
    TL_TRY(tl_gpu_copy(session, &uploads, &batch.uploads));
    TL_TRY(tl_gpu_decode_jpegs(session, &batch));
    TL_TRY(tl_gpu_copy(session, &batch.verdicts, &verdict));
    return tl_gpu_copy(session, &pixels, &found);
}

static tl_status try_sample(tl_gpu *gpu, tl_pool *pool, const struct sample *kind, trial *one,
                            bool *is_right) {
    tl_gpu_jpeg *layout = &one->jpeg.layout;
    const tl_decode_options options = {.max_pixels = TL_DEFAULT_MAX_PIXELS};
    draw(one->pixels);
    draw(one->found);
    TL_TRY(encode(kind, one));
    TL_TRY(tl_decoder_open(&(tl_origin){.memory = one->file}, &options, &one->decoder));
    TL_TRY(tl_decoder_lend_scan(one->decoder, &one->jpeg.scan));
    if (tl_gpu_jpeg_measure(gpu, &one->jpeg.scan, (tl_rect){0, 0, WIDTH, HEIGHT}, true, layout))
        return TL_FAIL(TL_ERROR_DEVICE, "the JPEG kernels could not be checked");
    if (!(one->uploads = tl_allocate(layout->upload_bytes + TAIL_BYTES, 1)))
        return TL_ERROR_MEMORY;
    *is_right = tl_gpu_jpeg_load(layout, &one->jpeg.scan, one->uploads, 0);
    TL_TRY(tl_decoder_read(one->decoder, one->pixels, STRIDE, HEIGHT));
    tl_gpu_session *session;
    TL_TRY(tl_gpu_begin_aside(gpu, pool, &session));
    TL_TRY(tl_gpu_end(session, *is_right ? decode_on_device(session, one) : TL_OK));
    *is_right &= !one->verdict && memcmp(one->found, one->pixels, sizeof one->pixels) == 0;
    return TL_OK;
}

tl_status tl_check_device_jpeg(tl_gpu *gpu, tl_pool *pool, bool *is_right) {
    *is_right = true;
    for (size_t i = 0; i < TL_COUNT(SAMPLES) && *is_right; i++) {
        trial *one = TL_NEW(trial);
        if (!one)
            return TL_ERROR_MEMORY;
        const tl_status status = try_sample(gpu, pool, &SAMPLES[i], one, is_right);
        tl_decoder_close(one->decoder);
        tl_free((void *)one->file.data);
        tl_free(one->uploads);
        tl_free(one);
        TL_TRY(status);
    }
    return TL_OK;
}
