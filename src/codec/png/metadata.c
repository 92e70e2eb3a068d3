/* What a PNG's optional chunks say, before its pixels or behind them. */
#include "codec/bytes.h"
#include "codec/png/chunks.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { MOST_INFLATED_TEXTS = 8 };

static const char XMP_KEYWORD[] = "XML:com.adobe.xmp", COMMENT_KEYWORD[] = "Comment";
static const char RAW_KEYWORD[] = "Raw profile type "; /* ImageMagick's, for bytes in hexadecimal */
static const double FIXED_ONE = 100000;

typedef struct survey {
    tl_decoder *decoder;
    tl_text own, own_colour, inflated;
    tl_colour_space codes, curve; /* from cICP; from gAMA and cHRM */
    bool has_srgb, has_profile;
    double peak_nits;
    int inflated_texts;
} survey;

static bool is_one_of(const tl_png_chunk *chunk, const char *names) {
    return strstr(names, chunk->name) != NULL;
}

/* Takes a text that ends in a NUL off the front. */
static const char *take_word(tl_bytes *data) {
    const uint8_t *start = data->data, *end = data->size ? memchr(start, 0, data->size) : NULL;
    *data = end ? (tl_bytes){end + 1, data->size - (size_t)(end + 1 - start)} : (tl_bytes){0};
    return end ? (const char *)start : "";
}

static unsigned take_byte(tl_bytes *data) {
    return data->size ? (data->size--, *data->data++) : 0;
}

/* TL_ERROR_DATA if it is damaged, and TL_ERROR_LIMIT if it is too large. */
static tl_status inflate_in_place(survey *all, tl_bytes *data) {
    z_stream stream = {.next_in = data->data, .avail_in = (uInt)data->size};
    int result = inflateInit(&stream);
    for (all->inflated.length = 0;
         result == Z_OK && all->inflated.length <= TL_MAX_METADATA_BYTES;) {
        uint8_t block[16384];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        result = inflate(&stream, Z_NO_FLUSH);
        tl_text_append(&all->inflated, block, sizeof block - stream.avail_out);
        result = all->inflated.failed ? Z_MEM_ERROR : result;
    }
    inflateEnd(&stream);
    *data = tl_text_bytes(&all->inflated);
    return result == Z_MEM_ERROR    ? TL_FAIL(TL_ERROR_MEMORY, "out of memory")
           : result == Z_STREAM_END ? TL_OK
           : result == Z_OK         ? TL_ERROR_LIMIT
                                    : TL_ERROR_DATA;
}

static tl_status take_profile(survey *all, tl_bytes data) {
    take_word(&data);
    take_byte(&data);
    all->has_profile = true;
    const tl_status status = inflate_in_place(all, &data);
    if (status == TL_ERROR_LIMIT)
        return TL_FAIL(status, "the PNG's profile inflates to more than %d bytes",
                       TL_MAX_METADATA_BYTES);
    if (status == TL_OK)
        return tl_decoder_keep(all->decoder, &all->decoder->page.metadata.profile, data.data,
                               data.size);
    tl_decoder_spoilt_metadata(all->decoder);
    return status == TL_ERROR_DATA ? TL_OK : status;
}

static void read_point(const uint8_t *numbers, double xy[2]) {
    xy[0] = tl_load_be32(numbers) / FIXED_ONE;
    xy[1] = tl_load_be32(numbers + 4) / FIXED_ONE;
}

