#include "gpu/engine/reference.h"

#include "base/numbers.h"
#include "cpu/cpu.h"
#include "plan/bands.h"

#include "gpu/kernels/launch.h"

#include <float.h>
#include <string.h>

static tl_status plan_of(const tl_gpu_unit *unit, int64_t width, int64_t height, tl_plan **plan) {
    const tl_stage *first = unit->before.first, *end = unit->after.first + unit->after.count;
    return tl_plan_miniature(first, (size_t)(end - first), width, height, plan);
}

static tl_status run_group(tl_cpu *cpu, const tl_pass_job *whole, size_t index,
                           tl_monitor *monitor) {
    tl_pass_job job;
    TL_TRY(tl_job_of_group(whole, index, &job));
    return tl_cpu_run(cpu, &job, 1, monitor, 0);
}

static tl_status run_plan(const tl_plan *plan, const tl_view *from, const tl_view *to,
                          tl_pool *pool, tl_monitor *monitor) {
    tl_cpu *cpu;
    TL_TRY(tl_cpu_create(pool, &cpu));
    tl_status status = TL_OK;
    for (size_t i = 0; status == TL_OK && i < tl_pass_group_count(plan->passes); i++)
        status = run_group(cpu, &(tl_pass_job){plan->passes, *from, *to}, i, monitor);
    tl_cpu_free(cpu);
    return status;
}

/* ---- Cases ---------------------------------------------------------------------------------- */

/* Layout and alignment choose among a unit's programs, so they stay. Returns the block's size. */
static size_t lay_out_like(const tl_view *like, tl_frame frame, tl_view *view) {
    const bool is_planar = tl_gpu_is_planar(like),
               has_gaps = !is_planar && !tl_view_has_packed_rows(like);
    const int64_t sample = frame.pixel.sample, skew = tl_gpu_alignment(like) % TL_GPU_ROW_ALIGNMENT;
    *view = tl_view_of_rows(TL_MEMORY_HOST, NULL, frame.pixel, frame.width, frame.height, 1, 0);
    view->offset = skew;
    view->x_stride = is_planar ? sample : view->x_stride + (has_gaps ? sample : 0);
    view->y_stride = tl_round_up(frame.width * view->x_stride, TL_GPU_ROW_ALIGNMENT) + skew;
    const int64_t plane = view->y_stride * frame.height;
    /* A single column would be packed whatever its gaps, so there they lie between the channels. */
    view->channel_stride = is_planar ? plane : has_gaps && frame.width == 1 ? 2 * sample : sample;
    view->slice_stride = is_planar ? plane * frame.pixel.channels : plane;
    return (size_t)(skew + view->slice_stride);
}

static size_t lay_out_frame(const tl_view *like, tl_frame frame, const tl_view *bytes, tl_yuv *yuv,
                            tl_view *view) {
    const tl_rect rect = {like->at.x % TL_YUV_RUN, like->at.y % 2, frame.width, frame.height};
    *yuv = tl_yuv_of(like->yuv->format, rect.x + rect.width, rect.y + rect.height, 1);
    const size_t size = tl_yuv_lay_out(
        yuv, tl_round_up(tl_view_row_bytes(yuv->planes), TL_GPU_ROW_ALIGNMENT), bytes);
    *view = tl_yuv_view(yuv);
    *view = tl_view_crop(view, rect);
    return size;
}

static size_t lay_out_patches(tl_frame frame, tl_patch_layout *layout, tl_view *view) {
    enum { SIDE = 5, MERGE = 2, COPIES = 2 };
    const int64_t sample = frame.pixel.sample, plane = sample * SIDE * SIDE;
    *layout = (tl_patch_layout){sample,
                                sample * SIDE,
                                plane * COPIES,
                                plane * COPIES * frame.pixel.channels,
                                plane,
                                SIDE,
                                SIDE,
                                (uint32_t)(frame.width / SIDE / MERGE + 1) * MERGE,
                                (uint32_t)(frame.height / SIDE / MERGE + 1) * MERGE,
                                MERGE,
                                COPIES};
    *view = (tl_view){
        .pixel = frame.pixel, frame.width, frame.height, 1, .patches = layout, .at = {1, 1, 0}};
    return (size_t)layout->patch_stride * layout->columns * layout->rows;
}

