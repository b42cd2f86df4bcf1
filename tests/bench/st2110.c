/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks rtpj2ksclpay against the limit of ST 2110's wide sender. The times are those at which the
 * kernel took each datagram on loopback. */
#include "tests/bench/bench.h"

#include <gst/app/app.h>
#include <math.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#define SECONDS 5
#define RATE 60
#define MTU 1400

struct datagram {
    double time; /* It is in seconds. */
    guint32 timestamp, precise_time;
    guint16 sequence;
    gsize size;
};

/* Gives a socket that stamps what it receives, and gives up after a second of silence. */
static int open_capture(int *port) {
    const int capture = socket(AF_INET, SOCK_DGRAM, 0), on = 1, room = 64 << 20;
    g_assert_cmpint(capture, >=, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const struct timeval patience = {.tv_sec = 1};
    g_assert_no_errno(setsockopt(capture, SOL_SOCKET, SO_TIMESTAMP, &on, sizeof on));
    g_assert_no_errno(setsockopt(capture, SOL_SOCKET, SO_RCVBUF, &room, sizeof room));
    g_assert_no_errno(setsockopt(capture, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience));
    g_assert_no_errno(bind(capture, (struct sockaddr *)&address, size));
    g_assert_no_errno(getsockname(capture, (struct sockaddr *)&address, &size));
    *port = ntohs(address.sin_port);
    return capture;
}

static gboolean receive(int capture, struct datagram *datagram) {
    guint8 data[MTU];
    struct timeval time;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof time)];
    struct msghdr message = {.msg_iov = &(struct iovec){data, sizeof data},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    const ssize_t size = recvmsg(capture, &message, 0);
    if (size < 20 || !CMSG_FIRSTHDR(&message))
        return FALSE;
    memcpy(&time, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof time);
    *datagram = (struct datagram){.time = (double)time.tv_sec + (double)time.tv_usec / 1e6,
                                  .sequence = GST_READ_UINT16_BE(data + 2),
                                  .timestamp = GST_READ_UINT32_BE(data + 4),
                                  .precise_time = GST_READ_UINT32_BE(data + 12) >> 8 & 4095,
                                  .size = size};
    return TRUE;
}

/* The two code-streams take turns, so that frames differ in size. */
static GArray *capture_link(const char *properties, GBytes *const streams[2], guint bitrate) {
    int port;
    const int capture = open_capture(&port);
    g_autofree char *description = g_strdup_printf(
        "appsrc name=source format=time max-bytes=0 caps=image/x-jpc,framerate=%d/1 ! "
        "taginject tags=maximum-bitrate=%u ! rtpj2ksclpay mtu=%d %s ! "
        "udpsink host=127.0.0.1 port=%d",
        RATE, bitrate, MTU, properties, port);
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(description, NULL));
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (guint i = 0; i < SECONDS * RATE; i++) {
        GstBuffer *frame = gst_buffer_new_wrapped_bytes(streams[i % 2]);
        GST_BUFFER_PTS(frame) = i * GST_SECOND / RATE;
        gst_app_src_push_buffer(GST_APP_SRC(source), frame);
    }
    GArray *datagrams = g_array_new(FALSE, FALSE, sizeof(struct datagram));
    for (struct datagram datagram; receive(capture, &datagram);)
        g_array_append_val(datagrams, datagram);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    close(capture);
    return datagrams;
}

struct findings {
    guint lost, frames;
    gboolean constant;
    double fullest;    /* The bucket held so many packets. */
    double mean_error; /* PTSTAMP was so many seconds from the truth. */
};

static void judge_frames(struct findings *findings, const struct datagram *all, guint count) {
    guint packets_before = 0;
    gsize bytes_before = 0;
    findings->constant = TRUE;
    for (guint first = 0, end; first < count; first = end, findings->frames++) {
        gsize bytes = 0;
        for (end = first; end < count && all[end].timestamp == all[first].timestamp; end++) {
            const double told = (all[end].precise_time - all[first].precise_time) % 4096;
            const double truth = (all[end].time - all[first].time) * 90000;
            findings->mean_error += fabs(remainder(told - truth, 4096)) / 90000 / count;
            bytes += all[end].size;
        }
        if (first && (end - first != packets_before || bytes != bytes_before))
            findings->constant = FALSE;
        packets_before = end - first;
        bytes_before = bytes;
    }
}

static void judge_bursts(struct findings *findings, const struct datagram *all, guint count) {
    for (guint i = 1; i < count; i++)
        findings->lost += (guint16)(all[i].sequence - all[i - 1].sequence - 1);
    const double drain_rate = 1.1 * (count + findings->lost) / SECONDS;
    double level = 1;
    for (guint i = 1; i < count; i++) {
        level = MAX(level - (all[i].time - all[i - 1].time) * drain_rate, 0) + 1;
        findings->fullest = MAX(findings->fullest, level);
    }
}

static void report_link(const char *properties, GBytes *const streams[2], guint bitrate) {
    g_autoptr(GArray) datagrams = capture_link(properties, streams, bitrate);
    const struct datagram *all = (const struct datagram *)datagrams->data;
    const guint count = datagrams->len;
    g_assert_cmpuint(count, >, 0);
    struct findings findings = {0};
    judge_frames(&findings, all, count);
    judge_bursts(&findings, all, count);
    const guint limit = MAX(16, count / SECONDS / 21600);
    const double seconds = all[count - 1].time - all[0].time;
    const char *verdict = "within the limit";
    if (findings.lost)
        verdict = "the capture lost packets; raise net.core.rmem_max";
    else if (findings.fullest > limit || !findings.constant)
        verdict = "BEYOND THE LIMIT";
    else if (seconds > SECONDS + 2.0 / RATE)
        verdict = "within the limit, but too slow";
    g_print("%-12s %7.0f %9.1f %9s %7.1f %6u %11.0f  %s\n", properties, bitrate / 1e6,
            findings.frames / seconds, findings.constant ? "yes" : "no", findings.fullest, limit,
            findings.mean_error * 1e6, verdict);
}

void report_st2110(const Picture *usual) {
    static const guint kilobits[] = {50000, 200000, 1000000};
    g_autoptr(GstElementFactory) factory = gst_element_factory_find("rtpj2ksclpay");
    if (!factory) {
        g_print("\nST 2110 not run: the plugin is not on GST_PLUGIN_PATH\n");
        return;
    }
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_print("\nST 2110-22 on loopback; pacing=0.95 is there for comparison\n"
            "payloader     Mbit/s  frames/s  constant  bucket  limit  PTSTAMP/us\n");
    for (gsize i = 0; i < G_N_ELEMENTS(kilobits); i++) {
        g_autofree char *full = g_strdup_printf("frame-rate=%d/1 bitrate=%u", RATE, kilobits[i]);
        g_autofree char *less =
            g_strdup_printf("frame-rate=%d/1 bitrate=%u", RATE, kilobits[i] / 100 * 97);
        g_autoptr(GBytes) first = encode(cpu, usual, full), second = encode(cpu, usual, less);
        GBytes *const streams[] = {first, second};
        report_link("st2110=true", streams, 1000 * kilobits[i]);
        report_link("pacing=0.95", streams, 1000 * kilobits[i]);
    }
}
