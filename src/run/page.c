#include "run/page.h"

#include "base/numbers.h"
#include "image/profile.h"
#include "run/images.h"

static tl_keep choose_keep(const tl_pipeline *pipeline, const tl_writer *writer) {
    if (writer && writer->sink->keep != TL_KEEP_UNSET)
        return writer->sink->keep;
    return tl_pipeline_has_step(pipeline, "thumbnail") ? TL_KEEP_COLOR : TL_KEEP_ALL;
}

/* What the source says of its pixels, made true of the result. */
static tl_metadata carry_metadata(const tl_reader *reader, const tl_page_plan *page, tl_keep keep) {
    const tl_metadata *given = &reader->page.metadata;
    const tl_effects *effects = &page->plan->effects;
    tl_metadata kept = {.orientation = 1, .delay_ms = given->delay_ms, .plays = given->plays};
    if (keep != TL_KEEP_NONE && given->profile.size && !effects->made_srgb &&
        tl_profile_suits(given->profile, page->result.shape.format))
        kept.profile = given->profile;
    if (keep != TL_KEEP_ALL)
        return kept;
    kept.exif = given->exif;
    kept.made_srgb = effects->made_srgb;
    if (reader->source->keeps_orientation)
        kept.orientation = given->orientation;
    kept.dpi_x = (effects->transposed ? given->dpi_y : given->dpi_x) * effects->scale_x;
    kept.dpi_y = (effects->transposed ? given->dpi_x : given->dpi_y) * effects->scale_y;
    return kept;
}

/* Says what comes before the steps, and lets the decoder shrink where the first one allows. */
static tl_status describe_input(tl_plan_request *request, tl_reader *reader, tl_keep keep) {
    const tl_shape full = reader->page.shape;
    request->orientation = tl_reader_orientation(reader);
    int factor;
    TL_TRY(tl_reader_shrink(
        reader, tl_pipeline_shrink(request->pipeline, &full, request->orientation), &factor));
    if (factor > 1) {
        request->shrink = factor;
        request->full_width = full.width;
        request->full_height = full.height;
    }
    request->input = reader->page.shape;
    request->profile = reader->page.metadata.profile;
    request->to_srgb = keep == TL_KEEP_NONE && request->profile.size;
    if (reader->decoder && (request->to_srgb || tl_pipeline_has_step(request->pipeline, "srgb")))
        return tl_source_blame(reader->source, tl_decoder_use_ink_profile(reader->decoder));
    return TL_OK;
}

static tl_status fit_output(tl_page_plan *page, const tl_reader *reader, tl_writer *writer) {
    tl_shape wanted, *stored = &page->result.shape;
    TL_TRY(tl_source_blame(reader->source, tl_pipeline_shape(&page->request, &wanted, NULL)));
    *stored = wanted;
    if (writer)
        TL_TRY(tl_writer_fit(writer, &wanted, stored));
    if (stored->format != wanted.format || stored->premultiplied != wanted.premultiplied) {
        page->request.store_format = stored->format;
        page->request.store_premultiplied = stored->premultiplied;
    }
    return TL_OK;
}

static tl_status plan_work(tl_page_plan *page, tl_context *context, const tl_reader *reader,
                           const tl_writer *writer, uint64_t jobs) {
    TL_TRY(tl_context_plan(context, &page->request, &page->plan));
    if (reader->image)
        TL_TRY(tl_check_image_device(context, reader->image));
    if (reader->image && writer && writer->sink->image)
        TL_TRY(tl_check_overlap(page->plan, reader->image, writer->sink->image));
    TL_TRY(
        tl_context_choose(context, page->plan, (double)jobs * (double)reader->count, &page->gpu));
    const int threads = tl_pool_threads(context->pool);
    page->ends = (tl_route_request){.plan = page->plan,
                                    .decodes = !reader->image,
                                    .encodes = !writer || writer->codec,
                                    .on_gpu = page->gpu != NULL,
                                    .in_batch = jobs >= (uint64_t)tl_max(threads, 2),
                                    .threads = threads};
    TL_TRY(tl_route_choose(&page->ends, &page->route));
    page->memory =
        tl_size_sum(page->route.memory, reader->image ? 0 : tl_decoder_memory(reader->decoder));
    return TL_OK;
}

tl_status tl_page_plan_make(tl_page_plan *page, tl_context *context, const tl_pipeline *pipeline,
                            tl_reader *reader, tl_writer *writer, uint64_t jobs) {
    *page = (tl_page_plan){.request = {.pipeline = pipeline,
                                       .no_fuse = context->no_fuse,
                                       .max_pixels = context->max_pixels}};
    const tl_keep keep = choose_keep(pipeline, writer);
    TL_TRY(describe_input(&page->request, reader, keep));
    TL_TRY(fit_output(page, reader, writer));
    TL_TRY(tl_source_blame(reader->source, plan_work(page, context, reader, writer, jobs)));
    page->result.metadata = carry_metadata(reader, page, keep);
    if (writer && writer->sink->dpi > 0)
        page->result.metadata.dpi_x = page->result.metadata.dpi_y = writer->sink->dpi;
    return TL_OK;
}

void tl_page_plan_free(tl_page_plan *page) {
    tl_route_free(&page->route);
    if (page->plan)
        tl_plan_release(page->plan);
    page->plan = NULL;
}
