#include "cpu/engine/pull.h"

#include "base/system.h"
#include "cpu/engine/layout.h"
#include "cpu/point.h"

#include <stdlib.h>

static const double POLL_SECONDS = 1e-3;

/* Rows that lie between two links, each with TL_ROW_SLACK bytes of its own after it. */
typedef struct ring {
    uint8_t *rows;
    size_t stride;
    uint32_t capacity;
} ring;

/* A link at work. The first node stands for the input, and has only a ring. */
typedef struct node {
    tl_cpu_band band; /* first, so that a band leads to its node */
    const tl_link *link;
    struct pull *pull;
    ring made;
    int64_t next; /* the row after the last one made */
    bool has_started;
    double seconds;
} node;

typedef struct pull {
    const tl_slice_work *work;
    tl_status status;
    /* If positive, input rows are used where they lie, but for this many at the top and at the
     * bottom: their slack would be outside the caller's memory, so the ring has copies. */
    int64_t edge_rows;
    int64_t unread_row, ahead_row, ahead_bytes; /* of such input: how far it is read, and fetched */
    int64_t rows_between_polls, rows_until_poll;
    int64_t rows_reported, rows_written;
    node *timed; /* the node that the clock runs for, if timings are wanted */
    double since;
    node nodes[];
} pull;

static uint8_t *ring_row(const ring *rows, int64_t y) {
    return rows->rows + (rows->capacity == 1 ? 0 : (uint32_t)y % rows->capacity * rows->stride);
}

/* ---- Making rows -------------------------------------------------------------------------- */

static void report_progress(pull *run) {
    const tl_slice_work *work = run->work;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a chain has at least one link */
    const int64_t height = run->nodes[work->chain->count].band.stage->out.height;
    tl_monitor_advance(work->monitor, work->share *
                                          (double)(run->rows_written - run->rows_reported) /
                                          (double)height);
    run->rows_reported = run->rows_written;
}

static void count_rows(pull *run, int64_t rows) {
    run->rows_until_poll -= rows;
    if (run->rows_until_poll > 0 || run->status != TL_OK)
        return;
    run->rows_until_poll = run->rows_between_polls;
    report_progress(run);
    run->status = tl_monitor_poll(run->work->monitor);
}

/* Returns the node that it ran for until now. */
static node *switch_clock(pull *run, node *to) {
    node *from = run->timed;
    if (from) {
        const double now = tl_seconds();
        from->seconds += now - run->since;
        run->since = now;
        run->timed = to;
    }
    return from;
}

static int next_batch(const node *self) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every node that makes rows has a link */
    return (int)tl_min(self->link->setup.batch_rows, self->band.bottom - self->next);
}

static void make_rows(node *self, int count, uint8_t *const *rows) {
    const tl_cpu_kind *kind = self->link->kind;
    node *caller = switch_clock(self->pull, self);
    if (!self->has_started && kind->start)
        kind->start(&self->band);
    self->has_started = true;
    kind->make(&self->band, self->next, count, rows);
    self->next += count;
    switch_clock(self->pull, caller);
    count_rows(self->pull, count);
}

static void read_input_row(node *input) {
    pull *run = input->pull;
    const tl_slice_work *work = run->work;
    const int64_t y = input->next++;
    uint8_t *row = ring_row(&input->made, y);
    if (!work->stream) {
        tl_read_row(work->chain->isa, work->from, y, row);
        return;
    }
    const uint8_t *given = NULL;
    node *caller = switch_clock(run, input); /* the stream's time is not the stage's */
    run->status = work->stream->read(work->stream->user, y, &given);
    switch_clock(run, caller);
    if (run->status == TL_OK)
        memcpy(row, given, (size_t)tl_frame_row_bytes(&run->nodes[1].band.stage->in));
}

/* The ring's place for a copy of input row y, or NULL if the row needs none. */
static uint8_t *edge_row(const pull *run, int64_t y) {
    const ring *copies = &run->nodes[0].made;
    const int64_t from_bottom = run->work->from->height - 1 - y;
    if (y < run->edge_rows)
        return copies->rows + (size_t)y * copies->stride;
    if (from_bottom < run->edge_rows)
        return copies->rows + (size_t)(run->edge_rows + from_bottom) * copies->stride;
    return NULL;
}

