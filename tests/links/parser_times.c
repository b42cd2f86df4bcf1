/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kparse gives a picture the same time, duration and flags however it is reached. */
#include "tests/links/parser_inputs.h"

#include <glib/gstdio.h>

#define COM 0xFF64
#define FIELD_TIME (FRAME_TIME / 2)
#define FIELDS HT_CAPS ", interlace-mode=alternate"

/* The file lasts 50 seconds. GstBaseParse guesses at a place more than 20 beyond what it has seen.
 */
#define FILE_FIELDS 3000
#define FILE_CAPS                                                                                  \
    "image/x-jpc,framerate=30000/1001,interlace-mode=alternate,field-order=bottom-field-first"

static GBytes *picture;
static GPtrArray *fields;
static char *path;

static GstClockTime time_of(guint field) {
    return gst_util_uint64_scale(field, 1001 * GST_SECOND, 60000);
}

/* A comment numbers each field, and makes those of the second half much longer. */
static void write_file(void) {
    g_autoptr(GByteArray) file = g_byte_array_new();
    fields = bytes_array_new();
    for (guint i = 0; i < FILE_FIELDS; i++) {
        char *text = g_strdup_printf("..%*u", i < FILE_FIELDS / 2 ? 1 : 900, i);
        GBytes *comment = g_bytes_new_take(text, strlen(text));
        g_ptr_array_add(fields, with_main_segment(g_bytes_ref(picture), COM, comment));
        append_bytes(file, fields->pdata[i]);
    }
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, (const char *)file->data, file->len, NULL));
}

struct player {
    GstElement *pipeline, *sink;
};

/* The sink holds one buffer, so the parser has read little when a test seeks. */
static struct player player_start(const char *before) {
    g_autofree char *description =
        g_strdup_printf("filesrc location=\"%s\" %s htj2kparse ! " FILE_CAPS
                        " ! appsink name=out sync=false max-buffers=1",
                        path, before);
    struct player player = {gst_parse_launch(description, NULL), NULL};
    player.sink = gst_bin_get_by_name(GST_BIN(player.pipeline), "out");
    gst_element_set_state(player.pipeline, GST_STATE_PLAYING);
    g_assert_cmpint(gst_element_get_state(player.pipeline, NULL, NULL, PATIENCE * GST_SECOND), ==,
                    GST_STATE_CHANGE_SUCCESS);
    return player;
}

static void player_stop(struct player player, const char *warning) {
    g_autoptr(GstBus) bus = gst_element_get_bus(player.pipeline);
    if (warning) {
        g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING);
        g_autoptr(GError) error = NULL;
        g_assert_nonnull(message);
        gst_message_parse_warning(message, &error, NULL);
        g_assert_nonnull(strstr(error->message, warning));
    }
    g_assert_null(gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));
    gst_element_set_state(player.pipeline, GST_STATE_NULL);
    gst_object_unref(player.sink);
    gst_object_unref(player.pipeline);
}

/* Gives NULL at the end. */
static GstSample *next_sample(struct player player) {
    GstSample *sample = NULL;
    g_signal_emit_by_name(player.sink, "try-pull-sample", PATIENCE * GST_SECOND, &sample);
    return sample;
}

static void assert_is_field(GstSample *sample, guint field, gboolean discont) {
    g_assert_nonnull(sample);
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    g_autoptr(GBytes) bytes = bytes_of(buffer);
    assert_same_bytes(bytes, fields->pdata[field]);
    g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, time_of(field));
    g_assert_cmpuint(GST_BUFFER_DTS(buffer), ==, time_of(field));
    g_assert_cmpuint(GST_BUFFER_DURATION(buffer), ==, time_of(field + 1) - time_of(field));
    g_assert_cmpint(GST_VIDEO_BUFFER_IS_TOP_FIELD(buffer), ==, field % 2 == 1);
    g_assert_cmpint(GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(buffer), ==, field % 2 == 0);
    g_assert_cmpint(GST_BUFFER_IS_DISCONT(buffer), ==, discont);
}

static void expect_fields(struct player player, guint first, guint count) {
    for (guint i = 0; i < count; i++) {
        g_autoptr(GstSample) sample = next_sample(player);
        assert_is_field(sample, first + i, i == 0);
    }
}

static void seek(struct player player, double rate, GstSeekFlags flags, GstClockTime start,
                 GstClockTime stop) {
    g_assert_true(gst_element_seek(player.pipeline, rate, GST_FORMAT_TIME,
                                   GST_SEEK_FLAG_FLUSH | flags, GST_SEEK_TYPE_SET, start,
                                   GST_SEEK_TYPE_SET, stop));
}

static void test_straight_through(gconstpointer before) {
    const struct player player = player_start(before);
    expect_fields(player, 0, FILE_FIELDS);
    g_assert_null(next_sample(player));
    player_stop(player, NULL);
}

