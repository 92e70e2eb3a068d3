#include "codec/png/chunks.h"

#include "codec/bytes.h"

#include <zlib.h>

static uint32_t add_to_checksum(uint32_t sum, const void *bytes, size_t size) {
    return size ? (uint32_t)crc32(sum, bytes, (uInt)size) : sum;
}

static bool is_letter(uint8_t byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

tl_status tl_png_find_chunk(tl_input *input, uint64_t place, tl_png_chunk *chunk) {
    *chunk = (tl_png_chunk){.place = place};
    if (place + TL_PNG_CHUNK_HEAD > input->size)
        return TL_OK;
    const uint8_t *head;
    TL_TRY(tl_input_take_at(input, place, TL_PNG_CHUNK_HEAD, &head));
    if (is_letter(head[4]) && is_letter(head[5]) && is_letter(head[6]) && is_letter(head[7])) {
        memcpy(chunk->name, head + 4, 4);
        chunk->size = tl_load_be32(head);
        chunk->is_cut_off = tl_png_end_of(chunk) > input->size;
    }
    return TL_OK;
}

tl_status tl_png_read_chunk(tl_input *input, const tl_png_chunk *chunk, tl_bytes *data,
                            bool *is_sound) {
    const uint8_t *name;
    if (chunk->is_cut_off)
        return tl_fail_cut_off();
    TL_TRY(tl_input_take_at(input, chunk->place + 4, (size_t)chunk->size + 8, &name));
    *data = (tl_bytes){name + 4, chunk->size};
    *is_sound = add_to_checksum(0, name, 4 + data->size) == tl_load_be32(data->data + data->size);
    return TL_OK;
}

tl_status tl_png_read_sound_chunk(tl_input *input, const tl_png_chunk *chunk, tl_bytes *data) {
    bool is_sound;
    TL_TRY(tl_png_read_chunk(input, chunk, data, &is_sound));
    return is_sound
               ? TL_OK
               : TL_FAIL(TL_ERROR_DATA, "the PNG is damaged: %s has a wrong checksum", chunk->name);
}

static void frame_data(const char *name, tl_bytes start, tl_bytes rest,
                       uint8_t frame[TL_PNG_CHUNK_FRAME]) {
    tl_store_be32(frame, (uint32_t)(start.size + rest.size));
    memcpy(frame + 4, name, 4); /* NOLINT(bugprone-not-null-terminated-result) */
    const uint32_t sum = add_to_checksum(add_to_checksum(0, name, 4), start.data, start.size);
    tl_store_be32(frame + TL_PNG_CHUNK_HEAD, add_to_checksum(sum, rest.data, rest.size));
}

void tl_png_append_chunk(tl_text *file, const char *name, const void *data, size_t size) {
    uint8_t frame[TL_PNG_CHUNK_FRAME];
    frame_data(name, (tl_bytes){data, size}, (tl_bytes){0}, frame);
    tl_text_append(file, frame, TL_PNG_CHUNK_HEAD);
    tl_text_append(file, data, size);
    tl_text_append(file, frame + TL_PNG_CHUNK_HEAD, 4);
}

tl_status tl_png_write_chunk(tl_output *output, const char *name, tl_bytes start, tl_bytes rest) {
    uint8_t frame[TL_PNG_CHUNK_FRAME];
    frame_data(name, start, rest, frame);
    TL_TRY(tl_output_write(output, frame, TL_PNG_CHUNK_HEAD));
    TL_TRY(tl_output_write(output, start.data, start.size));
    TL_TRY(tl_output_write(output, rest.data, rest.size));
    return tl_output_write(output, frame + TL_PNG_CHUNK_HEAD, 4);
}
