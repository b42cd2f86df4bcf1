/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_contents.h"

#include "gst/mxf/edit_rate.h"
#include "gst/mxf/picture_descriptor.h"
#include "gst/mxf/sound_descriptor.h"

#define MOST_SETS 20000
#define MOST_HEADER_SIZE (4 << 20)

/* These keep all sums of times from overflowing. */
#define LONGEST_EDIT_UNIT_SECONDS 3600
#define LONGEST_TIME (G_GUINT64_CONSTANT(1) << 60)

/* So many bytes are the same in all labels of a kind. The rest are flags. */
enum { WRAPPING_SIZE = 15, OP1A_SIZE = 14, OP_ATOM_SIZE = 13 };

/* ---- Labels ---- */

gboolean wraps_as(struct ul label, enum key wrapping) {
    return ul_starts_like(label, wrapping, WRAPPING_SIZE);
}

gboolean wraps_pictures(struct ul label) {
    return wraps_as(label, KEY_WrappedPictures) || wraps_as(label, KEY_WrappedProgressive) ||
           wraps_as(label, KEY_WrappedFieldsApart) || wraps_as(label, KEY_WrappedFieldsTogether) ||
           wraps_as(label, KEY_WrappedFieldsAsUnits);
}

gboolean wraps_sound_frames(struct ul label) {
    return wraps_as(label, KEY_WrappedWaveFrames) || wraps_as(label, KEY_WrappedAES3Frames);
}

gboolean is_atom_pattern(struct ul pattern) {
    return ul_starts_like(pattern, KEY_OPAtom, OP_ATOM_SIZE);
}

gboolean is_plain_pattern(struct ul pattern) {
    return ul_starts_like(pattern, KEY_OP1a, OP1A_SIZE) || is_atom_pattern(pattern);
}

/* ---- Collecting sets ---- */

/* A set of an unknown kind may be the descriptor of another codec, and so is kept too. */
gboolean header_sets_want(const struct klv *klv) {
    enum { ANY_SET_SIZE = 14 };
    return klv->size <= LARGEST_SET && (ul_starts_like(klv->key, KEY_Primer, UL_SIZE) ||
                                        ul_starts_like(klv->key, KEY_Preface, ANY_SET_SIZE));
}

gboolean header_sets_add(struct header_sets *header, struct ul key, GBytes *value) {
    gsize size;
    const guint8 *data = g_bytes_get_data(value, &size);
    if (!header->sets) {
        header->sets = g_ptr_array_new_with_free_func((GDestroyNotify)set_free);
        header->by_id =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    }
    header->size += size;
    if (header->size > MOST_HEADER_SIZE || header->sets->len == MOST_SETS)
        return FALSE;
    if (key_find(key) == KEY_Primer) {
        g_clear_pointer(&header->primer, g_hash_table_unref);
        header->primer = primer_read(data, size);
        return TRUE;
    }
    struct local_set *set = set_read(key_find(key), data, size, header->primer);
    g_ptr_array_add(header->sets, set);
    const GByteArray *id = set_get(set, ITEM_InstanceID, ID_SIZE);
    if (id)
        g_hash_table_insert(header->by_id, g_bytes_new(id->data, ID_SIZE), set);
    return TRUE;
}

void header_sets_clear(struct header_sets *header) {
    g_clear_pointer(&header->primer, g_hash_table_unref);
    g_clear_pointer(&header->by_id, g_hash_table_unref);
    g_clear_pointer(&header->sets, g_ptr_array_unref);
    *header = (struct header_sets){0};
}

/* ---- Following references ---- */

static const struct local_set *set_with_id(const struct header_sets *header, const guint8 *id) {
    g_autoptr(GBytes) key = g_bytes_new_static(id, ID_SIZE);
    return g_hash_table_lookup(header->by_id, key);
}

static const struct local_set *child_of(const struct header_sets *header,
                                        const struct local_set *set, enum item item) {
    const GByteArray *id = set_get(set, item, ID_SIZE);
    return id ? set_with_id(header, id->data) : NULL;
}

/* `set` may be NULL. No list that matters has more members than twice the tracks. */
static GPtrArray *children_of(const struct header_sets *header, const struct local_set *set,
                              enum item item) {
    GPtrArray *children = g_ptr_array_new();
    const struct batch ids = set ? set_get_batch(set, item, ID_SIZE) : (struct batch){0};
    for (gsize i = 0; i < MIN(ids.count, 2 * MOST_TRACKS); i++) {
        const struct local_set *child = set_with_id(header, ids.data + i * ids.element_size);
        if (child)
            g_ptr_array_add(children, (gpointer)child);
    }
    return children;
}

static const struct local_set *first_of_kind(const GPtrArray *sets, enum key kind) {
    for (guint i = 0; i < sets->len; i++) {
        if (((const struct local_set *)sets->pdata[i])->kind == kind)
            return sets->pdata[i];
    }
    return NULL;
}

