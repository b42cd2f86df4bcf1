/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/precincts.h"

/* Each precinct costs an RTP packet. 8K video with profile=rfc9828 has under 2,000. */
#define MAX_PRECINCTS 16384
#define MAX_PRECINCT_ID ((1 << 20) - 1)
/* As many as the encoder writes. It bounds the time and memory that a header can ask for. */
#define MAX_BLOCKS (1 << 22)
#define MAX_BLOCK_EXPONENT 10
#define WHOLE_RESOLUTION 0xFF /* the precinct size where COD gives none */

enum { LRCP, RLCP, RPCL, PCRL, CPRL };

/* One direction of one resolution of one component. */
struct axis {
    guint64 origin, step; /* the picture's edge, and a precinct's side, on the reference grid */
    guint64 from, to;     /* the component's extent */
    guint level;          /* of the bands */
    guint side, block;    /* exponents of a precinct and of a block, in a band */
    guint64 first, count; /* of the precincts */
};

static guint64 ceil_shift(guint64 value, guint shift) {
    return (value + ((guint64)1 << shift) - 1) >> shift;
}

static struct axis axis_of(guint64 from, guint64 to, guint subsampling, guint levels,
                           guint resolution, guint side, guint block) {
    const guint down = levels - resolution, split = resolution > 0;
    struct axis axis = {.origin = from,
                        .step = (guint64)subsampling << (side + down),
                        .from = (from + subsampling - 1) / subsampling,
                        .to = (to + subsampling - 1) / subsampling,
                        .level = down + split,
                        .side = side - split,
                        .block = MIN(block, side - split)};
    const guint64 start = ceil_shift(axis.from, down), end = ceil_shift(axis.to, down);
    axis.first = start >> side;
    axis.count = end > start ? ceil_shift(end, side) - axis.first : 0;
    return axis;
}

/* Equation B-15. */
static guint64 band_edge(const struct axis *axis, guint64 edge, gboolean high) {
    const guint64 offset = high ? (guint64)1 << (axis->level - 1) : 0;
    return edge > offset ? ceil_shift(edge - offset, axis->level) : 0;
}

static guint32 blocks_along(const struct axis *axis, guint64 precinct, gboolean high) {
    const guint64 from = MAX(band_edge(axis, axis->from, high), precinct << axis->side),
                  to = MIN(band_edge(axis, axis->to, high), (precinct + 1) << axis->side);
    return to > from ? (guint32)(ceil_shift(to, axis->block) - (from >> axis->block)) : 0;
}

struct tally {
    guint64 blocks, next_id;
};

static gboolean list_resolution(GArray *precincts, const struct code_stream *stream, guint c,
                                guint r, struct tally *tally) {
    const guint8 *style = stream->style;
    const guint sides = style[STYLE_FLAGS] & 1 ? style[STYLE_PRECINCTS + r] : WHOLE_RESOLUTION;
    if (r && (!(sides & 15) || !(sides >> 4)))
        return FALSE;
    const struct component_size component = stream_component(stream, c);
    const struct axis x = axis_of(stream->x0, stream->x1, component.dx, style[STYLE_LEVELS], r,
                                  sides & 15, style[STYLE_BLOCK_WIDTH] + 2),
                      y = axis_of(stream->y0, stream->y1, component.dy, style[STYLE_LEVELS], r,
                                  sides >> 4, style[STYLE_BLOCK_HEIGHT] + 2);
    if (x.count * y.count > MAX_PRECINCTS - precincts->len)
        return FALSE;
    for (guint64 i = 0; i < x.count * y.count; i++) {
        const guint64 column = x.first + i % x.count, row = y.first + i / x.count;
        struct precinct precinct = {.id = (guint32)tally->next_id,
                                    .component = c,
                                    .resolution = r,
                                    .x = MAX(column * x.step, x.origin),
                                    .y = MAX(row * y.step, y.origin)};
        for (guint b = 0; b < (r ? 3 : 1); b++) {
            const guint orientation = r ? b + 1 : 0; /* LL; or HL, LH, HH */
            precinct.blocks[b].across = blocks_along(&x, column, orientation & 1);
            precinct.blocks[b].down = blocks_along(&y, row, orientation > 1);
            tally->blocks += (guint64)precinct.blocks[b].across * precinct.blocks[b].down;
        }
        if (tally->blocks > MAX_BLOCKS || tally->next_id > MAX_PRECINCT_ID)
            return FALSE;
        tally->next_id += stream->components;
        g_array_append_val(precincts, precinct);
    }
    return TRUE;
}

static int compare(gconstpointer a, gconstpointer b, gpointer order) {
    /* With one layer: Resolution, Component, and position as Y and X, from the slowest on. */
    static const char *const keys[] = {
        [LRCP] = "RCYX", [RLCP] = "RCYX", [RPCL] = "RYXC", [PCRL] = "YXCR", [CPRL] = "CYXR"};
    const struct precinct *p = a, *q = b;
    for (const char *key = keys[GPOINTER_TO_UINT(order)]; *key; key++) {
        const gint64 difference = *key == 'R'   ? (gint64)p->resolution - q->resolution
                                  : *key == 'C' ? (gint64)p->component - q->component
                                  : *key == 'Y' ? (gint64)p->y - (gint64)q->y
                                                : (gint64)p->x - (gint64)q->x;
        if (difference)
            return difference < 0 ? -1 : 1;
    }
    return 0;
}

gboolean precincts_list(GArray *precincts, const struct code_stream *stream) {
    const guint8 *style = stream->style;
    g_array_set_size(precincts, 0);
    if (!stream->one_tile || stream->irregular || big_16(style + STYLE_LAYERS) != 1 ||
        style[STYLE_ORDER] > CPRL ||
        MAX(style[STYLE_BLOCK_WIDTH], style[STYLE_BLOCK_HEIGHT]) + 2 > MAX_BLOCK_EXPONENT)
        return FALSE;
    struct tally tally = {0};
    for (guint c = 0; c < stream->components; c++) {
        tally.next_id = c;
        for (guint r = 0; r <= style[STYLE_LEVELS]; r++) {
            if (!list_resolution(precincts, stream, c, r, &tally))
                return FALSE;
        }
    }
    g_array_sort_with_data(precincts, compare, GUINT_TO_POINTER(style[STYLE_ORDER]));
    return precincts->len > 0;
}
