/* Any bytes are accepted as EXIF, and what is written from them says what it was told to. */
#include "fuzz.h"

#include "codec/exif.h"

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
    size_t places[TL_EXIF_DIRECTORIES];
    REQUIRE(tl_exif_parse(given, &exif) == TL_OK);
    REQUIRE(tl_exif_serialize(&exif, &whole) == TL_OK);
    REQUIRE(tl_exif_parse(bytes_of(&whole), &again) == TL_OK);
    require_same_entries(&exif, &again);
    REQUIRE(tl_exif_shorten(given, SHORT_LIMIT, &shorter) == TL_OK);
    REQUIRE(shorter.length <= SHORT_LIMIT);
    REQUIRE(tl_exif_serialize_within(&exif, ORIGIN, &within, places) == TL_OK);
    tl_exif_free(&exif);
    tl_exif_free(&again);
    tl_free(whole.data);
    tl_free(shorter.data);
    tl_free(within.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_page page = {.shape = {.width = 640, .height = 480}, .metadata.exif = {data, size}};
    REQUIRE(tl_exif_complete(&page.metadata) == TL_OK);
    copy(page.metadata.exif);

    page.metadata.orientation = 1 + (int)(size % 8);
    tl_text rewritten = {0};
    REQUIRE(tl_exif_rewrite(&page, &rewritten) == TL_OK);
    tl_metadata found = {.exif = bytes_of(&rewritten)};
    REQUIRE(tl_exif_complete(&found) == TL_OK);
    REQUIRE(found.orientation == page.metadata.orientation);
    tl_free(rewritten.data);
    return 0;
}
