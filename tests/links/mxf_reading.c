/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/mxf_reading.h"

#include <stdio.h>

/* ---- Files ---- */

static GstPadProbeReturn keep_bytes(GstPad *pad, GstPadProbeInfo *info, gpointer array) {
    g_ptr_array_add(array, bytes_of(info->data));
    return GST_PAD_PROBE_OK;
}

static void tap(Harness *harness, const char *name, GPtrArray *array) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(harness->pipeline), name);
    if (element)
        gst_pad_add_probe(element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, keep_bytes, array,
                          NULL);
}

static const char *or_else(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

Recorded *record_mxf(const char *name, struct recipe recipe) {
    enum { SOUND_BUFFERS = 20 };
    g_assert_cmpuint(recipe.samples % SOUND_BUFFERS, ==, 0);
    g_autofree char *sound =
        g_strdup_printf("audiotestsrc name=sound freq=997.3 num-buffers=%d samplesperbuffer=%zu ! "
                        "audio/x-raw,rate=48000,%s ! queue ! mux.",
                        SOUND_BUFFERS, recipe.samples / SOUND_BUFFERS, or_else(recipe.sound, ""));
    g_autoptr(Harness) harness = harness_new_pipeline(
        "videotestsrc pattern=snow num-buffers=%zu ! video/x-raw,width=32,height=16,%s ! "
        "cudahtj2kenc name=encoder backend=cpu threads=1 %s ! queue ! %s name=mux ! "
        "filesink location=\"%s\" %s",
        recipe.frames, or_else(recipe.video, "format=Y42B,framerate=25/1"),
        or_else(recipe.encoder, ""), or_else(recipe.muxer, "htj2kmxfmux"), name,
        recipe.sound ? sound : "");
    Recorded *recorded = g_new0(Recorded, 1);
    g_autoptr(GPtrArray) sounds = bytes_array_new();
    recorded->pictures = bytes_array_new();
    tap(harness, "encoder", recorded->pictures);
    tap(harness, "sound", sounds);
    harness_run(harness);
    g_assert_cmpstr(harness->first_error, ==, NULL);

    GByteArray *samples = g_byte_array_new();
    for (guint i = 0; i < sounds->len; i++)
        append_bytes(samples, sounds->pdata[i]);
    recorded->sound = g_byte_array_free_to_bytes(samples);
    char *data;
    gsize size;
    g_assert_true(g_file_get_contents(name, &data, &size, NULL));
    recorded->file = g_byte_array_new_take((guint8 *)data, size);
    return recorded;
}

void recorded_free(Recorded *recorded) {
    g_byte_array_unref(recorded->file);
    g_ptr_array_unref(recorded->pictures);
    g_bytes_unref(recorded->sound);
    g_free(recorded);
}

void save_file(const char *name, const GByteArray *file) {
    FILE *stream = fopen(name, "wb");
    g_assert_nonnull(stream);
    g_assert_cmpuint(fwrite(file->data, 1, file->len, stream), ==, file->len);
    g_assert_cmpint(fclose(stream), ==, 0);
}

gsize place_of_key(const GByteArray *file, const char *start, guint nth) {
    enum { HALF_KEY = 8, START = 5 };
    for (gsize at = 0; at + HALF_KEY + START <= file->len; at++) {
        if (read_32(file->data + at) == 0x060E2B34 &&
            memcmp(file->data + at + HALF_KEY, start, START) == 0 && nth-- == 0)
            return at;
    }
    g_error("the file has too few such keys");
}

static GByteArray *from_hexadecimal(const char *text) {
    GByteArray *bytes = g_byte_array_new();
    for (; *text; text += 2) {
        const guint8 byte = g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1]);
        g_byte_array_append(bytes, &byte, 1);
    }
    return bytes;
}

void replace_bytes(GByteArray *file, const char *from, const char *to) {
    g_autoptr(GByteArray) old = from_hexadecimal(from), new = from_hexadecimal(to);
    g_assert_cmpuint(old->len, ==, new->len);
    guint8 *at = memmem(file->data, file->len, old->data, old->len);
    g_assert_nonnull(at);
    for (; at; at = memmem(at + 1, file->data + file->len - at - 1, old->data, old->len))
        memcpy(at, new->data, new->len);
}

