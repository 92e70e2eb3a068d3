#include "codec/bmp/runs.h"

#include "base/numbers.h"
#include "codec/bytes.h"

#include <string.h>

enum { END_OF_ROW, END_OF_IMAGE, MOVE };

typedef struct pen {
    const tl_bmp_header *header;
    uint8_t *rows;
    int64_t x, y;
} pen;

/* Draws `count` pixels that repeat every `period` of `stored`. Some writers run on into a row's
 * padding, which is dropped. */
static tl_status draw(pen *at, const uint8_t *stored, int64_t period, int64_t count) {
    const unsigned bits = at->header->bits;
    const int64_t width = at->header->width, shown = tl_min(count, width - at->x);
    if ((size_t)(at->x + count) * bits > 8 * tl_bmp_row_bytes(width, bits))
        return TL_FAIL(TL_ERROR_DATA, "the BMP is damaged: a run goes past its row");
    for (int64_t i = 0; i < shown; i++) {
        const int64_t place = at->y * width + at->x + i;
        if (bits == 24)
            memcpy(at->rows + 3 * place, stored + 3 * (i % period), 3);
        else
            at->rows[place] = (uint8_t)tl_packed_sample(stored, (size_t)(i % period), bits);
    }
    at->x += count;
    return TL_OK;
}

static tl_status follow_escape(tl_input *input, pen *at, int64_t code) {
    const uint8_t *bytes;
    if (code == END_OF_ROW || code == END_OF_IMAGE) {
        at->x = 0;
        at->y = code == END_OF_ROW ? at->y + 1 : at->header->height;
    } else if (code == MOVE) {
        TL_TRY(tl_input_take(input, 2, &bytes));
        at->x = tl_min(at->x + bytes[0], at->header->width);
        at->y += bytes[1];
    } else {
        TL_TRY(tl_input_take(input, (size_t)tl_round_up(code * at->header->bits, 16) / 8, &bytes));
        return draw(at, bytes, code, code);
    }
    return TL_OK;
}

tl_status tl_bmp_expand_runs(tl_input *input, const tl_bmp_header *header, uint8_t *rows) {
    pen at = {.header = header, .rows = rows};
    while (at.y < header->height && (at.y + 1 < header->height || at.x < header->width)) {
        const uint8_t *bytes;
        TL_TRY(tl_input_take(input, 1, &bytes));
        const int64_t count = *bytes;
        TL_TRY(tl_input_take(input, count && header->bits == 24 ? 3 : 1, &bytes));
        if (count)
            TL_TRY(draw(&at, bytes, header->bits == 4 ? 2 : 1, count));
        else
            TL_TRY(follow_escape(input, &at, *bytes));
    }
    return TL_OK;
}
