/* JPEG through nvJPEG. The file alone decides which of its decoders runs, so that its pixels are
 * the same every time: the GPU's JPEG engines where it has some and they take the file, and
 * otherwise kernels. The engines work side by side only within one call, so the files of all
 * threads that are waiting go to them together, one for each engine. */
#include "base/numbers.h"
#include "gpu/cuda/cuda.h"
#include "gpu/cuda/nvjpeg_api.h"
#include "gpu/device/session.h"
#include "gpu/jpeg.h"

enum {
    MAX_ENGINES = 32,
    /* While one call's files are uploaded or converted, the other's keep the engines busy. */
    CALLS_AT_ONCE = 2,
    /* Making room for larger images takes the engines tens of milliseconds, so sides grow in steps.
     */
    SIDE_STEP = 512,
    /* Below this, the launches of Huffman decoding on the GPU cost more than they save. */
    FEWEST_PIXELS_FOR_GPU_HUFFMAN = 1 << 19,
    /* A buffer that grows waits for the whole device, so it grows in steps. */
    BUFFER_STEP = 2 << 20
};

typedef struct kernel_decoder {
    void *decoder, *state;
} kernel_decoder;

/* What one thread needs of nvJPEG at a time. */
typedef struct worker {
    void *parsed, *parameters, *pinned_buffer, *device_buffer;
    kernel_decoder on_cpu, on_gpu; /* by where they decode Huffman codes */
    struct worker *next;
} worker;

typedef enum outcome { PENDING, DECODED, FAILED } outcome;

typedef struct request {
    tl_bytes file;
    tl_nvjpeg_image image;
    int width, height, output;
    outcome outcome;
    struct request *next;
} request;

/* What one call of the engines needs. */
typedef struct engine_state {
    void *state;
    int width, height; /* that it has room for */
    bool is_busy;
} engine_state;

typedef struct tl_cuda_jpeg {
    void *handle;
    int engines;

    tl_mutex lock; /* for what follows */
    tl_condition change;
    worker *idle;
    request *waiting;
    int waiting_count, calls;
    engine_state states[CALLS_AT_ONCE];
} tl_cuda_jpeg;

/* ---- Starting and ending ------------------------------------------------------------------ */

/* Older releases lack the flag that interpolates chroma as libjpeg does. */
static bool create_handle(int back_end, void **handle) {
    return tl_nvjpeg.CreateEx(back_end, NULL, NULL, TL_NVJPEG_SMOOTH_CHROMA, handle) == 0 ||
           tl_nvjpeg.CreateEx(back_end, NULL, NULL, 0, handle) == 0;
}

static int count_engines(void *handle) {
    unsigned engines, cores;
    if (tl_nvjpeg.GetHardwareDecoderInfo(handle, &engines, &cores) != 0)
        return 1;
    return (int)tl_min(tl_max((int64_t)engines * cores, 1), MAX_ENGINES);
}

static tl_status create_shared(tl_cuda_jpeg **created) {
    TL_TRY(tl_nvjpeg_start());
    tl_cuda_jpeg *jpeg = TL_NEW(tl_cuda_jpeg);
    if (!jpeg)
        return TL_ERROR_MEMORY;
    *jpeg = (tl_cuda_jpeg){.lock = TL_MUTEX_INIT, .change = TL_CONDITION_INIT};
    if (create_handle(TL_NVJPEG_HARDWARE, &jpeg->handle)) {
        jpeg->engines = count_engines(jpeg->handle);
    } else if (!create_handle(TL_NVJPEG_HUFFMAN_ON_CPU, &jpeg->handle)) {
        tl_free(jpeg);
        return TL_FAIL(TL_ERROR_DEVICE, "nvJPEG did not start");
    }
    tl_nvjpeg.SetDeviceMemoryPadding(BUFFER_STEP, jpeg->handle);
    tl_nvjpeg.SetPinnedMemoryPadding(BUFFER_STEP, jpeg->handle);
    *created = jpeg;
    return TL_OK;
}

