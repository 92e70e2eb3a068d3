#include "run/budget.h"

#include "base/memory.h"
#include "base/system.h"

#include <inttypes.h>

enum { MIB = 1 << 20, SHARE_OF_MACHINE = 4 };
static const double POLL_INTERVAL = 0.02;

void tl_budget_start(tl_budget *budget, uint64_t limit) {
    *budget = (tl_budget){.limit = limit ? limit : tl_usable_memory() / SHARE_OF_MACHINE,
                          .lock = TL_MUTEX_INIT,
                          .change = TL_CONDITION_INIT};
}

static bool has_room(const tl_budget *budget, uint64_t bytes) {
    return budget->taken == 0 || (bytes <= budget->limit && budget->taken <= budget->limit - bytes);
}

tl_status tl_budget_take(tl_budget *budget, uint64_t bytes, tl_monitor *monitor) {
    if (!budget)
        return TL_OK;
    tl_lock(&budget->lock);
    tl_status status = TL_OK;
    budget->waiting++;
    while (status == TL_OK && !has_room(budget, bytes)) {
        budget->is_tight = true;
        tl_wait_at_most(&budget->change, &budget->lock, POLL_INTERVAL);
        tl_unlock(&budget->lock);
        status = tl_monitor_poll(monitor);
        tl_lock(&budget->lock);
    }
    budget->waiting--;
    budget->taken += status == TL_OK ? bytes : 0;
    tl_unlock(&budget->lock);
    return status;
}

bool tl_budget_try(tl_budget *budget, uint64_t bytes) {
    if (!budget)
        return true;
    tl_lock(&budget->lock);
    const bool is_taken = !budget->waiting && has_room(budget, bytes);
    budget->taken += is_taken ? bytes : 0;
    tl_unlock(&budget->lock);
    return is_taken;
}

void tl_budget_give(tl_budget *budget, uint64_t bytes) {
    if (!budget || !bytes)
        return;
    if (budget->is_tight)
        tl_return_free_memory();
    tl_lock(&budget->lock);
    budget->taken -= bytes;
    tl_wake_all(&budget->change);
    tl_unlock(&budget->lock);
}

tl_status tl_check_memory(uint64_t bytes) {
    if (bytes <= tl_usable_memory())
        return TL_OK;
    return TL_FAIL(TL_ERROR_LIMIT,
                   "the job needs %" PRIu64 " MiB of memory, and there are only %" PRIu64
                   "; --explain shows where it holds whole images",
                   bytes / MIB, tl_usable_memory() / MIB);
}
