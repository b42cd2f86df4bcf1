/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/encode_command.h"

#include "tools/batch.h"
#include "tools/encoded.h"
#include "tools/formats/known_formats.h"
#include "tools/formats/pgx_file.h"
#include "tools/formats/raw_file.h"
#include "tools/sample_flags.h"
#include "tools/verification.h"

#include <math.h>

struct encoding {
    LibraryFlags library;
    SampleFlags samples;
    gboolean verify;
    htj2k_device *device;
    Pool *raster_buffers;
    Encoders *encoders;
    Decoders *decoders;
    struct stream_facts stream_facts; /* Only the task whose turn it is to read uses these. */
};

/* ---- Reading ---- */

typedef struct {
    struct encoding *encoding;
    Task *task;
    Raster raster;
    HostBuffer *buffer;
} Input;

static void input_clear(Input *input) {
    raster_clear(&input->raster);
    g_clear_pointer(&input->buffer, host_buffer_return);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

/* A file is read straight into memory that the GPU copies from. */
static guint8 *allocate_samples(gpointer owner, gsize size, GError **error) {
    Input *input = owner;
    const struct encoding *encoding = input->encoding;
    task_claim_memory(input->task,
                      encoded_memory(&input->raster.shape) * (encoding->verify ? 2 : 1));
    input->buffer = host_buffer_borrow(encoding->raster_buffers, encoding->device, size, error);
    return input->buffer ? input->buffer->data : NULL;
}

static gboolean read_file(Input *input, GError **error) {
    struct encoding *encoding = input->encoding;
    const gboolean continues = task_continues_input(input->task);
    struct stream_facts facts = continues ? encoding->stream_facts : encoding->samples.raw;
    const Source source = {task_open_input(input->task, error), &facts, continues,
                           encoding->library.bit_depth};
    if (!source.file)
        return FALSE;
    const FileFormat *format =
        encoding->samples.raw.shape.width ? &raw_format : format_of_file(source.file, error);
    if (!format || !format->read(&source, &input->raster, error))
        return FALSE;
    if (task_shares_input(input->task))
        encoding->stream_facts = facts;
    else if (format->holds_many && format->starts && !is_at_end(source.file) &&
             !format->starts(source.file))
        return FAIL(error, "it has more bytes than its header says");
    /* A pipe may bring many files of any kind, but a file may merely have padding at its end. */
    const gboolean may_go_on =
        format->holds_many || bytes_left(source.file) == G_MAXUINT64 || format->starts(source.file);
    return task_close_input(input->task, may_go_on, error);
}

static gboolean read_input(Input *input, GError **error) {
    Raster *raster = &input->raster;
    raster->allocate = allocate_samples;
    raster->owner = input;
    const char *path = task_input_path(input->task);
    if (!(pgx_is_set(path) ? pgx_read_set(path, raster, error) : read_file(input, error)))
        return FALSE;
    if (raster->profile_fault && !raster->icc_profile)
        task_warn(input->task, "its ICC profile is left out, since %s", raster->profile_fault);
    const guint32 depth = input->encoding->library.bit_depth;
    if (depth && depth != raster->shape.depth && !raster_set_depth(raster, depth, error))
        return FALSE;
    /* The library takes subsampled chroma only in little-endian order. */
    if (raster->shape.half_width_chroma)
        raster_make_little_endian(raster);
    return TRUE;
}

/* ---- Encoding ---- */

static gboolean verify(const Input *input, const Encoded *encoded, GError **error) {
    const LibraryFlags *flags = &input->encoding->library;
    const gboolean alpha_is_optional = g_strcmp0(library_flags_value(flags, "alpha"), "keep") != 0;
    double psnr;
    if (!task_read_back(input->task, encoded->data, encoded->size, error) ||
        !verify_samples(input->encoding->decoders, encoded->data, encoded->size, &input->raster,
                        alpha_is_optional, &psnr, error))
        return FALSE;
    if (isinf(psnr))
        task_set_remark(input->task, "exact");
    else
        task_set_remark(input->task, "PSNR %.2f dB", psnr);
    return TRUE;
}

static gboolean convert(Task *task, gpointer data, GError **error) {
    struct encoding *encoding = data;
    g_auto(Input) input = {.encoding = encoding, .task = task};
    g_auto(Encoded) encoded = {0};
    if (!read_input(&input, error) ||
        !encoded_fill(&encoded, encoding->encoders, &input.raster, error))
        return FALSE;
    if (!encoding->verify)
        input_clear(&input);
    FILE *output = task_open_output(task, error);
    if (!output)
        return FALSE;
    fwrite(encoded.data, 1, encoded.size, output);
    return !encoding->verify || verify(&input, &encoded, error);
}

static enum exit_status encode_all(struct encoding *encoding, Batch *batch, Wrapping wrapping) {
    const LibraryFlags *library = &encoding->library;
    g_autoptr(htj2k_device) device = encoding->device = library_flags_open_device(library);
    if (!device)
        return EXIT_FAILED;
    encoding->encoders = encoders_new(device, library, wrapping);
    encoding->decoders =
        decoders_new(device, library->options, library_flags_in_flight(library, device));
    encoding->raster_buffers = host_buffer_pool_new();
    const enum exit_status status = batch_run(batch, encoding);
    pool_free(encoding->raster_buffers);
    decoders_free(encoding->decoders);
    encoders_free(encoding->encoders);
    library_flags_print_timings(library, device, htj2k_statistic_at);
    return status;
}

/* ---- The command line ---- */

static gboolean asks_for_classic(const LibraryFlags *flags) {
    return !g_strcmp0(library_flags_value(flags, "block-coder"), "classic") ||
           !g_strcmp0(library_flags_value(flags, "profile"), "broadcast");
}

/* JPH holds only HT code-streams, and JP2 only classic ones. */
static gboolean choose_wrapping(const char *format, LibraryFlags *flags, Wrapping *wrapping) {
    const gboolean classic = asks_for_classic(flags);
    *wrapping = AS_CODE_STREAM;
    if (g_str_equal(format, "jph"))
        *wrapping = AS_JPH;
    if (g_str_equal(format, "jp2"))
        *wrapping = AS_JP2;
    if (*wrapping == AS_JP2 && !library_flags_value(flags, "block-coder"))
        return library_flags_set(flags, "block-coder", "classic", NULL);
    if (*wrapping != (classic ? AS_JPH : AS_JP2))
        return TRUE;
    complain("a .jph file is for the HT block coder, and a .jp2 file for the classic one; .j2c "
             "takes both");
    return FALSE;
}

static enum exit_status run_with(struct encoding *encoding, const struct command *command,
                                 GOptionContext *context, char ***words) {
    const GOptionEntry entries[] = {
        {"verify", 0, 0, G_OPTION_ARG_NONE, &encoding->verify,
         "Decode each output, and print that it is exact or its PSNR", NULL},
        {0},
    };
    g_auto(BatchFlags) flags = {0};
    library_flags_add(&encoding->library, context, htj2k_option_at);
    g_option_context_add_main_entries(context, entries, NULL);
    batch_flags_add(&flags, context);
    sample_flags_add_for_reading(&encoding->samples, context);
    /* Left to itself, the library drops an alpha that the profile forbids. */
    library_flags_set(&encoding->library, "alpha", "keep", NULL);
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;
    g_autoptr(GError) error = NULL;
    if (!sample_flags_describe_raw(&encoding->samples, encoding->library.bit_depth, &error)) {
        complain("%s", error->message);
        return EXIT_MISUSED;
    }

    g_autofree const char **suffixes = format_suffixes();
    const BatchWork work = {
        .input_suffixes = encoding->samples.raw.shape.width ? raw_format.suffixes : suffixes,
        .output_suffixes = (const char *const[]){"jph", "jp2", "j2c", "j2k", "jhc", NULL},
        .folder_suffix = asks_for_classic(&encoding->library) ? "jp2" : "jph",
        .pipe_suffix = "j2c",
        .convert = convert,
    };
    g_autoptr(Batch) batch = batch_new(&work, &flags, *words + 1);
    Wrapping wrapping;
    if (!batch || !choose_wrapping(batch_output_format(batch), &encoding->library, &wrapping))
        return EXIT_MISUSED;
    return encode_all(encoding, batch, wrapping);
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    struct encoding encoding = {0};
    const enum exit_status status = run_with(&encoding, command, context, words);
    sample_flags_clear(&encoding.samples);
    library_flags_clear(&encoding.library);
    return status;
}

const struct command encode_command = {
    "encode", "IN... OUT", "Encodes pictures, losslessly unless a quality or a rate is given.",
    run};
