/* What a source's header says. */
#include "base/numbers.h"
#include "image/profile.h"
#include "run/reader.h"

static tl_status describe(const tl_reader *reader, tl_source *source) {
    const tl_metadata *metadata = &reader->page.metadata;
    const bool turned = tl_reader_orientation(reader) >= TL_FIRST_TRANSPOSING_ORIENTATION;
    tl_shape shape = reader->page.shape;
    if (turned) {
        shape.width = reader->page.shape.height;
        shape.height = reader->page.shape.width;
    }
    source->desc = tl_desc_of_shape(&shape);
    if (metadata->profile.size) {
        if (!source->profile_name &&
            !(source->profile_name = tl_allocate(TL_PROFILE_NAME_BYTES, 1)))
            return TL_ERROR_MEMORY;
        tl_profile_name(metadata->profile, source->profile_name, TL_PROFILE_NAME_BYTES);
    }
    source->info = (tl_source_info){
        .image = &source->desc,
        .file_format =
            reader->decoder ? tl_codec_info(tl_decoder_codec(reader->decoder))->name : NULL,
        .profile_name = metadata->profile.size ? source->profile_name : NULL,
        .profile_bytes = metadata->profile.size,
        .exif_bytes = metadata->exif.size,
        .pages = tl_reader_page_count(reader),
        .orientation = tl_max(metadata->orientation, 1),
        .dpi_x = turned ? metadata->dpi_y : metadata->dpi_x,
        .dpi_y = turned ? metadata->dpi_x : metadata->dpi_y,
        .is_cmyk = reader->decoder && tl_decoder_unread(reader->decoder)->inks};
    return TL_OK;
}

tl_status tl_source_inspect(tl_context *context, tl_source *source, const tl_source_info **info) {
    if (info)
        *info = NULL;
    if (!context || !source || !info)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the context, the source or the out-pointer is NULL");
    tl_reader reader;
    tl_status status = tl_reader_open_to_describe(&reader, context, source);
    if (status == TL_OK && (status = describe(&reader, source)) == TL_OK)
        *info = &source->info;
    if (status == TL_OK && source->origin.read) {
        source->waiting = reader.decoder;
        source->waiting_page = reader.decoder_page;
    } else {
        tl_reader_close(&reader);
    }
    return status;
}

typedef struct inspection {
    tl_context *context;
    tl_source *const *sources;
    const tl_source_info **infos;
    size_t count;
    atomic_size_t next;
} inspection;

static tl_status inspect_some(void *argument, size_t task) {
    (void)task;
    inspection *all = argument;
    for (size_t index; (index = all->next++) < all->count;)
        tl_source_inspect(all->context, all->sources[index], &all->infos[index]);
    return TL_OK;
}

tl_status tl_source_inspect_all(tl_context *context, tl_source *const *sources, size_t count,
                                const tl_source_info **infos) {
    enum { SOURCES_A_THREAD = 16 }; /* they take as long as waking it */
    if (!context || (count && (!sources || !infos)))
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_source_inspect_all: the context or a list is NULL");
    const int64_t threads =
        tl_min(tl_pool_threads(context->pool), tl_divide_up((int64_t)count, SOURCES_A_THREAD));
    inspection all = {context, sources, infos, count, 0};
    return tl_parallel(context->pool, NULL, (size_t)threads, inspect_some, &all);
}
