/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sends a recording downstream as one file. */
#include "gst/mxf/mxf_mux.h"

#include "gst/mxf/recorder.h"
#include "gst/mxf/sound_descriptor.h"
#include "gst/shared/element_helpers.h"

enum { PROP_FRAMES_REPEATED = 1 };

typedef struct {
    GstHtj2kRecorder parent;
    struct file_writer file;
    guint64 next_place; /* Downstream puts the next buffer here. */
} GstHtj2kMxfMux;

typedef GstHtj2kRecorderClass GstHtj2kMxfMuxClass;

G_DEFINE_TYPE(GstHtj2kMxfMux, gst_htj2k_mxf_mux, gst_htj2k_recorder_get_type())

static void move_to(GstHtj2kMxfMux *self, guint64 place) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_BYTES);
    segment.start = segment.position = segment.time = place;
    gst_aggregator_update_segment(GST_AGGREGATOR(self), &segment);
}

static GstFlowReturn push(gpointer target, guint64 place, GstBuffer *buffer) {
    GstHtj2kMxfMux *self = target;
    if (place != self->next_place)
        move_to(self, place);
    GST_BUFFER_OFFSET(buffer) = place;
    GST_BUFFER_OFFSET_END(buffer) = self->next_place = place + gst_buffer_get_size(buffer);
    return gst_aggregator_finish_buffer(GST_AGGREGATOR(self), buffer);
}

/* Whole frames get the oldest of ST 422's labels, which is the only one that mxfdemux knows. */
static GstFlowReturn begin(GstAggregator *base) {
    GstHtj2kMxfMux *self = (GstHtj2kMxfMux *)base;
    const struct recording *recording = &self->parent.recording;
    const struct picture_track *picture = &recording->picture;
    const GstAudioInfo *sound = &recording->sound.format;
    const struct file_plan plan = {
        .id = id_new(),
        .picture = {picture->descriptor,
                    picture->pictures == 2 ? KEY_WrappedFieldsApart : KEY_WrappedPictures},
        .sound = {sound->channels ? sound_descriptor_new(sound) : NULL, KEY_WrappedWaveFrames},
        .rate = recording->rate,
        .timecode = &picture->timecode};
    move_to(self, self->next_place = 0);
    return file_writer_begin(&self->file, &plan,
                             (struct file_output){push, self, peer_seeks_bytes(base->srcpad)});
}

static GstFlowReturn add(GstAggregator *base, const struct edit_unit *unit,
                         const struct muxed_frame *frame) {
    return file_writer_add(&((GstHtj2kMxfMux *)base)->file, unit);
}

static GstFlowReturn finish(GstAggregator *base) {
    return file_writer_finish(&((GstHtj2kMxfMux *)base)->file);
}

static void clear(GstAggregator *base, gboolean flushed) {
    file_writer_clear(&((GstHtj2kMxfMux *)base)->file);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    g_value_set_uint64(value, recorder_frames_repeated((GstHtj2kRecorder *)object));
}

static void gst_htj2k_mxf_mux_init(GstHtj2kMxfMux *self) {
    static const struct destination one_file = {begin, add, finish, clear, .is_master = FALSE};
    self->parent.recording.destination = &one_file;
}

static void gst_htj2k_mxf_mux_class_init(GstHtj2kMxfMuxClass *klass) {
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->get_property = get_property;
    g_object_class_install_property(object_class, PROP_FRAMES_REPEATED, frames_repeated_spec());
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "JPEG 2000 MXF muxer",
                                          "Codec/Muxer",
                                          "Puts JPEG 2000 and PCM into an MXF file (OP1a)", AUTHOR);
}
