/* Moves a page's pixels along its route, from the reader to the writer. */
#ifndef TL_RUN_TRANSIT_H
#define TL_RUN_TRANSIT_H

#include "run/buffer.h"
#include "run/reader.h"
#include "run/route.h"
#include "run/writer.h"

typedef struct tl_transit {
    tl_context *context;
    tl_gpu *gpu; /* NULL for the CPU */
    tl_monitor *monitor;
    tl_reader *reader;
    tl_writer *writer; /* has begun the page's result */
    tl_buffers *buffers;
    double share; /* of the monitor's progress, for the steps */
} tl_transit;

tl_status tl_transit_run(const tl_transit *transit, const tl_route *route);

#endif
