/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A contribution link on loopback, from raw frame to raw frame. A live sender encodes v210 and
 * sends it with sound by one of several routes, and a receiver checks each frame and sample. It
 * exits with 1 if any is lost or changed, with 3 if all arrive but fall a second behind, and with 2
 * on an error.
 *
 *     cc -I. examples/contribution*.c -o contribution \
 *         $(pkg-config --cflags --libs gstreamer-app-1.0 gstreamer-video-1.0 gio-2.0)
 */
#include "examples/contribution_routes.h"
#include "examples/contribution_signal.h"

#include <gst/app/app.h>
#include <gst/video/video.h>
#include <locale.h>

enum {
    PICTURES = 5,      /* So many are made beforehand, and sent in turn. */
    HISTORY = 4096,    /* The sender remembers so many frames. */
    SOUND_CHUNK = 240, /* A buffer of sound has so many samples. */
    RTP_CLOCK = 90000,
};

enum { STATUS_DAMAGED = 1, STATUS_ERROR, STATUS_TOO_SLOW };

/* How long the receiver may be silent before what is missing counts as lost. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND + network.latency * G_TIME_SPAN_MILLISECOND)
/* A frame in the encoder or the decoder may take longer, on a slow CPU. */
#define CODEC_PATIENCE (30 * G_TIME_SPAN_SECOND)

static struct picture_shape shape = {.width = 640, .height = 360, .grain = 3};
static struct network network = {
    .mtu = 1400, .socket_buffer = 64000000, .latency = 80, .pacing = 0.8, .frame_rate = 25};
static int bitrate = 10000, seconds = 10, warm_up = 4;
static gboolean lossless;
static char *backend = "auto", *route_name = "rtp";

static const GOptionEntry options[] = {
    {"route", 0, 0, G_OPTION_ARG_STRING, &route_name, "One of those below", "rtp"},
    {"loss", 0, 0, G_OPTION_ARG_DOUBLE, &network.loss, "Drop so many per cent of datagrams", "0"},
    {"width", 0, 0, G_OPTION_ARG_INT, &shape.width, "Of the 10-bit 4:2:2 picture", "640"},
    {"height", 0, 0, G_OPTION_ARG_INT, &shape.height, "Of the picture", "360"},
    {"rate", 0, 0, G_OPTION_ARG_DOUBLE, &network.frame_rate, "Frames a second, as 50 or 59.94",
     "25"},
    {"bitrate", 0, 0, G_OPTION_ARG_INT, &bitrate, "In kbit/s", "10000"},
    {"lossless", 0, 0, G_OPTION_ARG_NONE, &lossless, "Code reversibly, with no bit rate", NULL},
    {"grain", 0, 0, G_OPTION_ARG_INT, &shape.grain, "The bits of noise in each sample", "3"},
    {"seconds", 0, 0, G_OPTION_ARG_INT, &seconds, "The video's length", "10"},
    {"warm-up", 0, 0, G_OPTION_ARG_INT, &warm_up, "Seconds before it that do not count", "4"},
    {"mtu", 0, 0, G_OPTION_ARG_INT, &network.mtu, "The longest RFC 9828 packet, in bytes", "1400"},
    {"pacing", 0, 0, G_OPTION_ARG_DOUBLE, &network.pacing, "The share of a period a frame takes",
     "0.8"},
    {"latency", 0, 0, G_OPTION_ARG_INT, &network.latency, "Milliseconds to wait for a packet",
     "80"},
    {"socket-buffer", 0, 0, G_OPTION_ARG_INT, &network.socket_buffer, "To ask for, in bytes",
     "64000000"},
    {"backend", 0, 0, G_OPTION_ARG_STRING, &backend, "auto, cuda or cpu", "auto"},
    G_OPTION_ENTRY_NULL,
};

/* The frames or samples that count are from `first` up to `end`. */
struct span {
    guint64 first, end;
};

/* These do not change once the link runs. */
static const struct route *route;
static int rate_frames, rate_seconds;
static struct span counted_frames, counted_samples;
static GstBuffer *pictures[PICTURES];
static GstElement *sender, *receiver;

