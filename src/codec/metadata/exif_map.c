/* GeoTIFF ties pixels to a map by a point and a scale, by a matrix, or by many points. */
#include "codec/metadata/exif_page.h"

#include <string.h>

enum {
    SCALE = 33550,
    TIE_POINTS = 33922,
    MATRIX = 34264,
    KEYS = 34735,
    SENSOR_MODEL = 50844 /* rational polynomials */
};
enum { TIE_NUMBERS = 6, MATRIX_NUMBERS = 16 };

static const tl_exif_entry *find(const tl_exif *exif, unsigned tag) {
    return tl_exif_find(exif, TL_EXIF_MAIN, tag);
}

bool tl_exif_has_map(const tl_exif *exif) {
    return find(exif, TIE_POINTS) || find(exif, MATRIX) || find(exif, SENSOR_MODEL);
}

/* Whether whole coordinates are the centres of pixels, and not their corners. */
static bool counts_from_centres(const tl_exif *exif) {
    enum { KEY_NUMBERS = 4, RASTER_TYPE = 1025, PIXEL_IS_POINT = 2 };
    const tl_exif_entry *keys = find(exif, KEYS);
    for (uint32_t at = KEY_NUMBERS; keys && at < keys->count; at += KEY_NUMBERS)
        if (tl_exif_number(keys, at, 0) == RASTER_TYPE)
            return tl_exif_number(keys, at + 3, 0) == PIXEL_IS_POINT;
    return false;
}

static void read_numbers(const tl_exif_entry *entry, double *numbers, uint32_t count) {
    for (uint32_t index = 0; index < count; index++)
        numbers[index] = tl_exif_number(entry, index, 0);
}

static tl_status set_numbers(tl_exif *exif, unsigned tag, const double *numbers, uint32_t count) {
    return tl_exif_set(exif, TL_EXIF_MAIN, tag, TL_EXIF_DOUBLE, count, numbers);
}

static tl_status move_matrix(tl_exif *exif, double matrix[MATRIX_NUMBERS], tl_map to_source) {
    for (double *row = matrix; row < matrix + MATRIX_NUMBERS; row += 4) {
        const tl_line moved = tl_line_through((tl_line){row[0], row[1], row[3]}, to_source);
        row[0] = moved.per_x, row[1] = moved.per_y, row[3] = moved.origin;
    }
    return set_numbers(exif, MATRIX, matrix, MATRIX_NUMBERS);
}

static tl_status move_scale(tl_exif *exif, tl_map to_source) {
    double tie[TIE_NUMBERS], scale[3];
    read_numbers(find(exif, TIE_POINTS), tie, TIE_NUMBERS);
    read_numbers(find(exif, SCALE), scale, 3);
    const tl_map to_map = {{scale[0], 0, tie[3] - tie[0] * scale[0]},
                           {0, -scale[1], tie[4] + tie[1] * scale[1]}};
    if (!tl_map_is_upright(to_source)) {
        double matrix[MATRIX_NUMBERS] = {scale[0], 0,         0,        to_map.u.origin,
                                         0,        -scale[1], 0,        to_map.v.origin,
                                         0,        0,         scale[2], tie[5] - tie[2] * scale[2],
                                         0,        0,         0,        1};
        tl_exif_remove(exif, TL_EXIF_MAIN, SCALE);
        tl_exif_remove(exif, TL_EXIF_MAIN, TIE_POINTS);
        return move_matrix(exif, matrix, to_source);
    }
    const tl_map moved = tl_map_through(to_map, to_source);
    TL_TRY(set_numbers(exif, SCALE, (double[]){moved.u.per_x, -moved.v.per_y, scale[2]}, 3));
    return set_numbers(exif, TIE_POINTS,
                       (double[]){0, 0, tie[2], moved.u.origin, moved.v.origin, tie[5]},
                       TIE_NUMBERS);
}

static void move_points(const tl_exif_entry *points, tl_map to_result) {
    double *tie = (double *)points->value.data;
    for (uint32_t left = points->count / TIE_NUMBERS; left > 0; left--, tie += TIE_NUMBERS) {
        const double x = tie[0], y = tie[1];
        tie[0] = tl_line_at(to_result.u, x, y);
        tie[1] = tl_line_at(to_result.v, x, y);
    }
}

tl_status tl_exif_move_map(tl_exif *exif, const tl_page *page, const tl_changes *changes,
                           const char **lost) {
    if (tl_is_unmoved(changes, &page->shape))
        return TL_OK;
    tl_map to_source = changes->to_source;
    if (counts_from_centres(exif)) {
        const tl_map to_corners = {{1, 0, 0.5}, {0, 1, 0.5}};
        to_source =
            tl_map_through(tl_map_inverse(to_corners), tl_map_through(to_source, to_corners));
    }
    if (find(exif, SENSOR_MODEL))
        *lost = "its sensor model (RPC), which the steps would make untrue";
    tl_exif_remove(exif, TL_EXIF_MAIN, SENSOR_MODEL);
    if (isnan(to_source.u.origin) && tl_exif_has_map(exif)) {
        *lost = "its place on the map, which a perspective would make untrue";
        tl_exif_remove(exif, TL_EXIF_MAIN, MATRIX);
        tl_exif_remove(exif, TL_EXIF_MAIN, TIE_POINTS);
        tl_exif_remove(exif, TL_EXIF_MAIN, SCALE);
    }
    if (find(exif, MATRIX)) {
        double matrix[MATRIX_NUMBERS];
        read_numbers(find(exif, MATRIX), matrix, MATRIX_NUMBERS);
        TL_TRY(move_matrix(exif, matrix, to_source));
    }
    const tl_exif_entry *points = find(exif, TIE_POINTS);
    if (points && find(exif, SCALE))
        return move_scale(exif, to_source);
    if (points && points->type == TL_EXIF_DOUBLE)
        move_points(points, tl_map_inverse(to_source));
    return TL_OK;
}
