/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/imf_writer.h"

#include "gst/mxf/edit_rate.h"
#include "gst/mxf/imf_documents.h"
#include "gst/mxf/imf_rules.h"
#include "gst/mxf/package_file.h"
#include "gst/mxf/recorder.h"
#include "gst/mxf/sound_descriptor.h"
#include "gst/mxf/xml_writer.h"

/* Readers find a package by this file, so it is written last. */
#define ASSET_MAP "ASSETMAP.xml"

/* A label of sound has so many characters of the title. */
#define LONGEST_SOUND_TITLE 128

enum { TRACKS = ASSET_SOUND + 1 };

typedef struct {
    GstHtj2kRecorder parent;
    char *folder;
    struct imf_texts texts;
    struct asset assets[ASSETS];
    struct package_file files[TRACKS];
    struct file_writer tracks[TRACKS];
} GstHtj2kImfWriter;

typedef GstHtj2kRecorderClass GstHtj2kImfWriterClass;

G_DEFINE_TYPE(GstHtj2kImfWriter, gst_htj2k_imf_writer, gst_htj2k_recorder_get_type())

/* ---- Before the first frame ---- */

/* Hidden files do not count, nor what a file system keeps at its top. */
static gboolean check_folder(GstHtj2kImfWriter *self) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = g_dir_open(self->folder, 0, &error);
    if (!folder && !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
        GST_ELEMENT_ERROR(self, RESOURCE, OPEN_WRITE, ("%s", error->message), (NULL));
        return FALSE;
    }
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (*name == '.' || g_str_equal(name, "lost+found"))
            continue;
        g_autofree char *shown = g_filename_display_name(self->folder);
        GST_ELEMENT_ERROR(self, RESOURCE, OPEN_WRITE,
                          ("%s is not empty, and a package needs a folder of its own", shown),
                          (NULL));
        return FALSE;
    }
    return TRUE;
}

static char *text_or(const char *text, const char *otherwise) {
    g_autofree char *clean = xml_clean_text(text ? text : "");
    return *clean ? g_steal_pointer(&clean) : xml_clean_text(otherwise);
}

static void clear_settings(GstHtj2kImfWriter *self) {
    g_clear_pointer(&self->folder, g_free);
    g_clear_pointer(&self->texts.title, g_free);
    g_clear_pointer(&self->texts.issuer, g_free);
    g_clear_pointer(&self->texts.language, g_free);
}

gboolean imf_writer_prepare(GstElement *writer, const struct imf_settings *settings) {
    GstHtj2kImfWriter *self = (GstHtj2kImfWriter *)writer;
    clear_settings(self);
    if (!settings->location || !*settings->location) {
        GST_ELEMENT_ERROR(self, RESOURCE, NOT_FOUND, ("Set location to the package's folder"),
                          (NULL));
        return FALSE;
    }
    self->folder = g_strdup(settings->location);
    g_autofree char *whole = g_canonicalize_filename(self->folder, NULL);
    g_autofree char *name = g_filename_display_basename(whole);
    g_autofree char *usual_title = text_or(name, "Untitled");
    self->texts = (struct imf_texts){.title = text_or(settings->title, usual_title),
                                     .issuer = text_or(settings->issuer, PACKAGE),
                                     .language = text_or(settings->language, "und")};
    if (!g_regex_match_simple("^[a-z]{2,8}(-[a-z0-9]{1,8}){0,15}$", self->texts.language,
                              G_REGEX_CASELESS, 0)) {
        GST_ELEMENT_ERROR(
            self, LIBRARY, SETTINGS,
            ("language=%s is not a tag of RFC 5646, such as en or pt-BR", self->texts.language),
            (NULL));
        return FALSE;
    }
    return check_folder(self);
}

/* ---- The track files ---- */

/* Takes a broken rule's text, or NULL. */
static gboolean obeys(GstHtj2kImfWriter *self, char *broken) {
    g_autofree char *rule = broken;
    if (rule)
        GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("%s", rule), (NULL));
    return !rule;
}

static gboolean obeys_in_coding(GstHtj2kImfWriter *self, const struct muxed_frame *frame) {
    gboolean obeyed = TRUE;
    for (guint i = 0; obeyed && i < frame->pictures; i++)
        obeyed = obeys(self, imf_check_coding(&frame->streams[i]));
    return obeyed;
}