/* The times are in nanoseconds. */
struct tally {
    guint64 frames, bytes;
    gint64 total_latency, worst_latency;
    guint64 offsets; /* So many frames had sound to compare with. */
    gint64 least_offset, greatest_offset;
};

enum medium { PICTURE, SOUND, MEDIA };

/* This is known of one frame. */
struct record {
    guint64 checksum; /* This is of the code-stream. */
    gsize size;
    /* The receiver would play its picture, and the sound of the same moment, at these times. They
     * belong to the frame whose number is one less than `numbers` has. */
    gint64 times[MEDIA];
    guint64 numbers[MEDIA];
};

static struct {
    GMutex lock;
    gboolean stopping;
    struct record history[HISTORY];
    guint64 coded;    /* So many frames have left the encoder. */
    guint64 received; /* So many have come for the decoder, or are known to be lost. */
    guint64 passed;   /* So many have left the decoder, or are known to be lost. */
    guint64 changed;
    gint64 last_news;
    struct tally second, whole;

    guint64 last_sample, good_samples, changed_samples;
    guint64 sounded; /* The sound has reached the times of so many frames. */
} state;

#define LOCK_STATE g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&state.lock)

static gboolean has_sound(void) {
    return route->carriage != CARRIES_VIDEO_RTP;
}

static gboolean sound_is_big_endian(void) {
    return route->carriage == CARRIES_RTP;
}

static gboolean counts(struct span span, guint64 number) {
    return number >= span.first && number < span.end;
}

static GstClockTime time_of_frame(guint64 number) {
    return gst_util_uint64_scale(number, rate_seconds * GST_SECOND, rate_frames);
}

static GstClockTime time_of_sample(guint64 number) {
    return gst_util_uint64_scale(number, GST_SECOND, SAMPLE_RATE);
}

/* This is the sender's running time. The system's clock is GLib's monotonic one. */
static gint64 sender_time(void) {
    return g_get_monotonic_time() * GST_USECOND - (gint64)gst_element_get_base_time(sender);
}

/* ---- The sender ---- */

/* Waits until that time of the sender. Returns false if the link is stopping. */
static gboolean await_time(GstClockTime time) {
    const gint64 wait = (gint64)time - sender_time();
    if (wait > 0)
        g_usleep(wait / GST_USECOND);
    LOCK_STATE;
    return !state.stopping;
}

/* MPEG-TS carries a timecode, in which this counts frames as if they were seconds, from 1. */
#define TIMECODES (23 * 3600)

static void add_number(GstBuffer *frame, guint64 number) {
    const guint code = number % TIMECODES + 1;
    gst_buffer_add_video_time_code_meta_full(frame, 25, 1, NULL, 0, code / 3600, code / 60 % 60,
                                             code % 60, 0, 0);
}

/* Both sources run on after what counts, so that a loss at its very end can still be mended. */
static gpointer run_camera(gpointer camera) {
    for (guint64 number = 0; await_time(time_of_frame(number)); number++) {
        GstBuffer *frame = gst_buffer_copy(pictures[number % PICTURES]); /* shares the pixels */
        GST_BUFFER_PTS(frame) = time_of_frame(number);
        GST_BUFFER_DURATION(frame) = time_of_frame(number + 1) - time_of_frame(number);
        add_number(frame, number);
        gst_app_src_push_buffer(camera, frame);
    }
    return NULL;
}

static gpointer run_microphone(gpointer microphone) {
    for (guint64 first = 0; await_time(time_of_sample(first + SOUND_CHUNK)); first += SOUND_CHUNK) {
        GstBuffer *sound = make_sound(first, SOUND_CHUNK, sound_is_big_endian());
        GST_BUFFER_PTS(sound) = time_of_sample(first);
        GST_BUFFER_DURATION(sound) = time_of_sample(SOUND_CHUNK);
        gst_app_src_push_buffer(microphone, sound);
    }
    return NULL;
}

