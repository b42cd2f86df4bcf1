/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A contribution link on loopback: a sender encodes noise and sends it as RFC 9828 over UDP, and a
 * receiver checks each frame that arrives. It exits with 1 if any frame is lost or changed, with 3
 * if all arrive but fall a second behind, and with 2 on an error.
 *
 *     cc contribution.c $(pkg-config --cflags --libs gstreamer-app-1.0) -o contribution
 */
#include <gst/app/app.h>
#include <locale.h>

enum {
    PICTURES = 5,   /* So many are made beforehand, and sent in turn. */
    HISTORY = 4096, /* The sender remembers so many frames. */
    WARM_UP = 8,    /* These first frames do not count, since the encoder is still allocating. */
    RTP_CLOCK = 90000,
};

enum { STATUS_DAMAGED = 1, STATUS_ERROR, STATUS_TOO_SLOW };

/* How long the receiver may be silent before what is missing counts as lost. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND)

static int width = 640, height = 360, rate = 25, bitrate = 10000, seconds = 10, mtu = 1400;
static int socket_buffer = 64000000;
static double pacing = 0.8;
static char *backend = "auto";

static const GOptionEntry options[] = {
    {"width", 0, 0, G_OPTION_ARG_INT, &width, "Of the 10-bit 4:2:2 picture", "640"},
    {"height", 0, 0, G_OPTION_ARG_INT, &height, "Of the picture", "360"},
    {"rate", 0, 0, G_OPTION_ARG_INT, &rate, "Frames a second", "25"},
    {"bitrate", 0, 0, G_OPTION_ARG_INT, &bitrate, "In kbit/s", "10000"},
    {"seconds", 0, 0, G_OPTION_ARG_INT, &seconds, "The video's length", "10"},
    {"mtu", 0, 0, G_OPTION_ARG_INT, &mtu, "The longest RTP packet, in bytes", "1400"},
    {"pacing", 0, 0, G_OPTION_ARG_DOUBLE, &pacing, "The share of a period a frame takes", "0.8"},
    {"socket-buffer", 0, 0, G_OPTION_ARG_INT, &socket_buffer, "To ask for, in bytes", "64000000"},
    {"backend", 0, 0, G_OPTION_ARG_STRING, &backend, "auto, cuda or cpu", "auto"},
    G_OPTION_ENTRY_NULL,
};

struct tally {
    guint64 frames, bytes;
    gint64 total_latency, worst_latency;
};

static struct {
    GMutex lock;
    GstElement *sender, *receiver;
    struct {
        gint64 due;
        guint64 checksum;
    } history[HISTORY];
    guint64 coded;  /* So many frames have left the encoder. */
    guint64 passed; /* So many have arrived, or are known to be lost. */
    guint64 changed;
    gint64 last_news;
    struct tally second, whole;
} state;

static guint64 checksum_of(GstBuffer *buffer) {
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_READ);
    guint64 sum = map.size;
    for (gsize at = 0; at < map.size; at += sizeof sum) {
        guint64 word = 0;
        memcpy(&word, map.data + at, MIN(sizeof word, map.size - at));
        sum = (sum ^ word) * 0x100000001B3; /* FNV's prime */
    }
    gst_buffer_unmap(buffer, &map);
    return sum;
}

static GstPadProbeReturn on_coded(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    const guint64 checksum = checksum_of(GST_PAD_PROBE_INFO_BUFFER(info));
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&state.lock);
    state.history[state.coded++ % HISTORY].checksum = checksum;
    state.last_news = g_get_monotonic_time();
    return GST_PAD_PROBE_OK;
}

static void count(struct tally *tally, gsize bytes, gint64 latency) {
    tally->frames++;
    tally->bytes += bytes;
    tally->total_latency += latency;
    tally->worst_latency = MAX(tally->worst_latency, latency);
}

