/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the program's commands share: their table's row, their exit statuses and their messages. */
#pragma once

#include "tools/failure.h"

#include <htj2k_decoder.h>

enum exit_status {
    EXIT_DONE,
    EXIT_FAILED,
    EXIT_MISUSED, /* The command line is wrong. */
    EXIT_DAMAGED, /* The output is written, but parts of the picture are lost. */
};

struct command {
    const char *name;
    /* These are words with one space between, as the help shows them. One that ends in "..." may
     * be repeated. */
    const char *operands;
    const char *summary;
    /* Adds the command's flags to the context and parses `words`, which start with its name. */
    enum exit_status (*run)(const struct command *command, GOptionContext *context, char ***words);
};

/* Takes the flags out of `words`, and checks the number of operands that follow the name. */
gboolean command_parse(const struct command *command, GOptionContext *context, char ***words);

/* Reads a flag's value, which must lie in this range. */
gboolean flag_read_number(const char *flag, const char *text, guint32 least, guint32 most,
                          guint32 *number, GError **error);

/* Prints a line to the standard error, after the program's name. */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
