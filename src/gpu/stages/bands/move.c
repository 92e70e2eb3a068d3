/* Stages of many bands that compute nothing from neighbours: the host of band_move.cl. */
#include "base/numbers.h"
#include "gpu/stages/bands/bands.h"

#include <string.h>

enum { THREADS = 128, SECTOR_BITS = 3 /* 2^3 words are the least that memory moves */ };

typedef struct move_state {
    tl_gpu_kernel *kernel, *planes[2];
    tl_move_parameters parameters;
} move_state;

static bool is_turned(const tl_warp *warp) {
    return warp->u_per_y || warp->v_per_x;
}

bool tl_band_move_takes(const tl_stage *stage) {
    const tl_warp *warp = &stage->warp;
    if (!tl_is_wide(stage))
        return false;
    if (stage->kind == TL_STAGE_WARP)
        return warp->taps == 1 && (!is_turned(warp) || (!warp->u_per_x && !warp->v_per_y));
    for (size_t i = 0; stage->kind == TL_STAGE_POINT && i < stage->points.count; i++)
        if (stage->points.ops[i].band_operands)
            return false;
    return stage->kind == TL_STAGE_POINT || stage->kind == TL_STAGE_REMAP ||
           stage->kind == TL_STAGE_GATHER;
}

static tl_status add_remap_line(tl_gpu_unit *unit, const tl_remap_axis *axis, int64_t length,
                                tl_move_line *line) {
    /* From further away than this, no output reaches the input either. */
    const int64_t far = 4 * (int64_t)TL_MAX_SIDE;
    *line = (tl_move_line){-1, .origin = (int32_t)tl_clamp(axis->origin, -far, far),
                           (int32_t)axis->step};
    if (!axis->index)
        return TL_OK;
    int32_t *table = tl_gpu_table(unit, (size_t)length, sizeof *table, &line->table);
    if (table)
        memcpy(table, axis->index, (size_t)length * sizeof *table);
    return table ? TL_OK : TL_ERROR_MEMORY;
}

/* The output's axis goes through the source's rows, or else along them. */
static tl_status add_warp_line(tl_gpu_unit *unit, bool is_down, int64_t step, int64_t length,
                               tl_move_line *line) {
    const tl_warp *warp = &unit->own.first->warp;
    const int64_t start = is_down ? warp->v0 : warp->u0;
    const int32_t size = (int32_t)(is_down ? unit->from.height : unit->from.width);
    int32_t *table = tl_gpu_table(unit, (size_t)length, sizeof *table, &line->table);
    for (int64_t i = 0; table && i < length; i++)
        table[i] = tl_edge_index(tl_warp_floor(start + i * step), size, warp->edge);
    return table ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status add_lines(tl_gpu_unit *unit, tl_move_parameters *p) {
    const tl_stage *stage = unit->own.first;
    if (stage->kind != TL_STAGE_WARP) {
        TL_TRY(add_remap_line(unit, &stage->remap.x, unit->to.width, &p->x));
        TL_TRY(add_remap_line(unit, &stage->remap.y, unit->to.height, &p->y));
        return tl_add_band_fills(unit, stage->remap.fill, &p->fill);
    }
    const tl_warp *warp = &stage->warp;
    TL_TRY(
        add_warp_line(unit, is_turned(warp), warp->u_per_x + warp->v_per_x, unit->to.width, &p->x));
    TL_TRY(add_warp_line(unit, !is_turned(warp), warp->u_per_y + warp->v_per_y, unit->to.height,
                         &p->y));
    return tl_add_band_fills(unit, warp->fill, &p->fill);
}

static tl_status prepare(tl_gpu_unit *unit) {
    if (!tl_band_move_takes(unit->own.first))
        return TL_OK;
    const bool is_point = unit->own.first->kind == TL_STAGE_POINT;
    move_state *state = tl_claim_for_bands(unit, !is_point, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    const tl_move_line same = {-1, .step = 1};
    state->parameters =
        (tl_move_parameters){tl_count_of(unit->from.pixel.channels), .x = same, .y = same};
    TL_TRY(is_point ? tl_band_planes_declare(unit, state->planes)
                    : add_lines(unit, &state->parameters));
    const tl_gpu_kernel_spec spec = {"band_move.cl", "band_move",
                                     .threads = tl_gpu_threads(unit->facts, THREADS)};
    return tl_declare_for_bands(unit, spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const move_state *state = unit->state;
    if (!tl_view_has_packed_rows(from) || !tl_view_has_packed_rows(to))
        return tl_band_planes_run(session, unit, state->planes, from, to);
    const int words = tl_gpu_threads(unit->facts, THREADS) / TL_MOVE_PHASES;
    tl_move_parameters p = state->parameters;
    const tl_stage *stage = unit->own.first;
    const bool turns = stage->kind == TL_STAGE_WARP && is_turned(&stage->warp);
    tl_move_line *across = turns ? &p.y : &p.x, *down = turns ? &p.x : &p.y;
    across->stride = tl_pixel_bytes(from->pixel);
    across->size = (uint32_t)from->width;
    down->stride = (int32_t)from->y_stride;
    down->size = (uint32_t)from->height;
    /* In a turn it is the output's rows that share lines of the cache. */
    for (p.lane_bits = SECTOR_BITS; !turns && 2 << p.lane_bits <= words;)
        p.lane_bits++;
    const int64_t skew = tl_gpu_alignment(to) < 4 ? 3 : 0;
    const tl_gpu_launch launch = {.kernel = state->kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(tl_view_row_bytes(to) + skew, 4 * words),
                                  .groups_y = tl_divide_up(to->height, TL_MOVE_ROWS),
                                  .parameters = &p,
                                  .parameter_bytes = sizeof p};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_band_move_family = {.prepare = prepare, .run = run};
