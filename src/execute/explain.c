/* A plan in words. */
#include "execute/execute.h"

#include "plan/bands.h"

#include <inttypes.h>

static void explain_device(tl_context *context, tl_gpu *gpu, tl_text *text) {
    const int threads = tl_pool_threads(context->pool);
    if (gpu)
        tl_text_print(text, "device: %s (%s)", tl_gpu_info(gpu)->name, tl_gpu_info(gpu)->model);
    else
        tl_text_print(text, "device: cpu (%s, %d thread%s)", tl_cpu_instruction_set(context->cpu),
                      threads, threads == 1 ? "" : "s");
    tl_text_print(text, "%s\n", context->is_auto ? ", chosen by auto" : "");
}

static void explain_barrier(const tl_pass *pass, tl_text *text) {
    const tl_stage *first = pass->stages;
    const double bytes = (double)pass->in.width * (double)pass->in.height * (double)pass->slices *
                         tl_pixel_bytes(pass->in.pixel);
    tl_text_print(text, "whole image held (%.1f MiB): %s %s\n", bytes / (1 << 20), first->name,
                  tl_stage_needs_whole_input(first) ? "needs all of its input"
                  : first->along_depth              ? "works along the depth"
                                                    : "runs by itself");
}

tl_status tl_explain_plan(tl_context *context, tl_gpu *gpu, const tl_plan *plan, tl_text *text) {
    const tl_rect window = plan->window;
    explain_device(context, gpu, text);
    if (window.width != plan->input.width || window.height != plan->input.height)
        tl_text_print(text, "reads only %" PRId64 "x%" PRId64 "+%" PRId64 "+%" PRId64 "\n",
                      window.width, window.height, window.x, window.y);
    for (size_t i = 0; i < plan->count; i++) {
        const tl_pass *pass = &plan->passes[i];
        if (i > 0 || !tl_pass_streams(pass))
            explain_barrier(pass, text);
        tl_text_print(text, "pass %zu: %zu stage%s\n", i + 1, pass->count,
                      pass->count == 1 ? "" : "s, fused");
        for (size_t j = 0; j < pass->count; j++) {
            tl_text_print(text, "  ");
            tl_stage_explain(&pass->stages[j], text);
            tl_text_print(text, "\n");
        }
        tl_band_group widest;
        TL_TRY(tl_pass_group(pass, 0, &widest));
        TL_TRY(gpu ? tl_gpu_explain(gpu, widest.pass, text)
                   : tl_cpu_explain(context->cpu, widest.pass, text));
    }
    return tl_text_status(text);
}
