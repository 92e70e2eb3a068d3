/* HEIC and AVIF. The pages are the file's top-level images, the primary one first. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/frames.h"
#include "codec/heif/boxes.h"
#include "codec/lazy.h"

#include <libheif/heif.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(heif_init) F(heif_context_alloc) F(heif_context_free)                                        \
    F(heif_context_read_from_memory_without_copy) F(heif_context_set_max_decoding_threads)         \
    F(heif_context_get_number_of_top_level_images) F(heif_context_get_list_of_top_level_image_IDs) \
    F(heif_context_get_primary_image_ID) F(heif_context_get_image_handle)                          \
    F(heif_image_handle_release) F(heif_image_handle_get_width) F(heif_image_handle_get_height)    \
    F(heif_image_handle_has_alpha_channel) F(heif_image_handle_is_premultiplied_alpha)             \
    F(heif_image_handle_get_luma_bits_per_pixel) F(heif_image_handle_get_raw_color_profile_size)   \
    F(heif_image_handle_get_raw_color_profile) F(heif_image_handle_get_list_of_metadata_block_IDs) \
    F(heif_image_handle_get_metadata_size) F(heif_image_handle_get_metadata) F(heif_decode_image)  \
    F(heif_image_get_width) F(heif_image_get_height) F(heif_image_get_bits_per_pixel_range)        \
    F(heif_image_get_plane_readonly) F(heif_image_release)                                         \
    F(heif_image_handle_get_nclx_color_profile) F(heif_nclx_color_profile_free)                     \
    F(heif_image_handle_get_metadata_content_type) F(heif_get_version_number)
// clang-format on
TL_DECLARE_LIBRARY(tl_heif, FUNCTIONS);
TL_DEFINE_LIBRARY(tl_heif, FUNCTIONS, TL_HEIF_SONAME)

enum { COPIES_WHILE_DECODING = 3, VERSION_FOR_PHONES = 0x01120000 };

typedef struct reader {
    struct heif_context *file;
    tl_bytes bytes;
    heif_item_id *pages;
    struct heif_image_handle *page;
    struct heif_image *picture;
} reader;

static void load_plugins(void) {
    tl_heif.heif_init(NULL);
}

static tl_status check(struct heif_error error) {
    if (error.code == heif_error_Ok)
        return TL_OK;
    const int length = (int)strcspn(error.message, "\n");
    if (error.code == heif_error_Memory_allocation_error)
        return TL_FAIL(TL_ERROR_LIMIT, "%.*s", length, error.message);
    if (error.subcode == heif_suberror_Unsupported_codec ||
        error.code == heif_error_Plugin_loading_error)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libheif has no decoder for it: install "
                                             "libheif-plugin-libde265 and libheif-plugin-dav1d");
    if (tl_heif.heif_get_version_number() < VERSION_FOR_PHONES &&
        error.code != heif_error_Decoder_plugin_error)
        return TL_FAIL(TL_ERROR_DATA,
                       "the file is damaged, or too new for this libheif: files from recent phones "
                       "need 1.18 or later (%.*s)",
                       length, error.message);
    if (error.code == heif_error_Unsupported_feature)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "%.*s", length, error.message);
    return TL_FAIL(TL_ERROR_DATA, "the file is damaged: %.*s", length, error.message);
}

static void leave_page(reader *heif) {
    if (heif->picture)
        tl_heif.heif_image_release(heif->picture);
    if (heif->page)
        tl_heif.heif_image_handle_release(heif->page);
    heif->picture = NULL;
    heif->page = NULL;
}

static tl_status enter_page(reader *heif, int64_t page, tl_shape *shape) {
    leave_page(heif);
    TL_TRY(
        check(tl_heif.heif_context_get_image_handle(heif->file, heif->pages[page], &heif->page)));
    const bool has_alpha = tl_heif.heif_image_handle_has_alpha_channel(heif->page);
    const bool is_deep = tl_heif.heif_image_handle_get_luma_bits_per_pixel(heif->page) > 8;
    *shape = (tl_shape){
        .width = tl_heif.heif_image_handle_get_width(heif->page),
        .height = tl_heif.heif_image_handle_get_height(heif->page),
        .format = tl_file_pixel_format(3 + has_alpha, is_deep ? TL_TYPE_UNORM16 : TL_TYPE_UNORM8),
        .premultiplied = has_alpha && tl_heif.heif_image_handle_is_premultiplied_alpha(heif->page)};
    return TL_OK;
}

static tl_status read_colours(tl_decoder *decoder) {
    const reader *heif = decoder->state;
    struct heif_color_profile_nclx *codes = NULL;
    if (tl_heif.heif_image_handle_get_nclx_color_profile(heif->page, &codes).code ==
        heif_error_Ok) {
        decoder->colours = tl_colour_space_of_codes((int)codes->color_primaries,
                                                    (int)codes->transfer_characteristics);
        tl_heif.heif_nclx_color_profile_free(codes);
    }
    const size_t size = tl_heif.heif_image_handle_get_raw_color_profile_size(heif->page);
    if (!size)
        return TL_OK;
    uint8_t *bytes = tl_arena_allocate(&decoder->page_arena, size, 1);
    if (!bytes)
        return TL_ERROR_MEMORY;
    decoder->page.metadata.profile = (tl_bytes){bytes, size};
    return check(tl_heif.heif_image_handle_get_raw_color_profile(heif->page, bytes));
}

/* The first block of that type, and for "mime" of XMP's. */
static tl_status read_block(tl_decoder *decoder, const char *type, tl_bytes *block) {
    const reader *heif = decoder->state;
    heif_item_id ids[8];
    const int count = tl_heif.heif_image_handle_get_list_of_metadata_block_IDs(heif->page, type,
                                                                               ids, TL_COUNT(ids));
    for (int index = 0; index < count; index++) {
        const char *content =
            tl_heif.heif_image_handle_get_metadata_content_type(heif->page, ids[index]);
        const size_t size = tl_heif.heif_image_handle_get_metadata_size(heif->page, ids[index]);
        if (!size || (strcmp(type, "mime") == 0 &&
                      (!content || strcmp(content, "application/rdf+xml") != 0)))
            continue;
        uint8_t *bytes = tl_arena_allocate(&decoder->page_arena, size, 1);
        if (!bytes)
            return TL_ERROR_MEMORY;
        *block = (tl_bytes){bytes, size};
        return check(tl_heif.heif_image_handle_get_metadata(heif->page, ids[index], bytes));
    }
    return TL_OK;
}

