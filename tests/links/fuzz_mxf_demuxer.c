/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whatever a file's bytes are, htj2kmxfdemux comes to an end, and passes only framed code-streams
 * and whole samples. Where only keys are spoilt, each picture that is left is one that was stored.
 * Its type finder reads the same bytes. */
#include "tests/links/fuzz.h"
#include "tests/links/mxf_reading.h"

#include <glib/gstdio.h>
#include <stdlib.h>

#define SOURCES 4
#define MOST_CHANGES 6
#define KEY_SIZE 16

enum change { ERASE, SPOIL_PACKET, SPOIL_NUMBER, SPOIL_ANY, MOVE, CUT, CHANGES };

static Recorded *sources[SOURCES];
static char *path;

static void remove_file(void) {
    g_remove(path);
}

static void make_sources(void) {
    static const struct recipe recipes[SOURCES] = {
        {12, "format=GRAY8,framerate=600/1 ! timecodestamper", .sound = "format=S24LE,channels=2",
         .samples = 960},
        {3, "format=Y42B,framerate=25/1,interlace-mode=interleaved,field-order=top-field-first",
         .encoder = "field-coding=fields"},
        {14, "format=RGB,framerate=1/10", .encoder = "quality=5"},
        {3, "format=I420,framerate=600/1", .sound = "format=S24LE,channels=1", .samples = 240},
    };
    g_close(g_file_open_tmp("XXXXXX.mxf", &path, NULL), NULL);
    g_assert_cmpint(atexit(remove_file), ==, 0);
    for (guint i = 0; i < SOURCES; i++)
        sources[i] = record_mxf(path, recipes[i]);
    /* These labels, which no mutation would find, leave fields to be settled and make clips. */
    replace_bytes(sources[1]->file, "0d010301020c0300", "0d010301020c0100");
    replace_bytes(sources[3]->file, "0d010301020c0100", "0d010301020c0200");
    replace_bytes(sources[3]->file, "0d01030102060100", "0d01030102060200");
}

/* Gives the place of one of the file's keys or labels. */
static gsize draw_key(struct bytes *script, const GByteArray *file) {
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(gsize));
    for (gsize at = 0; at + KEY_SIZE < file->len; at++) {
        if (read_32(file->data + at) == 0x060E2B34 && file->data[at + 4] != 4 &&
            file->data[at + 6] == 1 && file->data[at + 5] != 1)
            g_array_append_val(places, at);
    }
    return places->len ? g_array_index(places, gsize, draw(script, places->len)) : 0;
}

static void change_file(struct bytes *script, GByteArray *file, enum change change) {
    static const guint8 extremes[] = {0, 0x7F, 0x80, 0xFF};
    gsize at = draw(script, file->len);
    if (change == SPOIL_PACKET || change == SPOIL_NUMBER) {
        const gsize key = draw_key(script, file);
        at = key + 12 + draw(script, draw(script, 2) ? 14 : 250);
        at = MIN(at, file->len - 1);
    }
    const gsize rest = file->len - at;
    const gsize size = 1 + draw(script, MIN(rest, change == SPOIL_NUMBER ? 8 : 2000));
    g_autofree guint8 *run = g_memdup2(file->data + at, size);
    if (change == ERASE || change == SPOIL_NUMBER)
        memset(file->data + at, extremes[draw(script, sizeof extremes)], size);
    else if (change == MOVE)
        g_array_insert_vals((GArray *)file, draw(script, file->len), run, size);
    else if (change == CUT)
        g_byte_array_set_size(file, at + 1);
    else
        file->data[at] = draw(script, 256);
}

/* `stored` is NULL if the pictures may have been changed. */
static void check_output(const Reading *reading, GPtrArray *stored) {
    LOCK_RECORD(reading->harness);
    for (guint i = 0; i < reading->video->len; i++) {
        g_autoptr(GBytes) picture = bytes_of(buffer_at(reading->video, i));
        assert_framed(picture);
        g_assert_true(!stored ||
                      g_ptr_array_find_with_equal_func(stored, picture, g_bytes_equal, NULL));
    }
    for (guint i = 0; i < reading->sound->len; i++) {
        const GstStructure *caps =
            gst_caps_get_structure(gst_sample_get_caps(reading->sound->pdata[i]), 0);
        int channels;
        g_assert_true(gst_structure_get_int(caps, "channels", &channels));
        if (g_str_has_prefix(gst_structure_get_string(caps, "format"), "S24"))
            g_assert_cmpuint(gst_buffer_get_size(buffer_at(reading->sound, i)) % (3 * channels), ==,
                             0);
    }
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (!sources[0])
        make_sources();
    struct bytes script = {data, size};
    const Recorded *source = sources[draw(&script, SOURCES)];
    const enum feeding feeding = draw(&script, 2);
    const gboolean only_keys = draw(&script, 4) == 0;
    const GstClockTime target = (GstClockTime)draw(&script, 256) << draw(&script, 55);
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, source->file->data, source->file->len);
    for (guint count = 1 + draw(&script, MOST_CHANGES); count--;) {
        if (only_keys)
            file->data[draw_key(&script, file) + draw(&script, KEY_SIZE)] = draw(&script, 256);
        else
            change_file(&script, file, draw(&script, CHANGES));
    }
    find_type("application/mxf-jpeg2000", file);
    save_file(path, file);
    g_autoptr(Reading) reading = reading_new(path, feeding, "");
    check_output(reading, only_keys ? source->pictures : NULL);
    if (!reading->harness->first_error) {
        reading_seek(reading, draw(&script, 2) ? GST_SEEK_FLAG_KEY_UNIT : 0, target,
                     GST_CLOCK_TIME_NONE);
        check_output(reading, only_keys ? source->pictures : NULL);
    }
    return 0;
}
