/* A plan's life, its parts and tiles, and questions about it. */
#include "plan/assemble.h"

#include "base/numbers.h"

tl_status tl_plan_new(tl_plan *parent, tl_plan **plan) {
    if (!(*plan = TL_NEW(tl_plan)))
        return TL_ERROR_MEMORY;
    (*plan)->references = 1;
    (*plan)->parent = parent ? tl_plan_retain(parent) : NULL;
    return TL_OK;
}

tl_plan *tl_plan_retain(tl_plan *plan) {
    plan->references++;
    return plan;
}

void tl_pass_forget(tl_pass *pass) {
    for (int kind = 0; kind < TL_PREPARED_KINDS; kind++) {
        tl_prepared *prepared = pass->prepared[kind];
        if (prepared)
            prepared->destroy(prepared);
    }
}

void tl_plan_release(tl_plan *plan) {
    while (plan && --plan->references == 0) {
        for (size_t i = 0; i < plan->count; i++)
            tl_pass_forget(&plan->passes[i]);
        for (const tl_plan_cleanup *cleanup = plan->cleanups; cleanup; cleanup = cleanup->next)
            cleanup->release(cleanup->object);
        tl_plan *parent = plan->parent;
        tl_arena_free(&plan->arena);
        tl_free(plan);
        plan = parent;
    }
}

tl_prepared *tl_pass_prepared(const tl_pass *pass, tl_prepared_kind kind) {
    return ((tl_pass *)pass)->prepared[kind];
}

tl_prepared *tl_pass_adopt(const tl_pass *pass, tl_prepared_kind kind, tl_prepared *prepared) {
    tl_prepared *earlier = NULL;
    if (atomic_compare_exchange_strong(&((tl_pass *)pass)->prepared[kind], &earlier, prepared))
        return prepared;
    prepared->destroy(prepared);
    return earlier;
}

static tl_frame unswapped(const tl_pass *pass, tl_frame frame, int64_t *slices) {
    *slices = pass->along_depth ? frame.height : pass->slices;
    return (tl_frame){frame.width, pass->along_depth ? pass->slices : frame.height, frame.pixel};
}

tl_frame tl_pass_result(const tl_pass *pass, int64_t *slices) {
    return unswapped(pass, pass->out, slices);
}

/* The passes of a plan share one array of stages. */
static size_t count_stages(const tl_pass *passes, size_t count) {
    return (size_t)(passes[count - 1].stages - passes[0].stages) + passes[count - 1].count;
}

/* Fills a new plan from some of its parent's passes: all of their output, or only `rect`. */
static tl_status derive(tl_plan *plan, size_t first, size_t count, const tl_rect *rect) {
    const tl_plan *parent = plan->parent;
    const tl_pass *passes = parent->passes + first;
    const tl_frame in = unswapped(passes, passes->in, &plan->input_slices);
    tl_pass_result(&passes[count - 1], &plan->output_slices);
    const tl_stage *stages = passes->stages;
    size_t stage_count = count_stages(passes, count);
    plan->window = rect ? *rect : (tl_rect){0, 0, in.width, in.height};
    if (rect)
        TL_TRY(tl_narrow(&plan->arena, &stages, &stage_count, &plan->window));
    if (first == 0) {
        plan->window.x += parent->window.x;
        plan->window.y += parent->window.y;
    }
    return tl_fuse(plan, stages, stage_count, in.pixel);
}

static tl_status make_derived(tl_plan *parent, size_t first, size_t count, const tl_rect *rect,
                              tl_plan **plan) {
    TL_TRY(tl_plan_new(parent, plan));
    const tl_status status = derive(*plan, first, count, rect);
    if (status != TL_OK) {
        tl_plan_release(*plan);
        *plan = NULL;
    }
    return status;
}

tl_status tl_plan_part(tl_plan *plan, size_t first, size_t count, tl_plan **part) {
    if (count < plan->count)
        return make_derived(plan, first, count, NULL, part);
    *part = tl_plan_retain(plan);
    return TL_OK;
}

tl_status tl_plan_tile(tl_plan *plan, tl_rect rect, tl_plan **tile) {
    return make_derived(plan, 0, plan->count, &rect, tile);
}

