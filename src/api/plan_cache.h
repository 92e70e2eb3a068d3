/* The plans that a context used last. Threads may share one. */
#ifndef TL_API_PLAN_CACHE_H
#define TL_API_PLAN_CACHE_H

#include "steps/pipeline.h"

typedef struct tl_plan_cache tl_plan_cache;

tl_status tl_plan_cache_create(tl_plan_cache **cache);
/* The plan for `request`, made if need be; release it. */
tl_status tl_plan_cache_get(tl_plan_cache *cache, const tl_plan_request *request, tl_plan **plan);
void tl_plan_cache_free(tl_plan_cache *cache);

#endif
