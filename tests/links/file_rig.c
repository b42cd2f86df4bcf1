/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/file_rig.h"

#include "tests/support/peers.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

/* Removes a file, or a folder with all that it holds. */
static void remove_all(const char *path) {
    g_autoptr(GDir) files = g_dir_open(path, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_all(inner);
    }
    g_assert_cmpint(g_remove(path), ==, 0);
}

int run_tests_in_folder(void) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    const int status = g_test_run();
    g_assert_cmpint(g_chdir("/"), ==, 0);
    remove_all(folder);
    return status;
}

gboolean have_ffmpeg(void) {
    if (!ffmpeg_program())
        test_lacks("FFmpeg 9");
    return ffmpeg_program() != NULL;
}

/* The program lies beside FFmpeg. */
static GBytes *output_of(const char *program, const char *arguments) {
    g_autofree char *folder = g_path_get_dirname(ffmpeg_program());
    g_autofree char *command = g_strdup_printf("'%s'/%s -v error %s", folder, program, arguments);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
    g_autoptr(GSubprocess) process =
        g_subprocess_newv((const char **)words, G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL);
    g_assert_nonnull(process);
    GBytes *output = NULL;
    g_assert_true(g_subprocess_communicate(process, NULL, NULL, &output, NULL, NULL));
    g_assert_true(g_subprocess_get_successful(process));
    return output;
}

GBytes *ffmpeg_output(const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *arguments = g_strdup_vprintf(format, values);
    va_end(values);
    return output_of("ffmpeg -y -xerror", arguments);
}

char *ffprobe_output(const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *arguments = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GBytes) output = output_of("ffprobe", arguments);
    return g_strndup(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
}

GBytes *joined(GPtrArray *buffers) {
    GByteArray *all = g_byte_array_new();
    for (guint i = 0; i < buffers->len; i++)
        append_bytes(all, buffers->pdata[i]);
    g_ptr_array_unref(buffers);
    return g_byte_array_free_to_bytes(all);
}

static void keep_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, Harness *harness) {
    LOCK_RECORD(harness);
    g_ptr_array_add(harness->frames, bytes_of(buffer));
}

Harness *play_file(const char *player, const char *name) {
    g_autofree char *uri = gst_filename_to_uri(name, NULL);
    Harness *harness = harness_new_pipeline(
        "%s uri=\"%s\" flags=video+audio+native-video audio-sink=fakesink", player, uri);
    GstElement *sink = gst_element_factory_make_full("fakesink", "signal-handoffs", TRUE, NULL);
    g_signal_connect(sink, "handoff", G_CALLBACK(keep_frame), harness);
    g_object_set(harness->pipeline, "video-sink", sink, NULL);
    harness_play(harness);
    harness_wait(harness, G_MAXUINT);
    g_assert_cmpuint(harness->errors->len, ==, 0);
    return harness;
}
