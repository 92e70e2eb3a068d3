/* JPEG on a GPU, to libjpeg-turbo's pixels, for many files at once.
 *
 * The host copies each scan to pinned memory without its stuffing, and cuts it into pieces. On the
 * device, a thread guesses the decoder's state at its piece by starting early, and pieces are
 * walked again until each agrees with the one before it. A last walk notes where every block
 * starts. Then a thread decodes and transforms a block, of those that the steps need, and others
 * make pixels.
 *
 * A file is refused, by the host or the device, if libjpeg might warn of it or round otherwise, or
 * if its pieces take too long to agree. */
#ifndef TL_GPU_JPEG_DECODER_H
#define TL_GPU_JPEG_DECODER_H

#include "gpu/family.h"
#include "gpu/jpeg/parameters.h"
#include "image/jpeg_scan.h"

typedef struct tl_gpu_jpeg {
    tl_jpeg_file file;
    tl_rect window;
    int piece_bytes;
    uint32_t intervals, blocks;
    size_t upload_bytes, device_bytes; /* each a multiple of 128 */
    size_t scan_bytes;                 /* once it is loaded: up to the end of the end marker */
} tl_gpu_jpeg;

/* ---- load.c: on any thread ------------------------------------------------------------------ */

/* Lays out a file of which `window` is needed. One that is alone gets short pieces, which take more
 * work and less time. Gives why this device cannot decode it, or NULL. */
const char *tl_gpu_jpeg_measure(const tl_gpu *gpu, const tl_jpeg_scan *scan, tl_rect window,
                                bool is_alone, tl_gpu_jpeg *jpeg);
/* Writes its `upload_bytes`, which lie `offset` into all that is uploaded. False refuses it. */
bool tl_gpu_jpeg_load(tl_gpu_jpeg *jpeg, const tl_jpeg_scan *scan, uint8_t *uploads, size_t offset);

/* Gives it its `device_bytes`, `offset` into a scratch image, and gives its window's pixels there.
 */
tl_view tl_gpu_jpeg_place(tl_gpu_jpeg *jpeg, const tl_view *scratch, size_t offset);
/* Afterwards: has it write those to `to` instead, if it can. */
bool tl_gpu_jpeg_redirect(tl_gpu_jpeg *jpeg, const tl_view *scratch, const tl_view *to);

/* ---- launch.c ------------------------------------------------------------------------------- */

typedef struct tl_gpu_jpeg_batch {
    const tl_jpeg_file *files; /* on the host; and as uploaded, at `files_at` */
    size_t count, files_at;
    tl_view uploads, scratch, verdicts;
} tl_gpu_jpeg_batch;

/* Only its last kernel writes pixels, and follows the caller's queue. */
tl_status tl_gpu_decode_jpegs(tl_gpu_session *session, const tl_gpu_jpeg_batch *batch);

/* Builds the programs side by side, and tells what is known of them on this driver. */
tl_status tl_gpu_jpeg_verdict(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor, tl_verdict *verdict);
void tl_gpu_jpeg_keep_verdict(tl_gpu *gpu, tl_verdict verdict);

/* The threads of a group that walks, and their shared memory with so many sets of tables. */
int tl_gpu_jpeg_walkers(const tl_gpu_facts *facts);
size_t tl_gpu_jpeg_walking_bytes(int threads, int sets);
/* Declares all the kernels on a unit. */
enum { TL_GPU_JPEG_KERNELS = 7 };
tl_status tl_gpu_jpeg_declare(tl_gpu_unit *unit, tl_gpu_kernel *kernels[TL_GPU_JPEG_KERNELS]);
void tl_gpu_jpeg_free(tl_gpu *gpu);

#endif
