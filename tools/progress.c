/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/progress.h"

#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 24, REDRAW_MICROSECONDS = 100000 };

static GMutex lock;
static struct {
    gboolean shown;
    guint64 done, total;
    gint64 start_time, drawn_time;
} bar;

static void draw(void) {
    bar.drawn_time = g_get_monotonic_time();
    const double seconds = (double)MAX(bar.drawn_time - bar.start_time, 1) / G_USEC_PER_SEC;
    const double rate = (double)bar.done / seconds;
    g_autoptr(GString) line = g_string_new(ERASE_LINE);
    if (bar.total) {
        g_string_append_c(line, '[');
        for (guint64 i = 0; i < BAR_WIDTH; i++)
            g_string_append_c(line, i < bar.done * BAR_WIDTH / bar.total ? '#' : '.');
        g_string_append_printf(line, "] %" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT, bar.done,
                               bar.total);
    } else {
        g_string_append_printf(line, "%" G_GUINT64_FORMAT " pictures", bar.done);
    }
    g_string_append_printf(line, ", %.1f a second", rate);
    if (bar.total && bar.done) {
        const long left = (long)((double)(bar.total - bar.done) / rate);
        g_string_append_printf(line, ", %ld:%02ld left", left / 60, left % 60);
    }
    fputs(line->str, stderr);
}

void progress_start(guint64 total) {
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    bar.shown = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    bar.total = total;
    bar.start_time = g_get_monotonic_time();
    if (bar.shown)
        draw();
}

void progress_advance(void) {
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    bar.done++;
    const gboolean due = g_get_monotonic_time() - bar.drawn_time >= REDRAW_MICROSECONDS;
    if (bar.shown && (due || bar.done == bar.total))
        draw();
}

void progress_stop(void) {
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (bar.shown)
        fputs(ERASE_LINE, stderr);
    bar.shown = FALSE;
}

void progress_print(FILE *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (bar.shown)
        fputs(ERASE_LINE, stderr);
    fprintf(to, "%s\n", text);
    fflush(to);
    if (bar.shown)
        draw();
}
