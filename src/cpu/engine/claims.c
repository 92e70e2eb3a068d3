#include "cpu/engine/claims.h"

static uint64_t packed(tl_row_range rows) {
    return (uint64_t)rows.top | (uint64_t)rows.bottom << 32;
}

static tl_row_range unpacked(uint64_t range) {
    return (tl_row_range){(int64_t)(range & UINT32_MAX), (int64_t)(range >> 32)};
}

static int64_t rows_in(uint64_t range) {
    return unpacked(range).bottom - unpacked(range).top;
}

void tl_open_rows_set(tl_open_rows *open, tl_row_range rows) {
    atomic_store(&open->range, packed(rows));
}

int tl_claim_rows(tl_open_rows *open, int wanted) {
    uint64_t range = atomic_load(&open->range);
    for (;;) {
        const int64_t count = tl_min(wanted, rows_in(range));
        if (atomic_compare_exchange_weak(&open->range, &range, range + (uint64_t)count))
            return (int)count;
    }
}

tl_row_range tl_take_rows(tl_open_rows *bands, int64_t count, int64_t fewest) {
    for (;;) {
        tl_open_rows *fullest = bands;
        uint64_t most = 0;
        for (int64_t i = 0; i < count; i++) {
            const uint64_t range = atomic_load(&bands[i].range);
            if (rows_in(range) > rows_in(most)) {
                most = range;
                fullest = &bands[i];
            }
        }
        /* The owner also has a batch in hand, so the odd row is taken. */
        const int64_t half = (rows_in(most) + 1) / 2;
        if (half < fewest || half == rows_in(most))
            return (tl_row_range){0, 0};
        const tl_row_range all = unpacked(most), kept = {all.top, all.bottom - half};
        if (atomic_compare_exchange_strong(&fullest->range, &most, packed(kept)))
            return (tl_row_range){kept.bottom, all.bottom};
    }
}
