#include "base/pool.h"

#include "base/memory.h"
#include "base/system.h"

static const double POLL_INTERVAL = 0.02;

/* One call of tl_parallel. It lives on the caller's stack. */
typedef struct group {
    struct group *older;        /* in the list of groups that have tasks to start */
    const struct group *parent; /* the group whose task made this one */
    tl_task task;
    void *argument;
    tl_monitor *monitor;
    size_t count, started, running;
    tl_status status;
    char *message;
} group;

struct tl_pool {
    int threads, workers;
    atomic_uint generation;
    bool closing;
    tl_mutex lock;
    tl_condition work, change; /* for idle workers; for callers that wait for their group */
    group *newest;
    tl_thread worker[];
};

static _Thread_local const group *current_group;

static void reset(tl_pool *pool) {
    pool->workers = 0;
    pool->newest = NULL;
    pool->lock = TL_MUTEX_INIT;
    pool->work = TL_CONDITION_INIT;
    pool->change = TL_CONDITION_INIT;
    pool->generation = tl_fork_generation();
}

/* A forked child has none of the parent's threads, and may have inherited the lock held. */
static void recover_from_fork(tl_pool *pool) {
    if (pool->generation == tl_fork_generation())
        return;
    tl_lock_caches(0);
    if (pool->generation != tl_fork_generation())
        reset(pool);
    tl_unlock_caches(0);
}

tl_status tl_pool_create(int threads, tl_pool **pool) {
    *pool = tl_allocate(1, sizeof **pool + sizeof(tl_thread) * (size_t)threads);
    if (!*pool)
        return TL_ERROR_MEMORY;
    (*pool)->threads = threads;
    reset(*pool);
    return TL_OK;
}

int tl_pool_threads(const tl_pool *pool) {
    return pool ? pool->threads : 1;
}

void tl_pool_free(tl_pool *pool) {
    if (!pool)
        return;
    recover_from_fork(pool);
    tl_lock(&pool->lock);
    pool->closing = true;
    tl_wake_all(&pool->work);
    tl_unlock(&pool->lock);
    for (int i = 0; i < pool->workers; i++)
        tl_thread_join(pool->worker[i]);
    tl_free(pool);
}

static void stop_starting(tl_pool *pool, group *tasks) {
    tasks->started = tasks->count;
    for (group **link = &pool->newest; *link; link = &(*link)->older)
        if (*link == tasks) {
            *link = tasks->older;
            return;
        }
}

/* Called, and returns, with the lock held. */
static void run_next_task(tl_pool *pool, group *tasks) {
    const size_t index = tasks->started++;
    if (tasks->started == tasks->count)
        stop_starting(pool, tasks);
    tasks->running++;
    tl_unlock(&pool->lock);

    const group *outer = current_group;
    current_group = tasks;
    tl_status status = tl_monitor_poll(tasks->monitor);
    if (status == TL_OK)
        status = tasks->task(tasks->argument, index);
    current_group = outer;

    tl_lock(&pool->lock);
    if (status != TL_OK && tasks->status == TL_OK) {
        tasks->status = status;
        tasks->message = tl_duplicate_text(tl_error_message());
        stop_starting(pool, tasks);
    }
    if (--tasks->running == 0 && tasks->started == tasks->count)
        tl_wake_all(&pool->change);
}

/* Workers take the oldest group: whole files before another file's bands. */
static void *work(void *argument) {
    tl_pool *pool = argument;
    tl_lock(&pool->lock);
    while (!pool->closing) {
        group *oldest = pool->newest;
        while (oldest && oldest->older)
            oldest = oldest->older;
        if (oldest)
            run_next_task(pool, oldest);
        else
            tl_wait(&pool->work, &pool->lock);
    }
    tl_unlock(&pool->lock);
    return NULL;
}

/* A caller helps only with its own group and those that its tasks made, so that it never gets
 * stuck in unrelated work. */
static group *find_own_work(const tl_pool *pool, const group *own) {
    group *found = NULL;
    for (group *candidate = pool->newest; candidate; candidate = candidate->older)
        for (const group *ancestor = candidate; ancestor; ancestor = ancestor->parent)
            if (ancestor == own)
                found = candidate;
    return found;
}

static void offer(tl_pool *pool, group *tasks) {
    tasks->older = pool->newest;
    pool->newest = tasks;
    const size_t wanted = tasks->parent ? (size_t)pool->threads : tasks->count;
    while (pool->workers + 1 < pool->threads && (size_t)pool->workers + 1 < wanted &&
           tl_thread_start(&pool->worker[pool->workers], work, pool))
        pool->workers++;
    /* Threads that woke to a held lock would sleep again, and then wake one after another. */
    tl_unlock(&pool->lock);
    if (tasks->count > 2)
        tl_wake_all(&pool->work);
    else
        tl_wake_one(&pool->work);
    if (tasks->parent)
        tl_wake_all(&pool->change);
    tl_lock(&pool->lock);
}

tl_status tl_parallel(tl_pool *pool, tl_monitor *monitor, size_t count, tl_task task,
                      void *argument) {
    if (count <= 1 || tl_pool_threads(pool) == 1) {
        for (size_t index = 0; index < count; index++) {
            TL_TRY(tl_monitor_poll(monitor));
            TL_TRY(task(argument, index));
        }
        return TL_OK;
    }
    recover_from_fork(pool);
    group tasks = {.parent = current_group,
                   .task = task,
                   .argument = argument,
                   .monitor = monitor,
                   .count = count};
    tl_lock(&pool->lock);
    offer(pool, &tasks);
    while (tasks.started < tasks.count || tasks.running > 0) {
        group *own = find_own_work(pool, &tasks);
        if (own) {
            run_next_task(pool, own);
            continue;
        }
        tl_wait_at_most(&pool->change, &pool->lock, POLL_INTERVAL);
        tl_unlock(&pool->lock);
        tl_monitor_poll(monitor); /* the running tasks see a cancellation when they poll */
        tl_lock(&pool->lock);
    }
    tl_unlock(&pool->lock);
    if (tasks.status != TL_OK)
        tl_message_set("%s", tasks.message ? tasks.message : "out of memory");
    tl_free(tasks.message);
    return tasks.status;
}
