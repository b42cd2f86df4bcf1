/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/batch.h"

#include "tools/file_list.h"
#include "tools/file_names.h"
#include "tools/progress.h"
#include "tools/reading.h"
#include "tools/whole_file.h"

enum destination { TO_FILE, TO_FOLDER, TO_NUMBERED_FILES, TO_STREAM };
enum outcome { WRITTEN, SKIPPED, FAILED, PASSED_OVER, OUTCOMES };

struct Batch {
    const BatchWork *work;
    const BatchFlags *flags;
    gpointer data;
    char *const *inputs;
    gsize input_count;
    const char *output;
    char *format;
    enum destination destination;
    GArray *files;
    GHashTable *writers; /* For a folder, it has the first input for each output's path. */
    FILE *input_stream;
    WholeFile *output_stream;

    /* The lock guards all that follows. */
    GMutex lock;
    GCond changed;
    GQueue running; /* It has the tasks in order. */
    guint64 next;   /* This is the index of the next picture. */
    gboolean input_is_busy, stopped, damaged;
    guint64 claimed_memory;
    guint64 counts[OUTCOMES];
};

struct Task {
    Batch *batch;
    guint64 index;
    const char *input_path;
    char *output_path;
    FILE *input;
    GPtrArray *outputs; /* These are WholeFiles. */
    guint64 claimed_memory;
    char *remark;
};

#define LOCKED(batch)                                                                              \
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&(batch)->lock)

/* ---- Reading the command line ---- */

static gboolean has_one_input(const Batch *batch) {
    return batch->input_count == 1 && !file_list_is_plural(batch->inputs[0]);
}

static gboolean is_stream_format(const Batch *batch, const char *format) {
    return batch->work->stream_suffixes && g_strv_contains(batch->work->stream_suffixes, format);
}

static enum destination destination_of(const Batch *batch) {
    const char *output = batch->output;
    if (whole_file_is_direct(output))
        return TO_STREAM;
    if (g_str_has_suffix(output, "/") || g_file_test(output, G_FILE_TEST_IS_DIR))
        return TO_FOLDER;
    if (name_is_numbered(output))
        return TO_NUMBERED_FILES;
    g_autofree char *suffix = g_ascii_strdown(name_suffix(output), -1);
    if (is_stream_format(batch, batch->flags->format ? batch->flags->format : suffix) && *suffix)
        return TO_STREAM;
    if (has_one_input(batch) || name_has_suffix(output, batch->work->output_suffixes))
        return TO_FILE;
    return TO_FOLDER;
}

static char *format_of(const Batch *batch) {
    if (batch->flags->format)
        return g_strdup(batch->flags->format);
    if (batch->destination == TO_FOLDER)
        return g_strdup(batch->work->folder_suffix);
    if (batch->destination == TO_STREAM &&
        !name_has_suffix(batch->output, batch->work->output_suffixes))
        return g_strdup(batch->work->pipe_suffix);
    return g_ascii_strdown(name_suffix(batch->output), -1);
}

static gboolean check_operands(const Batch *batch, GError **error) {
    const char *const *suffixes = batch->work->output_suffixes;
    if (!g_strv_contains(suffixes, batch->format)) {
        g_autofree char *list = g_strjoinv(", .", (char **)suffixes);
        if (batch->flags->format)
            return FAIL(error, "--format must be one of .%s", list);
        return FAIL(error, "%s: the output's name must end in .%s, or in / for a folder",
                    batch->output, list);
    }
    if (batch->destination != TO_FOLDER && name_has_suffix(batch->output, suffixes) &&
        g_ascii_strcasecmp(name_suffix(batch->output), batch->format) != 0)
        return FAIL(error, "%s: the name contradicts --format %s", batch->output, batch->format);
    if (batch->destination == TO_FILE && !has_one_input(batch))
        return FAIL(error, "%s: many pictures need a folder, or a name such as out-%%04d.%s",
                    batch->output, batch->format);
    if (batch->destination == TO_FOLDER && g_strv_contains((const char **)batch->inputs, "-"))
        return FAIL(error, "pictures from a pipe have no names; give one such as out-%%04d.%s",
                    batch->format);
    if (batch->destination == TO_FOLDER && g_file_test(batch->output, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, "%s: many pictures need a folder, and this is a file", batch->output);
    if (batch->destination == TO_STREAM && batch->flags->shards > 1)
        return FAIL(error, "--shard needs a file for each picture");
    if (g_str_equal(batch->output, "-") && isatty(STDOUT_FILENO))
        return FAIL(error, "the standard output is a terminal; send it to a file or a pipe");
    return TRUE;
}

Batch *batch_new(const BatchWork *work, const BatchFlags *flags, char *const *operands) {
    g_autoptr(Batch) batch = g_new0(Batch, 1);
    g_mutex_init(&batch->lock);
    g_cond_init(&batch->changed);
    batch->work = work;
    batch->flags = flags;
    batch->inputs = operands;
    batch->input_count = g_strv_length((char **)operands) - 1;
    batch->output = operands[batch->input_count];
    batch->destination = destination_of(batch);
    batch->format = format_of(batch);
    batch->writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GError) error = NULL;
    if (check_operands(batch, &error))
        return g_steal_pointer(&batch);
    complain("%s", error->message);
    return NULL;
}