static const struct local_set *descriptor_of(const struct header_sets *header,
                                             const struct local_set *package,
                                             const struct local_set *track) {
    const struct local_set *only = child_of(header, package, ITEM_EssenceDescription);
    if (!only || only->kind != KEY_MultipleDescriptor)
        return only;
    g_autoptr(GPtrArray) all = children_of(header, only, ITEM_FileDescriptors);
    for (guint i = 0; i < all->len; i++) {
        if (set_get_number(all->pdata[i], ITEM_LinkedTrackID, 0) ==
            set_get_number(track, ITEM_TrackID, 0))
            return all->pdata[i];
    }
    return NULL;
}

/* ---- Tracks ---- */

static enum key kind_of_track(const struct header_sets *header, const struct local_set *track) {
    const struct local_set *sequence = child_of(header, track, ITEM_TrackSegment);
    return sequence ? set_get_label(sequence, ITEM_ComponentDataDefinition) : KEY_UNKNOWN;
}

/* Gives 0 for a count that is negative, which means unknown, or absurd. */
static GstClockTime stated_time(guint64 units, struct ratio rate) {
    if (!rate.numerator || units > G_MAXINT64)
        return 0;
    const GstClockTime time = time_of_unit(units, rate);
    return time < LONGEST_TIME ? time : 0;
}

/* A header that is still open has only guesses for lengths. */
static guint64 length_of(const struct header_sets *header, const struct local_set *track) {
    const struct local_set *sequence = child_of(header, track, ITEM_TrackSegment);
    const enum partition_status status = header->partition.status;
    if (!sequence || (status != PARTITION_CLOSED_COMPLETE && status != PARTITION_CLOSED_INCOMPLETE))
        return 0;
    const guint64 length = set_get_number(sequence, ITEM_ComponentLength, 0);
    return length <= G_MAXINT64 ? length : 0;
}

