/* TL_STAGE_HOST and TL_STAGE_SURVEY: these call the stage's own functions. */
#include "cpu/stages/kinds.h"

static tl_status prepare(tl_cpu_setup *setup) {
    setup->skips = true;
    return TL_OK;
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_stage *stage = band->stage;
    for (int i = 0; i < count; i++)
        stage->host.convert(stage->host.state, tl_cpu_input_row(band, y + i), rows[i],
                            stage->in.width);
}

const tl_cpu_kind tl_cpu_host = {.prepare = prepare, .make = make};

static tl_status prepare_survey(tl_cpu_setup *setup) {
    setup->skips = setup->wants_whole = true;
    setup->survey_bytes = setup->stage->survey.found_bytes;
    return TL_OK;
}

static tl_status look(const tl_cpu_setup *setup, const tl_view *whole, tl_pool *pool,
                      tl_monitor *monitor, void *found) {
    const tl_host_survey *survey = &setup->stage->survey;
    return survey->look(survey->state, whole, pool, monitor, found);
}

static void make_surveyed(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_host_survey *survey = &band->stage->survey;
    for (int i = 0; i < count; i++)
        survey->make(survey->state, band->whole, band->survey, y + i, rows[i]);
}

const tl_cpu_kind tl_cpu_survey = {
    .prepare = prepare_survey, .survey = look, .make = make_surveyed};
