/* The known-answer check. Under a driver that is not known to be right, a program runs on the
 * caller's pixels only after it has given the CPU's bytes on a small case. */
#ifndef TL_GPU_ENGINE_CHECK_H
#define TL_GPU_ENGINE_CHECK_H

#include "gpu/compile/units.h"
#include "gpu/device/session.h"

/* Gives a kernel's code if it may be launched. Otherwise it fails, and sets the session's obstacle.
 */
tl_status tl_gpu_admit(tl_gpu_session *session, tl_gpu_kernel *kernel, bool is_batch, void **code);
/* In its place during a rehearsal. */
tl_status tl_gpu_note_program(tl_gpu_session *session, tl_gpu_kernel *kernel, bool is_batch);
/* Runs a unit, after checking those of its programs that need it. */
tl_status tl_gpu_run_checked(tl_gpu_session *session, const tl_gpu_ready_unit *ready,
                             const tl_view *from, const tl_view *to);

#endif
