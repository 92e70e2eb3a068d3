/* A sink while it is written. Each page that is read gives one result, which may have slices; the
 * writer lays all those sheets out as the sink can hold them. Messages name the sink. */
#ifndef TL_RUN_WRITER_H
#define TL_RUN_WRITER_H

#include "api/sink.h"
#include "run/reader.h"

typedef enum tl_sheets {
    TL_SHEETS_AS_SLICES, /* of one image, or of one array in a file */
    TL_SHEETS_AS_PAGES,  /* of one file */
    TL_SHEETS_AS_FILES   /* the path has "{page}" */
} tl_sheets;

typedef struct tl_writer {
    const tl_sink *sink;
    const char *source_path; /* or NULL */
    tl_context *context;
    tl_monitor *monitor;
    int64_t first, results; /* the first page's number; how many results will come */
    const tl_codec *codec;  /* NULL for an image */
    tl_encode_options encoding;
    tl_sheets sheets;

    tl_page page;       /* the result that is being written */
    int64_t sheet, row; /* where the next row goes */
    tl_text path, name; /* of the file that is being written */
    bool is_in_place;   /* that file is the source's */
    tl_encoder *encoder;
    tl_unwritten unwritten; /* of all its files so far */
    uint64_t replaced;
    tl_bytes collected;
    tl_image *new_image;

    double share; /* of the monitor's progress, for encoding this result */
    double seconds;
    uint64_t bytes;
} tl_writer;

/* Which pages the sink may want, before anything is known of the source. */
tl_page_need tl_sink_page_need(const tl_sink *sink);
/* Opens nothing yet, but has the reader take all pages if the sink keeps them. Close it after a
 * failure too. */
tl_status tl_writer_open(tl_writer *writer, tl_context *context, const tl_sink *sink,
                         tl_reader *reader);
/* Whether it writes a file for people to look at, and not an array. */
bool tl_writer_makes_picture(const tl_writer *writer);
/* What the encoder will hold for a result of that stored shape. */
size_t tl_writer_memory(const tl_writer *writer, const tl_shape *stored);
/* The shape in which the sink takes the next result, or why it cannot. */
tl_status tl_writer_fit(tl_writer *writer, const tl_shape *wanted, tl_shape *stored);
/* Starts a result of that shape, and creates the file or image if it is due. */
tl_status tl_writer_begin(tl_writer *writer, const tl_page *page);
/* Where the result goes, if the sink is an image. */
tl_view tl_writer_view(const tl_writer *writer);
/* The result's next packed rows, if the sink is a file. */
tl_status tl_writer_write(tl_writer *writer, const tl_view *rows);
/* Ends a result whose input has proved sound. */
tl_status tl_writer_end(tl_writer *writer);
/* Makes the file appear, or hands `sink` what was collected. */
tl_status tl_writer_finish(tl_writer *writer, tl_sink *sink);
void tl_writer_close(tl_writer *writer);

#endif
