/* Seeded random JPEG files, sound and corrupted, cropped at random. Each device must give the
 * pixels, warnings and errors of libjpeg reading the whole file.
 *
 *     test_jpeg [FILES [LONGEST_SIDE [SEED]]]        FILES of each sort */
#include "base/numbers.h"
#include "base/text.h"
#include "gpu/jpeg/unstuff.h"
#include "support/trial.h"

#include <jpeglib.h>
#include <math.h>
#include <string.h>

enum { BATCH = 50, MESSAGE_BYTES = 512, SPARE_BYTES = 64 };

typedef struct outcome {
    tl_status status;
    char said[MESSAGE_BYTES]; /* the error, or the first warning */
    tl_image *image;
} outcome;

typedef struct sample {
    unsigned char *bytes;
    unsigned long size;
    outcome whole, found;
} sample;

/* ---- Making files --------------------------------------------------------------------------- */

static uint8_t draw_sample(int look, int x, int y, int c, uint64_t *seed) {
    const int noise = (int)(random_bits(seed) & 255);
    const int waves = (int)(128 + 70 * sin(x / (7.0 + c) + y / 23.0) + 50 * cos(y / (5.0 + 3 * c)));
    switch (look) {
    case 0: return (uint8_t)noise;
    case 1: return noise & 1 ? 255 : 0;
    case 2: return (uint8_t)(90 + 60 * c);
    case 3: return (uint8_t)(y % 97 < 60 ? 255 : waves);
    default: return (uint8_t)tl_clamp(waves + (noise - 128) / (2 << (look - 4)), 0, 255);
    }
}

static void choose_coding(struct jpeg_compress_struct *jpeg, uint64_t *seed) {
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, (int)random_between(seed, 1, 100), (boolean)random_between(seed, 0, 1));
    jpeg->optimize_coding = (boolean)random_between(seed, 0, 1);
    jpeg->comp_info->h_samp_factor = (int)random_between(seed, 1, 2);
    jpeg->comp_info->v_samp_factor = (int)random_between(seed, 1, 2);
    if (random_between(seed, 0, 2) == 0)
        jpeg->restart_interval = (unsigned)random_between(seed, 1, random_between(seed, 1, 200));
    const int64_t rarity = random_between(seed, 0, 19);
    for (int c = 0; c < jpeg->num_components && rarity < 5; c++) {
        jpeg->optimize_coding |= rarity < 4;
        jpeg->comp_info[c].dc_tbl_no = (int)random_between(seed, 0, rarity < 4 ? 3 : 1);
        jpeg->comp_info[c].ac_tbl_no = (int)random_between(seed, 0, rarity < 4 ? 3 : 1);
    }
    if (rarity == 5)
        jpeg_simple_progression(jpeg);
    if (rarity == 6)
        jpeg->comp_info->h_samp_factor = 4;
}

static void say_nothing(j_common_ptr jpeg) {
    (void)jpeg;
}

static void make_file(sample *made, int64_t longest, uint64_t *seed) {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    errors.output_message = say_nothing;
    jpeg_create_compress(&jpeg);
    *made = (sample){0};
    jpeg_mem_dest(&jpeg, &made->bytes, &made->size);
    jpeg.image_width = (JDIMENSION)random_between(seed, 1, random_between(seed, 8, longest));
    jpeg.image_height = (JDIMENSION)random_between(seed, 1, random_between(seed, 8, longest));
    jpeg.input_components = random_between(seed, 0, 5) ? 3 : 1;
    jpeg.in_color_space = jpeg.input_components == 3 ? JCS_RGB : JCS_GRAYSCALE;
    choose_coding(&jpeg, seed);
    const int look = (int)random_between(seed, 0, 8), channels = jpeg.input_components;
    uint8_t *row = malloc((size_t)3 * jpeg.image_width);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < (int)jpeg.image_height; y++) {
        for (int at = 0; at < (int)jpeg.image_width * channels; at++)
            row[at] = draw_sample(look, at / channels, y, at % channels, seed);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(row);
}

static size_t find_marker(const sample *file, const char *marker) {
    return (size_t)((unsigned char *)tl_find_bytes(file->bytes, file->size, marker, 2) -
                    file->bytes);
}

static void insert(sample *file, size_t at, const void *bytes, size_t count) {
    memmove(file->bytes + at + count, file->bytes + at, file->size - at);
    memcpy(file->bytes + at, bytes, count);
    file->size += count;
}

