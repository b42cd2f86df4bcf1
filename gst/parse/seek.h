/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeking in a file of code-streams, which has neither timestamps nor an index. */
#pragma once

#include <gst/base/gstbaseparse.h>

/* Gives a seek that GstBaseParse will carry out exactly, or NULL if there can be none. For any
 * other it would guess a byte's place from the bit rate so far, and no one would know which picture
 * came next. For this one it reads on from the nearest picture that it has seen. */
GstEvent *seek_made_exact(GstBaseParse *parse, GstEvent *seek);
