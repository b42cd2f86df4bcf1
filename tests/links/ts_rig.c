/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/ts_rig.h"

GBytes *ts_picture(guint number) {
    static GBytes *pictures[TS_PICTURES];
    GBytes **picture = &pictures[number % TS_PICTURES];
    if (!*picture)
        *picture = sample_ht("I422_10LE", 96, 64, number % TS_PICTURES,
                             "bits-per-pixel=11.3 rate-control=cbr");
    return *picture;
}

GBytes *ts_noise(gsize size) {
    guint8 *bytes = g_malloc(size);
    guint32 state = 1;
    for (gsize i = 0; i < size; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] = state >> 24;
    }
    return g_bytes_new_take(bytes, size);
}

GstBuffer *timed_buffer(GBytes *bytes, GstClockTime time, GstClockTime duration) {
    GstBuffer *buffer = gst_buffer_new_wrapped_bytes(bytes);
    GST_BUFFER_PTS(buffer) = time;
    GST_BUFFER_DURATION(buffer) = duration;
    return buffer;
}

GstBuffer *ts_frame(guint number) {
    return timed_buffer(ts_picture(number), number * FRAME_TIME, FRAME_TIME);
}

char *pcm_caps(guint channels, guint sample_size) {
    return g_strdup_printf(
        "audio/x-raw, format=S%uLE, layout=interleaved, rate=48000, channels=%u%s", 8 * sample_size,
        channels, channels > 1 ? ", channel-mask=(bitmask)0" : "");
}

/* ---- The muxer ---- */

Harness *sender_new(const char *properties, const char *video_caps, const char *sound_caps) {
    g_autofree char *sound =
        sound_caps ? g_strdup_printf("appsrc name=sound format=time caps=\"%s\" ! tested.audio",
                                     sound_caps)
                   : g_strdup("");
    Harness *sender = harness_new_pipeline("appsrc name=video format=time caps=\"%s\" ! htj2ktsmux "
                                           "name=tested %s ! fakesink name=out %s",
                                           video_caps, properties, sound);
    harness_play(sender);
    return sender;
}

static void add_to(Harness *sender, const char *name, GstBuffer *buffer) {
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(sender->pipeline), name);
    GstFlowReturn flow;
    if (source && buffer)
        g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
    else if (source)
        g_signal_emit_by_name(source, "end-of-stream", &flow);
    gst_clear_buffer(&buffer);
}

void sender_add_video(Harness *sender, GstBuffer *buffer) {
    add_to(sender, "video", buffer);
}

void sender_add_sound(Harness *sender, GstBuffer *buffer) {
    add_to(sender, "sound", buffer);
}

GByteArray *sender_finish(Harness *sender) {
    add_to(sender, "video", NULL);
    add_to(sender, "sound", NULL);
    harness_wait(sender, G_MAXUINT);
    LOCK_RECORD(sender);
    GByteArray *stream = g_byte_array_new();
    for (guint i = 0; i < sender->frames->len; i++)
        append_bytes(stream, sender->frames->pdata[i]);
    return stream;
}

struct frame_rate {
    int frames, seconds;
};

static struct frame_rate rate_of(struct programme programme) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(programme.caps ? programme.caps : BT709_CAPS);
    struct frame_rate rate;
    g_assert_true(gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate",
                                             &rate.frames, &rate.seconds));
    return rate;
}

GBytes *programme_sound(struct programme programme) {
    const struct frame_rate rate = rate_of(programme);
    const gsize samples =
        gst_util_uint64_scale_round(programme.frames, 48000 * rate.seconds, rate.frames);
    return ts_noise(samples * programme.channels * programme.sample_size);
}

