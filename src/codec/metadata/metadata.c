#include "codec/metadata.h"

#include "codec/metadata/exif_page.h"
#include "codec/metadata/photoshop.h"
#include "codec/metadata/xmp.h"
#include "image/profile.h"

#include <math.h>
#include <string.h>

enum { USER_COMMENT = 0x9286 };

/* ---- Reading ------------------------------------------------------------------------------ */

/* A TIFF has these among its tags, and other formats may have them in their EXIF. */
static tl_status lift(const tl_exif *exif, unsigned tag, tl_arena *arena, tl_bytes *part) {
    const tl_exif_entry *entry = tl_exif_find(exif, TL_EXIF_MAIN, tag);
    if (!entry || part->size)
        return TL_OK;
    *part = (tl_bytes){tl_arena_duplicate(arena, entry->value.data, entry->value.size),
                       entry->value.size};
    return part->data ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status read_exif(tl_metadata *metadata, tl_exif *exif, tl_arena *arena) {
    static const char MARK[] = "Exif\0";
    tl_bytes *bytes = &metadata->exif;
    while (bytes->size >= sizeof MARK && memcmp(bytes->data, MARK, sizeof MARK) == 0)
        *bytes = (tl_bytes){bytes->data + sizeof MARK, bytes->size - sizeof MARK};
    TL_TRY(tl_exif_parse(*bytes, exif));
    tl_exif_read_facts(exif, metadata);
    metadata->has_map = tl_exif_has_map(exif);
    TL_TRY(lift(exif, TL_EXIF_XMP, arena, &metadata->xmp));
    TL_TRY(lift(exif, TL_EXIF_IPTC, arena, &metadata->iptc));
    return lift(exif, TL_EXIF_PHOTOSHOP, arena, &metadata->photoshop);
}

/* An ICC profile counts first, unless the picture is HDR, which no ordinary profile describes. */
static tl_status settle_colours(tl_page *page, tl_colour_space colours, tl_arena *arena) {
    tl_metadata *metadata = &page->metadata;
    if (metadata->profile.size && !tl_colour_space_is_hdr(&colours))
        colours = tl_profile_hdr_space(metadata->profile);
    const bool is_gray = tl_format_is_gray(page->shape.format);
    if (is_gray)
        colours.primaries = (tl_chromaticities){0};
    if (tl_colour_space_is_srgb(&colours))
        return TL_OK;
    metadata->is_hdr = tl_colour_space_is_hdr(&colours);
    TL_TRY(tl_profile_of_space(&colours, is_gray, arena, &metadata->profile));
    metadata->has_unknown_colours = !metadata->profile.size;
    return TL_OK;
}

tl_status tl_metadata_complete(tl_page *page, tl_colour_space colours, tl_arena *arena,
                               tl_unread *unread) {
    tl_exif exif = {0};
    const tl_status status = read_exif(&page->metadata, &exif, arena);
    if (!colours.is_stated)
        colours = tl_exif_colour_space(&exif);
    if (exif.is_incomplete)
        unread->metadata = "EXIF tags that cannot be read";
    tl_exif_free(&exif);
    return status == TL_OK ? settle_colours(page, colours, arena) : status;
}

/* ---- Writing ------------------------------------------------------------------------------ */

static bool is_near(double a, int64_t b) {
    return fabs(a - (double)b) <= 1e-6 * (1 + (double)b);
}

bool tl_is_only_scaled(const tl_changes *changes, const tl_shape *result) {
    const tl_map map = changes->to_source;
    return tl_map_is_upright(map) && is_near(map.u.origin, 0) && is_near(map.v.origin, 0) &&
           is_near(map.u.per_x * (double)result->width, changes->source.width) &&
           is_near(map.v.per_y * (double)result->height, changes->source.height);
}

bool tl_is_unmoved(const tl_changes *changes, const tl_shape *result) {
    return tl_is_only_scaled(changes, result) && result->width == changes->source.width &&
           result->height == changes->source.height;
}

typedef struct fitting {
    tl_page *page;
    const tl_changes *changes;
    const tl_codec *codec;
    tl_arena *arena;
    const char **lost;
    tl_exif exif;
    tl_text text;
} fitting;

static tl_status fit_xmp(fitting *fit) {
    tl_metadata *metadata = &fit->page->metadata;
    if (!metadata->xmp.size)
        return TL_OK;
    tl_text_append(&fit->text, metadata->xmp.data, metadata->xmp.size);
    if (!tl_codec_has(fit->codec, TL_HOLDS_XMP_EXTENSION)) {
        TL_TRY(tl_xmp_join(&fit->text, metadata->xmp_extension));
        metadata->xmp_extension = (tl_bytes){0};
    }
    TL_TRY(tl_xmp_make_true(&fit->text, fit->page, fit->changes, fit->lost));
    return tl_text_keep(&fit->text, fit->arena, &metadata->xmp);
}

/* A part for which the format has no place of its own goes into its EXIF. */
static tl_status house(fitting *fit, tl_bytes *part, tl_trait place, unsigned tag,
                       const char *name) {
    tl_exif_remove(&fit->exif, TL_EXIF_MAIN, tag);
    const tl_bytes bytes = *part;
    if (!bytes.size || tl_codec_has(fit->codec, place))
        return TL_OK;
    *part = (tl_bytes){0};
    if (tl_codec_has(fit->codec, TL_HOLDS_EXIF))
        return tl_exif_set(&fit->exif, TL_EXIF_MAIN, tag,
                           tag == TL_EXIF_IPTC ? TL_EXIF_UNDEFINED : TL_EXIF_BYTE,
                           (uint32_t)bytes.size, bytes.data);
    *fit->lost = name;
    return TL_OK;
}

static tl_status house_comment(fitting *fit) {
    static const char CHARACTER_CODE[8] = "ASCII";
    const tl_bytes comment = fit->page->metadata.comment;
    if (!comment.size || tl_codec_has(fit->codec, TL_HOLDS_COMMENT))
        return TL_OK;
    if (!tl_codec_has(fit->codec, TL_HOLDS_EXIF) ||
        tl_exif_find(&fit->exif, TL_EXIF_PHOTO, USER_COMMENT)) {
        *fit->lost = "its comment";
        return TL_OK;
    }
    tl_bytes coded;
    tl_text_append(&fit->text, CHARACTER_CODE, sizeof CHARACTER_CODE);
    tl_text_append(&fit->text, comment.data, comment.size);
    TL_TRY(tl_text_keep(&fit->text, fit->arena, &coded));
    return tl_exif_set(&fit->exif, TL_EXIF_PHOTO, USER_COMMENT, TL_EXIF_UNDEFINED,
                       (uint32_t)coded.size, coded.data);
}

static tl_status fit_private_parts(fitting *fit) {
    tl_metadata *metadata = &fit->page->metadata;
    TL_TRY(tl_exif_move_map(&fit->exif, fit->page, fit->changes, fit->lost));
    TL_TRY(tl_exif_update_axes(&fit->exif, fit->page, fit->changes, fit->lost));
    TL_TRY(fit_xmp(fit));
    TL_TRY(tl_photoshop_sort(metadata, tl_is_only_scaled(fit->changes, &fit->page->shape),
                             fit->arena, fit->lost));
    TL_TRY(house_comment(fit));
    TL_TRY(house(fit, &metadata->photoshop, TL_HOLDS_IPTC, TL_EXIF_PHOTOSHOP,
                 "Photoshop's resources"));
    TL_TRY(house(fit, &metadata->iptc, TL_HOLDS_IPTC, TL_EXIF_IPTC, "its IPTC"));
    return house(fit, &metadata->xmp, TL_HOLDS_XMP, TL_EXIF_XMP, "its XMP");
}

static tl_status fit_all(fitting *fit, bool only_public) {
    tl_metadata *metadata = &fit->page->metadata;
    TL_TRY(tl_exif_parse(metadata->exif, &fit->exif));
    metadata->exif = (tl_bytes){0};
    if (only_public)
        tl_exif_keep_public(&fit->exif);
    else
        TL_TRY(fit_private_parts(fit));
    const bool has_tags = !tl_exif_is_empty(&fit->exif);
    if (!tl_codec_has(fit->codec, TL_HOLDS_EXIF)) {
        *fit->lost = has_tags && !only_public ? "its EXIF" : *fit->lost;
        return TL_OK;
    }
    const bool needs_resolution =
        (metadata->dpi_x > 0 || metadata->aspect) && !tl_codec_has(fit->codec, TL_HOLDS_RESOLUTION);
    if (!has_tags && metadata->orientation <= 1 && !needs_resolution)
        return TL_OK;
    TL_TRY(tl_exif_make_true(&fit->exif, fit->page, fit->changes));
    TL_TRY(tl_exif_serialize(&fit->exif, &fit->text));
    return tl_text_keep(&fit->text, fit->arena, &metadata->exif);
}

tl_status tl_metadata_fit(tl_page *page, const tl_changes *changes, const tl_codec *codec,
                          bool only_public, tl_arena *arena, const char **lost) {
    fitting fit = {.page = page, .changes = changes, .codec = codec, .arena = arena, .lost = lost};
    const tl_status status = fit_all(&fit, only_public);
    tl_exif_free(&fit.exif);
    tl_free(fit.text.data);
    return status;
}
