/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/transcode_command.h"

#include "tools/coded_file.h"
#include "tools/decoded.h"
#include "tools/file_names.h"
#include "tools/library_flags.h"
#include "tools/reading.h"

#include <htj2k_transcode.h>

struct transcoder {
    LibraryFlags library;
    gboolean verify, classic;
    htj2k_device *device;
    Decoders *decoders;
};

/* ---- Code-streams stay code-streams, and files stay files ---- */

static const char *const stream_suffixes[] = {"j2c", "j2k", "jhc", "jpc", NULL};
static const char *const file_suffixes[] = {"jph", "jp2", NULL};

static const char *file_suffix(const struct transcoder *transcoder) {
    return transcoder->classic ? "jp2" : "jph";
}

/* A code-stream starts with a marker, and a file with the length of a box. */
enum { MARKER_START = 0xFF };

/* FFmpeg writes JP2 files under the name .j2k, so the name counts only for what is no plain file.
 */
static const char *suffix_for(const char *input, gpointer data) {
    g_autoptr(FILE) file = g_file_test(input, G_FILE_TEST_IS_REGULAR) ? fopen(input, "rb") : NULL;
    const gboolean is_bare =
        file ? getc(file) == MARKER_START : name_has_suffix(input, stream_suffixes);
    return is_bare ? "j2c" : file_suffix(data);
}

static gboolean check_output_name(const Task *task, const struct transcoder *transcoder,
                                  const CodedFile *input, GError **error) {
    const gboolean is_bare = input->data[0] == MARKER_START;
    if (is_bare && name_has_suffix(task_output_path(task), file_suffixes))
        return FAIL(error, "it is a bare code-stream, so the output must be a .j2c too");
    if (!is_bare && name_has_suffix(task_output_path(task), stream_suffixes))
        return FAIL(error,
                    "it has boxes that a bare code-stream would lose, so the output must be a .%s",
                    file_suffix(transcoder));
    return TRUE;
}

/* ---- Transcoding ---- */

static gboolean compare(const Decoded *before, const Decoded *after, GError **error) {
    if (after->damage.status != HTJ2K_OK)
        return FAIL(error, "the output fails verification: %s", after->damage.message);
    for (guint c = 0; c < before->header->components; c++) {
        const gsize size = (gsize)before->planes[c].stride * before->header->component[c].height;
        if (memcmp(before->planes[c].data, after->planes[c].data, size) != 0)
            return FAIL(error, "the output fails verification: component %u has other samples", c);
    }
    return TRUE;
}

static gboolean verify(Task *task, Decoders *decoders, const CodedFile *input,
                       const htj2k_transcoding *done, GError **error) {
    g_auto(Decoded) before = {0};
    g_auto(Decoded) after = {0};
    if (!task_read_back(task, done->output, done->output_size, error) ||
        !decoded_fill(&before, decoders, input->data, input->size, &input->header, error) ||
        !decoded_fill(&after, decoders, done->output, done->output_size, &input->header, error) ||
        !compare(&before, &after, error))
        return FALSE;
    task_set_remark(task, "exact");
    return TRUE;
}

static gboolean write_output(Task *task, const htj2k_transcoding *done, GError **error) {
    FILE *output = task_open_output(task, error);
    if (output)
        fwrite(done->output, 1, done->output_size, output);
    return output != NULL;
}

