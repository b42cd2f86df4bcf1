/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The header's partition pack lists the wrappings of all tracks, so its few bytes decide. A source
 * that pushes may have given little more. */
#include "gst/mxf/mxf_type_finder.h"

#include "gst/mxf/demux_contents.h"

/* No real pack is longer. */
#define LARGEST_PACK 2048

static gboolean is_ours(struct ul pattern, struct batch wrappings) {
    guint pictures = 0, new_pictures = 0, sound_clips = 0, others = 0;
    for (gsize i = 0; i < wrappings.count; i++) {
        const struct ul label = ul_read(wrappings.data + i * wrappings.element_size);
        if (wraps_as(label, KEY_WrappedPictures))
            pictures++;
        else if (wraps_pictures(label))
            new_pictures++;
        else if (wraps_as(label, KEY_WrappedWaveClip))
            sound_clips++;
        else if (!wraps_sound_frames(label) && !wraps_as(label, KEY_WrappedMultiple))
            others++;
    }
    /* mxfdemux plays no track at all of a file that has a newer wrapping of pictures. */
    if (new_pictures)
        return TRUE;
    if (others || !is_plain_pattern(pattern))
        return FALSE;
    /* It aborts on IMF's track files of sound. Other clips of sound are OP-Atom. */
    if (sound_clips)
        return !pictures && !is_atom_pattern(pattern);
    /* It leaves out the colour, the order of fields and the timecode of any JPEG 2000. */
    return pictures > 0;
}

static void find_file(GstTypeFind *find, gpointer unused) {
    const guint8 *data = gst_type_find_peek(find, 0, LONG_KLV_HEADER_SIZE);
    struct klv klv;
    if (!data || klv_read(&klv, data, LONG_KLV_HEADER_SIZE) != SCAN_WHOLE ||
        !is_partition_key(klv.key) || klv.size > LARGEST_PACK)
        return;
    data = gst_type_find_peek(find, klv.header_size, klv.size);
    struct partition partition;
    if (!data || !partition_read(&partition, klv.key, data, klv.size) ||
        partition.kind != PARTITION_HEADER ||
        !is_ours(partition.pattern,
                 batch_read(data + PARTITION_SIZE, klv.size - PARTITION_SIZE, UL_SIZE)))
        return;
    g_autoptr(GstCaps) caps = gst_caps_from_string(OUR_MXF_CAPS);
    gst_type_find_suggest(find, GST_TYPE_FIND_MAXIMUM, caps);
}

gboolean mxf_type_finder_register(GstPlugin *plugin) {
    /* The stock finder is sure of any MXF file, so this one must be asked before it. */
    g_autoptr(GstCaps) caps = gst_caps_from_string(OUR_MXF_CAPS);
    return gst_type_find_register(plugin, "application/mxf-jpeg2000", GST_RANK_PRIMARY + 1,
                                  find_file, "mxf", caps, NULL, NULL);
}
