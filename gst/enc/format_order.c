/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/format_order.h"

#include "htj2k.h"

typedef const GstVideoFormatInfo *const format_entry;

/* videoconvert takes `bits` for the depth of every component, though one may have fewer. */
static int overstated_bits(const GstVideoFormatInfo *format) {
    guint least = format->bits;
    for (guint c = 0; c < format->n_components; c++)
        least = MIN(least, format->depth[c]);
    return (int)(format->bits - least);
}

static int compare_overstatement(gconstpointer a, gconstpointer b) {
    return overstated_bits(*(format_entry *)a) - overstated_bits(*(format_entry *)b);
}

GPtrArray *format_order_list(void) {
    GPtrArray *formats = g_ptr_array_new();
    for (gsize i = 0; htj2k_format_at(i); i++) {
        const GstVideoFormat format = gst_video_format_from_string(htj2k_format_at(i));
        if (format != GST_VIDEO_FORMAT_UNKNOWN)
            g_ptr_array_add(formats, (gpointer)gst_video_format_get_info(format));
    }
    /* The sort is stable, so the library's order holds among equals. */
    g_ptr_array_sort(formats, compare_overstatement);
    return formats;
}

/* The library's list starts with the formats of version 1.0, of which this is the last. */
#define LAST_ORIGINAL_FORMAT "GRAY16_BE"

static gboolean is_original(const GstVideoFormatInfo *format) {
    for (gsize i = 0; !g_str_equal(htj2k_format_at(i), format->name); i++) {
        if (g_str_equal(htj2k_format_at(i), LAST_ORIGINAL_FORMAT))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *format_order_favourites(const GPtrArray *formats) {
    GPtrArray *favourites = g_ptr_array_new();
    for (guint i = 0; i < formats->len; i++) {
        if (is_original(formats->pdata[i]) && overstated_bits(formats->pdata[i]) == 0)
            g_ptr_array_add(favourites, formats->pdata[i]);
    }
    return favourites;
}

/* What a format holds of a picture, the most important first. More is better in each. */
enum { HOLDS_COLOUR, HOLDS_CHROMA_ROWS, HOLDS_CHROMA_COLUMNS, HOLDS_ALPHA, HOLDS_DEPTH, HOLDINGS };

/* Chroma counts as the samples that there are for four pixels. */
static void measure(const GstVideoFormatInfo *format, int holds[HOLDINGS]) {
    const gboolean colour = !GST_VIDEO_FORMAT_INFO_IS_GRAY(format);
    holds[HOLDS_COLOUR] = colour;
    holds[HOLDS_CHROMA_ROWS] = colour ? GST_VIDEO_SUB_SCALE(format->h_sub[1], 4) : 0;
    holds[HOLDS_CHROMA_COLUMNS] = colour ? GST_VIDEO_SUB_SCALE(format->w_sub[1], 4) : 0;
    /* Y410 and Y412 have alpha, but not the flag for it. */
    holds[HOLDS_ALPHA] = format->n_components == 4 ? (int)format->depth[3] : 0;
    holds[HOLDS_DEPTH] = (int)MAX(format->depth[0], format->depth[1]);
}

struct distance {
    int lost[HOLDINGS];
    int other_model; /* One is RGB and the other is not. */
    int added[HOLDINGS];
};

static struct distance distance_between(const GstVideoFormatInfo *source,
                                        const GstVideoFormatInfo *format) {
    int before[HOLDINGS], after[HOLDINGS];
    measure(source, before);
    measure(format, after);
    struct distance distance = {.other_model = GST_VIDEO_FORMAT_INFO_IS_RGB(source) !=
                                               GST_VIDEO_FORMAT_INFO_IS_RGB(format)};
    for (int i = 0; i < HOLDINGS; i++) {
        distance.lost[i] = MAX(before[i] - after[i], 0);
        distance.added[i] = MAX(after[i] - before[i], 0);
    }
    return distance;
}

static int first_difference(const int a[HOLDINGS], const int b[HOLDINGS]) {
    for (int i = 0; i < HOLDINGS; i++) {
        if (a[i] != b[i])
            return a[i] - b[i];
    }
    return 0;
}

static int compare_closeness(gconstpointer a, gconstpointer b, gpointer source) {
    const struct distance first = distance_between(source, *(format_entry *)a);
    const struct distance second = distance_between(source, *(format_entry *)b);
    const int by_loss = first_difference(first.lost, second.lost);
    if (by_loss)
        return by_loss;
    if (first.other_model != second.other_model)
        return first.other_model - second.other_model;
    return first_difference(first.added, second.added);
}

void format_order_by_closeness(GPtrArray *formats, const GstVideoFormatInfo *source) {
    g_ptr_array_sort_with_data(formats, compare_closeness, (gpointer)source);
}

GPtrArray *format_order_lossless(const GPtrArray *formats, const GstVideoFormatInfo *source) {
    static const int nothing[HOLDINGS];
    GPtrArray *lossless = g_ptr_array_new();
    for (guint i = 0; i < formats->len; i++) {
        const struct distance distance = distance_between(source, formats->pdata[i]);
        if (first_difference(distance.lost, nothing) == 0)
            g_ptr_array_add(lossless, formats->pdata[i]);
    }
    return lossless;
}
