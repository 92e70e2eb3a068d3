/* --kernel: the user's own kernel. Here it is only parsed; a GPU back end runs it. */
#include "plan/kernel_source.h"
#include "steps/kernel_file.h"
#include "steps/step.h"

enum { WIDTH, HEIGHT, BYTES_PER_PIXEL, VARIABLES };

/* A whole number times variables, such as $width*3. One that was not given has the factor 0. */
typedef struct product {
    double factor;
    int powers[VARIABLES];
} product;

typedef struct own_kernel {
    tl_user_kernel kernel; /* without its formats, and all that a product gives */
    product *products;     /* for each argument: its value, or its buffer's count */
    product size[2], global[2], local[2];
    tl_format format; /* either half may be 0 */
} own_kernel;

static const tl_key_info KEYS[] = {
    {"size", "WxH", NULL, "the output's size; the input's by default"},
    {"pixel", "FORMAT", NULL, "the output's pixel format; the input's by default"},
    {"define", "NAME=VALUE", NULL, "a macro for the compiler; may be given again"},
    {"global", "N or WxH", NULL, "the work-items; one for each pixel of the output by default"},
    {"local", "N or WxH", NULL,
     "the work-items of a group; the range is rounded up to whole groups"},
};

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static size_t identifier_length(const char *text) {
    return strspn(text, LETTERS) ? strspn(text, LETTERS "0123456789") : 0;
}

static bool is_identifier(const char *text) {
    return *text && !text[identifier_length(text)];
}

static const char *keep(tl_arena *arena, const char *text, size_t length) {
    char *copy = tl_arena_allocate(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

static const char *keep_all(tl_arena *arena, const char *text) {
    return keep(arena, text, strlen(text));
}

static tl_status keep_source(tl_arena *arena, const char *source, tl_user_kernel *kernel) {
    tl_text plain = {0};
    tl_bytes kept;
    tl_source_append_plain(&plain, source);
    tl_text_append(&plain, "", 1);
    TL_TRY(tl_text_keep(&plain, arena, &kept));
    kernel->source = (const char *)kept.data;
    const char *extension = strrchr(kernel->origin, '.');
    kernel->is_cuda = extension && tl_find_choice(".cl|.cu", extension) >= 0
                          ? tl_same_name(extension, ".cu")
                          : tl_source_has(kernel->source, NULL, "__global__");
    return TL_OK;
}

static tl_status read_source(tl_arguments *arguments, tl_user_kernel *kernel) {
    const char *value = arguments->value, *colon = strrchr(value, ':'), *source = arguments->source;
    const char *name = source || !colon ? value : colon + 1;
    if ((!source && !colon) || !is_identifier(name))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is not %s", value,
                       source ? "a kernel's name" : "FILE.cl:NAME or FILE.cu:NAME");
    kernel->name = keep_all(arguments->arena, name);
    kernel->origin = source ? "source" : keep(arguments->arena, value, (size_t)(colon - value));
    if (!kernel->name || !kernel->origin)
        return TL_ERROR_MEMORY;
    if (!source && !(source = tl_read_text(arguments, kernel->origin, "source")))
        return arguments->status;
    return keep_source(arguments->arena, source, kernel);
}

static tl_status read_define(tl_arena *arena, const char *text, const char **define) {
    const size_t length = identifier_length(text);
    if (!length || (text[length] && text[length] != '=') || strpbrk(text, "\r\n\\"))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "define must be NAME or NAME=VALUE, on one line and without a backslash");
    return (*define = keep_all(arena, text)) ? TL_OK : TL_ERROR_MEMORY;
}

static bool scan_factor(const char **cursor, product *all) {
    static const char *const NAMES[VARIABLES] = {"$width", "$height", "$bpp"};
    for (int i = 0; i < VARIABLES; i++)
        if (strlen(*cursor) >= strlen(NAMES[i]) &&
            tl_same_name_n(*cursor, strlen(NAMES[i]), NAMES[i])) {
            *cursor += strlen(NAMES[i]);
            all->powers[i]++;
            return true;
        }
    int64_t number;
    if (!tl_scan_integer(cursor, &number) || number < 1)
        return false;
    all->factor *= (double)number;
    return true;
}

static bool scan_product(const char **cursor, product *all) {
    for (*all = (product){.factor = 1}; scan_factor(cursor, all); ++*cursor)
        if (**cursor != '*')
            return true;
    return false;
}