static void corrupt(sample *file, uint64_t *seed) {
    CHECK((file->bytes = realloc(file->bytes, file->size + SPARE_BYTES)));
    const size_t scan = find_marker(file, "\xFF\xDA") + 10,
                 tables = find_marker(file, "\xFF\xDB") + 5;
    const size_t at = (size_t)random_between(seed, (int64_t)scan, (int64_t)file->size - 1);
    const size_t lost = (size_t)tl_min(random_between(seed, 1, 30), (int64_t)(file->size - at));
    const uint64_t noise[SPARE_BYTES / 8] = {random_bits(seed), random_bits(seed)};
    switch (random_between(seed, 0, 9)) {
    case 0: file->size = at; break;
    case 1: insert(file, file->size = at, "\xFF\xD9", 2); break;
    case 2: insert(file, at, &"\xFF\xFF\xD3"[noise[0] % 2], 1 + noise[1] % 2); break;
    case 3: insert(file, noise[0] % 2 ? at : file->size, noise, 1 + noise[1] % SPARE_BYTES); break;
    case 4:
        file->size -= lost;
        memmove(file->bytes + at, file->bytes + at + lost, file->size - at);
        break;
    case 5:
    case 6: file->bytes[random_between(seed, 2, (int64_t)scan)] = (uint8_t)noise[0]; break;
    case 7: /* coarser than the encoder's, so that the transform overflows */
        for (size_t i = tables; i < tables + 64; i++)
            file->bytes[i] = (uint8_t)tl_min(file->bytes[i] * (2 + (int64_t)(noise[0] % 5)), 255);
        break;
    default: file->bytes[at] ^= (uint8_t)(1 << noise[0] % 8);
    }
}

/* ---- Reading them --------------------------------------------------------------------------- */

typedef struct reading {
    sample files[BATCH];
    size_t count;
    bool is_reference;
    const char *decode;
    uint64_t loaded, left; /* bytes of scans that went to the device, and that it refused */
} reading;

static tl_status begin(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    const reading *all = user;
    CHECK_OK(tl_source_from_memory(all->files[index].bytes, all->files[index].size, source));
    CHECK_OK(tl_source_set(*source, "decode", all->is_reference ? "cpu" : all->decode));
    return tl_sink_to_new_image(index % 2 ? TL_MEMORY_HOST : TL_MEMORY_DEVICE, sink);
}

static int end(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
               const char *message) {
    reading *all = user;
    outcome *own = all->is_reference ? &all->files[index].whole : &all->files[index].found;
    const char *warning = tl_sink_warning_at(sink, 0);
    *own = (outcome){.status = status};
    snprintf(own->said, sizeof own->said, "%s", status == TL_OK && warning ? warning : message);
    if (status == TL_OK)
        CHECK_OK(tl_sink_take_image(sink, &own->image));
    tl_source_free(source);
    tl_sink_free(sink);
    return 0;
}

static void note_decoder(void *user, const char *stage, double seconds, uint64_t bytes) {
    (void)seconds;
    reading *all = user;
    all->loaded += strstr(stage, ": load") ? bytes : 0;
    all->left += strstr(stage, "left to libjpeg") ? bytes : 0;
}

static void read_all(tl_context *context, const tl_pipeline *steps, reading *all, bool is_timed) {
    const tl_batch batch = {sizeof batch, 0, all->count, 0, all, begin, .end = end};
    const tl_run_options options = {sizeof options, .user = all,
                                    .timing = is_timed ? note_decoder : NULL};
    CHECK_OK(tl_run_batch(context, steps, &batch, &options));
}

static tl_pipeline *draw_crops(const reading *all, tl_region *regions, uint64_t *seed) {
    double sizes[BATCH][2], corners[BATCH][2];
    for (size_t i = 0; i < all->count; i++) {
        const tl_image_desc *whole = tl_image_describe(all->files[i].whole.image);
        tl_region *part = &regions[i];
        *part = (tl_region){.width = whole ? whole->width : 1, .height = whole ? whole->height : 1};
        if (whole && random_between(seed, 0, 2)) {
            part->x = random_between(seed, 0, whole->width - 1);
            part->y = random_between(seed, 0, whole->height - 1);
            part->width = random_between(seed, 1, whole->width - part->x);
            part->height = random_between(seed, 1, whole->height - part->y);
        }
        sizes[i][0] = (double)part->width, sizes[i][1] = (double)part->height;
        corners[i][0] = (double)part->x, corners[i][1] = (double)part->y;
    }
    const tl_each size = {sizeof size, 2, NULL, all->count, *sizes, NULL},
                  at = {sizeof at, 2, "at", all->count, *corners, NULL};
    tl_pipeline *steps = pipeline_of("");
    CHECK_OK(
        tl_pipeline_add_each(steps, "crop", NULL, NULL, (const tl_each *[]){&size, &at, NULL}));
    return steps;
}

static void compare(sample *file, const tl_region *region) {
    if (file->found.status != file->whole.status ||
        strcmp(file->found.said, file->whole.said) != 0) {
        fprintf(stderr, "libjpeg: '%s'\nfound: '%s'\n", file->whole.said, file->found.said);
        CHECK(!"the outcomes are alike");
    }
    if (file->whole.image) {
        const size_t bytes = (size_t)(region->width * region->height) *
                             tl_format_bytes(tl_image_describe(file->whole.image)->format);
        CHECK(bytes > 0);
        uint8_t *pixels = malloc(2 * bytes);
        CHECK_OK(tl_image_read(file->whole.image, region, pixels, 0));
        CHECK_OK(tl_image_read(file->found.image, NULL, pixels + bytes, 0));
        CHECK(memcmp(pixels, pixels + bytes, bytes) == 0);
        free(pixels);
    }
    tl_image_free(file->whole.image);
    tl_image_free(file->found.image);
    free(file->bytes);
}

