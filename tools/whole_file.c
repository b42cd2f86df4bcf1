/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/whole_file.h"

#include "tools/failure.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static GMutex lock;
static GQueue unfinished = G_QUEUE_INIT; /* It has the hidden paths that exist. */

/* ---- Signals ---- */

static gpointer await_signal(gpointer signals) {
    int number;
    sigwait(signals, &number);
    /* The lock is kept, so that no other file is made. */
    g_mutex_lock(&lock);
    for (const GList *link = unfinished.head; link; link = link->next)
        unlink(link->data);
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    raise(number);
    return NULL;
}

void whole_files_watch_signals(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    static sigset_t signals;
    sigemptyset(&signals);
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        /* A signal that is ignored, as under nohup, stays so. */
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_thread_unref(g_thread_new("signals", await_signal, &signals));
    /* A write past the limit on a file's size then fails like any other. */
    signal(SIGXFSZ, SIG_IGN);
}

/* ---- Files ---- */

static gboolean cannot_write(const char *path, GError **error) {
    const char *cause = g_strerror(errno);
    return FAIL(error, "%s cannot be written: %s",
                g_str_equal(path, "-") ? "the standard output" : path, cause);
}

gboolean whole_file_is_direct(const char *path) {
    struct stat facts;
    return g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout") ||
           (stat(path, &facts) == 0 && (S_ISFIFO(facts.st_mode) || S_ISCHR(facts.st_mode)));
}

gboolean whole_file_exists(const char *path) {
    struct stat facts;
    return !whole_file_is_direct(path) && lstat(path, &facts) == 0;
}

static int open_hidden(WholeFile *file) {
    /* A reader of the messages that goes away, as `head` does, must not leave the file behind. */
    signal(SIGPIPE, SIG_IGN);
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *hidden = g_build_filename(folder, ".cudahtj2k-XXXXXX", NULL);
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    const int descriptor = g_mkstemp_full(hidden, O_RDWR, 0666);
    if (descriptor >= 0) {
        file->hidden_path = g_steal_pointer(&hidden);
        g_queue_push_tail(&unfinished, file->hidden_path);
    }
    return descriptor;
}

WholeFile *whole_file_open(const char *path, GError **error) {
    WholeFile *file = g_new0(WholeFile, 1);
    file->path = g_strdup(path);
    int descriptor;
    if (g_str_equal(path, "-"))
        descriptor = dup(STDOUT_FILENO);
    else if (whole_file_is_direct(path))
        descriptor = open(path, O_WRONLY | O_APPEND);
    else
        descriptor = open_hidden(file);
    if (descriptor >= 0)
        file->stream = fdopen(descriptor, "wb");
    if (file->stream)
        return file;
    cannot_write(path, error);
    whole_file_free(file);
    return NULL;
}

gboolean whole_file_close(WholeFile *file, GError **error) {
    if (!file->stream)
        return TRUE;
    const gboolean failed_before = ferror(file->stream);
    const gboolean closed = fclose(g_steal_pointer(&file->stream)) == 0;
    return (closed && !failed_before) || cannot_write(file->path, error);
}

/* Another process may have made the file since it was last looked for. */
static gboolean rename_unless_taken(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return TRUE;
    /* Network file systems lack that flag, and some others lack links too. */
    if (link(from, to) == 0)
        return unlink(from) == 0;
    return errno != EEXIST && rename(from, to) == 0;
}

static void forget_hidden_path(WholeFile *file) {
    g_mutex_lock(&lock);
    g_queue_remove(&unfinished, file->hidden_path);
    g_mutex_unlock(&lock);
    g_clear_pointer(&file->hidden_path, g_free);
}

gboolean whole_file_publish(WholeFile *file, gboolean may_replace, GError **error) {
    if (!whole_file_close(file, error))
        return FALSE;
    if (!file->hidden_path)
        return TRUE;
    const gboolean renamed = may_replace ? rename(file->hidden_path, file->path) == 0
                                         : rename_unless_taken(file->hidden_path, file->path);
    if (!renamed)
        return cannot_write(file->path, error);
    forget_hidden_path(file);
    return TRUE;
}

void whole_file_free(WholeFile *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->hidden_path) {
        unlink(file->hidden_path);
        forget_hidden_path(file);
    }
    g_free(file->path);
    g_free(file);
}