static gboolean read_pictures(struct stored_track *stored, const struct local_set *descriptor,
                              const GPtrArray *subs, struct ul pattern) {
    const struct ul wrapping = set_get_ul(descriptor, ITEM_ContainerFormat);
    /* FFmpeg labels the clip of an OP-Atom file as frames. */
    stored->is_clip = wraps_as(wrapping, KEY_WrappedPictureClip) ||
                      (wraps_as(wrapping, KEY_WrappedPictures) && is_atom_pattern(pattern));
    if (!wraps_pictures(wrapping) && !stored->is_clip)
        return FALSE;
    const gboolean has_fields_apart =
        wraps_as(wrapping, KEY_WrappedFieldsApart) || wraps_as(wrapping, KEY_WrappedFieldsAsUnits);
    /* The two eyes of a stereoscopic file take turns. */
    const int frames = first_of_kind(subs, KEY_StereoscopicPictureSubDescriptor) ? 2 : 1;
    const int units = wraps_as(wrapping, KEY_WrappedFieldsAsUnits) ? 2 : 1;
    struct ratio *rate = &stored->frame_rate;
    if (!gst_util_fraction_multiply(stored->edit_rate.numerator, stored->edit_rate.denominator,
                                    frames, units, &rate->numerator, &rate->denominator))
        return FALSE;
    stored->frames = stored->frames / units * frames;
    stored->video =
        picture_descriptor_describe(descriptor, first_of_kind(subs, KEY_JPEG2000SubDescriptor));
    gst_structure_set(stored->video, "framerate", GST_TYPE_FRACTION, rate->numerator,
                      rate->denominator, NULL);
    stored->shows_second_field_first = shows_second_field_first(descriptor);
    if (has_fields_apart || wraps_as(wrapping, KEY_WrappedFieldsTogether)) {
        gst_structure_set(stored->video, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
        stored->packets_per_frame = has_fields_apart ? 2 : 1;
    } else if (!video_has_fields(stored->video)) {
        stored->packets_per_frame = 1;
    }
    return TRUE;
}

static gboolean read_sound(struct stored_track *stored, const struct local_set *descriptor,
                           const GPtrArray *subs) {
    const struct ul wrapping = set_get_ul(descriptor, ITEM_ContainerFormat);
    stored->is_clip =
        wraps_as(wrapping, KEY_WrappedWaveClip) || wraps_as(wrapping, KEY_WrappedAES3Clip);
    return (stored->is_clip || wraps_sound_frames(wrapping)) &&
           sound_descriptor_read(&stored->sound, descriptor, subs);
}

static gboolean read_track(struct stored_track *stored, const struct header_sets *header,
                           const struct local_set *package, const struct local_set *track) {
    const struct local_set *descriptor = descriptor_of(header, package, track);
    const struct ratio rate = set_get_ratio(track, ITEM_EditRate);
    if (!descriptor || !rate.numerator ||
        rate.denominator / rate.numerator > LONGEST_EDIT_UNIT_SECONDS)
        return FALSE;
    *stored =
        (struct stored_track){.number = set_get_number(track, ITEM_EssenceTrackNumber, 0),
                              .edit_rate = rate,
                              .lead = stated_time(set_get_number(track, ITEM_Origin, 0), rate),
                              .frames = length_of(header, track)};
    g_autoptr(GPtrArray) subs = children_of(header, descriptor, ITEM_SubDescriptors);
    return read_pictures(stored, descriptor, subs, header->partition.pattern) ||
           read_sound(stored, descriptor, subs);
}

/* Only the first package that has tracks to read gives any. */
static void read_source_package(struct contents *contents, const struct header_sets *header,
                                const struct local_set *package) {
    const gboolean is_first = contents->count == 0;
    g_autoptr(GPtrArray) tracks = children_of(header, package, ITEM_PackageTracks);
    for (guint i = 0; i < tracks->len; i++) {
        const enum key kind = kind_of_track(header, tracks->pdata[i]);
        if (kind != KEY_PictureTrack && kind != KEY_SoundTrack)
            continue;
        if (is_first && contents->count < MOST_TRACKS &&
            read_track(&contents->tracks[contents->count], header, package, tracks->pdata[i]))
            contents->count++;
        else
            contents->left_out++;
    }
}

/* ---- Packages ---- */

/* Gives the set that says where a package's essence is, or NULL if this file does not have it. */
static const struct local_set *essence_data_of(const GPtrArray *all,
                                               const struct local_set *package) {
    const GByteArray *id = set_get(package, ITEM_PackageID, UMID_SIZE);
    for (guint i = 0; id && i < all->len; i++) {
        const GByteArray *linked = set_get(all->pdata[i], ITEM_LinkedPackageID, UMID_SIZE);
        if (linked && memcmp(linked->data, id->data, UMID_SIZE) == 0)
            return all->pdata[i];
    }
    return NULL;
}

/* `package` may be NULL. A timecode that has been found already stays. */
static void read_timecode(struct start_timecode *timecode, const struct header_sets *header,
                          const struct local_set *package) {
    g_autoptr(GPtrArray) tracks = children_of(header, package, ITEM_PackageTracks);
    for (guint i = 0; i < tracks->len && !timecode->frames_per_second; i++) {
        const struct local_set *segment = child_of(header, tracks->pdata[i], ITEM_TrackSegment);
        g_autoptr(GPtrArray) parts = children_of(header, segment, ITEM_ComponentObjects);
        const struct local_set *start = parts->len ? parts->pdata[0] : segment;
        if (start && start->kind == KEY_Timecode)
            *timecode = (struct start_timecode){set_get_number(start, ITEM_FramesPerSecond, 0),
                                                set_get_number(start, ITEM_StartTimecode, 0),
                                                set_get_number(start, ITEM_DropFrame, 0) != 0};
    }
}

static GstClockTime duration_of(const struct header_sets *header,
                                const struct local_set *material) {
    GstClockTime longest = 0;
    g_autoptr(GPtrArray) tracks = children_of(header, material, ITEM_PackageTracks);
    for (guint i = 0; i < tracks->len; i++) {
        const struct local_set *track = tracks->pdata[i];
        const enum key kind = kind_of_track(header, track);
        const GstClockTime time =
            stated_time(length_of(header, track), set_get_ratio(track, ITEM_EditRate));
        if (kind == KEY_PictureTrack || kind == KEY_SoundTrack)
            longest = MAX(longest, time);
    }
    return longest ? longest : GST_CLOCK_TIME_NONE;
}

void contents_read(struct contents *contents, const struct header_sets *header) {
    *contents = (struct contents){.tracks = g_new0(struct stored_track, MOST_TRACKS),
                                  .is_edited = !is_plain_pattern(header->partition.pattern),
                                  .duration = GST_CLOCK_TIME_NONE};
    if (!header->sets)
        return;
    const struct local_set *storage = first_of_kind(header->sets, KEY_ContentStorage);
    g_autoptr(GPtrArray) packages = children_of(header, storage, ITEM_Packages);
    g_autoptr(GPtrArray) essence = children_of(header, storage, ITEM_EssenceDataObjects);
    const struct local_set *material = first_of_kind(packages, KEY_MaterialPackage);
    read_timecode(&contents->timecode, header, material);
    if (!contents->is_edited)
        contents->duration = duration_of(header, material);
    for (guint i = 0; i < packages->len; i++) {
        const struct local_set *package = packages->pdata[i];
        const struct local_set *data = essence_data_of(essence, package);
        if (package->kind != KEY_SourcePackage || (!data && essence->len > 0))
            continue;
        if (data && contents->count == 0) {
            contents->essence_stream = set_get_number(data, ITEM_EssenceStreamID, 0);
            contents->index_stream = set_get_number(data, ITEM_IndexStreamID, 0);
        }
        read_source_package(contents, header, package);
        read_timecode(&contents->timecode, header, package);
    }
}

void contents_clear(struct contents *contents) {
    for (guint i = 0; i < contents->count; i++)
        gst_clear_structure(&contents->tracks[i].video);
    g_free(contents->tracks);
    *contents = (struct contents){.duration = GST_CLOCK_TIME_NONE};
}