static tl_status find_shared(tl_cuda *cuda, tl_cuda_jpeg **jpeg) {
    static tl_mutex lock = TL_STATIC_MUTEX;
    tl_lock(&lock);
    const tl_status status = cuda->jpeg ? TL_OK : create_shared(&cuda->jpeg);
    *jpeg = cuda->jpeg;
    tl_unlock(&lock);
    return status;
}

static void destroy_with(int (*destroy)(void *), void *object) {
    if (object)
        destroy(object);
}

static void destroy_worker(worker *self) {
    destroy_with(tl_nvjpeg.JpegStateDestroy, self->on_cpu.state);
    destroy_with(tl_nvjpeg.JpegStateDestroy, self->on_gpu.state);
    destroy_with(tl_nvjpeg.DecoderDestroy, self->on_cpu.decoder);
    destroy_with(tl_nvjpeg.DecoderDestroy, self->on_gpu.decoder);
    destroy_with(tl_nvjpeg.BufferPinnedDestroy, self->pinned_buffer);
    destroy_with(tl_nvjpeg.BufferDeviceDestroy, self->device_buffer);
    destroy_with(tl_nvjpeg.DecodeParamsDestroy, self->parameters);
    destroy_with(tl_nvjpeg.JpegStreamDestroy, self->parsed);
    tl_free(self);
}

static tl_status take_worker(tl_cuda_jpeg *jpeg, worker **taken) {
    tl_lock(&jpeg->lock);
    worker *self = *taken = jpeg->idle;
    if (self)
        jpeg->idle = self->next;
    tl_unlock(&jpeg->lock);
    if (self)
        return TL_OK;
    if (!(self = TL_NEW(worker)))
        return TL_ERROR_MEMORY;
    if (tl_nvjpeg.JpegStreamCreate(jpeg->handle, &self->parsed) != 0 ||
        tl_nvjpeg.DecodeParamsCreate(jpeg->handle, &self->parameters) != 0 ||
        tl_nvjpeg.BufferPinnedCreate(jpeg->handle, NULL, &self->pinned_buffer) != 0 ||
        tl_nvjpeg.BufferDeviceCreate(jpeg->handle, NULL, &self->device_buffer) != 0) {
        destroy_worker(self);
        return TL_FAIL(TL_ERROR_DEVICE, "nvJPEG could not make a decoder");
    }
    *taken = self;
    return TL_OK;
}

static void put_worker_away(tl_cuda_jpeg *jpeg, worker *self) {
    tl_lock(&jpeg->lock);
    self->next = jpeg->idle;
    jpeg->idle = self;
    tl_unlock(&jpeg->lock);
}

void tl_cuda_close_jpeg(tl_gpu *gpu) {
    tl_cuda_jpeg *jpeg = tl_cuda_of(gpu)->jpeg;
    if (!jpeg)
        return;
    for (worker *self; (self = jpeg->idle);) {
        jpeg->idle = self->next;
        destroy_worker(self);
    }
    for (int i = 0; i < CALLS_AT_ONCE; i++)
        destroy_with(tl_nvjpeg.JpegStateDestroy, jpeg->states[i].state);
    tl_nvjpeg.Destroy(jpeg->handle);
    tl_free(jpeg);
}

/* ---- The engines -------------------------------------------------------------------------- */

typedef struct decoding {
    tl_cuda_jpeg *jpeg;
    worker *worker;
    void *stream;
    const tl_view *to;
    request request;
} decoding;

/* Whether nvJPEG read the size that libjpeg did, for which there is room. */
static bool size_agrees(const decoding *self) {
    unsigned width, height;
    return tl_nvjpeg.JpegStreamGetFrameDimensions(self->worker->parsed, &width, &height) == 0 &&
           width == self->to->width && height == self->to->height;
}

