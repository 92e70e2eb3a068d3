#include "gpu/compile/source.h"

#include "base/numbers.h"

#include <string.h>

static void define_pixel(tl_text *text, const char *name, tl_pixel pixel) {
    tl_text_print(text, "#define TL_%s_SAMPLE %d\n#define TL_%s_CHANNELS %d\n", name,
                  (int)pixel.sample, name, pixel.channels);
}

static void define_yuv(tl_text *text, const tl_gpu_yuv_variant *yuv) {
    const tl_yuv_layout *layout = &yuv->layout;
    const struct {
        const char *name;
        int value;
    } all[] = {{"UNUSED_BITS", layout->unused_bits},
               {"ACROSS_SHIFT", layout->across_shift},
               {"DOWN_SHIFT", layout->down_shift},
               {"LUMA_STEP", layout->luma_step},
               {"LUMA_AT", layout->luma_at},
               {"CHROMA_STEP", layout->chroma_step},
               {"U_AT", layout->u_at},
               {"V_AT", layout->v_at},
               {"IS_CENTRED", yuv->is_centred}};
    tl_text_print(text, "#define TL_YUV %d\n", layout->planes > 0);
    for (size_t i = 0; layout->planes && i < TL_COUNT(all); i++)
        tl_text_print(text, "#define TL_YUV_%s %d\n", all[i].name, all[i].value);
}

static void define_each(tl_text *text, const char *defines) {
    while (*(defines += strspn(defines, " "))) {
        const int length = (int)strcspn(defines, " "), name = (int)strcspn(defines, " =");
        if (name == length)
            tl_text_print(text, "#define %.*s 1\n", name, defines);
        else
            tl_text_print(text, "#define %.*s %.*s\n", name, defines, length - name - 1,
                          defines + name + 1);
        defines += length;
    }
}

static void write_function(tl_text *text, const char *name, const char *more,
                           const tl_gpu_outline *outline, int function) {
    const tl_code_piece *first = outline->code->pieces.items;
    const size_t start = outline->code->starts[function],
                 count = (size_t)outline->numbers.pieces[function];
    tl_text_print(text, "TL_FUNCTION tl_words %s(const tl_call *call, %stl_words p) {\n%s", name,
                  more, count ? "tl_words q;\n" : "");
    for (size_t i = start; i < start + count; i++) {
        const int *n = first[i].numbers;
        tl_text_print(text, first[i].format, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]);
    }
    tl_text_print(text, "return p;\n}\n");
}

static void define_lookups(tl_text *text, const struct tl_gpu_outline_numbers *own) {
    tl_text_print(text, "#define LOOK_UP(type, table, first, i) tl_read(TL_TABLE(call, type, "
                        "WORD(table)) + first + i)\n");
    if (!own->lookup_bytes) {
        tl_text_print(text, "#define FIRST_LOOK_UP LOOK_UP\n#define tl_share_lookup(call)\n");
        return;
    }
    tl_text_print(
        text,
        "#define FIRST_LOOK_UP(type, table, first, i) ((TL_LOCAL type *)call->shared + first)[i]\n"
        "TL_FUNCTION void tl_share_lookup(const tl_call *call) {\n"
        "for (int i = call->thread; i < %d / 16; i += TL_THREADS)\n"
        "((TL_LOCAL uint4 *)call->shared)[i] = LOOK_UP(uint4, %d, 0, i);\n"
        "tl_barrier();\n}\n",
        own->lookup_bytes, own->lookup_operand);
}

