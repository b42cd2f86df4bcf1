/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2ktsdemux passes only framed code-streams and whole samples, and where packets are only lost,
 * copied or moved, only pictures that were sent. It then finds its feet again. Its type finder
 * reads the same bytes. */
#include "tests/links/fuzz.h"
#include "tests/links/ts_rig.h"

#define SOURCES 4
#define MOST_PARTS 3
#define MOST_CHANGES 12

enum change { LOSE, COPY, MOVE, SPOIL_START, SPOIL_UNIT, SPOIL_TABLE, NEW_ENTRY, CUT, CHANGES };

static GByteArray *sources[SOURCES];

static void make_sources(void) {
    static const struct programme programmes[SOURCES] = {
        {.caps = "image/x-jpc-htj2k, framerate=1000/1",
         .frames = 3,
         .channels = 9,
         .sample_size = 3},
        {"pcr-pid=512",
         "image/x-jpc-htj2k, framerate=120000/1001, colorimetry=bt2100-pq, "
         "content-light-level=(string)1000:400",
         3, .channels = 1, .sample_size = 2},
        {.caps = FIELD_CAPS, .frames = 2},
    };
    for (guint i = 0; i < SOURCES - 1; i++)
        sources[i] = programme_stream(programmes[i]);
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, NULL);
    for (guint n = 0; n < 2; n++) {
        GstBuffer *frame = gst_buffer_new_wrapped_bytes(ts_picture(n));
        gst_buffer_add_video_caption_meta(frame, GST_VIDEO_CAPTION_TYPE_CEA608_RAW,
                                          (const guint8 *)"abcd", 4);
        gst_buffer_add_video_caption_meta(frame, GST_VIDEO_CAPTION_TYPE_CEA708_RAW,
                                          (const guint8 *)"abc", 3);
        sender_add_video(sender, frame);
    }
    sources[SOURCES - 1] = sender_finish(sender);
}

/* Gives the next packet from there on that starts a PMT, or else a PES packet; or the last. */
static guint8 *next_start(GByteArray *stream, guint8 *at, gboolean of_table) {
    const guint8 *last = stream->data + stream->len - PACKET;
    while (at < last &&
           !(starts_unit(at) && (of_table ? pid_of(at) == PMT_PID : pid_of(at) > PCR_PID)))
        at += PACKET;
    return at;
}

/* Gives the PMT other kinds of track on the PIDs of the sound, which no mutation would find. */
static void rewrite_entries(struct bytes *script, guint8 *table) {
    static const guint8 entries[] = "\x21\xE2\x00\xF0\x00"
                                    "\x06\xE3\x00\xF0\x0A\x05\x04Opus\x7F\x02\x80\x02"
                                    "\x0F\xE3\x01\xF0\x00";
    enum { ENTRIES_AT = 17, LENGTH_AT = 7, FIXED_LENGTH = 13 };
    memcpy(table + ENTRIES_AT, entries, sizeof entries - 1);
    table[LENGTH_AT] = FIXED_LENGTH + sizeof entries - 1;
    table[ENTRIES_AT + draw(script, sizeof entries)] ^= draw(script, 256);
}

static void change_stream(struct bytes *script, GByteArray *stream, enum change change) {
    const guint packets = stream->len / PACKET, first = draw(script, packets);
    const gsize size = PACKET * (1 + draw(script, packets - first));
    guint8 *at = stream->data + first * PACKET;
    g_autofree guint8 *run = g_memdup2(at, size);
    if ((change == LOSE || change == MOVE) && size < stream->len)
        g_byte_array_remove_range(stream, first * PACKET, size);
    if (change == COPY || change == MOVE)
        g_array_insert_vals((GArray *)stream, draw(script, stream->len / PACKET) * PACKET, run,
                            size);
    if (change == SPOIL_START)
        at[draw(script, 16)] = draw(script, 256);
    if (change == SPOIL_UNIT || change == SPOIL_TABLE || change == NEW_ENTRY) {
        at = next_start(stream, at, change != SPOIL_UNIT);
        if (change == NEW_ENTRY)
            rewrite_entries(script, at);
        for (guint count = draw(script, 4); count--;)
            at[4 + draw(script, 120)] = draw(script, 256);
        if (change != SPOIL_UNIT)
            mend_section(at);
    }
    if (change == CUT) {
        const gsize cut = draw(script, PACKET);
        memmove(at, at + cut, size - cut);
    }
}

static void send_stream(struct bytes *script, Receiver *receiver, const GByteArray *stream,
                        GstClockTime *time) {
    const gsize chunk = 500 + draw(script, 8192);
    const GstClockTime step = draw(script, 256) * draw(script, 256) * 20 * GST_USECOND;
    for (gsize at = 0; at < stream->len; at += chunk) {
        receiver_push(receiver, stream->data + at, MIN(chunk, stream->len - at), *time);
        if (GST_CLOCK_TIME_IS_VALID(*time))
            *time += step;
    }
}

static void check_output(const Receiver *receiver, gboolean only_sent) {
    for (guint i = 0; i < receiver->video.samples->len; i++) {
        g_autoptr(GBytes) picture = bytes_of(received_buffer(&receiver->video, i));
        assert_framed(picture);
        gboolean was_sent = FALSE;
        for (guint n = 0; n < TS_PICTURES; n++)
            was_sent |= g_bytes_equal(picture, ts_picture(n));
        g_assert_true(was_sent || !only_sent);
    }
    const GPtrArray *sounds = receiver->sounds[0].samples;
    for (guint i = 0; i < sounds->len; i++) {
        const GstStructure *caps = gst_caps_get_structure(gst_sample_get_caps(sounds->pdata[i]), 0);
        const char *format = gst_structure_get_string(caps, "format");
        int channels;
        if (format && gst_structure_get_int(caps, "channels", &channels))
            g_assert_cmpuint(gst_buffer_get_size(gst_sample_get_buffer(sounds->pdata[i])) %
                                 (channels * (g_str_equal(format, "S16LE") ? 2 : 3)),
                             ==, 0);
    }
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (!sources[0])
        make_sources();
    struct bytes script = {data, size};
    const gboolean only_moves = draw(&script, 4) == 0;
    GstClockTime time = draw(&script, 2) ? 0 : GST_CLOCK_TIME_NONE;
    g_autoptr(Receiver) receiver = receiver_new("");
    for (int part = 0; part < MOST_PARTS && script.left; part++) {
        const GByteArray *source = sources[draw(&script, SOURCES)];
        g_autoptr(GByteArray) stream = g_byte_array_new();
        g_byte_array_append(stream, source->data, source->len);
        if (!only_moves && draw(&script, 4))
            disown(stream);
        for (guint count = draw(&script, MOST_CHANGES); count--;)
            change_stream(&script, stream, draw(&script, only_moves ? SPOIL_START : CHANGES));
        find_type("video/mpegts-jpeg2000", stream);
        send_stream(&script, receiver, stream, &time);
    }
    /* A sender that starts again may cost its first frame. */
    const guint before = receiver->video.samples->len;
    harness_push_chunks(receiver->harness, sources[0], DATAGRAM);
    harness_push_eos(receiver->harness);
    check_output(receiver, only_moves);
    g_assert_cmpuint(receiver->video.samples->len, >=, before + 2);
    g_autoptr(GBytes) last =
        bytes_of(received_buffer(&receiver->video, receiver->video.samples->len - 1));
    assert_same_bytes(last, ts_picture(2));
    return 0;
}
