/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A contribution link on loopback, from raw frame to raw frame. A sender encodes v210 and sends it
 * as RFC 9828 over UDP, and a receiver decodes and checks each frame. It exits with 1 if any frame
 * is lost or changed, with 3 if all arrive but fall a second behind, and with 2 on an error.
 *
 *     cc contribution.c $(pkg-config --cflags --libs gstreamer-app-1.0) -o contribution
 */
#include <gst/app/app.h>
#include <locale.h>

enum {
    PICTURES = 5,   /* So many are made beforehand, and sent in turn. */
    HISTORY = 4096, /* The sender remembers so many frames. */
    WARM_UP = 8,    /* These first frames do not count, since the codecs are still allocating. */
    RTP_CLOCK = 90000,
};

enum { STATUS_DAMAGED = 1, STATUS_ERROR, STATUS_TOO_SLOW };

/* How long the receiver may be silent before what is missing counts as lost. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND)
/* A frame that has reached the decoder may take longer, on a slow CPU. */
#define DECODER_PATIENCE (30 * G_TIME_SPAN_SECOND)

static int width = 640, height = 360, rate = 25, bitrate = 10000, seconds = 10, mtu = 1400;
static int socket_buffer = 64000000, grain = 3;
static gboolean lossless;
static double pacing = 0.8;
static char *backend = "auto";

static const GOptionEntry options[] = {
    {"width", 0, 0, G_OPTION_ARG_INT, &width, "Of the 10-bit 4:2:2 picture", "640"},
    {"height", 0, 0, G_OPTION_ARG_INT, &height, "Of the picture", "360"},
    {"rate", 0, 0, G_OPTION_ARG_INT, &rate, "Frames a second", "25"},
    {"bitrate", 0, 0, G_OPTION_ARG_INT, &bitrate, "In kbit/s", "10000"},
    {"lossless", 0, 0, G_OPTION_ARG_NONE, &lossless, "Code reversibly, with no bit rate", NULL},
    {"grain", 0, 0, G_OPTION_ARG_INT, &grain, "The bits of noise in each sample", "3"},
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
    GstBuffer *pictures[PICTURES];
    struct {
        gint64 due;
        guint64 checksum; /* This is of the code-stream. */
        gsize size;
    } history[HISTORY];
    guint64 coded;    /* So many frames have left the encoder. */
    guint64 received; /* So many have left the depayloader, or are known to be lost. */
    guint64 passed;   /* So many have left the decoder, or are known to be lost. */
    guint64 changed;
    gint64 last_news;
    struct tally second, whole;
} state;

/* v210 has three samples in a word, in the order Cb Y Cr Y, and pads its rows to 48 pixels. */
static gsize words_in_row(void) {
    return (gsize)(width + 47) / 48 * 32;
}

static gsize samples_in_row(void) {
    return 2 * (gsize)width + width % 2;
}

/* Paints ramps that differ with the number, under grain. */
static GstBuffer *paint(guint number) {
    guint32 *words = g_new0(guint32, words_in_row() * height);
    g_autoptr(GRand) random = g_rand_new_with_seed(number);
    for (gsize y = 0; y < (gsize)height; y++) {
        for (gsize i = 0; i < samples_in_row(); i++) {
            const gsize ramp =
                64 + 256 * i / samples_in_row() + 256 * y / height + 64 * (gsize)number;
            const guint32 sample = (ramp + g_rand_int_range(random, 0, 1 << grain)) % 1024;
            words[y * words_in_row() + i / 3] |= GUINT32_TO_LE(sample << 10 * (i % 3));
        }
    }
    return gst_buffer_new_wrapped(words, words_in_row() * height * sizeof *words);
}

static gboolean has_same_samples(GstBuffer *a, GstBuffer *b) {
    const gsize whole = samples_in_row() / 3 * sizeof(guint32);
    const guint32 rest = (1u << 10 * (samples_in_row() % 3)) - 1;
    GstMapInfo first, second;
    gst_buffer_map(a, &first, GST_MAP_READ);
    gst_buffer_map(b, &second, GST_MAP_READ);
    gboolean same = first.size >= second.size;
    for (gsize row = 0; same && row < second.size; row += words_in_row() * sizeof(guint32)) {
        const guint8 *x = first.data + row, *y = second.data + row;
        same = !memcmp(x, y, whole);
        if (rest && (GST_READ_UINT32_LE(x + whole) ^ GST_READ_UINT32_LE(y + whole)) & rest)
            same = FALSE;
    }
    gst_buffer_unmap(a, &first);
    gst_buffer_unmap(b, &second);
    return same;
}

