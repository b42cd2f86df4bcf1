/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names that several of the plugin's elements use. */
#pragma once

#define TYPE_HTJ2K "image/x-jpc-htj2k"
#define TYPE_JPC "image/x-jpc"
#define TYPE_J2C "image/x-j2c"
#define TYPE_JPH "image/jph"
#define TYPE_JP2 "image/jp2"

/* qtmux and mp4mux know no JPEG 2000. Under these types they store any pictures as they come, with
 * the four characters in the field `format` as the codec's name. Ours is "mjp2". */
#define TYPE_MOV "video/x-qt-part"
#define TYPE_MP4 "video/x-mp4-part"
#define FORMAT_MJP2 846228077
#define AS_MJP2 "format=(uint)" G_STRINGIFY(FORMAT_MJP2)

#define AUTHOR "The gst-cudahtj2k project"
