/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/preset_value.h"

#define REFUSE(error, ...)                                                                         \
    (g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, __VA_ARGS__), FALSE)

char *preset_plain_name(const char *name) {
    return g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "_", '-');
}

/* Returns the text without a comment at its end, and without the spaces and quotes around it. */
static char *bare_text(const char *text) {
    g_auto(GStrv) parts = g_regex_split_simple("\\s[#;]", text, 0, 0);
    char *bare = g_strstrip(g_strdup(parts && parts[0] ? parts[0] : ""));
    const gsize length = strlen(bare);
    if (length >= 2 && strchr("\"'", bare[0]) && bare[length - 1] == bare[0])
        bare[0] = bare[length - 1] = ' ';
    return g_strstrip(bare);
}

static gboolean read_integer(GValue *value, const GParamSpecInt *spec, const char *text,
                             GError **error) {
    const gboolean hex = g_str_has_prefix(text, "0x");
    gint64 number;
    if (!g_ascii_string_to_signed(hex ? text + 2 : text, hex ? 16 : 10, spec->minimum,
                                  spec->maximum, &number, NULL))
        return REFUSE(error, "a whole number from %d to %d, with no separators or units",
                      spec->minimum, spec->maximum);
    g_value_set_int(value, (int)number);
    return TRUE;
}

static gboolean read_number(GValue *value, const GParamSpecDouble *spec, const char *text,
                            GError **error) {
    char *end;
    const double number = g_ascii_strtod(text, &end);
    const gboolean in_range = number >= spec->minimum && number <= spec->maximum;
    if (end == text || *end || !in_range)
        return REFUSE(error, "a number from %g to %g, with a point for decimals and no units",
                      spec->minimum, spec->maximum);
    g_value_set_double(value, number);
    return TRUE;
}

static gboolean read_choice(GValue *value, GEnumClass *choices, const char *text, GError **error) {
    g_autofree char *nick = preset_plain_name(text);
    if (*text && (gst_value_deserialize(value, nick) || gst_value_deserialize(value, text)))
        return TRUE;
    g_autoptr(GString) nicks = g_string_new(NULL);
    for (guint i = 0; i < choices->n_values; i++)
        g_string_append_printf(nicks, "%s%s", i ? ", " : "", choices->values[i].value_nick);
    return REFUSE(error, "one of %s", nicks->str);
}

static gboolean add_flag(guint *flags, GFlagsClass *choices, const char *text) {
    g_autofree char *nick = preset_plain_name(text);
    const GFlagsValue *named = g_flags_get_value_by_nick(choices, nick);
    if (named) {
        *flags |= named->value;
        return TRUE;
    }
    char *end;
    const guint64 number = g_ascii_strtoull(nick, &end, g_str_has_prefix(nick, "0x") ? 16 : 10);
    *flags |= (guint)number;
    return *end == '\0' && (number & ~(guint64)choices->mask) == 0;
}

static gboolean read_flags(GValue *value, GFlagsClass *choices, const char *text, GError **error) {
    g_auto(GStrv) names = g_strsplit_set(text, "+,|", -1);
    guint flags = 0;
    gboolean valid = TRUE;
    for (char **name = names; *name && valid; name++)
        valid = add_flag(&flags, choices, *name);
    if (valid) {
        g_value_set_flags(value, flags);
        return TRUE;
    }
    g_autoptr(GString) nicks = g_string_new(NULL);
    for (guint i = 0; i < choices->n_values; i++)
        g_string_append_printf(nicks, "%s%s", i ? ", " : "", choices->values[i].value_nick);
    return REFUSE(error, "any of %s, joined by +", nicks->str);
}

/* GStreamer escapes text twice as it saves: once as a value, and once for the file. */
static gboolean read_text(GValue *value, const char *text, GError **error) {
    g_value_set_string(value, g_str_equal(text, "NULL") ? "" : text);
    for (int round = 0; round < 2; round++) {
        if (g_str_has_suffix(g_value_get_string(value), "\\"))
            return REFUSE(error, "text that does not end with a backslash");
        g_value_take_string(value, g_strcompress(g_value_get_string(value)));
    }
    return TRUE;
}

gboolean preset_value_read(GValue *value, GParamSpec *spec, const char *text, GError **error) {
    if (!g_utf8_validate(text, -1, NULL))
        return REFUSE(error, "only UTF-8 text");
    g_autofree char *bare = bare_text(text);
    if (G_IS_PARAM_SPEC_INT(spec))
        return read_integer(value, G_PARAM_SPEC_INT(spec), bare, error);
    if (G_IS_PARAM_SPEC_DOUBLE(spec))
        return read_number(value, G_PARAM_SPEC_DOUBLE(spec), bare, error);
    if (G_IS_PARAM_SPEC_ENUM(spec))
        return read_choice(value, G_PARAM_SPEC_ENUM(spec)->enum_class, bare, error);
    if (G_IS_PARAM_SPEC_FLAGS(spec))
        return read_flags(value, G_PARAM_SPEC_FLAGS(spec)->flags_class, bare, error);
    if (G_IS_PARAM_SPEC_STRING(spec))
        return read_text(value, bare, error);
    if (*bare && gst_value_deserialize(value, bare) && !g_param_value_validate(spec, value))
        return TRUE;
    if (G_IS_PARAM_SPEC_BOOLEAN(spec))
        return REFUSE(error, "true or false");
    return REFUSE(error, "a %s within its range", g_type_name(spec->value_type));
}
