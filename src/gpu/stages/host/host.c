/* TL_STAGE_HOST and TL_STAGE_SURVEY: pixels go down to the host, through the stage's functions,
 * and up again; in bands of rows, or for a survey in whole slices. TL_STAGE_DESKEW is the CPU's
 * own. */
#include "base/numbers.h"
#include "base/system.h"
#include "gpu/device/session.h"
#include "gpu/engine/reference.h"
#include "gpu/stages/families.h"

enum { BAND_BYTES = 32 << 20, PIXELS_A_TASK = 1 << 15 };

typedef struct band {
    const tl_stage *stage;
    tl_view in, out; /* tight */
    void *found;     /* by a survey */
} band;

static tl_status prepare(tl_gpu_unit *unit) {
    tl_gpu_claim(unit, 1, 0);
    return TL_OK;
}

static tl_status convert_part(void *argument, size_t index) {
    const band *rows = argument;
    const int64_t first = (int64_t)index * PIXELS_A_TASK;
    rows->stage->host.convert(rows->stage->host.state,
                              tl_view_row(&rows->in, 0, 0) + first * rows->in.x_stride,
                              tl_view_row(&rows->out, 0, 0) + first * rows->out.x_stride,
                              tl_min(PIXELS_A_TASK, rows->in.width * rows->in.height - first));
    return TL_OK;
}

static tl_status convert(const tl_gpu_session *session, band *rows) {
    const size_t tasks = (size_t)tl_divide_up(rows->in.width * rows->in.height, PIXELS_A_TASK);
    return tl_parallel(session->pool, session->monitor, tasks, convert_part, rows);
}

static tl_status survey(const tl_gpu_session *session, band *rows) {
    const tl_host_survey *own = &rows->stage->survey;
    TL_TRY(own->look(own->state, &rows->in, session->pool, session->monitor, rows->found));
    for (int64_t y = 0; y < rows->out.height; y++)
        own->make(own->state, &rows->in, rows->found, y, tl_view_row(&rows->out, y, 0));
    return TL_OK;
}

static tl_status run_band(tl_gpu_session *session, band *rows, const tl_view *from,
                          const tl_view *to) {
    rows->in.height = from->height;
    rows->out.height = to->height;
    TL_TRY(tl_gpu_copy(session, from, &rows->in));
    TL_TRY(tl_gpu_wait(session));
    const double start = tl_seconds();
    TL_TRY(rows->found ? survey(session, rows) : convert(session, rows));
    tl_monitor_time(session->monitor, rows->stage->name, tl_seconds() - start,
                    tl_gpu_bytes_of(from) + tl_gpu_bytes_of(to));
    TL_TRY(tl_gpu_copy(session, &rows->out, to));
    return tl_gpu_wait(session);
}

static tl_view host_rows(const tl_view *like, int64_t height) {
    void *memory = tl_allocate_aligned((size_t)height, (size_t)tl_view_row_bytes(like));
    return tl_view_of_rows(TL_MEMORY_HOST, memory, like->pixel, like->width, height, 1, 0);
}

static tl_status finish(tl_gpu_session *session, const band *rows, tl_status status) {
    if (status != TL_OK)
        tl_gpu_abandon(session);
    tl_free(rows->in.base);
    tl_free(rows->out.base);
    tl_free(rows->found);
    return status;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const int64_t height = tl_clamp(BAND_BYTES / tl_view_row_bytes(from), 1, from->height);
    band rows = {unit->own.first, host_rows(from, height), host_rows(to, height), NULL};
    tl_status status = rows.in.base && rows.out.base ? TL_OK : TL_ERROR_MEMORY;
    session->stage = NULL; /* the copies are timed as what they are */
    for (int64_t slice = 0; slice < from->slices && status == TL_OK; slice++)
        for (int64_t y = 0; y < from->height && status == TL_OK; y += height) {
            const tl_rect rect = {0, y, from->width, tl_min(height, from->height - y)};
            tl_view in = tl_view_slices(from, slice, 1), out = tl_view_slices(to, slice, 1);
            in = tl_view_crop(&in, rect);
            out = tl_view_crop(&out, rect);
            status = run_band(session, &rows, &in, &out);
        }
    return finish(session, &rows, status);
}

static tl_status run_survey(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                            const tl_view *to) {
    band rows = {unit->own.first, host_rows(from, from->height), host_rows(to, to->height),
                 tl_allocate_aligned(unit->own.first->survey.found_bytes, 1)};
    tl_status status = rows.in.base && rows.out.base && rows.found ? TL_OK : TL_ERROR_MEMORY;
    session->stage = NULL;
    for (int64_t slice = 0; slice < from->slices && status == TL_OK; slice++) {
        const tl_view in = tl_view_slices(from, slice, 1), out = tl_view_slices(to, slice, 1);
        status = run_band(session, &rows, &in, &out);
    }
    return finish(session, &rows, status);
}

const tl_gpu_family tl_gpu_host_family = {.prepare = prepare, .run = run};
const tl_gpu_family tl_gpu_survey_family = {.prepare = prepare, .run = run_survey};
const tl_gpu_family tl_gpu_deskew_family = {.prepare = prepare, .run = tl_gpu_run_on_cpu};
