/* A run's plan as text for people. */
#include "execute/execute.h"
#include "run/loss.h"

#include <inttypes.h>

static void explain_input(const tl_reader *reader, const tl_page_plan *page, tl_text *text) {
    if (!reader->decoder)
        return;
    tl_text_print(text, "read: %s", tl_codec_info(tl_decoder_codec(reader->decoder))->name);
    if (page->jpeg)
        tl_text_print(text, ", on the device");
    else if (page->gpu && tl_reader_codec(reader) == tl_codec_find("jpeg"))
        tl_text_print(text, ", by libjpeg because %s", page->obstacle);
    if (page->request.shrink > 1)
        tl_text_print(text, ", shrunk by %d in the decoder from %" PRId64 "x%" PRId64,
                      page->request.shrink, page->request.full_width, page->request.full_height);
    if (reader->count > 1)
        tl_text_print(text, ", %" PRId64 " pages, of which this is the first", reader->count);
    tl_text_print(text, "\n");
}

static tl_status explain_page(tl_context *context, const tl_pipeline *pipeline, tl_reader *reader,
                              tl_writer *writer, tl_text *text) {
    tl_page_plan page;
    tl_status status = tl_page_plan_make(&page, context, pipeline, 0, reader, writer, 1);
    if (status == TL_OK && writer)
        status = tl_losses_check(&(tl_losses){0}, &page, reader, writer);
    if (status == TL_OK)
        status =
            tl_source_blame(reader->source, tl_explain_plan(context, page.gpu, page.plan, text));
    if (status == TL_OK) {
        explain_input(reader, &page, text);
        if (writer && writer->codec)
            tl_text_print(text, "write: %s\n", tl_codec_info(writer->codec)->name);
        tl_stream_plan_explain(&page.streaming, &page.ends, text);
        tl_text_print(text, "host memory for pixels: %.1f MiB\n", (double)page.memory / (1 << 20));
        status = tl_text_status(text);
    }
    tl_page_plan_free(&page);
    return status;
}

tl_status tl_explain(tl_context *context, const tl_pipeline *pipeline, tl_source *source,
                     const tl_sink *sink, char **text) {
    if (text)
        *text = NULL;
    if (!context || !source || !text)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the context, the source or the out-pointer is NULL");
    tl_reader reader;
    tl_writer writer = {0};
    tl_text lines = {0};
    tl_status status = tl_reader_open(&reader, context, source, tl_sink_page_need(sink), NULL);
    if (status == TL_OK && sink)
        status = tl_writer_open(&writer, context, sink, &reader);
    if (status == TL_OK)
        status = explain_page(context, pipeline, &reader, sink ? &writer : NULL, &lines);
    tl_writer_close(&writer);
    tl_reader_close(&reader);
    if (status == TL_OK)
        *text = lines.data;
    else
        tl_free(lines.data);
    return status;
}
