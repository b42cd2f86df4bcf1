/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "examples/contribution_routes.h"

#include <gio/gio.h>
#include <gio/gnetworking.h>

/* In the texts, $0 to $5 are the receiver's ports, and a word in capitals is a setting. SRT mends
 * losses before its elements see them, so its senders call $R0 and $R1, which may be relays. */
#define PORTS 6
#define RELAYS 2

#define TO(port) "udpsink host=127.0.0.1 async=false port=$" #port " "
#define AT_ONCE_TO(port) TO(port) "sync=false "
#define FROM(port)                                                                                 \
    "udpsrc address=127.0.0.1 reuse=false buffer-size=$BUFFER mtu=$LONGEST "                       \
    "retrieve-sender-address=false port=$" #port " "
#define SRT_TO(port) "srtsink async=false uri=srt://127.0.0.1:$R" #port "?mode=caller "
#define SRT_FROM(port) "srtsrc uri=srt://127.0.0.1:$" #port "?mode=listener poll-timeout=50 "

#define PAY_VIDEO(more)                                                                            \
    "coded. ! rtpj2ksclpay timestamp-offset=0 mtu=$MTU pacing=$PACING " more " ! "
#define PAY_SOUND(more) "sound. ! rtpL24pay min-ptime=1000000 max-ptime=1000000 " more " ! "
#define VIDEO_CAPS                                                                                 \
    "application/"                                                                                 \
    "x-rtp,media=video,payload=96,clock-rate=90000,encoding-name=JPEG2000-SCL,a-framerate=$RATE "
#define SOUND_CAPS                                                                                 \
    "application/x-rtp,media=audio,payload=96,clock-rate=48000,encoding-name=L24,channels=2 "
#define JITTER "! rtpjitterbuffer latency=$LATENCY "
#define DEPAY_VIDEO "! rtpj2kscldepay name=depayloader ! received. "
#define DEPAY_SOUND "! rtpL24depay ! heard. "

#define PROTECT(name, media, columns, rows)                                                        \
    "rtpst2022-1-fecenc rows=5 columns=5 name=" name " ! " TO(media) name                          \
        ".fec_0 ! " AT_ONCE_TO(columns) name ".fec_1 ! " AT_ONCE_TO(rows)
#define MEND(name, caps, media, columns, rows)                                                     \
    FROM(columns)                                                                                  \
    "caps=application/x-rtp ! " name                                                               \
    ".fec_0 " FROM(rows) "caps=application/x-rtp ! " name ".fec_1 " FROM(                          \
        media) "caps=" caps "! rtpst2022-1-fecdec size-time=100000000 name=" name " "

#define TO_BOTH(a, b) "multiudpsink async=false clients=127.0.0.1:$" #a ",127.0.0.1:$" #b " "
#define FROM_BOTH(name, caps, a, b)                                                                \
    FROM(a) "! " name ". " FROM(b) "! funnel forward-sticky-events=false name=" name " ! " caps

#define MUX "coded. ! mux.video sound. ! mux.audio htj2ktsmux name=mux ! "
#define DEMUX                                                                                      \
    "! htj2ktsdemux name=demux latency=$LATENCY demux.video ! received. demux.audio_0 ! heard. "

// clang-format off
static const struct route routes[] = {
    {"rtp", "RFC 9828 and L24 under rtpbin, with RTCP",
     "rtpbin name=rtp rtcp-sync-send-time=false "
     PAY_VIDEO("") "rtp.send_rtp_sink_0 rtp.send_rtp_src_0 ! " TO(0) "rtp.send_rtcp_src_0 ! " AT_ONCE_TO(1)
     PAY_SOUND("") "rtp.send_rtp_sink_1 rtp.send_rtp_src_1 ! " TO(2) "rtp.send_rtcp_src_1 ! " AT_ONCE_TO(3),
     "rtpbin name=rtp latency=$LATENCY buffer-mode=synced min-ts-offset=100000 "
     FROM(0) "caps=" VIDEO_CAPS "! rtp.recv_rtp_sink_0 " FROM(1) "! rtp.recv_rtcp_sink_0 "
     FROM(2) "caps=" SOUND_CAPS "! rtp.recv_rtp_sink_1 " FROM(3) "! rtp.recv_rtcp_sink_1 "
     "rtp. " DEPAY_VIDEO "rtp. " DEPAY_SOUND,
     CARRIES_RTP},
    {"rtp-bare", "RFC 9828 with no sound and no jitter buffer, for the least delay",
     PAY_VIDEO("") AT_ONCE_TO(0),
     FROM(0) "caps=" VIDEO_CAPS DEPAY_VIDEO,
     CARRIES_VIDEO_RTP},
    {"rtp-fec", "RFC 9828 and L24, with ST 2022-1 FEC",
     PAY_VIDEO("ssrc=0") PROTECT("video", 0, 1, 2) PAY_SOUND("ssrc=0") PROTECT("audio", 3, 4, 5),
     MEND("video", VIDEO_CAPS, 0, 1, 2) JITTER DEPAY_VIDEO
     MEND("audio", SOUND_CAPS, 3, 4, 5) JITTER DEPAY_SOUND,
     CARRIES_RTP},
    {"rtp-two-paths", "RFC 9828 and L24, twice over as in ST 2022-7",
     PAY_VIDEO("") TO_BOTH(0, 1) PAY_SOUND("") TO_BOTH(2, 3),
     FROM_BOTH("video", VIDEO_CAPS, 0, 1) JITTER DEPAY_VIDEO
     FROM_BOTH("audio", SOUND_CAPS, 2, 3) JITTER DEPAY_SOUND,
     CARRIES_RTP},
    {"rtp-srt", "RFC 9828 and L24 over SRT",
     PAY_VIDEO("mtu=1316") SRT_TO(0) PAY_SOUND("") SRT_TO(1),
     SRT_FROM(0) "! " VIDEO_CAPS JITTER DEPAY_VIDEO SRT_FROM(1) "! " SOUND_CAPS JITTER DEPAY_SOUND,
     CARRIES_RTP},
    {"st2110", "RFC 9828 by ST 2110-22, and L24",
     PAY_VIDEO("st2110=true") TO(0) PAY_SOUND("") TO(1),
     FROM(0) "caps=" VIDEO_CAPS JITTER DEPAY_VIDEO FROM(1) "caps=" SOUND_CAPS JITTER DEPAY_SOUND,
     CARRIES_RTP},
    {"ts", "MPEG-TS over UDP",
     MUX TO(0),
     FROM(0) DEMUX,
     CARRIES_TS},
    {"ts-fec", "MPEG-TS over RTP, with ST 2022-1 FEC",
     MUX "rtpmp2tpay ssrc=0 ! " PROTECT("fec", 0, 1, 2),
     MEND("fec", "application/x-rtp,media=video,clock-rate=90000,encoding-name=MP2T ", 0, 1, 2)
     JITTER "! rtpmp2tdepay " DEMUX,
     CARRIES_TS},
    {"ts-srt", "MPEG-TS over SRT",
     MUX SRT_TO(0),
     SRT_FROM(0) DEMUX,
     CARRIES_TS},
};
// clang-format on

