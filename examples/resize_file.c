/* Resizes a file, row by row. The output's extension chooses its format.
 *
 *     resize_file photo.jpg small.png 800x600,fit=inside */
#include <trilobe/trilobe.h>

#include <stdio.h>

int main(int count, char **arguments) {
    if (count != 4) {
        fprintf(stderr, "usage: resize_file INPUT OUTPUT SIZE\n");
        return 2;
    }
    tl_context *context = NULL;
    tl_pipeline *steps = NULL;
    tl_source *source = NULL;
    tl_sink *sink = NULL;

    /* TL_OK is 0, so the first call that fails ends the chain. */
    const int failed = tl_context_create(NULL, &context) || tl_pipeline_create(&steps) ||
                       tl_pipeline_add(steps, "resize", arguments[3]) ||
                       tl_source_from_path(arguments[1], &source) ||
                       tl_sink_to_path(arguments[2], &sink) ||
                       tl_run(context, steps, source, sink, NULL);
    if (failed)
        fprintf(stderr, "resize_file: %s\n", tl_error_message());
    else
        printf("wrote %s\n", arguments[2]);

    tl_sink_free(sink);
    tl_source_free(source);
    tl_pipeline_free(steps);
    tl_context_free(context);
    return failed;
}
