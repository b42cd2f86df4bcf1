/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kmxfmux's files, as FFmpeg, MediaInfo and playbin read them. */
#include "tests/links/file_rig.h"

#include <fcntl.h>
#include <unistd.h>

#define SOURCE "videotestsrc name=video horizontal-speed=5 num-buffers=%d ! video/x-raw,"
#define SMALL "width=48,height=32,"
#define GREY SMALL "format=GRAY8,framerate=25/1"
#define GREY_SIZE (48 * 32)
#define ENCODER "cudahtj2kenc name=encoder backend=cpu "
#define MUXER " ! htj2kmxfmux name=tested ! filesink name=file location=clip.mxf "

/* Each buffer lasts as long as a frame at 25 a second. */
#define TONE "audiotestsrc name=sound freq=437 samplesperbuffer=1920 num-buffers=%d "
#define MONO "! audio/x-raw,format=S24LE,rate=48000,channels=1"
#define TONE_SIZE (1920 * 3)

#define PICTURES "-i clip.mxf -map 0:v -fps_mode passthrough %s -f rawvideo -"
#define SAMPLES "-i clip.mxf -map 0:a -f s24le -"

static void expect_all(const char *text, const char *parts) {
    g_auto(GStrv) list = g_strsplit(parts, " ", 0);
    for (char **part = list; *part; part++)
        ASSERT_CONTAINS(text, *part);
}

static void expect_from_ffprobe(const char *name, const char *facts) {
    g_autofree char *found = ffprobe_output("-count_packets -show_streams -show_format %s", name);
    expect_all(found, facts);
}

static void expect_from_mediainfo(const char *facts) {
    g_autofree char *found = NULL;
    if (!g_spawn_command_line_sync("mediainfo --Output=XML clip.mxf", &found, NULL, NULL, NULL)) {
        test_lacks("mediainfo");
        return;
    }
    expect_all(found, facts);
}

static GBytes *raw_frames(int count, const char *video) {
    return joined(run_pipeline(SOURCE "%s ! fakesink name=out", count, video));
}

static void add_probe(Harness *harness, const char *name, GstPadProbeCallback probe,
                      gpointer data) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(harness->pipeline), name);
    const GList *pads = element->srcpads ? element->srcpads : element->sinkpads;
    gst_pad_add_probe(pads->data, GST_PAD_PROBE_TYPE_BUFFER, probe, data, NULL);
}

static void run_cleanly(Harness *harness) {
    harness_run(harness);
    g_assert_cmpuint(harness->errors->len, ==, 0);
}

/* ---- Formats ---- */

#define AT_25 SMALL "framerate=25/1,"
#define WOVEN AT_25 "format=I422_10LE,colorimetry=bt709,interlace-mode=interleaved,field-order="