static void test_seeks(gconstpointer before) {
    static const struct {
        GstSeekFlags flags;
        guint target, reached;
    } seeks[] = {
        {0, 2001, 2001},
        {GST_SEEK_FLAG_ACCURATE, 777, 777},
        {GST_SEEK_FLAG_KEY_UNIT, 2901, 2900},
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_AFTER, 1500, 1502},
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_NEAREST, 11, 12},
        {GST_SEEK_FLAG_TRICKMODE, 0, 0},
    };
    const struct player player = player_start(before);
    for (gsize i = 0; i < G_N_ELEMENTS(seeks); i++) {
        seek(player, 1, seeks[i].flags, time_of(seeks[i].target) + 5, GST_CLOCK_TIME_NONE);
        expect_fields(player, seeks[i].reached, 3);
    }
    /* One of these arrives where the parser stands already. */
    for (guint field = 0; field < 20; field++) {
        seek(player, 1, 0, time_of(field), GST_CLOCK_TIME_NONE);
        expect_fields(player, field, 1);
    }
    player_stop(player, NULL);
}

/* The later seek shows whether reading beyond the stop has spoiled the index. */
static void test_stop(gconstpointer before) {
    const struct player player = player_start(before);
    seek(player, 1, 0, time_of(101), time_of(404));
    expect_fields(player, 101, 303);
    g_assert_null(next_sample(player));
    seek(player, 1, 0, time_of(1001), GST_CLOCK_TIME_NONE);
    expect_fields(player, 1001, 2);
    player_stop(player, NULL);
}

static void test_seek_in_bytes(gconstpointer before) {
    const struct player player = player_start(before);
    g_assert_true(
        gst_element_seek_simple(player.pipeline, GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 500001));
    g_autoptr(GstSample) sample = next_sample(player);
    g_assert_nonnull(sample);
    const GstClockTime time = GST_BUFFER_PTS(gst_sample_get_buffer(sample));
    g_assert_cmpuint(time, >, 0);
    assert_is_field(sample, gst_util_uint64_scale_round(time, 60000, 1001 * GST_SECOND), TRUE);
    player_stop(player, NULL);
}

static void test_backwards(void) {
    const struct player player = player_start("!");
    g_assert_false(gst_element_seek(player.pipeline, -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                    GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, -1));
    seek(player, -1, 0, time_of(2001), time_of(2010));
    expect_fields(player, 2001, 9);
    player_stop(player, NULL);
}

static void test_source_jumps_by_itself(void) {
    const struct player player = player_start("name=source ! queue !");
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(player.pipeline), "source");
    g_assert_true(gst_element_seek_simple(source, GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 500001));
    g_autoptr(GstSample) sample = next_sample(player);
    g_assert_nonnull(sample);
    player_stop(player, "are guessed");
}

static void push_segment(Harness *harness, GstFormat format, guint64 start, guint32 seqnum) {
    GstSegment segment;
    gst_segment_init(&segment, format);
    segment.start = segment.time = segment.position = start;
    GstEvent *event = gst_event_new_segment(&segment);
    if (seqnum != GST_SEQNUM_INVALID)
        gst_event_set_seqnum(event, seqnum);
    g_assert_true(gst_harness_push_event(harness->pads, event));
}

static void push_timed(Harness *harness, GBytes *bytes, GstClockTime time, GstClockTime duration) {
    g_autoptr(GBytes) taken = bytes;
    GstBuffer *buffer = gst_buffer_new_wrapped_bytes(taken);
    GST_BUFFER_PTS(buffer) = time;
    GST_BUFFER_DURATION(buffer) = duration;
    g_assert_cmpint(gst_harness_push(harness->pads, buffer), ==, GST_FLOW_OK);
}

static void expect_field(Harness *harness, guint field) {
    g_autoptr(GstBuffer) buffer = harness_pull(harness);
    g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, field * FIELD_TIME);
    g_assert_cmpuint(GST_BUFFER_DURATION(buffer), ==, FIELD_TIME);
    g_assert_cmpint(GST_VIDEO_BUFFER_IS_TOP_FIELD(buffer), ==, field % 2 == 0);
}

/* The source's old bytes end in the middle of a picture, which is no damage. */
static void test_seek_without_flush(void) {
    g_autoptr(Harness) harness = harness_new("htj2kparse", FIELDS, NULL);
    push_segment(harness, GST_FORMAT_BYTES, 0, GST_SEQNUM_INVALID);
    push_in_chunks(harness, JOINED(g_bytes_ref(picture), g_bytes_new_from_bytes(picture, 0, 99)),
                   7);
    expect_field(harness, 0);
    GstEvent *event =
        gst_event_new_seek(1, GST_FORMAT_TIME, 0, GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, -1);
    const guint32 seqnum = gst_event_get_seqnum(event);
    g_assert_true(gst_harness_push_upstream_event(harness->pads, event));
    push_segment(harness, GST_FORMAT_BYTES, 0, seqnum);
    harness_push_bytes(harness, picture);
    expect_field(harness, 0);
    harness_expect_no_warning(harness);
}

