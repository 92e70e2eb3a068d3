/* --kernel: the user's own OpenCL kernel. Here it is only parsed; the OpenCL back end runs it. */
#include "steps/mask.h"
#include "steps/step.h"

typedef enum variable { NUMBERS, WIDTH, HEIGHT, BYTES_PER_PIXEL } variable;

typedef struct own_kernel {
    tl_user_kernel kernel; /* without its formats, and the values of variables */
    variable *variables;   /* one an argument */
    int64_t width, height;
    tl_format format; /* either half may be 0 */
} own_kernel;

static const tl_key_info KEYS[] = {
    {"size", "WxH", NULL, "the output's size, and the work-items; the input's by default"},
    {"pixel", "FORMAT", NULL, "the output's pixel format; the input's by default"},
    {"define", "NAME=VALUE", NULL, "a macro for the compiler; may be given again"},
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

static tl_status read_source(tl_arguments *arguments, tl_user_kernel *kernel) {
    const char *value = arguments->value, *colon = strrchr(value, ':');
    const char *name = arguments->source || !colon ? value : colon + 1;
    if ((!arguments->source && !colon) || !is_identifier(name))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is not %s", value,
                       arguments->source ? "a kernel's name" : "FILE.cl:NAME");
    kernel->name = keep_all(arguments->arena, name);
    if (arguments->source) {
        kernel->origin = "source";
        kernel->source = keep_all(arguments->arena, arguments->source);
        return kernel->name && kernel->source ? TL_OK : TL_ERROR_MEMORY;
    }
    kernel->origin = keep(arguments->arena, value, (size_t)(colon - value));
    if (!kernel->name || !kernel->origin)
        return TL_ERROR_MEMORY;
    kernel->source = tl_read_text(arguments, kernel->origin, "source");
    return arguments->status;
}

static tl_status read_define(tl_arena *arena, const char *text, const char **define) {
    const size_t length = identifier_length(text);
    if (!length || (text[length] && text[length] != '=') || strpbrk(text, "\r\n\\"))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "define must be NAME or NAME=VALUE, on one line and without a backslash");
    return (*define = keep_all(arena, text)) ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status read_numbers(tl_arguments *arguments, const tl_pair *pair,
                              tl_user_argument *argument) {
    if (*pair->value == '@') {
        tl_mask table;
        const char *content = tl_read_text(arguments, pair->value + 1, "numbers");
        if (!content)
            return arguments->status;
        const tl_status status = tl_mask_parse(content, false, arguments->arena, &table);
        argument->values = table.values;
        argument->count = (size_t)table.width * (size_t)table.height;
        return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "%s", pair->value + 1);
    }
    const size_t capacity = strlen(pair->value) / 2 + 1;
    double *values = tl_arena_allocate(arguments->arena, capacity, sizeof *values);
    if (!values)
        return TL_ERROR_MEMORY;
    argument->values = values;
    argument->count = tl_scan_list(pair->value, values, capacity);
    if (argument->count == 0)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "%s must be a number, numbers such as 1:2:3, @FILE, $width, $height or "
                       "$bpp, not '%s'%s",
                       pair->key, pair->value, *pair->value ? "" : " (quote a $ from the shell)");
    return TL_OK;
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
    own->variables[at] = (variable)(1 + tl_find_choice("$width|$height|$bpp", pair->value));
    return own->variables[at] == NUMBERS ? read_numbers(arguments, pair, &list[at]) : TL_OK;
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    own_kernel *own = settings;
    tl_arena *arena = arguments->arena;
    const char **defines = tl_arena_allocate(arena, arguments->count, sizeof *defines);
    tl_user_argument *list = tl_arena_allocate(arena, arguments->count, sizeof *list);
    own->variables = tl_arena_allocate(arena, arguments->count, sizeof *own->variables);
    if (!defines || !list || !own->variables)
        return TL_ERROR_MEMORY;
    own->kernel.defines = defines;
    own->kernel.arguments = list;
    TL_TRY(read_source(arguments, &own->kernel));
    for (const tl_pair *pair = arguments->pairs; pair < arguments->pairs + arguments->count; pair++)
        /* A kernel may well have an argument called size: that is one without an x. */
        if (tl_same_name(pair->key, "size") && strpbrk(pair->value, "xX"))
            tl_read_size(arguments, pair->value, &own->width, &own->height);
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
    if (own->width) { /* what it does is not known, so it is taken to scale */
        const tl_map map = {{(double)image->width / (double)own->width, 0, 0},
                            {0, (double)image->height / (double)own->height, 0}};
        tl_note_move(flow, map, false, NULL);
        image->width = own->width;
        image->height = own->height;
    }
    if (TL_FORMAT_BANDS(own->format))
        return TL_FAIL(TL_ERROR_ARGUMENT, "a kernel's pixel has at most four channels");
    image->format = tl_format_complete(own->format, image->format);
    TL_TRY(tl_format_check(image->format));
    image->premultiplied &= tl_format_has_alpha(image->format);
    return TL_OK;
}

/* A plan outlives its pipeline, so it gets copies. */
static bool copy_kernel(tl_arena *arena, const own_kernel *own, const tl_shape *in,
                        tl_user_kernel *copy) {
    const double variables[] = {0, (double)in->width, (double)in->height,
                                tl_format_bytes(in->format)};
    const char **defines = tl_arena_allocate(arena, copy->define_count, sizeof *defines);
    tl_user_argument *list = tl_arena_allocate(arena, copy->argument_count, sizeof *list);
    bool copied = defines && list && (copy->source = keep_all(arena, copy->source)) &&
                  (copy->origin = keep_all(arena, copy->origin)) &&
                  (copy->name = keep_all(arena, copy->name));
    for (size_t i = 0; copied && i < copy->define_count; i++)
        copied = (defines[i] = keep_all(arena, copy->defines[i])) != NULL;
    for (size_t i = 0; copied && i < copy->argument_count; i++) {
        const tl_user_argument *given = &copy->arguments[i];
        const double *values = own->variables[i] ? &variables[own->variables[i]] : given->values;
        list[i].count = own->variables[i] ? 1 : given->count;
        list[i].values = tl_arena_duplicate(arena, values, list[i].count * sizeof *values);
        list[i].name = keep_all(arena, given->name);
        copied = list[i].values && list[i].name;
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
    stage.user.kind = in->shape.kind;
    tl_add_stage(builder, stage);
    builder->padding_is_set = false;
    return TL_OK;
}

const tl_step_type tl_step_kernel = {
    .info = {.name = "kernel",
             .value = "FILE.cl:NAME",
             .help = "Run your own OpenCL kernel; any other key=value binds its argument",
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