static const struct format {
    const char *name, *video, *encoder;
    const char *filter; /* FFmpeg gives the source's samples with this, unless it is NULL. */
    const char *ffprobe, *mediainfo;
} formats[] = {
    {"pq",
     AT_25 "format=I422_10LE,colorimetry=bt2100-pq,mastering-display-info=(string)"
           "35400:14600:8500:39850:6550:2300:15635:16450:10000000:50",
     "", "",
     "pix_fmt=yuv422p10le color_transfer=smpte2084 color_primaries=bt2020 color_space=bt2020nc "
     "color_range=tv field_order=progressive red_x=35400/ green_y=39850/ min_luminance=50/",
     ">YUV< >4:2:2< <BitDepth>10< >PQ< >Limited< 0401020203010801 Closed"},
    {"classic-odd", "width=45,height=31,framerate=24/1,format=Y42B,colorimetry=1:3:5:1",
     "block-coder=classic", NULL, "pix_fmt=yuv422p color_range=pc width=45 height=31",
     ">Full< <BitDepth>8< 0401020203010100"},
    {"anamorphic", AT_25 "format=I420,colorimetry=bt2100-hlg,pixel-aspect-ratio=4/3", "", "",
     "pix_fmt=yuv420p display_aspect_ratio=2:1 color_transfer=arib-std-b67", ">4:2:0< >HLG<"},
    {"rgb", AT_25 "format=RGB", "", "", "pix_fmt=rgb24 color_primaries=bt709",
     ">RGB< >sRGB/sYCC< >Full<"},
    {"rgba", AT_25 "format=RGBA", "", "", "pix_fmt=rgba", ">RGBA<"},
    {"yuv-444", AT_25 "format=Y444_12LE,colorimetry=bt709", "", NULL, "color_space=bt709",
     ">YUV< >4:4:4< <BitDepth>12<"},
    {"top-first", WOVEN "top-field-first", "", "-vf weave=top",
     "pix_fmt=yuv422p10le field_order=tt", ">Interlaced< >TFF< <Height>32<"},
    {"bottom-first", WOVEN "bottom-field-first", "block-coder=classic", "-vf weave=bottom",
     "field_order=bb", ">Interlaced< >BFF<"},
    {"woven", WOVEN "top-field-first", "field-coding=frame", "", "height=32", "<Height>32< >TFF<"},
};

static void test_format(gconstpointer data) {
    const struct format *format = data;
    g_ptr_array_unref(
        run_pipeline(SOURCE "%s ! " ENCODER "%s" MUXER, 3, format->video, format->encoder));
    expect_from_mediainfo(format->mediainfo);
    if (!have_ffmpeg())
        return;
    expect_from_ffprobe("clip.mxf", format->ffprobe);
    if (!format->filter)
        return;
    g_autoptr(GBytes) expected = raw_frames(3, format->video);
    g_autoptr(GBytes) decoded = ffmpeg_output(PICTURES, format->filter);
    assert_same_bytes(decoded, expected);
}

static GstPadProbeReturn flag_top_first(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    info->data = gst_buffer_make_writable(info->data);
    GST_BUFFER_FLAG_SET(info->data, GST_VIDEO_BUFFER_FLAG_TFF);
    return GST_PAD_PROBE_OK;
}

/* Where the caps have no order of fields, a buffer without the flag is bottom field first. */
static void test_order_in_flags(void) {
    for (int top_first = 0; top_first < 2; top_first++) {
        g_autoptr(Harness) writer = harness_new_pipeline(
            SOURCE GREY ",interlace-mode=interleaved ! " ENCODER "field-coding=frame" MUXER, 1);
        if (top_first)
            add_probe(writer, "video", flag_top_first, NULL);
        run_cleanly(writer);
        expect_from_mediainfo(top_first ? ">TFF<" : ">BFF<");
    }
}

static void test_colour_without_label(void) {
    static const char *const cases[][2] = {{"2:3:5:6", "primaries of colorimetry=2:3:5:6"},
                                           {"2:4:8:3", "transfer function of"},
                                           {"2:2:5:1", "matrix of"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) writer = harness_new_pipeline(
            SOURCE AT_25 "format=Y42B,colorimetry=%s ! " ENCODER MUXER, 2, cases[i][0]);
        run_cleanly(writer);
        harness_expect_warning(writer, cases[i][1]);
        harness_expect_no_warning(writer);
    }
}

/* ---- Sound and time ---- */

