/* Any bytes are accepted as EXIF, and what is written from them says what it was told to. */
#include "fuzz.h"

#include "codec/metadata/exif_page.h"

enum { SHORT_LIMIT = 200, ORIGIN = 1000 };

static tl_bytes bytes_of(const tl_text *text) {
    return (tl_bytes){(const uint8_t *)text->data, text->length};
}

static void require_same_entries(const tl_exif *one, const tl_exif *other) {
    for (tl_exif_directory directory = 0; directory < TL_EXIF_DIRECTORIES; directory++) {
        REQUIRE(one->counts[directory] == other->counts[directory]);
        for (size_t index = 0; index < one->counts[directory]; index++) {
            const tl_exif_entry *a = &one->entries[directory][index];
            const tl_exif_entry *b = &other->entries[directory][index];
            REQUIRE(a->tag == b->tag && a->type == b->type && a->value.size == b->value.size);
            REQUIRE(memcmp(a->value.data, b->value.data, a->value.size) == 0);
        }
    }
}

static void copy(tl_bytes given) {
    tl_exif exif = {0}, again = {0};
    tl_text whole = {0}, shorter = {0}, within = {0};
    uint64_t place;
    REQUIRE(tl_exif_parse(given, &exif) == TL_OK);
    REQUIRE(tl_exif_serialize(&exif, &whole) == TL_OK);
    REQUIRE(tl_exif_parse(bytes_of(&whole), &again) == TL_OK);
    require_same_entries(&exif, &again);
    REQUIRE(tl_exif_shorten(given, SHORT_LIMIT, &shorter) == TL_OK);
    REQUIRE(shorter.length <= SHORT_LIMIT);
    REQUIRE(tl_exif_serialize_within(&exif, ORIGIN, given.size % 2, &within, &place) == TL_OK);
    tl_exif_free(&exif);
    tl_exif_free(&again);
    tl_free(whole.data);
    tl_free(shorter.data);
    tl_free(within.data);
}

static void rewrite(tl_page page, size_t choice) {
    const tl_changes changes = {.source = {.width = 960, .height = 1280},
                                .to_source = choice % 3 ? (tl_map){{1.5, 0, 0}, {0, 2, 7}}
                                                        : (tl_map){{0, 2, 0}, {-2, 0, 1280}},
                                .changed_colours = choice % 5 == 0,
                                .keeps_layout = choice % 7 == 0};
    const bool only_public = choice % 11 < 3;
    tl_arena arena = {0};
    const char *lost = NULL;
    page.metadata.orientation = 1 + (int)(choice % 8);
    REQUIRE(tl_metadata_fit(&page, &changes, tl_codec_find("tiff"), only_public, &arena, &lost) ==
            TL_OK);
    tl_exif exif = {0};
    tl_metadata found = {0};
    REQUIRE(tl_exif_parse(page.metadata.exif, &exif) == TL_OK);
    tl_exif_read_facts(&exif, &found);
    REQUIRE(found.orientation == page.metadata.orientation);
    REQUIRE(!only_public ||
            (!exif.counts[TL_EXIF_GPS] && !tl_exif_find(&exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE)));
    tl_exif_free(&exif);
    tl_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_page page = {
        .shape = {.width = 640, .height = 480, .format = TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8)},
        .metadata.exif = {data, size}};
    tl_arena arena = {0};
    REQUIRE(tl_metadata_complete(&page, (tl_colour_space){0}, &arena, &(tl_unread){0}) == TL_OK);
    copy(page.metadata.exif);
    rewrite(page, size);
    tl_arena_free(&arena);
    return 0;
}
