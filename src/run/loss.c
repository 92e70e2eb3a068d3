#include "run/loss.h"

#include <inttypes.h>
#include <string.h>

#include "image/profile.h"

static const char *const NAMES[TL_LOSS_KINDS] = {
    "pages", "pictures", "bands", "depth", "values", "losslessness", "metadata", "attributes"};

typedef struct inquiry {
    tl_losses *losses;
    const tl_page_plan *page;
    const tl_reader *reader;
    const tl_writer *writer;
    const tl_unread *unread;
} inquiry;

static void note(const inquiry *job, tl_loss_kind kind, tl_loss loss) {
    tl_loss *known = &job->losses->kinds[kind];
    loss.is_expected &= !job->writer->is_in_place;
    if (loss.what && (!known->what || (known->is_expected && !loss.is_expected)))
        *known = loss;
}

static void find_pages(const inquiry *job) {
    const tl_reader *reader = job->reader;
    if (reader->source->page != TL_PAGE_UNSET)
        return;
    if (reader->count < tl_reader_page_count(reader)) {
        job->losses->pages = tl_reader_page_count(reader);
        note(job, TL_LOSS_PAGES, (tl_loss){.what = "all pages but the first"});
    } else if (job->unread->has_more_pages) {
        note(job, TL_LOSS_PAGES, (tl_loss){.what = "further pages, which were not read"});
    }
}

static void find_bands(const inquiry *job) {
    const tl_page_plan *page = job->page;
    const tl_format given = page->source.shape.format;
    const tl_format stored = page->result.palette ? given : page->result.shape.format;
    if (page->effects.chose_channels)
        return;
    note(job, TL_LOSS_BANDS, (tl_loss){.what = job->unread->bands});
    if (TL_FORMAT_BANDS(stored) < TL_FORMAT_BANDS(given))
        note(job, TL_LOSS_BANDS,
             (tl_loss){.what = "the bands beside its picture",
                       .remedy =
                           TL_FORMAT_BANDS(page->wanted.format) ? "tiff and npy hold them" : NULL});
    if (!page->asks_for_srgb)
        note(job, TL_LOSS_BANDS, (tl_loss){.what = job->unread->inks, .is_expected = true});
    if (tl_format_is_gray(stored) && !tl_format_is_gray(given))
        note(job, TL_LOSS_BANDS, (tl_loss){.what = "its colours", .is_expected = true});
    if (tl_format_has_alpha(given) && tl_format_has_alpha(page->wanted.format) &&
        !tl_format_has_alpha(stored))
        note(job, TL_LOSS_BANDS, (tl_loss){.what = "its alpha", .is_expected = true});
}

static void find_depth(const inquiry *job) {
    const tl_page_plan *page = job->page;
    const tl_codec *codec = job->writer->codec;
    const tl_type given = TL_FORMAT_TYPE(page->source.shape.format);
    if (page->effects.chose_type)
        return;
    note(job, TL_LOSS_DEPTH, (tl_loss){.what = job->unread->depth, .is_expected = true});
    if (page->source.metadata.is_hdr && page->effects.made_srgb && !page->asks_for_srgb)
        note(job, TL_LOSS_DEPTH, (tl_loss){.what = "its high dynamic range", .is_expected = true});
    if (codec && (tl_type_facts_of(tl_codec_stored_type(codec, given))->sample <
                      tl_type_facts_of(given)->sample ||
                  (tl_codec_has(codec, TL_IS_ONE_BIT) && !page->source.shape.bilevel)))
        note(job, TL_LOSS_DEPTH, (tl_loss){.what = "some of its depth", .is_expected = true});
}

static void find_values(const inquiry *job) {
    const tl_writer *writer = job->writer;
    if (writer->unwritten.clipped)
        note(job, TL_LOSS_VALUES,
             (tl_loss){.what = "the values that this format cannot hold, which are clipped",
                       .remedy = "--levels stretches them, and tiff holds them"});
    const bool is_lossy = tl_codec_has(writer->codec, TL_IS_LOSSY) && !writer->encoding.lossless;
    const bool was_lossless = job->page->source.coding && !job->page->source.coding->is_lossy;
    if (writer->sink->codec || writer->sink->encoding.quality || !was_lossless)
        return;
    if (is_lossy || (writer->unwritten.has_fewer_colours && !job->page->effects.changed_samples))
        note(job, TL_LOSS_LOSSLESSNESS,
             (tl_loss){.what = "its exact colours", .is_expected = true});
}

