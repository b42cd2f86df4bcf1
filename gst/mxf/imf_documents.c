/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/imf_documents.h"

#include "gst/mxf/descriptor_xml.h"
#include "gst/mxf/edit_rate.h"

#define SMPTE "http://www.smpte-ra.org/"
#define CREATOR PACKAGE " " VERSION

static void add_new_id(struct xml *xml, const char *tag) {
    const struct id id = id_new();
    xml_add_id(xml, tag, id.bytes);
}

static void add_date(struct xml *xml) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *text = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S+00:00");
    xml_add(xml, "IssueDate", "%s", text);
}

static void add_rate(struct xml *xml, struct ratio rate) {
    xml_add(xml, "EditRate", "%d %d", rate.numerator, rate.denominator);
}

static void add_timecode(struct xml *xml, const GstVideoTimeCode *start) {
    const gboolean drops = timecode_drops_frames(start);
    /* The schema has two digits for the frames. */
    if (start->frames > 99)
        return;
    xml_open(xml, "CompositionTimecode");
    xml_add(xml, "TimecodeDropFrame", "%s", drops ? "true" : "false");
    xml_add(xml, "TimecodeRate", "%u", timecode_base(start));
    xml_add(xml, "TimecodeStartAddress", "%02u:%02u:%02u%c%02u", start->hours, start->minutes,
            start->seconds, drops ? ';' : ':', start->frames);
    xml_close(xml);
}

static void add_extensions(struct xml *xml, const GstStructure *video) {
    const char *text = gst_structure_get_string(video, "content-light-level");
    GstVideoContentLightLevel light;
    xml_open(xml, "ExtensionProperties");
    xml_add(xml, "cc:ApplicationIdentification", SMPTE "ns/2067-21/2021");
    if (text && gst_video_content_light_level_from_string(&light, text)) {
        xml_add(xml, "app:MaxCLL", "%u", light.max_content_light_level);
        xml_add(xml, "app:MaxFALL", "%u", light.max_frame_average_light_level);
    }
    xml_close(xml);
}

static const struct local_set *descriptor_of(const struct file_writer *file) {
    return file->plan.picture.descriptor ? file->plan.picture.descriptor
                                         : file->plan.sound.descriptor;
}

static void add_sequence(struct xml *xml, const char *tag, const struct file_writer *file,
                         struct id encoding) {
    xml_open(xml, tag);
    add_new_id(xml, "Id");
    add_new_id(xml, "TrackId");
    xml_open(xml, "ResourceList");
    xml_open(xml, "Resource xsi:type=\"TrackFileResourceType\"");
    add_new_id(xml, "Id");
    add_rate(xml, file->plan.rate);
    xml_add(xml, "IntrinsicDuration", "%" G_GUINT64_FORMAT, file->length);
    xml_add(xml, "EntryPoint", "0");
    xml_add(xml, "SourceDuration", "%" G_GUINT64_FORMAT, file->length);
    xml_add_id(xml, "SourceEncoding", encoding.bytes);
    xml_add_id(xml, "TrackFileId", file->plan.id.bytes);
    xml_close(xml);
    xml_close(xml);
    xml_close(xml);
}

