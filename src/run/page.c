#include "run/page.h"

#include "api/image_checks.h"
#include "base/numbers.h"
#include "image/profile.h"
#include "run/choose.h"
#include "run/metadata.h"
#include "run/share.h"

/* Says what comes before the steps, and lets the decoder shrink where the first one allows. */
static tl_status describe_input(tl_page_plan *page, tl_reader *reader, const tl_writer *writer) {
    tl_plan_request *request = &page->request;
    const tl_metadata *metadata = &page->source.metadata;
    const bool is_picture = tl_writer_makes_picture(writer);
    request->input = page->source.shape;
    request->orientation = tl_reader_orientation(reader);
    request->is_picture_file = tl_reader_has_picture(reader);
    request->palette = reader->labels;
    request->aspect = is_picture ? metadata->aspect : 0;
    int factor;
    TL_TRY(tl_reader_shrink(reader, tl_pipeline_shrink(request), &factor));
    if (factor > 1) {
        request->shrink = factor;
        request->full_width = request->input.width;
        request->full_height = request->input.height;
    }
    request->input = reader->page.shape;
    request->profile = metadata->profile;
    if (!request->profile.size)
        return TL_OK;
    request->to_srgb =
        page->keep == TL_KEEP_NONE && tl_profile_suits(request->profile, request->input.format);
    if (!tl_profile_is_of_inks(request->profile) || !(page->asks_for_srgb || is_picture))
        return TL_OK;
    const tl_status status = tl_decoder_use_ink_profile(reader->decoder);
    page->converts_inks = status == TL_OK;
    page->has_unusable_profile = status != TL_OK;
    return page->asks_for_srgb || status == TL_ERROR_MEMORY
               ? tl_source_blame(reader->source, status)
               : TL_OK;
}

static tl_status fit_output(tl_page_plan *page, const tl_reader *reader, tl_writer *writer) {
    tl_plan_request *request = &page->request;
    tl_shape *wanted = &page->wanted, *stored = &page->result.shape;
    request->store_format = 0;
    request->store_premultiplied = false;
    TL_TRY(tl_source_blame(reader->source, tl_pipeline_shape(request, wanted, &page->effects)));
    *stored = *wanted;
    if (writer)
        TL_TRY(tl_writer_fit(writer, wanted, stored));
    if (stored->format != wanted->format || stored->premultiplied != wanted->premultiplied) {
        request->store_format = stored->format;
        request->store_premultiplied = stored->premultiplied;
    }
    return TL_OK;
}

/* A picture that cannot take its profile along goes to sRGB first, if anyone could tell. */
static tl_status keep_look(tl_page_plan *page, const tl_reader *reader, tl_writer *writer) {
    tl_plan_request *request = &page->request;
    if (page->effects.made_srgb || !tl_profile_suits(request->profile, request->input.format))
        return TL_OK;
    const bool can_be_stated = page->source.metadata.is_hdr
                                   ? tl_carries_own_colour(page, reader, writer)
                                   : tl_codec_has(writer->codec, TL_HOLDS_PROFILE);
    if (can_be_stated && tl_profile_suits(request->profile, page->result.shape.format))
        return TL_OK;
    const tl_profile_look look = tl_profile_look_of(request->profile);
    page->has_unusable_profile = look == TL_UNUSABLE;
    request->to_srgb = look == TL_LOOKS_DIFFERENT;
    return request->to_srgb ? fit_output(page, reader, writer) : TL_OK;
}

/* An animation has one palette and one depth, which a document's pages may not share. */
static bool has_own_coding(const tl_reader *reader, const tl_writer *writer) {
    return reader->count == 1 || tl_reader_is_animation(reader) ||
           writer->sheets == TL_SHEETS_AS_FILES || !tl_codec_has(writer->codec, TL_HOLDS_ANIMATION);
}

static bool holds_palette(const tl_codec *codec, const tl_palette *palette) {
    int clear = 0, partly_clear = 0;
    for (int index = 0; index < palette->count; index++) {
        clear += palette->clearness[index] == UINT8_MAX;
        partly_clear += palette->clearness[index] % UINT8_MAX != 0;
    }
    return tl_codec_has(codec, TL_HOLDS_PALETTE) &&
           (tl_codec_has(codec, TL_HOLDS_PALETTE_ALPHA) ||
            (!partly_clear && clear <= tl_codec_has(codec, TL_HOLDS_CLEAR_INDEX)));
}

/* Steps that only move pixels move the indices, as grey. */
static void keep_palette(tl_page_plan *page, tl_reader *reader, const tl_writer *writer) {
    if (!page->source.palette || page->wanted.format != page->source.shape.format)
        return;
    page->palette = *page->source.palette;
    for (int index = 0; index < page->effects.fill_count; index++)
        if (!tl_palette_include(&page->palette, page->effects.fills[index]))
            return;
    if (!holds_palette(writer->codec, &page->palette))
        return;
    tl_reader_use_indices(reader);
    tl_plan_request *request = &page->request;
    request->input = reader->page.shape;
    request->profile = (tl_bytes){0};
    request->store_format = 0;
    request->palette = page->effects.fill_count ? &page->palette : NULL;
    page->result.palette = &page->palette;
    page->result.shape.format = request->input.format;
    page->result.shape.bilevel = false;
}

