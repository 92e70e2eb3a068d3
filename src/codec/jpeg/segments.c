#include "codec/jpeg/segments.h"

#include "codec/bytes.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/photoshop.h"
#include "codec/metadata/xmp.h"

#include <stdio.h>
#include <string.h>

enum { APP1 = 0xE1, APP2 = 0xE2, APP13 = 0xED, COMMENT = 0xFE };
enum { SEGMENT_BYTES = 65533, GUID_BYTES = 32, EXTENSION_HEAD = GUID_BYTES + 8 };

/* What a segment starts with, to say what it holds. */
#define MARK(text)                                                                                 \
    { (const uint8_t *)(text), sizeof(text) }
static const tl_bytes EXIF = MARK("Exif\0"), PROFILE = MARK("ICC_PROFILE"), PICTURES = MARK("MPF");
static const tl_bytes XMP = MARK("http://ns.adobe.com/xap/1.0/");
static const tl_bytes XMP_EXTENSION = MARK("http://ns.adobe.com/xmp/extension/");
static const tl_bytes PHOTOSHOP = MARK("Photoshop 3.0");
static const tl_bytes GAIN_MAP = MARK("urn:iso:std:iso:ts:21496:-1"), FLASHPIX = MARK("FPXR");

static void append_head(tl_text *to, int marker, size_t size) {
    uint8_t head[4] = {0xFF, (uint8_t)marker};
    tl_store_be16(head + 2, (uint32_t)size + 2);
    tl_text_append(to, head, sizeof head);
}

/* ---- Reading ------------------------------------------------------------------------------ */

static bool take_mark(tl_bytes *data, tl_bytes mark) {
    const size_t compared =
        mark.data == EXIF.data ? mark.size - 1 : mark.size; /* some pad with FF */
    if (data->size < mark.size || memcmp(data->data, mark.data, compared) != 0)
        return false;
    *data = (tl_bytes){data->data + mark.size, data->size - mark.size};
    return true;
}

/* The index of a multi-picture file. Its offsets count from its own start. */
static tl_status take_pictures(tl_decoder *decoder, tl_jpeg_segments *segments, tl_bytes index,
                               uint64_t place) {
    enum { ENTRIES = 0xB002, ENTRY_BYTES = 16, PREVIEWS = 0x01 };
    tl_exif exif = {0};
    const tl_status status = tl_exif_parse(index, &exif);
    const tl_exif_entry *entries = tl_exif_find(&exif, TL_EXIF_MAIN, ENTRIES);
    for (size_t at = ENTRY_BYTES; entries && at + ENTRY_BYTES <= entries->value.size;
         at += ENTRY_BYTES) {
        uint64_t fields[3]; /* kind, size and offset */
        for (size_t i = 0; i < TL_COUNT(fields); i++)
            fields[i] = tl_load_number(entries->value.data + at + 4 * i, 4, exif.is_big_endian);
        if ((fields[0] >> 16 & UINT8_MAX) != PREVIEWS)
            decoder->unread.pictures = "its extra pictures, such as a gain map or a second view";
        if (place + fields[2] + fields[1] > segments->previews_end)
            segments->previews_end = place + fields[2] + fields[1];
    }
    tl_exif_free(&exif);
    return status;
}

static void take_extension(tl_decoder *decoder, tl_text *extension, tl_bytes data) {
    if (data.size < EXTENSION_HEAD || tl_load_be32(data.data + GUID_BYTES + 4) != extension->length)
        tl_decoder_spoilt_metadata(decoder);
    else
        tl_decoder_add_block(decoder, extension, data.data + EXTENSION_HEAD,
                             data.size - EXTENSION_HEAD);
}

