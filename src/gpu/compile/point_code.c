/* Turns point operations into source. What an operation does is in the text, and its numbers are
 * operands, so that they do not key a program. Statements change `p`, a tl_words. */
#include "gpu/compile/units.h"

#include "base/numbers.h"

#include <string.h>

typedef struct writer {
    tl_gpu_ready_unit *ready;
    bool is_before, has_failed;
} writer;

static void emit(writer *out, tl_code_piece piece) {
    out->has_failed |= tl_array_append(&out->ready->code.pieces, &piece, sizeof piece) != TL_OK;
}

#define PIECE(format, ...) ((tl_code_piece){format, {__VA_ARGS__}})
#define EMIT(out, ...) emit(out, PIECE(__VA_ARGS__, 0))

/* Returns the index of the first. */
static int add_operands(writer *out, const void *words, int count) {
    tl_array *operands = &out->ready->code.operands;
    for (int i = 0; i < count; i++)
        out->has_failed |=
            tl_array_append(operands, (const uint32_t *)words + i, sizeof(uint32_t)) != TL_OK;
    return (int)operands->count - count;
}

static void write_swizzle(writer *out, const tl_point *op) {
    for (int c = 0; c < op->out.channels; c++)
        if (op->swizzle.source[c] >= 0)
            EMIT(out, "p.c[%d] = q.c[%d];\n", c, op->swizzle.source[c]);
        else
            EMIT(out, "p.c[%d] = WORD(%d);\n", c, add_operands(out, &op->swizzle.constant[c], 1));
}

static void write_decode(writer *out, const tl_point *op) {
    for (int c = 0; c < op->out.channels; c++)
        EMIT(out, "p.c[%d] = tl_bits_of(tl_decode(q.c[%d], (tl_encoding)%d, %d));\n", c,
             tl_is_packed(op->encoding) ? 0 : c, (int)op->encoding, c);
}

static void write_encode(writer *out, const tl_point *op) {
    for (int c = 0; c < op->in.channels; c++) {
        const bool joins = tl_is_packed(op->encoding) && c > 0;
        EMIT(out, "p.c[%d] %c= tl_quick_encode(IN(%d), (tl_encoding)%d, %d);\n", joins ? 0 : c,
             joins ? '|' : ' ', c, (int)op->encoding, c);
    }
}

static void write_arithmetic(writer *out, const tl_point *op) {
    const char *format = op->kind == TL_POINT_ADD ? "p.c[%d] = tl_bits_of(IN(%d) + REAL(%d));\n"
                         : op->kind == TL_POINT_MULTIPLY
                             ? "p.c[%d] = tl_bits_of(IN(%d) * REAL(%d));\n"
                             : "p.c[%d] = tl_bits_of(tl_divide(IN(%d), REAL(%d)));\n";
    for (int c = 0; c < op->out.channels; c++)
        EMIT(out, format, c, c, add_operands(out, &op->operand[c], 1));
}

size_t tl_gpu_lookup_bytes(const tl_gpu_unit *unit) {
    for (const tl_stage *stage = unit->before.first; stage < unit->own.first; stage++)
        for (const tl_point *op = stage->points.ops; op < stage->points.ops + stage->points.count;
             op++)
            if (op->kind == TL_POINT_LOOKUP)
                return (size_t)256 * (size_t)op->in.channels * op->out.sample;
    return 0;
}

static tl_status write_lookup(writer *out, const tl_point *op) {
    const size_t entries = (size_t)256 * (size_t)op->in.channels, sample = op->out.sample;
    int64_t offset;
    void *table = tl_gpu_table(&out->ready->unit, entries, sample, &offset);
    if (!table)
        return TL_ERROR_MEMORY;
    memcpy(table, op->table, entries * sample);
    if (offset > UINT32_MAX)
        return TL_FAIL(TL_ERROR_LIMIT, "the tables of %s are too large", out->ready->name);
    const int place = add_operands(out, &(uint32_t){(uint32_t)offset}, 1);
    tl_gpu_point_code *code = &out->ready->code;
    const bool is_first = out->is_before && !code->lookup_bytes;
    if (is_first) {
        code->lookup_bytes = entries * sample;
        code->lookup_operand = (size_t)place;
    }
    for (int c = 0; c < op->in.channels; c++)
        EMIT(out,
             is_first ? "p.c[%d] = FIRST_LOOK_UP(uint%d_t, %d, %d, q.c[%d]);\n"
                      : "p.c[%d] = LOOK_UP(uint%d_t, %d, %d, q.c[%d]);\n",
             c, 8 * (int)sample, place, 256 * c, c);
    return TL_OK;
}

