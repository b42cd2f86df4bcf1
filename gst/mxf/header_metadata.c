/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/header_metadata.h"

#include "gst/mxf/edit_rate.h"
#include "gst/shared/names.h"

enum { TIMECODE_TRACK = 1, FIRST_ESSENCE_TRACK = 2 };

/* Our UMIDs are these bytes, and then a UUID. */
#define UMID_START "\x06\x0A\x2B\x34\x01\x01\x01\x05\x01\x01\x0F\x20\x13\0\0\0"

/* This UUID stands for the plugin, in all its versions. */
#define PRODUCT_ID "\x6B\x1D\x53\xC2\x9E\x47\x4F\x08\xA3\x75\x2C\xE1\x80\x5A\xD6\x39"

#define UNKNOWN_LENGTH G_MAXUINT64

/* The bytes are the kind of essence, the count of its tracks, its wrapping, and this track's turn.
 */
guint32 track_number(const struct track_plan *track) {
    if (track->wrapping == KEY_WrappedWaveFrames)
        return SOUND_ESSENCE << 24 | 0x010101;
    if (track->wrapping == KEY_WrappedWaveClip)
        return SOUND_ESSENCE << 24 | 0x010201;
    return PICTURE_ESSENCE << 24 | 0x010801;
}

static gboolean has_both(const struct file_plan *plan) {
    return plan->picture.descriptor && plan->sound.descriptor;
}

void file_plan_wrappings(const struct file_plan *plan, enum key wrappings[WRAPPINGS_SIZE]) {
    if (plan->picture.descriptor)
        *wrappings++ = plan->picture.wrapping;
    if (plan->sound.descriptor)
        *wrappings++ = plan->sound.wrapping;
    if (has_both(plan))
        *wrappings++ = KEY_WrappedMultiple;
    *wrappings = KEY_UNKNOWN;
}

static void put_time(struct local_set *set, enum item item, GDateTime *time) {
    GByteArray *value = set_put(set, item);
    const guint8 rest[] = {g_date_time_get_month(time),  g_date_time_get_day_of_month(time),
                           g_date_time_get_hour(time),   g_date_time_get_minute(time),
                           g_date_time_get_second(time), 0};
    append_number(value, g_date_time_get_year(time), 2);
    g_byte_array_append(value, rest, sizeof rest);
}

/* With no ID, the UMID is zeros, which stands for no package. */
static void put_umid(struct local_set *set, enum item item, const struct id *id) {
    GByteArray *value = set_put(set, item);
    if (id) {
        g_byte_array_append(value, (const guint8 *)UMID_START, UL_SIZE);
        g_byte_array_append(value, id->bytes, ID_SIZE);
    } else {
        append_zeros(value, UMID_SIZE);
    }
}

static struct local_set *new_component(enum key kind, enum key content) {
    struct local_set *component = set_new(kind);
    set_put_label(component, ITEM_ComponentDataDefinition, content);
    set_put_number(component, ITEM_ComponentLength, UNKNOWN_LENGTH);
    return component;
}

/* Adds a track whose sequence has just this component, which it takes. */
static void add_track(struct local_set *package, guint id, guint32 number, struct ratio rate,
                      struct local_set *component) {
    struct local_set *track = set_adopt(package, ITEM_PackageTracks, set_new(KEY_TimelineTrack));
    set_put_number(track, ITEM_TrackID, id);
    set_put_number(track, ITEM_EssenceTrackNumber, number);
    set_put_ratio(track, ITEM_EditRate, rate);
    set_put_number(track, ITEM_Origin, 0);
    const enum key content = set_get_label(component, ITEM_ComponentDataDefinition);
    struct local_set *sequence =
        set_adopt(track, ITEM_TrackSegment, new_component(KEY_Sequence, content));
    set_adopt(sequence, ITEM_ComponentObjects, component);
}

static struct local_set *new_timecode(const GstVideoTimeCode *start) {
    struct local_set *set = new_component(KEY_Timecode, KEY_TimecodeTrack);
    set_put_number(set, ITEM_StartTimecode, gst_video_time_code_frames_since_daily_jam(start));
    set_put_number(set, ITEM_FramesPerSecond, timecode_base(start));
    set_put_number(set, ITEM_DropFrame, timecode_drops_frames(start));
    return set;
}

static guint track_id(const struct file_plan *plan, const struct track_plan *track) {
    return FIRST_ESSENCE_TRACK + (track == &plan->sound && has_both(plan));
}

/* The material package's clip is of the file package, whose own clip has no source. */
static void add_essence_track(struct local_set *package, const struct file_plan *plan,
                              const struct track_plan *track, enum key content) {
    const gboolean is_material = package->kind == KEY_MaterialPackage;
    struct local_set *clip = new_component(KEY_SourceClip, content);
    set_put_number(clip, ITEM_StartPosition, 0);
    put_umid(clip, ITEM_SourcePackageID, is_material ? &plan->id : NULL);
    set_put_number(clip, ITEM_SourceTrackID, is_material ? track_id(plan, track) : 0);
    add_track(package, track_id(plan, track), is_material ? 0 : track_number(track), plan->rate,
              clip);
}