static void find_metadata(const inquiry *job) {
    const tl_page_plan *page = job->page;
    const tl_writer *writer = job->writer;
    const tl_metadata *given = &page->source.metadata, *kept = &page->result.metadata;
    const char *remedy = "--metadata all keeps it";
    if (!writer->codec)
        return;
    if (page->keep != TL_KEEP_ALL) {
        if (writer->sink->keep == TL_KEEP_UNSET && writer->is_in_place)
            note(job, TL_LOSS_METADATA, (tl_loss){.what = "private metadata", .remedy = remedy});
        if (writer->sink->keep == TL_KEEP_UNSET && given->has_map &&
            tl_codecs_are_one_format(writer->codec, tl_reader_codec(job->reader)))
            note(job, TL_LOSS_METADATA, (tl_loss){.what = "its place on a map", .remedy = remedy});
        return;
    }
    const bool is_expected = !tl_writer_makes_picture(writer);
    note(job, TL_LOSS_METADATA, (tl_loss){.what = page->lost_metadata, .is_expected = is_expected});
    note(job, TL_LOSS_METADATA, (tl_loss){.what = writer->unwritten.metadata});
    note(job, TL_LOSS_METADATA,
         (tl_loss){.what = job->unread->metadata, .is_expected = is_expected});
    if (given->profile.size && !kept->profile.size && !kept->own_colour.size &&
        !page->effects.made_srgb && !page->effects.chose_channels && !page->converts_inks)
        note(job, TL_LOSS_METADATA, (tl_loss){.what = "its profile", .is_expected = true});
}

static tl_status refuse(const inquiry *job) {
    tl_text list = {0};
    for (tl_loss_kind kind = 0; kind < TL_LOSS_KINDS; kind++)
        if (job->losses->kinds[kind].what)
            tl_text_print(&list, "%s%s: %s", list.length ? "; " : "", NAMES[kind],
                          job->losses->kinds[kind].what);
    tl_status status = tl_text_status(&list);
    if (status == TL_OK && list.length)
        status = TL_FAIL(
            TL_ERROR_UNSUPPORTED,
            "in place it would lose %s. Write to another name, or accept that with --allow-loss",
            list.data);
    tl_free(list.data);
    return tl_source_blame(job->reader->source, status);
}

tl_status tl_losses_check(tl_losses *losses, const tl_page_plan *page, const tl_reader *reader,
                          const tl_writer *writer) {
    static const tl_unread NOTHING = {0};
    const inquiry job = {losses, page, reader, writer,
                         reader->decoder ? tl_decoder_unread(reader->decoder) : &NOTHING};
    const bool is_picture = tl_writer_makes_picture(writer);
    find_pages(&job);
    note(&job, TL_LOSS_PICTURES,
         (tl_loss){.what = job.unread->pictures,
                   .is_expected =
                       !is_picture || page->keep == TL_KEEP_COLOR || page->keep == TL_KEEP_NONE});
    if (writer->is_in_place && tl_codec_has(writer->codec, TL_MAY_HIDE_PICTURES))
        note(&job, TL_LOSS_PICTURES, (tl_loss){.what = "any thumbnail, depth map or gain map"});
    find_bands(&job);
    find_depth(&job);
    find_values(&job);
    find_metadata(&job);
    note(&job, TL_LOSS_ATTRIBUTES, (tl_loss){.what = writer->unwritten.attributes});
    losses->has_unknown_look |=
        page->has_unusable_profile ||
        (page->source.metadata.has_unknown_colours && !page->result.metadata.own_colour.size &&
         (is_picture || tl_request_has_step(&page->request, "srgb")));
    if (losses->has_unknown_look)
        TL_TRY(tl_source_blame(reader->source, tl_profile_check_support()));
    return writer->is_in_place && !writer->sink->allows_loss ? refuse(&job) : TL_OK;
}

tl_status tl_losses_report(const tl_losses *losses, const tl_reader *reader, tl_sink *sink) {
    const char *name = tl_source_name(reader->source), *flaw;
    for (size_t index = 0; reader->decoder && (flaw = tl_decoder_flaw_at(reader->decoder, index));
         index++)
        tl_sink_warn(sink, reader->monitor, "%s: %s", name, flaw);
    if (losses->has_unknown_look)
        tl_sink_warn(sink, reader->monitor,
                     "%s: its colours may look wrong: its profile is damaged", name);
    for (tl_loss_kind kind = 0; kind < TL_LOSS_KINDS; kind++) {
        const tl_loss *loss = &losses->kinds[kind];
        if (loss->what)
            tl_text_append(&sink->losses, NAMES[kind], strlen(NAMES[kind]) + 1);
        if (kind == TL_LOSS_PAGES && losses->pages)
            tl_sink_warn(sink, reader->monitor,
                         "%s: only the first of %" PRId64
                         " pages is taken; choose with --page N or --page all",
                         name, losses->pages);
        else if (loss->what && !loss->is_expected)
            tl_sink_warn(sink, reader->monitor, "%s: the output loses %s%s%s", name, loss->what,
                         loss->remedy ? "; " : "", loss->remedy ? loss->remedy : "");
    }
    TL_TRY(tl_text_status(&sink->warnings));
    return tl_text_status(&sink->losses);
}
