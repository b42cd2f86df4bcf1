/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/descriptor_xml.h"

void xml_add_id(struct xml *xml, const char *tag, const guint8 *id) {
    g_autofree char *text = id_to_string(id);
    xml_add(xml, tag, "urn:uuid:%s", text);
}

/* These are the names of the values that App 2E leaves possible. */
static const char *choice_name(enum item_type type, guint value) {
    switch (type) {
    case AS_BOOLEAN:
        return value ? "True" : "False";
    case AS_FRAME_LAYOUT:
        return value ? "SeparateFields" : "FullFrame";
    case AS_FIELD:
        return value == 1 ? "FieldOne" : "FieldTwo";
    case AS_SITING:
        return value ? "HorizontalMidpoint" : "CoSiting";
    default:
        return "ScanningDirection_LeftToRightTopToBottom";
    }
}

static const char *component_name(guint8 letter) {
    static const char *const names[G_MAXUINT8 + 1] = {['Y'] = "CompLuma",
                                                      ['U'] = "CompColorDifferenceU",
                                                      ['V'] = "CompColorDifferenceV",
                                                      ['R'] = "CompRed",
                                                      ['G'] = "CompGreen",
                                                      ['B'] = "CompBlue"};
    return names[letter] ? names[letter] : "CompNull";
}

static void add_point(struct xml *xml, const guint8 *point) {
    xml_add(xml, "t:X", "%u", big_16(point));
    xml_add(xml, "t:Y", "%u", big_16(point + 2));
}

static void add_lines(struct xml *xml, const GByteArray *value) {
    for (guint at = BATCH_HEADER_SIZE; at < value->len; at += 4)
        xml_add(xml, "t:Int32", "%u", big_32(value->data + at));
}

static void add_primaries(struct xml *xml, const GByteArray *value) {
    for (guint at = 0; at < value->len; at += 4) {
        xml_open(xml, "t:ColorPrimary");
        add_point(xml, value->data + at);
        xml_close(xml);
    }
}

static void add_components(struct xml *xml, const GByteArray *value) {
    for (guint at = 0; at < value->len; at += 2) {
        xml_open(xml, "t:RGBAComponent");
        xml_add(xml, "t:Code", "%s", component_name(value->data[at]));
        xml_add(xml, "t:ComponentSize", "%u", value->data[at + 1]);
        xml_close(xml);
    }
}

static void add_sizings(struct xml *xml, const GByteArray *value) {
    for (guint at = BATCH_HEADER_SIZE; at < value->len; at += 3) {
        xml_open(xml, "t:J2KComponentSizing");
        xml_add(xml, "t:Ssiz", "%u", value->data[at]);
        xml_add(xml, "t:XRSiz", "%u", value->data[at + 1]);
        xml_add(xml, "t:YRSiz", "%u", value->data[at + 2]);
        xml_close(xml);
    }
}

static void add_capabilities(struct xml *xml, const GByteArray *value) {
    xml_add(xml, "t:Pcap", "%u", big_32(value->data));
    xml_open(xml, "t:Ccapi");
    for (guint at = 4 + BATCH_HEADER_SIZE; at < value->len; at += 2)
        xml_add(xml, "t:UInt16", "%u", big_16(value->data + at));
    xml_close(xml);
}

/* Adds the children of an item that has some. */
static void add_parts(struct xml *xml, const struct local_set *set, const struct set_item *item) {
    switch (item_row(item->item)->type) {
    case AS_LINES:
        add_lines(xml, item->value);
        break;
    case AS_PRIMARY:
        add_point(xml, item->value->data);
        break;
    case AS_PRIMARIES:
        add_primaries(xml, item->value);
        break;
    case AS_COMPONENTS:
        add_components(xml, item->value);
        break;
    case AS_SIZINGS:
        add_sizings(xml, item->value);
        break;
    case AS_CAPABILITIES:
        add_capabilities(xml, item->value);
        break;
    default:
        g_assert(item->item == ITEM_SubDescriptors);
        for (guint i = 0; i < set->owned->len; i++)
            xml_add_descriptor(xml, set->owned->pdata[i]);
    }
}

static char *utf8_of(const GByteArray *value) {
    g_autoptr(GArray) units = g_array_new(TRUE, FALSE, sizeof(gunichar2));
    for (guint at = 0; at < value->len; at += 2)
        g_array_append_vals(units, &(gunichar2){big_16(value->data + at)}, 1);
    return g_utf16_to_utf8((gunichar2 *)units->data, -1, NULL, NULL, NULL);
}

static char *hex_of(const GByteArray *value) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < value->len; i++)
        g_string_append_printf(text, "%02x", value->data[i]);
    return g_string_free(text, FALSE);
}

/* Gives NULL for an item that has children. */
static char *text_of(const struct local_set *set, const struct set_item *item) {
    const enum item_type type = item_row(item->item)->type;
    const guint8 *data = item->value->data;
    g_autofree char *id = type == AS_ID ? id_to_string(data) : NULL;
    if (item->item == ITEM_StoredF2Offset)
        return g_strdup_printf("%d", (gint32)big_32(data));
    if (type < AS_BOOLEAN)
        return g_strdup_printf("%" G_GUINT64_FORMAT, set_get_number(set, item->item, 0));
    if (type < AS_RATIO)
        return g_strdup(choice_name(type, *data));
    switch (type) {
    case AS_RATIO:
        return g_strdup_printf("%u/%u", big_32(data), big_32(data + 4));
    case AS_LABEL:
        return g_strdup_printf("urn:smpte:ul:%08x.%08x.%08x.%08x", big_32(data), big_32(data + 4),
                               big_32(data + 8), big_32(data + 12));
    case AS_ID:
        return g_strconcat("urn:uuid:", id, NULL);
    case AS_TEXT:
        return utf8_of(item->value);
    case AS_ASCII:
        return g_strndup((const char *)data, item->value->len);
    case AS_BYTES:
        return hex_of(item->value);
    default:
        return NULL;
    }
}

void xml_add_descriptor(struct xml *xml, const struct local_set *descriptor) {
    g_autofree char *group = g_strconcat("g:", key_name(descriptor->kind), NULL);
    xml_open(xml, group);
    for (guint i = 0; i < descriptor->items->len; i++) {
        const struct set_item *item = &g_array_index(descriptor->items, struct set_item, i);
        g_autofree char *tag = g_strconcat("e:", item_row(item->item)->name, NULL);
        g_autofree char *text = text_of(descriptor, item);
        if (text) {
            xml_add(xml, tag, "%s", text);
        } else {
            xml_open(xml, tag);
            add_parts(xml, descriptor, item);
            xml_close(xml);
        }
    }
    xml_close(xml);
}
