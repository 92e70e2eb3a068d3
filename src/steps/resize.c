/* --resize: its keys. */
#include "steps/resize.h"

static const tl_key_info KEYS[] = {
    /* In the order of tl_filter, and then two more names. */
    {"filter",
     "lanczos3|bicubic|hamming|bilinear|box|nearest|lanczos2|lanczos4|mitchell|mks2013|mks2021|"
     "lanczos|nearest-exact",
     "lanczos3", "all but lanczos2, lanczos4 and mitchell are Pillow's; lanczos is lanczos3"},
    {"fit", "stretch|inside|outside|cover|pad", "stretch",
     "exactly WxH; keep the ratio inside or outside it; outside and crop; inside and pad"},
    {"round", "nearest|down|even", "nearest",
     "how a derived side is rounded; even takes a half to even"},
    TL_KEY_CENTER,
    {"enlarge", "yes|no", "yes", "whether the image may grow"},
    {"region", "X0:Y0:X1:Y1", NULL, "resize this fractional part of the source: Pillow's box"},
    {"edge", "renormalize|mirror|clamp", "renormalize",
     "drop the taps outside the image, or fold them back"},
    {"light", "encoded | linear | GAMMA", "encoded",
     "average the stored values, or light through the sRGB curve or a gamma"},
    {"precision", "default|high", "default", "high keeps floats between the passes"},
    {"match", "pillow13|pillow12|torchvision|opencv", "pillow13", "whose bytes 8-bit images get"},
    TL_KEY_FILL,
};

void tl_translate_geometry(tl_arguments *arguments, const char *mark, const int64_t sides[2],
                           bool can_enlarge) {
    const char *keys =
        strcmp(mark, ">") == 0 ? (can_enlarge ? ",fit=inside,enlarge=no" : "")
        : strcmp(mark, "^") == 0
            ? (can_enlarge ? ",fit=outside (or fit=cover, which also crops)" : ",fit=cover")
        : strcmp(mark, "!") == 0 && can_enlarge ? ""
                                                : NULL;
    if (keys && (sides[0] || sides[1]))
        tl_reject(arguments, "for ImageMagick's '%s', write %.*s%s", arguments->value,
                  (int)(mark - arguments->value), arguments->value,
                  sides[0] && sides[1]          ? keys
                  : *mark == '>' && can_enlarge ? ",enlarge=no"
                                                : "");
}

static void read_target(tl_arguments *arguments, tl_resizing *resizing) {
    const char *text = arguments->value, *cursor = text;
    if (tl_scan_number(&cursor, &resizing->percent) && strcmp(cursor, "%") == 0) {
        if (resizing->percent <= 0)
            tl_reject(arguments, "a percentage must be above 0, not %s", text);
        return;
    }
    const double factor = *cursor ? 0 : resizing->percent;
    if (factor > 0 && (factor != floor(factor) || factor < 10))
        tl_reject(arguments, "'%s' is no size: for that factor, write %g%%", text, 100 * factor);
    if (factor > 0)
        tl_reject(arguments, "'%s' is no size: write %sx for that width, or %sx%s,fit=inside", text,
                  text, text, text);
    resizing->percent = 0;
    cursor = text;
    const int64_t *sides = resizing->sides;
    const int places = tl_scan_sides(arguments, &cursor, resizing->sides);
    const bool is_complete = places == 3 ? sides[0] && sides[1] && sides[2] : sides[0] || sides[1];
    tl_translate_geometry(arguments, cursor, sides, true);
    if (places < 2 || !is_complete || *cursor)
        tl_reject(arguments, "'%s' is no size: write WxH, Wx, xH or N%%%s", text,
                  *cursor == ',' ? ", and then any keys as in ,filter=bicubic" : "");
}

static void read_region(tl_arguments *arguments, tl_resizing *resizing) {
    const char *text = tl_key_given(arguments, "region");
    const double *region = resizing->region;
    resizing->has_region = text != NULL;
    if (text && (tl_scan_list(text, resizing->region, 4) != 4 || region[0] < 0 || region[1] < 0 ||
                 region[2] > TL_MAX_SIDE || region[3] > TL_MAX_SIDE || region[0] >= region[2] ||
                 region[1] >= region[3]))
        tl_reject(arguments,
                  "region must be X0:Y0:X1:Y1 with 0 <= X0 < X1 and 0 <= Y0 < Y1, "
                  "not '%s'",
                  text);
}