const char *batch_output_format(const Batch *batch) {
    return batch->format;
}

void batch_free(Batch *batch) {
    g_clear_pointer(&batch->files, g_array_unref);
    g_clear_pointer(&batch->input_stream, fclose);
    g_clear_pointer(&batch->output_stream, whole_file_free);
    g_hash_table_unref(batch->writers);
    g_free(batch->format);
    g_cond_clear(&batch->changed);
    g_mutex_clear(&batch->lock);
    g_free(batch);
}

/* ---- Naming and choosing outputs ---- */

static char *output_path_of(const Batch *batch, const ListedFile *file, guint64 number) {
    if (batch->destination == TO_NUMBERED_FILES)
        return name_with_number(batch->output, number);
    if (batch->destination != TO_FOLDER)
        return g_strdup(batch->output);
    const char *suffix = batch->format;
    if (batch->work->folder_suffix_for && !batch->flags->format)
        suffix = batch->work->folder_suffix_for(file->path, batch->data);
    g_autofree char *name = name_with_suffix(file->name, suffix);
    return g_build_filename(batch->output, name, NULL);
}

static gboolean is_in_shard(const Batch *batch, guint64 index) {
    return index % batch->flags->shards == batch->flags->shard - 1;
}

static gboolean unwanted(GError **error) {
    g_set_error_literal(error, FAILURE, FAILURE_UNWANTED, "it is not wanted");
    return FALSE;
}

static gboolean check_free(const Batch *batch, const char *output, GError **error) {
    if (batch->flags->force || !whole_file_exists(output))
        return TRUE;
    if (batch->flags->skip_existing)
        return unwanted(error);
    return FAIL(error, "%s exists; --force replaces it, and --skip-existing passes over it",
                output);
}

static gboolean check_wanted(const Task *task, GError **error) {
    const Batch *batch = task->batch;
    if (batch->destination == TO_STREAM)
        return TRUE;
    if (!is_in_shard(batch, task->index))
        return unwanted(error);
    const ListedFile *writer = g_hash_table_lookup(batch->writers, task->output_path);
    if (writer && writer->path != task->input_path)
        return FAIL(error, "its output %s is also that of %s", task->output_path, writer->path);
    g_autofree char *first = batch->work->first_output
                                 ? batch->work->first_output(task->output_path)
                                 : g_strdup(task->output_path);
    return check_free(batch, first, error);
}

/* ---- A task's input ---- */

const char *task_input_path(const Task *task) {
    return task->input_path;
}

FILE *task_open_input(Task *task, GError **error) {
    if (!task->input)
        task->input = open_for_reading(task->input_path, error);
    return task->input;
}

gboolean task_shares_input(const Task *task) {
    return task->batch->input_stream != NULL;
}

gboolean task_continues_input(const Task *task) {
    return task->batch->input_stream && task->index > 0;
}

static void let_go_of_input(Task *task, gboolean may_go_on) {
    Batch *batch = task->batch;
    FILE *input = g_steal_pointer(&task->input);
    if (input && input == batch->input_stream) {
        LOCKED(batch);
        batch->input_is_busy = FALSE;
        batch->stopped |= !may_go_on;
        g_cond_broadcast(&batch->changed);
    } else if (input) {
        fclose(input);
    }
}

gboolean task_close_input(Task *task, gboolean may_go_on, GError **error) {
    const Batch *batch = task->batch;
    if (!batch->input_stream && may_go_on && task->input && !is_at_end(task->input))
        return FAIL(error,
                    "it holds more than one picture, so convert it alone, to a name such as "
                    "out-%%04d.%s",
                    batch->format);
    let_go_of_input(task, may_go_on);
    return !batch->input_stream || check_wanted(task, error);
}

/* The oldest task never waits, since all the others may be waiting for it. */
void task_claim_memory(Task *task, guint64 bytes) {
    Batch *batch = task->batch;
    LOCKED(batch);
    while (batch->claimed_memory + bytes > (guint64)batch->flags->memory << 20 &&
           g_queue_peek_head(&batch->running) != task)
        g_cond_wait(&batch->changed, &batch->lock);
    batch->claimed_memory += bytes;
    task->claimed_memory += bytes;
}

/* ---- A task's output ---- */

const char *task_output_path(const Task *task) {
    return task->output_path;
}

gboolean task_shares_output(const Task *task) {
    return task->batch->output_stream != NULL;
}

