/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink has one pad and an aggregator is no sink, so this is a bin with one of each. It has the
 * properties, and imf_writer.c does the work. */
#include "gst/mxf/imf_sink.h"

#include "gst/mxf/imf_writer.h"
#include "gst/mxf/recorder.h"
#include "gst/shared/muxer_pads.h"

enum {
    PROP_LOCATION = 1,
    PROP_TITLE,
    PROP_ISSUER,
    PROP_LANGUAGE,
    PROP_LATENCY,
    PROP_FRAMES_REPEATED,
};

typedef struct {
    GstBin parent;
    GstElement *writer;
    char *texts[PROP_LANGUAGE + 1]; /* The object's lock guards these. */
} GstHtj2kImfSink;

typedef GstBinClass GstHtj2kImfSinkClass;

G_DEFINE_TYPE(GstHtj2kImfSink, gst_htj2k_imf_sink, GST_TYPE_BIN)

#define BASE_CLASS GST_ELEMENT_CLASS(gst_htj2k_imf_sink_parent_class)

/* Takes the writer's pad, or NULL. */
static GstPad *expose(GstElement *element, GstPad *inner) {
    g_autoptr(GstPad) target = inner;
    if (!target)
        return NULL;
    const char *name = GST_PAD_NAME(target);
    GstPad *pad =
        gst_ghost_pad_new_from_template(name, target, gst_element_get_pad_template(element, name));
    gst_element_add_pad(element, pad);
    return pad;
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const char *name,
                               const GstCaps *caps) {
    return expose(element,
                  gst_element_request_pad_simple(((GstHtj2kImfSink *)element)->writer, "audio"));
}

static void release_pad(GstElement *element, GstPad *pad) {
    g_autoptr(GstPad) target = gst_ghost_pad_get_target(GST_GHOST_PAD(pad));
    if (target)
        gst_element_release_request_pad(GST_PAD_PARENT(target), target);
    gst_pad_set_active(pad, FALSE);
    gst_element_remove_pad(element, pad);
}

static gboolean prepare(GstHtj2kImfSink *self) {
    g_autofree char *location = NULL, *title = NULL, *issuer = NULL, *language = NULL;
    g_object_get(self, "location", &location, "title", &title, "issuer", &issuer, "language",
                 &language, NULL);
    return imf_writer_prepare(self->writer,
                              &(struct imf_settings){location, title, issuer, language});
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !prepare((GstHtj2kImfSink *)element))
        return GST_STATE_CHANGE_FAILURE;
    return BASE_CLASS->change_state(element, transition);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GstHtj2kImfSink *self = (GstHtj2kImfSink *)object;
    if (id == PROP_LATENCY) {
        g_object_set_property(G_OBJECT(self->writer), "latency", value);
        return;
    }
    GST_OBJECT_LOCK(self);
    g_free(self->texts[id]);
    self->texts[id] = g_value_dup_string(value);
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstHtj2kImfSink *self = (GstHtj2kImfSink *)object;
    if (id == PROP_FRAMES_REPEATED) {
        g_value_set_uint64(value, recorder_frames_repeated((GstHtj2kRecorder *)self->writer));
    } else if (id == PROP_LATENCY) {
        g_object_get_property(G_OBJECT(self->writer), "latency", value);
    } else {
        GST_OBJECT_LOCK(self);
        g_value_set_string(value, self->texts[id]);
        GST_OBJECT_UNLOCK(self);
    }
}

static void finalize(GObject *object) {
    GstHtj2kImfSink *self = (GstHtj2kImfSink *)object;
    for (gsize i = 0; i < G_N_ELEMENTS(self->texts); i++)
        g_free(self->texts[i]);
    G_OBJECT_CLASS(gst_htj2k_imf_sink_parent_class)->finalize(object);
}

static void gst_htj2k_imf_sink_init(GstHtj2kImfSink *self) {
    self->writer = g_object_new(gst_htj2k_imf_writer_get_type(), "name", "writer", NULL);
    GstElement *sink = gst_element_factory_make_full("fakesink", "name", "end", "sync", FALSE,
                                                     "enable-last-sample", FALSE, NULL);
    gst_bin_add_many(GST_BIN(self), self->writer, sink, NULL);
    gst_element_link(self->writer, sink);
    expose(GST_ELEMENT(self), gst_element_get_static_pad(self->writer, "video"));
}

static void install_text(GObjectClass *klass, guint id, const char *name, const char *nick,
                         const char *blurb) {
    g_object_class_install_property(
        klass, id,
        g_param_spec_string(name, nick, blurb, NULL,
                            G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
}

static void gst_htj2k_imf_sink_class_init(GstHtj2kImfSinkClass *klass) {
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    install_text(object_class, PROP_LOCATION, "location", "Location",
                 "The package's folder, which must be new or empty");
    install_text(object_class, PROP_TITLE, "title", "Title",
                 "The composition's title, or else the folder's name");
    install_text(object_class, PROP_ISSUER, "issuer", "Issuer", "Who issues the package");
    install_text(object_class, PROP_LANGUAGE, "language", "Language",
                 "The sound's spoken language, such as en or pt-BR, or else und");
    g_object_class_install_property(
        object_class, PROP_LATENCY,
        g_param_spec_uint64(
            "latency", "Latency", "How many nanoseconds to wait for live sound that is late", 0,
            G_MAXINT64, RECORDER_LATENCY, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
    g_object_class_install_property(object_class, PROP_FRAMES_REPEATED, frames_repeated_spec());

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(element_class, "IMF package sink", "Sink/File",
                                          "Writes JPEG 2000 and PCM as an IMF App 2E package",
                                          AUTHOR);
    muxer_add_input_templates(element_class, RECORDED_SOUND_CAPS);
    element_class->request_new_pad = request_new_pad;
    element_class->release_pad = release_pad;
    element_class->change_state = change_state;
}
