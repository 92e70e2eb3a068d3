/* Moves a page's pixels as its stream plan says, from the reader to the writer. */
#ifndef TL_RUN_STREAM_H
#define TL_RUN_STREAM_H

#include "run/buffer.h"
#include "run/reader.h"
#include "run/stream_plan.h"
#include "run/writer.h"

typedef struct tl_stream {
    tl_context *context;
    tl_gpu *gpu; /* NULL for the CPU */
    tl_monitor *monitor;
    tl_reader *reader;
    tl_writer *writer; /* has begun the page's result */
    tl_buffers *buffers;
    double share; /* of the monitor's progress, for the steps */
} tl_stream;

tl_status tl_stream_run(const tl_stream *stream, const tl_stream_plan *streaming);

#endif