static tl_status take_colour(survey *all, const tl_png_chunk *chunk, tl_bytes data) {
    const double LEAST_GAMMA = 0.01, GREATEST_GAMMA = 100;
    if (tl_png_is(chunk, "iCCP") && all->has_profile)
        return TL_OK;
    if (all->own_colour.length < TL_MAX_METADATA_BYTES)
        tl_png_append_chunk(&all->own_colour, chunk->name, data.data, data.size);
    all->has_srgb |= tl_png_is(chunk, "sRGB");
    if (tl_png_is(chunk, "gAMA") && data.size == 4 && tl_load_be32(data.data)) {
        all->curve.gamma = FIXED_ONE / tl_load_be32(data.data);
        all->curve.is_stated =
            all->curve.gamma >= LEAST_GAMMA && all->curve.gamma <= GREATEST_GAMMA;
        all->curve.transfer = all->curve.is_stated ? TL_TRANSFER_GAMMA : TL_TRANSFER_SRGB;
    } else if (tl_png_is(chunk, "cHRM") && data.size == 32) {
        all->curve.is_stated = true;
        read_point(data.data, all->curve.primaries.white);
        read_point(data.data + 8, all->curve.primaries.red);
        read_point(data.data + 16, all->curve.primaries.green);
        read_point(data.data + 24, all->curve.primaries.blue);
    } else if (tl_png_is(chunk, "cICP") && data.size == 4) {
        all->codes = tl_colour_space_of_codes(data.data[0], data.data[1]);
        all->codes.is_narrow = !data.data[3];
    } else if (tl_png_is(chunk, "cLLI") && data.size == 8) {
        all->peak_nits = tl_load_be32(data.data) / 10000.0;
    }
    return tl_png_is(chunk, "iCCP") ? take_profile(all, data) : TL_OK;
}

/* A line with its kind, a line with its size, and then its digits. */
static tl_status take_raw_profile(survey *all, const char *kind, tl_bytes text) {
    static const char DIGITS[] = "0123456789abcdef";
    tl_text bytes = {0};
    for (size_t at = 0, lines = 0, digits = 0, value = 0; at < text.size; at++) {
        const char *digit = memchr(DIGITS, text.data[at] | 0x20, sizeof DIGITS - 1);
        lines += text.data[at] == '\n';
        if (lines < 3 || !digit || text.data[at] <= ' ')
            continue;
        value = (value << 4 | (size_t)(digit - DIGITS)) & UINT8_MAX;
        tl_text_append(&bytes, &(uint8_t){(uint8_t)value}, digits++ % 2);
    }
    tl_metadata *metadata = &all->decoder->page.metadata;
    const bool is_resources = bytes.length >= 4 && memcmp(bytes.data, "8BIM", 4) == 0;
    tl_bytes *part = tl_find_choice("exif|app1", kind) >= 0 ? &metadata->exif
                     : tl_same_name(kind, "xmp")            ? &metadata->xmp
                     : is_resources                         ? &metadata->photoshop
                                                            : &metadata->iptc;
    tl_bytes kept;
    TL_TRY(tl_text_keep(&bytes, &all->decoder->page_arena, &kept));
    *part = part->size ? *part : kept;
    return TL_OK;
}

static void keep_as_it_is(survey *all, const tl_png_chunk *chunk, tl_bytes data) {
    if (all->own.length + data.size > TL_MAX_METADATA_BYTES)
        tl_decoder_spoilt_metadata(all->decoder);
    else
        tl_png_append_chunk(&all->own, chunk->name, data.data, data.size);
}

/* Only texts that other formats have a place for are inflated. */
static tl_status take_text(survey *all, const tl_png_chunk *chunk, tl_bytes whole) {
    tl_metadata *metadata = &all->decoder->page.metadata;
    tl_bytes text = whole;
    const char *keyword = take_word(&text);
    const char *kind = strncmp(keyword, RAW_KEYWORD, strlen(RAW_KEYWORD)) == 0
                           ? keyword + strlen(RAW_KEYWORD)
                           : "";
    const bool is_raw = tl_find_choice("exif|app1|xmp|iptc|8bim", kind) >= 0;
    const bool is_xmp = strcmp(keyword, XMP_KEYWORD) == 0 && !metadata->xmp.data;
    const bool is_comment = tl_same_name(keyword, COMMENT_KEYWORD) && !metadata->comment.data;
    if (!is_raw && !is_xmp)
        keep_as_it_is(all, chunk, whole);
    metadata->has_own_data |= !is_raw && !is_xmp && !is_comment;
    if (!is_raw && !is_xmp && !is_comment)
        return TL_OK;
    const bool is_deflated =
        tl_png_is(chunk, "zTXt") || (tl_png_is(chunk, "iTXt") && take_byte(&text));
    if (!tl_png_is(chunk, "tEXt"))
        take_byte(&text); /* the method */
    for (int words = 0; tl_png_is(chunk, "iTXt") && words < 2; words++)
        take_word(&text); /* the language, and the keyword in it */
    const tl_status status = !is_deflated ? TL_OK
                             : all->inflated_texts++ < MOST_INFLATED_TEXTS
                                 ? inflate_in_place(all, &text)
                                 : TL_ERROR_LIMIT;
    if (status != TL_OK) {
        tl_decoder_spoilt_metadata(all->decoder);
        return status == TL_ERROR_MEMORY ? status : TL_OK;
    }
    if (is_raw)
        return take_raw_profile(all, kind, text);
    return tl_decoder_keep(all->decoder, is_xmp ? &metadata->xmp : &metadata->comment, text.data,
                           text.size);
}