/* A lossy frame is checked by its code-stream. A lossless one needs no sum: its samples tell. */
static guint64 checksum_of(GstBuffer *buffer) {
    if (lossless)
        return 0;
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

/* The RTP timestamp tells which frame it is. A meta takes its number through the decoder. */
static GstPadProbeReturn on_received(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    GstBuffer *frame = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    info->data = frame;
    const guint64 checksum = checksum_of(frame);
    g_autoptr(GstStructure) stats = NULL;
    guint timestamp = 0;
    g_object_get(GST_PAD_PARENT(pad), "stats", &stats, NULL);
    gst_structure_get_uint(stats, "timestamp", &timestamp);

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&state.lock);
    const gint32 ahead = (gint32)(timestamp - (guint32)(state.received * RTP_CLOCK / rate));
    const guint64 number = state.received + ((gint64)ahead * rate + RTP_CLOCK / 2) / RTP_CLOCK;
    state.received = number + 1;
    state.last_news = g_get_monotonic_time();
    state.changed += checksum != state.history[number % HISTORY].checksum;
    state.history[number % HISTORY].size = gst_buffer_get_size(frame);
    g_autoptr(GstCaps) reference = gst_caps_new_empty_simple("timestamp/x-frame-number");
    gst_buffer_add_reference_timestamp_meta(frame, reference, number, GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_decoded(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    const gint64 now = g_get_monotonic_time();
    const guint64 number = gst_buffer_get_reference_timestamp_meta(frame, NULL)->timestamp;
    const gboolean changed =
        lossless && !has_same_samples(frame, state.pictures[number % PICTURES]);

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&state.lock);
    const gint64 latency = now - state.history[number % HISTORY].due;
    state.passed = number + 1;
    state.last_news = now;
    state.changed += changed;
    if (number >= WARM_UP) {
        count(&state.second, state.history[number % HISTORY].size, latency);
        count(&state.whole, state.history[number % HISTORY].size, latency);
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

/* Takes the description. */
static GstElement *play(char *description) {
    GError *error = NULL;
    GstElement *pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_free(description);
    if (!pipeline)
        fail(error->message);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    check_bus(pipeline);
    return pipeline;
}

/* The probe sees what leaves the element. */
static void watch(GstElement *pipeline, const char *name, GstPadProbeCallback probe) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    gst_pad_add_probe(element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, probe, NULL, NULL);
}

/* Gives the port at which it listens. */
static int open_receiver(void) {
    state.receiver = play(
        g_strdup_printf("udpsrc name=socket address=127.0.0.1 port=0 reuse=false buffer-size=%d "
                        "mtu=%d retrieve-sender-address=false caps=application/x-rtp,media=video,"
                        "clock-rate=90000,encoding-name=JPEG2000-SCL,a-framerate=%d ! "
                        "rtpj2kscldepay name=depayloader ! "
                        "queue max-size-bytes=0 max-size-time=0 max-size-buffers=%d ! "
                        "cudahtj2kdec name=decoder backend=%s ! video/x-raw,format=v210 ! "
                        "fakesink sync=false async=false",
                        socket_buffer, mtu, rate, WARM_UP, backend));
    watch(state.receiver, "depayloader", on_received);
    watch(state.receiver, "decoder", on_decoded);
    g_autoptr(GstElement) socket = gst_bin_get_by_name(GST_BIN(state.receiver), "socket");
    int port;
    g_object_get(socket, "port", &port, NULL);
    return port;
}

static void open_sender(int port) {
    state.sender = play(
        g_strdup_printf("appsrc name=camera format=time block=true max-bytes=0 max-buffers=2 "
                        "caps=video/x-raw,format=v210,width=%d,height=%d,framerate=%d/1 ! "
                        "cudahtj2kenc name=encoder backend=%s bitrate=%d profile=rfc9828 ! queue "
                        "max-size-bytes=0 max-size-time=0 max-size-buffers=3 ! "
                        "rtpj2ksclpay timestamp-offset=0 mtu=%d pacing=%f ! "
                        "udpsink host=127.0.0.1 port=%d sync=false async=false",
                        width, height, rate, backend, lossless ? 0 : bitrate, mtu, pacing, port));
    watch(state.sender, "encoder", on_coded);
}

/* Waits until that many frames have been coded, and have been decoded or stayed away. */
static void await_frames(guint64 frames) {
    for (gboolean done = FALSE; !done; g_usleep(1000)) {
        check_bus(state.sender);
        check_bus(state.receiver);
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&state.lock);
        const gint64 patience = state.passed < state.received ? DECODER_PATIENCE : PATIENCE;
        done = state.coded >= frames &&
               (state.passed >= frames || g_get_monotonic_time() > state.last_news + patience);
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
        /* In a second with nothing shown or being decoded, all that was sent is missing. */
        const gboolean silent = !tally.frames && state.passed == state.received;
        const guint64 due = silent ? state.coded : state.passed;
        const guint64 lost = MAX(due, WARM_UP) - WARM_UP - state.whole.frames;
        state.second = (struct tally){0};
        g_mutex_unlock(&state.lock);
        g_print("%3" G_GINT64_FORMAT " s: ", second);
        print_tally(&tally, G_TIME_SPAN_SECOND, lost);
        g_print("\n");
    }
}

static void send_frame(GstElement *camera, guint64 number, gint64 due) {
    GstBuffer *frame = gst_buffer_copy(state.pictures[number % PICTURES]); /* shares the pixels */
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
           within(mtu, 28, 65507) && within(pacing, 0, 1) && within(grain, 0, 10) && bitrate > 0 &&
           seconds > 0 && socket_buffer >= 0;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    GError *error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        fail(error->message);
    if (argc > 1 || !options_are_valid())
        fail("Sides are 1 to 8192, the rate 1 to 1000, the MTU 28 to 65507, pacing 0 to 1, grain 0 "
             "to 10, and the rest positive; see --help.");
    gst_init(NULL, NULL);
    for (guint i = 0; i < PICTURES; i++)
        state.pictures[i] = paint(i);
    open_sender(open_receiver());
    g_autoptr(GstElement) camera = gst_bin_get_by_name(GST_BIN(state.sender), "camera");
    for (guint64 i = 0; i < WARM_UP; i++)
        send_frame(camera, i, 0);
    await_frames(WARM_UP);

    const guint64 frames = (guint64)seconds * rate;
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GAsyncQueue) stop = g_async_queue_new();
    GThread *reporter = g_thread_new("reporter", report_each_second, stop);
    for (guint64 i = 0; i < frames; i++)
        send_frame(camera, WARM_UP + i, start + (gint64)i * G_TIME_SPAN_SECOND / rate);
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
