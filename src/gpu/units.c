#include "gpu/units.h"

#include "base/numbers.h"
#include "gpu/families.h"

#include <stdio.h>
#include <string.h>

enum { TABLE_ALIGNMENT = 128 };

struct tl_gpu_table_entry {
    const void *bytes;
    size_t size, offset;
    tl_gpu_table_entry *next;
};

/* ---- What families call -----------------------------------------------------------------------
 */

static size_t count_points(const tl_stage *first, const tl_stage *end) {
    const tl_stage *stage = first;
    while (stage < end && stage->kind == TL_STAGE_POINT)
        stage++;
    return (size_t)(stage - first);
}

void tl_gpu_claim(tl_gpu_unit *unit, size_t count, unsigned fused) {
    tl_gpu_step *step = (tl_gpu_step *)unit;
    const tl_stage *own = step->offered.first, *end = own + step->offered.count;
    step->is_claimed = true;
    unit->before = fused & TL_GPU_BEFORE ? step->offered_before : (tl_gpu_stages){own, 0};
    unit->own = (tl_gpu_stages){own, count};
    unit->after.first = own + count;
    unit->after.count = fused & TL_GPU_AFTER ? count_points(own + count, end) : 0;
    unit->from = unit->before.first->in;
    unit->to = (unit->after.first + unit->after.count - 1)->out;
}

void tl_gpu_decline(tl_gpu_unit *unit) {
    tl_gpu_step *step = (tl_gpu_step *)unit;
    *step = (tl_gpu_step){.unit = {.facts = unit->facts,
                                   .slices = unit->slices,
                                   .before = step->offered_before,
                                   .own = step->offered,
                                   .arena = unit->arena},
                          .offered_before = step->offered_before,
                          .offered = step->offered};
}

void *tl_gpu_table(tl_gpu_unit *unit, size_t count, size_t size, int64_t *offset) {
    tl_gpu_step *step = (tl_gpu_step *)unit;
    tl_gpu_table_entry *entry = tl_arena_allocate(unit->arena, 1, sizeof *entry);
    void *bytes = entry ? tl_arena_allocate(unit->arena, count, size) : NULL;
    if (!bytes)
        return NULL;
    *entry = (tl_gpu_table_entry){bytes, count * size, step->table_bytes, step->tables};
    *offset = (int64_t)entry->offset;
    step->tables = entry;
    step->table_bytes += (size_t)tl_round_up((int64_t)entry->size, TABLE_ALIGNMENT);
    return bytes;
}

static const char *keep_text(tl_arena *arena, const char *text) {
    return text ? tl_arena_duplicate(arena, text, strlen(text) + 1) : "";
}

tl_status tl_gpu_declare(tl_gpu_unit *unit, const tl_gpu_kernel_spec *spec,
                         tl_gpu_kernel **declared) {
    tl_gpu_step *step = (tl_gpu_step *)unit;
    tl_gpu_kernel *kernel = *declared = tl_arena_allocate(unit->arena, 1, sizeof *kernel);
    if (!kernel)
        return TL_ERROR_MEMORY;
    *kernel = (tl_gpu_kernel){.spec = *spec, .step = step, .next = step->kernels};
    step->kernels = kernel;
    kernel->spec.from = spec->from.channels ? spec->from : unit->from.pixel;
    kernel->spec.to = spec->to.channels ? spec->to : unit->to.pixel;
    kernel->spec.file = keep_text(unit->arena, spec->file);
    kernel->spec.name = keep_text(unit->arena, spec->name);
    kernel->spec.defines = keep_text(unit->arena, spec->defines);
    return kernel->spec.file && kernel->spec.name && kernel->spec.defines ? TL_OK : TL_ERROR_MEMORY;
}

/* ---- Cutting ----------------------------------------------------------------------------------
 */

static void name_step(tl_gpu_step *step) {
    const tl_stage *end = step->unit.after.first + step->unit.after.count;
    const char *last = "";
    for (const tl_stage *stage = step->unit.before.first; stage < end; stage++) {
        const size_t length = strlen(step->name);
        if (stage->name[0] && strcmp(stage->name, last) != 0)
            snprintf(step->name + length, sizeof step->name - length, "%s%s", length ? "+" : "",
                     last = stage->name);
    }
}

/* `like` has what all units of the pass share. The step is linked in first, to be freed anyhow. */
static tl_status add_step(const tl_gpu_unit *like, tl_gpu_stages before, tl_gpu_stages offered,
                          tl_gpu_step **link) {
    tl_gpu_step *step = *link = tl_arena_allocate(like->arena, 1, sizeof *step);
    if (!step)
        return TL_ERROR_MEMORY;
    *step = (tl_gpu_step){.unit = *like, .offered_before = before, .offered = offered};
    const tl_gpu_offer *offer;
    for (size_t i = 0; (offer = tl_gpu_offer_at(i)); i++) {
        if (offer->kind != offered.first->kind)
            continue;
        tl_gpu_decline(&step->unit);
        TL_TRY(offer->family->prepare(&step->unit));
        if (step->is_claimed) {
            step->family = offer->family;
            name_step(step);
            return tl_gpu_write_point_code(step);
        }
    }
    return TL_FAIL(TL_ERROR_UNSUPPORTED, "%s has no kernel for this device", offered.first->name);
}

