/* Sums over a square of moderate size, on the chip. A group walks down a band of a strip. Each
 * thread keeps the sums of RUN columns, adding the row that enters and taking away the one that
 * leaves. It owns the columns where its outputs' windows start, and shares their running total
 * along the row; a window is then the totals of the threads that it passes, plus a part of the
 * next one's, less a part of its own. */
#include "gpu/kernels/settle.h"
#include "gpu/stages/box/sums.clh"
#include "gpu/stages/window/quads.clh"

enum {
    RUN = TL_STRIP_RUN,
    QUADS = RUN / TL_QUAD,
    NEEDS_MIDDLE = IS_SAUVOLA || KEEPS_ALPHA,
    FIRST_ROWS = TL_FROM_BYTES <= 4 ? 4 : 2 /* in flight while a band is begun */
};

/* A thread's columns in the source. */
typedef struct columns {
    int32_t first;
    bool are_quads;
    int32_t index[RUN];
    uint32_t voids; /* a bit for each that is not there */
} columns;

TL_FUNCTION columns columns_from(const tl_call *call, int32_t first, tl_edge edge) {
    columns own;
    own.first = first;
    own.are_quads = has_quads(call, first, RUN);
    own.voids = 0;
    if (own.are_quads)
        return own;
    GPU_UNROLL
    for (int i = 0; i < RUN; i++) {
        const int32_t index = tl_edge_index(first + i, call->from.width, edge);
        own.index[i] = max(index, 0);
        own.voids |= (uint32_t)(index < 0) << i;
    }
    return own;
}

/* One branch for all `count` rows, so that their reads overlap. */
TL_FUNCTION void read_rows(const tl_call *call, const columns *own, const int32_t *rows, int count,
                           raw_quad *raw) {
    if (own->are_quads) {
        GPU_UNROLL
        for (int i = 0; i < count * QUADS; i++)
            raw[i] =
                read_quad(call, quad_at(call, own->first + i % QUADS * TL_QUAD, rows[i / QUADS]));
    } else {
        GPU_UNROLL
        for (int i = 0; i < count * QUADS; i++)
            raw[i] = gather_quad(call, own->index + i % QUADS * TL_QUAD, rows[i / QUADS]);
    }
}

/* Adds each of `count` rows so many times. It changes both arrays. */
TL_FUNCTION void add_rows(const tl_call *call, const tl_sums_parameters *parameters,
                          const columns *own, int32_t *rows, int32_t *times, int count,
                          sums *column_sums) {
    UNROLL
    for (int j = 0; j < count; j++) {
        rows[j] = tl_edge_index(rows[j], call->from.height, (tl_edge)parameters->window.edge);
        times[j] = rows[j] < 0 ? 0 : times[j];
        rows[j] = max(rows[j], 0);
    }
    raw_quad raw[FIRST_ROWS * QUADS];
    read_rows(call, own, rows, count, raw);
    GPU_UNROLL
    for (int j = 0; j < count * QUADS; j++) {
        tl_words quad[TL_QUAD];
        unpack_quad(call, raw[j], quad);
        sums *four = column_sums + j % QUADS * TL_QUAD;
        UNROLL
        for (int i = 0; i < TL_QUAD; i++)
            four[i] = add_sums(four[i], terms_of(parameters, quad[i]), times[j / QUADS]);
    }
}

/* Term `t` of the total of a thread's columns 0 to `i`. Neighbouring threads are side by side. */
TL_FUNCTION TL_LOCAL SUM *shared_total(const tl_call *call, int t, int32_t i, int32_t thread) {
    return (TL_LOCAL SUM *)call->shared + (t * RUN + i) * TL_THREADS + thread;
}

TL_FUNCTION sums add_shared(const tl_call *call, sums total, int32_t i, int32_t thread) {
    UNROLL
    for (int t = 0; t < TERMS; t++)
        total.term[t] += *shared_total(call, t, i, thread);
    return total;
}