static bool decodes_short_floats(const tl_pass *pass) {
    const tl_points *points = &pass->stages->points;
    for (size_t i = 0; pass->stages->kind == TL_STAGE_POINT && i < points->count; i++)
        if (points->ops[i].kind == TL_POINT_DECODE)
            return points->ops[i].encoding == TL_ENCODING_HALF ||
                   points->ops[i].encoding == TL_ENCODING_BFLOAT16;
    return false;
}

/* Devices need not agree on NaN and denormals, so words that may be floats are of modest size. */
static void fill_with_noise(const tl_pass *pass, uint8_t *block, size_t bytes) {
    enum { SIXTEENTH = 0x3D800000, OCTAVES = 12, SHORT_LEAST = 0x3400, SHORT_SPAN = 0x1000 };
    const tl_sample sample = pass->in.pixel.sample;
    const bool is_short_float = decodes_short_floats(pass);
    uint64_t state = 1;
    for (size_t at = 0; at + sample <= bytes; at += sample) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        uint32_t word = (uint32_t)(state >> 32);
        if (sample == TL_F32)
            word = SIXTEENTH + word % (OCTAVES << 23);
        else if (is_short_float)
            word = SHORT_LEAST + word % SHORT_SPAN;
        memcpy(block + at, &word, sample);
    }
}

/* Its planes follow the view into its block. */
static void move_frame(tl_yuv *frame, tl_view *view) {
    for (int i = 0; i < frame->format.layout.planes; i++) {
        frame->planes[i].memory = view->memory;
        frame->planes[i].is_pointer = view->is_pointer;
        frame->planes[i].base = view->base;
        view->yuv = frame;
    }
}

tl_status tl_gpu_make_case(const tl_gpu_unit *unit, const tl_view *like_from,
                           const tl_view *like_to, int64_t width, int64_t height, tl_pool *pool,
                           tl_gpu_case *made) {
    enum { UNWRITTEN = 0xA5 };
    *made = (tl_gpu_case){0};
    TL_TRY(plan_of(unit, width, height, &made->plan));
    const tl_pass *pass = made->plan->passes;
    made->from_bytes = like_from->yuv ? lay_out_frame(like_from, pass->in, &(tl_view){0},
                                                      &made->frame, &made->from)
                                      : lay_out_like(like_from, pass->in, &made->from);
    made->to_bytes = like_to->patches ? lay_out_patches(pass->out, &made->patches, &made->to)
                                      : lay_out_like(like_to, pass->out, &made->to);
    made->from.base = tl_allocate_aligned(made->from_bytes, 1);
    made->to.base = tl_allocate_aligned(made->to_bytes, 1);
    made->expected = tl_allocate_aligned(made->to_bytes, 1);
    if (!made->from.base || !made->to.base || !made->expected)
        return TL_ERROR_MEMORY;
    move_frame(&made->frame, &made->from);
    fill_with_noise(pass, made->from.base, made->from_bytes);
    memset(made->to.base, UNWRITTEN, made->to_bytes);
    memset(made->expected, UNWRITTEN, made->to_bytes);
    tl_view expected = made->to;
    expected.base = made->expected;
    return run_plan(made->plan, &made->from, &expected, pool, NULL);
}

void tl_gpu_free_case(tl_gpu_case *known) {
    tl_plan_release(known->plan);
    tl_free(known->from.base);
    tl_free(known->to.base);
    tl_free(known->expected);
}

/* A block moves as one row of bytes, which needs no kernel. */
static tl_view block_of(const tl_view *view, size_t bytes) {
    tl_view block =
        tl_view_of_rows(view->memory, view->base, (tl_pixel){TL_U8, 1}, (int64_t)bytes, 1, 1, 0);
    block.is_pointer = view->is_pointer;
    return block;
}

static tl_status upload(tl_gpu_session *session, const tl_view *host, size_t bytes,
                        tl_view *device) {
    const tl_view from = block_of(host, bytes);
    tl_view to;
    TL_TRY(tl_gpu_scratch(session, tl_gpu_frame_of(&from), 1, &to));
    *device = *host;
    device->memory = to.memory;
    device->is_pointer = to.is_pointer;
    device->base = to.base;
    return tl_gpu_copy(session, &from, &to);
}