static gboolean convert(Task *task, gpointer data, GError **error) {
    /* The input, the new blocks and the output are in memory together, and each may be larger. */
    enum { MEMORY_FOR_INPUT_BYTE = 5 };
    const struct transcoder *transcoder = data;
    g_auto(CodedFile) input = CODED_FILE_INIT;
    if (!coded_file_read_for(&input, task, error) ||
        !check_output_name(task, transcoder, &input, error))
        return FALSE;
    task_claim_memory(task, MEMORY_FOR_INPUT_BYTE * input.size +
                                (transcoder->verify ? 2 * decoded_memory(&input.header) : 0));
    htj2k_transcoding transcoding = HTJ2K_TRANSCODING_INIT;
    transcoding.data = input.data;
    transcoding.size = input.size;
    htj2k_error cause;
    if (!htj2k_transcode(transcoder->device, transcoder->library.options, &transcoding, &cause))
        return FAIL_AS(error, cause);
    const gboolean done =
        write_output(task, &transcoding, error) &&
        (!transcoder->verify || verify(task, transcoder->decoders, &input, &transcoding, error));
    htj2k_device_free_host(transcoder->device, transcoding.output);
    return done;
}

/* ---- The command line ---- */

static const htj2k_option_info *find_option(const htj2k_option_info *(*option_at)(size_t index),
                                            const char *name) {
    gsize i = 0;
    while (option_at(i) && !g_str_equal(option_at(i)->name, name))
        i++;
    return option_at(i);
}

static const htj2k_option_info *transcoder_option_at(size_t index) {
    static const char *const decoder_names[] = {"threads", "max-pixels", "max-blocks",
                                                "max-memory"};
    if (index == 0)
        return find_option(htj2k_option_at, "block-coder");
    if (index > G_N_ELEMENTS(decoder_names))
        return NULL;
    return find_option(htj2k_decoder_option_at, decoder_names[index - 1]);
}

/* The name of a JP2 file asks for the classic coder by itself. */
static gboolean choose_coder(struct transcoder *transcoder, const char *format) {
    const char *coder = library_flags_value(&transcoder->library, "block-coder");
    transcoder->classic = coder ? g_str_equal(coder, "classic") : g_str_equal(format, "jp2");
    if (g_strv_contains(file_suffixes, format) && !g_str_equal(format, file_suffix(transcoder))) {
        complain("a .jph file is for the HT block coder, and a .jp2 file for the classic one");
        return FALSE;
    }
    return library_flags_set(&transcoder->library, "block-coder",
                             transcoder->classic ? "classic" : "ht", NULL);
}

static enum exit_status run_with(struct transcoder *transcoder, const struct command *command,
                                 GOptionContext *context, char ***words) {
    const GOptionEntry entries[] = {
        {"verify", 0, 0, G_OPTION_ARG_NONE, &transcoder->verify,
         "Decode each input and its output, and check that their samples are the same", NULL},
        {0},
    };
    const BatchWork work = {
        .input_suffixes = coded_file_suffixes,
        .output_suffixes = (const char *const[]){"jph", "jp2", "j2c", "j2k", "jhc", "jpc", NULL},
        .folder_suffix = "j2c",
        .pipe_suffix = "j2c",
        .folder_suffix_for = suffix_for,
        .convert = convert,
    };
    g_auto(BatchFlags) flags = {0};
    library_flags_add(&transcoder->library, context, transcoder_option_at);
    g_option_context_add_main_entries(context, entries, NULL);
    batch_flags_add(&flags, context);
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;
    g_autoptr(Batch) batch = batch_new(&work, &flags, *words + 1);
    if (!batch || !choose_coder(transcoder, batch_output_format(batch)))
        return EXIT_MISUSED;

    library_flags_set(&transcoder->library, "backend", "cpu", NULL);
    g_autoptr(htj2k_device) device = transcoder->device =
        library_flags_open_device(&transcoder->library);
    if (!device)
        return EXIT_FAILED;
    g_autoptr(Decoders) decoders = decoders_new(device, transcoder->library.options, flags.jobs);
    transcoder->decoders = decoders;
    return batch_run(batch, transcoder);
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    struct transcoder transcoder = {0};
    const enum exit_status status = run_with(&transcoder, command, context, words);
    library_flags_clear(&transcoder.library);
    return status;
}

const struct command transcode_command = {
    "transcode", "IN... OUT",
    "Changes the block coder of JPEG 2000 pictures, and none of their samples.", run};