/* A lossy frame is checked by its code-stream. A lossless one needs no sum: its samples tell. */
static guint64 sum_to_check(GstBuffer *code_stream) {
    return lossless ? 0 : checksum_of(code_stream);
}

static GstPadProbeReturn on_coded(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    const guint64 checksum = sum_to_check(GST_PAD_PROBE_INFO_BUFFER(info));
    LOCK_STATE;
    state.history[state.coded++ % HISTORY].checksum = checksum;
    if (state.coded <= counted_frames.end)
        state.last_news = g_get_monotonic_time();
    return GST_PAD_PROBE_OK;
}

/* ---- The receiver ---- */

/* These two find the number of a frame, which is `expected` or later. */
static guint64 number_by_timecode(GstBuffer *frame, guint64 expected) {
    const GstVideoTimeCodeMeta *meta = gst_buffer_get_video_time_code_meta(frame);
    if (!meta)
        return expected;
    const guint code = (meta->tc.hours * 60 + meta->tc.minutes) * 60 + meta->tc.seconds;
    return expected + (code - 1 + TIMECODES - expected % TIMECODES) % TIMECODES;
}

static guint64 number_by_rtp(guint64 expected) {
    g_autoptr(GstElement) depayloader = gst_bin_get_by_name(GST_BIN(receiver), "depayloader");
    g_autoptr(GstStructure) stats = NULL;
    guint timestamp = 0;
    g_object_get(depayloader, "stats", &stats, NULL);
    gst_structure_get_uint(stats, "timestamp", &timestamp);
    const guint32 due = gst_util_uint64_scale(time_of_frame(expected), RTP_CLOCK, GST_SECOND);
    const guint64 ahead = MAX((gint32)(timestamp - due), 0);
    return expected +
           gst_util_uint64_scale_round(ahead, rate_frames, (guint64)RTP_CLOCK * rate_seconds);
}