static bool suits_engines(const decoding *self) {
    void *handle = self->jpeg->handle, *parsed = self->worker->parsed;
    const tl_bytes file = self->request.file;
    int refusal = -1;
    return self->jpeg->engines &&
           tl_nvjpeg.JpegStreamParseHeader(handle, file.data, file.size, parsed) == 0 &&
           size_agrees(self) && tl_nvjpeg.DecodeBatchedSupported(handle, parsed, &refusal) == 0 &&
           refusal == 0;
}

/* Without this, each image that is the largest so far would cost an allocation. */
static void make_room(const tl_cuda_jpeg *jpeg, engine_state *own, const request *wanted) {
    if (wanted->width <= own->width && wanted->height <= own->height)
        return;
    own->width = (int)tl_max(own->width, tl_round_up(wanted->width, SIDE_STEP));
    own->height = (int)tl_max(own->height, tl_round_up(wanted->height, SIDE_STEP));
    const int files = jpeg->engines;
    if (tl_nvjpeg.DecodeBatchedInitialize(jpeg->handle, own->state, files, 1, wanted->output) == 0)
        tl_nvjpeg.DecodeBatchedPreAllocate(jpeg->handle, own->state, files, own->width, own->height,
                                           TL_NVJPEG_FULL_CHROMA, wanted->output);
}

static bool call_engines(const decoding *self, engine_state *own, request *const *requests,
                         int count) {
    void *handle = self->jpeg->handle;
    if (!own->state && tl_nvjpeg.JpegStateCreate(handle, &own->state) != 0)
        return false;
    const uint8_t *files[MAX_ENGINES];
    size_t sizes[MAX_ENGINES];
    tl_nvjpeg_image images[MAX_ENGINES];
    for (int i = 0; i < count; i++) {
        files[i] = requests[i]->file.data;
        sizes[i] = requests[i]->file.size;
        images[i] = requests[i]->image;
        make_room(self->jpeg, own, requests[i]);
    }
    const bool is_started =
        tl_nvjpeg.DecodeBatchedInitialize(handle, own->state, count, 1, requests[0]->output) == 0 &&
        tl_nvjpeg.DecodeBatched(handle, own->state, files, sizes, images, self->stream) == 0;
    return tl_cu.StreamSynchronize(self->stream) == 0 && is_started;
}

/* Called, and returns, with the lock held. */
static void serve_waiting(const decoding *self) {
    tl_cuda_jpeg *jpeg = self->jpeg;
    request *taken[MAX_ENGINES];
    bool is_decoded[MAX_ENGINES];
    const int output = jpeg->waiting->output;
    int count = 0;
    do {
        taken[count++] = jpeg->waiting;
        jpeg->waiting = jpeg->waiting->next;
    } while (jpeg->waiting && jpeg->waiting->output == output && count < jpeg->engines);
    engine_state *own = jpeg->states;
    while (own->is_busy)
        own++;
    own->is_busy = true;
    jpeg->waiting_count -= count;
    jpeg->calls++;
    tl_unlock(&jpeg->lock);

    /* One bad file fails the call, and must not change the others' pixels. */
    const bool are_all_decoded = call_engines(self, own, taken, count);
    for (int i = 0; i < count; i++)
        is_decoded[i] = are_all_decoded || (count > 1 && call_engines(self, own, &taken[i], 1));

    tl_lock(&jpeg->lock);
    for (int i = 0; i < count; i++)
        taken[i]->outcome = is_decoded[i] ? DECODED : FAILED;
    own->is_busy = false;
    jpeg->calls--;
    tl_wake_all(&jpeg->change);
}

/* A call with few files takes as long as a full one, so it is made only if the engines are idle. */
static bool is_call_due(const tl_cuda_jpeg *jpeg) {
    return jpeg->calls == 0 ? jpeg->waiting_count > 0
                            : jpeg->calls < CALLS_AT_ONCE && jpeg->waiting_count >= jpeg->engines;
}

