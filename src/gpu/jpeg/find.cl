/* Finds where every block starts, and its DC: guess, repair, index, sum. */
#include "gpu/jpeg/walk.clh"

enum { FINDING_WORDS = sizeof(tl_jpeg_finding) / 4, LARGEST_DC = 1 << 20 };

/* In an area of one colour the bits repeat, so a wrong guess would stay wrong; but there they show
 * where an MCU starts. */
TL_FUNCTION uint32_t likely_start(const tl_call *call, TL_GLOBAL const tl_jpeg_file *file,
                                  uint32_t from) {
    TL_GLOBAL const uint32_t *scan = UPLOADED(call, const uint32_t, file->scan);
    const uint32_t flat = file->flat_bits, end = from + file->flat_period;
    NO_UNROLL
    for (uint32_t bit = from; bit < end; bit++) {
        TL_GLOBAL const uint32_t *word = scan + bit / WORD_BITS;
        if (tl_funnel_left(big_endian(tl_read(word)), big_endian(tl_read(word + 1)), bit) == flat)
            return bit;
    }
    return from;
}

/* A thread for each piece. Huffman's codes fall into step by themselves, so a walk that starts
 * early in any state most likely enters the piece in the right one. */
TL_KERNEL(jpeg_guess, tl_jpeg_parameters) {
    TL_GLOBAL const tl_jpeg_file *file = file_of(call, parameters);
    const int32_t index = call->group_x * TL_THREADS + call->thread;
    stage_tables(call, file, call->group_x * TL_THREADS < file->piece_count);
    if (index >= file->piece_count)
        return;
    TL_GLOBAL const tl_jpeg_piece *pieces = UPLOADED(call, const tl_jpeg_piece, file->pieces);
    const uint32_t start = pieces[index].start, opening = pieces[pieces[index].opener].start;
    const uint32_t from = start - opening > 8 * TL_JPEG_LEAD_BYTES
                              ? likely_start(call, file, start - 8 * TL_JPEG_LEAD_BYTES)
                              : opening;
    tally unused;
    unused.blocks = 0;
    measure(call, file, index, walk(call, file, from, 0, start, false, &unused));
}

/* Turns up to three words of every finding into the sums of those before it, and gives the first
 * one's total. `width` is a constant. */
TL_FUNCTION uint32_t accumulate(const tl_call *call, TL_GLOBAL uint32_t *words, int width,
                                int32_t count) {
    TL_LOCAL uint32_t *sums = (TL_LOCAL uint32_t *)call->shared + call->thread;
    const int32_t share = (count + TL_THREADS - 1) / TL_THREADS;
    const int32_t first = min(call->thread * share, count), end = min(first + share, count);
    uint32_t own[3] = {0, 0, 0}, sum[3];
    for (int32_t i = first; i < end; i++) {
        UNROLL
        for (int c = 0; c < width; c++)
            own[c] += words[i * FINDING_WORDS + c];
    }
    UNROLL
    for (int c = 0; c < width; c++)
        sum[c] = sums[c * TL_THREADS] = own[c];
    tl_barrier();
    NO_UNROLL
    for (int32_t step = 1; step < TL_THREADS; step *= 2) {
        UNROLL
        for (int c = 0; c < width; c++)
            sum[c] += call->thread >= step ? sums[c * TL_THREADS - step] : 0;
        tl_barrier();
        UNROLL
        for (int c = 0; c < width; c++)
            sums[c * TL_THREADS] = sum[c];
        tl_barrier();
    }
    const uint32_t total = sums[TL_THREADS - 1 - call->thread];
    for (int32_t i = end - 1; i >= first; i--) {
        UNROLL
        for (int c = 0; c < width; c++)
            sum[c] -= words[i * FINDING_WORDS + c];
        UNROLL
        for (int c = 0; c < width; c++)
            words[i * FINDING_WORDS + c] = sum[c];
    }
    tl_global_barrier();
    return total;
}

/* Lists the pieces whose entry is not the exit before, and gives them that. */
TL_FUNCTION uint32_t queue_mismatches(const tl_call *call, TL_GLOBAL const tl_jpeg_file *file) {
    TL_GLOBAL const tl_jpeg_piece *pieces = UPLOADED(call, const tl_jpeg_piece, file->pieces);
    TL_GLOBAL tl_jpeg_finding *found = MADE(call, tl_jpeg_finding, file->findings);
    TL_LOCAL uint32_t *queued = (TL_LOCAL uint32_t *)call->shared;
    if (call->thread == 0)
        *queued = 0;
    tl_barrier();
    for (int32_t i = call->thread; i < file->piece_count; i += TL_THREADS)
        if (pieces[i].opener != i && found[i].entry != found[i - 1].exit) {
            found[i].entry = found[i - 1].exit;
            found[tl_atomic_add(queued, 1u)].queued = i;
        }
    tl_global_barrier();
    const uint32_t count = *queued;
    tl_barrier();
    return count;
}