TL_FUNCTION void deliver_windows(const tl_call *call, const tl_sums_parameters *parameters,
                                 const sums *column_sums, const tl_words *middles, int32_t x,
                                 int32_t y) {
    const int32_t reach = 2 * parameters->window.radius_x;
    const int32_t passed = reach / RUN, rest = reach % RUN;
    sums start = no_sums();
    NO_UNROLL
    for (int32_t i = 0; i < passed; i++)
        start = add_shared(call, start, RUN - 1, call->thread + i);
    tl_words run[RUN];
    GPU_UNROLL
    for (int i = 0; i < RUN; i++) {
        if (i > 0 && rest + i == RUN)
            start = add_shared(call, start, RUN - 1, call->thread + passed);
        const sums window =
            add_shared(call, start, (rest + i) % RUN, call->thread + passed + (rest + i) / RUN);
        run[i] = result_of(parameters, window, middles[i]);
        if (IS_BLANKED && is_blank(call, parameters->window, x + i, y))
            run[i] = all_words(0);
        if (KEEPS_ALPHA)
            run[i].c[ALPHA] = middles[i].c[ALPHA];
        start = add_sums(start, column_sums[i], -1);
    }
    GPU_UNROLL
    for (int i = 0; i < RUN; i += TL_QUAD)
        tl_deliver_run(call, x + i, y, TL_QUAD, run + i);
}

TL_KERNEL(strips, tl_sums_parameters) {
    tl_settle_source(call);
    const int32_t radius = parameters->window.radius_x;
    const int32_t x = call->group_x * parameters->strip_width + call->thread * RUN;
    const int32_t top = call->group_y * parameters->band_height;
    const int32_t bottom = min(top + parameters->band_height, call->to.height);
    const bool is_read = x < call->to.width + 2 * radius;
    const bool is_made = x < call->to.width && call->thread * RUN < parameters->strip_width;
    const columns own = columns_from(call, x - radius, (tl_edge)parameters->window.edge);
    const columns middle = columns_from(call, x, TL_EDGE_CLAMP);

    /* The window above the band's first. */
    sums column_sums[RUN];
    UNROLL
    for (int i = 0; i < RUN; i++)
        column_sums[i] = no_sums();
    NO_UNROLL
    for (int32_t y = top - 1 - radius; is_read && y < top + radius; y += FIRST_ROWS) {
        int32_t rows[FIRST_ROWS], times[FIRST_ROWS];
        UNROLL
        for (int j = 0; j < FIRST_ROWS; j++)
            rows[j] = y + j, times[j] = y + j < top + radius;
        add_rows(call, parameters, &own, rows, times, FIRST_ROWS, column_sums);
    }

    NO_UNROLL
    for (int32_t y = top; y < bottom; y++) {
        raw_quad raw[QUADS];
        if (NEEDS_MIDDLE && is_made)
            read_rows(call, &middle, &y, 1, raw);
        int32_t rows[2] = {y + radius, y - 1 - radius}, times[2] = {1, -1};
        if (is_read)
            add_rows(call, parameters, &own, rows, times, 2, column_sums);
        if (own.voids) {
            GPU_UNROLL
            for (int i = 0; i < RUN; i++)
                column_sums[i] = own.voids >> i & 1 ? no_sums() : column_sums[i];
        }
        tl_barrier();
        sums total = no_sums();
        GPU_UNROLL
        for (int i = 0; i < RUN; i++) {
            total = add_sums(total, column_sums[i], 1);
            UNROLL
            for (int t = 0; t < TERMS; t++)
                *shared_total(call, t, i, call->thread) = total.term[t];
        }
        tl_barrier();
        if (is_made) {
            tl_words middles[RUN];
            GPU_UNROLL
            for (int i = 0; i < RUN; i++)
                middles[i] = all_words(0);
            GPU_UNROLL
            for (int i = 0; i < (NEEDS_MIDDLE ? QUADS : 0); i++)
                unpack_quad(call, raw[i], middles + i * TL_QUAD);
            deliver_windows(call, parameters, column_sums, middles, x, y);
        }
    }
}
