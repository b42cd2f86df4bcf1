/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's own type finders reject HTJ2K code-streams and JPH files, so the plugin has two. */
#pragma once

#include <gst/gst.h>

gboolean type_finders_register(GstPlugin *plugin);