tl_status tl_gpu_upload_case(tl_gpu_session *session, const tl_gpu_case *known, tl_yuv *frame,
                             tl_view *from, tl_view *to) {
    TL_TRY(upload(session, &known->from, known->from_bytes, from));
    *frame = known->frame;
    move_frame(frame, from);
    return upload(session, &known->to, known->to_bytes, to);
}

tl_status tl_gpu_download_case(tl_gpu_session *session, const tl_gpu_case *known,
                               const tl_view *to) {
    const tl_view device = block_of(to, known->to_bytes),
                  host = block_of(&known->to, known->to_bytes);
    return tl_gpu_copy(session, &device, &host);
}

static bool ends_in_floats(const tl_pass *pass) {
    const tl_stage *last = &pass->stages[pass->count - 1];
    for (size_t i = last->kind == TL_STAGE_POINT ? last->points.count : 0; i-- > 0;)
        if (last->points.ops[i].kind != TL_POINT_SWIZZLE)
            return last->points.ops[i].kind != TL_POINT_ENCODE && pass->out.pixel.sample == TL_F32;
    return pass->out.pixel.sample == TL_F32;
}

/* The steps' own numbers can still lead to NaN or denormals. */
static bool are_alike(float a, float b) {
    return (isnan(a) && isnan(b)) || (fabsf(a) < FLT_MIN && fabsf(b) < FLT_MIN);
}

bool tl_gpu_case_is_right(const tl_gpu_case *known) {
    if (!ends_in_floats(known->plan->passes))
        return memcmp(known->to.base, known->expected, known->to_bytes) == 0;
    const uint32_t *got = known->to.base, *expected = (const void *)known->expected;
    for (size_t i = 0; i < known->to_bytes / sizeof *got; i++)
        if (got[i] != expected[i] && !are_alike(tl_float_of(got[i]), tl_float_of(expected[i])))
            return false;
    return true;
}

/* ---- In the device's place ------------------------------------------------------------------ */

static tl_status run_through(tl_gpu_session *session, const tl_plan *plan, const tl_view *from,
                             const tl_view *in, const tl_view *out, const tl_view *to) {
    tl_yuv part, downloaded;
    tl_view pixels = from->yuv ? tl_yuv_narrow(from, &part) : *in;
    if (from->yuv) {
        downloaded = part;
        tl_yuv_lay_out(&downloaded, 0, in);
        pixels.yuv = &downloaded;
        pixels.memory = TL_MEMORY_HOST;
    }
    TL_TRY(from->yuv ? tl_gpu_copy_planes(session, &part, &downloaded)
                     : tl_gpu_copy(session, from, in));
    TL_TRY(tl_gpu_wait(session));
    const tl_view window = tl_view_crop(&pixels, plan->window);
    TL_TRY(run_plan(plan, &window, out, session->pool, session->monitor));
    TL_TRY(tl_gpu_copy(session, out, to));
    return tl_gpu_wait(session);
}

tl_status tl_gpu_run_on_cpu(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                            const tl_view *to) {
    tl_plan *plan;
    TL_TRY(plan_of(unit, to->width, to->height, &plan));
    tl_view in, out;
    /* A frame's planes take no more than its pixels, with a column to round them up. */
    tl_view_allocate(from->yuv ? (tl_frame){from->yuv->width + 1, from->yuv->height, from->pixel}
                               : tl_gpu_frame_of(from),
                     from->slices, &in);
    tl_view_allocate(tl_gpu_frame_of(to), to->slices, &out);
    const bool allowed_cpu = session->allows_cpu;
    session->allows_cpu = false; /* a copy's own kernel must not lead back here */
    const tl_status status =
        in.base && out.base ? run_through(session, plan, from, &in, &out, to) : TL_ERROR_MEMORY;
    session->allows_cpu = allowed_cpu;
    if (status != TL_OK)
        tl_gpu_abandon(session);
    tl_free(in.base);
    tl_free(out.base);
    tl_plan_release(plan);
    return status;
}