static double value_of(const product *all, const tl_shape *in) {
    const double variables[] = {(double)in->width, (double)in->height, tl_format_bytes(in->format)};
    double value = all->factor;
    for (int i = 0; i < VARIABLES; i++)
        value *= pow(variables[i], all->powers[i]);
    return value;
}

/* It saturates, far beyond what any check allows. */
static int64_t count_of(const product *all, const tl_shape *in) {
    return (int64_t)fmin(value_of(all, in), 0x1p52);
}

static tl_status read_range(const tl_pair *pair, bool may_be_one, product *sides) {
    const char *cursor = pair->value;
    bool is_right = scan_product(&cursor, &sides[0]);
    sides[1] = (product){0};
    if (is_right && (*cursor || !may_be_one))
        is_right = (*cursor == 'x' || *cursor == 'X') &&
                   (cursor++, scan_product(&cursor, &sides[1])) && !*cursor;
    return is_right ? TL_OK
                    : TL_FAIL(TL_ERROR_ARGUMENT,
                              "%s must be %sWxH, of numbers from 1 up, $width or $height, not '%s' "
                              "(quote a $ from the shell)",
                              pair->key, may_be_one ? "N or " : "", pair->value);
}

static tl_status read_buffer(tl_arena *arena, const char *text, tl_user_argument *argument,
                             product *count) {
    const char *cursor = text + identifier_length(text);
    if (!(argument->buffer = keep(arena, text, (size_t)(cursor - text))))
        return TL_ERROR_MEMORY;
    if (cursor == text ||
        (*cursor && (*cursor++ != ':' || !scan_product(&cursor, count) || *cursor)))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'buffer:%s' is not buffer:NAME or buffer:NAME:COUNT",
                       text);
    return TL_OK;
}

static tl_status read_value(tl_arguments *arguments, const tl_pair *pair,
                            tl_user_argument *argument, product *own) {
    static const char BUFFER[] = "buffer:";
    const char *cursor = pair->value;
    if (*cursor == '@')
        return tl_read_kernel_file(arguments, cursor + 1, argument);
    if (strncmp(cursor, BUFFER, strlen(BUFFER)) == 0)
        return read_buffer(arguments->arena, cursor + strlen(BUFFER), argument, own);
    if ((argument->values = tl_read_list(arguments, cursor, &argument->count)) ||
        arguments->status != TL_OK || (scan_product(&cursor, own) && !*cursor))
        return arguments->status;
    return TL_FAIL(
        TL_ERROR_ARGUMENT,
        "%s must be a number, numbers such as 1:2:3, @FILE, buffer:NAME, $width, $height "
        "or $bpp, not '%s'%s",
        pair->key, pair->value, *pair->value ? "" : " (quote a $ from the shell)");
}

static tl_status read_argument(tl_arguments *arguments, const tl_pair *pair, own_kernel *own,
                               tl_user_argument *list) {
    const size_t at = own->kernel.argument_count++;
    if (!is_identifier(pair->key))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' cannot be an argument's name", pair->key);
    for (size_t i = 0; i < at; i++)
        if (strcmp(list[i].name, pair->key) == 0)
            return TL_FAIL(TL_ERROR_ARGUMENT, "the argument '%s' is given twice", pair->key);
    if (!(list[at].name = keep_all(arguments->arena, pair->key)))
        return TL_ERROR_MEMORY;
    return read_value(arguments, pair, &list[at], &own->products[at]);
}