/* ---- The demuxer ---- */

static void keep_sample(Reading *reading, GstPad *pad, GstBuffer *buffer) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment;
    gst_event_parse_segment(event, &segment);
    if (g_str_has_suffix(GST_PAD_NAME(pad), "_0"))
        g_ptr_array_add(*GST_PAD_NAME(pad) == 'v' ? reading->video : reading->sound,
                        gst_sample_new(buffer, caps, segment, NULL));
}

static GstPadProbeReturn watch_output(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    Reading *reading = data;
    LOCK_RECORD(reading->harness);
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        keep_sample(reading, pad, info->data);
        return GST_PAD_PROBE_DROP;
    }
    const GstEventType type = GST_EVENT_TYPE(info->data);
    reading->gaps += type == GST_EVENT_GAP;
    if ((type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT_DONE) &&
        ++reading->ended_pads == reading->pads) {
        reading->harness->ended = TRUE;
        g_cond_broadcast(&reading->harness->changed);
    }
    return GST_PAD_PROBE_OK;
}

/* An unlinked pad shows no events to a probe, so each gets a sink that does not wait. */
static void watch_pad(GstElement *demuxer, GstPad *pad, Reading *reading) {
    g_assert_true(gst_pad_has_current_caps(pad));
    reading->pads++;
    GstElement *sink = gst_element_factory_make_full("fakesink", "async", FALSE, NULL);
    GST_OBJECT_FLAG_UNSET(sink, GST_ELEMENT_FLAG_SINK);
    gst_bin_add(GST_BIN(reading->harness->pipeline), sink);
    gst_element_set_state(sink, GST_STATE_PLAYING);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      watch_output, reading, NULL);
    g_assert_cmpint(gst_pad_link(pad, sink->sinkpads->data), ==, GST_PAD_LINK_OK);
}

static GstPadProbeReturn count_read(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    Reading *reading = data;
    LOCK_RECORD(reading->harness);
    reading->reads++;
    return GST_PAD_PROBE_OK;
}

Reading *reading_new(const char *name, enum feeding feeding, const char *properties) {
    Reading *reading = g_new0(Reading, 1);
    reading->video = g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);
    reading->sound = g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);
    reading->harness = harness_new_pipeline(
        "filesrc location=\"%s\" blocksize=1499 ! %s htj2kmxfdemux name=tested %s", name,
        feeding == PUSHED ? "queue !" : "", properties);
    GstElement *demuxer = reading->harness->element;
    g_signal_connect(demuxer, "pad-added", G_CALLBACK(watch_pad), reading);
    gst_pad_add_probe(demuxer->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_read, reading,
                      NULL);
    gst_element_set_state(reading->harness->pipeline, GST_STATE_PLAYING);
    harness_wait(reading->harness, G_MAXUINT);
    return reading;
}

void reading_seek(Reading *reading, GstSeekFlags flags, GstClockTime start, GstClockTime stop) {
    harness_clear(reading->harness);
    g_mutex_lock(&reading->harness->lock);
    g_ptr_array_set_size(reading->video, 0);
    g_ptr_array_set_size(reading->sound, 0);
    reading->ended_pads = reading->gaps = reading->reads = 0;
    g_mutex_unlock(&reading->harness->lock);
    g_assert_true(gst_pad_send_event(
        reading->harness->element->srcpads->data,
        gst_event_new_seek(1, GST_FORMAT_TIME, flags | GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                           (gint64)start, GST_SEEK_TYPE_SET, (gint64)stop)));
    harness_wait(reading->harness, G_MAXUINT);
}

GstBuffer *buffer_at(const GPtrArray *samples, guint index) {
    g_assert_cmpuint(index, <, samples->len);
    return gst_sample_get_buffer(samples->pdata[index]);
}

GPtrArray *bytes_of_samples(const GPtrArray *samples) {
    GPtrArray *all = bytes_array_new();
    for (guint i = 0; i < samples->len; i++)
        g_ptr_array_add(all, bytes_of(buffer_at(samples, i)));
    return all;
}

void reading_free(Reading *reading) {
    harness_free(reading->harness);
    g_ptr_array_unref(reading->video);
    g_ptr_array_unref(reading->sound);
    g_free(reading);
}
