/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds htj2ktsmux and htj2ktsdemux, and reads transport streams without the plugin's own code. */
#pragma once

#include "tests/links/samples.h"

#define PACKET 188
#define DATAGRAM (7 * PACKET)

/* These are the muxer's defaults. */
enum { PMT_PID = 0x100, PCR_PID = 0x101, VIDEO_PID = 0x200, AUDIO_PID = 0x300, DATA_PID = 0x400 };

#define BT709_CAPS HT_CAPS ", colorimetry=bt709"
#define FIELD_CAPS                                                                                 \
    "image/x-jpc-htj2k, framerate=30000/1001, colorimetry=bt2100-hlg, interlace-mode=alternate, "  \
    "field-order=top-field-first"

/* Gives one of a few 10-bit 4:2:2 code-streams of 96x64 in turn, without a new reference. All are
 * padded to one size, which makes a frame of 48 packets. */
#define TS_PICTURES 5
GBytes *ts_picture(guint number);

/* Gives seeded noise. */
GBytes *ts_noise(gsize size);

GstBuffer *timed_buffer(GBytes *bytes, GstClockTime time, GstClockTime duration);

/* Gives that picture, with its times at 25 frames a second. Such a frame has so many samples. */
GstBuffer *ts_frame(guint number);
#define SAMPLES_IN_FRAME 1920

/* Gives the caps of so many channels of 2 or 3 bytes, with no positions. */
char *pcm_caps(guint channels, guint sample_size);

/* ---- The muxer ---- */

/* Gives a playing pipeline that is not live. `sound_caps` may be NULL for no such pad. */
Harness *sender_new(const char *properties, const char *video_caps, const char *sound_caps);

/* These take the buffer. */
void sender_add_video(Harness *sender, GstBuffer *buffer);
void sender_add_sound(Harness *sender, GstBuffer *buffer);

/* Ends the inputs, and gives all that came out before the end or an error. */
GByteArray *sender_finish(Harness *sender);

struct programme {
    const char *properties; /* It may be NULL. */
    const char *caps;       /* It is NULL for BT709_CAPS. Fields take a picture each. */
    guint frames;
    guint channels, sample_size; /* The sound is ts_noise(), and lasts as long as the video. */
    guint samples_in_buffer;     /* It is 0 for 1,024. */
    GstClockTime start;
};

GBytes *programme_sound(struct programme programme);

/* Gives a sender that has been fed. Each frame's timecode counts from 10:00:59:00. */
Harness *programme_send(struct programme programme);
GByteArray *programme_stream(struct programme programme);

/* ---- The demuxer ---- */

#define RECEIVED_SOUNDS 4

/* This is what came from one pad. */
struct received {
    GPtrArray *samples; /* Each has a buffer and its caps. */
    GstClockTime gaps;  /* This is their sum. */
    gboolean has_pad, has_ended;
};

typedef struct {
    Harness *harness;
    struct received video, sounds[RECEIVED_SOUNDS];
} Receiver;

Receiver *receiver_new(const char *properties);

/* Gives a receiver that has had the whole stream, and EOS. */
Receiver *receiver_of(const GByteArray *stream);

/* `time` is the arrival from a live source, or GST_CLOCK_TIME_NONE. */
void receiver_push(Receiver *receiver, const guint8 *data, gsize size, GstClockTime time);

GstBuffer *received_buffer(const struct received *pad, guint index);
GBytes *received_bytes(const struct received *pad);
void received_expect_caps(const struct received *pad, guint index, const char *expected);

/* The buffers are those pictures, with commas between; "3-5" stands for three. */
void receiver_expect_pictures(const Receiver *receiver, const char *numbers);

void receiver_free(Receiver *receiver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Receiver, receiver_free)

/* Times that have been through 90 kHz may differ by this much. */
#define TICK 11112
#define assert_near(a, b, most) g_assert_cmpint(ABS((gint64)(a) - (gint64)(b)), <=, (gint64)(most))

/* ---- Packets ---- */

static inline guint pid_of(const guint8 *packet) {
    return read_16(packet + 1) & 0x1FFF;
}

static inline gboolean starts_unit(const guint8 *packet) {
    return (packet[1] & 0x40) != 0;
}

/* Gives the number of bytes before the payload. */
static inline gsize payload_start(const guint8 *packet) {
    return packet[3] & 0x20 ? 5 + packet[4] : 4;
}

/* Gives the PCR in units of 27 MHz, or -1. */
gint64 pcr_in(const guint8 *packet);

/* Gives the time stamp of a PES packet. */
gint64 pts_in(const guint8 *pes);

/* Gives the PES packets or the sections' packets of a PID, as GBytes. */
GPtrArray *units_of(const GByteArray *stream, guint pid);

/* Gives the place of the packet that starts the PID's unit of that number. */
gsize unit_place(const GByteArray *stream, guint pid, guint number);

/* Puts the right CRC at the end of a section that starts in this packet. */
void mend_section(guint8 *packet);

/* Makes the stream look like another muxer's: without private descriptors or checksums. */
void disown(GByteArray *stream);

/* Bytes are given as two hexadecimal digits, with any spaces between. */
void assert_holds(GBytes *bytes, const char *hexadecimal);
