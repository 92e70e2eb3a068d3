#include "gpu/families.h"

#include "base/numbers.h"

static const tl_gpu_offer OFFERS[] = {
    {TL_STAGE_POINT, &tl_gpu_point_family},
    {TL_STAGE_REMAP, &tl_gpu_remap_family},
    {TL_STAGE_HOST, &tl_gpu_host_family},
    {TL_STAGE_USER, &tl_gpu_user_family},
};

const tl_gpu_offer *tl_gpu_offer_at(size_t index) {
    return index < TL_COUNT(OFFERS) ? &OFFERS[index] : NULL;
}