static void read_light(tl_arguments *arguments, tl_resizing *resizing) {
    const char *text = tl_key_text(arguments, "light");
    const int named = tl_find_choice("encoded|linear", text);
    resizing->light = named < 0 ? TL_LIGHT_GAMMA : (tl_light)named;
    if (named < 0)
        resizing->gamma =
            tl_read_number(arguments, "light, unless it is encoded or linear,", text, 0.2, 5);
}

static void check_combination(tl_arguments *arguments, const tl_resizing *resizing) {
    const tl_filter filter = resizing->filter;
    if (resizing->fit >= TL_FIT_COVER && !(resizing->sides[0] && resizing->sides[1]))
        tl_reject(arguments, "fit=%s needs both sides: WxH", tl_key_text(arguments, "fit"));
    if (resizing->fit != TL_FIT_PAD && tl_key_given(arguments, "fill"))
        tl_reject(arguments, "fill=COLOUR goes with fit=pad only");
    if (resizing->match < TL_MATCH_TORCHVISION)
        return;
    if (resizing->match == TL_MATCH_OPENCV &&
        ((filter != TL_FILTER_BILINEAR && filter != TL_FILTER_BOX && filter != TL_FILTER_NEAREST) ||
         resizing->is_nearest_exact || resizing->sides[2]))
        tl_reject(arguments, "match=opencv has only the filters bilinear, box (INTER_AREA) and "
                             "nearest, and no depth");
    if (resizing->match == TL_MATCH_TORCHVISION && filter != TL_FILTER_BILINEAR &&
        filter != TL_FILTER_BICUBIC && filter != TL_FILTER_LANCZOS3 && filter != TL_FILTER_NEAREST)
        tl_reject(arguments, "match=torchvision has only the filters bilinear, bicubic, lanczos3 "
                             "and nearest");
    if (resizing->has_region || resizing->edge != TL_EDGE_ZERO || resizing->is_precise ||
        resizing->light != TL_LIGHT_ENCODED)
        tl_reject(arguments, "match=%s has no region, edge, light or precision",
                  tl_key_text(arguments, "match"));
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    static const tl_edge edges[] = {TL_EDGE_ZERO, TL_EDGE_MIRROR, TL_EDGE_CLAMP};
    tl_resizing *resizing = settings;
    read_target(arguments, resizing);
    enum { LANCZOS = TL_FILTER_MKS2021 + 1, NEAREST_EXACT };
    const int filter = tl_key_choice(arguments, "filter");
    resizing->is_nearest_exact = filter == NEAREST_EXACT;
    resizing->filter = filter == LANCZOS         ? TL_FILTER_LANCZOS3
                       : filter == NEAREST_EXACT ? TL_FILTER_NEAREST
                                                 : (tl_filter)filter;
    resizing->names_filter = tl_key_given(arguments, "filter") != NULL;
    resizing->fit = (tl_fit)tl_key_choice(arguments, "fit");
    resizing->rounds_down = tl_key_choice(arguments, "round") == 1;
    resizing->rounds_to_even = tl_key_choice(arguments, "round") == 2;
    resizing->centres_to_even = tl_key_choice(arguments, "center") == 1;
    resizing->never_enlarges = !tl_key_is_yes(arguments, "enlarge");
    resizing->edge = edges[tl_key_choice(arguments, "edge")];
    resizing->is_precise = tl_key_choice(arguments, "precision") == 1;
    resizing->match = (tl_match)tl_key_choice(arguments, "match");
    if (resizing->match == TL_MATCH_OPENCV && !resizing->names_filter)
        resizing->filter = TL_FILTER_BILINEAR;
    resizing->fill = tl_key_fill(arguments, "fill");
    read_region(arguments, resizing);
    read_light(arguments, resizing);
    check_combination(arguments, resizing);
    return TL_OK;
}

const tl_step_type tl_step_resize = {
    .info = {.name = "resize",
             .value = "WxH | Wx | xH | N% | WxHxD",
             .help = "Resize with Pillow's bytes; a side left out keeps the aspect ratio",
             .example = "224x224,fit=cover,filter=bicubic",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_resizing),
    .parse = parse,
    .shape = tl_resize_shape,
    .lower = tl_resize_lower,
};
