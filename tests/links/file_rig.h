/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tests of files share: a folder to work in, and FFmpeg and playbin as judges. */
#pragma once

#include "tests/links/samples.h"

/* Runs the tests in a new, empty working directory, and removes that afterwards. */
int run_tests_in_folder(void);

/* Calls test_lacks() if there is no FFmpeg 9. */
gboolean have_ffmpeg(void);

/* Gives what FFmpeg 9, or its ffprobe, prints. It must succeed. */
GBytes *ffmpeg_output(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *ffprobe_output(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Takes an array of GBytes, and gives them as one. */
GBytes *joined(GPtrArray *buffers);

/* Plays a file of the working directory to its end, with `playbin` or `playbin3`. The harness's
 * frames are the video. The pipeline is left playing. */
Harness *play_file(const char *player, const char *name);
