/* A format that a device lacks is widened to RGBA, so that a kernel reads and writes what it would
 * with the real one: missing colour is 0 and missing alpha 1, and grey is stored from red. */
#include "gpu/interop.h"
#include "gpu/opencl/user.h"

static const char RGBA[] = "rgba";

static tl_point *add_op(tl_widening *widening, tl_point_kind kind, tl_pixel out) {
    tl_stage *stage = &widening->stage;
    tl_point *op = &widening->ops[stage->points.count++];
    *op = (tl_point){.kind = kind, .in = stage->out.pixel, .out = out};
    stage->out.pixel = out;
    return op;
}

static void start(tl_widening *widening, tl_format first) {
    const tl_frame frame = {1, 1, tl_format_pixel(first)};
    widening->stage = (tl_stage){TL_STAGE_POINT, "convert", .in = frame, .out = frame};
    widening->stage.points.ops = widening->ops;
}

void tl_widening_none(tl_format format, tl_widening *widening) {
    widening->native = format;
    start(widening, format);
}

static uint32_t word_of_one(tl_type type) {
    const tl_type_facts *facts = tl_type_facts_of(type);
    return tl_encode(facts->is_normalized ? (float)facts->full : 1.0f, facts->encoding, 0);
}

static const char *letters_of(tl_format format) {
    return tl_type_facts_of(TL_FORMAT_TYPE(format))->is_packed
               ? "rgb"
               : tl_order_facts_of(TL_FORMAT_ORDER(format))->channels;
}

/* Between codes, as floats, and the numbers that they stand for. */
static void add_scaling(tl_widening *widening, tl_point_kind kind, tl_type type) {
    if (!tl_type_facts_of(type)->is_normalized)
        return;
    tl_point *op = add_op(widening, kind, widening->stage.out.pixel);
    for (int c = 0; c < TL_MAX_CHANNELS; c++)
        op->operand[c] = (float)tl_type_full(type, c);
}

static void widen(tl_widening *widening, tl_format format) {
    const tl_type type = TL_FORMAT_TYPE(format), wide = TL_FORMAT_TYPE(widening->native);
    const char *letters = letters_of(format);
    start(widening, format);
    if (wide != type) {
        add_op(widening, TL_POINT_DECODE, (tl_pixel){TL_F32, (int)strlen(letters)})->encoding =
            tl_type_facts_of(type)->encoding;
        add_scaling(widening, TL_POINT_DIVIDE, type);
    }
    tl_point *op = add_op(widening, TL_POINT_SWIZZLE, tl_format_pixel(widening->native));
    for (int c = 0; c < 4; c++) {
        const char wanted[] = {RGBA[c], 'i', c < 3 ? 'l' : '\0', '\0'};
        const char *found = strpbrk(letters, wanted);
        op->swizzle.source[c] = found ? (int)(found - letters) : -1;
        op->swizzle.constant[c] = c == 3 ? word_of_one(wide) : 0;
    }
}

static void narrow(tl_widening *widening, tl_format format) {
    const tl_type type = TL_FORMAT_TYPE(format);
    const char *letters = letters_of(format);
    start(widening, widening->native);
    const tl_pixel kept = {widening->stage.in.pixel.sample, (int)strlen(letters)};
    tl_point *op = add_op(widening, TL_POINT_SWIZZLE, kept);
    for (int c = 0; c < kept.channels; c++) { /* padding is set after every kernel anyway */
        const char *found = strchr(RGBA, letters[c]);
        op->swizzle.source[c] = found ? (int)(found - RGBA) : 0;
    }
    if (TL_FORMAT_TYPE(widening->native) != type) {
        add_scaling(widening, TL_POINT_MULTIPLY, type);
        add_op(widening, TL_POINT_ENCODE, tl_format_pixel(format))->encoding =
            tl_type_facts_of(type)->encoding;
    }
}

tl_status tl_widening_for(tl_gpu *gpu, tl_kind kind, tl_access access, tl_format format,
                          tl_widening *widening) {
    bool has;
    TL_TRY(tl_opencl_has_format(gpu, kind, access, format, &has));
    /* Drivers disagree on whether padding takes room. */
    if (has && (tl_format_find(format, 'x') < 0 || tl_format_pixel(format).channels == 1)) {
        tl_widening_none(format, widening);
        return TL_OK;
    }
    const tl_format same_type = TL_FORMAT(TL_ORDER_RGBA, TL_FORMAT_TYPE(format));
    TL_TRY(tl_opencl_has_format(gpu, kind, access, same_type, &has));
    widening->native = has ? same_type : TL_FORMAT(TL_ORDER_RGBA, TL_TYPE_FLOAT);
    (access == TL_ACCESS_READ ? widen : narrow)(widening, format);
    return TL_OK;
}
