/* The host's part for one file. Its upload is its coding, its pieces and its scan, in that order.
 */
#include "base/numbers.h"
#include "gpu/device/driver.h"
#include "gpu/jpeg/decoder.h"
#include "gpu/jpeg/unstuff.h"

#include <string.h>

enum {
    ALIGNMENT = 128,
    PIECE_BYTES = 512,
    LONE_PIECE_BYTES = 128,
    /* Pieces that still disagree after walks over so many bytes would keep the others waiting. */
    PATIENT_BYTES = 24 * PIECE_BYTES,
    LONG_INTERVAL_BYTES = 2048,
    MOST_PIXELS = 1 << 28,
    NARROWEST_HALVED = 5, /* below that, libjpeg upsamples by another rule */
    FIRST_RESTART = 0xD0,
    END_OF_IMAGE = 0xD9
};

/* ---- Layout --------------------------------------------------------------------------------- */

size_t tl_gpu_jpeg_walking_bytes(int threads, int sets) {
    return (size_t)threads * TL_JPEG_WINDOW_WORDS * sizeof(uint32_t) +
           (size_t)sets * 2 * TL_JPEG_ENTRIES * sizeof(uint32_t);
}

int tl_gpu_jpeg_walkers(const tl_gpu_facts *facts) {
    enum { MOST_WALKERS = 256, FEWEST_WALKERS = 32 };
    const int sets =
        tl_gpu_jpeg_walking_bytes(FEWEST_WALKERS, 3) <= facts->max_shared_bytes ? 3 : 2;
    int threads = tl_gpu_threads(facts, MOST_WALKERS);
    while (tl_gpu_jpeg_walking_bytes(threads, sets) > facts->max_shared_bytes)
        threads /= 2;
    return threads;
}

static bool holds(const tl_gpu_facts *facts, int sets) {
    return tl_gpu_jpeg_walking_bytes(tl_gpu_jpeg_walkers(facts), sets) <= facts->max_shared_bytes;
}

static int64_t take(size_t *total, int64_t bytes) {
    const size_t start = *total;
    *total += (size_t)tl_round_up(bytes, ALIGNMENT);
    return (int64_t)start;
}

static int first_alike(const tl_jpeg_scan *scan, int component) {
    int first = 0;
    while (memcmp(scan->tables[first], scan->tables[component], sizeof *scan->tables) != 0)
        first++;
    return first;
}

static void find_sets(const tl_jpeg_scan *scan, tl_jpeg_file *file) {
    const int luma_blocks = scan->across * scan->down;
    uint32_t set_of[3] = {0};
    file->sets = 1;
    for (int c = 1; c < scan->components; c++) {
        const int first = first_alike(scan, c);
        set_of[c] = first < c ? set_of[first] : (uint32_t)file->sets++;
        file->sets_of_blocks |= set_of[c] << 2 * (luma_blocks + c - 1);
    }
    file->period = file->sets > 1 ? file->mcu_blocks : 1;
}

/* Upsampling reaches one sample of chroma further. */
static void cover(int64_t start, int64_t length, int side, int shift, int32_t *first,
                  int32_t *count, int32_t *last_chroma) {
    const int64_t margin = 2 * (int64_t)shift;
    *first = (int32_t)(tl_max(start - margin, 0) >> (3 + shift));
    *count = (int32_t)((tl_min(start + length + margin, side) - 1) >> (3 + shift)) - *first + 1;
    *last_chroma = (int32_t)tl_min(((side - 1) >> shift) - 8 * *first, 8 * *count - 1);
}

static void lay_out(const tl_jpeg_scan *scan, tl_gpu_jpeg *jpeg) {
    tl_jpeg_file *file = &jpeg->file;
    const int64_t pieces = (int64_t)scan->bytes.size / jpeg->piece_bytes + jpeg->intervals + 2;
    file->coding = take(&jpeg->upload_bytes, sizeof(tl_jpeg_coding));
    file->pieces = take(&jpeg->upload_bytes, pieces * (int64_t)sizeof(tl_jpeg_piece));
    file->scan = take(&jpeg->upload_bytes, (int64_t)scan->bytes.size + TL_JPEG_OVERRUN_BYTES);

    size_t *total = &jpeg->device_bytes;
    file->tables = take(total, (int64_t)sizeof(uint32_t[2][TL_JPEG_ENTRIES]) * file->sets);
    file->findings = take(total, pieces * (int64_t)sizeof(tl_jpeg_finding));
    file->blocks = take(total, (int64_t)sizeof(tl_jpeg_block) * file->rows * file->mcus_across *
                                   file->mcu_blocks);
    for (int c = 0; c < scan->components; c++)
        file->planes[c] = take(total, (int64_t)TL_JPEG_BLOCK_SAMPLES * file->columns * file->rows *
                                          (c ? 1 : scan->across * scan->down));
    file->channel_stride = 1;
    file->y_stride = tl_round_up((int64_t)file->width * scan->components, ALIGNMENT);
    file->pixels = take(total, file->y_stride * file->height);
}

