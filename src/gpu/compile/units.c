#include "gpu/compile/units.h"

#include "base/numbers.h"

#include <string.h>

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
    tl_gpu_ready_unit *ready = (tl_gpu_ready_unit *)unit;
    const tl_stage *own = ready->offered.first, *end = own + ready->offered.count;
    ready->is_claimed = true;
    unit->before = fused & TL_GPU_BEFORE ? ready->offered_before : (tl_gpu_stages){own, 0};
    unit->own = (tl_gpu_stages){own, count};
    unit->after.first = own + count;
    unit->after.count = fused & TL_GPU_AFTER ? count_points(own + count, end) : 0;
    unit->from = unit->before.first->in;
    unit->to = (unit->after.first + unit->after.count - 1)->out;
}

void tl_gpu_decline(tl_gpu_unit *unit) {
    tl_gpu_ready_unit *ready = (tl_gpu_ready_unit *)unit;
    *ready = (tl_gpu_ready_unit){.unit = {.facts = unit->facts,
                                          .slices = unit->slices,
                                          .before = ready->offered_before,
                                          .own = ready->offered,
                                          .arena = unit->arena},
                                 .offered_before = ready->offered_before,
                                 .offered = ready->offered};
}

static void write_own_tables(const void *source, void *zeros) {
    const tl_gpu_ready_unit *ready = source;
    for (const tl_gpu_table_entry *entry = ready->own_tables; entry; entry = entry->next)
        memcpy((uint8_t *)zeros + entry->offset, entry->bytes, entry->size);
}

void *tl_gpu_table(tl_gpu_unit *unit, size_t count, size_t size, int64_t *offset) {
    tl_gpu_ready_unit *ready = (tl_gpu_ready_unit *)unit;
    tl_gpu_table_entry *entry = tl_arena_allocate(unit->arena, 1, sizeof *entry);
    void *bytes = entry ? tl_arena_allocate(unit->arena, count, size) : NULL;
    if (!bytes)
        return NULL;
    static _Atomic uint64_t serials;
    tl_gpu_shared_table *all = &ready->tables[0].table;
    if (!ready->own_tables)
        *all = (tl_gpu_shared_table){{++serials}, .write = write_own_tables, .source = ready};
    *entry = (tl_gpu_table_entry){bytes, count * size, all->bytes, ready->own_tables};
    *offset = (int64_t)entry->offset;
    ready->own_tables = entry;
    all->bytes += (size_t)tl_round_up((int64_t)entry->size, TL_GPU_TABLE_ALIGNMENT);
    return bytes;
}

/* The same small table, such as a model's means, comes with every size. Keyed by what it holds, it
 * goes to the device once. */
static void key_by_content(tl_gpu_ready_unit *ready) {
    enum { SMALL_BYTES = 8 << 10 };
    tl_gpu_shared_table *all = &ready->tables[0].table;
    if (!ready->own_tables || all->bytes > SMALL_BYTES)
        return;
    all->key[0] = 0;
    all->key[1] = all->bytes;
    for (const tl_gpu_table_entry *entry = ready->own_tables; entry; entry = entry->next)
        all->key[0] = tl_hash(entry->bytes, entry->size, all->key[0]);
}

void tl_gpu_share_table(tl_gpu_unit *unit, const tl_gpu_shared_table *table) {
    tl_gpu_table_use *uses = ((tl_gpu_ready_unit *)unit)->tables;
    uses[uses[1].table.bytes ? 2 : 1].table = *table;
}

static const char *keep_text(tl_arena *arena, const char *text) {
    return text ? tl_arena_duplicate(arena, text, strlen(text) + 1) : "";
}

tl_status tl_gpu_declare(tl_gpu_unit *unit, const tl_gpu_kernel_spec *spec,
                         tl_gpu_kernel **declared) {
    tl_gpu_ready_unit *ready = (tl_gpu_ready_unit *)unit;
    tl_gpu_kernel *kernel = *declared = tl_arena_allocate(unit->arena, 1, sizeof *kernel);
    if (!kernel)
        return TL_ERROR_MEMORY;
    *kernel = (tl_gpu_kernel){.spec = *spec, .ready = ready, .next = ready->kernels};
    ready->kernels = kernel;
    kernel->spec.from = spec->from.channels ? spec->from : unit->from.pixel;
    kernel->spec.to = spec->to.channels ? spec->to : unit->to.pixel;
    kernel->spec.file = keep_text(unit->arena, spec->file);
    kernel->spec.name = keep_text(unit->arena, spec->name);
    kernel->spec.defines = keep_text(unit->arena, spec->defines);
    return kernel->spec.file && kernel->spec.name && kernel->spec.defines ? TL_OK : TL_ERROR_MEMORY;
}

/* ---- Cutting ----------------------------------------------------------------------------------
 */

static void name_unit(tl_gpu_ready_unit *ready) {
    const tl_stage *end = ready->unit.after.first + ready->unit.after.count;
    const char *last = "";
    char *next = ready->name;
    for (const tl_stage *stage = ready->unit.before.first; stage < end; stage++) {
        const size_t length = strlen(stage->name);
        if (!length || strcmp(stage->name, last) == 0 ||
            (size_t)(next - ready->name) + length + 2 > sizeof ready->name)
            continue;
        if (*last)
            *next++ = '+';
        memcpy(next, last = stage->name, length + 1);
        next += length;
    }
}