const uint8_t *tl_cpu_input_row(tl_cpu_band *band, int64_t y) {
    node *self = (node *)band, *maker = self - 1;
    pull *run = self->pull;
    if (!maker->link && run->edge_rows) {
        count_rows(run, 1);
        const uint8_t *copy = edge_row(run, y);
        run->unread_row = tl_max(run->unread_row, y + 1);
        return copy ? copy : tl_view_row(run->work->from, y, 0);
    }
    const bool goes_back = y < maker->next - maker->made.capacity; /* a vertical flip does */
    if (self->link->setup.skips && (!maker->link || maker->link->setup.skips) &&
        (y > maker->next || goes_back))
        maker->next = y;
    while (maker->next <= y && run->status == TL_OK) {
        if (!maker->link) {
            read_input_row(maker);
            count_rows(run, 1);
            continue;
        }
        uint8_t *rows[TL_MAX_BATCH_ROWS];
        const int count = next_batch(maker);
        for (int i = 0; i < count; i++)
            rows[i] = ring_row(&maker->made, maker->next + i);
        make_rows(maker, count, rows);
    }
    return ring_row(&maker->made, y);
}

tl_cpu_ahead tl_cpu_read_ahead(tl_cpu_band *band, int64_t part, int64_t whole) {
    pull *run = ((node *)band)->pull;
    const node *first = &run->nodes[1];
    const int64_t row_bytes = tl_frame_row_bytes(&first->band.stage->in);
    if (!run->edge_rows || row_bytes * first->band.stage->in.height < TL_FETCHED_IMAGE_BYTES)
        return (tl_cpu_ahead){0};
    /* A first stage that has taken a batch as one row has asked only for its first. */
    const int64_t unread =
        tl_max(run->unread_row, first->band.stage->kind == TL_STAGE_POINT ? first->next : 0);
    if (run->ahead_row < unread) {
        run->ahead_row = unread;
        run->ahead_bytes = 0;
    }
    const int64_t limit = tl_min(unread + first->link->setup.batch_rows, first->band.input_bottom);
    if (run->ahead_row >= limit)
        return (tl_cpu_ahead){0};
    const int64_t share = tl_divide_up(row_bytes * part, whole * run->work->chain->windows);
    const tl_cpu_ahead ahead = {
        (uintptr_t)(tl_view_row(run->work->from, run->ahead_row, 0) + run->ahead_bytes),
        tl_divide_up(share, TL_ALIGNMENT)};
    run->ahead_bytes += ahead.lines * TL_ALIGNMENT;
    if (run->ahead_bytes >= row_bytes) {
        run->ahead_row++;
        run->ahead_bytes = 0;
    }
    return ahead;
}

bool tl_cpu_band_is_dropped(const tl_cpu_band *band) {
    return ((const node *)band)->pull->status != TL_OK;
}

static void write_output_row(pull *run, int64_t y, const uint8_t *row) {
    const tl_slice_work *work = run->work;
    if (!work->stream) {
        tl_write_row(work->chain->isa, row, work->to, y);
        return;
    }
    node *caller = switch_clock(run, run->nodes);
    run->status = work->stream->write(work->stream->user, row);
    switch_clock(run, caller);
}

static void make_output(pull *run, tl_open_rows *open) {
    node *last = &run->nodes[run->work->chain->count];
    const bool is_direct = last->made.capacity == 0;
    while (last->next < last->band.bottom && run->status == TL_OK) {
        uint8_t *rows[TL_MAX_BATCH_ROWS];
        const int64_t y = last->next;
        const int count = open ? tl_claim_rows(open, next_batch(last)) : next_batch(last);
        if (count == 0)
            return;
        for (int i = 0; i < count; i++)
            rows[i] = is_direct ? tl_view_row(run->work->to, y + i, 0)
                                : last->made.rows + (size_t)i * last->made.stride;
        make_rows(last, count, rows);
        for (int i = 0; i < count && !is_direct && run->status == TL_OK; i++)
            write_output_row(run, y + i, rows[i]);
        run->rows_written += count;
    }
}