static void add_programme_video(Harness *sender, struct programme programme) {
    const struct frame_rate rate = rate_of(programme);
    const guint in_frame = programme.caps && strstr(programme.caps, "alternate") ? 2 : 1;
    const gboolean bottom_first = in_frame == 2 && strstr(programme.caps, "bottom");
    const gboolean drops = rate.seconds == 1001 && (rate.frames == 30000 || rate.frames == 60000);
    GstVideoTimeCode *timecode =
        gst_video_time_code_new(rate.frames, rate.seconds, NULL,
                                drops ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME : 0, 10, 0, 59, 0, 0);
    for (guint n = 0; n < programme.frames * in_frame; n++) {
        const GstClockTime time =
            gst_util_uint64_scale(n, GST_SECOND * rate.seconds, rate.frames * in_frame);
        GstBuffer *buffer =
            timed_buffer(ts_picture(n), programme.start + time, GST_CLOCK_TIME_NONE);
        if (in_frame == 2)
            GST_BUFFER_FLAG_SET(buffer, (gboolean)(n % 2) == bottom_first
                                            ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD
                                            : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
        if (n % in_frame == 0 && gst_video_time_code_is_valid(timecode)) {
            gst_buffer_add_video_time_code_meta(buffer, timecode);
            gst_video_time_code_increment_frame(timecode);
        }
        sender_add_video(sender, buffer);
    }
    gst_video_time_code_free(timecode);
}

Harness *programme_send(struct programme programme) {
    g_autofree char *sound_caps =
        programme.channels ? pcm_caps(programme.channels, programme.sample_size) : NULL;
    Harness *sender = sender_new(programme.properties ? programme.properties : "",
                                 programme.caps ? programme.caps : BT709_CAPS, sound_caps);
    add_programme_video(sender, programme);
    const gsize stride = programme.channels * programme.sample_size;
    if (stride == 0)
        return sender;
    g_autoptr(GBytes) sound = programme_sound(programme);
    const gsize step = stride * (programme.samples_in_buffer ? programme.samples_in_buffer : 1024);
    for (gsize at = 0, size = g_bytes_get_size(sound); at < size; at += step) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(sound, at, MIN(step, size - at));
        const GstClockTime time = gst_util_uint64_scale(at / stride, GST_SECOND, 48000);
        sender_add_sound(sender, timed_buffer(part, programme.start + time, GST_CLOCK_TIME_NONE));
    }
    return sender;
}

GByteArray *programme_stream(struct programme programme) {
    g_autoptr(Harness) sender = programme_send(programme);
    GByteArray *stream = sender_finish(sender);
    g_assert_null(sender->first_error);
    harness_expect_no_warning(sender);
    return stream;
}

/* ---- The demuxer ---- */

static GstPadProbeReturn record(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct received *received = data;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
        g_assert_nonnull(caps);
        g_ptr_array_add(received->samples, gst_sample_new(info->data, caps, NULL, NULL));
        return GST_PAD_PROBE_DROP;
    }
    GstClockTime duration = 0;
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_GAP)
        gst_event_parse_gap(info->data, NULL, &duration);
    received->gaps += duration;
    received->has_ended |= GST_EVENT_TYPE(info->data) == GST_EVENT_EOS;
    return GST_PAD_PROBE_OK;
}

static void watch_pad(GstElement *demuxer, GstPad *pad, Receiver *receiver) {
    struct received *received = &receiver->video;
    if (g_str_has_prefix(GST_PAD_NAME(pad), "audio_"))
        received = &receiver->sounds[MIN(g_ascii_strtoull(GST_PAD_NAME(pad) + 6, NULL, 10),
                                         RECEIVED_SOUNDS - 1)];
    received->has_pad = TRUE;
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, record,
                      received, NULL);
}

Receiver *receiver_new(const char *properties) {
    g_autofree char *element = g_strconcat("htj2ktsdemux ", properties, NULL);
    Receiver *receiver = g_new0(Receiver, 1);
    receiver->harness = harness_new(element, "video/mpegts, systemstream=true", NULL);
    receiver->video.samples = g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);
    for (int i = 0; i < RECEIVED_SOUNDS; i++)
        receiver->sounds[i].samples =
            g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);
    g_signal_connect(receiver->harness->element, "pad-added", G_CALLBACK(watch_pad), receiver);
    return receiver;
}

Receiver *receiver_of(const GByteArray *stream) {
    Receiver *receiver = receiver_new("");
    harness_push_chunks(receiver->harness, stream, DATAGRAM);
    harness_push_eos(receiver->harness);
    return receiver;
}

void receiver_push(Receiver *receiver, const guint8 *data, gsize size, GstClockTime time) {
    GstBuffer *buffer = size ? gst_buffer_new_memdup(data, size) : gst_buffer_new();
    GST_BUFFER_PTS(buffer) = time;
    g_assert_cmpint(gst_harness_push(receiver->harness->pads, buffer), ==, GST_FLOW_OK);
}

GstBuffer *received_buffer(const struct received *pad, guint index) {
    g_assert_cmpuint(index, <, pad->samples->len);
    return gst_sample_get_buffer(pad->samples->pdata[index]);
}

GBytes *received_bytes(const struct received *pad) {
    GByteArray *all = g_byte_array_new();
    for (guint i = 0; i < pad->samples->len; i++) {
        g_autoptr(GBytes) bytes = bytes_of(received_buffer(pad, i));
        append_bytes(all, bytes);
    }
    return g_byte_array_free_to_bytes(all);
}

