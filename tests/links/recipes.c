/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the commands of docs/broadcast.md and docs/files.md, with few frames, free ports and fake
 * sinks. */
#include "tests/links/samples.h"
#include "tests/links/wire.h"

#include <glib/gstdio.h>
#include <gst/sdp/sdp.h>

#define FRAMES 2
/* The test pattern's snow is hard to code. */
#define LEAST_PSNR 35
/* Two frames at 25 a second. */
#define AUDIO_BUFFERS 4
#define AUDIO_SAMPLES 960

/* The page's ports are this and those after it. */
#define FIRST_PORT 5004

static char *manual;

/* What passes a pad. */
struct tap {
    GPtrArray *buffers;
    GstCaps *caps;
    GString *metas; /* These are the timecodes and the captions, as text. */
};

static GstPadProbeReturn record(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct tap *tap = data;
    g_ptr_array_add(tap->buffers, bytes_of(GST_PAD_PROBE_INFO_BUFFER(info)));
    gst_caps_take(&tap->caps, gst_pad_get_current_caps(pad));
    const GstVideoTimeCodeMeta *timecode = gst_buffer_get_video_time_code_meta(info->data);
    const GstVideoCaptionMeta *caption = gst_buffer_get_video_caption_meta(info->data);
    if (timecode) {
        g_autofree char *text = gst_video_time_code_to_string(&timecode->tc);
        g_string_append(tap->metas, text);
    }
    if (caption)
        g_string_append_len(tap->metas, (const char *)caption->data, (gssize)caption->size);
    return GST_PAD_PROBE_OK;
}

/* At the output of the first of these kinds of element that the pipeline has. */
static void tap_open(struct tap *tap, GstElement *pipeline, const char *kinds) {
    GstElement *element = element_among(pipeline, kinds);
    *tap = (struct tap){bytes_array_new(), NULL, g_string_new(NULL)};
    if (element)
        gst_pad_add_probe(element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, record, tap, NULL);
}

static void tap_clear(struct tap *tap) {
    g_ptr_array_unref(tap->buffers);
    gst_clear_caps(&tap->caps);
    g_string_free(tap->metas, TRUE);
}

static GstPadProbeReturn add_caption(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    info->data = gst_buffer_make_writable(info->data);
    const guint8 triplet[] = {0x80, 'A', 'A' + GST_BUFFER_OFFSET(info->data) % FRAMES};
    gst_buffer_add_video_caption_meta(info->data, GST_VIDEO_CAPTION_TYPE_CEA608_S334_1A, triplet,
                                      sizeof triplet);
    return GST_PAD_PROBE_OK;
}

/* The source gets captions. Neither source is live, so that both start at the same time. */
static void prepare_transport_stream(GstElement *sender, GstElement *receiver,
                                     struct tap *received) {
    GstElement *video = element_among(sender, "videotestsrc");
    g_object_set(video, "is-live", FALSE, NULL);
    g_object_set(element_among(sender, "audiotestsrc"), "is-live", FALSE, NULL);
    gst_pad_add_probe(video->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, add_caption, NULL, NULL);
    gst_pad_add_probe(element_among(receiver, "cudahtj2kdec")->sinkpads->data,
                      GST_PAD_PROBE_TYPE_BUFFER, record, received, NULL);
}

static void check_metas(const struct tap *decoded, gboolean has_timecode, guint runs) {
    g_autoptr(GString) expected = g_string_new(NULL);
    for (guint n = 0; n < runs * FRAMES; n++) {
        if (has_timecode)
            g_string_append_printf(expected, "00:00:00,%02u", n % FRAMES);
        g_string_append_printf(expected,
                               "\x80"
                               "A%c",
                               'A' + n % FRAMES);
    }
    g_assert_cmpstr(decoded->metas->str, ==, expected->str);
}

/* Takes `text`. */
static char *replaced(char *text, const char *from, const char *to) {
    GString *string = g_string_new(text);
    g_free(text);
    g_string_replace(string, from, to, 0);
    return g_string_free(string, FALSE);
}

static gboolean put_port(const GMatchInfo *match, GString *result, gpointer ports) {
    g_autofree char *number = g_match_info_fetch(match, 0);
    const guint64 index = g_ascii_strtoull(number, NULL, 10) - FIRST_PORT;
    g_assert_cmpuint(index, <, MAX_PORTS);
    g_string_append_printf(result, "%u", ((const guint *)ports)[index]);
    return FALSE;
}

static char *with_ports(const char *command, guint *ports) {
    g_autoptr(GRegex) port = g_regex_new("(?<=port=|:)50\\d\\d\\b", 0, 0, NULL);
    return g_regex_replace_eval(port, command, -1, 0, 0, put_port, ports, NULL);
}