static void write_gray(writer *out, const tl_point *op) {
    if (op->in.sample == TL_F32) {
        const int w = add_operands(out, op->gray.real, 3);
        EMIT(out,
             "p.c[0] = tl_bits_of(tl_fma(REAL(%d), IN(2), tl_fma(REAL(%d), IN(1), "
             "REAL(%d) * IN(0))));\n",
             w + 2, w + 1, w);
    } else if (op->gray.average) {
        EMIT(out, "p.c[0] = (q.c[0] + q.c[1] + q.c[2]) / 3u;\n");
    } else {
        const int w = add_operands(out, op->gray.weight, 3);
        EMIT(out,
             "p.c[0] = (WORD(%d) * q.c[0] + WORD(%d) * q.c[1] + WORD(%d) * q.c[2] + "
             "32768u) >> 16;\n",
             w, w + 1, w + 2);
    }
    if (op->in.channels == 4)
        EMIT(out, "p.c[1] = q.c[3];\n");
}

static void write_alpha(writer *out, const tl_point *op) {
    static const char *const FORMATS[2][2] = {
        {"p.c[%d] = tl_premultiply_u8(q.c[%d], q.c[%d]);\n",
         "p.c[%d] = tl_bits_of(IN(%d) * IN(%d));\n"},
        {"p.c[%d] = tl_unpremultiply_u8(q.c[%d], q.c[%d]);\n",
         "p.c[%d] = tl_bits_of(tl_unpremultiply(IN(%d), IN(%d)));\n"}};
    const char *format = FORMATS[op->kind == TL_POINT_UNPREMULTIPLY][op->in.sample == TL_F32];
    for (int c = 0; c < op->in.channels - 1; c++)
        EMIT(out, format, c, c, op->in.channels - 1);
}

static void write_flatten(writer *out, const tl_point *op) {
    const int alpha = op->in.channels - 1, premultiplied = op->flatten.premultiplied;
    for (int c = 0; c < alpha; c++) {
        const float reals[] = {op->flatten.background[c], op->flatten.opaque};
        if (op->in.sample == TL_F32) {
            const int at = add_operands(out, reals, 2);
            EMIT(out, "p.c[%d] = tl_bits_of(tl_flatten(IN(%d), IN(%d), REAL(%d), REAL(%d), %d));\n",
                 c, c, alpha, at, at + 1, premultiplied);
        } else {
            EMIT(out, "p.c[%d] = tl_flatten_u8(q.c[%d], q.c[%d], WORD(%d), %d);\n", c, c, alpha,
                 add_operands(out, &(uint32_t){(uint32_t)reals[0]}, 1), premultiplied);
        }
    }
}

/* Ends a call with so many operands. */
static void write_terms(writer *out, int first, int count) {
    for (int i = 0; i < count; i++)
        EMIT(out, ", REAL(%d)", first + i);
    EMIT(out, ")");
}

static void write_curve(writer *out, const tl_point *op) {
    const float terms[] = {op->curve.knee,     op->curve.slope, op->curve.gain, op->curve.lift,
                           op->curve.exponent, op->curve.scale, op->curve.shift};
    const int first = add_operands(out, terms, TL_COUNT(terms));
    for (int c = 0; c < op->curve.colours; c++) {
        EMIT(out, "p.c[%d] = tl_bits_of(tl_curve(IN(%d)", c, c);
        write_terms(out, first, TL_COUNT(terms));
        EMIT(out, ");\n");
    }
}

static void write_light(writer *out, const tl_point *op) {
    const double rounder = 256.5 + 0x1p-10;
    const float rough[] = {op->curve.knee,        op->curve.exponent,
                           (float)rounder,        op->curve.slope * 255,
                           op->curve.scale * 255, (float)(op->curve.shift * 255.0 + rounder)},
                exact[] = {op->curve.knee, op->curve.exponent, op->curve.slope, op->curve.scale,
                           op->curve.shift};
    const int rough_at = add_operands(out, rough, TL_COUNT(rough)),
              exact_at = add_operands(out, exact, TL_COUNT(exact)), colours = op->curve.colours;
    EMIT(out, "q = p;\n");
    for (int c = 0; c < colours; c++) {
        EMIT(out, "p.c[%d] = tl_rough_code(IN(%d)", c, c);
        write_terms(out, rough_at, TL_COUNT(rough));
        EMIT(out, ";\n");
    }
    /* One branch for the whole pixel lets its colours wait for their powers together. */
    EMIT(out, "if (false");
    for (int c = 0; c < colours; c++)
        EMIT(out, " | tl_is_doubtful(p.c[%d])", c);
    EMIT(out, ") {\n");
    for (int c = 0; c < colours; c++) {
        EMIT(out, "if (tl_is_doubtful(p.c[%d])) p.c[%d] = tl_exact_code(IN(%d)", c, c, c);
        write_terms(out, exact_at, TL_COUNT(exact));
        EMIT(out, ";\n");
    }
    EMIT(out, "}\n");
    for (int c = 0; c < op->out.channels; c++)
        if (c < colours)
            EMIT(out, "p.c[%d] = p.c[%d] >> TL_CODE_SHIFT & 0xFF;\n", c, c);
        else
            EMIT(out, "p.c[%d] = tl_quick_encode(IN(%d) * REAL(%d), TL_ENCODING_U8, 0);\n", c, c,
                 add_operands(out, &op[1].operand[c], 1));
}