void received_expect_caps(const struct received *pad, guint index, const char *expected) {
    g_assert_cmpuint(index, <, pad->samples->len);
    const GstCaps *caps = gst_sample_get_caps(pad->samples->pdata[index]);
    g_autoptr(GstCaps) wanted = gst_caps_from_string(expected);
    if (!gst_caps_is_subset(caps, wanted))
        g_error("the caps are %s, not %s", gst_caps_to_string(caps), expected);
}

void receiver_expect_pictures(const Receiver *receiver, const char *numbers) {
    g_auto(GStrv) ranges = g_strsplit(numbers, ",", 0);
    guint index = 0;
    for (char **range = ranges; *range; range++) {
        char *end;
        const guint first = g_ascii_strtoull(*range, &end, 10);
        const guint last = *end ? g_ascii_strtoull(end + 1, NULL, 10) : first;
        for (guint number = first; number <= last; number++) {
            g_autoptr(GBytes) bytes = bytes_of(received_buffer(&receiver->video, index++));
            assert_same_bytes(bytes, ts_picture(number));
        }
    }
    g_assert_cmpuint(receiver->video.samples->len, ==, index);
}

void receiver_free(Receiver *receiver) {
    harness_free(receiver->harness);
    g_ptr_array_unref(receiver->video.samples);
    for (int i = 0; i < RECEIVED_SOUNDS; i++)
        g_ptr_array_unref(receiver->sounds[i].samples);
    g_free(receiver);
}

/* ---- Packets ---- */

gint64 pcr_in(const guint8 *packet) {
    if (payload_start(packet) < 12 || !(packet[5] & 0x10))
        return -1;
    return ((gint64)read_32(packet + 6) * 2 + (packet[10] >> 7)) * 300 +
           (read_16(packet + 10) & 511);
}

gint64 pts_in(const guint8 *pes) {
    return (gint64)(pes[9] & 0x0E) << 29 | (read_16(pes + 10) >> 1) << 15 | read_16(pes + 12) >> 1;
}

GPtrArray *units_of(const GByteArray *stream, guint pid) {
    GPtrArray *units = bytes_array_new();
    GByteArray *unit = NULL;
    for (const guint8 *at = stream->data; at < stream->data + stream->len; at += PACKET) {
        if (pid_of(at) != pid)
            continue;
        if (starts_unit(at)) {
            if (unit)
                g_ptr_array_add(units, g_byte_array_free_to_bytes(unit));
            unit = g_byte_array_new();
        }
        if (unit)
            g_byte_array_append(unit, at + payload_start(at), PACKET - payload_start(at));
    }
    if (unit)
        g_ptr_array_add(units, g_byte_array_free_to_bytes(unit));
    return units;
}

gsize unit_place(const GByteArray *stream, guint pid, guint number) {
    for (gsize at = 0; at < stream->len; at += PACKET) {
        if (pid_of(stream->data + at) == pid && starts_unit(stream->data + at) && number-- == 0)
            return at;
    }
    g_error("PID %u has too few units", pid);
}

void mend_section(guint8 *packet) {
    guint8 *section = packet + 5;
    const gsize size = CLAMP(3 + (read_16(section + 1) & 0xFFF), 4, PACKET - 5) - 4;
    guint32 crc = 0xFFFFFFFF;
    for (gsize bit = 0; bit < 8 * size; bit++)
        crc = crc << 1 ^ ((crc >> 31 ^ section[bit / 8] >> (7 - bit % 8)) & 1 ? 0x04C11DB7 : 0);
    memcpy(section + size, &(guint32){GUINT32_TO_BE(crc)}, sizeof crc);
}

void disown(GByteArray *stream) {
    for (guint8 *at = stream->data; at < stream->data + stream->len; at += PACKET) {
        const gsize size = pid_of(at) == PMT_PID ? PACKET : payload_start(at);
        for (guint8 *mark; (mark = memmem(at, size, "HTJK", 4));)
            mark[0] = 'X';
        if (pid_of(at) == PMT_PID)
            mend_section(at);
    }
}

void assert_holds(GBytes *bytes, const char *hexadecimal) {
    g_autoptr(GByteArray) part = g_byte_array_new();
    for (const char *at = hexadecimal; *at; at += *at == ' ' ? 1 : 2) {
        if (*at != ' ')
            g_byte_array_append(
                part, &(guint8){g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1])}, 1);
    }
    if (!memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), part->data, part->len)) {
        gst_util_dump_mem(g_bytes_get_data(bytes, NULL), MIN(g_bytes_get_size(bytes), PACKET));
        g_error("these bytes lack %s", hexadecimal);
    }
}
