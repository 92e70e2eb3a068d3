/* NumPy arrays. Interleaved ones stream; planar and Fortran ones are held whole. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/driver.h"
#include "codec/npy/header.h"

#include <inttypes.h>
#include <string.h>

typedef enum role { SLICE, Y, X, CHANNEL, ROLES } role;

typedef struct npy_reader {
    tl_npy_header header;
    int64_t sizes[ROLES];
    size_t strides[ROLES], total_bytes;
    bool streams;
    const uint8_t *items; /* all of them, lent by the input */
} npy_reader;

static bool is_ambiguous(const tl_npy_header *header) {
    enum { MOST_USUAL_BANDS = 32 };
    const int64_t *sizes = header->sizes;
    return header->axes == 3 && sizes[2] > TL_MAX_CHANNELS &&
           sizes[2] <= tl_min(MOST_USUAL_BANDS, tl_min(sizes[0], sizes[1]));
}

/* Only bytes are taken to have alpha, as Pillow takes them. */
static uint32_t meaning_of(const tl_npy_header *header, int64_t channels) {
    const bool is_bytes = header->kind == 'u' && header->item_bytes == 1;
    const uint32_t data = !is_bytes && (channels == 2 || channels == 4) ? TL_IMAGE_DATA : 0;
    if (header->kind == 'b')
        return data | TL_IMAGE_LABELS | TL_IMAGE_BOOLEAN;
    return header->kind != 'f' && header->item_bytes == 8 ? data | TL_IMAGE_LABELS | TL_IMAGE_WIDE
                                                          : data;
}

/* A letter an axis, from "nhwc". */
static tl_status name_axes(const tl_npy_header *header, const tl_decode_options *options,
                           const char **letters) {
    tl_layout layout = options->layout;
    if (header->axes < 2)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "an image needs 2 to 4 axes, and the array has %d",
                       header->axes);
    if (layout == TL_LAYOUT_AUTO && is_ambiguous(header) && !(layout = options->fallback_layout))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "its axes of %" PRId64 "x%" PRId64 "x%" PRId64
                       " may be a picture's rows, columns and "
                       "bands, or a stack's slices, rows and columns: say which with --layout hwc "
                       "or --layout nhw",
                       header->sizes[0], header->sizes[1], header->sizes[2]);
    if (header->axes == 3 && layout == TL_LAYOUT_AUTO)
        layout = header->sizes[2] <= TL_MAX_CHANNELS   ? TL_LAYOUT_HWC
                 : header->sizes[0] <= TL_MAX_CHANNELS ? TL_LAYOUT_CHW
                                                       : TL_LAYOUT_NHW;
    if (header->axes == 2)
        *letters = "hw";
    else if (header->axes == 4)
        *letters = layout == TL_LAYOUT_CHW ? "nchw" : "nhwc";
    else
        *letters = layout == TL_LAYOUT_HWC ? "hwc" : layout == TL_LAYOUT_CHW ? "chw" : "nhw";
    return TL_OK;
}

static void measure_axes(npy_reader *npy, const char *letters) {
    static const char ROLE_LETTERS[] = "nhwc";
    const tl_npy_header *header = &npy->header;
    for (role each = 0; each < ROLES; each++)
        npy->sizes[each] = 1;
    npy->total_bytes = (size_t)header->item_bytes;
    for (int step = 0; step < header->axes; step++) {
        const int axis = header->is_fortran ? step : header->axes - 1 - step;
        const role its = (role)(strchr(ROLE_LETTERS, letters[axis]) - ROLE_LETTERS);
        npy->sizes[its] = header->sizes[axis];
        npy->strides[its] = npy->total_bytes;
        npy->total_bytes = tl_size_product(npy->total_bytes, (size_t)header->sizes[axis]);
    }
    npy->streams = !header->is_fortran &&
                   (npy->sizes[CHANNEL] == 1 || npy->strides[CHANNEL] < npy->strides[Y]) &&
                   npy->strides[X] == (size_t)header->item_bytes * (size_t)npy->sizes[CHANNEL];
}

static tl_type type_of(const tl_npy_header *header) {
    const int bytes = header->item_bytes;
    if (header->kind == 'f')
        return bytes == 2 ? TL_TYPE_HALF : TL_TYPE_FLOAT;
    if (header->kind == 'i')
        return bytes == 1 ? TL_TYPE_SINT8 : bytes == 2 ? TL_TYPE_SINT16 : TL_TYPE_SINT32;
    return bytes == 1 ? TL_TYPE_UNORM8 : bytes == 2 ? TL_TYPE_UNORM16 : TL_TYPE_UINT32;
}

