/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_places.h"

#include "gst/mxf/demux_index.h"
#include "gst/mxf/demux_log.h"

#define MOST_LANDMARKS 512

/* The sound of 29.97 and 59.94 frames a second has a whole number of samples every five frames,
 * whatever a writer's pattern. Fields that are edit units come in pairs. */
#define UNITS_IN_CYCLE 10

/* ---- Landmarks ---- */

static struct cursor *landmark_at(const struct known_places *places, guint index) {
    return &g_array_index(places->landmarks, struct cursor, index);
}

void places_start(struct known_places *places, const struct cursor *first) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&places->lock);
    places->landmarks = g_array_new(FALSE, FALSE, sizeof(struct cursor));
    g_array_append_vals(places->landmarks, first, 1);
    places->spacing = GST_SECOND;
}

void places_clear(struct known_places *places) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&places->lock);
    g_clear_pointer(&places->landmarks, g_array_unref);
    g_clear_pointer(&places->units, g_array_unref);
}

void places_note(struct known_places *places, const struct cursor *cursor, GstClockTime time) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&places->lock);
    const GstClockTime last =
        cursor_time(landmark_at(places, places->landmarks->len - 1), places->contents);
    if (time <= last || time - last < places->spacing)
        return;
    if (places->landmarks->len == MOST_LANDMARKS) {
        for (guint i = 1; i < MOST_LANDMARKS / 2; i++)
            *landmark_at(places, i) = *landmark_at(places, 2 * i);
        g_array_set_size(places->landmarks, MOST_LANDMARKS / 2);
        places->spacing *= 2;
    }
    g_array_append_vals(places->landmarks, cursor, 1);
}

static struct cursor landmark_before(struct known_places *places, GstClockTime time) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&places->lock);
    if (!places->landmarks)
        return (struct cursor){0};
    guint index = places->landmarks->len - 1;
    while (index > 0 && cursor_time(landmark_at(places, index), places->contents) > time)
        index--;
    return *landmark_at(places, index);
}

/* ---- The index ---- */

/* An index tells where the other tracks are only if each has one packet for each of its entries. */
static gboolean tracks_keep_step(const struct contents *contents) {
    const struct ratio first = contents->tracks[0].edit_rate;
    for (guint i = 0; i < contents->count; i++) {
        const struct ratio rate = contents->tracks[i].edit_rate;
        if (contents->tracks[i].is_clip ||
            gst_util_fraction_compare(rate.numerator, rate.denominator, first.numerator,
                                      first.denominator) != 0)
            return FALSE;
    }
    return TRUE;
}

static guint64 place_of(const struct known_places *places, guint64 unit) {
    return g_array_index(places->units, guint64, unit);
}

/* Counts the first cycle's essence. It may not be what the rates say: at 59.94 frames a second,
 * mxfmux gives each frame too little sound. Damage on the way proves nothing. After a flush the
 * index is read again. */
static gboolean index_agrees_with_essence(struct known_places *places) {
    if (places->units->len <= UNITS_IN_CYCLE)
        return TRUE;
    const struct cursor expected =
        cursor_at_unit(places->contents, UNITS_IN_CYCLE, place_of(places, UNITS_IN_CYCLE));
    struct cursor cursor = *landmark_at(places, 0);
    while (cursor.place < expected.place) {
        struct packet packet;
        const GstFlowReturn flow = file_input_get_packet(places->input, cursor.place, &packet);
        if (flow == GST_FLOW_FLUSHING)
            g_clear_pointer(&places->units, g_array_unref);
        if (flow != GST_FLOW_OK)
            return TRUE;
        cursor_pass(&cursor, places->contents, &packet);
        cursor_pass_bytes(&cursor, places->contents, cursor.left);
    }
    return cursor.place > expected.place ||
           memcmp(cursor.passed, expected.passed, sizeof cursor.passed) == 0;
}

/* Reads the index when it is first needed. */
static guint count_units(struct known_places *places) {
    if (!file_input_pulls(places->input) || !can_count_frames(places->contents) ||
        !tracks_keep_step(places->contents))
        return 0;
    if (places->units)
        return places->units->len;
    places->units = file_index_read(places->input, places->contents);
    if (places->units && !index_agrees_with_essence(places)) {
        GST_INFO_OBJECT(places->input->sink, "The index does not tell where every track is");
        g_array_set_size(places->units, 0);
    }
    return places->units ? places->units->len : 0;
}

/* Every unit starts with the same key. */
static gboolean unit_is_there(struct known_places *places, guint64 unit) {
    struct packet first, packet;
    return file_input_get_packet(places->input, place_of(places, 0), &first) == GST_FLOW_OK &&
           file_input_get_packet(places->input, place_of(places, unit), &packet) == GST_FLOW_OK &&
           packet.klv.key.head == first.klv.key.head && packet.klv.key.tail == first.klv.key.tail;
}

struct cursor places_before(struct known_places *places, GstClockTime time) {
    const struct cursor landmark = landmark_before(places, time);
    const guint count = time > 0 ? count_units(places) : 0;
    if (count == 0)
        return landmark;
    const struct ratio rate = places->contents->tracks[0].edit_rate;
    guint64 unit = gst_util_uint64_scale(time, rate.numerator, rate.denominator * GST_SECOND);
    unit = MIN(unit, count - 1) / UNITS_IN_CYCLE * UNITS_IN_CYCLE;
    if (place_of(places, unit) <= landmark.place)
        return landmark;
    if (unit_is_there(places, unit))
        return cursor_at_unit(places->contents, unit, place_of(places, unit));
    GST_WARNING_OBJECT(places->input->sink, "The index is wrong at unit %" G_GUINT64_FORMAT, unit);
    return landmark;
}

gboolean places_find_next_unit(struct known_places *places, struct cursor *cursor) {
    const guint count = count_units(places);
    for (guint unit = 0; unit < count; unit++) {
        if (place_of(places, unit) > cursor->place && unit_is_there(places, unit)) {
            *cursor = cursor_at_unit(places->contents, unit, place_of(places, unit));
            return TRUE;
        }
    }
    return FALSE;
}

/* ---- The duration ---- */

GstFlowReturn places_measure(struct known_places *places, GstClockTime *duration) {
    gint64 size = 0;
    if (!gst_pad_peer_query_duration(places->input->sink, GST_FORMAT_BYTES, &size) || size <= 0)
        return GST_FLOW_OK;
    struct cursor cursor = places_before(places, G_MAXINT64);
    struct packet packet;
    GstFlowReturn flow;
    while ((flow = file_input_get_packet(places->input, cursor.place, &packet)) == GST_FLOW_OK &&
           packet.partition.kind != PARTITION_FOOTER) {
        const guint track = cursor_track_of(&cursor, places->contents, &packet);
        const gboolean is_clip = track != NO_TRACK && places->contents->tracks[track].is_clip;
        if (is_clip && places->contents->tracks[track].video)
            return GST_FLOW_OK;
        if (packet.value > (guint64)size || (packet.end > (guint64)size && !is_clip))
            break;
        places_note(places, &cursor, cursor_time(&cursor, places->contents));
        cursor_pass(&cursor, places->contents, &packet);
        cursor_pass_bytes(&cursor, places->contents, MIN(cursor.left, size - cursor.place));
    }
    if (flow < GST_FLOW_EOS || flow == GST_FLOW_FLUSHING)
        return flow;
    *duration = cursor_time(&cursor, places->contents);
    return GST_FLOW_OK;
}
