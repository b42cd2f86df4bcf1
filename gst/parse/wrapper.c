/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/wrapper.h"

#define SIGNATURE "\0\0\0\x0CjP  \r\n\x87\n"
#define SIGNATURE_SIZE 12

static gboolean box_is(const guint8 *box, const char *type) {
    return !memcmp(box + 4, type, 4);
}

gboolean wrapper_has_file(const guint8 *data, gsize size) {
    return memmem(data, size, SIGNATURE, SIGNATURE_SIZE) != NULL;
}

gsize wrapper_find(const guint8 *data, gsize start) {
    const guint8 *file = NULL, *next = data;
    while ((next = memmem(next, data + start - next, SIGNATURE, SIGNATURE_SIZE)))
        file = next++;
    if (file)
        return file - data;
    /* The longer header has a 64-bit length after the type. openjpegenc spells the type backwards.
     */
    for (gsize header = BOX_HEADER_SIZE; header <= MIN(start, 2 * BOX_HEADER_SIZE); header *= 2) {
        if (box_is(data + start - header, "jp2c") || box_is(data + start - header, "c2pj"))
            return start - header;
    }
    return start;
}

static void read_colour_box(GstStructure *video, const guint8 *body, gsize size) {
    if (gst_structure_has_field(video, "colorimetry"))
        return;
    if (size >= 10 && body[0] == METHOD_H273)
        video_set_h273(video, (struct h273){big_16(body + 3), big_16(body + 5), big_16(body + 7),
                                            body[9] >> 7});
    else if (size >= 7 && body[0] == METHOD_ENUMERATED && big_32(body + 3) == SPACE_SRGB)
        gst_structure_set(video, "colorimetry", G_TYPE_STRING, GST_VIDEO_COLORIMETRY_SRGB, NULL);
    else if (size >= 7 && body[0] == METHOD_ENUMERATED && big_32(body + 3) == SPACE_SYCC)
        gst_structure_set(video, "colorspace", G_TYPE_STRING, "sYUV", NULL);
}

void wrapper_read_colour(GstStructure *video, const guint8 *data, gsize size) {
    for (gsize at = 0; at + BOX_HEADER_SIZE <= size;) {
        const guint8 *box = data + at;
        const gsize length = big_32(box);
        if (length < BOX_HEADER_SIZE || length > size - at)
            return;
        if (box_is(box, "colr"))
            read_colour_box(video, box + BOX_HEADER_SIZE, length - BOX_HEADER_SIZE);
        at += box_is(box, "jp2h") ? BOX_HEADER_SIZE : length;
    }
}

GstMemory *wrapper_new_box(gsize size) {
    const guint32 words[] = {GUINT32_TO_BE((guint32)size + BOX_HEADER_SIZE),
                             GUINT32_TO_LE(GST_MAKE_FOURCC('j', 'p', '2', 'c'))};
    gpointer header = g_memdup2(words, BOX_HEADER_SIZE);
    return gst_memory_new_wrapped(0, header, BOX_HEADER_SIZE, 0, BOX_HEADER_SIZE, header, g_free);
}

static void find_code_stream(GstTypeFind *find, gpointer unused) {
    const guint8 *data = gst_type_find_peek(find, 0, START_SIZE);
    if (!data || stream_find(data, START_SIZE) != 0)
        return;
    /* CAP comes straight after SIZ. */
    enum { CAP_SIZE = 10 };
    const guint size = 2 * MARKER_SIZE + big_16(data + 4) + CAP_SIZE;
    struct code_stream stream;
    data = gst_type_find_peek(find, 0, size);
    if (data && stream_scan(&stream, data, size, G_MAXSIZE) == SCAN_INCOMPLETE && stream.ht)
        gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, TYPE_HTJ2K);
}

static void find_file(GstTypeFind *find, gpointer unused) {
    const guint size = SIGNATURE_SIZE + BOX_HEADER_SIZE + 4;
    const guint8 *data = gst_type_find_peek(find, 0, size);
    if (data && wrapper_has_file(data, SIGNATURE_SIZE) &&
        !memcmp(data + SIGNATURE_SIZE + 4, "ftypjph ", 8))
        gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, TYPE_JPH);
}

static gboolean register_finder(GstPlugin *plugin, const char *type, GstTypeFindFunction function,
                                const char *extensions) {
    g_autoptr(GstCaps) caps = gst_caps_new_empty_simple(type);
    return gst_type_find_register(plugin, type, GST_RANK_PRIMARY, function, extensions, caps, NULL,
                                  NULL);
}

gboolean wrapper_register_type_finders(GstPlugin *plugin) {
    return register_finder(plugin, TYPE_HTJ2K, find_code_stream, "jhc") &&
           register_finder(plugin, TYPE_JPH, find_file, "jph");
}