static GstElement *launch_command(const char *command, guint *ports) {
    const char *const changes[][2] = {
        {"gst-launch-1.0 -e", ""},
        {"gst-launch-1.0", ""},
        {"videotestsrc", "videotestsrc horizontal-speed=7 num-buffers=" G_STRINGIFY(FRAMES)},
        {"audiotestsrc", "audiotestsrc num-buffers=" G_STRINGIFY(
                             AUDIO_BUFFERS) " samplesperbuffer=" G_STRINGIFY(AUDIO_SAMPLES)},
        /* The emulated GPU has too little memory for UHD. */
        {"cudahtj2kdec", "cudahtj2kdec backend=cpu"},
        {"autovideosink", "fakesink"},
        {"autoaudiosink", "fakesink"},
        /* As on a host that allows no more. */
        {"buffer-size=16000000", "buffer-size=212992"},
        /* On a busy machine SRT must neither delay a packet nor give it up. */
        {"?mode=", "?tsbpdmode=false&tlpktdrop=false&mode="},
        {"wait-for-connection=false", ""},
        /* This allows 100 packets of disorder. In the first frame it would allow only 10. */
        {"rtpjitterbuffer", "rtpjitterbuffer max-misorder-time=0"},
    };
    g_autofree char *text = with_ports(command, ports);
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++)
        text = replaced(text, changes[i][0], changes[i][1]);
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    g_assert_true(g_shell_parse_argv(text, NULL, &words, NULL));
    GstElement *pipeline =
        gst_parse_launchv_full((const char **)words, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_assert_no_error(error);
    return pipeline;
}

/* Without the boxes before them. */
static GPtrArray *code_streams(const GPtrArray *buffers) {
    GPtrArray *streams = bytes_array_new();
    for (guint i = 0; i < buffers->len; i++) {
        const gsize size = g_bytes_get_size(buffers->pdata[i]);
        const guint8 *start = memmem(data_at(buffers, i), size, "\xFF\x4F\xFF\x51", 4);
        g_assert_nonnull(start);
        g_ptr_array_add(streams, g_bytes_new(start, size - (start - data_at(buffers, i))));
    }
    return streams;
}

static void check_video(const struct tap *sent, const struct tap *received) {
    static const char *const kept[] = {"width", "height", "sampling", "colorimetry", "field-order"};
    g_autoptr(GPtrArray) before = code_streams(sent->buffers),
                         after = code_streams(received->buffers);
    g_assert_cmpuint(before->len, >=, FRAMES);
    assert_same_streams(after, before);
    for (gsize i = 0; i < G_N_ELEMENTS(kept); i++) {
        const GValue *a = gst_structure_get_value(gst_caps_get_structure(sent->caps, 0), kept[i]),
                     *b = gst_structure_get_value(gst_caps_get_structure(received->caps, 0),
                                                  kept[i]);
        if (a && (!b || gst_value_compare(a, b) != GST_VALUE_EQUAL))
            g_error("%s differs in %s", kept[i], gst_caps_to_string(received->caps));
    }
}

static Image *image_at(const struct tap *tap, guint index, GstVideoInfo *info) {
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_bytes(tap->buffers->pdata[index]);
    Picture picture;
    g_assert_true(gst_video_info_from_caps(info, tap->caps));
    g_assert_true(gst_video_frame_map(&picture, info, buffer, GST_MAP_READ));
    Image *image = image_of(&picture);
    gst_video_frame_unmap(&picture);
    return image;
}

/* The last frame is the source's, with its scan and its transfer function. */
static void check_decoded(const struct tap *source, const struct tap *decoded) {
    GstVideoInfo sent, shown;
    g_autoptr(Image) before = image_at(source, FRAMES - 1, &sent),
                     after = image_at(decoded, FRAMES - 1, &shown);
    g_assert_cmpfloat(image_psnr(before, after), >, LEAST_PSNR);
    g_assert_cmpint(shown.interlace_mode, ==, sent.interlace_mode);
    g_assert_cmpint(GST_VIDEO_INFO_FIELD_ORDER(&shown), ==, GST_VIDEO_INFO_FIELD_ORDER(&sent));
    g_assert_cmpint(shown.colorimetry.transfer, ==, sent.colorimetry.transfer);
}

static GBytes *joined(const GPtrArray *buffers) {
    GByteArray *bytes = g_byte_array_new();
    for (guint i = 0; i < buffers->len; i++)
        append_bytes(bytes, buffers->pdata[i]);
    return g_byte_array_free_to_bytes(bytes);
}

/* PCM is exact. Opus is not, but must last as long. */
static void check_audio(const struct tap *sent, const struct tap *received, gboolean opus) {
    g_autoptr(GBytes) before = joined(sent->buffers), after = joined(received->buffers);
    if (opus)
        g_assert_cmpuint(g_bytes_get_size(after), >=, g_bytes_get_size(before));
    else
        assert_same_bytes(after, before);
}

static void remove_folder(const char *folder) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));)
        g_remove(name);
    g_assert_cmpint(g_chdir("/") | g_rmdir(folder), ==, 0);
}