static tl_status open_npy(tl_decoder *decoder) {
    npy_reader *npy = decoder->state;
    const char *letters;
    TL_TRY(tl_npy_header_read(&decoder->input, &npy->header));
    TL_TRY(name_axes(&npy->header, &decoder->options, &letters));
    measure_axes(npy, letters);
    if (!npy->total_bytes)
        return TL_FAIL(TL_ERROR_DATA, "the array is empty");
    if (npy->sizes[CHANNEL] > TL_MAX_BANDS)
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "%" PRId64
                       " channels are more than %d: say what the axes mean with --layout",
                       npy->sizes[CHANNEL], TL_MAX_BANDS);
    TL_TRY(tl_check_size(npy->sizes[X], npy->sizes[Y], npy->sizes[SLICE],
                         decoder->options.max_pixels));
    decoder->page.shape =
        (tl_shape){.width = npy->sizes[X],
                   .height = npy->sizes[Y],
                   .slices = npy->sizes[SLICE],
                   .format = tl_file_pixel_format((int)npy->sizes[CHANNEL], type_of(&npy->header)),
                   .kind = letters[0] == 'n' ? TL_KIND_2D_ARRAY : TL_KIND_2D,
                   .meaning = meaning_of(&npy->header, npy->sizes[CHANNEL]),
                   .bilevel = npy->header.kind == 'b' && npy->sizes[CHANNEL] == 1};
    decoder->coding.is_planar = strstr(letters, "chw") != NULL;
    decoder->coding.has_lone_channel_axis = strchr(letters, 'c') && npy->sizes[CHANNEL] == 1;
    if (npy->header.item_bytes == 8 && npy->header.kind == 'f')
        decoder->unread.depth = "its samples of 64 bits";
    decoder->memory = npy->streams ? 0 : npy->total_bytes;
    return tl_input_expect(&decoder->input, npy->total_bytes);
}

/* 64-bit items become 32-bit samples. */
static tl_status narrow(const tl_npy_header *header, const uint8_t *item, uint8_t *sample) {
    union {
        uint64_t bits;
        int64_t integer;
        double real;
    } wide;
    memcpy(&wide, item, sizeof wide);
    if (header->is_big_endian)
        wide.bits = __builtin_bswap64(wide.bits);
    if (header->kind == 'f') {
        memcpy(sample, &(float){(float)wide.real}, sizeof(float));
        return TL_OK;
    }
    if (header->kind == 'u' ? wide.bits > UINT32_MAX
                            : wide.integer < INT32_MIN || wide.integer > INT32_MAX)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "the array has integers that need over 32 bits");
    tl_store_le32(sample, (uint32_t)wide.bits);
    return TL_OK;
}

static inline void gather_sized(const npy_reader *npy, const uint8_t *items, uint8_t *row,
                                size_t size) {
    const size_t width = (size_t)npy->sizes[X], channels = (size_t)npy->sizes[CHANNEL];
    const size_t step = npy->strides[X], channel_step = npy->strides[CHANNEL];
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t x = 0; x < width; x++)
            memcpy(row + (x * channels + channel) * size, items + channel * channel_step + x * step,
                   size);
}

static tl_status gather(const npy_reader *npy, const uint8_t *items, uint8_t *row) {
    switch (npy->header.item_bytes) {
    case 1: gather_sized(npy, items, row, 1); return TL_OK;
    case 2: gather_sized(npy, items, row, 2); return TL_OK;
    case 4: gather_sized(npy, items, row, 4); return TL_OK;
    default: break;
    }
    for (size_t x = 0; x < (size_t)npy->sizes[X]; x++)
        for (size_t channel = 0; channel < (size_t)npy->sizes[CHANNEL]; channel++, row += 4)
            TL_TRY(narrow(&npy->header,
                          items + x * npy->strides[X] + channel * npy->strides[CHANNEL], row));
    return TL_OK;
}

static tl_status fetch_row(tl_decoder *decoder, int64_t index, uint8_t *row) {
    npy_reader *npy = decoder->state;
    if (!npy->streams) {
        if (!npy->items)
            TL_TRY(tl_input_take(&decoder->input, npy->total_bytes, &npy->items));
        return gather(npy,
                      npy->items + (size_t)(index / npy->sizes[Y]) * npy->strides[SLICE] +
                          (size_t)(index % npy->sizes[Y]) * npy->strides[Y],
                      row);
    }
    if (npy->header.item_bytes < 8)
        return tl_input_read(&decoder->input, row, npy->strides[Y]);
    const uint8_t *items;
    TL_TRY(tl_input_take(&decoder->input, npy->strides[Y], &items));
    return gather(npy, items, row);
}

static tl_status read_npy(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    const npy_reader *npy = decoder->state;
    const size_t samples = (size_t)(npy->sizes[X] * npy->sizes[CHANNEL]);
    for (int64_t y = 0; y < count; y++) {
        uint8_t *row = rows + y * stride;
        TL_TRY(fetch_row(decoder, decoder->row + y, row));
        if (npy->header.is_big_endian && npy->header.item_bytes < 8)
            tl_swap_samples(row, samples, (size_t)npy->header.item_bytes);
        for (size_t index = 0; npy->header.kind == 'b' && index < samples; index++)
            row[index] = row[index] ? UINT8_MAX : 0;
    }
    return decoder->row + count == tl_page_rows(&decoder->page) ? tl_decoder_note_end(decoder)
                                                                : TL_OK;
}

const tl_read_driver tl_npy_reader = {
    .state_size = sizeof(npy_reader), .open = open_npy, .read = read_npy};
