/* What the resampling kernels share with the host. An int64_t is the offset of a table. */
#ifndef TL_GPU_STAGES_RESAMPLE_PARAMETERS_H
#define TL_GPU_STAGES_RESAMPLE_PARAMETERS_H

#include "gpu/kernels/shared.h"

enum { TL_FIXED_BITS = 22, TL_FIXED_HALF = 1 << (TL_FIXED_BITS - 1) }; /* of an 8-bit weight */

enum {
    TL_LINE_LANES = 32, /* line.cl: threads along a row */
    TL_QUAD = 4,        /* 8-bit samples in a word: neighbours in a row, or in a column */
    TL_CHUNK_ROWS = 32, /* source rows that a tile takes at a time, unless they are too large */
    TL_SHORTEST_CHUNK = 8,
    TL_CHUNK_QUADS = TL_CHUNK_ROWS / TL_QUAD,
    TL_PIECE_BYTES = 16, /* the widest access to memory */
    TL_FOUR = 4,         /* scalar.cl: neighbouring outputs that a thread makes together, */
    TL_FOUR_INPUTS = 2   /* and the inputs that it reads at once */
};

#define TL_SLOT_BYTES(words) ((words) == 3 ? 16 : 4 * (words))
#define TL_NO_TAP 0x7FC00000u /* scalar.cl: a float weight that is not applied */

/* On tensor cores a band is the weights of 8 outputs: a header, then for each slab of 16 inputs
 * and each limb, a word for each lane. */
enum {
    TL_WARP_LANES = 32,
    TL_BAND_OUTPUTS = 8,
    TL_SLAB_INPUTS = 16,
    TL_LIMBS = 3,
    TL_LONG_SLABS = 8, /* the most that a warp keeps in its registers */
    TL_BAND_START = 0, /* the header's words: the input where the first slab starts, */
    TL_BAND_END = 1,   /* and the one past the last that counts */
    TL_BAND_HEADER_WORDS = 4,
    TL_SLAB_WORDS = TL_LIMBS * TL_WARP_LANES,
    TL_WORD_SAMPLES = 32, /* of a row, that a warp filters vertically at once: a word a lane */
    TL_RUN_LANES = 8,     /* that lie side by side in that pass */
    TL_SEGMENT_WORDS = 2,
    TL_SEGMENT_SAMPLES = TL_SEGMENT_WORDS * TL_WORD_SAMPLES,
    TL_ALPHAS = 256
};

#define TL_SEGMENT_COLUMNS(channels) (TL_SEGMENT_SAMPLES / ((channels) == 3 ? 4 : (channels)))

/* A warp's rows of results in shared memory. Each is an odd number of pieces, with one to spare.
 * flush_pieces reads a piece before the first, and a few past the last. */
#define TL_OUT_PITCH(words) ((words)*TL_WORD_SAMPLES + TL_PIECE_BYTES)
#define TL_OUT_BYTES(words) (TL_BAND_OUTPUTS * TL_OUT_PITCH(words) + 4 * TL_PIECE_BYTES)

typedef struct tl_axis_tables {
    int64_t spans; /* for each output, two words: its first input, and the one past its last */
    int64_t weights;
    int32_t size;     /* of an output's weights or a group's, in the kernel's own unit */
    uint32_t initial; /* scalar.cl: the bits that a sum starts with */
} tl_axis_tables;
TL_ASSERT_SIZE(tl_axis_tables, 24);

/* Rows in shared memory, in bytes. */
typedef struct tl_shared_rows {
    int32_t at, pitch;
} tl_shared_rows;
TL_ASSERT_SIZE(tl_shared_rows, 8);

/* sweep.cl takes inputs a step at a time. A step's weights are a header, then for each input a
 * float for each open output, the oldest first. */
enum {
    TL_STEP_INPUTS = 8,
    /* The header's words: */
    TL_STEP_ENDINGS = 0, /* a bit for each input that ends the oldest output, and the bytes below */
    TL_STEP_ENDED = 1,   /* how many outputs earlier steps have ended */
    TL_STEP_CLOSINGS = 2, /* for each input a byte: the open outputs whose first block it ends */
    TL_STEP_NEWEST = 4,   /* for each ending, its weight for the output that then gets a place */
    TL_STEP_HEADER_WORDS = TL_STEP_NEWEST + TL_STEP_INPUTS,
    TL_STEP_HAS_TWO_BIT = 8, /* a bit for each ending of an output that has two blocks */
    TL_STEP_COUNT_BIT = 16,  /* how many outputs this step ends */
    TL_STEP_COMING_BIT = 24, /* and the next */
    TL_SWEEP_MAILBOX_BYTES = 8,
    TL_SWEEP_LEVELS = 256
};

