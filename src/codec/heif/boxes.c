#include "codec/heif/boxes.h"

#include "codec/bytes.h"

#include <string.h>

enum { HEADER_BYTES = 8, LONG_BOX = 1, VERSION_BYTES = 4 };

typedef struct box {
    char type[4];
    tl_bytes content;
    bool is_cut;
} box;

static tl_bytes after(tl_bytes bytes, size_t count) {
    return count < bytes.size ? (tl_bytes){bytes.data + count, bytes.size - count} : (tl_bytes){0};
}

/* 0 past the end. */
static uint64_t take(tl_bytes *bytes, size_t size) {
    const uint64_t number = size <= bytes->size ? tl_load_number(bytes->data, size, true) : 0;
    *bytes = after(*bytes, size);
    return number;
}

static bool take_box(tl_bytes *boxes, box *next) {
    if (boxes->size < HEADER_BYTES)
        return false;
    const size_t left = boxes->size;
    uint64_t size = take(boxes, 4);
    memcpy(next->type, boxes->data, 4);
    *boxes = after(*boxes, 4);
    size = size == LONG_BOX ? take(boxes, 8) : size ? size : left;
    const size_t header = left - boxes->size;
    if (size < header)
        return false;
    next->is_cut = size > left;
    next->content = (tl_bytes){boxes->data, (next->is_cut ? left : size) - header};
    *boxes = after(*boxes, next->content.size);
    return true;
}

static bool is_of(const box *found, const char *type) {
    return memcmp(found->type, type, 4) == 0;
}

/* The content of the first box along a path of types, four letters each. */
static tl_bytes find(tl_bytes boxes, const char *path) {
    for (box next; *path && take_box(&boxes, &next);)
        if (is_of(&next, path)) {
            boxes = after(next.content, is_of(&next, "meta") ? VERSION_BYTES : 0);
            path += 4;
        }
    return *path ? (tl_bytes){0} : boxes;
}

tl_status tl_heif_check_boxes(tl_bytes file) {
    for (box next; take_box(&file, &next);) {
        if (next.is_cut)
            return tl_fail_cut_off();
        if (is_of(&next, "mdat")) /* what follows may be a maker's trailer, which is no box */
            break;
    }
    return TL_OK;
}

int tl_heif_mirror(int orientation, bool is_left_to_right) {
    static const uint8_t MIRRORED[2][9] = {{0, 4, 3, 2, 1, 8, 7, 6, 5},
                                           {0, 2, 1, 4, 3, 6, 5, 8, 7}};
    return MIRRORED[is_left_to_right][orientation];
}

int tl_heif_turn(int orientation, int quarters) {
    static const uint8_t TURNED[9] = {0, 8, 5, 6, 7, 4, 1, 2, 3};
    for (; quarters > 0; quarters--)
        orientation = TURNED[orientation];
    return orientation;
}

static void read_property(tl_bytes properties, uint64_t number, tl_metadata *metadata,
                          double *peak_nits) {
    box found = {0};
    for (; number; number--)
        if (!take_box(&properties, &found))
            return;
    tl_bytes *content = &found.content;
    if (is_of(&found, "irot")) {
        metadata->orientation = tl_heif_turn(metadata->orientation, (int)(take(content, 1) & 3));
    } else if (is_of(&found, "imir")) {
        metadata->orientation = tl_heif_mirror(metadata->orientation, take(content, 1) & 1);
    } else if (is_of(&found, "clli")) {
        *peak_nits = (double)take(content, 2);
    } else if (is_of(&found, "pasp")) {
        const double width = (double)take(content, 4), height = (double)take(content, 4);
        tl_set_resolution(metadata, height, width, 0);
    }
}

void tl_heif_read_properties(tl_bytes file, uint32_t item, tl_metadata *metadata,
                             double *peak_nits) {
    const tl_bytes properties = find(file, "metaiprpipco");
    tl_bytes links = find(file, "metaiprpipma");
    const size_t item_bytes = take(&links, 1) ? 4 : 2, link_bytes = take(&links, 3) & 1 ? 2 : 1;
    const uint64_t is_essential = (uint64_t)1 << (8 * link_bytes - 1);
    metadata->orientation = 1;
    for (uint64_t items = take(&links, 4); items && links.size; items--) {
        const bool is_wanted = take(&links, item_bytes) == item;
        for (uint64_t count = take(&links, 1); count; count--) {
            const uint64_t number = take(&links, link_bytes) & ~is_essential;
            if (is_wanted)
                read_property(properties, number, metadata, peak_nits);
        }
        if (is_wanted)
            return;
    }
}

/* A list of edits may repeat until the track's duration is over. */
static int count_plays(tl_bytes track) {
    tl_bytes header = find(track, "tkhd"), edits = find(track, "edtselst");
    if (!edits.size)
        return 0;
    const size_t edit_bytes = take(&edits, 1) ? 8 : 4, time_bytes = take(&header, 1) ? 8 : 4;
    if (!(take(&edits, 3) & 1))
        return 1;
    edits = after(edits, 4);
    header = after(header, 3 + 2 * time_bytes + 8);
    const uint64_t once = take(&edits, edit_bytes), whole = take(&header, time_bytes);
    return once && whole && whole / once < UINT16_MAX ? (int)((whole - 1) / once + 1) : 0;
}

tl_heif_sequence tl_heif_find_sequence(tl_bytes file) {
    tl_bytes tracks = find(file, "moov");
    for (box track; take_box(&tracks, &track);) {
        const tl_bytes handler = after(find(track.content, "mdiahdlr"), VERSION_BYTES + 4);
        if (!is_of(&track, "trak") || handler.size < 4 ||
            (memcmp(handler.data, "pict", 4) != 0 && memcmp(handler.data, "vide", 4) != 0))
            continue;
        tl_bytes sizes = after(find(track.content, "mdiaminfstblstsz"), VERSION_BYTES + 4);
        return (tl_heif_sequence){(uint32_t)take(&sizes, 4), count_plays(track.content)};
    }
    return (tl_heif_sequence){0};
}