tl_status tl_jpeg_take_segment(tl_decoder *decoder, tl_jpeg_segments *segments, int marker,
                               tl_bytes data, uint64_t place) {
    tl_metadata *metadata = &decoder->page.metadata;
    if (marker == APP1 && take_mark(&data, EXIF)) {
        if (metadata->exif.data)
            decoder->unread.metadata = "its second block of EXIF";
        return tl_decoder_keep(decoder, &metadata->exif, data.data, data.size);
    }
    if (marker == APP1 && !metadata->xmp.data && take_mark(&data, XMP))
        return tl_decoder_keep(decoder, &metadata->xmp, data.data, data.size);
    if (marker == APP2 && take_mark(&data, PICTURES))
        return take_pictures(decoder, segments, data, place + PICTURES.size);
    if (marker == APP2 &&
        take_mark(&data, PROFILE)) { /* its number, from 1, and the count follow */
        if (data.size < 2 || data.data[0] == 0)
            return TL_OK;
        segments->profile_part_count = data.data[1];
        return tl_decoder_keep(decoder, &segments->profile_parts[data.data[0] - 1], data.data + 2,
                               data.size - 2);
    }
    if (marker == APP1 && take_mark(&data, XMP_EXTENSION)) {
        take_extension(decoder, &segments->xmp_extension, data);
    } else if (marker == APP13 && take_mark(&data, PHOTOSHOP)) {
        tl_decoder_add_block(decoder, &segments->photoshop, data.data, data.size);
    } else if (segments->own.length + data.size > TL_MAX_METADATA_BYTES) {
        tl_decoder_spoilt_metadata(decoder);
    } else if (marker != APP2 || !(take_mark(&data, GAIN_MAP) || take_mark(&data, FLASHPIX))) {
        append_head(&segments->own, marker, data.size);
        tl_text_append(&segments->own, data.data, data.size);
        metadata->has_own_data |= marker != COMMENT;
    }
    return marker == COMMENT ? tl_decoder_keep(decoder, &metadata->comment, data.data, data.size)
                             : TL_OK;
}

static tl_status join_profile(tl_decoder *decoder, const tl_jpeg_segments *segments) {
    const tl_bytes *parts = segments->profile_parts;
    for (int index = 0; index < segments->profile_part_count; index++)
        if (!parts[index].data) {
            tl_decoder_spoilt_metadata(decoder);
            return TL_OK;
        }
    tl_text profile = {0};
    for (int index = 0; index < segments->profile_part_count; index++)
        tl_text_append(&profile, parts[index].data, parts[index].size);
    return tl_text_keep(&profile, &decoder->page_arena, &decoder->page.metadata.profile);
}

tl_status tl_jpeg_join_segments(tl_decoder *decoder, tl_jpeg_segments *segments) {
    tl_metadata *metadata = &decoder->page.metadata;
    metadata->xmp_extension = tl_text_bytes(&segments->xmp_extension);
    metadata->photoshop = tl_text_bytes(&segments->photoshop);
    metadata->own = tl_text_bytes(&segments->own);
    TL_TRY(tl_text_status(&segments->xmp_extension));
    TL_TRY(tl_text_status(&segments->photoshop));
    TL_TRY(tl_text_status(&segments->own));
    return join_profile(decoder, segments);
}

void tl_jpeg_segments_free(tl_jpeg_segments *segments) {
    tl_free(segments->xmp_extension.data);
    tl_free(segments->photoshop.data);
    tl_free(segments->own.data);
}

/* ---- Writing ------------------------------------------------------------------------------ */

/* Appends the head of a segment, which `extra` bytes and then as much of the data as fits will
 * follow. Gives that part. */
static tl_bytes begin_part(tl_text *to, int marker, tl_bytes mark, size_t extra, tl_bytes data,
                           size_t done) {
    const size_t size =
        (size_t)tl_min((int64_t)(data.size - done), (int64_t)(SEGMENT_BYTES - mark.size - extra));
    append_head(to, marker, mark.size + extra + size);
    tl_text_append(to, mark.data, mark.size);
    return (tl_bytes){data.data + done, size};
}

static void append_parts(tl_text *to, int marker, tl_bytes mark, tl_bytes data) {
    for (size_t done = 0; done < data.size;) {
        const tl_bytes part = begin_part(to, marker, mark, 0, data, done);
        tl_text_append(to, part.data, part.size);
        done += part.size;
    }
}

static tl_status append_exif(tl_encoder *encoder, tl_text *to) {
    tl_bytes exif = encoder->page.metadata.exif;
    tl_text shorter = {0};
    tl_status status = TL_OK;
    if (exif.size > SEGMENT_BYTES - EXIF.size) {
        encoder->unwritten.metadata = "the part of its EXIF that is over a JPEG's 64 KiB";
        status = tl_exif_shorten(exif, SEGMENT_BYTES - EXIF.size, &shorter);
        exif = tl_text_bytes(&shorter);
    }
    append_parts(to, APP1, EXIF, exif);
    tl_free(shorter.data);
    return status;
}