tl_rect tl_plan_tile_window(const tl_plan *plan, tl_rect rect) {
    for (size_t i = count_stages(plan->passes, plan->count); i-- > 0;)
        rect = tl_stage_needs(&plan->passes->stages[i], rect);
    rect.x += plan->window.x;
    rect.y += plan->window.y;
    return rect;
}

/* Stages that move pixels have tables for their sizes, and are narrowed to their middle. The others
 * take any size. */
static tl_status shrink(tl_plan *plan, const tl_stage *originals, size_t count, int64_t width,
                        int64_t height) {
    tl_stage *copies = tl_arena_duplicate(&plan->arena, originals, count * sizeof *copies);
    if (!copies)
        return TL_ERROR_MEMORY;
    const tl_frame out = copies[count - 1].out;
    width = tl_min(width, out.width), height = tl_min(height, out.height);
    bool moves = false;
    for (size_t i = 0; i < count; i++) {
        const tl_reach reach = tl_type_of(&copies[i])->reach;
        moves |= reach > TL_REACH_WINDOW && reach < TL_REACH_ALL_INPUT;
        copies[i].along_depth = copies[i].starts_pass = false;
        copies[i].slices = 1;
    }
    for (size_t i = 0; !moves && i < count; i++) {
        copies[i].in.width = copies[i].out.width = width;
        copies[i].in.height = copies[i].out.height = height;
    }
    const tl_stage *stages = copies;
    plan->input_slices = plan->output_slices = 1;
    plan->window = (tl_rect){0, 0, copies->in.width, copies->in.height};
    if (moves && (width < out.width || height < out.height)) {
        plan->window = (tl_rect){(out.width - width) / 2, (out.height - height) / 2, width, height};
        TL_TRY(tl_narrow(&plan->arena, &stages, &count, &plan->window));
    }
    return tl_fuse(plan, stages, count, originals->in.pixel);
}

tl_status tl_plan_miniature(const tl_stage *stages, size_t count, int64_t width, int64_t height,
                            tl_plan **plan) {
    TL_TRY(tl_plan_new(NULL, plan));
    const tl_status status = shrink(*plan, stages, count, width, height);
    if (status != TL_OK) {
        tl_plan_release(*plan);
        *plan = NULL;
    }
    return status;
}

bool tl_pass_streams(const tl_pass *pass) {
    return !pass->along_depth && !tl_stage_needs_whole_input(pass->stages);
}

static size_t count_kind(const tl_plan *plan, tl_stage_kind kind) {
    size_t found = 0;
    for (size_t i = count_stages(plan->passes, plan->count); i-- > 0;)
        found += plan->passes->stages[i].kind == kind;
    return found;
}

bool tl_plan_has(const tl_plan *plan, tl_stage_kind kind) {
    return count_kind(plan, kind) > 0;
}

bool tl_plan_is_pointwise(const tl_plan *plan) {
    return count_kind(plan, TL_STAGE_POINT) == count_stages(plan->passes, plan->count) &&
           plan->window.width == plan->input.width && plan->window.height == plan->input.height;
}

unsigned tl_plan_user_kernels(const tl_plan *plan) {
    unsigned found = 0;
    for (const tl_pass *pass = plan->passes; pass < plan->passes + plan->count; pass++) {
        if (pass->stages->kind != TL_STAGE_USER)
            continue;
        const tl_user_kernel *kernel = &pass->stages->user;
        found |= kernel->is_cuda ? TL_HAS_CUDA_KERNEL : TL_HAS_OPENCL_KERNEL;
        for (size_t i = 0; i < kernel->argument_count; i++)
            found |= kernel->arguments[i].buffer ? TL_SHARES_BUFFERS : 0;
    }
    return found;
}

bool tl_plan_needs_host(const tl_plan *plan) {
    for (size_t i = count_stages(plan->passes, plan->count); i-- > 0;)
        if (tl_type_of(&plan->passes->stages[i])->needs_host)
            return true;
    return false;
}

size_t tl_pass_result_bytes(const tl_pass *pass) {
    int64_t slices;
    const tl_frame frame = tl_pass_result(pass, &slices);
    return tl_size_product((size_t)(frame.width * frame.height * tl_pixel_bytes(frame.pixel)),
                           (size_t)slices);
}

bool tl_plan_only_copies(const tl_plan *plan) {
    const tl_pass *pass = plan->passes;
    return plan->count == 1 && pass->count == 1 && pass->stages->kind == TL_STAGE_POINT &&
           !pass->stages->points.count;
}
