/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/library_flags.h"

#include <stdio.h>

/* So many pictures keep a GPU's copies and kernels busy together. */
enum { IN_FLIGHT_ON_GPU = 4 };

enum { MOST_BIT_DEPTH = 16 };

gboolean library_flags_set(LibraryFlags *flags, const char *name, const char *value,
                           GError **error) {
    htj2k_error cause;
    if (!htj2k_options_set(flags->options, name, value, &cause))
        return FAIL_AS(error, cause);
    g_hash_table_insert(flags->values, g_strdup(name), g_strstrip(g_ascii_strdown(value, -1)));
    return TRUE;
}

const char *library_flags_value(const LibraryFlags *flags, const char *name) {
    return g_hash_table_lookup(flags->values, name);
}

htj2k_options *library_flags_copy_options(const LibraryFlags *flags) {
    htj2k_error error;
    htj2k_options *options = htj2k_options_new(&error);
    if (!options)
        g_error("%s", error.message);
    htj2k_options_set(options, "async-depth", "1", NULL);
    GHashTableIter values;
    g_hash_table_iter_init(&values, flags->values);
    for (gpointer name, value; g_hash_table_iter_next(&values, &name, &value);)
        htj2k_options_set(options, name, value, NULL);
    return options;
}

/* A flag for true or false has no value of its own. */
static gboolean set_option(const char *flag, const char *value, gpointer data, GError **error) {
    LibraryFlags *flags = data;
    if (g_str_equal(flag, "--async-depth"))
        return flag_read_number(flag, value, 1, G_MAXUINT16, &flags->async_depth, error);
    if (g_str_equal(flag, "--bit-depth"))
        return flag_read_number(flag, value, 0, MOST_BIT_DEPTH, &flags->bit_depth, error);
    return library_flags_set(flags, flag + strlen("--"), value ? value : "true", error);
}

/* The text lasts as long as the program. */
static const char *help_of(const htj2k_option_info *option) {
    if (g_str_equal(option->name, "async-depth"))
        return "The most pictures that are coded at once (default: 4 on a GPU, else as --jobs)";
    if (g_str_equal(option->name, "alpha"))
        return "What to do with alpha: keep (default), drop, auto (drop it if the profile forbids "
               "it)";
    if (g_str_equal(option->name, "bit-depth"))
        return "The samples use only so many low bits, as 12 in a 16-bit file (0: all)";
    g_autoptr(GString) help = g_string_new(option->help);
    for (const htj2k_choice *choice = option->choices; choice && choice->name; choice++) {
        g_string_append(help, choice == option->choices ? ": " : ", ");
        g_string_append(help, choice->name);
        if (option->type == HTJ2K_OPTION_CHOICE && choice - option->choices == (int)option->initial)
            g_string_append(help, " (default)");
    }
    const gboolean is_number =
        option->type == HTJ2K_OPTION_INTEGER || option->type == HTJ2K_OPTION_NUMBER;
    if (is_number && option->initial > 0)
        g_string_append_printf(help, " (default: %.10g)", option->initial);
    return g_intern_string(help->str);
}

static void add_flag(GOptionGroup *group, const htj2k_option_info *option) {
    static const char *const placeholders[] = {
        [HTJ2K_OPTION_CHOICE] = "NAME", [HTJ2K_OPTION_INTEGER] = "N",
        [HTJ2K_OPTION_NUMBER] = "X",    [HTJ2K_OPTION_BOOLEAN] = NULL,
        [HTJ2K_OPTION_TEXT] = "TEXT",   [HTJ2K_OPTION_FLAGS] = "NAME+NAME"};
    const GOptionEntry entries[] = {
        {option->name, 0, option->type == HTJ2K_OPTION_BOOLEAN ? G_OPTION_FLAG_NO_ARG : 0,
         G_OPTION_ARG_CALLBACK, set_option, help_of(option), placeholders[option->type]},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

void library_flags_add(LibraryFlags *flags, GOptionContext *context,
                       const htj2k_option_info *(*option_at)(size_t index)) {
    *flags =
        (LibraryFlags){.values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    flags->options = library_flags_copy_options(flags);
    GOptionGroup *group = g_option_group_new("codec", "Flags:", "Show these flags", flags, NULL);
    for (gsize i = 0; option_at(i); i++)
        add_flag(group, option_at(i));
    g_option_context_set_main_group(context, group);
}

htj2k_device *library_flags_open_device(const LibraryFlags *flags) {
    htj2k_error error;
    htj2k_device *device = htj2k_device_open(flags->options, NULL, &error);
    if (!device)
        complain("%s; see `cudahtj2k devices`", error.message);
    else if (htj2k_device_gpu_unusable(device))
        complain("working on the %s", htj2k_device_description(device));
    return device;
}

guint library_flags_in_flight(const LibraryFlags *flags, const htj2k_device *device) {
    if (flags->async_depth)
        return flags->async_depth;
    return htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA ? IN_FLIGHT_ON_GPU : G_MAXUINT;
}

void library_flags_print_timings(const LibraryFlags *flags, const htj2k_device *device,
                                 const char *(*statistic_at)(size_t index)) {
    for (gsize i = 0; library_flags_value(flags, "collect-timings") && statistic_at(i); i++) {
        guint64 value;
        if (g_str_has_suffix(statistic_at(i), "-ns") &&
            htj2k_device_statistic(device, statistic_at(i), &value))
            fprintf(stderr, "%s: %" G_GUINT64_FORMAT "\n", statistic_at(i), value);
    }
}

void library_flags_clear(LibraryFlags *flags) {
    htj2k_options_free(flags->options);
    g_clear_pointer(&flags->values, g_hash_table_unref);
}