tl_gpu_outline tl_gpu_outline_of(const tl_gpu_kernel *kernel) {
    const tl_gpu_kernel_spec *spec = &kernel->spec;
    const tl_gpu_unit *unit = &kernel->ready->unit;
    const tl_gpu_point_code *code = &kernel->ready->code;
    const bool is_fused[] = {spec->fused & TL_GPU_BEFORE, true, spec->fused & TL_GPU_AFTER};
    tl_gpu_outline outline = {
        spec->file,
        spec->name,
        spec->defines,
        code,
        {.threads = spec->threads,
         .resident_groups = spec->resident_groups,
         .operand_words = (int)tl_round_up(tl_max((int64_t)code->operands.count, 1), 2),
         .has_operand_table = code->operand_table >= 0,
         .starts_early = spec->starts_early,
         .prefers_shared = spec->prefers_shared,
         .takes_map = spec->takes_map,
         .writes_patches = kernel->writes_patches,
         .lookup_bytes = spec->shares_lookup ? (int)code->lookup_bytes : 0,
         .lookup_operand = (int)code->lookup_operand,
         .from = spec->from,
         .to = spec->to,
         .yuv = kernel->yuv}};
    struct tl_gpu_outline_numbers *own = &outline.numbers;
    for (int i = 0; i < TL_CODE_FUNCTIONS; i++)
        own->pieces[i] = is_fused[i] ? (int)(code->starts[i + 1] - code->starts[i]) : 0;
    own->in = own->pieces[TL_CODE_BEFORE] ? unit->own.first->in.pixel : spec->from;
    own->out = own->pieces[TL_CODE_AFTER] ? unit->after.first->in.pixel : spec->to;
    if (unit->from.pixel.channels > TL_MAX_CHANNELS) /* their count must not key a program */
        own->in.channels = own->out.channels = 1;
    return outline;
}

tl_status tl_gpu_write_key(const tl_gpu_outline *outline, tl_text *key) {
    const char *const texts[] = {outline->file, outline->name, outline->defines};
    const tl_code_piece *first = outline->code->pieces.items;
    tl_text_append(key, &outline->numbers, sizeof outline->numbers);
    for (int i = 0; i < TL_CODE_FUNCTIONS; i++)
        if (outline->numbers.pieces[i])
            tl_text_append(key, first + outline->code->starts[i],
                           (size_t)outline->numbers.pieces[i] * sizeof *first);
    for (size_t i = 0; i < TL_COUNT(texts); i++)
        tl_text_append(key, texts[i], strlen(texts[i]) + 1);
    return tl_text_status(key);
}

tl_status tl_gpu_write_outline(const tl_gpu_outline *outline, tl_text *text) {
    const struct tl_gpu_outline_numbers *own = &outline->numbers;
    tl_text_print(
        text,
        "#define TL_KERNEL_%s 1\n#define TL_THREADS %d\n#define TL_RESIDENT_GROUPS %d\n"
        "#define TL_OPERAND_WORDS %d\n#define TL_HAS_BEFORE %d\n#define TL_HAS_AFTER %d\n",
        outline->name, own->threads, own->resident_groups, own->operand_words,
        own->pieces[TL_CODE_BEFORE] > 0, own->pieces[TL_CODE_AFTER] > 0);
    tl_text_print(text, "#define TL_STARTS_EARLY %d\n#define TL_TAKES_MAP %d\n", own->starts_early,
                  own->takes_map);
    tl_text_print(text, "#define TL_PATCHES %d\n", own->writes_patches);
    define_yuv(text, &own->yuv);
    define_pixel(text, "FROM", own->from);
    define_pixel(text, "IN", own->in);
    define_pixel(text, "OUT", own->out);
    define_pixel(text, "TO", own->to);
    tl_text_print(text, "#include \"gpu/kernels/prelude.h\"\n#include \"image/arithmetic.h\"\n"
                        "#include \"gpu/kernels/curve.h\"\n"
                        "#include \"gpu/kernels/launch.h\"\n#include \"gpu/kernels/call.h\"\n");

    tl_text_print(
        text, "#define WORD(i) %s\n",
        !own->has_operand_table
            ? "call->operands.word[i]"
            : "tl_read(TL_TABLE(call, uint32_t, (int64_t)128 * call->operands.word[0]) + i)");
    tl_text_print(text,
                  "#define REAL(i) tl_float_of(WORD(i))\n#define IN(i) tl_float_of(q.c[i])\n");
    define_lookups(text, own);
    write_function(text, "tl_before", "", outline, TL_CODE_BEFORE);
    write_function(text, "tl_between", "int stage, ", outline, TL_CODE_BETWEEN);
    write_function(text, "tl_after", "", outline, TL_CODE_AFTER);
    tl_text_print(text, "#undef WORD\n#undef REAL\n#undef IN\n#include \"gpu/kernels/pixels.h\"\n");

    if (own->yuv.layout.planes)
        tl_text_print(text, "#include \"gpu/kernels/yuv.h\"\n");
    define_each(text, outline->defines);
    tl_text_print(text, "#include \"%s\"\nTL_ENTRY(%s)\n", outline->file, outline->name);
    return tl_text_status(text);
}

