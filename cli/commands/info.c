/* trilobe info */
#include "handles.h"
#include "json.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void print_json(const tl_source_info *info) {
    json_text("format", info->file_format);
    json_count("width", (uint64_t)info->image->width);
    json_count("height", (uint64_t)info->image->height);
    json_count("slices", (uint64_t)info->image->slices);
    json_text("pixel_format", name_format(info->image->format).text);
    json_flag("premultiplied", info->image->flags & TL_IMAGE_PREMULTIPLIED);
    json_count("pages", (uint64_t)info->pages);
    json_count("orientation", (uint64_t)info->orientation);
    json_text("profile", info->profile_name);
    json_count("profile_bytes", info->profile_bytes);
    json_count("exif_bytes", info->exif_bytes);
    json_number("dpi_x", info->dpi_x > 0 ? info->dpi_x : NAN);
    json_number("dpi_y", info->dpi_y > 0 ? info->dpi_y : NAN);
}

static void print_text(const char *path, const tl_source_info *info) {
    const tl_image_desc *image = info->image;
    char *name = printable(path);
    printf("%s: %s, %" PRId64 "x%" PRId64 ", %s%s", name, info->file_format, image->width,
           image->height, name_format(image->format).text,
           image->flags & TL_IMAGE_PREMULTIPLIED ? " premultiplied" : "");
    free(name);
    if (image->slices > 1)
        printf(", %" PRId64 " slices", image->slices);
    printf(", %" PRId64 " page%s, orientation %" PRId64, info->pages, info->pages == 1 ? "" : "s",
           info->orientation);
    if (info->dpi_x > 0)
        printf(", %.5gx%.5g dpi", info->dpi_x, info->dpi_y);
    if (info->exif_bytes)
        printf(", EXIF");
    char *profile = printable(info->profile_name ? info->profile_name : "");
    printf(!info->profile_name ? ", no profile%s\n" : ", profile \"%s\"\n", profile);
    free(profile);
}

static int show_file(const command_line *line, tl_context *context, const char *path) {
    tl_source *source = NULL;
    const tl_source_info *info = NULL;
    tl_status status = open_source(line, path, &source);
    if (status == TL_OK)
        status = tl_source_inspect(context, source, &info);
    if (line->options[OPTION_JSON]) {
        json_open(NULL, '{');
        json_path("file", path);
        if (info)
            print_json(info);
        else
            json_text("error", tl_error_message());
        json_close();
    } else if (info) {
        print_text(path, info);
    }
    const int exit_status = check(status);
    tl_source_free(source);
    return exit_status;
}

int show_info(const command_line *line) {
    tl_context *context;
    TRY(open_header_context(line, &context));
    if (line->options[OPTION_JSON])
        json_open(NULL, '[');
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < line->files.count; i++)
        if (show_file(line, context, line->files.items[i]) != 0)
            status = EXIT_FAILURE;
    if (line->options[OPTION_JSON])
        json_close();
    tl_context_free(context);
    return status;
}