static tl_status append_profile(tl_text *to, tl_bytes profile) {
    const int64_t count =
        tl_divide_up((int64_t)profile.size, (int64_t)(SEGMENT_BYTES - PROFILE.size - 2));
    if (count > TL_JPEG_MAX_PROFILE_PARTS)
        return TL_FAIL(TL_ERROR_LIMIT, "the profile is too large for a JPEG: add --srgb");
    for (size_t done = 0, number = 1; done < profile.size; number++) {
        const tl_bytes part = begin_part(to, APP2, PROFILE, 2, profile, done);
        tl_text_append(to, (uint8_t[]){(uint8_t)number, (uint8_t)count}, 2);
        tl_text_append(to, part.data, part.size);
        done += part.size;
    }
    return TL_OK;
}

static void append_extension(tl_text *to, tl_bytes extension, const void *guid) {
    for (size_t done = 0; done < extension.size;) {
        uint8_t head[EXTENSION_HEAD];
        memcpy(head, guid, GUID_BYTES);
        tl_store_be32(head + GUID_BYTES, (uint32_t)extension.size);
        tl_store_be32(head + GUID_BYTES + 4, (uint32_t)done);
        const tl_bytes part = begin_part(to, APP1, XMP_EXTENSION, sizeof head, extension, done);
        tl_text_append(to, head, sizeof head);
        tl_text_append(to, part.data, part.size);
        done += part.size;
    }
}

/* A packet that is too long becomes the extension of one that only names it, by its digest. */
static void append_xmp(tl_encoder *encoder, tl_text *to) {
    const tl_metadata *metadata = &encoder->page.metadata;
    const size_t room = SEGMENT_BYTES - XMP.size;
    const tl_bytes xmp =
        metadata->xmp.size <= room ? metadata->xmp : tl_xmp_unwrapped(metadata->xmp);
    uint8_t digest[GUID_BYTES / 2];
    if (xmp.size <= room) {
        const tl_bytes guid = tl_xmp_value(xmp, TL_XMP_EXTENSION_NAME);
        append_parts(to, APP1, XMP, xmp);
        if (guid.size == GUID_BYTES)
            append_extension(to, metadata->xmp_extension, guid.data);
    } else if (!metadata->xmp_extension.size && tl_md5(xmp, digest)) {
        char guid[GUID_BYTES + 1], stub[400];
        for (size_t i = 0; i < sizeof digest; i++)
            snprintf(guid + 2 * i, 3, "%02X", digest[i]);
        snprintf(
            stub, sizeof stub,
            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/"
            "02/22-rdf-syntax-ns#\"><rdf:Description rdf:about=\"\" xmlns:xmpNote=\"http://ns."
            "adobe.com/xmp/note/\" " TL_XMP_EXTENSION_NAME "=\"%s\"/></rdf:RDF></x:xmpmeta>",
            guid);
        append_parts(to, APP1, XMP, (tl_bytes){(const uint8_t *)stub, strlen(stub)});
        append_extension(to, xmp, guid);
    } else {
        encoder->unwritten.metadata = "its XMP, which is over a JPEG's 64 KiB";
    }
}

tl_status tl_jpeg_make_segments(tl_encoder *encoder, tl_text *segments) {
    const tl_metadata *metadata = &encoder->page.metadata;
    TL_TRY(append_exif(encoder, segments));
    append_xmp(encoder, segments);
    TL_TRY(append_profile(segments, metadata->profile));
    tl_text resources = {0};
    tl_photoshop_join(metadata, &resources);
    append_parts(segments, APP13, PHOTOSHOP, tl_text_bytes(&resources));
    tl_free(resources.data);
    TL_TRY(tl_text_status(&resources));
    tl_text_append(segments, metadata->own.data, metadata->own.size);
    if (!metadata->own.size)
        append_parts(segments, COMMENT, (tl_bytes){0}, metadata->comment);
    return tl_text_status(segments);
}