static const char *name_asset(GstHtj2kImfWriter *self, int which) {
    static const char *const starts[] = {"VIDEO_", "AUDIO_", "CPL_", "PKL_"};
    struct asset *asset = &self->assets[which];
    asset->id = id_new();
    g_autofree char *id = id_to_string(asset->id.bytes);
    asset->name = g_strconcat(starts[which], id, which < TRACKS ? ".mxf" : ".xml", NULL);
    return asset->name;
}

/* ST 2067-2 wants these of a soundfield. It is the primary content, as a finished mix. */
static struct local_set *new_sound_descriptor(GstHtj2kImfWriter *self) {
    const struct imf_texts *texts = &self->texts;
    struct local_set *descriptor = sound_descriptor_new(&self->parent.recording.sound.format);
    struct local_set *group = descriptor->owned->pdata[0];
    g_autofree char *title = g_utf8_substring(
        texts->title, 0, MIN(g_utf8_strlen(texts->title, -1), LONGEST_SOUND_TITLE));
    set_put_text(group, ITEM_MCATitle, g_strchomp(title));
    set_put_text(group, ITEM_MCATitleVersion, "1");
    set_put_text(group, ITEM_MCAAudioContentKind, "PRM");
    set_put_text(group, ITEM_MCAAudioElementKind, "FCMP");
    set_put_bytes(group, ITEM_RFC5646SpokenLanguage, texts->language, strlen(texts->language));
    return descriptor;
}

static GstFlowReturn begin_track(GstHtj2kImfWriter *self, int track, struct file_plan plan) {
    plan.id = self->assets[track].id;
    return file_writer_begin(&self->tracks[track], &plan,
                             (struct file_output){package_file_put, &self->files[track], TRUE});
}

static GstFlowReturn begin(GstAggregator *base) {
    GstHtj2kImfWriter *self = (GstHtj2kImfWriter *)base;
    const struct recording *recording = &self->parent.recording;
    const struct picture_track *picture = &recording->picture;
    gboolean ready = obeys(self, imf_check_format(picture)) &&
                     obeys_in_coding(self, &recording->last) && check_folder(self);
    for (int track = 0; ready && track < TRACKS; track++)
        ready = package_file_create(&self->files[track], GST_ELEMENT(self), self->folder,
                                    name_asset(self, track));
    if (!ready) {
        set_free(picture->descriptor);
        return GST_FLOW_ERROR;
    }
    const enum key wrapping =
        picture->pictures == 2 ? KEY_WrappedFieldsApart : KEY_WrappedProgressive;
    const GstFlowReturn flow =
        begin_track(self, ASSET_PICTURE,
                    (struct file_plan){.picture = {picture->descriptor, wrapping},
                                       .rate = recording->rate,
                                       .timecode = &picture->timecode});
    if (flow != GST_FLOW_OK)
        return flow;
    return begin_track(
        self, ASSET_SOUND,
        (struct file_plan){.sound = {new_sound_descriptor(self), KEY_WrappedWaveClip},
                           .rate = {recording->sound.format.rate, 1}});
}

static GstFlowReturn tell_position(GstHtj2kImfWriter *self) {
    const struct file_writer *track = &self->tracks[ASSET_PICTURE];
    GstBuffer *buffer = gst_buffer_new();
    GST_BUFFER_PTS(buffer) = time_of_unit(track->length, track->plan.rate);
    return gst_aggregator_finish_buffer(GST_AGGREGATOR(self), buffer);
}

static GstFlowReturn add(GstAggregator *base, const struct edit_unit *unit,
                         const struct muxed_frame *frame) {
    GstHtj2kImfWriter *self = (GstHtj2kImfWriter *)base;
    if (frame && !obeys_in_coding(self, frame))
        return GST_FLOW_ERROR;
    if (!set_get(self->parent.recording.picture.sub_descriptor, ITEM_CodingStyleDefault, 0))
        return recording_refuse_change(&self->parent.recording, "coding style");
    GstFlowReturn flow = tell_position(self);
    for (int track = 0; flow == GST_FLOW_OK && track < TRACKS; track++)
        flow = file_writer_add(&self->tracks[track], unit);
    return flow;
}

