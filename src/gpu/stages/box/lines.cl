/* Sums over a square of any size, at a cost that does not depend on it: down the columns into
 * call->extra, and from there across. An axis, with its margins, is cut into chunks. One launch
 * totals each chunk; in the next, a thread gets its first window from those totals and slides it
 * over one chunk of outputs.
 *
 * call->extra is a grid of `sums`: a column's sum for each pixel, with the totals of the columns'
 * chunks in further rows and those of the rows' chunks in further columns. */
#include "gpu/stages/box/sums.clh"

TL_FUNCTION TL_GLOBAL sums *cell(const tl_call *call, bool goes_down, int32_t line, int32_t index) {
    return (TL_GLOBAL sums *)tl_row(&call->extra, goes_down ? index : line) +
           (goes_down ? line : index);
}

TL_FUNCTION int32_t length_of(const tl_call *call, bool goes_down) {
    return goes_down ? call->from.height : call->from.width;
}

/* `place` counts from the start of the first output's window. */
TL_FUNCTION sums add_place(const tl_call *call, const tl_sums_parameters *parameters,
                           bool goes_down, int32_t line, int32_t place, int32_t times, sums total) {
    const int32_t index =
        tl_edge_index(place - parameters->window.radius_x, length_of(call, goes_down),
                      (tl_edge)parameters->window.edge);
    const sums terms = goes_down ? terms_of(parameters, tl_fetch(call, line, max(index, 0)))
                                 : *cell(call, false, line, max(index, 0));
    return add_sums(total, terms, index < 0 ? 0 : times);
}

TL_FUNCTION sums add_places(const tl_call *call, const tl_sums_parameters *parameters,
                            bool goes_down, int32_t line, int32_t first, int32_t end, sums total) {
    for (int32_t place = first; place < end; place++)
        total = add_place(call, parameters, goes_down, line, place, 1, total);
    return total;
}

TL_FUNCTION void run_chunk(const tl_call *call, const tl_sums_parameters *parameters,
                           bool goes_down, bool slides, int32_t line, int32_t chunk) {
    const int32_t length = length_of(call, goes_down), first = chunk * TL_SUMS_CHUNK;
    const int32_t reach = 2 * parameters->window.radius_x;
    const int32_t whole = slides ? reach / TL_SUMS_CHUNK : 0;
    sums total = add_places(call, parameters, goes_down, line, first + whole * TL_SUMS_CHUNK,
                            first + (slides ? reach : TL_SUMS_CHUNK), no_sums());
    if (!slides) {
        *cell(call, goes_down, line, length + chunk) = total;
        return;
    }
    for (int32_t i = 0; i < whole; i++)
        total = add_sums(total, *cell(call, goes_down, line, length + chunk + i), 1);
    NO_UNROLL
    for (int32_t i = first; i < min(first + TL_SUMS_CHUNK, length); i++) {
        const sums window = add_place(call, parameters, goes_down, line, i + reach, 1, total);
        total = add_place(call, parameters, goes_down, line, i, -1, window);
        if (goes_down)
            *cell(call, true, line, i) = window;
        else
            deliver_filtered(
                call, parameters->window, i, line,
                result_of(parameters, window, IS_SAUVOLA ? tl_fetch(call, i, line) : all_words(0)));
    }
}

TL_KERNEL(lines, tl_sums_parameters) {
    const int32_t phase = parameters->phase, line = call->group_x * TL_THREADS + call->thread;
    const bool goes_down = phase == TL_TOTAL_DOWN || phase == TL_SLIDE_DOWN;
    const bool slides = phase == TL_SLIDE_DOWN || phase == TL_SLIDE_ACROSS;
    if (line >= length_of(call, !goes_down))
        return;
    if (goes_down)
        run_chunk(call, parameters, true, slides, line, call->group_y);
    else
        run_chunk(call, parameters, false, slides, line, call->group_y);
}
