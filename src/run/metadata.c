#include "run/metadata.h"

#include "codec/metadata.h"
#include "image/profile.h"

#include <math.h>

tl_keep tl_choose_keep(const tl_plan_request *request, const tl_writer *writer) {
    if (writer && writer->sink->keep != TL_KEEP_UNSET)
        return writer->sink->keep;
    if (writer && writer->is_in_place)
        return TL_KEEP_ALL;
    return tl_request_has_step(request, "thumbnail") ? TL_KEEP_COLOR : TL_KEEP_PUBLIC;
}

static bool keeps_format(const tl_reader *reader, const tl_writer *writer) {
    return tl_codecs_are_one_format(tl_reader_codec(reader), writer->codec);
}

bool tl_carries_own_colour(const tl_page_plan *page, const tl_reader *reader,
                           const tl_writer *writer) {
    const tl_metadata *given = &page->source.metadata;
    return given->own_colour.size && page->keep == TL_KEEP_ALL && keeps_format(reader, writer) &&
           (!given->is_hdr || writer->is_in_place);
}

static void carry_colours(tl_page_plan *page, const tl_reader *reader, const tl_writer *writer) {
    const tl_metadata *given = &page->source.metadata;
    tl_metadata *kept = &page->result.metadata;
    const tl_format shown =
        page->result.palette ? page->source.shape.format : page->result.shape.format;
    if (page->keep == TL_KEEP_NONE || page->effects.made_srgb)
        return;
    if (tl_carries_own_colour(page, reader, writer) &&
        tl_format_is_gray(shown) == tl_format_is_gray(page->source.shape.format))
        kept->own_colour = given->own_colour;
    if (!given->is_hdr && tl_codec_has(writer->codec, TL_HOLDS_PROFILE) &&
        tl_profile_suits(given->profile, shown))
        kept->profile = given->profile;
}

/* Even without its resolution, a picture needs the ratio to keep its shape. */
static void carry_resolution(tl_page_plan *page, bool keeps_dpi, double asked_dpi) {
    const double SQUARE_WITHIN = 0.01;
    const tl_metadata *given = &page->source.metadata;
    const tl_effects *effects = &page->effects;
    tl_metadata *kept = &page->result.metadata;
    if (asked_dpi > 0) {
        kept->dpi_x = kept->dpi_y = asked_dpi;
        return;
    }
    if (keeps_dpi) {
        kept->dpi_x = (effects->transposed ? given->dpi_y : given->dpi_x) * effects->scale_x;
        kept->dpi_y = (effects->transposed ? given->dpi_x : given->dpi_y) * effects->scale_y;
    }
    if (effects->made_square) {
        kept->dpi_x = kept->dpi_y = (kept->dpi_x + kept->dpi_y) / 2;
    } else if (given->aspect) {
        const double aspect = (effects->transposed ? 1 / given->aspect : given->aspect) *
                              effects->scale_y / effects->scale_x;
        kept->aspect = fabs(aspect - 1) > SQUARE_WITHIN ? aspect : 0;
    }
}

static void carry_private_parts(tl_page_plan *page, bool is_same_format) {
    const tl_metadata *given = &page->source.metadata;
    tl_metadata *kept = &page->result.metadata;
    kept->xmp = given->xmp;
    kept->xmp_extension = given->xmp_extension;
    kept->iptc = given->iptc;
    kept->photoshop = given->photoshop;
    kept->comment = given->comment;
    if (is_same_format)
        kept->own = given->own;
    else if (given->has_own_data)
        page->lost_metadata = "metadata that only its own format holds";
}

static bool keeps_layout(const tl_page_plan *page, const tl_reader *reader,
                         const tl_writer *writer) {
    return reader->count == tl_reader_page_count(reader) && page->source.shape.slices == 1 &&
           reader->slice < 0 && (writer->sheets != TL_SHEETS_AS_FILES || reader->count == 1) &&
           page->result.shape.format == page->request.input.format;
}

tl_status tl_carry_metadata(tl_page_plan *page, const tl_reader *reader, const tl_writer *writer) {
    const tl_metadata *given = &page->source.metadata;
    tl_metadata *kept = &page->result.metadata;
    const bool keeps_exif = page->keep == TL_KEEP_ALL || page->keep == TL_KEEP_PUBLIC;
    *kept = (tl_metadata){
        .exif = keeps_exif ? given->exif : (tl_bytes){0},
        .alpha_band = TL_FORMAT_BANDS(page->result.shape.format) ? given->alpha_band : 0,
        .orientation = keeps_exif && reader->source->keeps_orientation ? given->orientation : 1,
        .delay_ms = given->delay_ms,
        .plays = given->plays};
    carry_colours(page, reader, writer);
    carry_resolution(page, keeps_exif, writer->sink->dpi);
    if (page->keep == TL_KEEP_ALL)
        carry_private_parts(page, keeps_format(reader, writer));
    const tl_changes changes = {.source = page->source.shape,
                                .to_source = page->effects.to_input,
                                .was_turned =
                                    given->orientation > 1 && !reader->source->keeps_orientation,
                                .changed_colours = page->effects.made_srgb || page->converts_inks,
                                .keeps_layout = keeps_layout(page, reader, writer)};
    return tl_metadata_fit(&page->result, &changes, writer->codec, page->keep != TL_KEEP_ALL,
                           &page->arena, &page->lost_metadata);
}
