/* Turns a pipeline into a plan. */
#ifndef TL_STEPS_PIPELINE_H
#define TL_STEPS_PIPELINE_H

#include "base/lru.h"
#include "plan/plan.h"

/* All that a plan depends on. Zero is the default of every field but `input`. */
enum { TL_FIRST_TRANSPOSING_ORIENTATION = 5 };

typedef struct tl_plan_request {
    const tl_pipeline *pipeline;       /* NULL has no steps */
    size_t entry;                      /* the image, for steps that have values for each */
    bool skips_own_crop, skips_resize; /* as if the image had the size that they give */
    tl_shape input;                    /* as it lies in memory, or leaves the decoder */

    bool is_picture_file; /* so that a fill's numbers are 8-bit colours */

    /* Before the steps. */
    int orientation; /* EXIF's 1 to 8, to be undone */
    int shrink;      /* the decoder shrank by this, as tl_pipeline_shrink allowed, */
    int64_t full_width, full_height; /* from this stored size */
    tl_bytes profile;                /* for --srgb */
    bool to_srgb;                    /* convert from `profile` in any case */
    double aspect;                   /* of stored pixels that --thumbnail is to make square, or 0 */
    const tl_palette *palette;       /* if the samples are its indices, and fills are among them */

    /* After the steps: make the result fit a file that holds this format, if it is not 0. Alpha
     * that is lost is flattened over white, and bands are left out. uint8 and uint16 count as
     * unorm8 and unorm16. */
    tl_format store_format;
    bool store_premultiplied;

    bool no_fuse;
    uint64_t max_pixels;
    tl_lru *weights; /* a cache of them, or NULL */
} tl_plan_request;

/* Finds only the result's shape, and the effects if that is not NULL. It builds no tables. */
tl_status tl_pipeline_shape(const tl_plan_request *request, tl_shape *output, tl_effects *effects);
tl_status tl_pipeline_plan(const tl_plan_request *request, tl_plan **plan);
/* Appends bytes that are equal for two requests only if their plans are. */
void tl_plan_request_key(const tl_plan_request *request, tl_text *key);

/* The largest power of two by which a decoder may shrink the stored input: 1 unless the first step
 * is --thumbnail. */
int tl_pipeline_shrink(const tl_plan_request *request);
bool tl_request_has_step(const tl_plan_request *request, const char *name);
/* A hash that requests share if they differ only in sizes, and in the values for each image. */
uint64_t tl_request_outline(const tl_plan_request *request);
/* That a run of so many images suits the steps. */
tl_status tl_pipeline_check_count(const tl_pipeline *pipeline, uint64_t count);

#endif