/* ---- Laying out a band's memory ----------------------------------------------------------- */

typedef struct ends {
    int64_t edge_rows;
    bool writes_directly;
    int64_t plane_stride;
} ends;

static ends choose_ends(const tl_slice_work *work) {
    if (work->stream)
        return (ends){0};
    const tl_view *from = work->from, *to = work->to;
    const tl_chain *chain = work->chain;
    ends chosen = {.writes_directly =
                       !chain->links[chain->count - 1].setup.spills && tl_view_has_plain_rows(to)};
    if (chain->links[chain->count - 1].setup.writes_planes && tl_view_has_plain_planes(to))
        chosen = (ends){.writes_directly = true, .plane_stride = to->channel_stride};
    /* Copying the input of work that is done in place spares every kernel that case. */
    if (tl_view_has_plain_rows(from) && !tl_views_coincide(from, to))
        chosen.edge_rows =
            from->height == 1
                ? 1
                : tl_min(tl_divide_up(TL_ROW_SLACK, llabs(from->y_stride)), from->height);
    return chosen;
}

/* Whether the output, with its input, overflows the share of a cache that a core can count on.
 * Work in place has its lines in the cache already. */
static bool is_far(const tl_slice_work *work) {
    enum { FAR_IMAGE_BYTES = 16 << 20, FAR_ROW_BYTES = 2048 };
    const int64_t row_bytes = tl_view_row_bytes(work->to);
    return row_bytes >= FAR_ROW_BYTES && row_bytes * work->to->height >= FAR_IMAGE_BYTES &&
           !tl_views_coincide(work->from, work->to);
}

/* The ring of node `index`, but for its address. An odd number of cache lines a row spreads the
 * rows over the cache's sets. */
static ring plan_ring(const tl_chain *chain, size_t index, ends chosen) {
    const tl_cpu_setup *maker = index > 0 ? &chain->links[index - 1].setup : NULL;
    const tl_frame *frame = maker ? &maker->stage->out : &chain->links[0].setup.stage->in;
    const int64_t lines = tl_divide_up(tl_frame_row_bytes(frame) + TL_ROW_SLACK, TL_ALIGNMENT) | 1;
    int64_t rows = maker ? maker->batch_rows : 1;
    if (index < chain->count)
        rows += chain->links[index].setup.held_rows - 1;
    rows = tl_min(rows, frame->height);
    if (index == 0 && chosen.edge_rows)
        rows = 2 * chosen.edge_rows;
    if (index == chain->count && chosen.writes_directly)
        rows = 0;
    return (ring){.stride = (size_t)lines * TL_ALIGNMENT, .capacity = (uint32_t)rows};
}

static size_t whole_lines(size_t bytes) {
    return tl_size_product(tl_size_sum(bytes, TL_ALIGNMENT - 1) / TL_ALIGNMENT, TL_ALIGNMENT);
}

/* Returns the bytes that it takes. Given that many as `run`, it also points the nodes into them. */
static size_t lay_out(const tl_chain *chain, ends chosen, pull *run) {
    size_t bytes = whole_lines(sizeof(pull) + (chain->count + 1) * sizeof(node));
    for (size_t i = 0; i <= chain->count; i++) {
        const tl_link *link = i > 0 ? &chain->links[i - 1] : NULL;
        const size_t scratch = bytes;
        const size_t rows = tl_size_sum(
            scratch, whole_lines(tl_size_sum(link ? link->setup.scratch_bytes : 0, TL_ROW_SLACK)));
        ring made = plan_ring(chain, i, chosen);
        bytes = tl_size_sum(rows, tl_size_product(made.capacity, made.stride));
        if (!run)
            continue;
        made.rows = (uint8_t *)run + rows;
        run->nodes[i] = (node){
            .band.scratch = (uint8_t *)run + scratch, .link = link, .pull = run, .made = made};
    }
    return bytes;
}