gboolean task_continues_output(const Task *task) {
    return task->batch->output_stream && task->index > 0;
}

/* A stream ends before a picture that has failed, rather than have a gap. */
static gboolean await_turn_to_write(Task *task, GError **error) {
    Batch *batch = task->batch;
    LOCKED(batch);
    while (g_queue_peek_head(&batch->running) != task)
        g_cond_wait(&batch->changed, &batch->lock);
    return batch->counts[WRITTEN] == task->index || unwanted(error);
}

FILE *task_open_output(Task *task, GError **error) {
    if (task->batch->output_stream)
        return await_turn_to_write(task, error) ? task->batch->output_stream->stream : NULL;
    return task_open_output_part(task, task->output_path, error);
}

FILE *task_open_output_part(Task *task, const char *path, GError **error) {
    GPtrArray *outputs = task->outputs;
    if (outputs->len && !whole_file_close(outputs->pdata[outputs->len - 1], error))
        return NULL;
    if (task->batch->destination == TO_FOLDER || task->batch->destination == TO_NUMBERED_FILES) {
        /* If this fails, opening the file tells of it. */
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0777);
    }
    WholeFile *file = whole_file_open(path, error);
    if (!file)
        return NULL;
    g_ptr_array_add(outputs, file);
    return file->stream;
}

gboolean task_read_back(Task *task, void *data, gsize size, GError **error) {
    WholeFile *file = task->outputs->len == 1 ? task->outputs->pdata[0] : NULL;
    if (!file || !file->hidden_path)
        return TRUE;
    if (!whole_file_close(file, error))
        return FALSE;
    FILE *written = open_for_reading(file->hidden_path, error);
    if (!written)
        return FALSE;
    const gboolean whole = fread(data, 1, size, written) == size;
    fclose(written);
    return whole || FAIL(error, "%s cannot be read back", file->path);
}

static gboolean publish(Task *task, GError **error) {
    const Batch *batch = task->batch;
    WholeFile *stream = batch->output_stream;
    if (stream && (fflush(stream->stream) != 0 || ferror(stream->stream)))
        return whole_file_close(stream, error);
    /* A run that was cut off may have left all the parts but the first. */
    for (guint i = task->outputs->len; i-- > 0;) {
        const gboolean may_replace = batch->flags->force || (i > 0 && batch->flags->skip_existing);
        if (!whole_file_publish(task->outputs->pdata[i], may_replace, error))
            return FALSE;
    }
    return TRUE;
}

/* ---- Messages ---- */

static void complain_of(const Task *task, const char *cause) {
    const char *name = g_str_equal(task->input_path, "-") ? "the standard input" : task->input_path;
    if (task_continues_input(task))
        complain("%s, picture %" G_GUINT64_FORMAT ": %s", name, task->index, cause);
    else
        complain("%s: %s", name, cause);
}

