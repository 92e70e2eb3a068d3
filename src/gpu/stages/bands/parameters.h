/* The parameters of the kernels for many bands. An int64_t is the offset of a table. */
#ifndef TL_GPU_STAGES_BANDS_PARAMETERS_H
#define TL_GPU_STAGES_BANDS_PARAMETERS_H

#include "gpu/stages/resample/parameters.h"

typedef struct tl_band_count {
    int32_t count;
    uint32_t inverse; /* 2^32 / count, rounded up */
} tl_band_count;
TL_ASSERT_SIZE(tl_band_count, 8);

/* ---- band_move.cl --------------------------------------------------------------------------- */

enum {
    TL_MOVE_PHASES = 4, /* rows that are so far apart are aligned alike */
    TL_MOVE_ROWS = 32   /* of a tile */
};

typedef struct tl_move_line {
    int64_t table; /* of source indices, or -1 */
    int32_t origin, step;
    int32_t stride; /* of the source's axis that it follows, */
    uint32_t size;  /* and its length */
} tl_move_line;
TL_ASSERT_SIZE(tl_move_line, 24);

typedef struct tl_move_parameters {
    tl_band_count bands;
    int64_t fill;
    tl_move_line x, y;
    int32_t lane_bits; /* 2^lane_bits neighbouring threads are in one row */
    int32_t unused;
} tl_move_parameters;
TL_ASSERT_SIZE(tl_move_parameters, 72);

/* ---- band_planes.cl ------------------------------------------------------------------------- */

typedef struct tl_planes_parameters {
    int32_t bands;
    int32_t cell_bits; /* a group takes 2^cell_bits words of each plane */
} tl_planes_parameters;
TL_ASSERT_SIZE(tl_planes_parameters, 8);

/* ---- band_warp.cl --------------------------------------------------------------------------- */

enum { TL_BAND_WARP_SIDE = 16 }; /* of a tile */

typedef struct tl_band_warp_parameters {
    tl_band_count bands;
    int64_t fill, weights;
    int64_t u0, u_per_x, u_per_y, v0, v_per_x, v_per_y;
    int32_t edge, unused;
} tl_band_warp_parameters;
TL_ASSERT_SIZE(tl_band_warp_parameters, 80);

/* ---- band_dot.cl ---------------------------------------------------------------------------- */

/* A thread makes TL_BAND_DOT_WORDS words at once: down a chunk of that many quads, or along a row.
 */
enum { TL_BAND_DOT_WORDS = 4, TL_BAND_DOT_CHUNK = TL_BAND_DOT_WORDS * TL_QUAD };

typedef struct tl_band_dot_parameters {
    tl_axis_tables x, y;
    tl_band_count bands;
    tl_band_count lanes;   /* that share a row in the second pass */
    int32_t columns, rows; /* of a tile; the first is a multiple of 4 TL_BAND_DOT_WORDS */
    tl_shared_rows in;     /* the horizontal results lie first in shared memory */
    int32_t across_at, down_at;
} tl_band_dot_parameters;
TL_ASSERT_SIZE(tl_band_dot_parameters, 2 * sizeof(tl_axis_tables) + 40);

/* ---- band_filter.cl ------------------------------------------------------------------------- */

enum { TL_FILTER_LANES = 64 }; /* the most threads that share four rows of the source */

#define TL_ABSENT_TAP 0x7FC00000u /* a float weight that is not applied */

/* A block is four neighbouring outputs. Its record is a uint4 with its first input and the count of
 * them, and then for each input a uint4 with the four weights. */
typedef struct tl_filter_axis {
    int64_t records;
    int32_t size;     /* of a record, in uint4s */
    int32_t step;     /* to the next; 0 if one serves all blocks, each four inputs further on */
    int32_t lead;     /* inputs are counted from so many before the image */
    uint32_t initial; /* the bits that a sum starts with */
} tl_filter_axis;
TL_ASSERT_SIZE(tl_filter_axis, 24);

typedef struct tl_band_filter_parameters {
    tl_band_count bands;
    tl_filter_axis x, y;
    int64_t finished;           /* [q]: how many blocks need only the first q source rows */
    int32_t blocks_x, blocks_y; /* of a tile */
    uint32_t lanes_inverse;     /* 2^32 / (blocks_x * bands), rounded up */
    int32_t in_pitch;           /* the rest counts uint4s of shared memory */
    int32_t ring_at, ring_rows; /* horizontal results */
    int32_t across_at, down_at; /* records */
    int32_t down_size;          /* of those that one chunk completes */
    int32_t edge;
    float offset;
    int32_t unused;
} tl_band_filter_parameters;
TL_ASSERT_SIZE(tl_band_filter_parameters, 112);

#endif