/* `like` has what all units of the pass share. The unit is linked in first, to be freed anyhow. */
static tl_status add_unit(const tl_gpu_unit *like, tl_gpu_stages before, tl_gpu_stages offered,
                          tl_gpu_ready_unit **link) {
    tl_gpu_ready_unit *ready = *link = tl_arena_allocate(like->arena, 1, sizeof *ready);
    if (!ready)
        return TL_ERROR_MEMORY;
    *ready = (tl_gpu_ready_unit){.unit = *like, .offered_before = before, .offered = offered};
    const tl_gpu_offer *offer;
    for (size_t i = 0; (offer = tl_gpu_offer_at(i)); i++) {
        if (offer->kind != offered.first->kind)
            continue;
        tl_gpu_decline(&ready->unit);
        TL_TRY(offer->family->prepare(&ready->unit));
        if (ready->is_claimed) {
            ready->family = offer->family;
            name_unit(ready);
            TL_TRY(tl_gpu_write_point_code(ready));
            key_by_content(ready);
            return TL_OK;
        }
    }
    return TL_FAIL(TL_ERROR_UNSUPPORTED, "%s has no kernel for this device", offered.first->name);
}

static void add_scratch(tl_gpu_ready_pass *units, size_t total, size_t largest) {
    units->scratch_bytes = tl_size_sum(units->scratch_bytes, total);
    if (largest > units->largest_scratch)
        units->largest_scratch = largest;
}

static tl_status cut(const tl_gpu_facts *facts, const tl_pass *pass, tl_gpu_ready_pass *units) {
    const tl_gpu_unit like = {.facts = facts, .slices = pass->slices, .arena = &units->arena};
    const tl_stage *next = pass->stages, *end = next + pass->count;
    for (tl_gpu_ready_unit **link = &units->first; next < end;) {
        const tl_gpu_stages points = {next, count_points(next, end)}, none = {next, 0};
        const tl_gpu_stages rest = {next + points.count, (size_t)(end - next) - points.count};
        tl_gpu_ready_unit *ready = NULL;
        if (rest.count) {
            TL_TRY(add_unit(&like, points, rest, link));
            ready = *link;
        }
        if (!ready || ready->unit.before.count < points.count) {
            const tl_status status = add_unit(&like, none, points, link);
            if (!*link) {
                *link = ready;
                return TL_ERROR_MEMORY;
            }
            (*link)->next = ready;
            TL_TRY(status);
        }
        ready = ready ? ready : *link;
        next = ready->unit.after.first + ready->unit.after.count;
        link = &ready->next;
    }
    for (const tl_gpu_ready_unit *ready = units->first; ready; ready = ready->next) {
        const size_t result = ready->next ? tl_gpu_image_bytes(ready->unit.to, 1) : 0;
        add_scratch(units, result, result);
        add_scratch(units, ready->unit.scratch_bytes, ready->unit.largest_scratch);
    }
    return TL_OK;
}

static void destroy_prepared(tl_prepared *prepared) {
    tl_gpu_ready_pass_free((tl_gpu_ready_pass *)prepared);
}

/* Without a pass, one that copies `pixel`. */
static tl_status create(const tl_gpu_facts *facts, const tl_pass *pass, tl_pixel pixel,
                        tl_gpu_ready_pass **units) {
    if (!(*units = TL_NEW(tl_gpu_ready_pass)))
        return TL_ERROR_MEMORY;
    (*units)->prepared.destroy = destroy_prepared;
    const tl_frame frame = {TL_MAX_SIDE, TL_MAX_SIDE, pixel};
    const tl_pass copying = {.stages = &(*units)->copy, .count = 1, .slices = 1};
    (*units)->copy = (tl_stage){TL_STAGE_POINT, "copy", .in = frame, .out = frame};
    const tl_status status = cut(facts, pass ? pass : &copying, *units);
    if (status != TL_OK) {
        tl_gpu_ready_pass_free(*units);
        *units = NULL;
    }
    return status;
}

tl_status tl_gpu_cut(const tl_gpu_facts *facts, const tl_pass *pass, tl_gpu_ready_pass **units) {
    return create(facts, pass, (tl_pixel){0}, units);
}

tl_status tl_gpu_cut_copy(const tl_gpu_facts *facts, tl_pixel pixel, tl_gpu_ready_pass **units) {
    return create(facts, NULL, pixel, units);
}

void tl_gpu_ready_pass_free(tl_gpu_ready_pass *units) {
    if (!units)
        return;
    for (tl_gpu_ready_unit *ready = units->first; ready; ready = ready->next) {
        tl_free(ready->code.pieces.items);
        tl_free(ready->code.operands.items);
    }
    tl_arena_free(&units->arena);
    tl_free(units);
}

tl_status tl_gpu_ready_pass_of(tl_gpu *gpu, const tl_pass *pass, const tl_gpu_ready_pass **found) {
    tl_gpu_ready_pass *made;
    if ((*found = (tl_gpu_ready_pass *)tl_pass_prepared(pass, TL_PREPARED_GPU)))
        return TL_OK;
    TL_TRY(tl_gpu_cut(&gpu->about.facts, pass, &made));
    *found = (tl_gpu_ready_pass *)tl_pass_adopt(pass, TL_PREPARED_GPU, &made->prepared);
    return TL_OK;
}