/* ---- The end ---- */

/* A track file starts with its length, so its hash cannot be begun until all of it is written. */
static GstFlowReturn finish_track(GstHtj2kImfWriter *self, int track) {
    const GstFlowReturn flow = file_writer_finish(&self->tracks[track]);
    self->assets[track].size = self->tracks[track].size;
    if (flow != GST_FLOW_OK)
        return flow;
    return package_file_hash(&self->files[track], GST_AGGREGATOR(self)->srcpad,
                             &self->assets[track].hash);
}

/* Takes the document, and fills in the asset's size and hash. */
static gboolean write_document(GstHtj2kImfWriter *self, struct asset *asset, GBytes *document) {
    g_autoptr(GBytes) bytes = document;
    struct package_file file;
    asset->size = g_bytes_get_size(bytes);
    const gboolean written =
        package_file_create(&file, GST_ELEMENT(self), self->folder, asset->name) &&
        package_file_put(&file, 0, gst_buffer_new_wrapped_bytes(bytes)) == GST_FLOW_OK &&
        package_file_hash(&file, GST_AGGREGATOR(self)->srcpad, &asset->hash) == GST_FLOW_OK &&
        package_file_publish(&file);
    package_file_clear(&file, TRUE);
    return written;
}

static gboolean write_documents(GstHtj2kImfWriter *self) {
    const struct file_writer *tracks[] = {&self->tracks[ASSET_PICTURE], &self->tracks[ASSET_SOUND]};
    struct asset *assets = self->assets, map = {.name = ASSET_MAP};
    name_asset(self, ASSET_PLAYLIST);
    name_asset(self, ASSET_PACKING_LIST);
    const gboolean written =
        write_document(self, &assets[ASSET_PLAYLIST],
                       imf_playlist(&self->texts, assets[ASSET_PLAYLIST].id,
                                    &self->parent.recording.picture, tracks)) &&
        write_document(self, &assets[ASSET_PACKING_LIST], imf_packing_list(&self->texts, assets)) &&
        write_document(self, &map, imf_asset_map(&self->texts, assets));
    g_free(map.hash);
    return written;
}

static GstFlowReturn finish(GstAggregator *base) {
    GstHtj2kImfWriter *self = (GstHtj2kImfWriter *)base;
    GstFlowReturn flow = GST_FLOW_OK;
    for (int track = 0; flow == GST_FLOW_OK && track < TRACKS; track++)
        flow = finish_track(self, track);
    if (flow != GST_FLOW_OK)
        return flow;
    if (package_file_publish(&self->files[ASSET_PICTURE]) &&
        package_file_publish(&self->files[ASSET_SOUND]) && write_documents(self))
        return GST_FLOW_OK;
    return GST_PAD_IS_FLUSHING(base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_ERROR;
}

/* After a flush the package starts again, and needs its folder empty. */
static void clear(GstAggregator *base, gboolean flushed) {
    GstHtj2kImfWriter *self = (GstHtj2kImfWriter *)base;
    for (int track = 0; track < TRACKS; track++) {
        file_writer_clear(&self->tracks[track]);
        package_file_clear(&self->files[track], flushed);
    }
    for (int i = 0; i < ASSETS; i++) {
        g_clear_pointer(&self->assets[i].name, g_free);
        g_clear_pointer(&self->assets[i].hash, g_free);
    }
}

static void finalize(GObject *object) {
    clear_settings((GstHtj2kImfWriter *)object);
    G_OBJECT_CLASS(gst_htj2k_imf_writer_parent_class)->finalize(object);
}

static void gst_htj2k_imf_writer_init(GstHtj2kImfWriter *self) {
    static const struct destination package = {begin, add, finish, clear, .is_master = TRUE};
    self->parent.recording.destination = &package;
}

static void gst_htj2k_imf_writer_class_init(GstHtj2kImfWriterClass *klass) {
    G_OBJECT_CLASS(klass)->finalize = finalize;
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "IMF package writer",
                                          "Codec/Muxer", "Does the work of htj2kimfsink", AUTHOR);
}
