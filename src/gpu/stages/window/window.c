#include "gpu/stages/window/window.h"

#include <stdio.h>
#include <string.h>

enum { SCRATCH_ROW_ALIGNMENT = 128, WIDEST_PIECE = 16 };

void *tl_filter_claim(tl_gpu_unit *unit, size_t count, size_t state_size) {
    tl_gpu_claim(unit, count, TL_FUSE_BOTH);
    return unit->state = tl_arena_allocate(unit->arena, 1, state_size);
}

/* One kernel, or where `has_accesses` one for each. */
static tl_status declare(tl_gpu_unit *unit, const char *name, int threads, int resident,
                         tl_alpha_rule alpha, tl_text *defines, bool has_accesses,
                         tl_gpu_kernel **kernels) {
    char file[64];
    snprintf(file, sizeof file, "%.*s.cl", (int)strcspn(name, "_"), name);
    tl_text_print(defines, " KEEPS_ALPHA=%d WEIGHS_ALPHA=%d ACCESS=0", alpha == TL_ALPHA_KEPT,
                  alpha == TL_ALPHA_WEIGHTED);
    tl_status status = tl_text_status(defines);
    const tl_gpu_kernel_spec spec = {.file = file,
                                     .name = name,
                                     .defines = defines->data,
                                     .threads = threads,
                                     .resident_groups = resident,
                                     .fused = TL_FUSE_BOTH};
    for (int access = 0; access < (has_accesses ? TL_ACCESSES : 1) && status == TL_OK; access++) {
        defines->data[defines->length - 1] = (char)('0' + access);
        status = tl_gpu_declare(unit, &spec, &kernels[access]);
    }
    tl_free(defines->data);
    *defines = (tl_text){0};
    return status;
}

tl_status tl_filter_declare(tl_gpu_unit *unit, const char *name, int threads, tl_alpha_rule alpha,
                            tl_text *defines, tl_gpu_kernel **kernel) {
    return declare(unit, name, threads, 0, alpha, defines, false, kernel);
}

tl_status tl_filter_declare_quads(tl_gpu_unit *unit, const char *name, int threads, int resident,
                                  tl_alpha_rule alpha, tl_text *defines, tl_quad_kernels *kernels) {
    return declare(unit, name, threads, resident, alpha, defines, true, kernels->of);
}

int tl_filter_access(const tl_view *from) {
    if (!tl_view_has_packed_rows(from))
        return TL_ACCESS_PLANES;
    const int bytes = TL_QUAD * tl_pixel_bytes(from->pixel);
    return tl_gpu_alignment(from) >= tl_min(bytes & -bytes, WIDEST_PIECE) ? TL_ACCESS_ALIGNED
                                                                          : TL_ACCESS_SHIFTED;
}

bool tl_filter_only_copies(tl_gpu_stages points) {
    for (size_t i = 0; i < points.count; i++)
        if (points.first[i].points.count > 0)
            return false;
    return true;
}

int tl_filter_row_layout(const tl_view *from, const tl_view *to) {
    if (tl_view_has_packed_rows(from) && tl_view_has_packed_rows(to))
        return TL_ROWS_PACKED;
    const int64_t sample = from->pixel.sample;
    return from->x_stride == sample && to->x_stride == sample ? TL_ROWS_PLANAR : TL_ROW_LAYOUTS;
}

int tl_filter_run_pitch(int bytes) {
    return ((bytes / TL_ROW_PIECE + 1) | 1) * TL_ROW_PIECE;
}

tl_window_parameters tl_filter_window(const tl_window *window) {
    return (tl_window_parameters){window->radius_x, window->radius_y, (int32_t)window->edge,
                                  window->zero};
}

int tl_filtered_channels(const tl_stage *stage) {
    return stage->in.pixel.channels - (stage->window.alpha == TL_ALPHA_KEPT);
}

int tl_filter_pitch(int samples, tl_sample sample) {
    return (samples / TL_QUAD | 1) * (int)sample;
}

tl_divisor tl_filter_divisor(uint32_t divisor) {
    uint32_t shift = 0;
    while ((uint64_t)1 << shift < divisor)
        shift++;
    return (tl_divisor){(uint32_t)tl_divide_up((int64_t)1 << (31 + shift), divisor), shift};
}

tl_status tl_filter_table(tl_gpu_unit *unit, const void *items, size_t count, size_t size,
                          int64_t *offset) {
    void *table = tl_gpu_table(unit, count, size, offset);
    if (!table)
        return TL_ERROR_MEMORY;
    memcpy(table, items, count * size);
    return TL_OK;
}

void tl_filter_reserve(tl_gpu_unit *unit, tl_frame frame) {
    const int64_t row =
        tl_round_up(frame.width * tl_pixel_bytes(frame.pixel), SCRATCH_ROW_ALIGNMENT);
    unit->scratch_bytes = unit->largest_scratch =
        tl_size_product((size_t)row, (size_t)frame.height);
}

void tl_filter_cover(tl_gpu_launch *launch, int threads, int64_t columns, int64_t rows) {
    launch->groups_x = tl_divide_up(columns, TL_FILTER_LANES);
    launch->groups_y = tl_divide_up(rows, threads / TL_FILTER_LANES);
}