static tl_status plan_picture(tl_page_plan *page, tl_reader *reader, tl_writer *writer) {
    TL_TRY(keep_look(page, reader, writer));
    if (!page->effects.changed_samples && has_own_coding(reader, writer)) {
        page->result.is_one_bit = page->result.shape.bilevel;
        keep_palette(page, reader, writer);
    }
    if (writer->is_in_place && !writer->sink->encoding.quality)
        page->result.coding = page->source.coding;
    return TL_OK;
}

static tl_status plan_decoding(tl_page_plan *page, tl_context *context, tl_reader *reader,
                               uint64_t jobs) {
    enum { FEW_FILES = 4 };
    const tl_rect window = page->plan->window;
    tl_decoder_want_columns(reader->decoder, window.x, window.width);
    if (!page->obstacle && page->gpu && !tl_goes_in_one_piece(&page->streaming))
        page->obstacle = "it is too large";
    if (page->obstacle || !page->gpu)
        return TL_OK;
    tl_device_jpeg *jpeg = tl_arena_allocate(&page->arena, 1, sizeof *jpeg);
    if (!jpeg)
        return TL_ERROR_MEMORY;
    TL_TRY(tl_plan_device_jpeg(reader, context, page->gpu, window, jobs <= FEW_FILES, jpeg,
                               &page->obstacle));
    page->jpeg = page->obstacle ? NULL : jpeg;
    return TL_OK;
}

static tl_status plan_work(tl_page_plan *page, tl_context *context, tl_reader *reader,
                           const tl_writer *writer, uint64_t jobs) {
    tl_errand errand = {.times = (double)jobs * (double)reader->count};
    const bool asks_for_gpu = reader->decoder && reader->source->decode == TL_DECODE_ON_GPU;
    if (asks_for_gpu && !context->gpu && !context->is_auto)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "--decode gpu does not run on the CPU: use --device cuda or opencl");
    if (!(page->obstacle = tl_jpeg_obstacle(reader, &page->request))) {
        errand.jpeg_bytes = tl_decoder_file_bytes(reader->decoder);
        errand.needs_gpu = asks_for_gpu;
    }
    TL_TRY(tl_plan_and_choose(context, &page->request, reader->image, errand, &page->plan,
                              &page->gpu));
    if (reader->image && writer && writer->sink->image)
        TL_TRY(tl_check_overlap(page->plan, reader->image, writer->sink->image));
    const int threads = tl_pool_threads(context->pool);
    page->ends = (tl_stream_request){.plan = page->plan,
                                     .decodes = !reader->image,
                                     .encodes = !writer || writer->codec,
                                     .on_gpu = page->gpu != NULL,
                                     .in_batch = jobs >= (uint64_t)tl_max(threads, 2),
                                     .threads = threads};
    TL_TRY(tl_stream_plan_make(&page->ends, &page->streaming));
    if (!reader->image)
        TL_TRY(plan_decoding(page, context, reader, jobs));
    page->memory = tl_size_sum(
        tl_size_sum(page->streaming.memory, tl_writer_memory(writer, &page->result.shape)),
        reader->image ? 0 : tl_decoder_memory(reader->decoder));
    return TL_OK;
}

tl_status tl_page_plan_make(tl_page_plan *page, tl_context *context, const tl_pipeline *pipeline,
                            size_t entry, tl_reader *reader, tl_writer *writer, uint64_t jobs) {
    *page = (tl_page_plan){.source = reader->page,
                           .request = {.pipeline = pipeline,
                                       .entry = entry,
                                       .no_fuse = context->no_fuse,
                                       .max_pixels = context->max_pixels}};
    page->keep = tl_choose_keep(&page->request, writer);
    page->asks_for_srgb = page->keep == TL_KEEP_NONE || tl_request_has_step(&page->request, "srgb");
    TL_TRY(describe_input(page, reader, writer));
    TL_TRY(fit_output(page, reader, writer));
    if (tl_writer_makes_picture(writer))
        TL_TRY(plan_picture(page, reader, writer));
    if (writer && writer->codec)
        TL_TRY(tl_carry_metadata(page, reader, writer));
    else if (writer && !page->request.shrink && !page->converts_inks)
        TL_TRY(tl_share_pixels(reader, context));
    return tl_source_blame(reader->source, plan_work(page, context, reader, writer, jobs));
}

void tl_page_plan_free(tl_page_plan *page) {
    tl_stream_plan_free(&page->streaming);
    tl_arena_free(&page->arena);
    if (page->plan)
        tl_plan_release(page->plan);
    page->plan = NULL;
}