/* A kernel may well have an argument called size: that is one without an x between its sides. */
static bool is_size(const tl_pair *pair) {
    return tl_same_name(pair->key, "size") && strpbrk(pair->value, "xX");
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    own_kernel *own = settings;
    tl_arena *arena = arguments->arena;
    const char **defines = tl_arena_allocate(arena, arguments->count, sizeof *defines);
    tl_user_argument *list = tl_arena_allocate(arena, arguments->count, sizeof *list);
    own->products = tl_arena_allocate(arena, arguments->count, sizeof *own->products);
    if (!defines || !list || !own->products)
        return TL_ERROR_MEMORY;
    own->kernel.defines = defines;
    own->kernel.arguments = list;
    TL_TRY(read_source(arguments, &own->kernel));
    for (const tl_pair *pair = arguments->pairs; pair < arguments->pairs + arguments->count; pair++)
        if (is_size(pair))
            TL_TRY(read_range(pair, false, own->size));
        else if (strcmp(pair->key, "global") == 0)
            TL_TRY(read_range(pair, true, own->global));
        else if (strcmp(pair->key, "local") == 0)
            TL_TRY(read_range(pair, true, own->local));
        else if (tl_same_name(pair->key, "pixel"))
            TL_TRY(tl_format_parse_partial(pair->value, &own->format));
        else if (tl_same_name(pair->key, "define"))
            TL_TRY(read_define(arena, pair->value, &defines[own->kernel.define_count++]));
        else
            TL_TRY(read_argument(arguments, pair, own, list));
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const own_kernel *own = settings;
    tl_shape *image = &flow->shape;
    for (size_t i = 0; flow->bands && i < own->kernel.argument_count; i++)
        if (own->kernel.arguments[i].buffer)
            return TL_FAIL(TL_ERROR_ARGUMENT, "a kernel with a buffer takes at most four channels");
    if (own->size->factor > 0) { /* what it does is not known, so it is taken to scale */
        const int64_t width = count_of(&own->size[0], image),
                      height = count_of(&own->size[1], image);
        const tl_map map = {{(double)image->width / (double)width, 0, 0},
                            {0, (double)image->height / (double)height, 0}};
        tl_note_move(flow, map, false, NULL);
        image->width = width;
        image->height = height;
    }
    if (TL_FORMAT_BANDS(own->format))
        return TL_FAIL(TL_ERROR_ARGUMENT, "a kernel's pixel has at most four channels");
    image->format = tl_format_complete(own->format, image->format);
    TL_TRY(tl_format_check(image->format));
    image->premultiplied &= tl_format_has_alpha(image->format);
    return TL_OK;
}

static bool copy_argument(tl_arena *arena, const product *own, const tl_shape *in,
                          tl_user_argument *copy) {
    tl_user_picture *picture = &copy->picture;
    const double value = value_of(own, in);
    if (!(copy->name = keep_all(arena, copy->name)))
        return false;
    if (picture->pixels)
        return (picture->pixels = tl_arena_duplicate(arena, picture->pixels,
                                                     tl_user_picture_bytes(picture))) != NULL;
    if (copy->buffer) {
        copy->count = (size_t)count_of(own, in);
        return (copy->buffer = keep_all(arena, copy->buffer)) != NULL;
    }
    copy->count = copy->values ? copy->count : 1;
    copy->values =
        tl_arena_duplicate(arena, copy->values ? copy->values : &value, copy->count * sizeof value);
    return copy->values != NULL;
}

/* A plan outlives its pipeline, so it gets copies. */
static bool copy_kernel(tl_arena *arena, const own_kernel *own, const tl_shape *in,
                        tl_user_kernel *copy) {
    const char **defines = tl_arena_allocate(arena, copy->define_count, sizeof *defines);
    tl_user_argument *list = tl_arena_allocate(arena, copy->argument_count, sizeof *list);
    bool copied = defines && list && (copy->source = keep_all(arena, copy->source)) &&
                  (copy->origin = keep_all(arena, copy->origin)) &&
                  (copy->name = keep_all(arena, copy->name));
    for (size_t i = 0; copied && i < copy->define_count; i++)
        copied = (defines[i] = keep_all(arena, copy->defines[i])) != NULL;
    for (size_t i = 0; copied && i < copy->argument_count; i++) {
        list[i] = copy->arguments[i];
        copied = copy_argument(arena, &own->products[i], in, &list[i]);
    }
    for (int axis = 0; axis < 2; axis++) {
        copy->global[axis] = count_of(&own->global[axis], in);
        copy->local[axis] = count_of(&own->local[axis], in);
    }
    copy->defines = defines;
    copy->arguments = list;
    return copied;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const own_kernel *own = settings;
    tl_stage stage = {.kind = TL_STAGE_USER,
                      .out = {out->width, out->height, tl_format_pixel(out->format)},
                      .user = own->kernel};
    if (!copy_kernel(&builder->plan->arena, own, &in->shape, &stage.user))
        return TL_ERROR_MEMORY;
    stage.user.in_format = in->shape.format;
    stage.user.out_format = out->format;
    tl_add_stage(builder, stage);
    builder->padding_is_set = false;
    return TL_OK;
}

const tl_step_type tl_step_kernel = {
    .info = {.name = "kernel",
             .value = "FILE.cl:NAME",
             .help = "Run your own OpenCL kernel, or a CUDA one from FILE.cu; any other key=value "
                     "binds its argument",
             .example = "turn.cl:rotate,angle=0.785",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .takes_any_key = true,
    .settings_size = sizeof(own_kernel),
    .parse = parse,
    .needs_picture = tl_always,
    .takes_whole_pixels = true,
    .shape = shape,
    .lower = lower,
};
