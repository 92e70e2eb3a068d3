#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/metadata/exif.h"

#include <string.h>

enum { HEADER_BYTES = 8, MAX_PINNED_OFFSET = 32 << 10, TYPE_IFD8 = 18 };

/* The layout is made twice: without `bytes`, to learn the size and the directories' places. */
typedef struct layout {
    const tl_exif *exif;
    uint8_t *bytes;
    size_t origin;       /* the offset of bytes[0]; above 0, there is no header */
    size_t offset_bytes; /* 4, or 8 in a BigTIFF file */
    size_t cursor, size;
    const tl_exif_entry *pinned; /* a maker's note points into itself by offsets in the file */
    size_t places[TL_EXIF_DIRECTORIES];
} layout;

static size_t reserve(layout *plan, size_t size) {
    const tl_exif_entry *pinned = plan->pinned;
    if (pinned && plan->cursor + size > pinned->offset &&
        plan->cursor < pinned->offset + pinned->value.size)
        plan->cursor = pinned->offset + pinned->value.size;
    const size_t place = (size_t)tl_round_up((int64_t)plan->cursor, 2);
    plan->cursor = (size_t)tl_round_up((int64_t)(place + size), 2);
    plan->size = (size_t)tl_max((int64_t)plan->size, (int64_t)plan->cursor);
    return place;
}

static void put(const layout *plan, size_t place, const void *numbers, size_t size, size_t each) {
    if (!plan->bytes)
        return;
    uint8_t *to = plan->bytes + (place - plan->origin);
    memcpy(to, numbers, size);
    if (plan->exif->is_big_endian)
        tl_swap_samples(to, size / each, each);
}

static void put_number(const layout *plan, size_t place, size_t value, size_t size) {
    put(plan, place, &value, size, size);
}

static void put_entry(layout *plan, size_t place, const tl_exif_entry *entry) {
    put_number(plan, place, entry->tag, 2);
    put_number(plan, place + 2, entry->type, 2);
    put_number(plan, place + 4, entry->count, plan->offset_bytes);
    const size_t field = place + 4 + plan->offset_bytes;
    size_t value_place = field;
    if (entry->value.size > plan->offset_bytes) {
        value_place = entry == plan->pinned ? entry->offset : reserve(plan, entry->value.size);
        put_number(plan, field, value_place, plan->offset_bytes);
    }
    put(plan, value_place, entry->value.data, entry->value.size,
        entry->type == TYPE_IFD8 ? 8 : tl_exif_number_bytes(entry->type));
}

static bool is_needed(const tl_exif *exif, tl_exif_directory directory) {
    return exif->counts[directory] || (directory == TL_EXIF_PHOTO && exif->counts[TL_EXIF_INTEROP]);
}

static void put_directory(layout *plan, tl_exif_directory directory) {
    const tl_exif *exif = plan->exif;
    const size_t width = plan->offset_bytes, count_bytes = width == 4 ? 2 : 8,
                 entry_bytes = 4 + 2 * width;
    tl_exif_entry pointers[TL_EXIF_DIRECTORIES];
    size_t pointer_count = 0;
    for (tl_exif_directory child = TL_EXIF_PHOTO; child < TL_EXIF_DIRECTORIES; child++)
        if (tl_exif_parent(child) == directory && is_needed(exif, child))
            pointers[pointer_count++] = (tl_exif_entry){tl_exif_pointer_tag(child),
                                                        width == 4 ? TL_EXIF_LONG : TYPE_IFD8,
                                                        1,
                                                        {(uint8_t *)&plan->places[child], width},
                                                        0};

    const tl_exif_entry *entries = exif->entries[directory];
    const size_t entry_count = exif->counts[directory], count = entry_count + pointer_count;
    size_t place = plan->places[directory] =
        reserve(plan, count_bytes + count * entry_bytes + width);
    put_number(plan, place, count, count_bytes);
    place += count_bytes;
    for (size_t entry = 0, pointer = 0; entry + pointer < count; place += entry_bytes) {
        const bool pointer_is_next =
            pointer < pointer_count &&
            (entry == entry_count || pointers[pointer].tag < entries[entry].tag);
        put_entry(plan, place, pointer_is_next ? &pointers[pointer++] : &entries[entry++]);
    }
}

static void put_all(layout *plan) {
    plan->cursor = plan->origin ? plan->origin : HEADER_BYTES;
    plan->size = plan->pinned ? plan->pinned->offset + plan->pinned->value.size : 0;
    for (tl_exif_directory directory = 0; directory < TL_EXIF_DIRECTORIES; directory++)
        if (directory == TL_EXIF_MAIN || is_needed(plan->exif, directory))
            put_directory(plan, directory);
    if (plan->origin)
        return;
    put(plan, 0, plan->exif->is_big_endian ? "MM\0*" : "II*\0", 4, 1);
    put_number(plan, 4, plan->places[TL_EXIF_MAIN], 4);
}

static layout measure(const tl_exif *exif, size_t origin, size_t offset_bytes) {
    layout plan = {.exif = exif, .origin = origin, .offset_bytes = offset_bytes};
    const tl_exif_entry *note = tl_exif_find(exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE);
    if (note && note->offset >= (origin ? origin : HEADER_BYTES) &&
        note->offset <= MAX_PINNED_OFFSET && note->value.size > offset_bytes)
        plan.pinned = note;
    put_all(&plan);
    return plan;
}

static tl_status append_measured(layout *plan, tl_text *bytes) {
    plan->bytes = tl_allocate(plan->size - plan->origin, 1);
    if (!plan->bytes)
        return TL_ERROR_MEMORY;
    put_all(plan);
    tl_text_append(bytes, plan->bytes, plan->size - plan->origin);
    tl_free(plan->bytes);
    return tl_text_status(bytes);
}

tl_status tl_exif_serialize(const tl_exif *exif, tl_text *bytes) {
    if (tl_exif_is_empty(exif))
        return TL_OK;
    layout plan = measure(exif, 0, 4);
    return append_measured(&plan, bytes);
}

tl_status tl_exif_serialize_within(const tl_exif *exif, uint64_t origin, bool is_big_tiff,
                                   tl_text *bytes, uint64_t *main_place) {
    layout plan = measure(exif, origin, is_big_tiff ? 8 : 4);
    *main_place = plan.places[TL_EXIF_MAIN];
    return append_measured(&plan, bytes);
}

static void remove_largest(tl_exif *exif) {
    tl_exif_directory its_directory = TL_EXIF_MAIN;
    tl_exif_entry largest = {0};
    for (tl_exif_directory directory = 0; directory < TL_EXIF_DIRECTORIES; directory++)
        for (size_t index = 0; index < exif->counts[directory]; index++)
            if (exif->entries[directory][index].value.size > largest.value.size) {
                largest = exif->entries[directory][index];
                its_directory = directory;
            }
    tl_exif_remove(exif, its_directory, largest.tag);
}

tl_status tl_exif_shorten(tl_bytes whole, size_t limit, tl_text *bytes) {
    tl_exif exif = {0};
    tl_status status = tl_exif_parse(whole, &exif);
    if (status == TL_OK) {
        while (measure(&exif, 0, 4).size > limit)
            remove_largest(&exif);
        status = tl_exif_serialize(&exif, bytes);
    }
    tl_exif_free(&exif);
    return status;
}
