/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/xml_writer.h"

#include <string.h>

char *xml_clean_text(const char *text) {
    enum { REPLACEMENT = 0xFFFD };
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *clean = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character))
            character = ' ';
        else if (character == 0xFFFE || character == 0xFFFF)
            character = REPLACEMENT;
        g_string_append_unichar(clean, character);
    }
    return g_strstrip(g_string_free(clean, FALSE));
}

static int indent_of(const struct xml *xml) {
    return 2 * (int)xml->open->len;
}

void xml_begin(struct xml *xml, const char *tag) {
    *xml = (struct xml){g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"),
                        g_ptr_array_new_with_free_func(g_free)};
    xml_open(xml, tag);
}

void xml_open(struct xml *xml, const char *tag) {
    g_string_append_printf(xml->text, "%*s<%s>\n", indent_of(xml), "", tag);
    g_ptr_array_add(xml->open, g_strndup(tag, strcspn(tag, " ")));
}

void xml_close(struct xml *xml) {
    g_autofree char *name = g_ptr_array_steal_index(xml->open, xml->open->len - 1);
    g_string_append_printf(xml->text, "%*s</%s>\n", indent_of(xml), "", name);
}

void xml_add(struct xml *xml, const char *tag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append_printf(xml->text, "%*s<%s>%s</%.*s>\n", indent_of(xml), "", tag, text,
                           (int)strcspn(tag, " "), tag);
}

GBytes *xml_finish(struct xml *xml) {
    while (xml->open->len)
        xml_close(xml);
    g_ptr_array_unref(xml->open);
    return g_string_free_to_bytes(xml->text);
}