/* The RTP timestamp tells which frame it is. */
static GstPadProbeReturn on_received(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    const gint64 now = g_get_monotonic_time();
    const guint64 checksum = checksum_of(frame);
    g_autoptr(GstStructure) stats = NULL;
    guint timestamp = 0;
    g_object_get(GST_PAD_PARENT(pad), "stats", &stats, NULL);
    gst_structure_get_uint(stats, "timestamp", &timestamp);

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&state.lock);
    const gint32 ahead = (gint32)(timestamp - (guint32)(state.passed * RTP_CLOCK / rate));
    const guint64 number = state.passed + ((gint64)ahead * rate + RTP_CLOCK / 2) / RTP_CLOCK;
    const gint64 latency = now - state.history[number % HISTORY].due;
    state.passed = number + 1;
    state.last_news = now;
    if (number >= WARM_UP) {
        state.changed += checksum != state.history[number % HISTORY].checksum;
        count(&state.second, gst_buffer_get_size(frame), latency);
        count(&state.whole, gst_buffer_get_size(frame), latency);
    }
    return GST_PAD_PROBE_OK;
}

static G_NORETURN void fail(const char *message) {
    g_printerr("%s\n", message);
    exit(STATUS_ERROR);
}

static void check_bus(GstElement *pipeline) {
    for (GstMessage *message; (message = gst_bus_pop(GST_ELEMENT_BUS(pipeline)));) {
        g_autoptr(GError) error = NULL;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
            gst_message_parse_error(message, &error, NULL);
            fail(error->message);
        }
        gst_message_unref(message);
    }
}

/* Takes the description. `probe` sees what leaves the element named "watched". */
static GstElement *play(char *description, GstPadProbeCallback probe) {
    GError *error = NULL;
    GstElement *pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_free(description);
    if (!pipeline)
        fail(error->message);
    g_autoptr(GstElement) watched = gst_bin_get_by_name(GST_BIN(pipeline), "watched");
    gst_pad_add_probe(watched->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, probe, NULL, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    check_bus(pipeline);
    return pipeline;
}

static void open_link(void) {
    int port;
    state.receiver = play(
        g_strdup_printf("udpsrc name=socket address=127.0.0.1 port=0 reuse=false buffer-size=%d "
                        "mtu=%d retrieve-sender-address=false caps=application/x-rtp,media=video,"
                        "clock-rate=90000,encoding-name=JPEG2000-SCL ! "
                        "rtpj2kscldepay name=watched ! fakesink sync=false async=false",
                        socket_buffer, mtu),
        on_received);
    g_autoptr(GstElement) socket = gst_bin_get_by_name(GST_BIN(state.receiver), "socket");
    g_object_get(socket, "port", &port, NULL);
    state.sender = play(
        g_strdup_printf("appsrc name=camera format=time block=true max-bytes=0 max-buffers=2 "
                        "caps=video/x-raw,format=v210,width=%d,height=%d,framerate=%d/1 ! "
                        "cudahtj2kenc name=watched backend=%s bitrate=%d profile=rfc9828 ! queue "
                        "max-size-bytes=0 max-size-time=0 max-size-buffers=3 ! "
                        "rtpj2ksclpay timestamp-offset=0 mtu=%d pacing=%f ! "
                        "udpsink host=127.0.0.1 port=%d sync=false async=false",
                        width, height, rate, backend, bitrate, mtu, pacing, port),
        on_coded);
}

/* v210 has 128 bytes for every 48 pixels. Noise fills any bit rate. */
static GstBuffer *noise(void) {
    const gsize words = (gsize)(width + 47) / 48 * 32 * height;
    guint32 *pixels = g_new(guint32, words);
    g_autoptr(GRand) random = g_rand_new();
    for (gsize i = 0; i < words; i++)
        pixels[i] = g_rand_int(random);
    return gst_buffer_new_wrapped(pixels, words * sizeof *pixels);
}

/* Waits until that many frames have been coded, and have arrived or stayed away. */
static void await_frames(guint64 frames) {
    for (gboolean done = FALSE; !done; g_usleep(1000)) {
        check_bus(state.sender);
        check_bus(state.receiver);
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&state.lock);
        done = state.coded >= frames &&
               (state.passed >= frames || g_get_monotonic_time() > state.last_news + PATIENCE);
    }
}

static void print_tally(const struct tally *tally, gint64 time, guint64 lost) {
    g_print("%.1f frames/s, %.1f Mbit/s, latency %.1f ms (at most %.1f), %" G_GUINT64_FORMAT
            " lost",
            1e6 * (double)tally->frames / (double)time, 8 * (double)tally->bytes / (double)time,
            (double)tally->total_latency / 1e3 / (double)MAX(tally->frames, 1),
            (double)tally->worst_latency / 1e3, lost);
}