/* A meta takes the frame's number through the decoder. */
static GstPadProbeReturn on_received(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    GstBuffer *frame = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    info->data = frame;
    const guint64 checksum = sum_to_check(frame);
    LOCK_STATE;
    const guint64 number = route->carriage == CARRIES_TS ? number_by_timecode(frame, state.received)
                                                         : number_by_rtp(state.received);
    state.received = number + 1;
    state.last_news = g_get_monotonic_time();
    state.changed += checksum != state.history[number % HISTORY].checksum;
    state.history[number % HISTORY].size = gst_buffer_get_size(frame);
    g_autoptr(GstCaps) reference = gst_caps_new_empty_simple("timestamp/x-frame-number");
    gst_buffer_add_reference_timestamp_meta(frame, reference, number, GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_OK;
}

/* A sink would play the buffer at this time, plus a latency that is the same for all sinks. */
static gint64 time_to_play(GstPad *pad, const GstBuffer *buffer) {
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment;
    gst_event_parse_segment(event, &segment);
    return (gint64)gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
}

/* The caller of these three holds the lock. */
static void count_frame(struct tally *tally, guint64 number, gint64 latency) {
    tally->frames++;
    tally->bytes += state.history[number % HISTORY].size;
    tally->total_latency += latency;
    tally->worst_latency = MAX(tally->worst_latency, latency);
}

static void count_offset(struct tally *tally, gint64 offset) {
    tally->least_offset = tally->offsets ? MIN(tally->least_offset, offset) : offset;
    tally->greatest_offset = tally->offsets ? MAX(tally->greatest_offset, offset) : offset;
    tally->offsets++;
}

static void note_time(guint64 number, enum medium medium, gint64 time) {
    struct record *record = &state.history[number % HISTORY];
    record->times[medium] = time;
    record->numbers[medium] = number + 1;
    if (record->numbers[PICTURE] == record->numbers[SOUND] && counts(counted_frames, number)) {
        count_offset(&state.second, record->times[SOUND] - record->times[PICTURE]);
        count_offset(&state.whole, record->times[SOUND] - record->times[PICTURE]);
    }
}

static GstPadProbeReturn on_decoded(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    g_autoptr(GstCaps) reference = gst_caps_new_empty_simple("timestamp/x-frame-number");
    const guint64 number = gst_buffer_get_reference_timestamp_meta(frame, reference)->timestamp;
    const gint64 latency = sender_time() - (gint64)time_of_frame(number);
    const gboolean changed =
        lossless && !has_same_samples(shape, frame, pictures[number % PICTURES]);

    LOCK_STATE;
    state.passed = number + 1;
    state.last_news = g_get_monotonic_time();
    state.changed += changed;
    note_time(number, PICTURE, time_to_play(pad, frame));
    if (counts(counted_frames, number)) {
        count_frame(&state.second, number, latency);
        count_frame(&state.whole, number, latency);
    }
    return GST_PAD_PROBE_OK;
}

/* The last sample is to be played at this time. The caller holds the lock. */
static void note_sample(gint64 time) {
    state.good_samples += counts(counted_samples, state.last_sample);
    const GstClockTime made = time_of_sample(state.last_sample);
    for (; time_of_frame(state.sounded) <= made; state.sounded++)
        note_time(state.sounded, SOUND, time - (gint64)(made - time_of_frame(state.sounded)));
}

static GstPadProbeReturn on_heard(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    GstBuffer *sound = GST_PAD_PROBE_INFO_BUFFER(info);
    const gint64 start = time_to_play(pad, sound);
    GstMapInfo map;
    gst_buffer_map(sound, &map, GST_MAP_READ);
    LOCK_STATE;
    for (gsize i = 0; i < map.size / SAMPLE_SIZE; i++) {
        const enum sample_kind kind =
            read_sample(map.data + i * SAMPLE_SIZE, sound_is_big_endian(), &state.last_sample);
        state.changed_samples += kind == SAMPLE_CHANGED;
        if (kind == SAMPLE_NUMBERED)
            note_sample(start + (gint64)time_of_sample(i));
    }
    gst_buffer_unmap(sound, &map);
    return GST_PAD_PROBE_OK;
}

/* ---- The pipelines ---- */

static G_NORETURN void fail(const char *message) {
    g_printerr("%s\n", message);
    exit(STATUS_ERROR);
}

static void serve_bus(GstElement *pipeline) {
    for (GstMessage *message; (message = gst_bus_pop(GST_ELEMENT_BUS(pipeline)));) {
        g_autoptr(GError) error = NULL;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
            gst_message_parse_error(message, &error, NULL);
            fail(error->message);
        }
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_LATENCY)
            gst_bin_recalculate_latency(GST_BIN(pipeline));
        gst_message_unref(message);
    }
}

static GstElement *launch(const char *video, const char *sound, const char *link) {
    g_autofree char *description = g_strjoin(" ", video, has_sound() ? sound : "", link, NULL);
    GError *error = NULL;
    GstElement *pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (!pipeline)
        fail(error->message);
    return pipeline;
}

static void watch(GstElement *pipeline, const char *name, const char *pad_name,
                  GstPadProbeCallback probe) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe, NULL, NULL);
}

static void open_receiver(const char *link) {
    g_autofree char *video = g_strdup_printf(
        "queue name=received max-size-bytes=0 max-size-time=0 max-size-buffers=16 ! "
        "cudahtj2kdec name=decoder backend=%s ! video/x-raw,format=v210 ! "
        "fakesink async=false",
        backend);
    receiver = launch(video, "queue name=heard ! fakesink async=false", link);
    watch(receiver, "received", "sink", on_received);
    watch(receiver, "decoder", "src", on_decoded);
    if (has_sound())
        watch(receiver, "heard", "sink", on_heard);
    gst_element_set_state(receiver, GST_STATE_PLAYING);
    serve_bus(receiver);
}

