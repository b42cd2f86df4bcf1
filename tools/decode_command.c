/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/decode_command.h"

#include "tools/coded_file.h"
#include "tools/formats/pgx_file.h"
#include "tools/library_flags.h"

struct decoding {
    Decoders *decoders;
    guint32 reduce;
};

static gboolean write_components(Task *task, const Decoded *picture, GError **error) {
    for (guint c = 0; c < picture->header->components; c++) {
        g_autofree char *path = pgx_component_path(task_output_path(task), c);
        FILE *output = task_open_output_part(task, path, error);
        if (!output)
            return FALSE;
        pgx_write(output, picture, c);
    }
    return TRUE;
}

static gboolean convert(Task *task, gpointer data, GError **error) {
    const struct decoding *decoding = data;
    g_auto(CodedFile) file = CODED_FILE_INIT;
    file.header.reduce = decoding->reduce;
    if (!coded_file_read_for(&file, task, error))
        return FALSE;
    task_claim_memory(task, file.size + decoded_memory(&file.header));
    g_auto(Decoded) picture = {0};
    if (!decoded_fill(&picture, decoding->decoders, file.data, file.size, &file.header, error) ||
        !write_components(task, &picture, error))
        return FALSE;
    if (picture.damage.status != HTJ2K_OK)
        task_report_damage(task, picture.damage.message);
    return TRUE;
}

static char *first_component_path(const char *output) {
    return pgx_component_path(output, 0);
}

static gboolean set_reduce(const char *flag, const char *value, gpointer data, GError **error) {
    enum { MOST_LEVELS = 32 };
    return flag_read_number(flag, value, 0, MOST_LEVELS, &((struct decoding *)data)->reduce, error);
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    static const GOptionEntry entries[] = {
        {"reduce", 0, 0, G_OPTION_ARG_CALLBACK, set_reduce, "Halve each side so many times", "N"},
        {0},
    };
    const BatchWork work = {
        .input_suffixes = coded_file_suffixes,
        .output_suffixes = (const char *const[]){"pgx", NULL},
        .folder_suffix = "pgx",
        .pipe_suffix = "pgx",
        .first_output = first_component_path,
        .convert = convert,
    };
    struct decoding decoding = {0};
    g_auto(LibraryFlags) library = {0};
    g_auto(BatchFlags) flags = {0};
    library_flags_add(&library, context, htj2k_decoder_option_at);
    GOptionGroup *group = g_option_group_new("pictures", "Pictures:", "", &decoding, NULL);
    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
    batch_flags_add(&flags, context);
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;
    g_autoptr(Batch) batch = batch_new(&work, &flags, *words + 1);
    if (!batch)
        return EXIT_MISUSED;

    g_autoptr(htj2k_device) device = library_flags_open_device(&library);
    if (!device)
        return EXIT_FAILED;
    g_autoptr(Decoders) decoders =
        decoders_new(device, library.options, library_flags_in_flight(&library, device));
    decoding.decoders = decoders;
    const enum exit_status status = batch_run(batch, &decoding);
    library_flags_print_timings(&library, device, htj2k_decoder_statistic_at);
    return status;
}

const struct command decode_command = {"decode", "IN... OUT", "Decodes JPEG 2000 pictures.", run};