static void test_recipe(gconstpointer block) {
    g_auto(GStrv) commands = g_strsplit(block, "\n\n", 0);
    g_assert_cmpuint(g_strv_length(commands), ==, 2);
    if (strstr(block, "rtpj2kscl") || strstr(block, "htj2ktsmux"))
        g_assert_false(strstr(commands[1], "capssetter") || strstr(commands[1], "colorimetry") ||
                       strstr(commands[1], "field-order"));
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    guint ports[MAX_PORTS];
    free_ports(ports);
    g_autoptr(GstElement) sender = launch_command(commands[0], ports),
                          receiver = launch_command(commands[1], ports);

    enum { SOURCE, CODED, RECEIVED, DECODED, SOUND, HEARD, TAPS };
    struct tap taps[TAPS];
    tap_open(&taps[SOURCE], sender, "videotestsrc");
    tap_open(&taps[CODED], sender, "cudahtj2kenc");
    tap_open(&taps[RECEIVED], receiver, "htj2kparse rtpj2kscldepay");
    tap_open(&taps[DECODED], receiver, "cudahtj2kdec");
    tap_open(&taps[SOUND], sender, "audiotestsrc");
    tap_open(&taps[HEARD], receiver, "audioconvert");
    const gboolean carries_all = strstr(block, "htj2ktsmux") != NULL;
    if (carries_all)
        prepare_transport_stream(sender, receiver, &taps[RECEIVED]);
    /* A recipe that promises to mend losses gets some. */
    run_link(sender, receiver, strstr(block, "fecdec") || strstr(block, "funnel"));

    check_video(&taps[CODED], &taps[RECEIVED]);
    const guint runs = link_runs(receiver);
    g_assert_cmpuint(taps[DECODED].buffers->len, ==, runs * FRAMES);
    if (carries_all)
        check_metas(&taps[DECODED], strstr(block, "timecodestamper") != NULL, runs);
    check_decoded(&taps[SOURCE], &taps[DECODED]);
    if (strstr(commands[1], "format=v210"))
        g_assert_cmpstr(
            gst_structure_get_string(gst_caps_get_structure(taps[DECODED].caps, 0), "format"), ==,
            "v210");
    if (strstr(block, "audiotestsrc"))
        check_audio(&taps[SOUND], &taps[HEARD], strstr(block, "opusenc") != NULL);
    for (int i = 0; i < TAPS; i++)
        tap_clear(&taps[i]);
    remove_folder(folder);
}

/* The payloader's caps agree with the manual's SDP, and the depayloader takes that. */
static void test_sdp(void) {
    const char *start = strstr(manual, "v=0\n");
    g_autofree char *text = g_strndup(start, strstr(start, "```") - start);
    g_autoptr(GstSDPMessage) message = NULL;
    g_assert_cmpint(gst_sdp_message_new_from_text(text, &message), ==, GST_SDP_OK);
    const GstSDPMedia *media = gst_sdp_message_get_media(message, 0);
    g_autoptr(GstCaps) caps = gst_sdp_media_get_caps_from_media(media, 96);
    gst_sdp_media_attributes_to_caps(media, caps);
    gst_structure_set_name(gst_caps_get_structure(caps, 0), "application/x-rtp");
    g_autofree char *rtp = gst_caps_to_string(caps);

    g_autoptr(Harness) payloader = harness_new(
        "rtpj2ksclpay",
        HT_CAPS ", interlace-mode=alternate, field-order=top-field-first, colorimetry=bt2100-hlg",
        NULL);
    g_autoptr(Harness) depayloader = harness_new("rtpj2kscldepay", rtp, NULL);
    g_autoptr(GBytes) field = sample_ht("I422_10LE", 1920, 540, 0, "quality=10");
    g_autoptr(GPtrArray) packets = packets_of(payloader, field);
    harness_expect_caps(payloader, rtp);
    for (guint i = 0; i < packets->len; i++)
        harness_push_bytes(depayloader, packets->pdata[i]);
    harness_expect_bytes(depayloader, field);
    harness_expect_caps(depayloader, HT_CAPS ", height=1080");
}

/* Each block of shell commands that starts from the test pattern is a recipe, named by its heading.
 */
static void add_recipes(const char *page, int least) {
    g_auto(GStrv) sections = g_strsplit(page, "\n##", 0);
    int count = 0;
    for (char **section = sections; *section; section++) {
        g_autofree char *heading = g_strndup(*section, strcspn(*section, "\n"));
        const char *start = strstr(*section, "```sh\n");
        if (!start || strstr(heading, "(not run)"))
            continue;
        start += strlen("```sh\n");
        g_autofree char *path =
            g_strconcat("/recipes/",
                        g_strcanon(heading + strspn(heading, "# "),
                                   G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '-'),
                        NULL);
        char *block = replaced(g_strndup(start, strstr(start, "\n```") - start), "\\\n", "");
        if (!strstr(block, "videotestsrc")) {
            g_free(block);
            continue;
        }
        g_test_add_data_func_full(path, block, test_recipe, g_free);
        count++;
    }
    g_assert_cmpint(count, >=, least);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_assert_true(g_file_get_contents(MANUAL, &manual, NULL, NULL));
    g_autofree char *files = NULL;
    g_assert_true(g_file_get_contents(FILES_MANUAL, &files, NULL, NULL));
    add_recipes(manual, 10);
    add_recipes(files, 5);
    g_test_add_func("/recipes/sdp", test_sdp);
    return g_test_run();
}
