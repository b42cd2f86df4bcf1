/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a flag of each of the library's options, and opens the device that they ask for. */
#pragma once

#include "tools/command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_options, htj2k_options_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_device, htj2k_device_close)

typedef struct {
    /* These have `async-depth=1`, since each picture in flight has an encoder or decoder. */
    htj2k_options *options;
    /* The program itself acts on these two flags. Each is 0 unless it was given. */
    guint32 async_depth, bit_depth;
    GHashTable *values; /* It has the text of each option that was set. */
} LibraryFlags;

/* Adds a flag for each option that `option_at` lists, and makes them the context's main group.
 * Parsing sets them in `flags`. */
void library_flags_add(LibraryFlags *flags, GOptionContext *context,
                       const htj2k_option_info *(*option_at)(size_t index));

/* Does what the flag of this name does. */
gboolean library_flags_set(LibraryFlags *flags, const char *name, const char *value,
                           GError **error);

/* Gives NULL if the flag was not given. The text is in lower case. */
const char *library_flags_value(const LibraryFlags *flags, const char *name);

htj2k_options *library_flags_copy_options(const LibraryFlags *flags);

/* Complains if it fails, or if it does without a GPU that is there. */
htj2k_device *library_flags_open_device(const LibraryFlags *flags);

/* Says how many pictures the device is to have at once. */
guint library_flags_in_flight(const LibraryFlags *flags, const htj2k_device *device);

/* With --collect-timings, this prints the times among the statistics that are listed. */
void library_flags_print_timings(const LibraryFlags *flags, const htj2k_device *device,
                                 const char *(*statistic_at)(size_t index));

void library_flags_clear(LibraryFlags *flags);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LibraryFlags, library_flags_clear)
