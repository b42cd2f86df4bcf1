/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/library_flags.h"

static gboolean set_option(const char *flag, const char *value, gpointer options, GError **error) {
    htj2k_error cause;
    if (htj2k_options_set(options, flag + strlen("--"), value, &cause))
        return TRUE;
    g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, cause.message);
    return FALSE;
}

/* The text lasts as long as the program. */
static const char *value_help(const htj2k_option_info *option) {
    if (!option->choices)
        return "N";
    g_autoptr(GString) names = g_string_new(NULL);
    for (const htj2k_choice *choice = option->choices; choice->name; choice++)
        g_string_append_printf(names, "%s%s", names->len ? "|" : "", choice->name);
    return g_intern_string(names->str);
}

static void add_flag(GOptionGroup *group, const htj2k_option_info *option) {
    /* The program has one job at a time, and shows no statistics. */
    static const char *const unused[] = {"async-depth", "collect-timings", NULL};
    if (g_strv_contains(unused, option->name))
        return;
    const GOptionEntry entries[] = {
        {option->name, 0, 0, G_OPTION_ARG_CALLBACK, set_option, option->help, value_help(option)},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

void library_flags_add(GOptionContext *context, htj2k_options *options) {
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, options, NULL);
    for (gsize i = 0; htj2k_decoder_option_at(i); i++)
        add_flag(group, htj2k_decoder_option_at(i));
    g_option_context_set_main_group(context, group);
}
