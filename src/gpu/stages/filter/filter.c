/* TL_STAGE_FILTER. */
#include "base/numbers.h"
#include "gpu/stages/families.h"

#include "gpu/stages/filter/parameters.h"

#include <string.h>

enum { THREADS = 128 };

typedef struct filter_state {
    tl_gpu_kernel *kernel;
    tl_matched_filter_parameters parameters;
} filter_state;

static tl_status add_weights(tl_gpu_unit *unit, const float *weights, int32_t radius,
                             int64_t *offset) {
    const size_t count = 2 * (size_t)radius + 1;
    float *table = tl_gpu_table(unit, count, sizeof *table, offset);
    if (table)
        memcpy(table, weights, count * sizeof *table);
    return table ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status prepare(tl_gpu_unit *unit) {
    static const char *const NAMES[] = {[TL_SHARPNESS] = "sharpness",
                                        [TL_EXTENDED_BOX] = "extended_box",
                                        [TL_OUTER_PRODUCT] = "outer_product"};
    const tl_matched_filter *filter = &unit->own.first->filter;
    const tl_window *window = &unit->own.first->window;
    tl_gpu_claim(unit, 1, 0);
    filter_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    tl_matched_filter_parameters *p = &state->parameters;
    *p = (tl_matched_filter_parameters){.radius_x = window->radius_x,
                                        .radius_y = window->radius_y,
                                        .keeps_alpha = window->alpha == TL_ALPHA_KEPT,
                                        .factor = filter->factor,
                                        .weight = filter->weight,
                                        .end_weight = filter->end_weight};
    if (filter->rule == TL_OUTER_PRODUCT) {
        TL_TRY(add_weights(unit, filter->across, p->radius_x, &p->across));
        TL_TRY(add_weights(unit, filter->down, p->radius_y, &p->down));
    }
    const tl_gpu_kernel_spec spec = {"filter.cl", NAMES[filter->rule],
                                     .threads = tl_gpu_threads(unit->facts, THREADS)};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const filter_state *state = unit->state;
    const tl_gpu_launch launch = {
        .kernel = state->kernel,
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, (int64_t)TL_FILTER_LANES * TL_FILTER_RUN),
        .groups_y =
            tl_divide_up(to->height, tl_gpu_threads(unit->facts, THREADS) / TL_FILTER_LANES),
        .parameters = &state->parameters,
        .parameter_bytes = sizeof state->parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_filter_family = {.prepare = prepare, .run = run};