static void open_sender(const char *link) {
    g_autofree char *video = g_strdup_printf(
        "appsrc name=camera is-live=true min-latency=0 format=time block=true max-bytes=0 "
        "max-buffers=2 caps=video/x-raw,format=v210,width=%d,height=%d,framerate=%d/%d ! "
        "cudahtj2kenc name=encoder backend=%s bitrate=%d profile=%s ! "
        "queue name=coded max-size-bytes=0 max-size-time=0 max-size-buffers=16",
        shape.width, shape.height, rate_frames, rate_seconds, backend, lossless ? 0 : bitrate,
        route->carriage == CARRIES_TS ? "none" : "rfc9828");
    g_autofree char *sound = g_strdup_printf(
        "appsrc name=microphone is-live=true min-latency=%" G_GUINT64_FORMAT " format=time "
        "caps=audio/x-raw,format=%s,layout=interleaved,rate=%d,channels=2 ! queue name=sound",
        time_of_sample(SOUND_CHUNK), sound_is_big_endian() ? "S24BE" : "S24LE", SAMPLE_RATE);
    sender = launch(video, sound, link);
    watch(sender, "encoder", "src", on_coded);
    gst_element_set_state(sender, GST_STATE_PLAYING);
    serve_bus(sender);
}

/* ---- Running and reporting ---- */

static void print_tally(const struct tally *tally, double time, guint64 lost) {
    g_print("%.1f frames/s, %.1f Mbit/s, latency %.1f ms (at most %.1f), ",
            (double)tally->frames / time, 8e-6 * (double)tally->bytes / time,
            (double)tally->total_latency / 1e6 / (double)MAX(tally->frames, 1),
            (double)tally->worst_latency / 1e6);
    if (tally->offsets)
        g_print("sound %+.2f to %+.2f ms, ", (double)tally->least_offset / 1e6,
                (double)tally->greatest_offset / 1e6);
    g_print("%" G_GUINT64_FORMAT " lost", lost);
}

static void report_second(int second) {
    g_mutex_lock(&state.lock);
    const struct tally tally = state.second;
    /* In a second with nothing shown or being decoded, all that was sent is missing. */
    const gboolean silent = !tally.frames && state.passed == state.received;
    const guint64 due =
        CLAMP(silent ? state.coded : state.passed, counted_frames.first, counted_frames.end);
    const guint64 lost = due - counted_frames.first - state.whole.frames;
    state.second = (struct tally){0};
    g_mutex_unlock(&state.lock);
    g_print("%3d s: ", second);
    print_tally(&tally, 1, lost);
    g_print("\n");
}

/* Whether all that counts has been sent, and has come or stayed away. */
static gboolean has_ended(void) {
    static gint64 last_frame_time;
    LOCK_STATE;
    const gint64 now = g_get_monotonic_time();
    if (state.passed < counted_frames.end) {
        const gboolean codec_is_busy =
            state.coded < counted_frames.end || state.passed < state.received;
        return now > state.last_news + (codec_is_busy ? CODEC_PATIENCE : PATIENCE);
    }
    if (!last_frame_time)
        last_frame_time = now;
    return !has_sound() || state.last_sample + 1 >= counted_samples.end ||
           now > last_frame_time + PATIENCE;
}

static void supervise(void) {
    int second = 0;
    for (gboolean ended = FALSE; !ended || second <= seconds; g_usleep(5000)) {
        ended = has_ended();
        serve_bus(sender);
        serve_bus(receiver);
        if (sender_time() < (warm_up + second) * GST_SECOND)
            continue;
        if (second == 0)
            route_start_losing(receiver, &network);
        else
            report_second(second);
        second++;
    }
}

static void run_link(void) {
    g_autofree char *sending = NULL, *receiving = NULL;
    route_describe(route, &network, &sending, &receiving);
    open_receiver(receiving);
    open_sender(sending);
    g_autoptr(GstElement) camera = gst_bin_get_by_name(GST_BIN(sender), "camera"),
                          microphone = gst_bin_get_by_name(GST_BIN(sender), "microphone");
    state.last_news = g_get_monotonic_time();
    GThread *filming = g_thread_new("camera", run_camera, camera);
    GThread *recording = microphone ? g_thread_new("microphone", run_microphone, microphone) : NULL;
    supervise();

    g_mutex_lock(&state.lock);
    state.stopping = TRUE;
    g_mutex_unlock(&state.lock);
    gst_element_set_state(sender, GST_STATE_NULL);
    gst_element_set_state(receiver, GST_STATE_NULL);
    g_thread_join(filming);
    if (recording)
        g_thread_join(recording);
}