static tl_status select_page(tl_decoder *decoder, int64_t page) {
    reader *heif = decoder->state;
    tl_metadata *metadata = &decoder->page.metadata;
    TL_TRY(enter_page(heif, page, &decoder->page.shape));
    decoder->memory = tl_size_product(tl_page_row_bytes(&decoder->page),
                                      (size_t)decoder->page.shape.height * COPIES_WHILE_DECODING);
    TL_TRY(read_colours(decoder));
    /* libheif turns the picture as the container says, and EXIF only repeats that. */
    decoder->page.is_upright = decoder->coding.is_lossy = true;
    tl_heif_read_properties(heif->bytes, heif->pages[page], metadata, &decoder->colours.peak_nits);
    /* This block starts with the number of bytes between it and the TIFF header. */
    tl_bytes exif = {0};
    TL_TRY(read_block(decoder, "Exif", &exif));
    const size_t start = exif.size > 4 ? 4 + (size_t)tl_load_be32(exif.data) : exif.size;
    if (start < exif.size)
        metadata->exif = (tl_bytes){exif.data + start, exif.size - start};
    return read_block(decoder, "mime", &metadata->xmp);
}

static tl_status list_pages(tl_decoder *decoder, reader *heif) {
    heif_item_id primary;
    TL_TRY(check(tl_heif.heif_context_get_primary_image_ID(heif->file, &primary)));
    const int count = tl_heif.heif_context_get_number_of_top_level_images(heif->file);
    heif->pages = tl_arena_allocate(&decoder->arena, (size_t)count + 1, sizeof *heif->pages);
    if (!heif->pages)
        return TL_ERROR_MEMORY;
    heif->pages[0] = primary;
    tl_heif.heif_context_get_list_of_top_level_image_IDs(heif->file, heif->pages + 1, count);
    int64_t pages = 1;
    for (int i = 1; i <= count; i++)
        if (heif->pages[i] != primary)
            heif->pages[pages++] = heif->pages[i];
    for (int64_t page = 0; page < pages; page++) {
        tl_shape shape;
        TL_TRY(enter_page(heif, page, &shape));
        TL_TRY(tl_decoder_count_page(decoder, (uint64_t)shape.width * (uint64_t)shape.height));
    }
    return TL_OK;
}

