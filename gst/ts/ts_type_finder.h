/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses between htj2ktsdemux and tsdemux for decodebin and playbin.
 *
 * Those plug an element only if the stream's caps have every field of its template. The demuxer's
 * template has a field that only this type finder adds, so all other streams go to tsdemux. */
#pragma once

#include "gst/ts/ts_packet.h"

#define JPEG_2000_TS_CAPS TS_CAPS ", jpeg2000=true"

gboolean ts_type_finder_register(GstPlugin *plugin);