static bool decode_on_engines(decoding *self) {
    tl_cuda_jpeg *jpeg = self->jpeg;
    tl_lock(&jpeg->lock);
    request **last = &jpeg->waiting;
    while (*last)
        last = &(*last)->next;
    *last = &self->request;
    jpeg->waiting_count++;
    while (self->request.outcome == PENDING)
        if (is_call_due(jpeg))
            serve_waiting(self);
        else
            tl_wait(&jpeg->change, &jpeg->lock);
    tl_unlock(&jpeg->lock);
    return self->request.outcome == DECODED;
}

/* ---- The kernels -------------------------------------------------------------------------- */

static bool suits_decoder(const decoding *self, int back_end, kernel_decoder *chosen) {
    void *handle = self->jpeg->handle;
    int refusal = -1;
    return (chosen->decoder || tl_nvjpeg.DecoderCreate(handle, back_end, &chosen->decoder) == 0) &&
           (chosen->state ||
            tl_nvjpeg.DecoderStateCreate(handle, chosen->decoder, &chosen->state) == 0) &&
           tl_nvjpeg.DecoderJpegSupported(chosen->decoder, self->worker->parsed,
                                          self->worker->parameters, &refusal) == 0 &&
           refusal == 0;
}

static bool run_decoder(decoding *self, const kernel_decoder *chosen) {
    const worker *own = self->worker;
    void *handle = self->jpeg->handle, *decoder = chosen->decoder, *state = chosen->state;
    return tl_nvjpeg.StateAttachPinnedBuffer(state, own->pinned_buffer) == 0 &&
           tl_nvjpeg.StateAttachDeviceBuffer(state, own->device_buffer) == 0 &&
           tl_nvjpeg.DecodeJpegHost(handle, decoder, state, own->parameters, own->parsed) == 0 &&
           tl_nvjpeg.DecodeJpegTransferToDevice(handle, decoder, state, own->parsed,
                                                self->stream) == 0 &&
           tl_nvjpeg.DecodeJpegDevice(handle, decoder, state, &self->request.image, self->stream) ==
               0;
}

static bool decode_with_kernels(decoding *self) {
    worker *own = self->worker;
    const tl_bytes file = self->request.file;
    if (tl_nvjpeg.JpegStreamParse(self->jpeg->handle, file.data, file.size, 0, 0, own->parsed) !=
            0 ||
        !size_agrees(self) ||
        tl_nvjpeg.DecodeParamsSetOutputFormat(own->parameters, self->request.output) != 0)
        return false;
    if (self->to->width * self->to->height >= FEWEST_PIXELS_FOR_GPU_HUFFMAN &&
        suits_decoder(self, TL_NVJPEG_HUFFMAN_ON_GPU, &own->on_gpu))
        return run_decoder(self, &own->on_gpu);
    return suits_decoder(self, TL_NVJPEG_HUFFMAN_ON_CPU, &own->on_cpu) &&
           run_decoder(self, &own->on_cpu);
}

tl_status tl_gpu_decode_jpeg(tl_gpu_session *session, tl_bytes file, const tl_view *to,
                             bool *is_decoded) {
    decoding self = {.stream = session->queue,
                     .to = to,
                     .request = {.file = file,
                                 .image = {{tl_view_row(to, 0, 0)}, {(size_t)to->y_stride}},
                                 .width = (int)to->width,
                                 .height = (int)to->height,
                                 .output = to->pixel.channels == 1 ? TL_NVJPEG_GRAY
                                                                   : TL_NVJPEG_INTERLEAVED_RGB}};
    *is_decoded = false;
    /* The engines wait for no stream, and so not for the last user of this memory. */
    TL_TRY(tl_gpu_wait(session));
    TL_TRY(find_shared(tl_cuda_of(session->gpu), &self.jpeg));
    TL_TRY(take_worker(self.jpeg, &self.worker));
    *is_decoded = suits_engines(&self) ? decode_on_engines(&self) : decode_with_kernels(&self);
    const tl_status status = tl_gpu_wait(session);
    put_worker_away(self.jpeg, self.worker);
    return status;
}