GBytes *imf_playlist(const struct imf_texts *texts, struct id id,
                     const struct picture_track *picture,
                     const struct file_writer *const files[2]) {
    const struct id encodings[] = {id_new(), id_new()};
    struct xml xml;
    xml_begin(&xml, "CompositionPlaylist xmlns=\"" SMPTE "schemas/2067-3/2016\" "
                    "xmlns:cc=\"" SMPTE "ns/2067-2/2020\" "
                    "xmlns:app=\"" SMPTE "schemas/2067-21/2016\" " REGISTER_NAMESPACES
                    " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\"");
    xml_add_id(&xml, "Id", id.bytes);
    add_date(&xml);
    xml_add(&xml, "Issuer", "%s", texts->issuer);
    xml_add(&xml, "Creator", CREATOR);
    xml_add(&xml, "ContentTitle", "%s", texts->title);
    xml_open(&xml, "EssenceDescriptorList");
    for (gsize i = 0; i < G_N_ELEMENTS(encodings); i++) {
        xml_open(&xml, "EssenceDescriptor");
        xml_add_id(&xml, "Id", encodings[i].bytes);
        xml_add_descriptor(&xml, descriptor_of(files[i]));
        xml_close(&xml);
    }
    xml_close(&xml);
    add_timecode(&xml, &picture->timecode);
    add_rate(&xml, files[ASSET_PICTURE]->plan.rate);
    add_extensions(&xml, picture->video);
    xml_open(&xml, "SegmentList");
    xml_open(&xml, "Segment");
    add_new_id(&xml, "Id");
    xml_open(&xml, "SequenceList");
    add_sequence(&xml, "cc:MainImageSequence", files[ASSET_PICTURE], encodings[ASSET_PICTURE]);
    add_sequence(&xml, "cc:MainAudioSequence", files[ASSET_SOUND], encodings[ASSET_SOUND]);
    return xml_finish(&xml);
}

GBytes *imf_packing_list(const struct imf_texts *texts, const struct asset assets[ASSETS]) {
    struct xml xml;
    xml_begin(&xml, "PackingList xmlns=\"" SMPTE "schemas/2067-2/2016/PKL\"");
    xml_add_id(&xml, "Id", assets[ASSET_PACKING_LIST].id.bytes);
    xml_add(&xml, "AnnotationText", "%s", texts->title);
    add_date(&xml);
    xml_add(&xml, "Issuer", "%s", texts->issuer);
    xml_add(&xml, "Creator", CREATOR);
    xml_open(&xml, "AssetList");
    for (int i = 0; i < ASSET_PACKING_LIST; i++) {
        xml_open(&xml, "Asset");
        xml_add_id(&xml, "Id", assets[i].id.bytes);
        xml_add(&xml, "Hash", "%s", assets[i].hash);
        xml_add(&xml, "Size", "%" G_GUINT64_FORMAT, assets[i].size);
        xml_add(&xml, "Type", "%s", i == ASSET_PLAYLIST ? "text/xml" : MXF_CAPS);
        xml_add(&xml, "OriginalFileName", "%s", assets[i].name);
        xml_add(&xml, "HashAlgorithm Algorithm=\"http://www.w3.org/2000/09/xmldsig#sha1\"", "%s",
                "");
        xml_close(&xml);
    }
    return xml_finish(&xml);
}

GBytes *imf_asset_map(const struct imf_texts *texts, const struct asset assets[ASSETS]) {
    struct xml xml;
    xml_begin(&xml, "AssetMap xmlns=\"" SMPTE "schemas/429-9/2007/AM\"");
    add_new_id(&xml, "Id");
    xml_add(&xml, "AnnotationText", "%s", texts->title);
    xml_add(&xml, "Creator", CREATOR);
    xml_add(&xml, "VolumeCount", "1");
    add_date(&xml);
    xml_add(&xml, "Issuer", "%s", texts->issuer);
    xml_open(&xml, "AssetList");
    for (int i = 0; i < ASSETS; i++) {
        xml_open(&xml, "Asset");
        xml_add_id(&xml, "Id", assets[i].id.bytes);
        if (i == ASSET_PACKING_LIST)
            xml_add(&xml, "PackingList", "true");
        xml_open(&xml, "ChunkList");
        xml_open(&xml, "Chunk");
        xml_add(&xml, "Path", "%s", assets[i].name);
        xml_add(&xml, "VolumeIndex", "1");
        xml_add(&xml, "Offset", "0");
        xml_add(&xml, "Length", "%" G_GUINT64_FORMAT, assets[i].size);
        xml_close(&xml);
        xml_close(&xml);
        xml_close(&xml);
    }
    return xml_finish(&xml);
}