static tl_status open_heif(tl_decoder *decoder) {
    static tl_once once = TL_ONCE_INIT;
    reader *heif = decoder->state;
    TL_TRY(tl_input_whole(&decoder->input, &heif->bytes));
    TL_TRY(tl_heif_check_boxes(heif->bytes));
    const bool has_frames = tl_heif_find_sequence(heif->bytes).frames > 1;
#ifdef TL_HAVE_AVIF
    if (has_frames && decoder->codec == tl_codec_find("avif") && tl_avif_has_sequences())
        return tl_decoder_hand_over(decoder, &tl_avif_sequence_reader);
#endif
    decoder->unread.has_more_pages = has_frames;
    TL_TRY(tl_heif_load());
    tl_call_once(&once, load_plugins);
    heif->file = tl_heif.heif_context_alloc();
    if (!heif->file)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    const int threads = tl_pool_threads(decoder->options.pool);
    tl_heif.heif_context_set_max_decoding_threads(heif->file, threads > 1 ? threads : 0);
    TL_TRY(check(tl_heif.heif_context_read_from_memory_without_copy(heif->file, heif->bytes.data,
                                                                    heif->bytes.size, NULL)));
    TL_TRY(list_pages(decoder, heif));
    return select_page(decoder, 0);
}

static tl_status decode(reader *heif, const tl_shape *shape) {
    static const enum heif_chroma LAYOUTS[2][2] = {
        {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
        {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE}};
    const bool is_deep = TL_FORMAT_TYPE(shape->format) == TL_TYPE_UNORM16;
    TL_TRY(check(tl_heif.heif_decode_image(heif->page, &heif->picture, heif_colorspace_RGB,
                                           LAYOUTS[is_deep][tl_format_has_alpha(shape->format)],
                                           NULL)));
    const int bits =
        tl_heif.heif_image_get_bits_per_pixel_range(heif->picture, heif_channel_interleaved);
    if (tl_heif.heif_image_get_width(heif->picture, heif_channel_interleaved) != shape->width ||
        tl_heif.heif_image_get_height(heif->picture, heif_channel_interleaved) != shape->height ||
        (is_deep && (bits <= 8 || bits > 16)))
        return TL_FAIL(TL_ERROR_DATA, "the file is damaged: its pixels are not as its header says");
    return TL_OK;
}

static void fill_16_bits(uint8_t *samples, size_t bytes, int bits) {
    const uint32_t full = (1U << bits) - 1;
    for (uint8_t *sample = samples; sample < samples + bytes; sample += 2)
        tl_store_le16(sample, tl_rescale(tl_load_le16(sample) & full, full, UINT16_MAX));
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    reader *heif = decoder->state;
    const tl_shape *shape = &decoder->page.shape;
    if (!heif->picture)
        TL_TRY(decode(heif, shape));
    int pitch;
    const uint8_t *plane =
        tl_heif.heif_image_get_plane_readonly(heif->picture, heif_channel_interleaved, &pitch);
    const size_t bytes = tl_format_bytes(shape->format);
    tl_copy_pixels(plane + decoder->row * pitch, pitch, bytes, rows, stride, bytes, shape->width,
                   count);
    const int bits =
        tl_heif.heif_image_get_bits_per_pixel_range(heif->picture, heif_channel_interleaved);
    for (int64_t y = 0; y < count && TL_FORMAT_TYPE(shape->format) == TL_TYPE_UNORM16; y++)
        fill_16_bits(rows + y * stride, tl_page_row_bytes(&decoder->page), bits);
    return TL_OK;
}

static void close_heif(tl_decoder *decoder) {
    reader *heif = decoder->state;
    leave_page(heif);
    if (heif->file)
        tl_heif.heif_context_free(heif->file);
}

const tl_read_driver tl_heif_reader = {.state_size = sizeof(reader),
                                       .open = open_heif,
                                       .select = select_page,
                                       .read = read_rows,
                                       .close = close_heif};