static void add_scratch(tl_gpu_steps *steps, size_t total, size_t largest) {
    steps->scratch_bytes = tl_size_sum(steps->scratch_bytes, total);
    if (largest > steps->largest_scratch)
        steps->largest_scratch = largest;
}

static tl_status cut(const tl_gpu_facts *facts, const tl_pass *pass, tl_gpu_steps *steps) {
    const tl_gpu_unit like = {.facts = facts, .slices = pass->slices, .arena = &steps->arena};
    const tl_stage *next = pass->stages, *end = next + pass->count;
    for (tl_gpu_step **link = &steps->first; next < end;) {
        const tl_gpu_stages points = {next, count_points(next, end)}, none = {next, 0};
        const tl_gpu_stages rest = {next + points.count, (size_t)(end - next) - points.count};
        tl_gpu_step *step = NULL;
        if (rest.count) {
            TL_TRY(add_step(&like, points, rest, link));
            step = *link;
        }
        if (!step || step->unit.before.count < points.count) {
            const tl_status status = add_step(&like, none, points, link);
            if (!*link) {
                *link = step;
                return TL_ERROR_MEMORY;
            }
            (*link)->next = step;
            TL_TRY(status);
        }
        step = step ? step : *link;
        next = step->unit.after.first + step->unit.after.count;
        link = &step->next;
    }
    for (const tl_gpu_step *step = steps->first; step; step = step->next) {
        const size_t result = step->next ? tl_gpu_image_bytes(step->unit.to, 1) : 0;
        add_scratch(steps, result, result);
        add_scratch(steps, step->unit.scratch_bytes, step->unit.largest_scratch);
    }
    return TL_OK;
}

static void destroy_prepared(tl_prepared *prepared) {
    tl_gpu_steps_free((tl_gpu_steps *)prepared);
}

tl_status tl_gpu_cut(const tl_gpu_facts *facts, const tl_pass *pass, tl_gpu_steps **steps) {
    if (!(*steps = TL_NEW(tl_gpu_steps)))
        return TL_ERROR_MEMORY;
    (*steps)->prepared.destroy = destroy_prepared;
    const tl_status status = cut(facts, pass, *steps);
    if (status != TL_OK) {
        tl_gpu_steps_free(*steps);
        *steps = NULL;
    }
    return status;
}

void tl_gpu_steps_free(tl_gpu_steps *steps) {
    for (tl_gpu_steps *next; steps; steps = next) {
        tl_gpu *gpu = steps->gpu;
        for (tl_gpu_step *step = steps->first; step; step = step->next) {
            if (gpu && step->device_tables && tl_gpu_enter_to_free(gpu)) {
                gpu->driver->retire(gpu, step->device_tables, step->is_in_a_graph);
                gpu->driver->leave(gpu);
            }
            tl_free(step->code.before.data);
            tl_free(step->code.between.data);
            tl_free(step->code.after.data);
            tl_free(step->code.operands.data);
        }
        next = steps->next;
        tl_gpu_release(gpu);
        tl_arena_free(&steps->arena);
        tl_free(steps);
    }
}

tl_status tl_gpu_steps_of(tl_gpu *gpu, const tl_pass *pass, const tl_gpu_steps **found) {
    tl_gpu_steps *first = (tl_gpu_steps *)tl_pass_prepared(pass, TL_PREPARED_GPU), *made;
    for (*found = first; *found; *found = (*found)->next)
        if ((*found)->gpu == gpu)
            return TL_OK;
    TL_TRY(tl_gpu_cut(&gpu->about.facts, pass, &made));
    made->gpu = tl_gpu_retain(gpu);
    if (!first) {
        tl_pass_adopt(pass, TL_PREPARED_GPU, &made->prepared);
        return tl_gpu_steps_of(gpu, pass, found);
    }
    for (tl_gpu_steps *second = first->next;;) {
        made->next = second;
        if (atomic_compare_exchange_weak(&first->next, &second, made))
            break;
    }
    *found = made;
    return TL_OK;
}

tl_status tl_gpu_tables_of(tl_gpu *gpu, tl_gpu_step *step, void **base) {
    if ((*base = step->device_tables) || !step->table_bytes)
        return TL_OK;
    uint8_t *joined = tl_allocate(step->table_bytes, 1);
    if (!joined)
        return TL_ERROR_MEMORY;
    for (const tl_gpu_table_entry *entry = step->tables; entry; entry = entry->next)
        memcpy(joined + entry->offset, entry->bytes, entry->size);
    const tl_status status = gpu->driver->publish(gpu, joined, step->table_bytes, base);
    tl_free(joined);
    void *earlier = NULL;
    if (status == TL_OK && !atomic_compare_exchange_strong(&step->device_tables, &earlier, *base)) {
        gpu->driver->retire(gpu, *base, false);
        *base = earlier;
    }
    return status;
}
