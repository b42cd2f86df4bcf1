/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/wire.h"

#include "tests/links/samples.h"

#include <gio/gio.h>
#include <gst/rtp/rtp.h>

/* Datagrams on their way. These fit into the least socket buffer that Linux gives by default,
 * and keep two strands near enough for a jitter buffer. */
#define WINDOW 16

/* On a lossy link, the first strand loses the datagram of this number, the second the next, and so
 * on. */
#define FIRST_LOST 4

struct side {
    guint64 datagrams;
    GBytes *last;
};

/* A strand leads from one of the sender's sinks to one of the receiver's sources. */
struct strand {
    GstElement *sink, *source;
    struct side sent, received;
    guint64 lost; /* It loses the datagram of this number, counted from 1, or else this is 0. */
};

static struct {
    GMutex lock;
    GCond arrived;
    struct strand strands[MAX_PORTS];
    guint count;
} wire;

void free_ports(guint ports[MAX_PORTS]) {
    g_autoptr(GPtrArray) sockets = g_ptr_array_new_with_free_func(g_object_unref);
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    for (guint i = 0; i < MAX_PORTS; i++) {
        GSocket *socket =
            g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, NULL);
        g_ptr_array_add(sockets, socket);
        g_assert_true(g_socket_bind(socket, any_port, FALSE, NULL));
        g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
        ports[i] = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
    }
}

gboolean element_is(GstElement *element, const char *kind) {
    return g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(element)), kind);
}

GstElement *element_among(GstElement *pipeline, const char *kinds) {
    g_auto(GStrv) names = g_strsplit(kinds, " ", 0);
    for (char **name = names; *name; name++) {
        for (GList *child = GST_BIN_CHILDREN(pipeline); child; child = child->next) {
            if (element_is(child->data, *name))
                return child->data;
        }
    }
    return NULL;
}

static void note(struct side *side, GstBuffer *buffer) {
    g_bytes_unref(side->last);
    side->last = bytes_of(buffer);
    side->datagrams++;
}

static void await_arrival(void) {
    g_assert_true(g_cond_wait_until(&wire.arrived, &wire.lock,
                                    g_get_monotonic_time() + PATIENCE * G_TIME_SPAN_SECOND));
}

static GstPadProbeReturn on_receive(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct strand *strand = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&wire.lock);
    note(&strand->received, GST_PAD_PROBE_INFO_BUFFER(info));
    g_cond_broadcast(&wire.arrived);
    return strand->received.datagrams == strand->lost ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* A list goes one buffer at a time, and each waits until the receiver is near. */
static GstPadProbeReturn on_send(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct strand *strand = data;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) {
        g_autoptr(GstBufferList) list = GST_PAD_PROBE_INFO_BUFFER_LIST(info);
        for (guint i = 0; i < gst_buffer_list_length(list); i++)
            GST_PAD_PROBE_INFO_FLOW_RETURN(info) =
                gst_pad_chain(pad, gst_buffer_ref(gst_buffer_list_get(list, i)));
        return GST_PAD_PROBE_HANDLED;
    }
    g_mutex_lock(&wire.lock);
    while (strand->sent.datagrams >= strand->received.datagrams + WINDOW)
        await_arrival();
    note(&strand->sent, GST_PAD_PROBE_INFO_BUFFER(info));
    g_mutex_unlock(&wire.lock);
    return GST_PAD_PROBE_OK;
}

/* Waits for a playing pipeline's EOS. An error ends the test. */
static void await_end(GstElement *pipeline) {
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), PATIENCE * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (!end || GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        g_error("%s", end ? gst_structure_to_string(gst_message_get_structure(end)) : "no end");
}

static void play(GstElement *pipeline) {
    if (gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
        await_end(pipeline);
}

/* Gives NULL for an element that is not at an end of the network. */
static char *address_of(GstElement *element) {
    char *address = NULL;
    if (element_is(element, "udpsink") || element_is(element, "multiudpsink"))
        g_object_get(element, "clients", &address, NULL);
    else if (element_is(element, "udpsrc") || element_is(element, "srtsrc") ||
             element_is(element, "srtsink"))
        g_object_get(element, "uri", &address, NULL);
    return address;
}

static GstElement *sink_for(GstElement *sender, const char *source_address) {
    g_autoptr(GstUri) uri = gst_uri_from_string(source_address);
    g_autofree char *port = g_strdup_printf(":%u", gst_uri_get_port(uri));
    for (GList *child = GST_BIN_CHILDREN(sender); child; child = child->next) {
        g_autofree char *address = address_of(child->data);
        if (address && strstr(address, port))
            return child->data;
    }
    g_error("Nothing is sent to %s", source_address);
}

/* Whether the pad that the source feeds has this in its name. */
static gboolean feeds(GstElement *source, const char *name) {
    return strstr(GST_PAD_NAME(GST_PAD_PEER(source->srcpads->data)), name) != NULL;
}

/* A BYE might overtake the last packets, which the receiver would then ignore. */
static GstPadProbeReturn drop_goodbye(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    GstRTCPBuffer rtcp = GST_RTCP_BUFFER_INIT;
    GstRTCPPacket packet;
    g_assert_true(gst_rtcp_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), GST_MAP_READ, &rtcp));
    gboolean more = gst_rtcp_buffer_get_first_packet(&rtcp, &packet);
    while (more && gst_rtcp_packet_get_type(&packet) != GST_RTCP_TYPE_BYE)
        more = gst_rtcp_packet_move_to_next(&packet);
    gst_rtcp_buffer_unmap(&rtcp);
    return more ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