const struct route *route_at(guint index) {
    return index < G_N_ELEMENTS(routes) ? &routes[index] : NULL;
}

/* ---- Loss ---- */

static _Atomic double share_lost;

static gboolean is_lost(void) {
    return g_random_double() < share_lost;
}

static GstPadProbeReturn lose_some(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    return is_lost() ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

void route_start_losing(GstElement *receiver, const struct network *network) {
    if (network->loss == 0)
        return;
    share_lost = network->loss / 100;
    for (GList *child = GST_BIN_CHILDREN(receiver); child; child = child->next) {
        GstElement *element = child->data;
        if (g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(element)), "udpsrc"))
            gst_pad_add_probe(element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, lose_some, NULL,
                              NULL);
    }
}

static GSocket *open_socket(void) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    GSocket *socket =
        g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, &error);
    if (!socket || !g_socket_bind(socket, any_port, FALSE, &error))
        g_error("%s", error->message);
    return socket;
}

static guint port_at(GSocketAddress *address) {
    return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address));
}

static guint port_of(GSocket *socket) {
    g_autoptr(GSocketAddress) address = g_socket_get_local_address(socket, NULL);
    return port_at(address);
}

/* A relay passes datagrams both ways between a caller and a listener, until the program ends. */
struct relay {
    GSocket *socket;
    GSocketAddress *caller, *listener;
};

static gpointer run_relay(gpointer data) {
    struct relay *relay = data;
    for (;;) {
        char datagram[2048];
        g_autoptr(GSocketAddress) from = NULL;
        const gssize size =
            g_socket_receive_from(relay->socket, &from, datagram, sizeof datagram, NULL, NULL);
        if (size < 0)
            return NULL;
        const gboolean is_answer = port_at(from) == port_at(relay->listener);
        if (!is_answer)
            g_set_object(&relay->caller, from);
        if (relay->caller && !is_lost())
            g_socket_send_to(relay->socket, is_answer ? relay->caller : relay->listener, datagram,
                             size, NULL, NULL);
    }
}

/* Gives the port to call. */
static guint open_relay(struct relay *relay, guint listener, int buffer) {
    relay->socket = open_socket();
    relay->listener = g_inet_socket_address_new_from_string("127.0.0.1", listener);
    g_socket_set_option(relay->socket, SOL_SOCKET, SO_RCVBUF, buffer, NULL);
    g_thread_unref(g_thread_new("relay", run_relay, relay));
    return port_of(relay->socket);
}

/* ---- Filling in the texts ---- */

static void fill_in(GString *const texts[2], const char *name, double value) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%.10g", value);
    g_string_replace(texts[0], name, number, 0);
    g_string_replace(texts[1], name, number, 0);
}

static void fill_in_ports(GString *const texts[2], const struct network *network) {
    static struct relay relays[RELAYS];
    g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(g_object_unref);
    for (guint i = 0; i < PORTS; i++)
        g_ptr_array_add(taken, open_socket());
    for (guint i = 0; i < PORTS; i++) {
        g_autofree char *name = g_strdup_printf("$%u", i), *called = g_strdup_printf("$R%u", i);
        guint port = port_of(taken->pdata[i]);
        fill_in(texts, name, port);
        if (network->loss > 0 && i < RELAYS && strstr(texts[0]->str, called))
            port = open_relay(&relays[i], port, network->socket_buffer);
        fill_in(texts, called, port);
    }
}

void route_describe(const struct route *route, const struct network *network, char **sender,
                    char **receiver) {
    GString *const texts[] = {g_string_new(route->sender), g_string_new(route->receiver)};
    fill_in_ports(texts, network);
    fill_in(texts, "$MTU", network->mtu);
    fill_in(texts, "$LONGEST", MAX(network->mtu, 1400) + 16); /* FEC adds a header. */
    fill_in(texts, "$BUFFER", network->socket_buffer);
    fill_in(texts, "$LATENCY", network->latency);
    fill_in(texts, "$PACING", network->pacing);
    fill_in(texts, "$RATE", network->frame_rate);
    *sender = g_string_free(texts[0], FALSE);
    *receiver = g_string_free(texts[1], FALSE);
}