/* A group for each file. When no piece disagrees with the one before it, all are as a decoder would
 * find them in turn, whatever the guesses were. Then each interval must end with its last block. */
TL_KERNEL(jpeg_repair, tl_jpeg_parameters) {
    TL_GLOBAL tl_jpeg_file *file = file_of(call, parameters);
    TL_GLOBAL const tl_jpeg_piece *pieces = UPLOADED(call, const tl_jpeg_piece, file->pieces);
    TL_GLOBAL tl_jpeg_finding *found = MADE(call, tl_jpeg_finding, file->findings);
    const int32_t count = file->piece_count;
    stage_tables(call, file, true);
    int32_t patience = file->patience;
    uint32_t queued;
    NO_UNROLL
    do {
        queued = queue_mismatches(call, file);
        patience -= (int32_t)((queued + TL_THREADS - 1) / TL_THREADS);
        NO_UNROLL
        for (uint32_t i = call->thread; i < queued && patience >= 0; i += TL_THREADS)
            measure(call, file, found[i].queued, found[found[i].queued].entry);
        tl_global_barrier();
    } while (queued && patience >= 0);

    const uint32_t total = accumulate(call, &found->blocks, 1, count);
    bool is_wrong = queued != 0;
    for (int32_t i = call->thread + 1; i <= count; i += TL_THREADS) {
        const uint32_t exit = found[i - 1].exit, before = i < count ? found[i].blocks : total;
        if (pieces[i].opener == i)
            is_wrong |= before != pieces[i].blocks_before || exit & 0xFFFF || exit >> 16 >= 8;
    }
    if (is_wrong)
        refuse(file, TL_JPEG_REPAIR);
}

/* A thread for each piece. Only now is it known which component a block is of, and which bits are
 * truly no code. */
TL_KERNEL(jpeg_index, tl_jpeg_parameters) {
    TL_GLOBAL tl_jpeg_file *file = file_of(call, parameters);
    const int32_t index = call->group_x * TL_THREADS + call->thread;
    stage_tables(call, file, call->group_x * TL_THREADS < file->piece_count);
    if (index >= file->piece_count || was_refused(file, TL_JPEG_INDEX))
        return;
    TL_GLOBAL const tl_jpeg_piece *piece =
        UPLOADED(call, const tl_jpeg_piece, file->pieces) + index;
    TL_GLOBAL tl_jpeg_finding *found = MADE(call, tl_jpeg_finding, file->findings) + index;
    const uint32_t row_blocks = file->mcus_across * file->mcu_blocks;
    tally seen;
    seen.blocks = found->blocks;
    seen.entries = 0;
    seen.piece = index;
    seen.start = piece->start;
    seen.first_wanted = file->top * row_blocks;
    seen.wanted = file->rows * row_blocks;
    seen.phase = found->blocks % file->mcu_blocks;
    seen.luma_blocks = 1 << (file->across_shift + file->down_shift);
    seen.mcu_blocks = file->mcu_blocks;
    seen.y = seen.cb = seen.cr = 0;
    walk(call, file, piece[0].start, found->entry, piece[1].start, true, &seen);
    found->sums[0] = seen.y;
    found->sums[1] = seen.cb;
    found->sums[2] = seen.cr;
    if (seen.entries & IS_INVALID)
        refuse(file, TL_JPEG_INDEX);
}

/* A group for each file. Releases of libjpeg differ on a DC that runs away. */
TL_KERNEL(jpeg_sum, tl_jpeg_parameters) {
    TL_GLOBAL tl_jpeg_file *file = file_of(call, parameters);
    TL_GLOBAL const tl_jpeg_piece *pieces = UPLOADED(call, const tl_jpeg_piece, file->pieces);
    TL_GLOBAL tl_jpeg_finding *found = MADE(call, tl_jpeg_finding, file->findings);
    const int32_t count = was_refused(file, TL_JPEG_SUM) ? 0 : file->piece_count;
    accumulate(call, found->sums, 3, count);
    bool runs_away = false;
    for (int32_t i = call->thread; i < count; i += TL_THREADS) {
        const uint32_t opener = pieces[i].opener;
        int32_t dc[3];
        UNROLL
        for (int c = 0; c < 3; c++) /* before any store, so that the loads go together */
            dc[c] = (int32_t)(found[i].sums[c] - found[opener].sums[c]);
        UNROLL
        for (int c = 0; c < 3; c++) {
            found[i].dc[c] = dc[c];
            runs_away |= dc[c] > LARGEST_DC || dc[c] < -LARGEST_DC;
        }
    }
    if (runs_away)
        refuse(file, TL_JPEG_SUM);
}
