/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/decode_command.h"

#include "tools/coded_file.h"
#include "tools/library_flags.h"
#include "tools/pgx.h"

/* ---- Decoding ---- */

static gboolean decode_into(htj2k_decoder *decoder, const CodedFile *file, const GArray *planes,
                            htj2k_error *error) {
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = file->data;
    picture.size = file->size;
    picture.reduce = file->header.reduce;
    picture.component_planes = (const htj2k_component_plane *)planes->data;
    picture.component_plane_count = planes->len;
    htj2k_job *job = htj2k_decoder_submit(decoder, &picture, 1, error);
    const gboolean decoded = job && htj2k_job_result(job, 0, NULL, error);
    htj2k_job_release(job);
    return decoded;
}

/* Planes with no room make the decoder check its limits, before any memory is taken for samples. */
static gboolean is_within_limits(htj2k_decoder *decoder, const CodedFile *file,
                                 htj2k_error *error) {
    gint32 nowhere;
    const htj2k_component_plane no_room = {&nowhere, 0};
    g_autoptr(GArray) planes = g_array_new(FALSE, FALSE, sizeof no_room);
    while (planes->len < file->header.components)
        g_array_append_val(planes, no_room);
    return decode_into(decoder, file, planes, error) || error->status == HTJ2K_ERROR_OUTPUT_SIZE;
}

static void clear_plane(gpointer plane) {
    g_free(((htj2k_component_plane *)plane)->data);
}

static GArray *allocate_planes(const CodedFile *file) {
    g_autoptr(GArray) planes = g_array_new(FALSE, FALSE, sizeof(htj2k_component_plane));
    g_array_set_clear_func(planes, clear_plane);
    for (guint c = 0; c < file->header.components; c++) {
        const htj2k_component_info *info = &file->header.component[c];
        const gsize stride = info->width * sizeof(gint32);
        const htj2k_component_plane plane = {g_try_malloc_n(info->height, stride), (gssize)stride};
        if (!plane.data && info->width && info->height) {
            complain("%s: there is no memory for its samples", file->path);
            return NULL;
        }
        g_array_append_val(planes, plane);
    }
    return g_steal_pointer(&planes);
}

static enum exit_status decode_file(htj2k_decoder *decoder, const CodedFile *file,
                                    const char *output) {
    htj2k_error error;
    if (!is_within_limits(decoder, file, &error)) {
        complain("%s: %s", file->path, error.message);
        return EXIT_FAILED;
    }
    g_autoptr(GArray) planes = allocate_planes(file);
    if (!planes)
        return EXIT_FAILED;
    const gboolean whole = decode_into(decoder, file, planes, &error);
    if (!whole && error.status != HTJ2K_ERROR_DAMAGED) {
        complain("%s: %s", file->path, error.message);
        return EXIT_FAILED;
    }
    for (guint c = 0; c < planes->len; c++) {
        if (!pgx_write(output, c, &file->header.component[c],
                       g_array_index(planes, htj2k_component_plane, c).data))
            return EXIT_FAILED;
    }
    if (whole)
        return EXIT_DONE;
    complain("%s: %s; what could be decoded is written", file->path, error.message);
    return EXIT_DAMAGED;
}

static htj2k_decoder *open_decoder(const htj2k_options *options) {
    htj2k_error error;
    g_autoptr(htj2k_device) device = htj2k_device_open(options, NULL, &error);
    if (htj2k_device_gpu_unusable(device))
        complain("%s", htj2k_device_description(device));
    htj2k_decoder *decoder = device ? htj2k_decoder_open(device, options, &error) : NULL;
    if (!decoder)
        complain("%s", error.message);
    return decoder;
}

/* ---- The command line ---- */

/* A flag that was not given leaves the number as it is. */
static gboolean read_number(const char *flag, const char *text, guint32 least, guint32 *number) {
    guint64 value = *number;
    g_autoptr(GError) error = NULL;
    if (text && !g_ascii_string_to_unsigned(text, 10, least, G_MAXUINT32, &value, &error)) {
        complain("--%s: %s", flag, error->message);
        return FALSE;
    }
    *number = (guint32)value;
    return TRUE;
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    g_autofree char *reduce = NULL;
    const GOptionEntry flags[] = {
        {"reduce", 0, 0, G_OPTION_ARG_STRING, &reduce, "Halve each side so many times", "N"},
        {0},
    };
    htj2k_error error;
    g_autoptr(htj2k_options) options = htj2k_options_new(&error);
    if (!options || !htj2k_options_set(options, "async-depth", "1", &error)) {
        complain("%s", error.message);
        return EXIT_FAILED;
    }
    library_flags_add(context, options);
    g_option_context_add_main_entries(context, flags, NULL);

    g_auto(CodedFile) file = {.header = HTJ2K_HEADER_INIT};
    if (!command_parse(command, context, words) ||
        !read_number("reduce", reduce, 0, &file.header.reduce))
        return EXIT_MISUSED;
    file.path = (*words)[1];
    const char *output = (*words)[2];
    if (!pgx_is_named_by(output)) {
        complain("%s: the output's name must end in .pgx", output);
        return EXIT_MISUSED;
    }
    if (!coded_file_read(&file))
        return EXIT_FAILED;
    g_autoptr(htj2k_decoder) decoder = open_decoder(options);
    return decoder ? decode_file(decoder, &file, output) : EXIT_FAILED;
}

const struct command decode_command = {
    "decode", "IN OUT.pgx", "Decodes a picture, and writes its component N to OUT_N.pgx.", run};