static struct local_set *new_package(enum key kind, struct id id, const struct file_plan *plan,
                                     GDateTime *now) {
    struct local_set *package = set_new(kind);
    put_umid(package, ITEM_PackageID, &id);
    put_time(package, ITEM_CreationTime, now);
    put_time(package, ITEM_PackageLastModified, now);
    if (plan->picture.descriptor) {
        add_track(package, TIMECODE_TRACK, 0, plan->rate, new_timecode(plan->timecode));
        add_essence_track(package, plan, &plan->picture, KEY_PictureTrack);
    }
    if (plan->sound.descriptor)
        add_essence_track(package, plan, &plan->sound, KEY_SoundTrack);
    return package;
}

static struct local_set *linked_descriptor(const struct file_plan *plan,
                                           const struct track_plan *track) {
    set_put_number(track->descriptor, ITEM_LinkedTrackID, track_id(plan, track));
    set_put_ratio(track->descriptor, ITEM_SampleRate, plan->rate);
    set_put_label(track->descriptor, ITEM_ContainerFormat, track->wrapping);
    return track->descriptor;
}

static struct local_set *whole_descriptor(const struct file_plan *plan) {
    if (!has_both(plan))
        return linked_descriptor(plan, plan->picture.descriptor ? &plan->picture : &plan->sound);
    struct local_set *both = set_new(KEY_MultipleDescriptor);
    set_put_ratio(both, ITEM_SampleRate, plan->rate);
    set_put_label(both, ITEM_ContainerFormat, KEY_WrappedMultiple);
    set_adopt(both, ITEM_FileDescriptors, linked_descriptor(plan, &plan->picture));
    set_adopt(both, ITEM_FileDescriptors, linked_descriptor(plan, &plan->sound));
    return both;
}

static struct local_set *new_identification(GDateTime *now) {
    const struct id generation = id_new();
    struct local_set *set = set_new(KEY_Identification);
    set_put_bytes(set, ITEM_GenerationID, generation.bytes, ID_SIZE);
    set_put_text(set, ITEM_ApplicationSupplierName, AUTHOR);
    set_put_text(set, ITEM_ApplicationName, PACKAGE);
    set_put_text(set, ITEM_ApplicationVersionString, VERSION);
    set_put_bytes(set, ITEM_ApplicationProductID, PRODUCT_ID, ID_SIZE);
    put_time(set, ITEM_FileModificationDate, now);
    return set;
}

struct local_set *preface_new(const struct file_plan *plan) {
    enum { FORMAT_VERSION = 0x0103 };
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    enum key wrappings[WRAPPINGS_SIZE];
    file_plan_wrappings(plan, wrappings);
    struct local_set *preface = set_new(KEY_Preface);
    put_time(preface, ITEM_FileLastModified, now);
    set_put_number(preface, ITEM_FormatVersion, FORMAT_VERSION);
    set_put_label(preface, ITEM_OperationalPattern, has_both(plan) ? KEY_OP1aMultiTrack : KEY_OP1a);
    append_labels(set_put(preface, ITEM_EssenceContainers), wrappings);
    append_batch_header(set_put(preface, ITEM_DescriptiveSchemes), 0, UL_SIZE);
    set_adopt(preface, ITEM_IdentificationList, new_identification(now));

    struct local_set *storage =
        set_adopt(preface, ITEM_ContentStorageObject, set_new(KEY_ContentStorage));
    set_adopt(storage, ITEM_Packages, new_package(KEY_MaterialPackage, id_new(), plan, now));
    struct local_set *file =
        set_adopt(storage, ITEM_Packages, new_package(KEY_SourcePackage, plan->id, plan, now));
    set_adopt(file, ITEM_EssenceDescription, whole_descriptor(plan));
    set_put_bytes(preface, ITEM_PrimaryPackage, set_get(file, ITEM_InstanceID, ID_SIZE)->data,
                  ID_SIZE);

    struct local_set *data = set_adopt(storage, ITEM_EssenceDataObjects, set_new(KEY_EssenceData));
    put_umid(data, ITEM_LinkedPackageID, &plan->id);
    set_put_number(data, ITEM_IndexStreamID, INDEX_STREAM);
    set_put_number(data, ITEM_EssenceStreamID, ESSENCE_STREAM);
    return preface;
}

void metadata_put_length(struct local_set *set, guint64 length) {
    if (set_get(set, ITEM_ComponentLength, 0))
        set_put_number(set, ITEM_ComponentLength, length);
    if (set_get(set, ITEM_ContainerFormat, 0))
        set_put_number(set, ITEM_EssenceLength, length);
    for (guint i = 0; i < set->owned->len; i++)
        metadata_put_length(set->owned->pdata[i], length);
}
