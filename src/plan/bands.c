#include "plan/bands.h"

#include "base/numbers.h"

#include <string.h>

typedef struct groups {
    tl_prepared prepared;
    tl_arena arena;
    size_t made;
    tl_pass passes[]; /* one a group; or if the bands do not differ, the full group and the last */
} groups;

static bool widen_lookup(tl_arena *arena, tl_point *op, int channels) {
    const size_t bytes = (size_t)256 * op->out.sample;
    uint8_t *table = tl_arena_allocate(arena, (size_t)channels, bytes);
    for (int c = 0; table && c < channels; c++)
        memcpy(table + (size_t)c * bytes, op->table, bytes);
    return (op->table = table) != NULL;
}

static bool widen_point(tl_arena *arena, tl_point *op, int first, int count) {
    const int channels = (int)tl_min(count, TL_MAX_CHANNELS);
    op->in.channels = op->out.channels = count;
    op->band_operands = op->band_operands ? op->band_operands + first : NULL;
    if (op->kind == TL_POINT_LOOKUP)
        return widen_lookup(arena, op, channels);
    if (op->kind == TL_POINT_CURVE)
        op->curve.colours = channels;
    if (op->kind == TL_POINT_ADD || op->kind == TL_POINT_MULTIPLY || op->kind == TL_POINT_DIVIDE)
        for (int c = 0; c < channels; c++)
            op->operand[c] = op->band_operands ? op->band_operands[c] : op->operand[0];
    return true;
}

static uint32_t *fill_of(tl_stage *stage) {
    if (stage->kind == TL_STAGE_REMAP || stage->kind == TL_STAGE_GATHER)
        return stage->remap.fill;
    if (stage->kind == TL_STAGE_TRANSFORM)
        return stage->transform.fill;
    return stage->kind == TL_STAGE_WARP ? stage->warp.fill : NULL;
}

bool tl_stage_take_bands(tl_arena *arena, tl_stage *stage, int first, int count) {
    stage->in.pixel.channels = stage->out.pixel.channels = count;
    stage->band_fills = stage->band_fills ? stage->band_fills + first : NULL;
    uint32_t *fill = fill_of(stage);
    for (int c = 0; fill && c < tl_min(count, TL_MAX_CHANNELS); c++)
        fill[c] = stage->band_fills ? stage->band_fills[c] : fill[0];
    if (stage->kind != TL_STAGE_POINT || !stage->points.count)
        return true;
    tl_point *ops = tl_arena_duplicate(arena, stage->points.ops, stage->points.count * sizeof *ops);
    for (size_t i = 0; ops && i < stage->points.count; i++)
        if (!widen_point(arena, &ops[i], first, count))
            return false;
    stage->points.ops = ops ? ops : stage->points.ops;
    return ops != NULL;
}

/* A pass is cut where `by_band` changes, so its first stage speaks for all. */
static int group_width(const tl_pass *pass) {
    return pass->stages->by_band ? 1 : TL_MAX_CHANNELS;
}

size_t tl_pass_group_count(const tl_pass *pass) {
    return (size_t)tl_divide_up(pass->in.pixel.channels, group_width(pass));
}

bool tl_pass_needs_groups(const tl_pass *pass) {
    return pass->in.pixel.channels > group_width(pass);
}

static bool bands_differ(const tl_pass *pass) {
    for (const tl_stage *stage = pass->stages; stage < pass->stages + pass->count; stage++) {
        if (stage->band_fills)
            return true;
        for (size_t i = 0; stage->kind == TL_STAGE_POINT && i < stage->points.count; i++)
            if (stage->points.ops[i].band_operands)
                return true;
    }
    return false;
}

static tl_band_group place_of(const tl_pass *pass, size_t index) {
    const int first = (int)index * group_width(pass);
    return (tl_band_group){pass, first,
                           (int)tl_min(group_width(pass), pass->in.pixel.channels - first)};
}

static void destroy(tl_prepared *prepared) {
    groups *all = (groups *)prepared;
    for (size_t i = 0; i < all->made; i++)
        tl_pass_forget(&all->passes[i]);
    tl_arena_free(&all->arena);
    tl_free(all);
}

static bool add_group(groups *all, tl_band_group place) {
    const tl_pass *whole = place.pass;
    tl_stage *stages =
        tl_arena_duplicate(&all->arena, whole->stages, whole->count * sizeof *stages);
    for (size_t i = 0; stages && i < whole->count; i++)
        if (!tl_stage_take_bands(&all->arena, &stages[i], place.first, place.count))
            return false;
    if (stages)
        all->passes[all->made++] = (tl_pass){.stages = stages,
                                             .count = whole->count,
                                             .in = stages->in,
                                             .out = stages[whole->count - 1].out,
                                             .slices = whole->slices,
                                             .along_depth = whole->along_depth};
    return stages != NULL;
}

/* Its groups, or one plane: made on first need and kept with `pass`. */
static const groups *groups_of(const tl_pass *pass, tl_prepared_kind kind) {
    const groups *kept = (const groups *)tl_pass_prepared(pass, kind);
    if (kept)
        return kept;
    const bool is_plane = kind == TL_PREPARED_PLANE;
    const size_t count = tl_pass_group_count(pass);
    const size_t distinct = is_plane ? 1 : bands_differ(pass) ? count : 2;
    groups *all = tl_allocate(1, sizeof *all + distinct * sizeof *all->passes);
    if (!all)
        return NULL;
    all->prepared.destroy = destroy;
    for (size_t i = 0; i < distinct; i++) {
        const tl_band_group place = is_plane ? (tl_band_group){pass, 0, 1}
                                             : place_of(pass, i + 1 == distinct ? count - 1 : i);
        if (!add_group(all, place)) {
            destroy(&all->prepared);
            return NULL;
        }
    }
    return (const groups *)tl_pass_adopt(pass, kind, &all->prepared);
}

tl_status tl_pass_group(const tl_pass *pass, size_t index, tl_band_group *group) {
    *group = place_of(pass, index);
    if (!tl_pass_needs_groups(pass))
        return TL_OK;
    const groups *all = groups_of(pass, TL_PREPARED_GROUPS);
    if (!all)
        return TL_ERROR_MEMORY;
    const size_t count = tl_pass_group_count(pass);
    group->pass = &all->passes[all->made == count ? index : index + 1 == count];
    return TL_OK;
}

tl_status tl_job_of_group(const tl_pass_job *whole, size_t index, tl_pass_job *part) {
    tl_band_group group;
    TL_TRY(tl_pass_group(whole->pass, index, &group));
    *part = *whole;
    if (group.pass != whole->pass)
        *part = (tl_pass_job){group.pass, tl_view_channels(&whole->from, group.first, group.count),
                              tl_view_channels(&whole->to, group.first, group.count)};
    return TL_OK;
}

tl_status tl_pass_of_plane(const tl_pass *pass, const tl_pass **plane) {
    const groups *one = groups_of(pass, TL_PREPARED_PLANE);
    if (!one)
        return TL_ERROR_MEMORY;
    *plane = one->passes;
    return TL_OK;
}
