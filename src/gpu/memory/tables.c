#include "gpu/memory/tables.h"

#include "base/numbers.h"

#include <string.h>

enum {
    FIRST_BYTES = 2 << 20,
    GROWTH = 8,
    MOST_BYTES = 128 << 20, /* unless one launch needs more */
    SHARE_OF_DEVICE = 64,
    BYTES_A_SLOT = 2048,
    PARCELS = 12,
    FIRST_PARCEL_BYTES = 512 << 10,
    PARCEL_BYTES = 8 << 20,
    BYTES_A_TASK = 256 << 10
};

typedef struct slot {
    uint64_t key[3];
    int64_t end; /* of the table in the block; 0 if the slot is free */
} slot;

/* Pinned memory on its way up. It can be filled again once its event has passed. */
typedef struct parcel {
    uint8_t *memory;
    size_t capacity, filled, sent;
    int64_t destination; /* of the first byte that is not sent */
    void *event;
    bool is_open; /* it has been filled since that event */
} parcel;

typedef struct unwritten {
    const tl_gpu_shared_table *table;
    uint8_t *memory;
} unwritten;

typedef struct tl_gpu_tables {
    void *block;
    size_t capacity, used, set_aside;
    slot *slots;
    size_t slot_count, entries;
    parcel parcels[PARCELS], *filling;
    tl_array unwritten;
    size_t unwritten_bytes, tasks;
} tl_gpu_tables;

static size_t room_for(size_t bytes) {
    return (size_t)tl_round_up((int64_t)bytes, TL_GPU_TABLE_ALIGNMENT);
}

static void write_table(const tl_gpu_shared_table *table, void *memory) {
    table->write(table->source, memset(memory, 0, table->bytes));
}

/* ---- Sending -------------------------------------------------------------------------------- */

static tl_status write_some(void *argument, size_t task) {
    const tl_gpu_tables *all = argument;
    const unwritten *list = all->unwritten.items;
    for (size_t i = task; i < all->unwritten.count; i += all->tasks)
        write_table(list[i].table, list[i].memory);
    return TL_OK;
}

static tl_status send_parcel(tl_gpu_session *session, parcel *sent) {
    tl_gpu *gpu = session->gpu;
    const tl_view from =
        tl_view_of_rows(TL_MEMORY_PINNED, sent->memory + sent->sent, (tl_pixel){TL_U8, 1},
                        (int64_t)(sent->filled - sent->sent), 1, 1, 0);
    tl_view to = from;
    to.memory = TL_MEMORY_DEVICE;
    to.base = session->tables->block;
    to.offset = sent->destination;
    if (from.width)
        TL_TRY(gpu->driver->transfer(gpu, session->queue, &from, &to));
    sent->sent = sent->filled;
    if (sent == session->tables->filling)
        return TL_OK;
    TL_TRY(gpu->driver->mark(gpu, session->queue, false, &sent->event));
    sent->is_open = false;
    return TL_OK;
}

tl_status tl_gpu_send_tables(tl_gpu_session *session) {
    tl_gpu_tables *all = session->tables;
    if (!all)
        return TL_OK;
    all->tasks = (size_t)tl_min((int64_t)all->unwritten.count,
                                1 + (int64_t)all->unwritten_bytes / BYTES_A_TASK);
    TL_TRY(tl_parallel(session->pool, NULL, all->tasks, write_some, all));
    all->unwritten.count = all->unwritten_bytes = 0;
    for (parcel *each = all->parcels; each < all->parcels + PARCELS; each++)
        if (each->is_open)
            TL_TRY(send_parcel(session, each));
    return TL_OK;
}

