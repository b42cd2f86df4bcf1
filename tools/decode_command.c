/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/decode_command.h"

#include "tools/coded_file.h"
#include "tools/formats/known_formats.h"
#include "tools/formats/pgx_file.h"
#include "tools/library_flags.h"
#include "tools/sample_flags.h"

struct decoding {
    const SampleFlags *samples;
    Decoders *decoders;
    const char *suffix;
    const FileFormat *format;
    char *stream_shape; /* Only the task whose turn it is to write uses this. */
};

/* ---- Writing ---- */

/* An earlier picture of this name may have had more components. */
static gboolean check_no_further_component(const Task *task, guint components, GError **error) {
    g_autofree char *path = pgx_component_path(task_output_path(task), components);
    return task_shares_output(task) || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           FAIL(error, "%s exists, and would be read as one more component; remove it first", path);
}

static gboolean write_components(Task *task, const Decoded *picture, GError **error) {
    if (!check_no_further_component(task, picture->header->components, error))
        return FALSE;
    for (guint c = 0; c < picture->header->components; c++) {
        g_autofree char *path = pgx_component_path(task_output_path(task), c);
        FILE *output = task_shares_output(task) ? task_open_output(task, error)
                                                : task_open_output_part(task, path, error);
        if (!output)
            return FALSE;
        pgx_write(output, picture, c);
    }
    return TRUE;
}

/* Y4M and raw files do not say where the pictures change. */
static gboolean check_same_shape(struct decoding *decoding, const htj2k_header *header,
                                 GError **error) {
    const htj2k_component_info *second = &header->component[header->components > 1];
    g_autofree char *shape =
        g_strdup_printf("%ux%u, %u x %u bits, subsampled %ux%u", header->width, header->height,
                        header->components, header->depth, second->dx, second->dy);
    if (!decoding->stream_shape)
        decoding->stream_shape = g_strdup(shape);
    return g_str_equal(shape, decoding->stream_shape) ||
           FAIL(error, "it is %s, but the pictures before it are %s", shape,
                decoding->stream_shape);
}

static const char *const video_suffixes[] = {"y4m", "raw", "yuv", NULL};

static gboolean write_picture(struct decoding *decoding, Task *task, const Decoded *picture,
                              GError **error) {
    if (decoding->format == &pgx_format)
        return write_components(task, picture, error);
    const Sink sink = {
        .file = task_open_output(task, error),
        .suffix = decoding->suffix,
        .continues = task_continues_output(task),
        .byte_order = decoding->samples->byte_order,
        .planar = decoding->samples->planar,
        .rate = decoding->samples->rate,
    };
    if (!sink.file)
        return FALSE;
    if (task_shares_output(task) && g_strv_contains(video_suffixes, sink.suffix) &&
        !check_same_shape(decoding, picture->header, error))
        return FALSE;
    return decoding->format->write(&sink, picture, error);
}

static gboolean convert(Task *task, gpointer data, GError **error) {
    struct decoding *decoding = data;
    g_auto(CodedFile) file = CODED_FILE_INIT;
    file.header.reduce = decoding->samples->reduce;
    if (!coded_file_read_for(&file, task, error))
        return FALSE;
    if (decoding->format->holds && !decoding->format->holds(&file.header, decoding->suffix, error))
        return FALSE;
    task_claim_memory(task, file.size + decoded_memory(&file.header));
    g_auto(Decoded) picture = {0};
    if (!decoded_fill(&picture, decoding->decoders, file.data, file.size, &file.header, error) ||
        !write_picture(decoding, task, &picture, error))
        return FALSE;
    if (picture.damage.status != HTJ2K_OK)
        task_report_damage(task, picture.damage.message);
    return TRUE;
}

/* ---- The command line ---- */

static char *first_component_path(const char *output) {
    return pgx_component_path(output, 0);
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    g_auto(LibraryFlags) library = {0};
    g_auto(BatchFlags) flags = {0};
    g_auto(SampleFlags) samples = {0};
    library_flags_add(&library, context, htj2k_decoder_option_at);
    batch_flags_add(&flags, context);
    sample_flags_add_for_writing(&samples, context);
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;

    g_autofree const char **suffixes = format_suffixes();
    BatchWork work = {
        .input_suffixes = coded_file_suffixes,
        .output_suffixes = suffixes,
        .stream_suffixes = video_suffixes,
        .folder_suffix = format_for_suffix("tif") ? "tif" : "pnm",
        .pipe_suffix = "pnm",
        .convert = convert,
    };
    g_autoptr(Batch) batch = batch_new(&work, &flags, *words + 1);
    if (!batch)
        return EXIT_MISUSED;
    struct decoding decoding = {.samples = &samples, .suffix = batch_output_format(batch)};
    decoding.format = format_for_suffix(decoding.suffix);
    if (decoding.format == &pgx_format)
        work.first_output = first_component_path;

    g_autoptr(htj2k_device) device = library_flags_open_device(&library);
    if (!device)
        return EXIT_FAILED;
    g_autoptr(Decoders) decoders =
        decoders_new(device, library.options, library_flags_in_flight(&library, device));
    decoding.decoders = decoders;
    const enum exit_status status = batch_run(batch, &decoding);
    g_free(decoding.stream_shape);
    library_flags_print_timings(&library, device, htj2k_decoder_statistic_at);
    return status;
}

const struct command decode_command = {"decode", "IN... OUT", "Decodes JPEG 2000 pictures.", run};
