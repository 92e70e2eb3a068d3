/* What an output lacks of its input, though no step or option asked for that. This is the one
 * place that decides it: refusals in place, warnings and reports all come from here. */
#ifndef TL_RUN_LOSS_H
#define TL_RUN_LOSS_H

#include "run/page.h"

typedef enum tl_loss_kind {
    TL_LOSS_PAGES,
    TL_LOSS_PICTURES,
    TL_LOSS_BANDS,
    TL_LOSS_DEPTH,
    TL_LOSS_VALUES,
    TL_LOSS_LOSSLESSNESS,
    TL_LOSS_METADATA,
    TL_LOSS_ATTRIBUTES,
    TL_LOSS_KINDS
} tl_loss_kind;

typedef struct tl_loss {
    const char *what; /* completes "it loses"; NULL if it does not */
    const char *remedy;
    bool is_expected; /* of the chosen format or of a thumbnail, so it needs no warning */
} tl_loss;

/* Zero it to start. */
typedef struct tl_losses {
    tl_loss kinds[TL_LOSS_KINDS];
    int64_t pages; /* of the input, if only the first is taken */
    bool has_unknown_look;
} tl_losses;

/* Adds what is known by now of this page; more shows as it is read and written. It fails if there
 * is a loss in place that was not allowed. */
tl_status tl_losses_check(tl_losses *losses, const tl_page_plan *page, const tl_reader *reader,
                          const tl_writer *writer);
/* After a run: gives the sink the losses, and warns of them and of the input's flaws. */
tl_status tl_losses_report(const tl_losses *losses, const tl_reader *reader, tl_sink *sink);

#endif
