/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names that several of the plugin's elements use. */
#pragma once

#define TYPE_HTJ2K "image/x-jpc-htj2k"
#define TYPE_JPC "image/x-jpc"
#define TYPE_J2C "image/x-j2c"
#define TYPE_JPH "image/jph"
#define TYPE_JP2 "image/jp2"

#define AUTHOR "The gst-cudahtj2k project"
