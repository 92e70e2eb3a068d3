/* Resamples floats where the first axis shrinks, with each source sample converted once and no
 * product wasted on that axis. It needs CUDA on sm_80 or later.
 *
 * A thread sweeps a line of the source: a row, or with IS_DOWN a column. However strong the shrink,
 * an input counts for only a few outputs: OPEN, which is 6 for Lanczos3. Their sums stay in
 * registers, and each input is added to all. When the oldest is complete it goes to shared memory,
 * and the others move up. All threads are at the same input, so they share weights and branches.
 *
 * Once every line holds a batch of outputs, the group filters those across its lines, and stores
 * the results. Weights are padded with TL_NO_TAP unless IS_FINITE.
 * With IS_LONG a sum may have two blocks of taps. The first waits in the output's place. */
#include "gpu/stages/resample/sweep_along.clh"
#include "gpu/stages/resample/sweep_cross.clh"

enum { STEP_PIECES = TL_STEP_WORDS(OPEN) / 4 };

TL_FUNCTION void start_copy(const tl_call *call, int32_t to, TL_GLOBAL const uint4 *from,
                            int32_t pieces) {
    NO_UNROLL
    for (int32_t i = call->thread; i < pieces; i += TL_THREADS)
        copy_piece(shared_address(call->shared + to + i * TL_PIECE_BYTES),
                   (TL_GLOBAL const uint8_t *)(from + i));
}

TL_FUNCTION void start_weights(const tl_call *call, const tl_sweep_parameters *p,
                               const sweep_tile *t) {
    const int32_t steps = TL_STEPS_FOR(t->end_input - t->first_input);
    start_copy(call, p->steps_at,
               TL_TABLE(call, uint4, p->along.weights) +
                   (uint32_t)t->first_input / TL_STEP_INPUTS * STEP_PIECES,
               steps * STEP_PIECES);
    start_copy(call, p->fours_at,
               TL_TABLE(call, uint4, p->cross.weights) +
                   (uint32_t)t->cross / TL_FOUR * p->cross.size,
               t->fours * p->cross.size);
}

TL_KERNEL(resample_sweep, tl_sweep_parameters) {
    const tl_sweep_parameters *p = parameters;
    const sweep_tile t = place_sweep(call, p);
    share_levels(call, p);
    const bool has_lines =
        same_in_warp(t.first_line + (call->thread & -TL_WARP_LANES)) < t.end_line;
    foresee_lines(call, &t);
    start_weights(call, p, &t);
    tl_await_earlier_kernels();
    line_reader reader;
    if (has_lines)
        start_reading(call, p, &t, &reader);
    await_copies();
    tl_barrier();

    TL_LOCAL const uint4 *step = SHARED(call, uint4, p->steps_at);
    open_sums sums = {{{0}}};
    /* The shuffle keeps this from being worked out at every step. */
    const int32_t own = same_in_warp(p->held_at) + call->thread * 4;
    reader.levels = own_levels(call);
    uint4 header = *step;
    /* The first outputs to end belong to the tile before, and lack some of their inputs. */
    int32_t along = header.y, held = 0;
    for (int32_t input = t.first_input;; input += TL_STEP_INPUTS) {
        if (has_lines) {
            read_step(call, p, &t, &reader, input);
            add_step(call, &sums, &reader, step, header, own + held * HELD_BYTES);
        }
        const int32_t coming = header.x >> TL_STEP_COMING_BIT;
        held += header.x >> TL_STEP_COUNT_BIT & 0xFF;
        header = *(step += STEP_PIECES);
        const int32_t end = along + held;
        if (end < t.end && held + coming <= p->batch)
            continue;
        const int32_t first = max(along, t.along);
        tl_barrier();
        filter_batch(call, p, &t, first - along, first, min(end, t.end) - first);
        if (end >= t.end)
            return;
        tl_barrier();
        if (IS_LONG)
            keep_blocks(call, p, held);
        along = end, held = 0;
    }
}
