#include "run/share.h"

#include "api/image.h"
#include "api/sink.h"

static tl_status decode(const tl_reader *reader, tl_context *context, tl_image **image) {
    const tl_source *source = reader->source;
    /* Its orientation is for each item's plan. */
    tl_source as_stored = {.origin = source->origin,
                           .name = source->name,
                           .page = source->page,
                           .keeps_orientation = !reader->page.is_upright,
                           .decode = source->decode,
                           .decoding = source->decoding};
    tl_sink sink = {.kind = TL_SINK_NEW_IMAGE, .memory = TL_MEMORY_DEVICE, .keep = TL_KEEP_UNSET};
    const tl_status status = tl_run(context, NULL, &as_stored, &sink, NULL);
    for (size_t i = 0; status == TL_OK && tl_sink_warning_at(&sink, i); i++)
        tl_monitor_warn(reader->monitor, "%s", tl_sink_warning_at(&sink, i));
    tl_free(sink.warnings.data);
    tl_free(sink.losses.data);
    *image = sink.image;
    return status;
}

tl_status tl_share_pixels(tl_reader *reader, tl_context *context) {
    tl_source *source = reader->source;
    if (!source->is_shared || reader->image || reader->count > 1 || reader->slice >= 0 ||
        source->gives_indices)
        return TL_OK;
    tl_lock(&source->sharing);
    const tl_status status = source->pixels ? TL_OK : decode(reader, context, &source->pixels);
    const tl_image *pixels = source->pixels;
    tl_unlock(&source->sharing);
    if (pixels && (!pixels->gpu || pixels->gpu == context->gpu))
        reader->image = pixels;
    return status;
}
