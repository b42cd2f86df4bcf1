/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes indented XML, in which text always stays text. */
#pragma once

#include <glib.h>

struct xml {
    GString *text;
    GPtrArray *open; /* These are the names of the elements that have not been closed. */
};

/* Gives text that XML and UTF-16 can both hold. Control characters become spaces, and what is not
 * Unicode becomes U+FFFD. */
char *xml_clean_text(const char *text);

/* In these, `tag` is an element's name, perhaps followed by attributes. It is not escaped. */
void xml_begin(struct xml *xml, const char *tag);
void xml_open(struct xml *xml, const char *tag);
void xml_close(struct xml *xml);

/* Adds an element that has only text, which must be clean. */
void xml_add(struct xml *xml, const char *tag, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Closes all elements, and gives the document. */
GBytes *xml_finish(struct xml *xml);
