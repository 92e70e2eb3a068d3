/* trilobe devices */
#include "json.h"
#include "options.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>

static const double GIB = 1 << 30;

static void print_json(const tl_device_info *device) {
    json_open(NULL, '{');
    json_text("name", device->name);
    json_flag("available", !device->problem);
    json_text("problem", device->problem);
    json_text("model", device->model);
    json_text("driver", device->driver);
    json_flag("is_gpu", device->is_gpu);
    json_count("compute_units", device->compute_units);
    json_count("memory_bytes", device->memory);
    json_count("largest_allocation_bytes", device->largest_allocation);
    json_count("largest_image_side", device->largest_image_side);
    json_close();
}

static void print_text(const tl_device_info *device) {
    if (device->problem) {
        printf("%-10s not available: %s\n", device->name, device->problem);
        return;
    }
    printf("%-10s %s (%s)\n", device->name, device->model, device->driver);
    printf("%-10s %" PRIu32 " %s, %.1f GiB of memory, largest allocation %.1f GiB", "",
           device->compute_units, same_name(device->name, "cpu") ? "threads" : "compute units",
           (double)device->memory / GIB, (double)device->largest_allocation / GIB);
    if (device->largest_image_side)
        printf(", image objects up to %" PRIu64 " a side", device->largest_image_side);
    putchar('\n');
}

int show_devices(const command_line *line) {
    const bool as_json = line->options[OPTION_JSON] != NULL;
    tl_device_list *list;
    TRY(check(tl_device_list_create(&list)));
    if (as_json)
        json_open(NULL, '[');
    for (size_t index = 0; tl_device_list_at(list, index); index++)
        (as_json ? print_json : print_text)(tl_device_list_at(list, index));
    if (as_json)
        json_close();
    tl_device_list_free(list);
    return 0;
}