/* It waits only if the device is behind by all of them. */
static tl_status open_parcel(tl_gpu_session *session, size_t bytes) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_tables *all = session->tables;
    parcel *const last = all->filling, *const end = all->parcels + PARCELS, *found = all->parcels;
    all->filling = NULL;
    while (
        found < end && found->memory &&
        (found->is_open || found->capacity < bytes || !gpu->driver->has_passed(gpu, found->event)))
        found++;
    if (found == end) {
        found = last && last + 1 < end ? last + 1 : all->parcels;
        TL_TRY(tl_gpu_send_tables(session));
        TL_TRY(gpu->driver->await(gpu, found->event));
    }
    if (found->capacity < bytes) {
        const size_t capacity = (size_t)tl_max(
            (int64_t)bytes, found == all->parcels ? FIRST_PARCEL_BYTES : PARCEL_BYTES);
        void *memory;
        TL_TRY(gpu->driver->allocate(gpu, TL_MEMORY_PINNED, capacity, &memory));
        if (found->memory)
            gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, found->memory);
        found->memory = memory;
        found->capacity = capacity;
    }
    found->filled = found->sent = 0;
    found->is_open = true;
    all->filling = found;
    return TL_OK;
}

/* Takes the block's next bytes, and gives the pinned memory that will be sent there. */
static tl_status take_room(tl_gpu_session *session, size_t bytes, uint8_t **memory) {
    tl_gpu_tables *all = session->tables;
    if (!all->filling || all->filling->capacity - all->filling->filled < bytes)
        TL_TRY(open_parcel(session, bytes));
    parcel *filling = all->filling;
    if (filling->filled == filling->sent)
        filling->destination = (int64_t)all->used;
    *memory = filling->memory + filling->filled;
    filling->filled += bytes;
    all->used += bytes;
    return TL_OK;
}

/* ---- The block ------------------------------------------------------------------------------ */

void tl_gpu_forget_tables(tl_gpu_session *session) {
    tl_gpu_tables *all = session->tables;
    session->deferred.count = 0;
    if (!all || !all->used)
        return;
    memset(all->slots, 0, all->slot_count * sizeof *all->slots);
    all->used = all->set_aside = all->entries = all->unwritten.count = all->unwritten_bytes = 0;
    for (parcel *each = all->parcels; each < all->parcels + PARCELS; each++)
        each->sent = each->filled;
}

static tl_status start_again(tl_gpu_session *session, size_t bytes) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_tables *all = session->tables;
    TL_TRY(tl_gpu_flush(session));
    tl_gpu_forget_tables(session);
    const int64_t most = tl_min(MOST_BYTES, (int64_t)gpu->about.info.memory / SHARE_OF_DEVICE);
    const size_t capacity = (size_t)tl_max(
        tl_min(tl_max((int64_t)all->capacity * GROWTH, FIRST_BYTES), most), (int64_t)bytes);
    if (capacity == all->capacity)
        return TL_OK;
    TL_TRY(tl_gpu_check_allocation(gpu, capacity));
    void *block;
    const size_t slot_count =
        (size_t)tl_clamp((int64_t)capacity, FIRST_BYTES, MOST_BYTES) / BYTES_A_SLOT;
    slot *slots = tl_allocate(slot_count, sizeof *slots);
    const tl_status status =
        slots ? gpu->driver->borrow(gpu, session->queue, capacity, &block) : TL_ERROR_MEMORY;
    tl_free(status == TL_OK ? all->slots : slots);
    TL_TRY(status);
    if (all->block)
        gpu->driver->give_back(gpu, session->queue, all->capacity, all->block);
    all->block = block, all->capacity = capacity;
    all->slots = slots, all->slot_count = slot_count;
    return TL_OK;
}

static slot *find_slot(const tl_gpu_tables *all, const tl_gpu_shared_table *table) {
    size_t at =
        (uint32_t)tl_hash(table->key, sizeof table->key, 0) * (uint64_t)all->slot_count >> 32;
    while (all->slots[at].end && memcmp(all->slots[at].key, table->key, sizeof table->key) != 0)
        at = at + 1 < all->slot_count ? at + 1 : 0;
    return &all->slots[at];
}

