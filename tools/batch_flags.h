/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flags that every command has which turns files into files. */
#pragma once

#include "tools/command.h"

typedef struct {
    char *format; /* This is a suffix in lower case, or NULL. */
    gboolean force, skip_existing, quiet;
    guint32 shard, shards; /* The shard is counted from 1. */
    guint32 jobs;
    guint32 memory; /* This counts MiB. */
} BatchFlags;

/* Gives the flags their defaults, and adds them to the context. Parsing sets them. */
void batch_flags_add(BatchFlags *flags, GOptionContext *context);

void batch_flags_clear(BatchFlags *flags);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BatchFlags, batch_flags_clear)