/* filesrc knows nothing of samples, and cuts them in two. */
static void test_split_samples(void) {
    static const int block_sizes[] = {4096, 2};
    g_autoptr(GBytes) tone = joined(run_pipeline(TONE MONO " ! fakesink name=out", 1));
    g_assert_true(g_file_set_contents("tone.raw", g_bytes_get_data(tone, NULL), TONE_SIZE, NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(block_sizes) && have_ffmpeg(); i++) {
        g_ptr_array_unref(run_pipeline(SOURCE GREY " ! " ENCODER MUXER
                                                   "filesrc location=tone.raw blocksize=%d " MONO
                                                   ",layout=interleaved ! tested.",
                                       1, block_sizes[i]));
        g_autoptr(GBytes) heard = ffmpeg_output(SAMPLES);
        assert_same_bytes(heard, tone);
    }
}

static void test_uneven_sound(void) {
    static const char sound[] = "audiotestsrc freq=437 samplesperbuffer=1001 num-buffers=4 ! "
                                "audio/x-raw,format=S24LE,rate=48000,channels=6,"
                                "channel-mask=(bitmask)0x3f";
    g_autoptr(Harness) writer = harness_new_pipeline(
        SOURCE SMALL "format=GRAY8,framerate=60000/1001 ! timecodestamper drop-frame=true "
                     "set-internal-timecode=10:01:00:04 ! " ENCODER MUXER "%s ! tested.",
        5, sound);
    run_cleanly(writer);
    harness_expect_no_warning(writer);
    if (!have_ffmpeg())
        return;
    expect_from_ffprobe("clip.mxf", "timecode=10:01:00;04 channel_layout=5.1 pcm_s24le");
    g_autofree char *counts =
        ffprobe_output("-select_streams a -show_entries frame=nb_samples -of csv=p=0 clip.mxf");
    g_assert_cmpstr(counts, ==, "801\n801\n800\n801\n801\n");
    g_autoptr(GBytes) expected = joined(run_pipeline("%s ! fakesink name=out", sound));
    g_autoptr(GBytes) heard = ffmpeg_output(SAMPLES);
    assert_same_bytes(heard, expected);
}

/* A script has a letter for each buffer of a source. '-' loses it, and '.' leaves it alone. 'j'
 * makes it 8 ms late; 's' gives it the time 0; 'b' puts it a second back; and 'x' cuts its end off.
 */
struct script {
    const char *next;
};

static GstPadProbeReturn follow_script(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    const char letter = *((struct script *)data)->next++;
    GstBuffer *buffer = info->data = gst_buffer_make_writable(info->data);
    GST_BUFFER_PTS(buffer) += letter == 'j' ? 8 * GST_MSECOND : 0;
    GST_BUFFER_PTS(buffer) += letter == 'b' ? 0 : GST_SECOND;
    if (letter == 's')
        GST_BUFFER_PTS(buffer) = GST_SECOND;
    if (letter == 'x')
        gst_buffer_set_size(buffer, (gssize)gst_buffer_get_size(buffer) - 9);
    return letter == '-' ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* Joins the pieces of `all` that the digits name. '-' stands for zeros. */
static GBytes *pieces_of(GBytes *all, gsize size, const char *digits) {
    GByteArray *pieces = g_byte_array_new();
    g_autofree guint8 *zeros = g_malloc0(size);
    const guint8 *data = g_bytes_get_data(all, NULL);
    for (; *digits; digits++)
        g_byte_array_append(pieces, *digits == '-' ? zeros : data + (*digits - '0') * size, size);
    return g_byte_array_free_to_bytes(pieces);
}

static const struct timing {
    const char *name, *video, *sound, *seen, *heard, *warning;
} timings[] = {
    {"jitter", ".j.jj.", "..j.j.", "012345", "012345", NULL},
    {"sound-is-short", "......", "--..--", "012345", "--23--", NULL},
    {"sound-is-early", "--....", "......", "2345", "2345", NULL},
    {"sound-has-one-time", "-.....", "ssssss", "12345", "12345", NULL},
    {"sound-is-long", "...---", "......", "012", "012", "is cut there"},
    {"sound-is-lost", "......", "..--..", "012345", "01--45", "a gap of 80 ms"},
    {"frames-are-lost", "..--..", "......", "011145", "012345", "Frame 2 repeats"},
    {"frames-are-damaged", "x..x..", "......", "12245", "12345", "not whole"},
    {"clock-goes-back", "...bbb", "...bbb", "012345", "012345", "jumps by -1000 ms"},
};

static void test_timing(gconstpointer data) {
    const struct timing *timing = data;
    struct script video = {timing->video}, sound = {timing->sound};
    g_autoptr(Harness) writer =
        harness_new_pipeline(SOURCE GREY " ! " ENCODER MUXER TONE MONO " ! tested.", 6, 6);
    add_probe(writer, "encoder", follow_script, &video);
    add_probe(writer, "sound", follow_script, &sound);
    run_cleanly(writer);
    if (timing->warning)
        harness_expect_warning(writer, timing->warning);
    else
        harness_expect_no_warning(writer);
    guint repeats = 0;
    for (const char *digit = timing->seen; *digit; digit++)
        repeats += digit[0] == digit[1];
    g_assert_cmpuint(harness_counter(writer, "frames-repeated"), ==, repeats);
    if (!have_ffmpeg())
        return;
    g_autoptr(GBytes) frames = raw_frames(6, GREY);
    g_autoptr(GBytes) tone = joined(run_pipeline(TONE MONO " ! fakesink name=out", 6));
    g_autoptr(GBytes) seen = ffmpeg_output(PICTURES, ""), heard = ffmpeg_output(SAMPLES);
    g_autoptr(GBytes) to_see = pieces_of(frames, GREY_SIZE, timing->seen),
                      to_hear = pieces_of(tone, TONE_SIZE, timing->heard);
    assert_same_bytes(seen, to_see);
    assert_same_bytes(heard, to_hear);
}

/* A seek, like the edit list of a trimmed MOV, leaves only the last 5 ms of the first frame. */
static void test_first_frame_is_cut(gconstpointer video) {
    enum { FRAMES = 30, CUT_SIZE = TONE_SIZE * 35 / 40 };
    if (!have_ffmpeg())
        return;
    g_ptr_array_unref(
        run_pipeline(SOURCE GREY " ! " ENCODER MUXER TONE MONO " ! tested.", FRAMES, FRAMES));
    g_autoptr(GByteArray) tone = g_bytes_unref_to_array(ffmpeg_output(SAMPLES));
    g_bytes_unref(ffmpeg_output("-y -i clip.mxf -c copy whole.mov"));
    g_bytes_unref(ffmpeg_output("-y -ss 0.035 -i whole.mov -c copy trimmed.mov"));
    g_autoptr(Harness) writer =
        harness_new_pipeline("filesrc location=trimmed.mov ! qtdemux name=demux demux.video_0 ! "
                             "queue ! htj2kparse %s" MUXER "demux.audio_0 ! queue ! tested.",
                             (const char *)video);
    run_cleanly(writer);
    harness_expect_no_warning(writer);
    memset(tone->data, 0, CUT_SIZE);
    g_autoptr(GBytes) expected = g_bytes_new(tone->data, tone->len), heard = ffmpeg_output(SAMPLES);
    assert_same_bytes(heard, expected);
}

static void test_live_sound_never_comes(void) {
    g_autoptr(Harness) writer = harness_new_pipeline(
        "videotestsrc is-live=true num-buffers=3 ! video/x-raw," GREY " ! " ENCODER
        "! htj2kmxfmux name=tested latency=0 ! filesink location=clip.mxf "
        "appsrc is-live=true format=time ! tested.audio");
    run_cleanly(writer);
    harness_expect_warning(writer, "silence is recorded");
    harness_expect_no_warning(writer);
    if (!have_ffmpeg())
        return;
    g_autoptr(GBytes) heard = ffmpeg_output(SAMPLES);
    g_assert_cmpuint(g_bytes_get_size(heard), ==, 3 * 2 * TONE_SIZE);
}

static void test_no_frame_rate(void) {
    g_autoptr(Harness) writer = harness_new_pipeline(
        SOURCE SMALL "format=GRAY8,framerate=50/1 ! " ENCODER
                     "! capssetter caps=image/x-jpc replace=true join=false" MUXER,
        3);
    run_cleanly(writer);
    harness_expect_warning(writer, "the file's is 50/1");
    if (have_ffmpeg())
        expect_from_ffprobe("clip.mxf", "r_frame_rate=50/1 nb_read_packets=3 width=48");
}

/* ---- Outputs ---- */

static void expect_frames(const char *name, int count) {
    g_autoptr(GBytes) expected = raw_frames(count, GREY);
    g_autoptr(Harness) player = play_file("playbin", name);
    g_autoptr(GBytes) played = joined(g_ptr_array_ref(player->frames));
    assert_same_bytes(played, expected);
    if (!have_ffmpeg())
        return;
    g_autoptr(GBytes) decoded =
        ffmpeg_output("-fflags discardcorrupt -i %s -map 0:v -f rawvideo -", name);
    assert_same_bytes(decoded, expected);
}

static void test_pipe(void) {
    g_autoptr(GBytes) file = joined(run_pipeline(
        SOURCE GREY " ! " ENCODER "! htj2kmxfmux name=mux ! fakesink name=out " TONE MONO " ! mux.",
        10, 10));
    g_assert_true(g_file_set_contents("clip.mxf", g_bytes_get_data(file, NULL),
                                      (gssize)g_bytes_get_size(file), NULL));
    expect_frames("clip.mxf", 10);
    if (have_ffmpeg())
        expect_from_ffprobe("clip.mxf", "duration=0.400000");
}

/* Keeps what a kill would leave, just as frame 25 reaches the sink. */
static GstPadProbeReturn copy_file(GstPad *pad, GstPadProbeInfo *info, gpointer frames) {
    guint8 kind = 0;
    gst_buffer_extract(info->data, 12, &kind, 1);
    if (kind != 0x15 || (*(guint *)frames)++ != 25)
        return GST_PAD_PROBE_OK;
    g_autofree char *contents = NULL;
    gsize size;
    g_assert_true(g_file_get_contents("clip.mxf", &contents, &size, NULL));
    g_assert_true(g_file_set_contents("killed.mxf", contents, (gssize)size, NULL));
    g_assert_true(g_file_set_contents("full.mxf", contents, (gssize)size - 20, NULL));
    return GST_PAD_PROBE_OK;
}

/* These frames are far too small to fill the sink's buffer, which the muxer has it empty. */
static void test_killed(void) {
    guint frames = 0;
    g_autoptr(Harness) writer = harness_new_pipeline(SOURCE GREY " ! " ENCODER MUXER, 26);
    add_probe(writer, "file", copy_file, &frames);
    run_cleanly(writer);
    expect_frames("killed.mxf", 21);
    expect_frames("full.mxf", 20);
}

/* Writes just the start of each large memory, whose rest is zeros but for its end. */
static GstPadProbeReturn write_sparsely(GstPad *pad, GstPadProbeInfo *info, gpointer file) {
    enum { KEPT = 16384 };
    off_t place = (off_t)GST_BUFFER_OFFSET(info->data);
    for (guint i = 0; i < gst_buffer_n_memory(info->data); i++) {
        GstMapInfo map;
        g_assert_true(gst_buffer_map_range(info->data, i, 1, &map, GST_MAP_READ));
        g_assert_cmpint(pwrite(*(int *)file, map.data, MIN(map.size, KEPT), place), >, 0);
        place += (off_t)map.size;
        g_assert_cmpint(pwrite(*(int *)file, map.data + map.size - 2, 2, place - 2), ==, 2);
        gst_buffer_unmap(info->data, &map);
    }
    return GST_PAD_PROBE_DROP;
}

/* Gives the code-stream with zeros at the end of its one tile-part. */
static GBytes *inflated(GBytes *stream, gsize size) {
    enum { SOT = 0xFF90, LENGTH_AT = 6, EOC_SIZE = 2 };
    const gsize part = find_segment(stream, SOT), coded = g_bytes_get_size(stream) - EOC_SIZE;
    guint8 *data = g_malloc0(size);
    memcpy(data, g_bytes_get_data(stream, NULL), coded);
    GST_WRITE_UINT32_BE(data + part + LENGTH_AT, size - EOC_SIZE - part);
    GST_WRITE_UINT16_BE(data + size - EOC_SIZE, 0xFFD9);
    return g_bytes_new_take(data, size);
}

/* The file lasts three minutes, and its last frames lie beyond 4 GiB and in its third partition. */
static void test_long_and_large(void) {
    enum { FRAMES = 900, FIRST_LARGE = 100, LARGE = 600, WANTED = 800 };
    g_autoptr(GBytes) usual = sample_ht("GRAY8", 48, 32, 1, ""),
                      wanted = sample_ht("GRAY8", 48, 32, 2, ""), large = inflated(usual, 8 << 20);
    g_autoptr(Harness) writer = harness_new_pipeline(
        "appsrc name=video caps=image/x-jpc,framerate=5/1 ! htj2kmxfmux name=tested ! "
        "fakesink async=false audiotestsrc wave=silence samplesperbuffer=96000 " MONO " ! tested.");
    int file = open("clip.mxf", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    add_probe(writer, "tested", write_sparsely, &file);
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(writer->pipeline), "video");
    harness_play(writer);
    GstFlowReturn flow;
    for (guint n = 0; n < FRAMES; n++) {
        GBytes *frame = n >= FIRST_LARGE && n < FIRST_LARGE + LARGE ? large : usual;
        g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_bytes(n == WANTED ? wanted : frame);
        g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
    }
    g_signal_emit_by_name(source, "end-of-stream", &flow);
    harness_wait(writer, G_MAXUINT);
    g_assert_cmpuint(writer->errors->len, ==, 0);
    g_assert_cmpint(lseek(file, 0, SEEK_END), >, G_MAXUINT32);
    close(file);
    if (!have_ffmpeg())
        return;
    g_autoptr(GBytes) found =
        ffmpeg_output("-ss %d -i clip.mxf -map 0:v -c copy -frames 1 -f rawvideo -", WANTED / 5);
    assert_same_bytes(found, wanted);
}

/* ---- Changes ---- */

struct change {
    const char *name, *encoder, *property, *value;
    gboolean is_refused;
};

static const struct change changes[] = {
    {"mode", "", "quality", "50", TRUE},
    {"block-coder", "block-coder=classic", "block-coder", "ht", TRUE},
    {"levels", "", "num-resolutions", "2", FALSE},
};

struct change_run {
    const struct change *change;
    Harness *writer;
    GMutex gate; /* This holds the source back until the file has begun. */
    GCond begun;
    gboolean has_begun;
};

static GstPadProbeReturn note_begun(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct change_run *run = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->gate);
    run->has_begun = TRUE;
    g_cond_signal(&run->begun);
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn make_change(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct change_run *run = data;
    if (GST_BUFFER_OFFSET(info->data) != 2)
        return GST_PAD_PROBE_OK;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->gate);
    while (!run->has_begun)
        g_cond_wait(&run->begun, &run->gate);
    gst_util_set_object_arg(G_OBJECT(run->writer->element), run->change->property,
                            run->change->value);
    return GST_PAD_PROBE_OK;
}

static void test_change(gconstpointer data) {
    const struct change *change = data;
    g_autoptr(Harness) writer = harness_new_pipeline(
        SOURCE GREY " ! cudahtj2kenc name=tested backend=cpu %s ! queue ! htj2kmxfmux name=mux ! "
                    "filesink location=clip.mxf",
        5, change->encoder);
    struct change_run run = {.change = change, .writer = writer};
    add_probe(writer, "mux", note_begun, &run);
    add_probe(writer, "video", make_change, &run);
    run_cleanly(writer);
    if (change->is_refused)
        harness_expect_warning(writer, change->property);
    harness_expect_no_warning(writer);
    expect_frames("clip.mxf", 5);
}

static void test_caps_are_held(void) {
    g_autoptr(Harness) muxer = harness_new("htj2kmxfmux", HT_CAPS ", colorimetry=bt709", NULL);
    g_autoptr(GBytes) frame = sample_ht("Y42B", 48, 32, 1, "");
    g_autoptr(GstCaps) other = gst_caps_from_string(HT_CAPS ", colorimetry=bt2100-pq"),
                       fuller = gst_caps_from_string(HT_CAPS ", colorimetry=bt709, parsed=true");
    g_assert_true(gst_pad_peer_query_accept_caps(muxer->pads->srcpad, other));
    harness_push_bytes(muxer, frame);
    g_assert_false(gst_pad_peer_query_accept_caps(muxer->pads->srcpad, other));
    g_assert_true(gst_pad_peer_query_accept_caps(muxer->pads->srcpad, fuller));
    g_autoptr(GstCaps) allowed = gst_pad_peer_query_caps(muxer->pads->srcpad, other);
    g_assert_true(gst_caps_is_empty(allowed));
}

/* Caps do not tell the depth. */
static void test_new_depth(void) {
    g_autoptr(Harness) writer = harness_new_pipeline(
        "concat name=both" MUXER "videotestsrc num-buffers=3 horizontal-speed=5 ! video/x-raw," GREY
        ",colorimetry=1:4:0:0 ! cudahtj2kenc backend=cpu ! both. videotestsrc num-buffers=1 ! "
        "video/x-raw," AT_25
        "format=GRAY16_LE,colorimetry=1:4:0:0 ! cudahtj2kenc backend=cpu ! both.");
    harness_run(writer);
    harness_expect_error(writer, "depth", "after 3 frames");
    expect_from_mediainfo("Closed");
    expect_frames("clip.mxf", 3);
}

static void add_case(const char *group, const char *name, gconstpointer row, GTestDataFunc test) {
    g_autofree char *path = g_strdup_printf("/mxf-muxer/%s/%s", group, name);
    g_test_add_data_func(path, row, test);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        add_case("format", formats[i].name, &formats[i], test_format);
    for (gsize i = 0; i < G_N_ELEMENTS(timings); i++)
        add_case("timing", timings[i].name, &timings[i], test_timing);
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++)
        add_case("change", changes[i].name, &changes[i], test_change);
    add_case("cut", "remuxed", "", test_first_frame_is_cut);
    add_case("cut", "coded", "! cudahtj2kdec backend=cpu ! " ENCODER, test_first_frame_is_cut);
    add_case("cut", "fields",
             "! cudahtj2kdec backend=cpu ! "
             "capssetter caps=video/x-raw,interlace-mode=interleaved ! " ENCODER,
             test_first_frame_is_cut);
    g_test_add_func("/mxf-muxer/order-in-flags", test_order_in_flags);
    g_test_add_func("/mxf-muxer/colour-without-label", test_colour_without_label);
    g_test_add_func("/mxf-muxer/split-samples", test_split_samples);
    g_test_add_func("/mxf-muxer/uneven-sound", test_uneven_sound);
    g_test_add_func("/mxf-muxer/live-sound-never-comes", test_live_sound_never_comes);
    g_test_add_func("/mxf-muxer/no-frame-rate", test_no_frame_rate);
    g_test_add_func("/mxf-muxer/pipe", test_pipe);
    g_test_add_func("/mxf-muxer/killed", test_killed);
    g_test_add_func("/mxf-muxer/long-and-large", test_long_and_large);
    g_test_add_func("/mxf-muxer/caps-are-held", test_caps_are_held);
    g_test_add_func("/mxf-muxer/new-depth", test_new_depth);
    return run_tests_in_folder();
}
