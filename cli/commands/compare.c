/* trilobe compare */
#include "batch/inputs.h"
#include "commands/difference.h"
#include "handles.h"
#include "json.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { EQUAL, DIFFERENT, TROUBLE }; /* cmp's exit statuses */

typedef struct comparison {
    tl_context *context;
    tl_image *images[2], *picture;
} comparison;

/* `found` is NULL if the sizes differ. */
static void print_json(const difference *found) {
    json_open(NULL, '{');
    json_flag("equal", found && found->differing == 0);
    json_flag("same_size", found != NULL);
    json_text("pixel_format", found ? name_format(found->format).text : NULL);
    json_number("max_difference", found ? found->largest : NAN);
    json_number("differing_share", found ? (double)found->differing / (double)found->samples : NAN);
    json_number("psnr", found ? found->psnr : NAN);
    json_close();
}

static void print_text(const difference *found) {
    printf("%s: largest difference %.10g, %" PRIu64 " of %" PRIu64
           " samples differ (%.4g%%), PSNR %.2f dB, as %s\n",
           found->differing ? "different" : "equal", found->largest, found->differing,
           found->samples, 100 * (double)found->differing / (double)found->samples, found->psnr,
           name_format(found->format).text);
}

static void print_sizes(tl_image *const images[2]) {
    printf("different sizes:");
    for (int i = 0; i < 2; i++) {
        const tl_image_desc *desc = tl_image_describe(images[i]);
        printf("%s %" PRId64 "x%" PRId64, i ? " and" : "", desc->width, desc->height);
        if (desc->slices > 1)
            printf("x%" PRId64, desc->slices);
        if (TL_FORMAT_BANDS(desc->format))
            printf(" with %u bands", (unsigned)tl_format_channels(desc->format));
    }
    putchar('\n');
}

static int check_arguments(const command_line *line) {
    const char *output = line->options[OPTION_DIFF];
    if (is_standard_stream(line->files.items[0]) && is_standard_stream(line->files.items[1]))
        return WRONG_USAGE("-: only one of the two can be standard input");
    if (output && is_standard_stream(output))
        return WRONG_USAGE("--diff -: the report goes to standard output; name a file");
    file_facts out, in;
    for (int i = 0; i < 2 && output && find_facts(output, &out) == 0 && out.is_regular; i++)
        if (find_facts(line->files.items[i], &in) == 0 &&
            compare_identities(&in.identity, &out.identity) == 0)
            return WRONG_USAGE("--diff %s: it is one of the two files; name another", output);
    return 0;
}

static int write_picture(const command_line *line, const comparison *pair) {
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    tl_status status = tl_source_from_image(pair->picture, &source);
    if (status == TL_OK)
        status = open_sink(line, line->options[OPTION_DIFF], &sink);
    if (status == TL_OK)
        status = tl_run(pair->context, NULL, source, sink, NULL);
    const int exit_status = check(status);
    tl_source_free(source);
    tl_sink_free(sink);
    return exit_status;
}

static int compare(const command_line *line, comparison *pair) {
    if (check_arguments(line) || open_context(line, &pair->context) ||
        read_image(line, pair->context, line->files.items[0], &pair->images[0]) ||
        read_image(line, pair->context, line->files.items[1], &pair->images[1]))
        return TROUBLE;
    const tl_image_desc *a = tl_image_describe(pair->images[0]);
    const tl_image_desc *b = tl_image_describe(pair->images[1]);
    const bool as_json = line->options[OPTION_JSON], draws = line->options[OPTION_DIFF];
    if (a->width != b->width || a->height != b->height || a->slices != b->slices ||
        (TL_FORMAT_BANDS(a->format | b->format) &&
         tl_format_channels(a->format) != tl_format_channels(b->format))) {
        if (as_json)
            print_json(NULL);
        else
            print_sizes(pair->images);
        if (draws)
            report_warning(NULL, "--diff is not written, because the sizes differ");
        return DIFFERENT;
    }
    difference found;
    if (check(measure_difference(pair->context, pair->images, &found,
                                 draws ? &pair->picture : NULL)) ||
        (draws && write_picture(line, pair)))
        return TROUBLE;
    (as_json ? print_json : print_text)(&found);
    return found.differing ? DIFFERENT : EQUAL;
}

int compare_files(const command_line *line) {
    comparison pair = {0};
    const int status = compare(line, &pair);
    tl_image_free(pair.images[0]);
    tl_image_free(pair.images[1]);
    tl_image_free(pair.picture);
    tl_context_free(pair.context);
    return status;
}
