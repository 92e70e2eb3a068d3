/* Affine maps between the pixels of two images. Pixel (x, y) is the unit square at (x, y). */
#ifndef TL_IMAGE_MAP_H
#define TL_IMAGE_MAP_H

#include <stdbool.h>

/* One coordinate of the input as a function of a point (x, y) of the output, both continuous. */
typedef struct tl_line {
    double per_x, per_y, origin;
} tl_line;

typedef struct tl_map {
    tl_line u, v;
} tl_map;

#define TL_IDENTITY ((tl_map){{1, 0, 0}, {0, 1, 0}})
/* Stands for one that is not affine. It stays so through other maps. */
#define TL_NO_MAP ((tl_map){{NAN, NAN, NAN}, {NAN, NAN, NAN}})

static inline double tl_line_at(tl_line line, double x, double y) {
    return line.per_x * x + line.per_y * y + line.origin;
}

/* The same coordinate as a function of the output of a later map. */
static inline tl_line tl_line_through(tl_line line, tl_map later) {
    return (tl_line){line.per_x * later.u.per_x + line.per_y * later.v.per_x,
                     line.per_x * later.u.per_y + line.per_y * later.v.per_y,
                     tl_line_at(line, later.u.origin, later.v.origin)};
}

static inline tl_map tl_map_through(tl_map map, tl_map later) {
    return (tl_map){tl_line_through(map.u, later), tl_line_through(map.v, later)};
}

static inline double tl_map_determinant(tl_map map) {
    return map.u.per_x * map.v.per_y - map.u.per_y * map.v.per_x;
}

static inline tl_map tl_map_inverse(tl_map map) {
    const tl_line u = map.u, v = map.v;
    const double by = tl_map_determinant(map);
    return (tl_map){{v.per_y / by, -u.per_y / by, (u.per_y * v.origin - u.origin * v.per_y) / by},
                    {-v.per_x / by, u.per_x / by, (u.origin * v.per_x - u.per_x * v.origin) / by}};
}

/* Whether it only scales and shifts. */
static inline bool tl_map_is_upright(tl_map map) {
    return map.u.per_y == 0 && map.v.per_x == 0 && map.u.per_x > 0 && map.v.per_y > 0;
}

#endif
