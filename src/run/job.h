/* An item that has a file at either end, or makes its own image: it goes page by page. */
#ifndef TL_RUN_JOB_H
#define TL_RUN_JOB_H

#include "api/image.h"
#include "run/buffer.h"
#include "run/feed.h"
#include "run/loss.h"

typedef struct tl_job {
    tl_feed *feed;
    tl_sink *sink;
    tl_sink own_sink; /* into `slice`, if the feed's results go to slices */
    tl_image slice;
    size_t entry;
    tl_reader reader;
    tl_writer writer;
    tl_page_plan page;
    tl_losses losses;
} tl_job;

/* Reads the header and plans the first page. Close it after a failure too, unless it is NULL. */
tl_status tl_job_open(tl_feed *feed, const tl_item *item, tl_job **opened);
void tl_job_close(tl_job *job);

/* Runs all its pages, in bands where they are large. */
tl_status tl_job_run(tl_job *job, tl_worker_memory *memory);

/* ---- In a group ----------------------------------------------------------------------------- */

/* Whether it is one page, that goes through its plan in one piece. */
bool tl_job_is_one_piece(const tl_job *job);
/* The page's plan, which the job keeps, and its views. Those of a file, or of an image that is
 * still to be made, have no `base`. */
tl_work tl_job_work(const tl_job *job);
/* Makes the sink's image, if it is to have a new one, and gives its view. */
tl_status tl_job_begin_image(tl_job *job, tl_view *to);
/* Ends a job whose steps have made `result`. */
tl_status tl_job_deliver(tl_job *job, const tl_view *result);

#endif