void task_set_remark(Task *task, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(task->remark);
    task->remark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void print_remark(const Task *task) {
    if (task->batch->output_stream)
        progress_print(stderr, "picture %" G_GUINT64_FORMAT ": %s", task->index, task->remark);
    else
        progress_print(stdout, "%s: %s", task->output_path, task->remark);
}

void task_warn(const Task *task, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    complain_of(task, text);
}

void task_report_damage(Task *task, const char *cause) {
    task_warn(task, "%s; what could be decoded is written", cause);
    LOCKED(task->batch);
    task->batch->damaged = TRUE;
}

/* ---- Running ---- */

/* This is called with the lock, and gives it up while it waits for the input's next byte. */
static gboolean await_turn_to_read(Batch *batch) {
    while (batch->input_is_busy && !batch->stopped)
        g_cond_wait(&batch->changed, &batch->lock);
    if (batch->stopped)
        return FALSE;
    batch->input_is_busy = TRUE;
    g_mutex_unlock(&batch->lock);
    const gboolean ended = batch->next > 0 && is_at_end(batch->input_stream);
    g_mutex_lock(&batch->lock);
    batch->stopped |= ended;
    g_cond_broadcast(&batch->changed);
    return !batch->stopped;
}

static gboolean start_task(Batch *batch, Task *task) {
    LOCKED(batch);
    const gboolean has_more = batch->input_stream
                                  ? await_turn_to_read(batch)
                                  : !batch->stopped && batch->next < batch->files->len;
    if (!has_more)
        return FALSE;
    const guint64 index = batch->next++;
    const ListedFile *file =
        &g_array_index(batch->files, ListedFile, batch->input_stream ? 0 : index);
    *task = (Task){
        .batch = batch,
        .index = index,
        .input_path = file->path,
        .output_path = output_path_of(batch, file, batch->input_stream ? index : file->number),
        .input = batch->input_stream,
        .outputs = g_ptr_array_new_with_free_func((GDestroyNotify)whole_file_free),
    };
    g_queue_push_tail(&batch->running, task);
    return TRUE;
}

static enum outcome run_task(Task *task) {
    const Batch *batch = task->batch;
    g_autoptr(GError) error = NULL;
    /* A stream's picture must be read even if it is not wanted. */
    if ((batch->input_stream || check_wanted(task, &error)) &&
        batch->work->convert(task, batch->data, &error) && publish(task, &error)) {
        if (task->remark)
            print_remark(task);
        return WRITTEN;
    }
    if (!g_error_matches(error, FAILURE, FAILURE_UNWANTED)) {
        complain_of(task, error->message);
        return FAILED;
    }
    return is_in_shard(batch, task->index) && !batch->output_stream ? SKIPPED : PASSED_OVER;
}

static void end_task(Task *task, enum outcome outcome) {
    Batch *batch = task->batch;
    let_go_of_input(task, FALSE);
    g_ptr_array_unref(task->outputs);
    g_free(task->output_path);
    g_free(task->remark);
    if (outcome != PASSED_OVER)
        progress_advance();
    LOCKED(batch);
    batch->counts[outcome]++;
    batch->stopped |= outcome == FAILED && batch->output_stream;
    batch->claimed_memory -= task->claimed_memory;
    g_queue_remove(&batch->running, task);
    g_cond_broadcast(&batch->changed);
}

static gpointer run_tasks(gpointer batch) {
    for (Task task; start_task(batch, &task);)
        end_task(&task, run_task(&task));
    return NULL;
}

static void run_threads(Batch *batch) {
    const BatchFlags *flags = batch->flags;
    guint total = 0;
    for (guint i = 0; i < batch->files->len && !batch->input_stream; i++)
        total += is_in_shard(batch, i);
    if (!flags->quiet && total != 1)
        progress_start(total);
    const guint wanted = batch->input_stream ? flags->jobs : MIN(flags->jobs, total);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (GThread *thread;
         threads->len + 1 < wanted && (thread = g_thread_try_new("files", run_tasks, batch, NULL));)
        g_ptr_array_add(threads, thread);
    run_tasks(batch);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    progress_stop();
}

/* Finds the inputs that would share an output, as a.png and a.tif would. */
static void note_writers(Batch *batch) {
    for (guint i = batch->files->len; i-- > 0;) {
        ListedFile *file = &g_array_index(batch->files, ListedFile, i);
        g_hash_table_insert(batch->writers, output_path_of(batch, file, file->number), file);
    }
}

static gboolean open_streams(Batch *batch, GError **error) {
    const gboolean takes_many =
        batch->destination == TO_STREAM || batch->destination == TO_NUMBERED_FILES;
    /* A name that no file has may stand for several, as with PGX. That is left to the task. */
    const char *input = batch->inputs[0];
    const gboolean is_there = g_str_equal(input, "-") || g_file_test(input, G_FILE_TEST_EXISTS);
    if (takes_many && has_one_input(batch) && is_there) {
        batch->input_stream = open_for_reading(input, error);
        if (!batch->input_stream) {
            g_prefix_error(error, "%s: ", input);
            return FALSE;
        }
    }
    if (batch->destination != TO_STREAM)
        return TRUE;
    if (check_free(batch, batch->output, error))
        batch->output_stream = whole_file_open(batch->output, error);
    return batch->output_stream != NULL;
}

static void print_summary(const Batch *batch, gint64 microseconds) {
    const guint64 *counts = batch->counts;
    if (batch->flags->quiet || batch->next < 2 || batch->output_stream)
        return;
    complain("%" G_GUINT64_FORMAT " written, %" G_GUINT64_FORMAT " skipped and %" G_GUINT64_FORMAT
             " failed, in %.1f s",
             counts[WRITTEN], counts[SKIPPED], counts[FAILED],
             (double)microseconds / G_USEC_PER_SEC);
}

enum exit_status batch_run(Batch *batch, gpointer data) {
    const gint64 start = g_get_monotonic_time();
    gboolean complete;
    batch->data = data;
    batch->files = file_list_new(batch->inputs, batch->input_count, batch->work->input_suffixes,
                                 batch->output, &complete);
    note_writers(batch);
    g_autoptr(GError) error = NULL;
    if (open_streams(batch, &error)) {
        run_threads(batch);
        print_summary(batch, g_get_monotonic_time() - start);
        complete &= batch->counts[FAILED] == 0;
        if (complete && batch->output_stream)
            whole_file_publish(batch->output_stream, batch->flags->force, &error);
    }
    if (error && !g_error_matches(error, FAILURE, FAILURE_UNWANTED)) {
        complain("%s", error->message);
        return EXIT_FAILED;
    }
    if (!complete)
        return EXIT_FAILED;
    return batch->damaged ? EXIT_DAMAGED : EXIT_DONE;
}