/* Copies `text`, with each quoted #include replaced by its file. An include guard of our making
 * leaves it to the compiler whether that is the first time; `open` stops cycles. */
typedef struct open_file {
    const char *path;
    const struct open_file *outer;
} open_file;

static tl_status expand(const char *text, const open_file *open, tl_text *source);

const tl_gpu_file *tl_gpu_find_file(const char *path, size_t length) {
    const tl_gpu_file *file = tl_gpu_files;
    while (file->path && !tl_same_name_n(path, length, file->path) &&
           !tl_same_name_n(path, length, strrchr(file->path, '/') + 1))
        file++;
    return file->path ? file : NULL;
}

static tl_status include(const char *path, size_t length, const open_file *outer, tl_text *source) {
    const tl_gpu_file *file = tl_gpu_find_file(path, length);
    if (!file)
        return TL_FAIL(TL_ERROR_DEVICE, "no kernel source is called %.*s", (int)length, path);
    for (const open_file *open = outer; open; open = open->outer)
        if (open->path == file->path)
            return TL_OK;
    const unsigned long long guard = tl_hash(path, length, 0);
    tl_text_print(source, "#ifndef TL_SEEN_%llx\n#define TL_SEEN_%llx\n#line 1 \"%s\"\n", guard,
                  guard, file->path);
    TL_TRY(expand((const char *)file->text, &(open_file){file->path, outer}, source));
    tl_text_print(source, "#endif\n");
    return TL_OK;
}

static tl_status expand(const char *text, const open_file *open, tl_text *source) {
    static const char DIRECTIVE[] = "#include \"";
    for (int line = 1; *text; line++) {
        const size_t length = strcspn(text, "\n"), whole = length + (text[length] != '\0');
        if (strncmp(text, DIRECTIVE, sizeof DIRECTIVE - 1) == 0) {
            const char *path = text + sizeof DIRECTIVE - 1;
            TL_TRY(include(path, strcspn(path, "\"\n"), open, source));
            tl_text_print(source, "#line %d \"%s\"\n", line + 1, open ? open->path : "outline");
        } else {
            tl_text_append(source, text, whole);
        }
        text += whole;
    }
    return TL_OK;
}

tl_status tl_gpu_write_source(const tl_gpu_facts *facts, bool has_exact_divide, bool is_batch,
                              const char *outline, tl_text *source) {
    tl_text_print(source,
                  "#define TL_CUDA %d\n#define TL_PTX %d\n#define TL_INTEGER_DOT %d\n"
                  "#define TL_IS_GPU %d\n#define TL_EXACT_DIVIDE %d\n#define TL_BATCH %d\n"
                  "#define TL_MESA %d\n",
                  facts->api == TL_GPU_CUDA, facts->ptx, facts->has_integer_dot, facts->is_gpu,
                  has_exact_divide, is_batch, facts->is_mesa);
    TL_TRY(expand(outline, NULL, source));
    return tl_text_status(source);
}
