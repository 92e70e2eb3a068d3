/* The bound on the memory of a batch's jobs. */
#ifndef TL_RUN_BUDGET_H
#define TL_RUN_BUDGET_H

#include "base/monitor.h"

typedef struct tl_budget {
    uint64_t limit, taken;
    int waiting;
    atomic_bool is_tight; /* a job has had to wait */
    tl_mutex lock;
    tl_condition change;
} tl_budget;

/* A `limit` of 0 is a share of the machine's memory. */
void tl_budget_start(tl_budget *budget, uint64_t limit);
/* Waits until there is room. A job that is over the limit by itself runs alone. These three
 * take a NULL budget. */
tl_status tl_budget_take(tl_budget *budget, uint64_t bytes, tl_monitor *monitor);
/* Takes them only if there is room now, and no one waits for it. */
bool tl_budget_try(tl_budget *budget, uint64_t bytes);
void tl_budget_give(tl_budget *budget, uint64_t bytes);

/* Refuses a job that the machine could never hold, before the system kills it halfway. */
tl_status tl_check_memory(uint64_t bytes);

#endif