static tl_status take_chunk(survey *all, const tl_png_chunk *chunk) {
    enum { METRE = 1 };
    tl_decoder *decoder = all->decoder;
    tl_metadata *metadata = &decoder->page.metadata;
    if (chunk->is_cut_off || chunk->size > TL_MAX_METADATA_BYTES) {
        tl_decoder_spoilt_metadata(decoder);
        return TL_OK;
    }
    tl_bytes data;
    bool is_sound;
    TL_TRY(tl_png_read_chunk(&decoder->input, chunk, &data, &is_sound));
    if (!is_sound)
        tl_decoder_flaw(decoder, "some of its metadata has a wrong checksum");
    if (is_one_of(chunk, "iCCP sRGB gAMA cHRM cICP mDCV cLLI"))
        return take_colour(all, chunk, data);
    if (is_one_of(chunk, "tEXt zTXt iTXt"))
        return take_text(all, chunk, data);
    if (tl_png_is(chunk, "eXIf")) {
        metadata->exif = (tl_bytes){0}; /* before any in a text */
        return tl_decoder_keep(decoder, &metadata->exif, data.data, data.size);
    }
    const bool is_safe_to_copy = chunk->name[3] >= 'a';
    if (tl_png_is(chunk, "pHYs") && data.size == 9) {
        const uint32_t across = tl_load_be32(data.data), down = tl_load_be32(data.data + 4);
        if (data.data[8] == METRE)
            tl_set_resolution(metadata, tl_dpi_of_metric(across), tl_dpi_of_metric(down), 1);
        else
            tl_set_resolution(metadata, across, down, 0);
    } else if (is_safe_to_copy || tl_png_is(chunk, "tIME")) {
        keep_as_it_is(all, chunk, data);
        metadata->has_own_data |= is_safe_to_copy;
    } else if (!is_one_of(chunk, "bKGD sBIT hIST sPLT iDOT")) { /* hints about the old samples */
        decoder->unread.metadata = "chunks that may not be copied to changed pixels";
    }
    return TL_OK;
}

static tl_status take_all(survey *all, uint64_t place,
                          tl_status (*visit)(tl_decoder *decoder, const tl_png_chunk *chunk)) {
    tl_decoder *decoder = all->decoder;
    tl_png_chunk chunk;
    for (;; place = tl_png_end_of(&chunk)) {
        tl_bytes data;
        TL_TRY(tl_png_find_chunk(&decoder->input, place, &chunk));
        if (!*chunk.name || tl_png_is(&chunk, "IEND"))
            break;
        if (tl_png_is(&chunk, "tRNS")) /* optional to libpng, but part of the pixels */
            TL_TRY(tl_png_read_sound_chunk(&decoder->input, &chunk, &data));
        if (chunk.name[0] >= 'a' && !is_one_of(&chunk, "tRNS acTL fcTL fdAT"))
            TL_TRY(take_chunk(all, &chunk));
        else if (visit)
            TL_TRY(visit(decoder, &chunk));
    }
    const bool has_end = *chunk.name && !chunk.is_cut_off;
    if (!has_end)
        tl_decoder_flaw(decoder, TL_NO_END);
    place = has_end ? tl_png_end_of(&chunk) : place;
    if (place >= decoder->input.size)
        return TL_OK;
    TL_TRY(tl_input_seek(&decoder->input, place));
    return tl_decoder_note_end(decoder);
}

