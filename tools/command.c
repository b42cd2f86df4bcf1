/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/command.h"

#include <stdio.h>

gboolean command_parse(const struct command *command, GOptionContext *context, char ***words) {
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, words, &error)) {
        complain("%s", error->message);
        return FALSE;
    }
    /* GLib leaves this in if an operand after it starts with a hyphen. */
    for (char **word = *words; *word; word++) {
        if (g_str_equal(*word, "--")) {
            g_free(*word);
            memmove(word, word + 1, (g_strv_length(word + 1) + 1) * sizeof *word);
            break;
        }
    }
    g_auto(GStrv) operands = g_strsplit(command->operands, " ", 0);
    if (g_strv_length(*words + 1) == g_strv_length(operands))
        return TRUE;
    complain("%s takes %s; see `cudahtj2k %s --help`", command->name, command->operands,
             command->name);
    return FALSE;
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "cudahtj2k: %s\n", text);
}
