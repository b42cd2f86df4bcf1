/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns files, folders, numbered sequences and pipes into others, several pictures at a time.
 *
 * A command describes its work, and the batch calls that with a task for each picture, on several
 * threads. The batch names the outputs, heeds the flags, reports failures and shows the progress.
 *
 * Many pictures may share one input or one output, which is then a *stream*. The tasks take turns
 * at it, in order. */
#pragma once

#include "tools/batch_flags.h"

#include <stdio.h>

typedef struct Batch Batch;
typedef struct Task Task;

typedef struct {
    /* These lists are in lower case, and end with NULL. Folders are searched for the first. */
    const char *const *input_suffixes;
    const char *const *output_suffixes;
    /* Files of these kinds hold many pictures, as a pipe does. This may be NULL. */
    const char *const *stream_suffixes;
    /* These are written into a folder and into a pipe, unless --format is given. */
    const char *folder_suffix, *pipe_suffix;
    /* Unless this is NULL, it stands in for `folder_suffix`, and chooses for each input's path. */
    const char *(*folder_suffix_for)(const char *input, gpointer data);
    /* If an output can be several files, this names the one whose presence stands for all. */
    char *(*first_output)(const char *output);
    /* Opens the task's input, reads a picture, closes the input, and then writes the output. The
     * output appears only if this gives TRUE. */
    gboolean (*convert)(Task *task, gpointer data, GError **error);
} BatchWork;

/* ---- Batches ---- */

/* The operands are the inputs and then the output. If they or the flags make no sense, this
 * complains and gives NULL. All three must outlive the batch. */
Batch *batch_new(const BatchWork *work, const BatchFlags *flags, char *const *operands);

/* Gives the suffix of the kind of file that is to be written, in lower case. */
const char *batch_output_format(const Batch *batch);

/* `data` goes to the work's `convert`. */
enum exit_status batch_run(Batch *batch, gpointer data);

void batch_free(Batch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* ---- Tasks ---- */

const char *task_input_path(const Task *task);
const char *task_output_path(const Task *task);

/* The task owns the file. */
FILE *task_open_input(Task *task, GError **error);

/* These tell whether the input is a stream, and whether earlier tasks have read from it. */
gboolean task_shares_input(const Task *task);
gboolean task_continues_input(const Task *task);

/* Lets the next task read. `may_go_on` says that any bytes that are left are another picture's.
 * If this gives FALSE, so must `convert`; the picture may merely be unwanted. */
gboolean task_close_input(Task *task, gboolean may_go_on, GError **error);

/* Waits until the task may use so many more bytes. They count as used until it ends. */
void task_claim_memory(Task *task, guint64 bytes);

/* The task owns the file, and checks that writing it has succeeded. */
FILE *task_open_output(Task *task, GError **error);

/* These tell whether the output is a stream, and whether earlier tasks have written to it. */
gboolean task_shares_output(const Task *task);
gboolean task_continues_output(const Task *task);

/* Opens one of several files that make up the output, and closes the one before. The first appears
 * last. */
FILE *task_open_output_part(Task *task, const char *path, GError **error);

/* Reads the output again from its file. If it has no file to itself, this leaves `data` alone. */
gboolean task_read_back(Task *task, void *data, gsize size, GError **error);

/* Has a line printed after the output's name, once the output has appeared. */
void task_set_remark(Task *task, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Complains of the input, and leaves the status alone. */
void task_warn(const Task *task, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Complains that the input is damaged, though it gives an output, and makes the status say so. */
void task_report_damage(Task *task, const char *cause);
