/* A source while it is read: the pages that were asked for, each as rows or as a whole image.
 * Messages name the source. */
#ifndef TL_RUN_READER_H
#define TL_RUN_READER_H

#include "api/context.h"
#include "api/source.h"

/* What becomes of the pages, if the source names none. */
typedef enum tl_page_need { TL_FIRST_PAGE, TL_ALL_PAGES, TL_PAGES_IN_TURN } tl_page_need;

typedef struct tl_reader {
    tl_source *source;
    tl_monitor *monitor;
    tl_decoder *decoder;  /* NULL for a source that is an image */
    int64_t decoder_page; /* the one that it is on */
    int64_t first, count; /* the pages asked for */
    int64_t slice;        /* the one slice of an array that "page" picks, or -1 */

    tl_page page;
    const tl_palette *labels; /* the palette whose indices the source asked for */
    /* If the page's pixels are already whole, in any memory, a run takes them from here and asks
     * for no rows. */
    const tl_image *image;
    tl_image *frame;        /* that image, if it shows the decoder's planes */
    bool takes_all;         /* so `count` grows as a pipe brings more */
    int64_t next_row, rows; /* of the decoder's page, through all its slices */
    double share;           /* of the monitor's progress, for decoding this page */
} tl_reader;

/* Reads the header, and selects the first page asked for. `need` announces
 * tl_reader_take_all. Close it after a failure too. */
tl_status tl_reader_open(tl_reader *reader, tl_context *context, tl_source *source,
                         tl_page_need need, tl_monitor *monitor);
/* The same, where no pixels will be asked for. */
tl_status tl_reader_open_to_describe(tl_reader *reader, const tl_context *context,
                                     tl_source *source);
/* Takes every page, unless the source names one. */
tl_status tl_reader_take_all(tl_reader *reader);
/* Of the file, whichever were asked for. */
int64_t tl_reader_page_count(const tl_reader *reader);
bool tl_reader_is_animation(const tl_reader *reader);
/* Whether it reads a file for people to look at: no array, image or labels. */
bool tl_reader_has_picture(const tl_reader *reader);
/* NULL for a source that is an image. */
const tl_codec *tl_reader_codec(const tl_reader *reader);
/* Goes on to page first + index. */
tl_status tl_reader_select(tl_reader *reader, int64_t index);
/* The orientation that a run must undo. */
int tl_reader_orientation(const tl_reader *reader);
/* As tl_decoder_use_indices. */
void tl_reader_use_indices(tl_reader *reader);
/* As tl_decoder_shrink. The page's metadata stays that of its full size. */
tl_status tl_reader_shrink(tl_reader *reader, int most, int *factor);
/* The page's pixels, if `image` is set. */
tl_view tl_reader_view(const tl_reader *reader, const tl_context *context);
/* Fills packed rows of the page's full width, from row y on; slices follow one another. Rows only
 * go forward, and those that are passed over are decoded all the same. */
tl_status tl_reader_read(tl_reader *reader, int64_t y, const tl_view *rows);
/* Decodes what is left of the page, so that damage there is found. Fails too if all pages were
 * asked for, and some cannot be had. */
tl_status tl_reader_drain(tl_reader *reader);
/* Reads the window's rows of every slice, at the page's full width, and drains. */
tl_status tl_reader_read_window(tl_reader *reader, tl_rect window, const tl_view *rows);
/* Closes a file that has been read, and keeps what is known of it. */
void tl_reader_let_go(tl_reader *reader);
void tl_reader_close(tl_reader *reader);

#endif
