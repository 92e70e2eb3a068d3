#include "codec/metadata/photoshop.h"

#include "base/numbers.h"
#include "codec/bytes.h"

#include <string.h>

enum {
    ID_AT = 4,
    NAME_AT = 6,
    SIZE_BYTES = 4,
    IPTC = 0x0404,
    FIRST_PATH = 0x07D0,
    LAST_PATH = 0x0BB7
};

static bool is_left_out(unsigned id) {
    static const uint16_t IDS[] = {0x03ED /* resolution */, 0x0409, 0x040C /* previews */,
                                   0x040F /* profile */,    0x0422, 0x0423 /* EXIF */,
                                   0x0424 /* XMP */,        IPTC};
    for (size_t i = 0; i < TL_COUNT(IDS); i++)
        if (IDS[i] == id)
            return true;
    return false;
}

static void append_padded(tl_text *to, const uint8_t *bytes, size_t size) {
    tl_text_append(to, bytes, size);
    tl_text_append(to, "", size % 2);
}

/* A resource is a signature, a number, a counted name and a counted value, each of an even size. */
tl_status tl_photoshop_sort(tl_metadata *metadata, bool keeps_outlines, tl_arena *arena,
                            const char **lost) {
    const tl_bytes all = metadata->photoshop;
    tl_text kept = {0};
    for (size_t at = 0; at + NAME_AT < all.size;) {
        const uint8_t *resource = all.data + at;
        const size_t head = NAME_AT + (size_t)tl_round_up(1 + resource[NAME_AT], 2) + SIZE_BYTES;
        if (at + head > all.size || !*resource)
            break;
        const size_t size = tl_load_be32(resource + head - SIZE_BYTES);
        if (size > all.size - at - head)
            break;
        const unsigned id = tl_load_be16(resource + ID_AT);
        if (id == IPTC && !metadata->iptc.size)
            metadata->iptc = (tl_bytes){resource + head, size};
        if (id >= FIRST_PATH && id <= LAST_PATH && !keeps_outlines)
            *lost = "its Photoshop paths, which the steps would make untrue";
        else if (!is_left_out(id))
            append_padded(&kept, resource, head + size);
        at += head + size + size % 2;
    }
    return tl_text_keep(&kept, arena, &metadata->photoshop);
}

void tl_photoshop_join(const tl_metadata *metadata, tl_text *resources) {
    if (metadata->iptc.size) {
        uint8_t head[12] = "8BIM";
        tl_store_be16(head + ID_AT, IPTC);
        tl_store_be32(head + sizeof head - SIZE_BYTES, (uint32_t)metadata->iptc.size);
        tl_text_append(resources, head, sizeof head);
        append_padded(resources, metadata->iptc.data, metadata->iptc.size);
    }
    tl_text_append(resources, metadata->photoshop.data, metadata->photoshop.size);
}
