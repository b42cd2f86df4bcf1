/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/command.h"

#include "tools/progress.h"

/* GLib would read --force=no as --force. */
static gboolean has_needless_value(const char *word, const char *help) {
    const char *equals = strchr(word, '=');
    if (!equals || !g_str_has_prefix(word, "--"))
        return FALSE;
    g_autofree char *plain = g_strdup_printf(" %.*s  ", (int)(equals - word), word);
    return strstr(help, plain) != NULL;
}

gboolean command_parse(const struct command *command, GOptionContext *context, char ***words) {
    g_autoptr(GError) error = NULL;
    /* GLib's own --help would leave out every group but the main one. */
    g_autofree char *help = g_option_context_get_help(context, FALSE, NULL);
    for (char **word = *words; *word && !g_str_equal(*word, "--"); word++) {
        if (g_str_equal(*word, "--help") || g_str_equal(*word, "-h")) {
            fputs(help, stdout);
            exit(EXIT_DONE);
        }
        if (has_needless_value(*word, help)) {
            complain("%s: that flag takes no value", *word);
            return FALSE;
        }
    }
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
    const guint given = g_strv_length(*words + 1), named = g_strv_length(operands);
    if (given == named || (given > named && strstr(command->operands, "...")))
        return TRUE;
    complain("%s takes %s; see `cudahtj2k %s --help`", command->name,
             named ? command->operands : "no operands", command->name);
    return FALSE;
}

gboolean flag_read_number(const char *flag, const char *text, guint32 least, guint32 most,
                          guint32 *number, GError **error) {
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
        return FAIL(error, "%s must be a whole number from %u to %u, not \"%s\"", flag, least, most,
                    text);
    *number = (guint32)value;
    return TRUE;
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress_print(stderr, "cudahtj2k: %s", text);
}
