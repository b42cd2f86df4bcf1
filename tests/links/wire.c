/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/wire.h"

#include "tests/links/samples.h"

#include <gio/gio.h>

/* Datagrams on their way. These fit into the least socket buffer that Linux gives by default. */
#define WINDOW 32

struct side {
    guint64 datagrams;
    GBytes *last;
};

static struct {
    GMutex lock;
    GCond arrived;
    struct side sent, received;
} wire;

guint free_port(void) {
    g_autoptr(GSocket) socket =
        g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, NULL);
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_assert_true(g_socket_bind(socket, any_port, FALSE, NULL));
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
    return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
}

GstElement *element_among(GstElement *pipeline, const char *kinds) {
    g_auto(GStrv) names = g_strsplit(kinds, " ", 0);
    for (char **name = names; *name; name++) {
        for (GList *child = GST_BIN_CHILDREN(pipeline); child; child = child->next) {
            if (g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(child->data)), *name))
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

static GstPadProbeReturn on_receive(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    g_mutex_lock(&wire.lock);
    note(&wire.received, GST_PAD_PROBE_INFO_BUFFER(info));
    g_cond_broadcast(&wire.arrived);
    g_mutex_unlock(&wire.lock);
    return GST_PAD_PROBE_OK;
}

/* A list goes one buffer at a time, and each waits until the receiver is near. */
static GstPadProbeReturn on_send(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) {
        g_autoptr(GstBufferList) list = GST_PAD_PROBE_INFO_BUFFER_LIST(info);
        for (guint i = 0; i < gst_buffer_list_length(list); i++)
            GST_PAD_PROBE_INFO_FLOW_RETURN(info) =
                gst_pad_chain(pad, gst_buffer_ref(gst_buffer_list_get(list, i)));
        return GST_PAD_PROBE_HANDLED;
    }
    g_mutex_lock(&wire.lock);
    while (wire.sent.datagrams >= wire.received.datagrams + WINDOW)
        await_arrival();
    note(&wire.sent, GST_PAD_PROBE_INFO_BUFFER(info));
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

void run_link(GstElement *sender, GstElement *receiver) {
    GstElement *sink = element_among(sender, "udpsink srtsink"),
               *source = element_among(receiver, "udpsrc srtsrc");
    if (source) {
        wire.sent.datagrams = wire.received.datagrams = 0;
        gst_pad_add_probe(sink->sinkpads->data,
                          GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, on_send, NULL,
                          NULL);
        gst_pad_add_probe(source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_receive, NULL, NULL);
        play(receiver);
    }
    play(sender);
    await_end(sender);
    if (source) {
        g_mutex_lock(&wire.lock);
        while (wire.received.datagrams < wire.sent.datagrams ||
               !g_bytes_equal(wire.received.last, wire.sent.last))
            await_arrival();
        g_mutex_unlock(&wire.lock);
        gst_element_send_event(source, gst_event_new_eos());
    } else {
        gst_element_set_state(sender, GST_STATE_NULL);
        play(receiver);
    }
    await_end(receiver);
    gst_element_set_state(sender, GST_STATE_NULL);
    gst_element_set_state(receiver, GST_STATE_NULL);
}