const char *tl_gpu_jpeg_measure(const tl_gpu *gpu, const tl_jpeg_scan *scan, tl_rect window,
                                bool is_alone, tl_gpu_jpeg *jpeg) {
    *jpeg =
        (tl_gpu_jpeg){.window = window, .piece_bytes = is_alone ? LONE_PIECE_BYTES : PIECE_BYTES};
    tl_jpeg_file *file = &jpeg->file;
    file->components = scan->components;
    file->across_shift = scan->across - 1;
    file->down_shift = scan->down - 1;
    file->mcu_blocks = scan->across * scan->down + scan->components - 1;
    file->mcus_across = (int32_t)tl_divide_up(scan->width, 8 * (int64_t)scan->across);
    const int64_t mcus = file->mcus_across * tl_divide_up(scan->height, 8 * (int64_t)scan->down);
    jpeg->blocks = (uint32_t)(mcus * file->mcu_blocks);
    jpeg->intervals =
        scan->restart_interval ? (uint32_t)tl_divide_up(mcus, scan->restart_interval) : 1;
    find_sets(scan, file);
    if ((int64_t)scan->width * scan->height > MOST_PIXELS)
        return "it is too large";
    if (scan->across > 1 && scan->width < NARROWEST_HALVED)
        return "it is too narrow";
    if (jpeg->intervals > scan->bytes.size / 3 || jpeg->blocks / 4 > scan->bytes.size)
        return "it is cut off";
    if (!holds(&gpu->about.facts, file->sets))
        return "its Huffman tables do not fit on the chip";
    cover(window.x, window.width, scan->width, file->across_shift, &file->left, &file->columns,
          &file->last_chroma_x);
    cover(window.y, window.height, scan->height, file->down_shift, &file->top, &file->rows,
          &file->last_chroma_y);
    file->x = (int32_t)(window.x - window.x % TL_JPEG_RUN);
    file->y = (int32_t)window.y;
    file->width = (int32_t)(window.x + window.width) - file->x;
    file->height = (int32_t)window.height;
    lay_out(scan, jpeg);
    return NULL;
}

tl_view tl_gpu_jpeg_place(tl_gpu_jpeg *jpeg, const tl_view *scratch, size_t offset) {
    tl_jpeg_file *file = &jpeg->file;
    int64_t *const places[] = {&file->tables,    &file->findings,  &file->blocks, &file->planes[0],
                               &file->planes[1], &file->planes[2], &file->pixels};
    for (size_t i = 0; i < TL_COUNT(places); i++)
        *places[i] += (int64_t)offset;
    tl_view view =
        tl_view_of_rows(TL_MEMORY_DEVICE, scratch->base, (tl_pixel){TL_U8, file->components},
                        jpeg->window.width, file->height, 1, file->y_stride);
    view.is_pointer = scratch->is_pointer;
    view.offset = scratch->offset + file->pixels + (jpeg->window.x - file->x) * view.x_stride;
    return view;
}

bool tl_gpu_jpeg_redirect(tl_gpu_jpeg *jpeg, const tl_view *scratch, const tl_view *to) {
    tl_jpeg_file *file = &jpeg->file;
    const bool is_packed = tl_view_has_packed_rows(to);
    if (!to->is_pointer || file->x != jpeg->window.x || !(is_packed || to->x_stride == 1) ||
        (!is_packed && to->channel_stride == 1))
        return false;
    file->pixels =
        (int64_t)((uintptr_t)to->base - (uintptr_t)scratch->base) + to->offset - scratch->offset;
    file->y_stride = to->y_stride;
    file->channel_stride = is_packed ? 1 : to->channel_stride;
    return true;
}

/* ---- Tables --------------------------------------------------------------------------------- */

typedef struct codeword {
    uint32_t bits;
    int length;
} codeword;

/* Refuses what libjpeg does. `nothing` gets the code of symbol 0: the same DC, or the block's end.
 */