static gpointer report_each_second(gpointer stop) {
    const gint64 start = g_get_monotonic_time();
    for (gint64 second = 1;; second++) {
        const gint64 wait = start + second * G_TIME_SPAN_SECOND - g_get_monotonic_time();
        if (second <= seconds)
            g_usleep(MAX(wait, 0));
        else if (g_async_queue_timeout_pop(stop, MAX(wait, 0)))
            return NULL;
        g_mutex_lock(&state.lock);
        const struct tally tally = state.second;
        /* In a silent second, all that was sent is missing. */
        const guint64 due = tally.frames ? state.passed : state.coded;
        const guint64 lost = MAX(due, WARM_UP) - WARM_UP - state.whole.frames;
        state.second = (struct tally){0};
        g_mutex_unlock(&state.lock);
        g_print("%3" G_GINT64_FORMAT " s: ", second);
        print_tally(&tally, G_TIME_SPAN_SECOND, lost);
        g_print("\n");
    }
}

static void send_frame(GstElement *camera, GstBuffer *const *pictures, guint64 number, gint64 due) {
    GstBuffer *frame = gst_buffer_copy(pictures[number % PICTURES]); /* shares the pixels */
    GST_BUFFER_PTS(frame) = gst_util_uint64_scale(number, GST_SECOND, rate);
    g_usleep(MAX(due - g_get_monotonic_time(), 0));
    g_mutex_lock(&state.lock);
    state.history[number % HISTORY].due = due;
    g_mutex_unlock(&state.lock);
    gst_app_src_push_buffer(GST_APP_SRC(camera), frame);
    check_bus(state.sender);
    check_bus(state.receiver);
}

static gboolean within(double value, double least, double most) {
    return value >= least && value <= most;
}

static gboolean options_are_valid(void) {
    return within(width, 1, 8192) && within(height, 1, 8192) && within(rate, 1, 1000) &&
           within(mtu, 28, 65507) && within(pacing, 0, 1) && bitrate > 0 && seconds > 0 &&
           socket_buffer >= 0;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    GError *error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        fail(error->message);
    if (argc > 1 || !options_are_valid())
        fail("Sides are 1 to 8192, the rate 1 to 1000, the MTU 28 to 65507, pacing 0 to 1, and the "
             "rest positive; see --help.");
    gst_init(NULL, NULL);
    open_link();
    g_autoptr(GstElement) camera = gst_bin_get_by_name(GST_BIN(state.sender), "camera");
    GstBuffer *pictures[PICTURES];
    for (int i = 0; i < PICTURES; i++)
        pictures[i] = noise();
    for (guint64 i = 0; i < WARM_UP; i++)
        send_frame(camera, pictures, i, 0);
    await_frames(WARM_UP);

    const guint64 frames = (guint64)seconds * rate;
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GAsyncQueue) stop = g_async_queue_new();
    GThread *reporter = g_thread_new("reporter", report_each_second, stop);
    for (guint64 i = 0; i < frames; i++)
        send_frame(camera, pictures, WARM_UP + i, start + (gint64)i * G_TIME_SPAN_SECOND / rate);
    await_frames(WARM_UP + frames);

    gst_element_set_state(state.sender, GST_STATE_NULL);
    gst_element_set_state(state.receiver, GST_STATE_NULL);
    g_async_queue_push(stop, stop);
    g_thread_join(reporter);

    const guint64 lost = frames - state.whole.frames;
    if (lost)
        g_printerr("Is net.core.rmem_max as large as --socket-buffer? A larger --mtu helps too.\n");
    g_print("%" G_GUINT64_FORMAT " frames: ", frames);
    print_tally(&state.whole, MAX(state.last_news - start, seconds * G_TIME_SPAN_SECOND), lost);
    const gboolean slow = state.whole.worst_latency > G_TIME_SPAN_SECOND;
    g_print(", %" G_GUINT64_FORMAT " changed%s\n", state.changed,
            slow ? "; too slow for this host" : "");
    if (lost || state.changed)
        return STATUS_DAMAGED;
    return slow ? STATUS_TOO_SLOW : 0;
}