static tl_status place_table(tl_gpu_session *session, const tl_gpu_shared_table *table,
                             tl_gpu_place *place) {
    tl_gpu_tables *all = session->tables;
    slot *found = find_slot(all, table);
    if (!found->end) {
        unwritten next = {table, NULL};
        TL_TRY(take_room(session, room_for(table->bytes), &next.memory));
        TL_TRY(tl_array_append(&all->unwritten, &next, sizeof next));
        all->unwritten_bytes += table->bytes;
        all->entries++;
        memcpy(found->key, table->key, sizeof found->key);
        found->end = (int64_t)all->used;
    }
    *place = (tl_gpu_place){all->block, found->end - (int64_t)room_for(table->bytes)};
    return TL_OK;
}

static tl_status place_for_graph(tl_gpu *gpu, tl_gpu_table_use *use, tl_gpu_place *place) {
    *place = (tl_gpu_place){use->in_graphs, 0};
    if (place->base)
        return TL_OK;
    void *memory = tl_allocate_aligned(use->table.bytes, 1);
    if (!memory)
        return TL_ERROR_MEMORY;
    write_table(&use->table, memory);
    const tl_status status =
        gpu->driver->keep_for_graph(gpu, memory, use->table.bytes, &place->base);
    tl_free(memory);
    if (status == TL_OK)
        use->in_graphs = place->base;
    return status;
}

static size_t bytes_lacking(const tl_gpu_tables *all, const tl_gpu_table_use *uses, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (uses[i].table.bytes && !(all && find_slot(all, &uses[i].table)->end))
            bytes += room_for(uses[i].table.bytes);
    return bytes;
}

static tl_status make_room(tl_gpu_session *session, const tl_gpu_table_use *uses, size_t count,
                           size_t more_bytes) {
    const size_t most = bytes_lacking(NULL, uses, count) + more_bytes;
    if (!most)
        return TL_OK;
    if (!session->tables && !(session->tables = TL_NEW(tl_gpu_tables)))
        return TL_ERROR_MEMORY;
    tl_gpu_tables *all = session->tables;
    session->uses_own_memory = true;
    const size_t room = all->capacity - all->used - all->set_aside;
    if (2 * all->entries >= all->slot_count ||
        (most > room && bytes_lacking(all, uses, count) + more_bytes > room))
        TL_TRY(start_again(session, most));
    all->set_aside += more_bytes;
    return TL_OK;
}

tl_status tl_gpu_place_tables(tl_gpu_session *session, tl_gpu_table_use *uses, size_t count,
                              size_t more_bytes, tl_gpu_place *places) {
    if (!session->is_capturing)
        TL_TRY(make_room(session, uses, count, more_bytes));
    for (size_t i = 0; i < count; i++)
        if (uses[i].table.bytes)
            TL_TRY(session->is_capturing ? place_for_graph(session->gpu, &uses[i], &places[i])
                                         : place_table(session, &uses[i].table, &places[i]));
    return TL_OK;
}

tl_status tl_gpu_place_bytes(tl_gpu_session *session, tl_bytes bytes, tl_gpu_place *place) {
    tl_gpu_tables *all = session->tables;
    uint8_t *memory;
    *place = (tl_gpu_place){0};
    if (session->is_capturing)
        return session->gpu->driver->keep_for_graph(session->gpu, bytes.data, bytes.size,
                                                    &place->base);
    *place = (tl_gpu_place){all->block, (int64_t)all->used};
    all->set_aside = 0;
    TL_TRY(take_room(session, room_for(bytes.size), &memory));
    memcpy(memory, bytes.data, bytes.size);
    return TL_OK;
}

void tl_gpu_free_tables(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_tables *all = session->tables;
    if (!all)
        return;
    for (parcel *each = all->parcels; each < all->parcels + PARCELS; each++) {
        if (each->event)
            gpu->driver->forget(gpu, each->event);
        if (each->memory)
            gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, each->memory);
    }
    if (all->block)
        gpu->driver->deallocate(gpu, TL_MEMORY_DEVICE, all->block);
    tl_free(all->slots);
    tl_free(all->unwritten.items);
    tl_free(all);
}