static void tame_rtcp(GstElement *sink) {
    gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, drop_goodbye, NULL, NULL);
    /* rtpbin does not always end the RTCP of so short a stream, so the pipeline must not wait. */
    GST_OBJECT_FLAG_UNSET(sink, GST_ELEMENT_FLAG_SINK);
}

static void lay_strands(GstElement *sender, GstElement *receiver, gboolean lossy) {
    wire.count = 0;
    for (GList *child = GST_BIN_CHILDREN(receiver); child; child = child->next) {
        g_autofree char *address = address_of(child->data);
        if (!address)
            continue;
        struct strand *strand = &wire.strands[wire.count++];
        *strand = (struct strand){.sink = sink_for(sender, address), .source = child->data};
        /* Otherwise nothing stops GStreamer 1.22's srtsrc while its peer is silent. */
        if (element_is(strand->source, "srtsrc"))
            g_object_set(strand->source, "poll-timeout", 50, NULL);
        if (feeds(strand->source, "rtcp"))
            tame_rtcp(strand->sink);
        else if (lossy && !feeds(strand->source, "fec"))
            strand->lost = FIRST_LOST + wire.count - 1;
        gst_pad_add_probe(strand->sink->sinkpads->data,
                          GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, on_send,
                          strand, NULL);
        gst_pad_add_probe(strand->source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_receive,
                          strand, NULL);
    }
}

/* SRT cuts a long buffer into several datagrams, so their number alone does not tell. */
static gboolean has_delivered(const struct strand *strand) {
    return strand->received.datagrams >= strand->sent.datagrams &&
           (!strand->sent.last || g_bytes_equal(strand->received.last, strand->sent.last));
}

static void await_delivery(void) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&wire.lock);
    for (guint i = 0; i < wire.count; i++) {
        while (!has_delivered(&wire.strands[i]))
            await_arrival();
        g_assert_cmpuint(wire.strands[i].received.datagrams, >=, wire.strands[i].lost);
    }
}

/* A speed of 0 stops the clock. */
static void set_speed(GstClock *clock, guint speed) {
    gst_clock_set_calibration(clock, gst_clock_get_internal_time(clock), gst_clock_get_time(clock),
                              speed, 1);
}

guint link_runs(GstElement *receiver) {
    return element_among(receiver, "srtsrc") && element_among(receiver, "htj2ktsdemux") ? 2 : 1;
}

/* The receiver's clock stands still until all has arrived, so that no packet is ever late. */
static void run_over_network(GstElement *sender, GstElement *receiver) {
    g_autoptr(GstClock) clock = gst_object_ref_sink(g_object_new(GST_TYPE_SYSTEM_CLOCK, NULL));
    set_speed(clock, 0);
    gst_pipeline_use_clock(GST_PIPELINE(receiver), clock);
    play(receiver);
    for (guint run = 0; run < link_runs(receiver); run++) {
        gst_element_set_state(sender, GST_STATE_NULL);
        play(sender);
        await_end(sender);
        await_delivery();
    }
    set_speed(clock, 1);
    for (guint i = 0; i < wire.count; i++)
        gst_element_send_event(wire.strands[i].source, gst_event_new_eos());
}

void run_link(GstElement *sender, GstElement *receiver, gboolean lossy) {
    lay_strands(sender, receiver, lossy);
    if (wire.count) {
        run_over_network(sender, receiver);
    } else {
        play(sender);
        await_end(sender);
        gst_element_set_state(sender, GST_STATE_NULL);
        play(receiver);
    }
    await_end(receiver);
    gst_element_set_state(receiver, GST_STATE_NULL);
    gst_element_set_state(sender, GST_STATE_NULL);
    for (guint i = 0; i < wire.count; i++) {
        g_bytes_unref(wire.strands[i].sent.last);
        g_bytes_unref(wire.strands[i].received.last);
    }
}
