/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A composition repeats each track file's descriptor, in the XML of SMPTE ST 2001-1. That is made
 * from the very bytes that the file has. */
#pragma once

#include "gst/mxf/local_set.h"
#include "gst/mxf/xml_writer.h"

/* The document must declare these namespaces of SMPTE's groups, elements and types. */
#define REGISTER_NAMESPACES                                                                        \
    "xmlns:g=\"http://www.smpte-ra.org/reg/395/2014/13/1/aaf\" "                                   \
    "xmlns:e=\"http://www.smpte-ra.org/reg/335/2012\" "                                            \
    "xmlns:t=\"http://www.smpte-ra.org/reg/2003/2012\""

void xml_add_id(struct xml *xml, const char *tag, const guint8 *id);

/* The descriptor must be one of our own making. */
void xml_add_descriptor(struct xml *xml, const struct local_set *descriptor);
