#include "cpu/engine/chain.h"

#include "cpu/accumulate.h"
#include "cpu/resample.h"
#include "cpu/stages/kinds.h"
#include "cpu/sweep.h"

tl_row_range tl_stage_input_rows(const tl_stage *stage, tl_row_range output) {
    const int64_t height = stage->in.height, last = output.bottom - 1;
    tl_row_range input = {output.top - stage->window.radius_y,
                          output.bottom + stage->window.radius_y};
    if (output.top > last)
        return (tl_row_range){0, 0};
    if (stage->kind == TL_STAGE_REMAP) {
        const int64_t a = tl_remap_source(&stage->remap.y, output.top);
        const int64_t b = tl_remap_source(&stage->remap.y, last);
        input = (tl_row_range){tl_min(a, b), tl_max(a, b) + 1};
    } else if (tl_type_of(stage)->reach == TL_REACH_RESAMPLE && stage->resample.y.taps) {
        const tl_axis *axis = &stage->resample.y;
        input = (tl_row_range){axis->first[output.top], tl_span_end(axis, last)};
    } else if (tl_stage_needs_whole_input(stage)) {
        return (tl_row_range){0, height};
    }
    return (tl_row_range){tl_clamp(input.top, 0, height), tl_clamp(input.bottom, 0, height)};
}

/* The rows that two neighbouring bands both need are work done twice. */
static double band_overhead(const tl_pass *pass) {
    const int64_t middle = pass->out.height / 2;
    tl_row_range upper = {0, middle}, lower = {middle, pass->out.height};
    double most = 0;
    for (size_t i = pass->count; i-- > 0;) {
        const tl_stage *stage = &pass->stages[i];
        if (tl_stage_needs_whole_input(stage)) {
            const double share = 2.0 * stage->window.radius_y / (double)stage->in.height;
            return share > most ? share : most;
        }
        upper = tl_stage_input_rows(stage, upper);
        lower = tl_stage_input_rows(stage, lower);
        const double share = (double)(upper.bottom - lower.top) / (double)stage->in.height;
        most = share > most ? share : most;
    }
    return most;
}

static tl_status add_link(tl_chain *chain, const tl_stage *stage, const tl_cpu_kind *kind,
                          const tl_point *widening) {
    tl_link *link = &chain->links[chain->count++];
    link->kind = kind;
    link->setup = (tl_cpu_setup){.stage = stage,
                                 .isa = chain->isa,
                                 .arena = &chain->arena,
                                 .widening = widening,
                                 .held_rows = 1,
                                 .batch_rows = 1};
    return kind->prepare(&link->setup);
}

static tl_status add_axis(tl_chain *chain, const tl_stage *stage, const tl_point *widening) {
    const bool sweeps = tl_cpu_sweeps(chain->isa, stage);
    return add_link(chain, stage, sweeps ? &tl_cpu_sweep : tl_cpu_resample_kind(stage), widening);
}

/* `points` is the stage before, which the first axis takes on, and `after` the next, which the
 * second does. Either may be NULL. */
static tl_status add_resample(tl_chain *chain, const tl_stage *points, const tl_stage *stage,
                              const tl_stage *after) {
    const bool has_both = stage->resample.x.taps && stage->resample.y.taps;
    const tl_point *widening = points ? points->points.ops : NULL;
    tl_stage *parts = tl_arena_allocate(&chain->arena, 1 + has_both, sizeof *parts);
    if (!parts)
        return TL_ERROR_MEMORY;
    parts[0] = *stage;
    parts[0].in = points ? points->in : stage->in;
    parts[0].out = after ? after->out : stage->out;
    if (tl_cpu_accumulates(stage))
        return add_link(chain, parts, &tl_cpu_accumulation, widening);
    if (!has_both)
        return add_axis(chain, parts, widening);
    if (tl_cpu_sweeps(chain->isa, stage))
        return add_link(chain, parts, &tl_cpu_sweep, widening);
    parts[1] = parts[0];
    parts[0].resample.y = parts[1].resample.x = (tl_axis){0};
    parts[0].out = (tl_frame){stage->out.width, stage->in.height, stage->out.pixel};
    parts[1].in = parts[0].out;
    TL_TRY(add_axis(chain, &parts[0], widening));
    return add_axis(chain, &parts[1], NULL);
}

static tl_status add_stage(tl_chain *chain, const tl_stage *stage) {
    if (stage->kind == TL_STAGE_RESAMPLE)
        return add_resample(chain, NULL, stage, NULL);
    const tl_cpu_kind *kind = tl_cpu_kind_of(stage);
    if (!kind)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "%s needs a GPU, and cannot run on the CPU",
                       stage->name);
    return add_link(chain, stage, kind, NULL);
}

static void destroy(tl_prepared *prepared) {
    tl_chain *chain = (tl_chain *)prepared;
    tl_arena_free(&chain->arena);
    tl_free(chain);
}

tl_status tl_chain_of(const tl_pass *pass, tl_isa isa, const tl_chain **chain) {
    *chain = (const tl_chain *)tl_pass_prepared(pass, TL_PREPARED_CPU);
    if (*chain)
        return TL_OK;
    tl_chain *made = tl_allocate(1, sizeof *made + 2 * pass->count * sizeof(tl_link));
    if (!made)
        return TL_ERROR_MEMORY;
    made->prepared.destroy = destroy;
    made->isa = isa;
    made->cost = tl_slice_cost(pass);
    made->overhead = band_overhead(pass);
    for (size_t i = 0; i < pass->count; i++) {
        made->windows += tl_type_of(&pass->stages[i])->reads_ahead;
        made->links[made->count].starts_stage = true;
        const tl_stage *stage = &pass->stages[i];
        const bool widens = i + 1 < pass->count && tl_cpu_can_widen(isa, stage, stage + 1);
        const bool narrows =
            widens && i + 2 < pass->count && tl_cpu_can_narrow(stage + 1, stage + 2);
        const tl_status status =
            widens ? add_resample(made, stage, stage + 1, narrows ? stage + 2 : NULL)
                   : add_stage(made, stage);
        i += (size_t)widens + narrows;
        if (status != TL_OK) {
            destroy(&made->prepared);
            return status;
        }
        made->links[made->count - 1].ends_stage = true;
    }
    *chain = (const tl_chain *)tl_pass_adopt(pass, TL_PREPARED_CPU, &made->prepared);
    return TL_OK;
}
