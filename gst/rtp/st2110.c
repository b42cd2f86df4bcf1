/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/st2110.h"

#include "gst/rtp/cutter.h"

/* The headers of IPv4 and UDP have this size together. */
#define DATAGRAM_OVERHEAD 28

/* A wide sender's bucket drains at 110 % of the mean packet rate. It holds 16 packets, or those of
 * a 21,600th of a second if they are more. Ours is a little slower and smaller, because whoever
 * measures has another clock, and counts whole packets. */
#define DRAIN_PER_CENT 109
#define LEAST_CAPACITY 16
#define CAPACITIES_PER_SECOND 21600
#define SPARE_PACKETS 2

const char *st2110_plan(struct st2110_flow *flow, const GstStructure *video, guint bitrate,
                        gsize room, gsize mtu) {
    int frames, seconds;
    if (!gst_structure_get_fraction(video, "framerate", &frames, &seconds) || frames <= 0)
        return "a frame rate in the caps";
    if (!bitrate)
        return "the tag maximum-bitrate. Give cudahtj2kenc a bitrate of at most 4294967; after any "
               "other source, put taginject tags=maximum-bitrate=BITS-A-SECOND";
    const guint64 images = (guint64)frames << video_has_fields(video);

    /* The tag may have been rounded down. */
    flow->bytes = gst_util_uint64_scale(bitrate + 1ull, seconds, 8 * images);
    if (flow->bytes > 1 << 30)
        return "at most 2^30 bytes a frame";
    flow->room = room;
    flow->packets = constant_piece_count(flow->bytes, room);
    const guint64 overhead = MAX(mtu, room) - room + DATAGRAM_OVERHEAD;
    const guint64 bits = 8 * (flow->bytes + flow->packets * overhead);
    flow->kilobits = gst_util_uint64_scale_ceil(bits, images, 1000ull * seconds);

    const guint64 packet_rate = gst_util_uint64_scale(flow->packets, images, seconds);
    const GstClockTime period = gst_util_uint64_scale(GST_SECOND, seconds, images);
    flow->drain_time =
        gst_util_uint64_scale_ceil(period, 100, (guint64)DRAIN_PER_CENT * flow->packets);
    flow->capacity = MAX(LEAST_CAPACITY, packet_rate / CAPACITIES_PER_SECOND) - SPARE_PACKETS;
    return NULL;
}

/* Only strings become parameters in SDP, where the bandwidth has a line of its own. */
void st2110_describe(const struct st2110_flow *flow, GstStructure *parameters) {
    gst_structure_set(parameters, "TP", G_TYPE_STRING, "2110TPW", "bandwidth", G_TYPE_UINT,
                      flow->kilobits, NULL);
}

/* Knowing this clock by its name saves linking gstreamer-net. */
static gboolean is_ptp(GstClock *clock) {
    return g_str_equal(G_OBJECT_TYPE_NAME(clock), "GstPtpClock");
}

/* PTP's time is TAI, so a daemon may keep the system's clock to it. Subclasses have the property
 * too, but do not heed it. */
static gboolean is_tai(GstClock *clock) {
    GstClockType type = GST_CLOCK_TYPE_OTHER;
    if (G_OBJECT_TYPE(clock) == GST_TYPE_SYSTEM_CLOCK)
        g_object_get(clock, "clock-type", &type, NULL);
    return type == GST_CLOCK_TYPE_TAI;
}

/* Names the grandmaster and the domain, as RFC 7273 does. */
static void describe_ptp(GstClock *clock, GstStructure *parameters) {
    guint64 grandmaster;
    guint domain;
    g_object_get(clock, "grandmaster-clock-id", &grandmaster, "domain", &domain, NULL);
    g_autoptr(GString) text = g_string_new("ptp=IEEE1588-2008:");
    for (int shift = 56; shift >= 0; shift -= 8)
        g_string_append_printf(text, "%02X%c", (guint8)(grandmaster >> shift), shift ? '-' : ':');
    g_string_append_printf(text, "%u", domain);
    gst_structure_set(parameters, "a-ts-refclk", G_TYPE_STRING, text->str, NULL);
}

void st2110_follow_clock(GstRTPBasePayload *payloader, GstStructure *parameters) {
    GstElement *element = GST_ELEMENT(payloader);
    g_autoptr(GstClock) clock = gst_element_get_clock(element);
    if (!clock || !(is_ptp(clock) || is_tai(clock)))
        return;
    /* The base class adds the running time to this. */
    payloader->ts_base = ticks_in(gst_element_get_base_time(element));
    gst_structure_set(parameters, "a-mediaclk", G_TYPE_STRING, "direct=0", NULL);
    if (is_ptp(clock))
        describe_ptp(clock, parameters);
}