static bool make_code(const tl_huffman_table *table, bool is_dc, tl_jpeg_code *code,
                      codeword *nothing) {
    int32_t next = 0, index = 0;
    *nothing = (codeword){0, 0};
    for (int length = 1; length <= TL_JPEG_LONGEST_CODE; length++, next *= 2) {
        const int32_t end = index + table->counts[length - 1];
        code->offsets[length - 1] = index - next;
        if (end > (int32_t)sizeof table->symbols)
            return false;
        for (; index < end; index++, next++) {
            if (is_dc && table->symbols[index] > 15)
                return false;
            if (!table->symbols[index] && !nothing->length)
                *nothing = (codeword){(uint32_t)next, length};
        }
        if (next >= 1 << length) /* no code may be all ones */
            return false;
        code->ends[length - 1] = next << (TL_JPEG_LONGEST_CODE - length);
    }
    memcpy(code->symbols, table->symbols, sizeof code->symbols);
    return true;
}

static void spell_flat_area(tl_jpeg_file *file, const codeword nothing[6]) {
    uint64_t bits = 0;
    int length = 0, period = 0;
    for (int i = 0; length < 32 || i < 2 * file->period; i++) {
        const codeword next =
            nothing[2 * (file->sets_of_blocks >> 2 * (i / 2 % file->period) & 3) + i % 2];
        if (!next.length)
            return;
        period += i < 2 * file->period ? next.length : 0;
        if (length < 32) {
            bits = bits << next.length | next.bits;
            length += next.length;
        }
    }
    file->flat_bits = (uint32_t)(bits >> (length - 32));
    file->flat_period = period;
}

static bool write_coding(const tl_jpeg_scan *scan, tl_jpeg_file *file, tl_jpeg_coding *coding) {
    codeword nothing[6] = {{0}};
    for (int c = 0, set = 0; c < scan->components; c++)
        for (int kind = 0; first_alike(scan, c) == c && kind < 2; set += kind++)
            if (!make_code(&scan->tables[c][kind], kind == 0, &coding->codes[2 * set + kind],
                           &nothing[2 * set + kind]))
                return false;
    spell_flat_area(file, nothing);
    for (int diagonal = 0, index = 0; diagonal < 15; diagonal++)
        for (int along = (int)tl_max(diagonal - 7, 0); along <= tl_min(diagonal, 7);
             along++, index++) {
            const int row = diagonal % 2 ? along : diagonal - along;
            for (int c = 0; c < 3; c++)
                coding->quantizers[c][index] = scan->quantizers[c][8 * row + diagonal - row];
        }
    return true;
}

/* ---- The scan ------------------------------------------------------------------------------- */

static bool write_scan(tl_gpu_jpeg *jpeg, const tl_jpeg_scan *scan, tl_jpeg_piece *pieces,
                       uint8_t *bytes) {
    const uint8_t *cursor = scan->bytes.data, *end = cursor + scan->bytes.size;
    const uint32_t interval_blocks = (uint32_t)(scan->restart_interval * jpeg->file.mcu_blocks);
    const uint32_t piece_bits = 8 * (uint32_t)jpeg->piece_bytes;
    const bool is_long = scan->bytes.size / jpeg->intervals >= LONG_INTERVAL_BYTES;
    uint32_t count = 0, start = 0;
    uint8_t *to = bytes;
    for (uint32_t interval = 0; interval < jpeg->intervals; interval++) {
        const int due =
            interval + 1 < jpeg->intervals ? FIRST_RESTART + (int)(interval % 8) : END_OF_IMAGE;
        if (tl_jpeg_unstuff(&cursor, end, &to, is_long) != due || 8 * (to - bytes) == start)
            return false;
        const uint32_t opener = count, stop = 8 * (uint32_t)(to - bytes);
        for (; start < stop; start += piece_bits - start % piece_bits)
            pieces[count++] = (tl_jpeg_piece){start, opener, interval * interval_blocks};
        start = stop;
    }
    pieces[count] = (tl_jpeg_piece){start, count, jpeg->blocks};
    memset(to, 0, TL_JPEG_OVERRUN_BYTES);
    jpeg->scan_bytes = (size_t)(cursor - scan->bytes.data);
    jpeg->file.piece_count = (int32_t)count;
    return true;
}

bool tl_gpu_jpeg_load(tl_gpu_jpeg *jpeg, const tl_jpeg_scan *scan, uint8_t *uploads,
                      size_t offset) {
    enum { PIECES_A_ROUND = 512 }; /* a longer file has more guesses to mend */
    tl_jpeg_file *file = &jpeg->file;
    file->coding += (int64_t)offset;
    file->pieces += (int64_t)offset;
    file->scan += (int64_t)offset;
    if (!write_coding(scan, file, (void *)(uploads + file->coding)) ||
        !write_scan(jpeg, scan, (void *)(uploads + file->pieces), uploads + file->scan))
        return false;
    file->patience = PATIENT_BYTES / jpeg->piece_bytes + file->piece_count / PIECES_A_ROUND;
    return true;
}
