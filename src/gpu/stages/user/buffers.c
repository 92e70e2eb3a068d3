/* ARG=buffer:NAME. They last for one image's passes, and each slice has its own. */
#include "base/numbers.h"
#include "gpu/stages/user/user.h"

typedef struct named_buffer {
    const char *name; /* the plan's */
    int64_t slice;
    size_t bytes;
    void *base;
} named_buffer;

static tl_status make_buffer(tl_gpu_session *session, named_buffer made, void **base) {
    tl_gpu *gpu = session->gpu;
    TL_TRY(tl_gpu_check_allocation(gpu, made.bytes));
    TL_TRY(gpu->driver->borrow(gpu, session->queue, made.bytes, &made.base));
    const tl_status status = tl_array_append(&session->named_buffers, &made, sizeof made);
    if (status != TL_OK) {
        gpu->driver->give_back(gpu, session->queue, made.bytes, made.base);
        return status;
    }
    return tl_user_api_of(gpu)->clear(session, *base = made.base, made.bytes);
}

tl_status tl_user_named_buffer(tl_gpu_session *session, const tl_parameter *parameter,
                               const tl_user_argument *argument, int64_t slice, void **base) {
    if (argument->count && !parameter->bytes)
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s, whose size is not known: use a plain type",
                       parameter->name, parameter->type);
    const size_t bytes = tl_size_sum(tl_size_product(argument->count, parameter->bytes), 3) / 4 * 4;
    const named_buffer *all = session->named_buffers.items;
    for (size_t i = 0; i < session->named_buffers.count; i++)
        if (all[i].slice == slice && strcmp(all[i].name, argument->buffer) == 0) {
            *base = all[i].base;
            return bytes <= all[i].bytes
                       ? TL_OK
                       : TL_FAIL(TL_ERROR_ARGUMENT,
                                 "the buffer '%s' was made with %zu bytes, not %zu",
                                 argument->buffer, all[i].bytes, bytes);
        }
    if (!bytes)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "no kernel before has made the buffer '%s': write buffer:%s:COUNT",
                       argument->buffer, argument->buffer);
    return make_buffer(session, (named_buffer){argument->buffer, slice, bytes, NULL}, base);
}

void tl_gpu_release_named_buffers(tl_gpu_session *session) {
    const named_buffer *all = session->named_buffers.items;
    for (size_t i = 0; i < session->named_buffers.count; i++)
        session->gpu->driver->give_back(session->gpu, session->queue, all[i].bytes, all[i].base);
    tl_free(session->named_buffers.items);
    session->named_buffers = (tl_array){0};
}