static void write_threshold(writer *out, const tl_point *op) {
    const bool is_float = op->threshold.is_float;
    const uint32_t words[] = {is_float ? tl_bits_of(op->threshold.real_limit) : op->threshold.limit,
                              op->threshold.below, op->threshold.above};
    const int at = add_operands(out, words, 3);
    if (is_float)
        EMIT(out, "p.c[0] = IN(0) < REAL(%d)", at);
    else /* the flip follows from the format */
        EMIT(out, "p.c[0] = (q.c[0] ^ %uu) < WORD(%d)", (int)op->threshold.flip, at);
    EMIT(out, " ? WORD(%d) : WORD(%d);\n", at + 1, at + 2);
}

static tl_status write_operation(writer *out, const tl_point *op) {
    /* Kernels take many bands one at a time, and those are all alike. */
    tl_point one_band = *op;
    if (op->in.channels > TL_MAX_CHANNELS) {
        one_band.in.channels = one_band.out.channels = 1;
        if (op->kind == TL_POINT_CURVE)
            one_band.curve.colours = 1;
        return write_operation(out, &one_band);
    }
    EMIT(out, "q = p;\n");
    switch (op->kind) {
    case TL_POINT_SWIZZLE: write_swizzle(out, op); break;
    case TL_POINT_DECODE: write_decode(out, op); break;
    case TL_POINT_ENCODE: write_encode(out, op); break;
    case TL_POINT_ADD:
    case TL_POINT_MULTIPLY:
    case TL_POINT_DIVIDE: write_arithmetic(out, op); break;
    case TL_POINT_LOOKUP: return write_lookup(out, op);
    case TL_POINT_GRAY: write_gray(out, op); break;
    case TL_POINT_PREMULTIPLY:
    case TL_POINT_UNPREMULTIPLY: write_alpha(out, op); break;
    case TL_POINT_FLATTEN: write_flatten(out, op); break;
    case TL_POINT_CURVE: write_curve(out, op); break;
    case TL_POINT_THRESHOLD: write_threshold(out, op); break;
    }
    return TL_OK;
}

static tl_status write_stages(writer *out, tl_gpu_stages stages) {
    for (size_t i = 0; i < stages.count; i++) {
        const tl_point *op = stages.first[i].points.ops;
        for (size_t left = stages.first[i].points.count, taken; left; left -= taken, op += taken) {
            taken = tl_encodes_light(op, left) ? TL_LIGHT_OPERATIONS : 1;
            if (taken == 1)
                TL_TRY(write_operation(out, op));
            else
                write_light(out, op);
        }
    }
    return TL_OK;
}

tl_status tl_gpu_write_point_code(tl_gpu_ready_unit *ready) {
    tl_gpu_point_code *code = &ready->code;
    const tl_gpu_stages own = ready->unit.own;
    writer out = {ready, .is_before = true};
    TL_TRY(write_stages(&out, ready->unit.before));
    out.is_before = false;
    code->starts[TL_CODE_BETWEEN] = code->pieces.count;
    for (size_t i = 0; i < own.count; i++) {
        if (own.first[i].kind != TL_STAGE_POINT)
            continue;
        EMIT(&out, "if (stage == %d) {\n", (int)i);
        TL_TRY(write_stages(&out, (tl_gpu_stages){own.first + i, 1}));
        EMIT(&out, "}\n");
    }
    code->starts[TL_CODE_AFTER] = code->pieces.count;
    TL_TRY(write_stages(&out, ready->unit.after));
    code->starts[TL_CODE_FUNCTIONS] = code->pieces.count;
    if (out.has_failed)
        return TL_ERROR_MEMORY;

    code->operand_table = -1;
    if (code->operands.count > TL_GPU_MAX_OPERAND_WORDS) {
        uint32_t *words = code->operands.items;
        void *table =
            tl_gpu_table(&ready->unit, code->operands.count, sizeof *words, &code->operand_table);
        if (!table)
            return TL_ERROR_MEMORY;
        memcpy(table, words, code->operands.count * sizeof *words);
        /* All that is passed then is where they are, in a word's worth of 128 bytes. */
        words[0] = (uint32_t)(code->operand_table / 128);
        code->operands.count = 1;
    }
    return TL_OK;
}