#define TL_STEP_WORDS(open) (TL_STEP_HEADER_WORDS + TL_STEP_INPUTS * (open))
/* An output may end up to a step after its last input. */
#define TL_STEPS_FOR(inputs) (((uint32_t)(inputs)-1) / TL_STEP_INPUTS + 2)
/* Pixels of each row that a warp stages at once. They take an odd number of pieces, with one more
 * for each plane that may be skewed. */
#define TL_SWEEP_BLOCK(pixel_bytes) ((pixel_bytes) <= 6 ? 2 * TL_STEP_INPUTS : TL_STEP_INPUTS)
#define TL_SWEEP_PITCH(pixel_bytes, skewed)                                                        \
    (((TL_SWEEP_BLOCK(pixel_bytes) * (pixel_bytes) / TL_PIECE_BYTES + (skewed)) | 1) *             \
     TL_PIECE_BYTES)
/* An output of every thread, and a channel of that. Pairs of words from 16 neighbouring outputs lie
 * in different banks, and with three channels so do those from 16 neighbouring samples. */
#define TL_HELD_CHANNEL_WORDS(threads, channels) ((threads) + ((channels) == 3 ? 2 : 0))
#define TL_HELD_BYTES(threads, channels) (4 * ((threads) * (channels) + ((channels) == 3 ? 6 : 2)))

typedef struct tl_sweep_parameters {
    tl_axis_tables along, cross;
    int64_t levels;          /* the table that bytes are looked up in, if the kernel spreads it */
    int32_t length, breadth; /* of a tile, in outputs along the sweep and across it */
    int32_t batch;           /* the most outputs that a line holds */
    int32_t kept;            /* places past the held outputs that may hold a first block */
    int32_t steps_at, fours_at, staged_at, held_at; /* in shared memory */
} tl_sweep_parameters;
TL_ASSERT_SIZE(tl_sweep_parameters, 88);

typedef struct tl_tile_parameters {
    tl_axis_tables x, y;
    int64_t finished;      /* [q]: how many output rows need only the first 4 q source rows */
    int32_t columns, rows; /* outputs of a group */
    int32_t chunk_rows;
    int32_t ring_bytes;
    tl_shared_rows ring; /* horizontal results */
    tl_shared_rows in;   /* a chunk of the source */
    tl_shared_rows out;  /* 8-bit results on their way out; a pitch of 0 if they go directly */
    int32_t across_at, down_at; /* copies of the tile's weights */

    /* Tensor cores only. */
    int64_t restorers;               /* TL_ALPHAS words: 2^16 times 255 / alpha, rounded up */
    int32_t restorers_at;            /* their copy */
    int32_t quad_pitch, plane_pitch; /* of `in` */
    int32_t skew_mask;               /* the bits of its address that a byte keeps there */
    int32_t box_bytes;               /* of a row, if chunks come through a tensor map; or 0 */
    int32_t mailbox_at;
    int32_t parts_at, part_bits; /* 2^part_bits warps share a horizontal band */
} tl_tile_parameters;
TL_ASSERT_SIZE(tl_tile_parameters, 144);

/* dot.cl: a tile has at most 2^TL_DOT_WIDEST_BITS columns. */
enum { TL_DOT_WIDEST_BITS = 7 };

#define TL_DOT_STACK(channels) ((channels) | 1) /* squares that four pixels take, to vary banks */
#define TL_DOT_WORDS(channels) ((channels) == 1 ? 2 : (channels)) /* of a row, made together */
#define TL_DOT_RING_PITCH(samples) (TL_QUAD * (samples) | TL_PIECE_BYTES)
#define TL_LAST_QUAD 0x80000000u /* marks the end of an output's weights */

typedef struct tl_dot_parameters {
    tl_tile_parameters tile;  /* an axis that is left alone has a `size` of 0 */
    int32_t squares;          /* of four pixels, along a row of the source */
    uint32_t squares_inverse; /* 2^31 / squares, rounded up */
    int64_t chunk_step;       /* bytes of the source from one chunk to the next */
    int64_t row_step;         /* bytes of the result from a thread's row to its next, */
    int32_t weight_step;      /* and of its weights */
    int32_t column_bits;      /* there are 2^column_bits columns */
} tl_dot_parameters;
TL_ASSERT_SIZE(tl_dot_parameters, sizeof(tl_tile_parameters) + 32);

/* For the kernels that filter the source's own rows vertically: see runs.clh. */
typedef struct tl_run_parameters {
    tl_tile_parameters tile;
    tl_shared_rows source;
    int32_t plane_pitch; /* of `source` */
    int32_t room_bytes;  /* tensor_vertical.cl: of a step of the source, with its weights */
} tl_run_parameters;
TL_ASSERT_SIZE(tl_run_parameters, 160);

#endif