/* Gives the exit status. */
static int report_whole(double time) {
    const guint64 frames = counted_frames.end - counted_frames.first;
    const guint64 samples = has_sound() ? counted_samples.end - counted_samples.first : 0;
    const guint64 lost = frames - state.whole.frames;
    const gint64 lost_samples = (gint64)(samples - state.good_samples);
    const gboolean slow = state.whole.worst_latency > GST_SECOND;
    if (lost && network.loss == 0)
        g_printerr("Is net.core.rmem_max as large as --socket-buffer? A larger --mtu helps too.\n");
    g_print("%" G_GUINT64_FORMAT " frames: ", frames);
    print_tally(&state.whole, time, lost);
    g_print(", %" G_GUINT64_FORMAT " changed%s\n", state.changed,
            slow ? "; too slow for this host" : "");
    if (has_sound())
        g_print("%" G_GUINT64_FORMAT " samples of sound: %" G_GINT64_FORMAT
                " lost, %" G_GUINT64_FORMAT " changed\n",
                samples, lost_samples, state.changed_samples);
    if (lost || state.changed || lost_samples || state.changed_samples)
        return STATUS_DAMAGED;
    return slow ? STATUS_TOO_SLOW : 0;
}

/* ---- Options ---- */

static gboolean within(double value, double least, double most) {
    return value >= least && value <= most;
}

static gboolean options_are_valid(void) {
    return within(shape.width, 1, 8192) && within(shape.height, 1, 8192) &&
           within(network.frame_rate, 1, 1000) && within(network.mtu, 28, 65507) &&
           within(network.pacing, 0, 1) && within(shape.grain, 0, 10) &&
           within(network.loss, 0, 100) && within(network.latency, 0, 60000) &&
           within(warm_up, 0, 3600) && bitrate > 0 && seconds > 0 && network.socket_buffer >= 0;
}

/* 59.94 and its like stand for whole rates that are slower by 1000/1001. */
static void settle_rate(void) {
    const int whole = (int)(network.frame_rate + 0.2);
    rate_frames = 1000 * whole;
    rate_seconds = 1001;
    if (network.frame_rate == whole || ABS(network.frame_rate * 1.001 / whole - 1) > 0.0003)
        gst_util_double_to_fraction(network.frame_rate, &rate_frames, &rate_seconds);
    network.frame_rate = (double)rate_frames / rate_seconds;
}

static void read_options(int argc, char **argv) {
    g_autoptr(GString) routes = g_string_new("Routes:\n");
    for (guint i = 0; route_at(i); i++)
        g_string_append_printf(routes, "  %-16s%s\n", route_at(i)->name, route_at(i)->about);
    GError *error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_set_description(context, routes->str);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        fail(error->message);
    if (argc > 1 || !options_are_valid())
        fail("Sides are 1 to 8192, the rate 1 to 1000, the MTU 28 to 65507, pacing 0 to 1, grain 0 "
             "to 10, loss 0 to 100, and the rest positive; see --help.");
    for (guint i = 0; route_at(i); i++) {
        if (g_str_equal(route_at(i)->name, route_name))
            route = route_at(i);
    }
    if (!route)
        fail("There is no such route; --help lists them.");
    settle_rate();
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    read_options(argc, argv);
    gst_init(NULL, NULL);
    const guint64 end = (guint64)warm_up + seconds;
    counted_frames = (struct span){gst_util_uint64_scale_ceil(warm_up, rate_frames, rate_seconds),
                                   gst_util_uint64_scale_ceil(end, rate_frames, rate_seconds)};
    counted_samples = (struct span){(guint64)warm_up * SAMPLE_RATE, end * SAMPLE_RATE};
    for (guint i = 0; i < PICTURES; i++)
        pictures[i] = paint(shape, i);
    run_link();
    const double lag = (double)state.whole.worst_latency / GST_SECOND;
    return report_whole(lag > 1 ? seconds + lag : seconds);
}