static void test_demuxer_seeks(void) {
    static const guint targets[] = {0, 1001, 6, 7, 7, 300};
    g_autoptr(Harness) harness = harness_new("htj2kparse", FIELDS, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(targets); i++) {
        gst_harness_push_event(harness->pads, gst_event_new_flush_start());
        gst_harness_push_event(harness->pads, gst_event_new_flush_stop(TRUE));
        push_segment(harness, GST_FORMAT_TIME, targets[i] * FIELD_TIME, GST_SEQNUM_INVALID);
        for (guint field = targets[i]; field < targets[i] + 3; field++) {
            push_timed(harness, g_bytes_ref(picture), field * FIELD_TIME, FIELD_TIME);
            expect_field(harness, field);
        }
    }
}

/* MXF has both fields in one buffer. The third buffer here lacks its second. */
static void test_pairs_of_fields(void) {
    g_autoptr(Harness) harness =
        harness_new("htj2kparse", HT_CAPS ", interlaced=true, height=16", NULL);
    for (guint frame = 0; frame < 5; frame++) {
        GBytes *second = frame == 2 ? LITERAL("\0") : g_bytes_ref(picture);
        push_timed(harness, JOINED(g_bytes_ref(picture), second), frame * FRAME_TIME, FRAME_TIME);
        if (frame == 2) {
            gst_buffer_unref(harness_pull(harness));
            continue;
        }
        expect_field(harness, 2 * frame);
        expect_field(harness, 2 * frame + 1);
    }
}

/* Only the first chunk has the time and the meta, and padding is left over from the last picture.
 */
static void test_flags_and_metas_in_chunks(void) {
    const gsize size = g_bytes_get_size(picture);
    g_autoptr(Harness) harness = harness_new("htj2kparse", FIELDS, NULL);
    for (guint field = 1; field < 9; field += 2) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(picture, 0, 10 * field);
        GstBuffer *buffer = gst_buffer_new_wrapped_bytes(start);
        GST_BUFFER_PTS(buffer) = field * FIELD_TIME;
        GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
        gst_buffer_add_video_caption_meta(buffer, GST_VIDEO_CAPTION_TYPE_CEA608_RAW,
                                          (const guint8 *)"cc", 2);
        g_assert_cmpint(gst_harness_push(harness->pads, buffer), ==, GST_FLOW_OK);
        GBytes *rest = g_bytes_new_from_bytes(picture, 10 * field, size - 10 * field);
        push_in_chunks(harness, JOINED(rest, LITERAL("\0\0\0")), 50);

        g_autoptr(GstBuffer) output = harness_pull(harness);
        g_assert_cmpuint(GST_BUFFER_PTS(output), ==, field * FIELD_TIME);
        g_assert_true(GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(output));
        g_assert_cmpuint(gst_buffer_get_n_meta(output, GST_VIDEO_CAPTION_META_API_TYPE), ==, 1);
    }
}

static void add_for_each_mode(const char *name, GTestDataFunc test) {
    static const char *const modes[][2] = {
        {"pull", "!"}, {"push", "! queue !"}, {"small-chunks", "blocksize=333 ! queue !"}};
    for (gsize i = 0; i < G_N_ELEMENTS(modes); i++) {
        g_autofree char *test_path = g_strdup_printf("/parser-times/%s/%s", name, modes[i][0]);
        g_test_add_data_func(test_path, modes[i][1], test);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    picture = sample_ht("GRAY8", 8, 8, 0, "");
    write_file();
    add_for_each_mode("straight-through", test_straight_through);
    add_for_each_mode("seeks", test_seeks);
    add_for_each_mode("stop", test_stop);
    add_for_each_mode("seek-in-bytes", test_seek_in_bytes);
    g_test_add_func("/parser-times/backwards", test_backwards);
    g_test_add_func("/parser-times/source-jumps-by-itself", test_source_jumps_by_itself);
    g_test_add_func("/parser-times/seek-without-flush", test_seek_without_flush);
    g_test_add_func("/parser-times/demuxer-seeks", test_demuxer_seeks);
    g_test_add_func("/parser-times/pairs-of-fields", test_pairs_of_fields);
    g_test_add_func("/parser-times/flags-and-metas-in-chunks", test_flags_and_metas_in_chunks);
    const int result = g_test_run();
    g_remove(path);
    return result;
}