tl_status tl_png_survey(tl_decoder *decoder, uint64_t start,
                        tl_status (*visit)(tl_decoder *decoder, const tl_png_chunk *chunk)) {
    tl_metadata *metadata = &decoder->page.metadata;
    survey all = {.decoder = decoder};
    const tl_status status = take_all(&all, start + TL_PNG_SIGNATURE_BYTES, visit);
    tl_free(all.inflated.data);
    const tl_status own = tl_text_keep(&all.own, &decoder->page_arena, &metadata->own);
    TL_TRY(tl_text_keep(&all.own_colour, &decoder->page_arena, &metadata->own_colour));
    if (all.codes.is_stated) /* PNG ranks cICP first, then iCCP, then sRGB */
        metadata->profile = (tl_bytes){0};
    decoder->colours = all.codes.is_stated ? all.codes
                       : all.has_srgb      ? (tl_colour_space){.is_stated = true}
                                           : all.curve;
    decoder->colours.peak_nits = all.peak_nits;
    return status == TL_OK ? own : status;
}

/* ---- Writing ------------------------------------------------------------------------------ */

static void append_joined(tl_text *chunks, const char *name, tl_bytes start, tl_bytes rest) {
    tl_text data = {0};
    tl_text_append(&data, start.data, start.size);
    tl_text_append(&data, rest.data, rest.size);
    chunks->failed |= data.failed;
    tl_png_append_chunk(chunks, name, data.data, data.length);
    tl_free(data.data);
}

#define LITERAL(text) ((tl_bytes){(const uint8_t *)(text), sizeof(text)})

static tl_status append_profile(tl_text *chunks, tl_bytes profile) {
    if (profile.size < 4 || tl_load_be32(profile.data) > profile.size)
        return TL_OK;
    profile.size = tl_load_be32(profile.data); /* less any padding */
    uLongf size = compressBound(profile.size);
    uint8_t *deflated = tl_allocate(size, 1);
    const bool is_done = deflated && compress(deflated, &size, profile.data, profile.size) == Z_OK;
    if (is_done)
        append_joined(chunks, "iCCP", LITERAL("ICC profile\0"), (tl_bytes){deflated, size});
    tl_free(deflated);
    return is_done ? TL_OK : TL_FAIL(TL_ERROR_MEMORY, "out of memory");
}

static void append_resolution(tl_text *chunks, const tl_metadata *metadata) {
    uint32_t dots[2] = {tl_metric_of_dpi(metadata->dpi_x), tl_metric_of_dpi(metadata->dpi_y)};
    uint8_t data[9] = {[8] = metadata->dpi_x > 0};
    if (!data[8])
        tl_dots_of_aspect(metadata->aspect, dots);
    tl_store_be32(data, dots[0]);
    tl_store_be32(data + 4, dots[1]);
    tl_png_append_chunk(chunks, "pHYs", data, sizeof data);
}

static bool is_ascii(tl_bytes text) {
    for (size_t at = 0; at < text.size; at++)
        if (text.data[at] > INT8_MAX)
            return false;
    return true;
}

tl_status tl_png_make_metadata(const tl_metadata *metadata, tl_text *chunks) {
    tl_text_append(chunks, metadata->own_colour.data, metadata->own_colour.size);
    if (!metadata->own_colour.size)
        TL_TRY(append_profile(chunks, metadata->profile));
    if (metadata->dpi_x > 0 || metadata->aspect)
        append_resolution(chunks, metadata);
    if (metadata->exif.size)
        tl_png_append_chunk(chunks, "eXIf", metadata->exif.data, metadata->exif.size);
    if (metadata->xmp.size)
        append_joined(chunks, "iTXt", LITERAL("XML:com.adobe.xmp\0\0\0\0"), metadata->xmp);
    tl_text_append(chunks, metadata->own.data, metadata->own.size);
    if (!metadata->own.size && metadata->comment.size) {
        const bool is_plain = is_ascii(metadata->comment);
        append_joined(chunks, is_plain ? "tEXt" : "iTXt",
                      is_plain ? LITERAL("Comment") : LITERAL("Comment\0\0\0\0"),
                      metadata->comment);
    }
    return tl_text_status(chunks);
}
