#include "steps/ends.h"
#include "steps/pipeline.h"
#include "steps/warp.h"

/* How the upright image's axes run through the stored one. */
typedef struct turning {
    bool transposed, x_reversed, y_reversed;
} turning;

static turning turning_of(int orientation) {
    static const turning table[] = {
        [2] = {false, true, false}, [3] = {false, true, true}, [4] = {false, false, true},
        [5] = {true, false, false}, [6] = {true, true, false}, [7] = {true, true, true},
        [8] = {true, false, true},
    };
    return table[orientation >= 0 && orientation <= 8 ? orientation : 0];
}

/* A shrunk image's last pixel is only partly picture, and turning may bring it first. */
static void cover(double *span, int64_t side, int64_t full, int shrink, bool reversed) {
    const double length = (double)full / shrink;
    span[0] = reversed ? (double)side - length : 0;
    span[2] = reversed ? (double)side : length;
}

static tl_map map_of(turning turn, const tl_shape *out) {
    const tl_line along_x = {.per_x = turn.x_reversed ? -1 : 1,
                             .origin = turn.x_reversed ? (double)out->width : 0};
    const tl_line along_y = {.per_y = turn.y_reversed ? -1 : 1,
                             .origin = turn.y_reversed ? (double)out->height : 0};
    return turn.transposed ? (tl_map){along_y, along_x} : (tl_map){along_x, along_y};
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const tl_plan_request *request = settings;
    const turning turn = turning_of(request->orientation);
    if (turn.transposed) {
        flow->shape.width = request->input.height;
        flow->shape.height = request->input.width;
        flow->effects.transposed = true;
    }
    if (request->shrink > 1) {
        flow->effects.to_input = (tl_map){{request->shrink, 0, 0}, {0, request->shrink, 0}};
        flow->full_width = turn.transposed ? request->full_height : request->full_width;
        flow->full_height = turn.transposed ? request->full_width : request->full_height;
        cover(flow->covered, flow->shape.width, flow->full_width, request->shrink, turn.x_reversed);
        cover(flow->covered + 1, flow->shape.height, flow->full_height, request->shrink,
              turn.y_reversed);
    }
    tl_note_move(flow, map_of(turn, &flow->shape), request->shrink <= 1, NULL);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const turning turn = turning_of(((const tl_plan_request *)settings)->orientation);
    if (!turn.transposed && !turn.x_reversed && !turn.y_reversed)
        return TL_OK;
    const tl_warping nearest = {.filter = TL_FILTER_NEAREST, .edge = TL_EDGE_ZERO};
    return tl_add_warp(builder, &nearest, map_of(turn, out), in, out);
}

tl_view tl_view_upright(tl_view stored, int orientation) {
    const turning turn = turning_of(orientation);
    tl_view view = stored;
    if (turn.transposed) {
        view.width = stored.height, view.height = stored.width;
        view.x_stride = stored.y_stride, view.y_stride = stored.x_stride;
    }
    if (turn.x_reversed)
        view.offset += (view.width - 1) * view.x_stride, view.x_stride = -view.x_stride;
    if (turn.y_reversed)
        view.offset += (view.height - 1) * view.y_stride, view.y_stride = -view.y_stride;
    return view;
}

const tl_step_type tl_step_orient = {.info.name = "orient", .shape = shape, .lower = lower};
