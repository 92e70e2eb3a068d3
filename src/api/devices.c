/* The list of devices. */
#include "base/system.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"

typedef struct listed {
    tl_device_info info;
    struct listed *next;
} listed;

struct tl_device_list {
    listed *first, **end;
    tl_arena arena;
};

static tl_status add_device(void *user, const tl_device_info *device) {
    tl_device_list *list = user;
    listed *item = tl_arena_allocate(&list->arena, 1, sizeof *item);
    if (!item)
        return TL_ERROR_MEMORY;
    item->info = *device;
    const char **texts[] = {&item->info.name, &item->info.model, &item->info.driver,
                            &item->info.problem};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (*texts[i] &&
            !(*texts[i] = tl_arena_duplicate(&list->arena, *texts[i], strlen(*texts[i]) + 1)))
            return TL_ERROR_MEMORY;
    *list->end = item;
    list->end = &item->next;
    return TL_OK;
}

static tl_status add_all(tl_device_list *list) {
    tl_cpu *cpu;
    char model[128];
    TL_TRY(tl_cpu_create(NULL, &cpu));
    tl_cpu_model(model, sizeof model);
    const uint64_t memory = tl_usable_memory();
    const tl_status status = add_device(list, &(tl_device_info){
                                                  .name = "cpu",
                                                  .model = model,
                                                  .driver = tl_cpu_instruction_set(cpu),
                                                  .memory = memory,
                                                  .largest_allocation = memory,
                                                  .compute_units = (uint32_t)tl_usable_cpus(),
                                              });
    tl_cpu_free(cpu);
    TL_TRY(status);
    for (int api = 0; api < TL_GPU_APIS; api++)
        TL_TRY(tl_gpu_list((tl_gpu_api)api, add_device, list));
    return TL_OK;
}

tl_status tl_device_list_create(tl_device_list **list) {
    if (!list)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_device_list_create: the out-pointer is NULL");
    if (!(*list = TL_NEW(tl_device_list)))
        return TL_ERROR_MEMORY;
    (*list)->end = &(*list)->first;
    const tl_status status = add_all(*list);
    if (status != TL_OK) {
        tl_device_list_free(*list);
        *list = NULL;
    }
    return status;
}

const tl_device_info *tl_device_list_at(const tl_device_list *list, size_t index) {
    const listed *item = list ? list->first : NULL;
    for (; item && index > 0; index--)
        item = item->next;
    return item ? &item->info : NULL;
}

void tl_device_list_free(tl_device_list *list) {
    if (list)
        tl_arena_free(&list->arena);
    tl_free(list);
}
