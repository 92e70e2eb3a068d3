/* A format that a device lacks is widened to RGBA, so that a kernel reads and writes what it would
 * with the real one: missing colour is 0 and missing alpha 1, and grey is stored from red.
 * A kernel that reads integers gets the codes of any format as such, with opaque alpha. */
#include "gpu/interop.h"
#include "gpu/opencl/opencl.h"
#include "gpu/stages/user/user.h"

static const char RGBA[] = "rgba";

static tl_point *add_op(tl_widening *widening, tl_point_kind kind, tl_pixel out) {
    tl_stage *stage = &widening->stage;
    tl_point *op = &widening->ops[stage->points.count++];
    *op = (tl_point){.kind = kind, .in = stage->out.pixel, .out = out};
    stage->out.pixel = out;
    return op;
}

static void start(tl_widening *widening, tl_format first) {
    const tl_frame frame = {TL_MAX_SIDE, TL_MAX_SIDE, tl_format_pixel(first)}; /* or smaller */
    widening->stage = (tl_stage){TL_STAGE_POINT, "convert", .in = frame, .out = frame};
    widening->stage.points.ops = widening->ops;
}

void tl_widening_none(tl_format format, tl_widening *widening) {
    widening->native = format;
    start(widening, format);
}

static float code_of_one(tl_type type) {
    const tl_type_facts *facts = tl_type_facts_of(type);
    return facts->is_normalized ? (float)facts->full : 1.0f;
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

static void add_decoding(tl_widening *widening, tl_type type, int channels) {
    if (type != TL_TYPE_FLOAT)
        add_op(widening, TL_POINT_DECODE, (tl_pixel){TL_F32, channels})->encoding =
            tl_type_facts_of(type)->encoding;
}

static void add_encoding(tl_widening *widening, tl_format format) {
    if (TL_FORMAT_TYPE(format) != TL_TYPE_FLOAT)
        add_op(widening, TL_POINT_ENCODE, tl_format_pixel(format))->encoding =
            tl_type_facts_of(TL_FORMAT_TYPE(format))->encoding;
}

static void add_rgba(tl_widening *widening, const char *letters, uint32_t alpha) {
    tl_point *op =
        add_op(widening, TL_POINT_SWIZZLE, (tl_pixel){widening->stage.out.pixel.sample, 4});
    for (int c = 0; c < 4; c++) {
        const char wanted[] = {RGBA[c], 'i', c < 3 ? 'l' : '\0', '\0'};
        const char *found = strpbrk(letters, wanted);
        op->swizzle.source[c] = found ? (int)(found - letters) : -1;
        op->swizzle.constant[c] = c == 3 ? alpha : 0;
    }
}

static void widen(tl_widening *widening, tl_format format) {
    const tl_type type = TL_FORMAT_TYPE(format), wide = TL_FORMAT_TYPE(widening->native);
    const char *letters = letters_of(format);
    start(widening, format);
    if (wide == type) {
        add_rgba(widening, letters,
                 tl_encode(code_of_one(type), tl_type_facts_of(type)->encoding, 0));
        return;
    }
    add_decoding(widening, type, (int)strlen(letters));
    if (wide == TL_TYPE_FLOAT)
        add_scaling(widening, TL_POINT_DIVIDE, type);
    add_rgba(widening, letters, tl_bits_of(wide == TL_TYPE_FLOAT ? 1.0f : code_of_one(type)));
    add_encoding(widening, widening->native);
}

static void narrow(tl_widening *widening, tl_format format) {
    const tl_type type = TL_FORMAT_TYPE(format), wide = TL_FORMAT_TYPE(widening->native);
    const char *letters = letters_of(format);
    start(widening, widening->native);
    const tl_pixel kept = {widening->stage.in.pixel.sample, (int)strlen(letters)};
    tl_point *op = add_op(widening, TL_POINT_SWIZZLE, kept);
    for (int c = 0; c < kept.channels; c++) { /* padding is set after every kernel anyway */
        const char *found = strchr(RGBA, letters[c]);
        op->swizzle.source[c] = found ? (int)(found - RGBA) : 0;
    }
    if (wide == type)
        return;
    add_decoding(widening, wide, kept.channels);
    if (wide == TL_TYPE_FLOAT)
        add_scaling(widening, TL_POINT_MULTIPLY, type);
    add_encoding(widening, format);
}

static tl_user_numbers numbers_of(tl_type type) {
    const tl_type_facts *facts = tl_type_facts_of(type);
    if (facts->is_normalized || facts->is_float)
        return TL_USER_FLOATS;
    return facts->lowest < 0 ? TL_USER_SIGNED : TL_USER_UNSIGNED;
}

/* Drivers disagree on whether padding takes room. With one channel, PoCL has no half, and reads the
 * missing alpha of integers as 0. */
static bool is_dependable(const tl_gpu *gpu, tl_format format) {
    const tl_type type = TL_FORMAT_TYPE(format);
    if (tl_format_pixel(format).channels > 1)
        return tl_format_find(format, 'x') < 0;
    return !tl_opencl_of(gpu)->is_pocl ||
           (type != TL_TYPE_HALF && numbers_of(type) == TL_USER_FLOATS);
}

tl_status tl_widening_for(tl_gpu *gpu, tl_kind kind, tl_access access, tl_format format,
                          tl_user_numbers numbers, tl_widening *widening) {
    const tl_type type = TL_FORMAT_TYPE(format);
    bool has = false;
    if (numbers == TL_USER_UNKNOWN || numbers == numbers_of(type)) {
        TL_TRY(tl_opencl_has_format(gpu, kind, access, format, &has));
        if (has && is_dependable(gpu, format)) {
            tl_widening_none(format, widening);
            return TL_OK;
        }
        TL_TRY(tl_opencl_has_format(gpu, kind, access, TL_FORMAT(TL_ORDER_RGBA, type), &has));
    }
    const tl_type wide = has                           ? type
                         : numbers == TL_USER_UNSIGNED ? TL_TYPE_UINT32
                         : numbers == TL_USER_SIGNED   ? TL_TYPE_SINT32
                                                       : TL_TYPE_FLOAT;
    widening->native = TL_FORMAT(TL_ORDER_RGBA, wide);
    (access == TL_ACCESS_READ ? widen : narrow)(widening, format);
    return TL_OK;
}