static void check_files(const char *device, int64_t count, int64_t longest, uint64_t seed,
                        bool are_corrupted) {
    static reading all;
    const tl_context_options options = {sizeof options, .max_pixels = 1 << 24, .device = device},
                             plain = {sizeof plain, .max_pixels = 1 << 24, .device = "cpu"};
    tl_context *context, *cpu;
    CHECK_OK(tl_context_create(&options, &context));
    CHECK_OK(tl_context_create(&plain, &cpu));
    all = (reading){.decode = strcmp(device, "cpu") == 0 ? "cpu" : "gpu"};
    int64_t errors = 0;
    for (int64_t done = 0, round = 0; done < count; done += (int64_t)all.count, round++) {
        tl_region regions[BATCH] = {0};
        all.count = (size_t)tl_min(round % 4 == 1 ? 3 : BATCH, count - done);
        for (size_t i = 0; i < all.count; i++) {
            make_file(&all.files[i], longest, &seed);
            if (are_corrupted)
                corrupt(&all.files[i], &seed);
        }
        all.is_reference = true;
        read_all(cpu, NULL, &all, false);
        tl_pipeline *steps = draw_crops(&all, regions, &seed);
        all.is_reference = false;
        read_all(context, steps, &all, round % 4 < 2);
        for (size_t i = 0; i < all.count; i++) {
            errors += all.files[i].whole.status != TL_OK;
            compare(&all.files[i], &regions[i]);
        }
        tl_pipeline_free(steps);
    }
    printf(
        "%s: %lld %s files, %lld errors; of the timed ones' scans, %llu bytes went to the device, "
        "and %llu to libjpeg after all\n",
        device, (long long)count, are_corrupted ? "corrupted" : "sound", (long long)errors,
        (unsigned long long)all.loaded, (unsigned long long)all.left);
    CHECK(are_corrupted || errors == 0);
    CHECK(are_corrupted || *all.decode == 'c' || all.left < all.loaded / 4);
    tl_context_free(context);
    tl_context_free(cpu);
}

/* Zeros at every place of a vector, densely or not, with a marker anywhere or nowhere. */
static void check_unstuffing(uint64_t seed) {
    enum { LONGEST = 10000, MARKER = 0xD3 };
    const size_t size = (size_t)random_between(&seed, 2, random_between(&seed, 2, LONGEST));
    const size_t stop = (size_t)random_between(&seed, 0, (int64_t)size), skew = seed % TL_ALIGNMENT;
    const int64_t rarity = random_between(&seed, 0, random_between(&seed, 0, 200));
    uint8_t *scan = tl_allocate(size, 1), *copy = tl_allocate_aligned(skew + size, 1),
            plain[LONGEST];
    CHECK(scan && copy);
    size_t at = 0, count = 0;
    for (; at + 1 < stop; at += 1 + (scan[at] == 0xFF))
        plain[count++] = scan[at] =
            random_between(&seed, 0, rarity) ? (uint8_t)random_bits(&seed) : 0xFF;
    const bool has_marker = at + 2 <= size && seed % 5;
    if (has_marker)
        memcpy(scan + at, (uint8_t[]){0xFF, MARKER}, 2);
    for (int is_long = 0; is_long < 2; is_long++) {
        const uint8_t *cursor = scan;
        uint8_t *to = (uint8_t *)memset(copy, MARKER, skew + size) + skew;
        CHECK(tl_jpeg_unstuff(&cursor, scan + size, &to, is_long) == (has_marker ? MARKER : 0));
        CHECK(!skew || copy[skew - 1] == MARKER);
        CHECK(!has_marker || (cursor == scan + at + 2 && to == copy + skew + count &&
                              !memcmp(copy + skew, plain, count)));
    }
    tl_free(scan);
    tl_free(copy);
}

int main(int count, char **arguments) {
    const int64_t files = count > 1 ? strtol(arguments[1], NULL, 10) : 400;
    const int64_t longest = count > 2 ? strtol(arguments[2], NULL, 10) : 400;
    const uint64_t seed = count > 3 ? strtoul(arguments[3], NULL, 10) : 1;
    for (uint64_t i = 1; i <= 3000; i++)
        check_unstuffing(i);
    for (size_t i = 0; test_device(i); i++)
        for (int are_corrupted = 0; are_corrupted < 2; are_corrupted++)
            check_files(test_device(i), files, longest, 2 * seed + (uint64_t)are_corrupted,
                        are_corrupted);
    return 0;
}