size_t tl_band_bytes(const tl_chain *chain) {
    return lay_out(chain, (ends){.edge_rows = 1}, NULL);
}

/* Tells each link its rows, from the last back. Returns the rows of all nodes, in a whole slice. */
static int64_t assign_rows(pull *run, tl_row_range rows) {
    const tl_slice_work *work = run->work;
    int64_t all_rows = work->chain->links[0].setup.stage->in.height;
    for (node *self = &run->nodes[work->chain->count]; self->link; self--) {
        const tl_cpu_setup *setup = &self->link->setup;
        const tl_row_range input = tl_stage_input_rows(setup->stage, rows);
        self->band = (tl_cpu_band){.stage = setup->stage,
                                   .tables = setup->tables,
                                   .scratch = self->band.scratch,
                                   .survey = work->survey,
                                   .top = rows.top,
                                   .bottom = rows.bottom,
                                   .input_top = input.top,
                                   .input_bottom = input.bottom,
                                   .whole = setup->wants_whole ? work->from : NULL};
        self->next = rows.top;
        all_rows += setup->stage->out.height;
        rows = input;
    }
    run->nodes[0].next = rows.top;
    return all_rows;
}

static void copy_edge_rows(pull *run) {
    const tl_view *from = run->work->from;
    const tl_cpu_band *first = &run->nodes[1].band;
    for (int64_t y = first->input_top; y < first->input_bottom; y++) {
        uint8_t *copy = edge_row(run, y);
        if (copy)
            memcpy(copy, tl_view_row(from, y, 0), (size_t)tl_view_row_bytes(from));
        else
            y = from->height - run->edge_rows - 1;
    }
}

static void report_timings(const pull *run) {
    for (size_t i = 1; i <= run->work->chain->count; i++) {
        const node *self = &run->nodes[i];
        const tl_cpu_band *band = &self->band;
        /* Each band takes its part of the stage's input and output. */
        const tl_frame *in = &band->stage->in, *out = &band->stage->out;
        const tl_cpu_band *last = &run->nodes[run->work->chain->count].band;
        const double part = (double)run->rows_written / (double)last->stage->out.height;
        const int64_t bytes = (self->link->starts_stage ? tl_frame_row_bytes(in) * in->height : 0) +
                              (self->link->ends_stage ? tl_frame_row_bytes(out) * out->height : 0);
        tl_monitor_time(run->work->monitor, band->stage->name, self->seconds,
                        (uint64_t)llround(part * (double)bytes));
    }
}

tl_status tl_pull_band(const tl_slice_work *work, tl_row_range rows, tl_open_rows *open) {
    const tl_chain *chain = work->chain;
    const ends chosen = choose_ends(work);
    pull *run = tl_workspace_borrow(work->workspaces, lay_out(chain, chosen, NULL));
    if (!run)
        return TL_ERROR_MEMORY;
    *run = (pull){.work = work, .edge_rows = chosen.edge_rows};
    lay_out(chain, chosen, run);
    const double polls = 1 + chain->cost / POLL_SECONDS;
    run->rows_until_poll = run->rows_between_polls =
        1 + (int64_t)((double)assign_rows(run, rows) / polls);
    if (tl_monitor_wants_timings(work->monitor)) {
        run->timed = &run->nodes[chain->count];
        run->since = tl_seconds();
    }
    run->nodes[chain->count].band.writes_far = chosen.writes_directly && is_far(work);
    run->nodes[chain->count].band.plane_stride = chosen.plane_stride;
    if (run->edge_rows) {
        run->nodes[1].band.input_stride = work->from->y_stride;
        copy_edge_rows(run);
    }
    make_output(run, open);
    const tl_pixel_kernels *kernels = tl_pixel_kernels_for(chain->isa, INT64_MAX);
    if (kernels && run->nodes[chain->count].band.writes_far)
        kernels->settle();
    report_progress(run);
    if (switch_clock(run, NULL))
        report_timings(run);
    const tl_status status = run->status;
    tl_workspace_return(work->workspaces, run);
    return status;
}
